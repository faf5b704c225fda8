#include "correlate/model/build_options.h"

#include "ccff/base/pattern.h"

const char *hl_build_last_flag(const HlBuildOptions *options, const char *const *prefixes)
{
    const char *last = NULL;
    for (char **flag = options->flags; *flag; flag++)
        for (const char *const *prefix = prefixes; *prefix; prefix++)
            if (g_str_has_prefix(*flag, *prefix))
                last = *flag;
    return last;
}

static void read_version(HlBuildOptions *options, const char *producer)
{
    static HlPattern gcc = {.source = "^GNU \\S+ ((\\d+)\\.\\d+)"};
    static HlPattern llvm = {.source = "([cf]lang)(?:-new)? version ((\\d+)\\.\\d+)"};
    HlMatch match;
    if (hl_match_string(&gcc, producer, &match)) {
        options->compiler = hl_intern_printf("GCC %s", hl_span_intern(match.group[1]));
        options->major = hl_span_number(match.group[2]);
    } else if (hl_match_string(&llvm, producer, &match)) {
        options->compiler = hl_intern_printf("%clang %s", g_ascii_toupper(*match.group[1].start),
                                             hl_span_intern(match.group[2]));
        options->major = hl_span_number(match.group[3]);
    }
}

static HlBuildOptions *parse(const char *producer)
{
    HlBuildOptions *options = g_new0(HlBuildOptions, 1);
    read_version(options, producer);
    const char *flags = strstr(producer, " -");
    options->has_flags = flags;
    options->flags = g_strsplit(flags ? flags + 1 : "", " ", -1);
    options->level = HL_LAST_FLAG(options, "-O");
    options->march = HL_LAST_FLAG(options, "-march=");
    /* GCC records its default as if it had been given. */
    if (options->march && g_str_equal(options->march, "-march=x86-64"))
        options->march = NULL;
    return options;
}

const HlBuildOptions *hl_build_options(const char *producer, const GPtrArray *command)
{
    static GHashTable *by_producer;
    if (!by_producer)
        by_producer = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) text = g_string_new(producer);
    if (command && command->len && !strstr(text->str, " -")) {
        g_string_append(text, " -g"); /* so that a command without flags counts as known */
        HL_EACH (const char, word, command)
            if (*word == '-' && !strchr(word, ' '))
                g_string_append_printf(text, " %s", word);
    }
    producer = hl_intern(text->str);
    HlBuildOptions *options = g_hash_table_lookup(by_producer, producer);
    if (!options)
        g_hash_table_insert(by_producer, (void *)producer, options = parse(producer));
    return options;
}
