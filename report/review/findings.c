#include "report/review/findings.h"

#include "ccff/path/disk.h"
#include "ccff/path/path.h"
#include "ccff/path/repository.h"
#include "correlate/compare/identity.h"
#include "correlate/compare/loop_fingerprint.h"
#include "correlate/input/run_facts.h"
#include "correlate/source/source_cache.h"
#include "report/common/limit_words.h"

enum {
    FINGERPRINT_DIGITS = 32
};

#define LEAST_GAIN 1.02 /* for which a loop without a fault is a finding */

static const char *path_at_home(const HlFindings *findings, const HlFile *file)
{
    if (file->is_system)
        return NULL;
    if (findings->top && file->local)
        return hl_path_under(file->local, findings->top);
    return hl_path_is_absolute(file->name) ? NULL : hl_repository_path(file);
}

const char *hl_findings_path(const HlFindings *findings, const HlFile *file)
{
    if (!file || file == &hl_unknown_file)
        return NULL;
    void *path;
    if (!g_hash_table_lookup_extended(findings->paths, file, NULL, &path)) {
        path = (void *)(findings->is_elsewhere ? hl_repository_path(file)
                                               : path_at_home(findings, file));
        g_hash_table_insert(findings->paths, (void *)file, path);
    }
    return path;
}

static bool place_at(const HlFindings *findings, HlFinding *finding, HlSite site,
                     const char *function)
{
    const char *path = site.line ? hl_findings_path(findings, site.file) : NULL;
    if (path) {
        finding->site = site;
        finding->path = path;
        finding->function = function;
    }
    return path;
}

/* At the loop, else at the innermost call in the repository that leads to it. */
static void place(const HlFindings *findings, HlFinding *finding)
{
    const HlLoop *loop = finding->loop;
    if (place_at(findings, finding, finding->site, finding->function) || !loop)
        return;
    finding->at_call = place_at(findings, finding, loop->user_call.site, loop->user_call.function);
    HL_EACH_IN (const HlCall, call, loop->calls)
        finding->at_call =
            finding->at_call || place_at(findings, finding, call->site, call->function);
    if (finding->at_call)
        finding->site.column = 0; /* a saved report does not have it */
}

static HlFinding finding_at(const HlFindings *findings, const HlLoop *loop)
{
    HlFinding finding = {.loop = loop, .site = loop->site, .function = loop->function};
    place(findings, &finding);
    return finding;
}

/* Run from outside the program's checkout, that checkout is still the repository. */
static void find_repository(HlFindings *findings)
{
    const char *root = hl_disk_real_path(findings->view->root ?: ".");
    findings->top = root ? hl_git_top(root) : NULL;
    HL_EACH (const HlLoop, loop, findings->analysis->loops)
        if (finding_at(findings, loop).path)
            return;
    findings->is_elsewhere = true;
    g_hash_table_remove_all(findings->paths);
}

static const char *line_of(const HlFindings *findings, const HlFinding *finding)
{
    const HlSource *source =
        hl_source_cache_source(findings->analysis->sources, finding->site.file);
    return source ? hl_source_line(source, finding->site.line) : NULL;
}

/* A call is known by its text, since the loops behind it differ from one library to the next. */
static const char *name_of(const HlFindings *findings, const HlFinding *finding,
                           const char *identity)
{
    const char *line = finding->at_call ? line_of(findings, finding) : NULL;
    if (!line)
        return identity ?: "";
    g_autoptr(GString) name = g_string_new(finding->function);
    for (; *line; line++)
        if (!g_ascii_isspace(*line))
            g_string_append_c(name, *line);
    return hl_intern(name->str);
}

/* The finding that stands for all those of one `sort` at a place. Its fingerprint is, for now, the
 * least of their names. */
