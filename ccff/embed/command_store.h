/* Whole commands, kept apart from the binaries that are shipped. */
#pragma once

#include "ccff/read/build.h"

/* The name under which a block's whole command is kept. */

enum {
    HL_KEY_DIGITS = 32
};

/* A hash of the code and data in an ELF file. Interned. */
const char *hl_product_digest(const char *path);

/* From the digest of the product and from the public words of `build`, so that it is reproducible
 * and no guess at another word can be checked against it. Commands with one key gave one result. */
const char *hl_command_key(const HlBuild *build, const char *digest);

/* What a block may say about a command. Any word can hold a secret, so only those pass that are
 * known to come from the compiler's own vocabulary, or that the debug info has too. */

/* Whether an option in one word may be stored. */
bool hl_option_is_public(const char *option);

/* Takes every other word out of the command, and the quoted text out of the remarks. */
void hl_build_withhold(HlBuild *build);

/* The whole commands of builds, kept on the building machine where only their owner can read them.
 * docs/launcher.md says where, and for how long. */

/* The block for a product with this digest, with only what may be shipped; `build` is reduced to
 * that too. `whole` has the command, directory and output to keep, as this machine spells them.
 * If it is NULL, those of `build` are kept, unless it never had more than may be shipped. */
GBytes *hl_command_store_pack(HlBuild *build, const HlBuild *whole, const char *digest);

/* Gives a unit the key that it has in another product, and keeps its commands under that too. */
void hl_command_store_rekey(HlBuild *build, const char *digest);

/* An HlBuild for each directory in which the command with this key ran, newest first. The array
 * owns them. */
GPtrArray *hl_command_store_find(const char *key);
