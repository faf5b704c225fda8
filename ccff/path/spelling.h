/* A recorded path, and what its spelling says about the system that it came from. */
#pragma once

#include "ccff/base/base.h"

/* The strings are interned. */
typedef struct {
    const char *full; /* normalized */
    const char *path; /* the same, but relative to the workspace if it is in one of Bazel's */
    const char *key;  /* equal for the spellings of one path: "c:/a" for /mnt/c/A and C:\a */
    bool caseless;    /* its system ignores case */
} HlRecorded;

/* `dir` may be NULL. */
HlRecorded hl_recorded(const char *dir, const char *file);

/* What follows `prefix` in it, in its own case; NULL if it is not under that. */
const char *hl_recorded_under(const HlRecorded *spelling, const HlRecorded *prefix);

/* The end of a normalized path that may name a file elsewhere: no root, and no leading "..". */
const char *hl_path_tail(const char *path);

/* How many parts that tail has. */
unsigned hl_path_depth(const char *path);

/* How many whole parts two normalized paths end in alike. */
unsigned hl_path_shared_tail(const char *a, const char *b, bool caseless);
