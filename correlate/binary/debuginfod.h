/* The client of the servers in DEBUGINFOD_URLS. Its library is loaded by the first request. */
#pragma once

/* `kind` is "debuginfo" or "executable". Returns the file's path in the client's cache, or NULL
 * and why in `fault`. Both are interned. */
const char *hl_debuginfod_fetch(const char *kind, const char *build_id, const char **fault);
