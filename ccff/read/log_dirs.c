#include "ccff/read/log.h"

#include "ccff/base/limits.h"
#include "ccff/path/path.h"

enum {
    MOST_ECHOED = 1 << 16 /* sources to keep track of */
};

typedef struct {
    const char *dir;
    uint32_t level;
    bool has_compiled; /* it has echoed a command, which may still be running */
    bool has_repeats;  /* two of those named one source, so one may be an outer make's */
} Make;

struct HlLogDirs {
    GArray *makes;       /* of Make: those that have not left, oldest first */
    bool parallel_makes; /* they have not come and gone in the order of a stack */
    const char *ninja_dir;
    const char *tool_dir;  /* what follows from those three */
    const char *open_dirs; /* that, or the list of all that may be printing */
    Make top;              /* the one that printed no directory */
    GHashTable *echoed;    /* the set of each make's directory and sources, a newline between */

    /* Echoed compile commands, from the first that has a `cd`. */
    GHashTable *sources; /* name -> directory, or any_dir() for several */
    const char *command_dir;
    bool in_command, answered, parallel_commands;
    GString *name;
};

static const char *any_dir(void)
{
    return hl_intern("\n\n" HL_DIR_ANY);
}

HlLogDirs *hl_log_dirs_new(void)
{
    HlLogDirs *dirs = g_new0(HlLogDirs, 1);
    dirs->makes = g_array_new(false, false, sizeof(Make));
    dirs->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    dirs->echoed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    dirs->name = g_string_new(NULL);
    return dirs;
}

void hl_log_dirs_free(HlLogDirs *dirs)
{
    g_array_unref(dirs->makes);
    g_hash_table_unref(dirs->sources);
    g_hash_table_unref(dirs->echoed);
    g_string_free(dirs->name, true);
    g_free(dirs);
}

/* ---- make and ninja ---- */

static Make *make_at(const HlLogDirs *dirs, guint index)
{
    return &g_array_index(dirs->makes, Make, index);
}

static const char *make_dir(const HlLogDirs *dirs)
{
    if (!dirs->makes->len)
        return NULL;
    const char *latest = make_at(dirs, dirs->makes->len - 1)->dir;
    for (guint i = 0; dirs->parallel_makes && i < dirs->makes->len; i++)
        if (make_at(dirs, i)->dir != latest)
            return NULL;
    return latest;
}

/* A make goes on with its own jobs while a sub-make runs, and the log does not show when a job
 * ends. So a line is the innermost make's only if the echoed commands leave no other to have
 * printed it. */
static bool only_innermost_compiles(const HlLogDirs *dirs)
{
    const Make *innermost = make_at(dirs, dirs->makes->len - 1);
    bool alone = !dirs->parallel_makes && !dirs->top.has_compiled && innermost->has_compiled &&
                 !innermost->has_repeats;
    for (guint i = 0; i + 1 < dirs->makes->len; i++)
        alone &= !make_at(dirs, i)->has_compiled;
    return alone;
}

static const char *open_dirs(const HlLogDirs *dirs)
{
    if (dirs->ninja_dir || !dirs->makes->len || only_innermost_compiles(dirs))
        return dirs->tool_dir;
    g_autoptr(GString) list = g_string_new("\n");
    g_string_append(list, dirs->tool_dir ?: "");
    const size_t alone = list->len;
    bool has_top = false;
    for (guint i = 0; i < dirs->makes->len; i++) {
        has_top |= !make_at(dirs, i)->level;
        if (make_at(dirs, i)->dir != dirs->tool_dir)
            g_string_append_printf(list, "\n%s", make_at(dirs, i)->dir);
    }
    if (!has_top)
        g_string_append(list, "\n" HL_DIR_OF_BUILD);
    return list->len == alone ? dirs->tool_dir : hl_intern(list->str);
}

static void enter(HlLogDirs *dirs, Make make)
{
    const guint count = dirs->makes->len;
    dirs->parallel_makes |= count && make_at(dirs, count - 1)->level >= make.level;
    if (count == HL_MAX_NESTING)
        g_array_remove_index(dirs->makes, 0);
    g_array_append_val(dirs->makes, make);
}

static void leave(HlLogDirs *dirs, Make make)
{
    for (guint i = dirs->makes->len; i--;)
        if (make_at(dirs, i)->dir == make.dir && make_at(dirs, i)->level == make.level) {
            dirs->parallel_makes |= i + 1 < dirs->makes->len;
            g_array_remove_index(dirs->makes, i);
            return;
        }
}

static void forget_commands(HlLogDirs *dirs)
{
    dirs->in_command = dirs->parallel_commands = false;
    if (g_hash_table_size(dirs->sources))
        g_hash_table_remove_all(dirs->sources);
}

static bool follow_tool(HlLogDirs *dirs, const char *text, size_t length)
{
    static HlPattern change = {
        .source = "^\\s*+(?:(ninja)|[\\w.+-]+(?:\\[(\\d+)\\])?): (?:(Entering)|Leaving) directory "
                  "(?:[`'\"]|\\xe2\\x80\\x98)(.+)(?:['\"]|\\xe2\\x80\\x99)\\s*$"};
    HlMatch match;
    if (!strstr(text, "g directory ") || !hl_match(&change, text, length, &match))
        return false;
    const Make make = {hl_span_intern(match.group[4]), .level = hl_span_number(match.group[2])};
    if (match.group[1].start) {
        dirs->ninja_dir = hl_path_join(make_dir(dirs), make.dir);
    } else {
        dirs->ninja_dir = NULL;
        (match.group[3].start ? enter : leave)(dirs, make);
    }
    dirs->tool_dir = dirs->ninja_dir ?: make_dir(dirs);
    dirs->open_dirs = open_dirs(dirs);
    if (!dirs->parallel_makes && !dirs->parallel_commands)
        forget_commands(dirs);
    return true;
}

