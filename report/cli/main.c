#include "ccff/base/signals.h"
#include "ccff/embed/launcher/launcher.h"
#include "report/cli/command.h"
#include "report/cli/output.h"

static const HlCommand *const commands[] = {
    &hl_command_cc,       &hl_command_tune,    &hl_command_record,  &hl_command_report,
    &hl_command_annotate, &hl_command_try,     &hl_command_diff,    &hl_command_doctor,
    &hl_command_embed,    &hl_command_extract, &hl_command_explain,
};

static int print_help(void)
{
    g_autoptr(GString) out = g_string_new(
        "Usage: hotloop COMMAND [OPTION...] [ARGUMENT...]\n\n"
        "Which hot loops the compiler failed to optimize, why, and what to change.\n\nCommands:\n");
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        g_string_append_printf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    g_string_append(out, "\nExample:\n"
                         "  hotloop cc gcc -O3 app.c -o app\n"
                         "  hotloop tune -- ./app\n"
                         "  hotloop record -- ./app\n"
                         "  hotloop report\n\n"
                         "'hotloop COMMAND --help' has each command's options and examples;\n"
                         "'hotloop --version' prints the version.\n");
    return hl_output(NULL, out);
}

static int run(const char *name, int argc, char **argv)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i]->name))
            return commands[i]->run(commands[i], argc, argv);
    return hl_refuse("unknown %s '%s'; see 'hotloop --help'", *name == '-' ? "option" : "command",
                     name);
}

/* "hotloop-gcc ARG..." is "hotloop cc gcc ARG...". */
static int run_as(const char *compiler, int argc, char **argv)
{
    g_autofree char **words = g_new(char *, (size_t)argc + 2);
    words[0] = "cc";
    words[1] = (char *)compiler;
    memcpy(words + 2, argv + 1, (size_t)argc * sizeof *argv);
    return run(words[0], argc + 1, words);
}

int main(int argc, char **argv)
{
    hl_signals_survive_size_limit();
    const char *compiler = argc ? hl_launcher_alias(argv[0]) : NULL;
    if (compiler)
        return run_as(compiler, argc, argv);
    if (argc < 2)
        return hl_refuse("no command given; see 'hotloop --help'");
    if (g_str_equal(argv[1], "--version")) {
        g_autoptr(GString) version = g_string_new("hotloop " HL_VERSION "\n");
        return hl_output(NULL, version);
    }
    if (g_str_equal(argv[1], "help") && argc > 2)
        return run(argv[2], 2, (char *[]){argv[2], "--help", NULL});
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1]))
        return print_help();
    return run(argv[1], argc - 1, argv + 1);
}
