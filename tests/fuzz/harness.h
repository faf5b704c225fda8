/* What the fuzz targets share. Each links to libFuzzer, or to the main of replay.c. */
#pragma once

#include "ccff/read/build.h"
#include "ccff/read/reader.h"
#include "correlate/profile/formats.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a regular file that holds these bytes, until the next call. */
const char *fuzz_file(const void *data, size_t size);

/* NULL where the bytes start as gzip or UTF-16 and are neither. */
HlInput *fuzz_input(const void *data, size_t size);

/* A reader fails exactly when it has something to say. */
void fuzz_check_outcome(bool succeeded, const GError *error);

/* Each reads the bytes as one format, and checks the model that results. */
void fuzz_feedback(const HlRecordFormat *format, const uint8_t *data, size_t size);
void fuzz_profile(bool (*recognize)(const HlInput *input),
                  bool (*read)(HlInput *, HlProfile *, HlProblems *, GError **),
                  const uint8_t *data, size_t size);
void fuzz_source(const char *name, const uint8_t *data, size_t size);

/* A build that is packed and unpacked again packs to the same bytes. */
void fuzz_check_build(HlBuild *build);
