/* hotloop extract: the feedback in a binary, as CCFF XML or JSON. */
#include <sys/stat.h>

#include "ccff/embed/section.h"
#include "ccff/path/path.h"
#include "ccff/read/ccff_xml.h"
#include "report/cli/command.h"
#include "report/cli/output.h"
#include "report/json/document.h"

typedef struct {
    const char *source;
    HlBuild *build;
    GString *xml;
} Unit;

static void free_unit(void *data)
{
    Unit *unit = data;
    hl_build_free(unit->build);
    g_string_free(unit->xml, true);
    g_free(unit);
}

static int compare_units(const void *left, const void *right)
{
    const Unit *a = left, *b = right;
    return g_strcmp0(a->source, b->source) ?: g_strcmp0(a->xml->str, b->xml->str);
}

/* Each Unit once, in an order that does not depend on the linker's. */
static GPtrArray *unpack_all(const GPtrArray *blocks, HlProblems *problems)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    HL_EACH (const HlPacked, packed, blocks) {
        Unit unit = {packed->source, hl_section_unpack(packed, problems), NULL};
        if (!unit.build)
            continue;
        unit.xml = g_string_new(NULL);
        hl_ccff_write(unit.build, unit.xml);
        g_ptr_array_add(all, g_memdup2(&unit, sizeof unit));
    }
    hl_sort(all, compare_units);
    GPtrArray *units = g_ptr_array_new_with_free_func(free_unit);
    HL_EACH (Unit, unit, all)
        if (units->len && !compare_units(unit, units->pdata[units->len - 1]))
            free_unit(unit);
        else
            g_ptr_array_add(units, unit);
    return units;
}

static void put_path(HlJson *json, const char *key, const char *path)
{
    hl_json_string(json, key, path ? hl_path_normalize(path) : NULL);
}

static void put_unit(HlJson *json, const HlBuild *build)
{
    put_path(json, "file", build->source.file);
    put_path(json, "directory", build->source.dir);
    hl_json_string(json, "compiler", hl_compiler_name(build->compiler));
    hl_json_bool(json, "link", build->is_link);
    hl_json_string(json, "output", build->output);
    hl_json_strings(json, "command", build->command);
    hl_json_bool(json, "partial", build->is_partial);
    HL_JSON_ROWS_IN (json, "hashes", const HlSourceHash, hash, build->hashes) {
        put_path(json, "file", hash->path);
        hl_json_string(json, "sha256", hash->hash);
    }
}

static void put_remarks(HlJson *json, const HlBuild *build, guint index)
{
    const GPtrArray *remarks = hl_remarks_sorted(build->remarks);
    HL_EACH (const HlRemark, remark, remarks)
        HL_JSON_OBJECT (json, NULL) {
            put_path(json, "file", remark->place.file);
            hl_json_positive(json, "line", remark->place.line);
            hl_json_positive(json, "column", remark->place.column);
            hl_json_remark_words(json, remark);
            hl_json_count(json, "count", remark->count);
            put_path(json, "directory", hl_path_likeliest(remark->place.dir) ?: build->source.dir);
            hl_json_count(json, "unit", index);
        }
}

static void write_json(GString *out, const GPtrArray *units)
{
    g_autoptr(HlJson) json = hl_json_new(out);
    hl_json_object(json, NULL);
    hl_json_count(json, "schema", 1);
    HL_JSON_ROWS (json, "units", const Unit, unit, units)
        put_unit(json, unit->build);
    HL_JSON_ARRAY (json, "remarks")
        HL_EACH (const Unit, unit, units)
            put_remarks(json, unit->build, unit_at);
    hl_json_end_object(json);
}

static int extract(const char *binary, bool as_json, const char *output)
{
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) blocks = hl_section_find(binary, problems, &error);
    if (!blocks)
        return hl_refuse("%s: %s", binary, error->message);
    g_autoptr(GPtrArray) units = unpack_all(blocks, problems);
    const GPtrArray *sorted = hl_problems_sorted(problems);
    HL_EACH (const HlProblem, problem, sorted)
        hl_say("%s", problem->message);
    if (!units->len && !sorted->len)
        hl_say("%s: no feedback is embedded (no .debug.ccff section); name its debug file if it is "
               "stripped, build it with 'hotloop cc', or add a log with 'hotloop embed'",
               binary);
    if (!units->len)
        return HL_EXIT_USAGE;

    g_autoptr(GString) out = g_string_new(NULL);
    if (as_json)
        write_json(out, units);
    else
        HL_EACH (const Unit, unit, units)
            g_string_append_len(out, unit->xml->str, (gssize)unit->xml->len);
    return hl_output(output, out);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int run(const HlCommand *command, int argc, char **argv)
{
    g_autofree char *format = NULL, *output = NULL;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_FILENAME, &format, "xml (the default) or json", "FORMAT"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "write to FILE", "FILE"},
        {0},
    };
    g_auto(GStrv) words =
        hl_command_parse(command, (const GOptionEntry *[]){options, NULL}, argc, argv);
    if (!words)
        return HL_EXIT_USAGE;
    if (format && !g_strv_contains((const char *[]){"xml", "json", NULL}, format))
        return hl_refuse("extract has no format '%s'; use xml or json", format);
    if (!words[0] || words[1])
        return hl_refuse("extract takes one binary, as in 'hotloop extract app -o app.xml'");
    if (output && is_same_file(output, words[0]))
        return hl_refuse("-o %s would overwrite the binary; name another file", output);
    hl_progress_show();
    return extract(words[0], !g_strcmp0(format, "json"), output);
}

const HlCommand hl_command_extract = {
    .name = "extract",
    .arguments = "[OPTION...] BINARY",
    .summary = "Write the feedback inside a binary as CCFF XML or JSON",
    .details = "BINARY is a program, library, object, archive or separate debug file.\n"
               "\n"
               "Examples:\n"
               "  hotloop extract app -o app.xml       an input for 'report' and 'embed'\n"
               "  hotloop extract app --format json    options, source hashes and remarks\n",
    .run = run,
};
