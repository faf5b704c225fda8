/* Recorded places as positions in this machine's files, and those files' text. */
#pragma once

#include "ccff/base/problem.h"
#include "correlate/model/loop.h"
#include "correlate/source/scan/source.h"

typedef struct HlSourceCache HlSourceCache;

/* Takes over `resolver`. `hidden` is NULL, or a set of interned real paths never to read. */
HlSourceCache *hl_source_cache_new(HlResolver *resolver, GHashTable *hidden, HlProblems *problems);
void hl_source_cache_free(HlSourceCache *cache);

HlResolver *hl_source_cache_resolver(const HlSourceCache *cache);

HlSite hl_site(HlSourceCache *cache, const HlPlace *place);

/* Names, before any file is read, a binary that was built from them. */
void hl_source_cache_add_binary(HlSourceCache *cache, const char *path);

/* Says, before a file is read, what its hash was when it was compiled. */
void hl_source_cache_expect(HlSourceCache *cache, const HlFile *file, const char *hash);

/* The headers that sources include. None is read that is hidden, or has changed since the build. */
struct HlHeaders *hl_source_cache_headers(HlSourceCache *cache);

/* Takes them over. From then on, files are scanned as their compilers saw them. */
struct HlCompilations;
void hl_source_cache_set_compilations(HlSourceCache *cache, struct HlCompilations *compilations);

/* Reads a file on first use. NULL where there is no text or it has changed, and for a NULL file. */
HlSource *hl_source_cache_source(HlSourceCache *cache, const HlFile *file);

/* The reading of a file ahead of hl_source_cache_source, which any thread may finish. It leaves no
 * trace unless the file is asked for. The hashes must be known by then, and for a file that is not
 * the system's, the compilations. Either function gives NULL where there is nothing to read. */
typedef struct HlSourceLoad HlSourceLoad;
HlSourceLoad *hl_source_cache_load(HlSourceCache *cache, const HlFile *file);
HlSource *hl_source_load_finish(HlSourceLoad *load);

/* Once no other thread has them. */
void hl_source_cache_drop_loads(HlSourceCache *cache);

bool hl_source_cache_has_changed(HlSourceCache *cache, const HlFile *file);

/* The hash of the text that a file was compiled from, or NULL. Where no input gives it, and with
 * `trust_disk`, that of the text here. */
const char *hl_source_cache_built_hash(HlSourceCache *cache, const HlFile *file, bool trust_disk);

/* Each HlFile whose text was read, in no order. The caller frees the list. */
GList *hl_source_cache_files(const HlSourceCache *cache);

/* The innermost source loop around a site, or NULL. */
const HlSourceLoop *hl_source_cache_loop(HlSourceCache *cache, HlSite site);

/* Says that the report wants this file's text: if it is lacking, that is a problem. */
void hl_source_cache_require(HlSourceCache *cache, const HlFile *file);

/* Whether a word in a loop's text, which may be NULL, ends in `word`. */
bool hl_source_cache_mentions(HlSourceCache *cache, const HlFile *file, const HlSourceLoop *loop,
                              const char *word);

/* Where code is in the loop's own text: at its own place, or at that of an inlined call. Zero if it
 * is not there. */
HlSite hl_loop_site_of(const HlLoop *loop, HlSourceCache *sources, HlLocation location);
