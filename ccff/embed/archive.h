/* The members of an `ar` archive: GNU's, BSD's or a thin one. */
#pragma once

#include "ccff/base/base.h"

bool hl_archive_recognize(const char *head, size_t size);

/* `bytes` is NULL in a thin archive, where `name` is a path from the archive's directory. */
typedef void (*HlMemberVisitor)(const char *name, GBytes *bytes, void *data);

/* After an error, the members before the damage have been visited. */
bool hl_archive_each(GBytes *archive, HlMemberVisitor visit, void *data, GError **error);
