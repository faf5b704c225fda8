/* Sizes past which an input is refused. Each is far above what real tools write, and
 * docs/troubleshooting.md lists them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HL_MAX_LINE ((size_t)16 << 20)     /* bytes in a line of text, or in one record */
#define HL_MAX_IN_MEMORY ((size_t)4 << 30) /* bytes of a pipe or gzip file that is needed whole */
#define HL_MAX_SOURCE ((size_t)64 << 20)   /* bytes in a source or response file */
#define HL_MAX_NESTING 1024                /* levels in a record or a source file */
#define HL_MAX_UNPACKED ((size_t)1 << 30)  /* bytes of XML in one block of a .ccff section */
#define HL_MAX_INDEXED 500000              /* directory entries read under the source roots */
#define HL_MAX_JSON ((size_t)1 << 30)      /* bytes in a saved report or compilation database */
#define HL_MAX_JSON_VALUES 30000000        /* and values in it */
#define HL_MAX_COLUMNS 1024                /* events or columns in a profile that is text */
#define HL_MAX_STACK 8192                  /* frames in a sample; no perf record holds more */
#define HL_MAX_LOOP_DEPTH 128              /* of machine loops; deeper ones are part of the last */
#define HL_MAX_PATH 4096                   /* bytes in a path that can name a file here */

/* How many times its packed size data may have. gzip reaches 1,032 and zstd 32,768, on runs of one
 * byte. perf's copies of an idle stack are the most that real data does. */
#define HL_MAX_GZIP_RATIO 500
#define HL_MAX_ZSTD_RATIO 8192
#define HL_RATIO_FROM ((uint64_t)32 << 20) /* unpacked bytes that any stream may have */

static inline bool hl_is_bomb(uint64_t packed, uint64_t unpacked, unsigned ratio)
{
    return unpacked > HL_RATIO_FROM && unpacked / ratio > packed;
}
