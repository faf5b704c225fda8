/* The whole commands of builds, kept on the building machine where only their owner can read them.
 * docs/launcher.md says where, and for how long. */
#pragma once

#include "ccff/read/build.h"

/* The block for a product with this digest, with only what may be shipped; `build` is reduced to
 * that too. `whole` has the command, directory and output to keep, as this machine spells them.
 * If it is NULL, those of `build` are kept, unless it never had more than may be shipped. */
GBytes *hl_command_store_pack(HlBuild *build, const HlBuild *whole, const char *digest);

/* Gives a unit the key that it has in another product, and keeps its commands under that too. */
void hl_command_store_rekey(HlBuild *build, const char *digest);

/* An HlBuild for each directory in which the command with this key ran, newest first. The array
 * owns them. */
GPtrArray *hl_command_store_find(const char *key);
