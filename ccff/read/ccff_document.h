/* The parts of the CCFF reader and writer. */
#pragma once

#include "ccff/read/build.h"
#include "ccff/read/remark.h"

/* Words that the CCFF writer and reader share. They are stored in binaries, so none may change. */

#define HL_CCFF_NAMESPACE "http://www.pgroup.com/ccff"
#define HL_CCFF_OWN_NAMESPACE "urn:hotloop:ccff"

/* Our attributes are percent-encoded. This value, which encodes no string, stands for NULL. */
#define HL_CCFF_NULL "%"

extern const char *const hl_ccff_languages[]; /* by HlLanguage, ending with NULL */

/* Turns the elements of one CCFF document into a build. */

/* An opening tag, as libxml2's SAX2 interface gives it. */
typedef struct {
    const char *name, *uri;
    /* Five pointers each: name, prefix, namespace, value, the value's end. */
    const char *const *attributes;
    int attribute_count;
} HlCcffTag;

typedef struct HlCcffDocument HlCcffDocument;

/* Starts at the root element. NULL if that is not CCFF's. */
HlCcffDocument *hl_ccff_document_new(const HlCcffTag *root, GError **error);

/* These two fail past a limit. */
bool hl_ccff_document_open(HlCcffDocument *document, const HlCcffTag *tag, GError **error);
bool hl_ccff_document_text(HlCcffDocument *document, const char *text, size_t size, GError **error);

/* Returns whether this closed the root. */
bool hl_ccff_document_close(HlCcffDocument *document);

/* Frees the document. Of a torn one, the build has every message whose text is whole. */
HlBuild *hl_ccff_document_finish(HlCcffDocument *document);
