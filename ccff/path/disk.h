/* The ways of looking for a recorded file on this machine. Only regular files are ever found, and
 * none is opened. */
#pragma once

#include "ccff/path/index.h"
#include "ccff/path/spelling.h"

typedef struct {
    GPtrArray *roots; /* real paths */
    GArray *maps;
    HlFileIndex *index; /* NULL until it is needed */
} HlDisk;

#define HL_FIT_EXACT G_MAXUINT

/* The best matches so far. */
typedef struct {
    GPtrArray *matches; /* real paths, interned */
    unsigned fit;       /* how many last parts they share with the recorded path, or HL_FIT_EXACT */
    GPtrArray *tried;   /* places, as interned text */
} HlSearch;

void hl_disk_init(HlDisk *disk, const char *const *roots, const char *const *maps);
void hl_disk_clear(HlDisk *disk);
HlFileIndex *hl_disk_index(HlDisk *disk);

/* Interned; NULL if it does not exist. */
const char *hl_disk_real_path(const char *path);

/* Relative to the first root that holds it, else unchanged. */
const char *hl_disk_name(const HlDisk *disk, const char *local);

/* Each adds to a search, and says whether that has a match now. */
bool hl_search_mapped(HlSearch *search, const HlDisk *disk, const HlRecorded *spelling);
bool hl_search_recorded(HlSearch *search, const char *dir, const char *file);
bool hl_search_in(HlSearch *search, const char *dir, const char *relative, bool caseless);
bool hl_search_tails(HlSearch *search, HlDisk *disk, const HlRecorded *spelling);
