/* Turning the symbols and addresses of a text profile back into places in binaries. */
#pragma once

#include "correlate/profile/named.h"

/* Its `data` is a GHashTable of the binaries that it opened, which the caller unrefs. */
HlAddressLookup hl_symbolizer_new(void);
