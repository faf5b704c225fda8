/* A DWARF package (.dwp), which holds the .dwo files of a program. */
#pragma once

#include "ccff/base/base.h"

typedef struct HlPackage HlPackage;

/* NULL unless the file is a package with an index of version 2 (GNU) or 5. */
HlPackage *hl_package_open(const char *path);
void hl_package_close(HlPackage *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPackage, hl_package_close)

/* A path that opens the unit as a .dwo file in memory, until the next call. NULL if the package
 * lacks the unit. Type units are left out. */
const char *hl_package_extract(HlPackage *package, uint64_t id);
