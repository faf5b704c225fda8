/* All that one run of a command produced. */
#pragma once

#include "ccff/base/base.h"

typedef enum {
    HL_PRODUCT_STREAM,
    HL_PRODUCT_FILE,
    HL_PRODUCT_LINK,
    HL_PRODUCT_DIRECTORY,
    HL_PRODUCT_REMOVAL,
} HlProductKind;

typedef struct {
    HlProductKind kind;
    const char *name; /* interned */
    GBytes *bytes;
} HlProduct;

typedef struct {
    int status;       /* as from wait() */
    GPtrArray *items; /* HlProduct: standard output, standard error, then files */
} HlProducts;
