/* What a link's inputs say about it. */
#pragma once

#include "ccff/embed/command_line.h"

/* Whether an input is LLVM bitcode, which lld optimizes even without -flto. */
bool hl_link_has_bitcode(const HlCommandLine *line);

/* LTO replaces its input objects, sections and all. Adds to `blocks`, as GBytes, those of the
 * inputs that `product` lacks, without the verdicts that the link has overruled. `digest` is
 * the product's. */
void hl_link_carry_units(const HlCommandLine *line, const char *product, const char *digest,
                         GPtrArray *blocks);

/* Whether a unit of `product` was compiled with a prefix map that hides its directory. */
bool hl_link_has_mapped_unit(const char *product);
