#include "ccff/embed/launcher/steps.h"

typedef struct {
    const char *from, *to;
} Pair;

/* As in the compilers, the last map that fits is the one, so the newest comes first. */
static void add(HlPrefixMaps *maps, Pair pair)
{
    if (*pair.from)
        g_array_prepend_val(maps->pairs, pair);
}

HlPrefixMaps *hl_prefix_maps_new(const HlCommandLine *line)
{
    HlPrefixMaps *maps = g_new0(HlPrefixMaps, 1);
    g_autofree char *dir = g_get_current_dir();
    maps->pairs = g_array_new(false, false, sizeof(Pair));
    maps->real_dir = hl_intern(dir);
    HL_EACH (const HlWord, word, line->words) {
        if (word->role != HL_WORD_PREFIX_MAP)
            continue;
        const char *option = word->text;
        const char *value = word->has_value ? ((const HlWord *)line->words->pdata[++word_at])->text
                                            : strchr(option, '=') + 1;
        const char *split = strrchr(value, '=');
        if (!g_str_has_prefix(strchr(option + 1, '-'), "-prefix-map="))
            add(maps, (Pair){maps->real_dir, value});
        else
            add(maps, (Pair){hl_intern_len(value, (size_t)(split - value)), split + 1});
    }
    maps->dir = hl_prefix_maps_apply(maps, maps->real_dir);
    return maps;
}

void hl_prefix_maps_free(HlPrefixMaps *maps)
{
    if (!maps)
        return;
    g_array_unref(maps->pairs);
    g_free(maps);
}

void hl_prefix_maps_hide_dir(HlPrefixMaps *maps)
{
    if (maps->dir != maps->real_dir)
        return;
    maps->dir = hl_intern(".");
    add(maps, (Pair){maps->real_dir, maps->dir});
}

static const Pair *pair_at(const HlPrefixMaps *maps, const char *text, bool starts_word)
{
    HL_EACH_IN (const Pair, pair, maps->pairs)
        if ((starts_word || *text == '/') && g_str_has_prefix(text, pair->from))
            return pair;
    return NULL;
}

const char *hl_prefix_maps_apply(const HlPrefixMaps *maps, const char *text)
{
    if (!text || !maps->pairs->len)
        return hl_intern(text);
    g_autoptr(GString) out = g_string_new(NULL);
    bool may_start = true, in_option = *text == '-'; /* a path follows "-I" with no break */
    for (const char *at = text; *at;) {
        const Pair *pair = may_start || in_option ? pair_at(maps, at, at == text) : NULL;
        in_option &= !pair && *at != '/' && *at != '.';
        may_start = !pair && strchr("=,:;@ \"'(<", *at);
        if (pair)
            g_string_append(out, pair->to);
        else
            g_string_append_c(out, *at);
        at += pair ? strlen(pair->from) : 1;
    }
    return hl_intern(out->str);
}

static const char *existing(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : NULL;
}

const char *hl_prefix_maps_find(const HlPrefixMaps *maps, const char *path)
{
    const char *found = NULL;
    for (guint i = 0; !found && i < maps->pairs->len; i++) {
        const Pair *pair = &g_array_index(maps->pairs, Pair, i);
        if (g_str_has_prefix(path, pair->to))
            found = existing(hl_intern_printf("%s%s", pair->from, path + strlen(pair->to)));
    }
    return found ?: existing(hl_intern(path));
}
