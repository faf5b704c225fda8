/* Conventions that every module shares: errors, interned strings, places and loops over arrays. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define HL_ERROR (hl_error_quark())
GQuark hl_error_quark(void);

typedef enum {
    HL_ERROR_FAILED,
    HL_ERROR_USAGE,
    HL_ERROR_UNKNOWN_FORMAT, /* no reader knows this input */
    HL_ERROR_TRUNCATED,      /* it ends early; what came before was kept */
    HL_ERROR_LIMIT,          /* it is past one of limits.h */
} HlErrorCode;

/* Sets *error and returns false, for `return hl_fail(...)`. */
bool hl_fail(GError **error, HlErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Strings in the models are interned: they last as long as the process and compare with ==.
 * They keep their input's bytes; writers make them safe to show. NULL stays NULL. */
const char *hl_intern(const char *text);
const char *hl_intern_len(const char *text, size_t length);
const char *hl_intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A position in source text, spelled as a compiler recorded it. 0 or NULL: not known. */
typedef struct {
    const char *dir; /* what a relative `file` is relative to */
    const char *file;
    uint32_t line, column;
} HlPlace;

#define HL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Runs the next statement with `Type *item` set to each element of a GPtrArray. */
#define HL_EACH(Type, item, array)                                                       \
    for (guint item##_at = 0, item##_done = 0; !item##_done && item##_at < (array)->len; \
         item##_at++)                                                                    \
        /* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */                         \
        for (Type *item = (item##_done = 1, (array)->pdata[item##_at]); item##_done;     \
             item##_done = 0)

/* The same for a GArray, with `item` pointing at each element. */
#define HL_EACH_IN(Type, item, array)                                                             \
    for (guint item##_at = 0, item##_done = 0; !item##_done && item##_at < (array)->len;          \
         item##_at++)                                                                             \
        /* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */                                  \
        for (Type *item = (item##_done = 1, &g_array_index(array, Type, item##_at)); item##_done; \
             item##_done = 0)

/* Sorts stably; unlike g_ptr_array_sort, `compare` gets the elements themselves. */
void hl_sort(GPtrArray *array, GCompareFunc compare);

/* A word as it is typed into a shell, quoted only if it has to be. Interned. */
const char *hl_shell_word(const char *word);

/* Appends an item to a list whose items have ", " between them. */
void hl_list_append(GString *list, const char *item);

/* "a, b and c". Interned. */
const char *hl_list_all(void *const *items, unsigned count);

/* "a, b and 3 more", with at most `most` of the `count` items by name. Interned. */
const char *hl_list_some(void *const *items, unsigned count, unsigned most);
