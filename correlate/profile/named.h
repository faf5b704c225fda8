/* Frames that a profile gives by function, file and line. In an HL_MODULE_NAMED module, a frame's
 * offset is the key of one. Like interned strings, they last as long as the process. */
#pragma once

#include "correlate/model/scope.h"
#include "correlate/profile/builder.h"

/* Strings are interned; NULL or 0 is not known. */
typedef struct {
    const char *module, *function;
    const char *home; /* the file that defines the function; `file` if NULL */
    const char *file;
    uint32_t line;
    bool is_loop; /* the profiler says that a loop starts on this line */
} HlNamed;

/* Where a frame lies. */
typedef struct {
    const HlModule *module;
    uint64_t offset;
} HlFrameAt;

HlFrameAt hl_named_place(HlProfile *profile, const HlNamed *named);

const HlNamed *hl_named_get(uint64_t offset);

typedef struct {
    uint64_t value;
    bool is_linked; /* as the ELF file numbers it; else only its place in a page is known */
    bool has_offset;
    uint64_t offset; /* from the start of the function */
} HlPartialAddress;

/* Gives the file offset of the one address that fits in the named module and function. It fails if
 * the file was written after `recorded_by`, unless that is 0. */
typedef struct HlAddressLookup {
    bool (*find)(void *data, const HlNamed *named, HlPartialAddress address, int64_t recorded_by,
                 uint64_t *offset);
    void *data;
} HlAddressLookup;

/* A place in a binary, if the profile's lookup finds one. Otherwise the named place. */
HlFrameAt hl_named_resolve(HlProfile *profile, const HlNamed *named, HlPartialAddress address);

/* With a made-up scope, one for each function. Lines without a function share one for their file,
 * named as "[fft.c]". */
HlLocation hl_named_locate(const HlNamed *named);
