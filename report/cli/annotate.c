#include "report/cli/session.h"
#include "report/json/document.h"
#include "report/text/text.h"

static bool parse_topics(char **lists, unsigned *topics)
{
    const char *known[HL_TOPIC_COUNT + 1] = {0};
    for (HlTopic topic = 0; topic < HL_TOPIC_COUNT; topic++)
        known[topic] = hl_topic_name(topic);
    for (; lists && *lists; lists++) {
        g_auto(GStrv) names = g_strsplit(*lists, ",", -1);
        for (char **name = names; *name; name++) {
            const char *const *topic = hl_choose("topic", *name, known, sizeof *known);
            if (!topic)
                return false;
            *topics |= 1u << (topic - known);
        }
    }
    return true;
}

static int run(const HlCommand *command, int argc, char **argv)
{
    static const HlFormat formats[] = {
        {"text", hl_write_annotated, HL_ALL_LOOPS},
        {"json", hl_write_json_report, HL_ALL_LOOPS},
        {0},
    };
    g_auto(HlSession) session = {0};
    g_auto(GStrv) topics = NULL;
    const GOptionEntry own[] = {
        {"function", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session.view.functions,
         "show this function; repeatable", "NAME"},
        {"file", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &session.view.files,
         "show this file, named by its path or the end of it; repeatable", "FILE"},
        {"topic", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &topics,
         "show every remark on this topic, and no others: vectorize, inline, unroll, parallelize, "
         "memory or other; repeatable",
         "TOPIC"},
        {"asm", 0, 0, G_OPTION_ARG_NONE, &session.view.assembly,
         "add each loop's instructions, with their samples", NULL},
        {0},
    };
    if (!hl_session_parse(&session, command, own, argc, argv) ||
        !parse_topics(topics, &session.view.topics))
        return HL_EXIT_USAGE;
    if (session.changed)
        return hl_refuse("annotate shows whole functions, and takes no --changed; use --file");
    bool is_missing = false;
    for (char **path = session.paths; path && *path; path++)
        is_missing |= !g_str_equal(*path, "-") && !g_file_test(*path, G_FILE_TEST_EXISTS);
    if (is_missing)
        hl_say(
            "annotate's arguments are its inputs; choose what it shows with --function or --file");
    return hl_session_run(&session, formats);
}

const HlCommand hl_command_annotate = {
    .name = "annotate",
    .arguments = "[OPTION...] [INPUT...]",
    .summary = "Show whole functions or files, with samples and remarks in place.",
    .details = "Inputs are those of 'hotloop report'. Without --function or --file it shows the\n"
               "hottest functions.\n\n"
               "Examples:\n"
               "  hotloop annotate hotloop.data app.log\n"
               "  hotloop annotate --function smooth hotloop.data app.log\n"
               "  hotloop annotate --file src/filter.c --topic inline hotloop.data build/\n",
    .run = run,
};
