/* The name under which a block's whole command is kept. */
#pragma once

#include "ccff/read/build.h"

enum {
    HL_KEY_DIGITS = 32
};

/* A hash of the code and data in an ELF file. Interned. */
const char *hl_product_digest(const char *path);

/* From the digest of the product and from the public words of `build`, so that it is reproducible
 * and no guess at another word can be checked against it. Commands with one key gave one result. */
const char *hl_command_key(const HlBuild *build, const char *digest);
