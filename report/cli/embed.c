/* hotloop embed: feedback of any kind becomes blocks in a binary's section. */
#include "ccff/embed/command_store.h"
#include "ccff/embed/section.h"
#include "correlate/input/inputs.h"
#include "report/cli/command.h"
#include "report/cli/output.h"

typedef struct {
    GPtrArray *blocks;  /* GBytes */
    const char *digest; /* of the binary that they are for */
} Load;

/* Feedback from elsewhere may hold whole commands. */
static void pack(const Load *load, HlBuild *build)
{
    g_ptr_array_add(load->blocks, hl_command_store_pack(build, NULL, load->digest));
}

static HlInputs *read_one(const char *path, HlProblems *problems)
{
    return hl_inputs_read((const char *[]){path, NULL}, NULL, problems);
}

/* A log does not say which unit a remark belongs to, nor what the sources held, so its block has
 * no source and no hashes. */
static void pack_log(HlRemarks *remarks, const Load *load)
{
    const GPtrArray *sorted = hl_remarks_sorted(remarks);
    if (!sorted->len)
        return;
    g_autoptr(HlBuild) build = hl_build_new();
    build->compiler = ((const HlRemark *)sorted->pdata[0])->compiler;
    HL_EACH (const HlRemark, remark, sorted) {
        hl_remarks_add(build->remarks, remark);
        if (remark->compiler != build->compiler)
            build->compiler = HL_COMPILER_UNKNOWN;
    }
    pack(load, build);
}

/* Each log gets a block of its own, which is then the same whatever it is embedded with. */
static void pack_logs_in(const char *directory, const Load *load)
{
    g_autoptr(HlProblems) known = hl_problems_new(); /* the search has reported those that matter */
    g_autoptr(GDir) dir = g_dir_open(directory, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        g_autoptr(HlInputs) inputs = read_one(path, known);
        pack_log(inputs->remarks, load);
    }
}

static void pack_input(const char *path, const Load *load, HlProblems *problems)
{
    g_autoptr(HlInputs) inputs = read_one(path, problems);
    HL_EACH (HlBuild, build, inputs->builds)
        pack(load, build);
    HL_EACH (const HlPacked, packed, inputs->packed) {
        g_autoptr(HlBuild) sound = hl_section_unpack(packed, problems);
        if (sound)
            pack(load, sound);
    }
    if (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        pack_log(inputs->remarks, load);
        return;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HL_EACH (const char, directory, inputs->log_dirs)
        if (g_hash_table_add(seen, (void *)directory))
            pack_logs_in(directory, load);
}

/* Prints what was wrong with the input. */
static void collect(const char *path, const Load *load)
{
    g_autoptr(HlProblems) problems = hl_problems_new();
    const guint before = load->blocks->len;
    hl_progress_show();
    pack_input(path, load, problems);
    const GPtrArray *sorted = hl_problems_sorted(problems);
    HL_EACH (const HlProblem, problem, sorted)
        hl_say("%s", problem->message);
    if (load->blocks->len == before && !sorted->len)
        hl_say("%s: it holds no compiler feedback; name a log, a record, CCFF XML or a binary "
               "built with 'hotloop cc'",
               g_str_equal(path, "-") ? "standard input" : path);
}

static bool add(const char *binary, const GPtrArray *blocks)
{
    g_autoptr(GError) error = NULL;
    if (!hl_section_add(binary, blocks, &error))
        hl_say("cannot embed into %s: %s", binary, error->message);
    return !error;
}

static int run(const HlCommand *command, int argc, char **argv)
{
    g_auto(GStrv) words = hl_command_parse(command, (const GOptionEntry *[]){NULL}, argc, argv);
    if (!words)
        return HL_EXIT_USAGE;
    if (!words[0] || !words[1])
        return hl_refuse("embed needs a binary and feedback, as in 'hotloop embed app app.log'");
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!add(words[0], blocks)) /* adds nothing, but refuses a wrong file before logs are read */
        return HL_EXIT_USAGE;
    const Load load = {blocks, hl_product_digest(words[0])};
    for (char **path = words + 1; *path; path++)
        collect(*path, &load);
    hl_sort(blocks, g_bytes_compare);
    return blocks->len && add(words[0], blocks) ? HL_EXIT_DONE : HL_EXIT_USAGE;
}

const HlCommand hl_command_embed = {
    .name = "embed",
    .arguments = "BINARY FEEDBACK...",
    .summary = "Store compiler feedback inside a program, library or object",
    .details = "FEEDBACK is a log, an optimization record, CCFF XML, another binary, a directory\n"
               "of them, or - for standard input. What BINARY holds already is not stored again.\n"
               "\n"
               "Examples:\n"
               "  hotloop embed app app.log      from then on, reports need no app.log\n"
               "  hotloop embed app build/       every log and record under build/\n"
               "  objcopy -R .debug.ccff app     take it all out again\n",
    .run = run,
};