static HlFinding *gather(HlFindings *findings, GHashTable *places, const HlFinding *one,
                         const char *sort, const char *identity)
{
    char *key = g_strdup_printf("%p %u %u %s %s", (const void *)one->site.file, one->site.line,
                                one->site.column, sort, one->path ? "" : one->function ?: "");
    const char *name = name_of(findings, one, identity);
    HlFinding *finding = g_hash_table_lookup(places, key);
    if (!finding) {
        finding = g_memdup2(one, sizeof *one);
        g_ptr_array_add(findings->all, finding);
    }
    g_hash_table_insert(places, key, finding);
    if (!finding->fingerprint || strcmp(name, finding->fingerprint) < 0)
        finding->fingerprint = name;
    return finding;
}

static bool has_fault(const HlLoop *loop)
{
    return hl_cause_is_fault(loop->diagnosis.cause) &&
           (hl_loop_is_scalar(loop) || loop->compiled.ran == HL_RAN_MIXED);
}

/* Whatever its code is, as when swapping two loops spares the cache. */
static bool can_gain(const HlLoop *loop)
{
    const HlHint *best = hl_loop_best_hint(loop);
    return hl_loop_proven_fix(loop) || (best && best->gain.low >= LEAST_GAIN);
}

/* Loops come hottest first. */
static void add_copy(const HlFindings *findings, HlFinding *finding, const HlLoop *loop)
{
    const HlAnalysis *analysis = findings->analysis;
    const bool broken = hl_loop_breaks_mark(analysis, loop);
    const bool missed = has_fault(loop) && (!analysis->profile || loop->time.own.samples);
    if (!broken && !missed && !can_gain(loop))
        return;
    const bool changed =
        hl_patch_touches_loop(findings->view->changed, loop) ||
        (finding->at_call && hl_patch_touches(findings->view->changed, finding->site, 0));
    if (!changed)
        return;
    if (!finding->copies++) {
        finding->loop = loop;
        finding->level = HL_LEVEL_NOTE;
        finding->suppressed = hl_loop_mark(analysis, loop) == HL_MARK_IGNORE;
    }
    /* The copy that speaks for all is one with a fix, else one that was missed. */
    if (!hl_loop_proven_fix(finding->loop) &&
        (hl_loop_proven_fix(loop) || (missed && finding->level == HL_LEVEL_NOTE)))
        finding->loop = loop;
    if (missed)
        finding->level = MIN(finding->level, HL_LEVEL_WARNING);
    finding->several |= hl_site_compare(&finding->loop->site, &loop->site) != 0;
    if (broken) {
        finding->level = HL_LEVEL_ERROR;
        finding->suppressed = false;
    }
    finding->share = analysis->profile ? finding->share + hl_share(analysis, loop->time.own) : -1;
    finding->callee_share += hl_share(analysis, loop->diagnosis.callee);
}

/* Loops without a fault get a place too, so that no option changes a fingerprint. */
static void add_loops(HlFindings *findings, GHashTable *places)
{
    g_autoptr(GHashTable) identities = hl_identities(findings->analysis);
    HL_EACH (const HlLoop, loop, findings->analysis->loops) {
        const HlFinding one = finding_at(findings, loop);
        add_copy(findings,
                 gather(findings, places, &one, "", g_hash_table_lookup(identities, loop)), loop);
    }
}

static HlLevel level_of(const HlChange *change)
{
    if (change->regression)
        return HL_LEVEL_ERROR;
    return change->kind == HL_CHANGE_STARTED || change->kind == HL_CHANGE_CAUSE ? HL_LEVEL_NOTE
                                                                                : HL_LEVEL_WARNING;
}

static void add_changes(HlFindings *findings, GHashTable *places)
{
    HL_EACH (const HlChange, change, findings->view->changes->list) {
        HlFinding one = {level_of(change), change->accepted,     change->after,
                         change,           .site = change->site, .function = change->function};
        place(findings, &one);
        const char *sort = hl_intern_printf("%d %d %d %s", change->kind, one.level, one.suppressed,
                                            change->callee ?: "");
        HlFinding *finding = gather(findings, places, &one, sort, change->identity);
        finding->copies++;
        finding->several |= hl_site_compare(&finding->change->site, &change->site) != 0;
        finding->share = change->share < 0 ? -1 : finding->share + change->share;
    }
}

