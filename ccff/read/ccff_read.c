/* Streams CCFF XML through libxml2. XML allows one root, so each document gets a new parser. */
#include <libxml/parser.h>

#include "ccff/base/pattern.h"
#include "ccff/read/ccff_document.h"
#include "ccff/read/ccff_xml.h"

enum {
    CHUNK = 64 << 10
};

typedef struct {
    GPtrArray *builds;
    unsigned whole; /* documents read to their end */
    GError *error;

    xmlParserCtxt *parser;    /* NULL between documents */
    HlCcffDocument *document; /* NULL before the root */
    size_t fed;               /* bytes given to `parser` */
    long length;              /* of its document, once the root has closed; else 0 */
    int lines_before;         /* of its document */
} Stream;

/* libxml2 2.15 deprecates both. Older ones have no other way, and newer ones count only
 * bytes of UTF-8, not those of the input. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static long bytes_consumed(const Stream *stream)
{
    return xmlByteConsumed(stream->parser);
}

static bool has_given_up(const Stream *stream)
{
    return stream->parser->disableSAX;
}
#pragma GCC diagnostic pop

static void on_open(void *data, const xmlChar *name, G_GNUC_UNUSED const xmlChar *prefix,
                    const xmlChar *uri, G_GNUC_UNUSED int namespace_count,
                    G_GNUC_UNUSED const xmlChar **namespaces, int attribute_count,
                    G_GNUC_UNUSED int defaulted, const xmlChar **attributes)
{
    Stream *stream = data;
    const HlCcffTag tag = {(const char *)name, (const char *)uri, (const char *const *)attributes,
                           attribute_count};
    if (stream->error)
        return;
    if (stream->document)
        hl_ccff_document_open(stream->document, &tag, &stream->error);
    else
        stream->document = hl_ccff_document_new(&tag, &stream->error);
}

static void on_close(void *data, G_GNUC_UNUSED const xmlChar *name,
                     G_GNUC_UNUSED const xmlChar *prefix, G_GNUC_UNUSED const xmlChar *uri)
{
    Stream *stream = data;
    if (stream->error || !hl_ccff_document_close(stream->document))
        return;
    stream->length = bytes_consumed(stream);
    stream->lines_before += stream->parser->input->line - 1;
    stream->whole++;
    xmlStopParser(stream->parser);
}

static void on_text(void *data, const xmlChar *text, int size)
{
    Stream *stream = data;
    if (!stream->error && stream->document)
        hl_ccff_document_text(stream->document, (const char *)text, (size_t)size, &stream->error);
}

/* Entities are declared in a DTD, so without one none can be expanded or fetched. */
static void on_doctype(void *data, G_GNUC_UNUSED const xmlChar *name,
                       G_GNUC_UNUSED const xmlChar *public_id,
                       G_GNUC_UNUSED const xmlChar *system_id)
{
    Stream *stream = data;
    if (!stream->error)
        hl_fail(&stream->error, HL_ERROR_FAILED, "CCFF has no DTD; remove the <!DOCTYPE>");
    xmlStopParser(stream->parser);
}

static void on_error(void *data, const xmlError *error)
{
    Stream *stream = data;
    if (error->level != XML_ERR_FATAL || stream->error || stream->length)
        return;
    const char *words = error->message ?: "";
    hl_fail(&stream->error, HL_ERROR_FAILED, "line %d is not well-formed XML (%.*s)",
            stream->lines_before + error->line, (int)strcspn(words, "\n"), words);
}

static void start_parser(Stream *stream, const char *text, size_t size)
{
    /* Such a file is UTF-8 by now, whatever it declares. */
    static HlPattern converted = {.source = "(?i)^<\\?xml[^>]*utf-16"};
    xmlSAXHandler handler = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_open,
        .endElementNs = on_close,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_text,
        .internalSubset = on_doctype,
        .serror = (xmlStructuredErrorFunc)on_error, /* const only since libxml2 2.12 */
    };
    stream->parser = xmlCreatePushParserCtxt(&handler, stream, NULL, 0, NULL);
    xmlCtxtUseOptions(stream->parser,
                      XML_PARSE_NONET |
                          (hl_match(&converted, text, size, NULL) ? XML_PARSE_IGNORE_ENC : 0));
    stream->fed = 0;
    stream->length = 0;
}

static void end_parser(Stream *stream)
{
    if (stream->document)
        g_ptr_array_add(stream->builds, hl_ccff_document_finish(stream->document));
    stream->document = NULL;
    g_clear_pointer(&stream->parser, xmlFreeParserCtxt);
}

/* Blanks, padding and the byte-order marks of files that were joined. */
static bool is_filler(char byte)
{
    return strchr(" \t\r\n\xef\xbb\xbf", byte) != NULL;
}

static void feed(Stream *stream, const char *at, const char *end)
{
    while (at < end && !stream->error) {
        if (!stream->parser && is_filler(*at)) {
            stream->lines_before += *at++ == '\n';
            continue;
        }
        size_t size = MIN((size_t)(end - at), CHUNK);
        if (!stream->parser)
            start_parser(stream, at, size);
        const int status = xmlParseChunk(stream->parser, at, (int)size, false);
        if (stream->length > (long)stream->fed) {
            size = MIN((size_t)stream->length - stream->fed, size);
            end_parser(stream);
        } else if (!stream->error && has_given_up(stream)) {
            hl_fail(&stream->error, HL_ERROR_FAILED, "it is not well-formed XML (error %d)",
                    status);
        }
        stream->fed += size;
        at += size;
    }
}

/* Comments may follow the last document; anything else that is unfinished was torn. */
static bool is_torn(const Stream *stream)
{
    if (!stream->whole || stream->document)
        return true;
    const xmlParserInput *input = stream->parser ? stream->parser->input : NULL;
    return input && input->cur && memchr(input->cur, '<', (size_t)(input->end - input->cur));
}

static bool finish(Stream *stream, GError **error)
{
    if (!stream->error && is_torn(stream))
        hl_fail(&stream->error, HL_ERROR_TRUNCATED, "it ends before </ccff>");
    end_parser(stream);
    if (!stream->error)
        return true;
    g_propagate_error(error, stream->error);
    return false;
}

static void prepare_library(void)
{
    static gsize once;
    if (g_once_init_enter(&once)) {
        xmlInitParser();
        g_once_init_leave(&once, 1);
    }
}

bool hl_ccff_recognize(const char *head, size_t size)
{
    static HlPattern root = {.source = "(?s)^(?:\\xef\\xbb\\xbf)?(?>\\s+|<\\?.*?\\?>|<!--.*?-->)*+"
                                       "<(?:!DOCTYPE\\s+)?(?:[\\w.-]+:)?ccff[\\s/>[]"};
    return hl_match(&root, head, size, NULL);
}

bool hl_ccff_read(HlInput *input, GPtrArray *builds, GError **error)
{
    prepare_library();
    Stream stream = {.builds = builds};
    g_autofree char *buffer = g_malloc(CHUNK);
    for (ssize_t size;
         !stream.error && (size = hl_input_read(input, buffer, CHUNK, &stream.error)) > 0;)
        feed(&stream, buffer, buffer + size);
    return finish(&stream, error);
}

bool hl_ccff_parse(const char *text, size_t size, GPtrArray *builds, GError **error)
{
    prepare_library();
    Stream stream = {.builds = builds};
    if (size)
        feed(&stream, text, text + size);
    return finish(&stream, error);
}
