/* Writes a build as CCFF XML. docs/section.md specifies what is added to the format. */

#include "ccff/path/path.h"
#include "ccff/read/ccff_document.h"
#include "ccff/read/ccff_xml.h"

/* The length of the character at `at`; 0 for a control character or one that XML cannot hold. */
static int printable_length(const char *at)
{
    const unsigned char first = (unsigned char)*at;
    if (first < 0x80)
        return first >= ' ';
    return g_utf8_get_char_validated(at, -1) > 0x10ffff || g_str_has_prefix(at, "\xef\xbf\xbe") ||
                   g_str_has_prefix(at, "\xef\xbf\xbf")
               ? 0
               : g_utf8_skip[first];
}

/* Whether an element's text gives `text` back. Readers trim it, and take an empty one for NULL. */
static bool survives_as_text(const char *text)
{
    const char *at = text;
    for (int length; (length = printable_length(at));)
        at += length;
    return !*at && at > text && *text != ' ' && at[-1] != ' ';
}

static void put_escaped(GString *out, const char *text, bool in_attribute)
{
    for (const char *at = text; *at;) {
        const int length = printable_length(at);
        if (in_attribute && (!length || *at == '%' || *at == '&' || *at == '"'))
            g_string_append_printf(out, "%%%02X", (unsigned char)*at);
        else if (!length)
            g_string_append(out, g_ascii_isspace(*at) ? " " : "\xef\xbf\xbd");
        else if (*at == '<' || *at == '>' || *at == '&')
            g_string_append(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        else
            for (int i = 0; i < length; i++)
                g_string_append_c(out, at[i]);
        at += MAX(length, 1);
    }
}

static void open_attribute(GString *out, const char *name)
{
    g_string_append(g_string_append(g_string_append(out, " h:"), name), "=\"");
}

/* Left out when it has the value that a reader assumes. */
static void put_attribute(GString *out, const char *name, const char *value, const char *assumed)
{
    if (g_strcmp0(value, assumed) == 0)
        return;
    open_attribute(out, name);
    if (value)
        put_escaped(out, value, true);
    else
        g_string_append(out, HL_CCFF_NULL);
    g_string_append_c(out, '"');
}

static void put_number(GString *out, const char *name, uint32_t value, uint32_t assumed)
{
    if (value != assumed)
        g_string_append_printf(out, " h:%s=\"%u\"", name, value);
}

/* `shown` is for any reader; ours gets `exact` back. */
static void put_shown(GString *out, const char *name, const char *shown, const char *exact)
{
    g_string_append(g_string_append_c(out, '<'), name);
    if (exact && (shown != exact || !survives_as_text(exact)))
        put_attribute(out, "exact", exact, NULL);
    g_string_append_c(out, '>');
    put_escaped(out, shown ?: "", false);
    g_string_append_c(g_string_append(g_string_append(out, "</"), name), '>');
}

static void put_element(GString *out, const char *name, const char *text)
{
    put_shown(out, name, text, text);
}

static void put_source(GString *out, const HlPlace *source)
{
    const char *file = source->file ?: "", *name = file + strlen(file);
    while (name > file && name[-1] != '/' && name[-1] != '\\')
        name--;
    g_autofree char *path =
        name == file ? g_strdup(".") : g_strndup(file, (size_t)MAX(name - file - 1, 1));
    g_string_append(out, "<source");
    put_attribute(out, "file", source->file, NULL);
    g_string_append_c(out, '>');
    put_shown(out, "sourcename", name, NULL);
    put_shown(out, "sourcepath", path, NULL);
    put_element(out, "sourcedir", source->dir);
    g_string_append(out, "</source>\n");
}

static void put_options(GString *out, const GPtrArray *command)
{
    g_autoptr(GString) options = g_string_new(NULL);
    for (guint i = 1; i < command->len; i++) {
        const char *word = command->pdata[i];
        g_autofree char *quoted =
            !*word || strpbrk(word, " \t\n'\"\\") ? g_shell_quote(word) : NULL;
        g_string_append(g_string_append(options, i > 1 ? " " : ""), quoted ?: word);
    }
    put_shown(out, "buildcompiler", command->pdata[0], NULL);
    put_shown(out, "buildoptions", options->str, NULL);
}

static void put_build(GString *out, const HlBuild *build)
{
    g_string_append(out, "<build");
    put_attribute(out, "compiler", hl_compiler_name(build->compiler), NULL);
    put_attribute(out, "step", build->is_link ? "link" : NULL, NULL);
    put_attribute(out, "output", build->output, NULL);
    put_attribute(out, "key", build->key, NULL);
    put_attribute(out, "command", build->is_partial ? "partial" : NULL, NULL);
    put_attribute(out, "directory", build->is_mapped ? "mapped" : NULL, NULL);
    g_string_append_c(out, '>');
    if (build->command->len)
        put_options(out, build->command);
    if (build->language != HL_LANGUAGE_UNKNOWN)
        put_element(out, "buildlanguage", hl_ccff_languages[build->language]);
    g_string_append_c(out, '\n');
    /* A reader that knows nothing of partial commands must not find one to run. */
    HL_EACH (const char, word, build->command)
        put_element(out, build->is_partial ? "h:shown" : "h:word", word);
    HL_EACH_IN (const HlSourceHash, hash, build->hashes) {
        g_string_append(out, "\n<h:hash");
        put_attribute(out, "file", hash->path, NULL);
        put_attribute(out, "sha256", hash->hash, NULL);
        g_string_append(out, "/>");
    }
    g_string_append(out, "</build>\n");
}

static const char *cause_name(unsigned bit)
{
    return bit < HL_CAUSE_COUNT ? hl_cause_name(bit) : NULL;
}

static const char *flag_name(unsigned bit)
{
    return hl_remark_flag_names[bit];
}

static void put_set(GString *out, const char *name, uint32_t set, const char *name_of(unsigned))
{
    if (!set)
        return;
    open_attribute(out, name);
    const char *separator = "";
    for (unsigned bit = 0; name_of(bit); bit++)
        if (set >> bit & 1) {
            g_string_append(g_string_append(out, separator), name_of(bit));
            separator = " ";
        }
    g_string_append_c(out, '"');
}

static void put_loop(GString *out, const HlPlace *loop, const HlPlace *place)
{
    if (!loop->dir && !loop->file && !loop->line && !loop->column)
        return;
    g_string_append_printf(out, " h:loop=\"%u:%u\"", loop->line, loop->column);
    put_attribute(out, "loop-file", loop->file, place->file);
    put_attribute(out, "loop-dir", loop->dir, place->dir);
}

static void put_message(GString *out, const HlBuild *build, const HlRemark *remark)
{
    static const char *const ids[HL_TOPIC_COUNT] = {
        [HL_TOPIC_INLINE] = "INL000",
        [HL_TOPIC_PARALLELIZE] = "OMP000",
    };
    g_string_append(out, "<message");
    put_number(out, "column", remark->place.column, 0);
    put_attribute(out, "compiler", hl_compiler_name(remark->compiler),
                  hl_compiler_name(build->compiler));
    put_attribute(out, "kind", hl_kind_name(remark->kind), NULL);
    put_attribute(out, "topic", hl_topic_name(remark->topic), NULL);
    put_attribute(out, "role", hl_role_names[remark->role], hl_role_names[HL_ROLE_NOTE]);
    put_loop(out, &remark->loop, &remark->place);
    put_set(out, "suggests", remark->suggests, cause_name);
    put_set(out, "flags", remark->flags, flag_name);
    put_number(out, "vector-bits", remark->vector_bits, 0);
    put_number(out, "lanes", remark->lanes, 0);
    put_number(out, "count", remark->count, 1);
    put_attribute(out, "callee", remark->callee, NULL);
    g_string_append_c(out, '>');
    if (remark->place.line)
        g_string_append_printf(out, "<messageline>%u</messageline>", remark->place.line);
    else
        put_shown(out, "messagefunc", remark->function, NULL);
    put_element(out, "messageid", ids[remark->topic] ?: "OPT000");
    put_element(out, "messagetext", remark->message);
    g_string_append(out, "</message>\n");
}

/* Returns the tags that close it. */
static const char *open_scope(GString *out, const HlPlace *source, const HlPlace *place, guint seq)
{
    if (place->file && place->file == source->file && place->dir == source->dir)
        return "";
    if (place->file)
        g_string_append_printf(out, "<included seq=\"%u\"", seq);
    else
        g_string_append(out, "<h:unplaced");
    put_attribute(out, "dir", place->dir, source->dir);
    if (!place->file) {
        g_string_append(out, ">\n");
        return "</h:unplaced>\n";
    }
    g_string_append(out, "><includeinfo><includelevel>1</includelevel>");
    put_shown(out, "includefile",
              place->dir == source->dir ? place->file : hl_path_join(place->dir, place->file),
              place->file);
    g_string_append(out, "</includeinfo><messages>\n");
    return "</messages></included>\n";
}

static int compare_units(const void *left, const void *right)
{
    const HlRemark *a = left, *b = right;
    if (a->function != b->function)
        return g_strcmp0(a->function, b->function);
    return a->symbol == b->symbol ? 0 : g_strcmp0(a->symbol, b->symbol);
}

/* Writes the unit that starts at `at`, and returns where the next one starts. */
static guint put_unit(GString *out, const HlBuild *build, const GPtrArray *remarks, guint at)
{
    const HlRemark *first = remarks->pdata[at];
    g_string_append(out, "<unit><unitinfo>");
    put_element(out, "unitname", first->function);
    if (first->symbol)
        put_element(out, "unitabiname", first->symbol);
    g_string_append(out, "</unitinfo><messages>\n");

    const HlPlace *scope = NULL;
    const char *closing = "";
    for (guint seq = 0; at < remarks->len && compare_units(first, remarks->pdata[at]) == 0; at++) {
        const HlRemark *remark = remarks->pdata[at];
        if (!scope || scope->file != remark->place.file || scope->dir != remark->place.dir) {
            scope = &remark->place;
            closing = open_scope(g_string_append(out, closing), &build->source, scope, ++seq);
        }
        put_message(out, build, remark);
    }
    g_string_append(g_string_append(out, closing), "</messages></unit>\n");
    return at;
}

void hl_ccff_write(HlBuild *build, GString *out)
{
    g_string_append(out, "<ccff version=\"0.9\" xmlns=\"" HL_CCFF_NAMESPACE
                         "\" xmlns:h=\"" HL_CCFF_OWN_NAMESPACE "\" h:format=\"1\">\n");
    put_source(out, &build->source);
    put_build(out, build);

    /* The sort is stable, so a unit's remarks stay in order of file and line. */
    g_autoptr(GPtrArray) remarks = g_ptr_array_new();
    HL_EACH (HlRemark, remark, hl_remarks_sorted(build->remarks))
        g_ptr_array_add(remarks, remark);
    hl_sort(remarks, compare_units);
    if (remarks->len) {
        g_string_append(out, "<units>\n");
        for (guint at = 0; at < remarks->len;)
            at = put_unit(out, build, remarks, at);
        g_string_append(out, "</units>\n");
    }
    g_string_append(out, "</ccff>\n");
}