/* ---- Echoed commands ---- */

static HlSpan after(HlSpan text, HlSpan part)
{
    const char *end = part.start + part.length;
    return (HlSpan){end, (size_t)(text.start + text.length - end)};
}

static bool is_quote(char c)
{
    return c == '\'' || c == '"';
}

/* Goes back from the extension, since a search from each word's start is slow on long commands. */
static bool next_source(HlSpan *rest, HlSpan *name)
{
    static HlPattern extension = {
        .source = "\\.(?i:c|cc|cpp|cxx|c\\+\\+|cu|f|for|f\\d\\d|rs)(?=['\"\\s;)]|$)"};
    HlMatch match;
    while (hl_match(&extension, rest->start, rest->length, &match)) {
        const char *const first = rest->start, *const dot = match.group[0].start;
        const char *word = dot;
        while (word > first && !g_ascii_isspace(word[-1]) && !is_quote(word[-1]))
            word--;
        const char *lead = word - (word > first && is_quote(word[-1]));
        *rest = after(*rest, match.group[0]);
        *name = (HlSpan){word, (size_t)(rest->start - word)};
        if (word < dot && *word != '-' && lead > first && lead[-1] == ' ')
            return true;
    }
    return false;
}

static void add_source(HlLogDirs *dirs, HlSpan source)
{
    char *name = g_strndup(source.start, source.length);
    void *known;
    const bool several = dirs->parallel_commands &&
                         g_hash_table_lookup_extended(dirs->sources, name, NULL, &known) &&
                         known != dirs->command_dir;
    g_hash_table_insert(dirs->sources, name, (void *)(several ? any_dir() : dirs->command_dir));
}

/* A command that starts before the last one has said anything may be running beside it. */
static void start_command(HlLogDirs *dirs, const char *dir, HlSpan words)
{
    HlSpan source;
    if (!next_source(&words, &source))
        return;
    dirs->parallel_commands |= dirs->in_command && !dirs->answered && dir != dirs->command_dir;
    dirs->command_dir = dir;
    dirs->in_command = true;
    dirs->answered = false;
    do
        add_source(dirs, source);
    while (next_source(&words, &source));
}

static bool follow_cd(HlLogDirs *dirs, const char *text, size_t length)
{
    static HlPattern cd = {.source = "^(?:\\[[\\d/ %]+\\] )?[\\s(+]*+cd (?:/[dD] )?"
                                     "(?|\"([^\"]+)\"|'([^']+)'|([^\\s;&]+)) *(?:&&|;)"};
    HlMatch match;
    if (!strstr(text, "cd ") || !hl_match(&cd, text, length, &match))
        return false;
    const char *dir = hl_span_intern(match.group[1]);
    const bool unexpanded = *dir == '~' || strpbrk(dir, "$`");
    start_command(dirs, unexpanded ? NULL : hl_path_join(dirs->tool_dir, dir),
                  after((HlSpan){text, length}, match.group[0]));
    return true;
}

static void start_plain_command(HlLogDirs *dirs, HlSpan words)
{
    Make *make = dirs->makes->len ? make_at(dirs, dirs->makes->len - 1) : &dirs->top;
    const Make before = *make;
    for (HlSpan source; next_source(&words, &source);) {
        make->has_compiled = true;
        make->has_repeats |=
            g_hash_table_size(dirs->echoed) == MOST_ECHOED ||
            !g_hash_table_add(dirs->echoed, g_strdup_printf("%s\n%.*s", make->dir ?: "",
                                                            (int)source.length, source.start));
    }
    if (make->has_compiled != before.has_compiled || make->has_repeats != before.has_repeats)
        dirs->open_dirs = open_dirs(dirs);
}

/* ninja prints all of a step's output right after its status line. */
static bool is_ninja_status(const char *text)
{
    return *text == '[' && g_ascii_isdigit(text[1]) &&
           text[1 + strspn(text + 1, "0123456789")] == '/';
}

const char *const hl_log_dirs_keywords[] = {"g dir", "\n[9", "cd ", " -c ", NULL};

const char *hl_log_dirs_of(HlLogDirs *dirs, const char *text)
{
    const char *dir = dirs->tool_dir;
    if (dirs->in_command) {
        g_string_append_len(g_string_truncate(dirs->name, 0), text, (gssize)strcspn(text, ":("));
        void *known;
        dir = g_hash_table_lookup_extended(dirs->sources, dirs->name->str, NULL, &known) ? known
              : dirs->parallel_commands                                                  ? any_dir()
                                        : dirs->command_dir;
    }
    if (*text == '/') /* such a name needs no directory */
        return hl_path_likeliest(dir);
    return dir == dirs->tool_dir ? dirs->open_dirs : dir;
}

const char *hl_log_dirs_follow(HlLogDirs *dirs, const char *text, size_t length)
{
    if (follow_tool(dirs, text, length))
        return dirs->tool_dir;
    if (is_ninja_status(text))
        forget_commands(dirs);
    const bool cd = follow_cd(dirs, text, length);
    if (cd)
        return dirs->in_command ? dirs->command_dir : dirs->tool_dir;
    if (!strstr(text, " -c "))
        return hl_log_dirs_of(dirs, text);
    if (dirs->in_command)
        start_command(dirs, dirs->tool_dir, (HlSpan){text, length});
    if (!dirs->ninja_dir)
        start_plain_command(dirs, (HlSpan){text, length});
    return dirs->tool_dir;
}

void hl_log_dirs_answered(HlLogDirs *dirs)
{
    dirs->answered = true;
}
