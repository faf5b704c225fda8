/* Paths as text. Nothing here touches the disk. Results are interned. */
#pragma once

#include "ccff/base/base.h"

/* With "/" between parts, and without "." or a ".." that can be folded. A file URL and a long
 * Windows path become plain ones; "//server/share" keeps its two slashes. Case is kept. */
const char *hl_path_normalize(const char *path);

/* These take normalized paths. */
bool hl_path_is_absolute(const char *path);
const char *hl_path_base(const char *path);

/* What follows the directory `prefix` ("" for itself), or NULL if `path` is not under it. */
const char *hl_path_under(const char *path, const char *prefix);

/* A directory that a log leaves open is a list, with a newline before each item. The first item is
 * the likeliest directory, or empty if none is. The others are those that it may also be. */
#define HL_DIR_OF_BUILD "." /* an item for where the build started, which the log does not name */
#define HL_DIR_ANY "*"
bool hl_path_is_list(const char *dir);

/* `dir` itself unless it is a list. Either may be NULL. */
const char *hl_path_likeliest(const char *dir);

/* `file` if it is absolute or `dir` is NULL, else both, with the likeliest of a list; normalized.
 */
const char *hl_path_join(const char *dir, const char *file);

/* Whether it belongs to the system or the toolchain, and so is not the user's to edit. */
bool hl_path_is_system(const char *path);

/* Whether it is among the workings of Eigen, Armadillo, Boost or the like, wherever they lie. */
bool hl_path_is_template_library(const char *path);

/* For comparing: with composed accents and, if `caseless`, in one case. The caller frees it. */
char *hl_path_fold(const char *path, bool caseless);