static int by_place(const void *left, const void *right)
{
    const HlFinding *a = left, *b = right;
    return g_strcmp0(a->path, b->path) ?: hl_site_compare(&a->site, &b->site);
}

/* Findings with one name are told apart by their order in the source. */
static void give_fingerprints(GPtrArray *all)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    hl_sort(all, by_place);
    HL_EACH (HlFinding, finding, all) {
        const unsigned earlier = GPOINTER_TO_UINT(g_hash_table_lookup(seen, finding->fingerprint));
        g_hash_table_insert(seen, (void *)finding->fingerprint, GUINT_TO_POINTER(earlier + 1));
        g_autofree char *name = g_strdup_printf("%u %s", earlier, finding->fingerprint);
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
        finding->fingerprint = hl_intern_len(sum, FINGERPRINT_DIGITS);
    }
}

static int by_rank(const void *left, const void *right)
{
    const HlFinding *a = left, *b = right;
    return HL_COMPARE(a->level, b->level) ?: HL_COMPARE(b->share, a->share);
}

/* `diff` has applied --min-percent already, and a broken promise or a step of the plan counts
 * however cold it is. */
static bool is_hot(const HlFindings *findings, const HlFinding *finding)
{
    return finding->change || finding->level == HL_LEVEL_ERROR || finding->share < 0 ||
           (findings->analysis->tuning && hl_loop_proven_fix(finding->loop)) ||
           finding->share + finding->callee_share >= findings->view->min_share;
}

static void choose(HlFindings *findings)
{
    hl_sort(findings->all, by_rank);
    HL_EACH (HlFinding, finding, findings->all) {
        if (!finding->copies || !is_hot(findings, finding))
            continue;
        if (finding->suppressed) {
            findings->suppressed++;
            continue;
        }
        findings->levels[finding->level]++;
        if (finding->level != HL_LEVEL_NOTE)
            findings->share += MAX(finding->share, 0);
        if (!finding->path)
            findings->unplaced++;
        else if (findings->shown->len >= (findings->view->top ?: UINT_MAX))
            findings->past_top++;
        else
            g_ptr_array_add(findings->shown, finding);
    }
}

HlFindings *hl_findings_new(const HlAnalysis *analysis, const HlView *view)
{
    HlFindings *findings = g_new(HlFindings, 1);
    *findings = (HlFindings){analysis, view, g_ptr_array_new(),
                             .all = g_ptr_array_new_with_free_func(g_free),
                             .paths = g_hash_table_new(NULL, NULL)};
    find_repository(findings);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    (view->changes ? add_changes : add_loops)(findings, places);
    give_fingerprints(findings->all);
    choose(findings);
    return findings;
}

void hl_findings_free(HlFindings *findings)
{
    g_ptr_array_unref(findings->shown);
    g_ptr_array_unref(findings->all);
    g_hash_table_unref(findings->paths);
    g_free(findings);
}

uint32_t hl_utf16_length(const char *text, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)size);
    glong units = 0;
    g_free(g_utf8_to_utf16(valid, -1, NULL, &units, NULL));
    return (uint32_t)units;
}

HlColumns hl_finding_columns(const HlFindings *findings, const HlFinding *finding)
{
    const char *line = line_of(findings, finding);
    const uint32_t column = finding->site.column;
    if (!line)
        return (HlColumns){column ?: 1, column ?: 1, (column ?: 1) + 1};
    size_t end = strlen(line);
    while (end && g_ascii_isspace(line[end - 1]))
        end--;
    const size_t start = column && column <= end ? column - 1 : MIN(strspn(line, " \t"), end);
    return (HlColumns){(uint32_t)start + 1, hl_utf16_length(line, start) + 1,
                       hl_utf16_length(line, end) + 1};
}
