#include "report/cli/command.h"

#include <stdio.h>

#include "ccff/base/collections.h"
#include "report/cli/output.h"
#include "report/common/page.h"

void hl_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new(NULL);
    hl_put_line(&(HlPage){.out = line}, HL_STYLE_PLAIN, "hotloop: %s", text);
    hl_progress_end();
    fputs(line->str, stderr);
}

const void *hl_choose(const char *what, const char *name, const void *rows, size_t row_size)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const char *const *row = rows; *row; row += row_size / sizeof *row) {
        if (g_str_equal(name, *row))
            return row;
        hl_list_append(names, *row);
    }
    hl_say("unknown %s '%s'; choose from %s", what, name, names->str);
    return NULL;
}

/* GOption's own help names the program alone, and has options that we lack. */
static int print_help(const HlCommand *command, const GOptionEntry *const *tables)
{
    g_autoptr(GString) out = g_string_new(NULL);
    g_string_printf(out, "Usage: hotloop %s %s\n\n%s\n\nOptions:\n", command->name,
                    command->arguments, command->summary);
    HlPage page = {.out = out, .width = 100};
    for (; tables && *tables; tables++)
        for (const GOptionEntry *entry = *tables; entry->long_name; entry++) {
            if (entry->short_name)
                hl_put(&page, HL_STYLE_PLAIN, "  -%c,", entry->short_name);
            hl_put_padding(&page, 6, 1);
            hl_put(&page, HL_STYLE_PLAIN, "--%s %s", entry->long_name,
                   entry->arg_description ?: "");
            hl_put_padding(&page, 28, 2);
            hl_put_paragraph(&page, HL_STYLE_PLAIN, entry->description ?: "");
        }
    g_string_append_printf(out, "  -h, --help                show this help\n\n%s",
                           command->details);
    if (!g_str_has_suffix(out->str, "\n"))
        g_string_append_c(out, '\n');
    return hl_output(NULL, out);
}

/* For a word that starts with "-". */
static bool takes_value(const GOptionEntry *const *tables, const char *word)
{
    for (; tables && *tables; tables++)
        for (const GOptionEntry *entry = *tables; entry->long_name; entry++)
            if (word[1] == '-' ? g_str_equal(entry->long_name, word + 2)
                               : word[1] && entry->short_name == word[1])
                return entry->arg != G_OPTION_ARG_NONE;
    return false;
}

/* The arguments, with "-j4" as "-j", "4": GOption takes only that form. The words of a command to
 * run stay as they are. */
static GPtrArray *split_values(const HlCommand *command, const GOptionEntry *const *tables,
                               char **argv)
{
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_add(words, *argv++);
    for (bool options = true, is_value = false; *argv; argv++) {
        char *word = *argv;
        options &=
            is_value || (!g_str_equal(word, "--") && (*word == '-' || !command->runs_command));
        const bool has_value = options && !is_value && *word == '-' && takes_value(tables, word),
                   joined = has_value && word[1] != '-' && word[2];
        if (joined)
            g_ptr_array_add(words, (void *)hl_intern_len(word, 2));
        g_ptr_array_add(words, joined ? word + 2 : word);
        is_value = has_value && !joined;
    }
    return words;
}

GStrv hl_command_parse(const HlCommand *command, const GOptionEntry *const *tables, int argc,
                       char **argv)
{
    gboolean help = false;
    const GOptionEntry help_entry[] = {{"help", 'h', 0, G_OPTION_ARG_NONE, &help, NULL, NULL}, {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_strict_posix(context, command->runs_command);
    g_option_context_add_main_entries(context, help_entry, NULL);
    for (const GOptionEntry *const *table = tables; table && *table; table++)
        g_option_context_add_main_entries(context, *table, NULL);

    /* The parser shuffles the array that it is given. */
    g_autoptr(GPtrArray) words = split_values(command, tables, argv);
    char **rest = hl_terminated(words);
    argc = (int)words->len;
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &rest, &error)) {
        hl_say("%s; see 'hotloop %s --help'", error->message, command->name);
        return NULL;
    }
    if (help)
        exit(print_help(command, tables));

    /* It leaves "--" in place when an option-like word follows. */
    g_autoptr(GStrvBuilder) others = g_strv_builder_new();
    bool past_separator = false;
    for (int i = 1; i < argc; i++)
        if (!past_separator && g_str_equal(rest[i], "--") && (i == 1 || !command->runs_command))
            past_separator = true;
        else
            g_strv_builder_add(others, rest[i]);
    return g_strv_builder_end(others);
}
