/* The prefix maps of a command: between paths on this machine and those of the debug info. */
#pragma once

#include "ccff/embed/command_line.h"

typedef struct {
    GArray *pairs;
    const char *real_dir; /* the working directory */
    const char *dir;      /* the same in the debug info */
} HlPrefixMaps;

HlPrefixMaps *hl_prefix_maps_new(const HlCommandLine *line);
void hl_prefix_maps_free(HlPrefixMaps *maps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPrefixMaps, hl_prefix_maps_free)

/* Spells the working directory as ".", unless a map covers it. */
void hl_prefix_maps_hide_dir(HlPrefixMaps *maps);

/* Maps a path, or each path in an option or a message. Interned; NULL stays NULL. */
const char *hl_prefix_maps_apply(const HlPrefixMaps *maps, const char *text);

/* The file on this machine that the debug info calls `path`; NULL if there is none. */
const char *hl_prefix_maps_find(const HlPrefixMaps *maps, const char *path);
