#include <stdio.h>

#include "correlate/advice/lesson.h"
#include "report/cli/command.h"

static int run(const HlCommand *command, int argc, char **argv)
{
    g_auto(GStrv) words = hl_command_parse(command, (const GOptionEntry *[]){NULL}, argc, argv);
    if (!words)
        return HL_EXIT_USAGE;
    for (HlCause cause = 0; cause < HL_CAUSE_COUNT; cause++)
        printf("%-22s %s\n", hl_cause_name(cause), hl_lesson(cause)->summary);
    return HL_EXIT_DONE;
}

const HlCommand hl_command_explain = {
    .name = "explain",
    .arguments = "",
    .summary = "list the causes",
    .details = "",
    .run = run,
};
