/* Inputs for unit tests, made from bytes. */
#pragma once

#include "ccff/base/input.h"

/* As hl_input_open, on a file that holds `bytes` and is gone once closed. */
HlInput *given_bytes(const void *bytes, size_t size, GError **error);

HlInput *given_text(const char *text);
