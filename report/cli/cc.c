#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "ccff/embed/launcher/launcher.h"
#include "report/cli/command.h"

enum {
    SHELL_SIGNAL_BASE = 128
};

/* Ends as the compiler did, but leaves no core file over its one. */
static int die_of(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
    return SHELL_SIGNAL_BASE + number;
}

static int run(const HlCommand *command, int argc, char **argv)
{
    g_auto(GStrv) words = argc > 1 && *argv[1] != '-' ? g_strdupv(argv + 1)
                                                      : hl_command_parse(command, NULL, argc, argv);
    if (!words)
        return HL_EXIT_USAGE;
    if (!*words)
        return hl_refuse("no compiler given; try 'hotloop cc gcc -O2 app.c -o app'");
    g_autoptr(GError) trouble = NULL;
    const int status = hl_launch((const char *const *)words, &trouble);
    if (trouble)
        hl_say("%s", trouble->message);
    return WIFSIGNALED(status) ? die_of(WTERMSIG(status)) : WEXITSTATUS(status);
}

const HlCommand hl_command_cc = {
    .name = "cc",
    .arguments = "COMPILER [ARG...]",
    .summary = "Compile or link, and store the compiler's feedback in the output",
    .details = "Works with GCC, gfortran, Clang and Flang, also behind ccache or mpicc.\n"
               "Adds -g unless the command chooses a level of debug info. The machine code,\n"
               "the diagnostics and the exit status are the compiler's. strip and -s remove all\n"
               "that it adds. The output holds only the options that choose the code; the whole\n"
               "command stays in ~/.local/state/hotloop, for 'hotloop try'.\n"
               "\n"
               "Examples:\n"
               "  hotloop cc gcc -O3 app.c -o app\n"
               "  make CC='hotloop cc gcc' CXX='hotloop cc g++'\n"
               "  make CC=hotloop-gcc CXX=hotloop-g++      the same in one word\n"
               "  hotloop cc ccache clang -O2 -c kernel.c\n",
    .runs_command = true,
    .run = run,
};
