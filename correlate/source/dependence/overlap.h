#pragma once

#include <stdbool.h>

/* A store and another access that the code does not show to be apart. */
typedef struct {
    const char *stored, *other; /* the same for rows of one array that are behind pointers */
    bool types_differ;          /* so that strict aliasing does */
    bool is_direct; /* both are known to be what the names point to, with no pointer in between */
} HlOverlap;
