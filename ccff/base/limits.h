/* Sizes past which an input is refused. Each is far above what real tools write. */
#pragma once

#include <stddef.h>

#define HL_MAX_LINE ((size_t)16 << 20)     /* bytes in a line of text */
#define HL_MAX_IN_MEMORY ((size_t)4 << 30) /* bytes of a pipe or gzip file that is needed whole */
#define HL_MAX_SOURCE ((size_t)64 << 20)   /* bytes in a source file */
#define HL_MAX_NESTING 1024                /* levels in a record or a source file */
#define HL_MAX_UNPACKED ((size_t)1 << 30)  /* bytes of XML in one block of a .ccff section */
#define HL_MAX_INDEXED 500000              /* directory entries read under the source roots */
