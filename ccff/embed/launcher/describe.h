/* What is stored about a command that has run, in the spelling of its debug info. */
#pragma once

#include <elfutils/libdwfl.h>

#include "ccff/embed/launcher/prefix_maps.h"
#include "ccff/read/build.h"

/* The command, its directory and its product. A link has no main file. */
HlBuild *hl_describe_command(const HlCommandLine *line, const HlPrefixMaps *maps,
                             HlCompiler compiler, bool is_link);

/* The same without the prefix maps, to be run again on this machine. */
HlBuild *hl_describe_whole_command(const HlCommandLine *line, const HlPrefixMaps *maps);

/* Sets `*dwarf`, to NULL if there is none. It lasts until dwfl_end of the result. */
Dwfl *hl_open_debug_info(const char *product, Dwarf **dwarf);

/* Hashes the sources of the command, and the user's files in their line tables in `product`. */
void hl_describe_sources(HlBuild *build, const HlCommandLine *line, const HlPrefixMaps *maps,
                         const char *product);

/* Adds those of `remarks` that are not noise, and hashes the files that they name. */
void hl_describe_remarks(HlBuild *build, const HlPrefixMaps *maps, HlRemarks *remarks);
