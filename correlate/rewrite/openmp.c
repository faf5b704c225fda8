/* Changes to how OpenMP shares out a loop, where that costs more than the loop's own work. */
#include "ccff/base/pattern.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/rewriter.h"

/* The directive that shares out the loop's iterations; else NULL. */
static const HlPragma *worksharing(const HlEditor *editor, const HlSourceLoop *loop)
{
    static HlPattern shares = {.source = "^omp [a-z ]*\\b(?:for|do)\\b"};
    const HlTokenRange own = hl_loop_syntax(loop)->pragmas;
    for (uint32_t i = own.begin; i < own.end; i++) {
        const HlPragma *pragma =
            &g_array_index(hl_source_syntax(editor->source)->pragmas, HlPragma, i);
        if (hl_match_string(&shares, pragma->text, NULL))
            return pragma;
    }
    return NULL;
}

/* In the lines of a loop's directive. The pattern's groups are the gap before the clause, and the
 * clause. `nothing` stands for an empty `text` in a continuation line, which must keep something.
 */
static void replace_clause(const HlEditor *editor, HlFix *fix, const HlSourceLoop *loop,
                           HlPattern *clause, const char *text, const char *nothing)
{
    const HlPragma *directive = worksharing(editor, loop);
    for (uint32_t line = directive ? directive->line : loop->line; line < loop->line; line++) {
        const char *written = hl_source_line(editor->source, line);
        HlMatch match;
        if (!hl_match_string(clause, written, &match))
            continue;
        text = !*text && line > loop->first_line ? nothing : text;
        const char *start = match.group[*text ? 2 : 1].start,
                   *end = match.group[2].start + match.group[2].length;
        hl_edits_add(fix->edits, (HlEdit){editor->file, line, (uint32_t)(start - written) + 1,
                                          (uint32_t)(end - start), hl_intern(text)});
        return;
    }
}

/* Each thread then sums other elements, and they may become vector code. */
static void finish(const HlProposal *p, HlFix *fix, const char *directive)
{
    if (strstr(directive, "reduction"))
        HL_REQUIRE(fix, hl_changes_rounding, NULL);
    hl_fix_require_same_rounding(fix, p->e);
    fix->gains_alone = fix->replaces_loop = true;
    fix->is_manual = !fix->edits->len;
}

/* The clause that keeps the counter private, as the collapse did; "" if none is needed. */
static const char *private_clause(const HlEditor *editor, const HlVariable *counter)
{
    if (editor->e->language == HL_LANGUAGE_FORTRAN || counter->token > editor->loop->header.begin ||
        hl_pragma_lists(editor->loop->collapse.pragma, "private", counter->name))
        return "";
    return hl_intern_printf("private(%s)", counter->name);
}

static void propose_uncollapse(const HlProposal *p)
{
    static HlPattern written = {.source = "(?i)(,?\\s*)(collapse *\\( *\\d *\\))"};
    static const HlConditionKind enough = {
        HL_SAFETY_SAFE, .words = "only if the outer loops have enough iterations for the threads",
        .caveat = "if the outer loops have enough iterations for the threads"};
    const HlCollapse *collapse = hl_evidence_collapse(p->e);
    HlEditor editor = {0};
    HlLoopHeader header;
    if (!hl_proposal_is_about(p, HL_BLOCKER_COLLAPSED) || !collapse ||
        !hl_editor_init(&editor, p->e) || !hl_loop_header(hl_editor_root(&editor), &header))
        return;
    const char *clause = private_clause(&editor, header.counter);
    const char *text =
        collapse->depth == 2
            ? clause
            : hl_intern_printf("collapse(%u)%s%s", collapse->depth - 1, *clause ? " " : "", clause);
    HlFix *fix = hl_propose_edit(
        p, "uncollapse", 1, "%s on line %u, so that the %s loop is a counted loop again",
        *text ? hl_intern_printf("write %s for collapse(%u)", text, collapse->depth)
              : "remove collapse(2)",
        collapse->pragma->line, header.counter->name);
    HL_REQUIRE(fix, enough, NULL);
    const char *directive = collapse->pragma->text;
    if (!strstr(directive, "lastprivate") && !strstr(directive, "ordered"))
        replace_clause(&editor, fix, collapse->outermost, &written, text, "collapse(1)");
    finish(p, fix, directive);
}

static void propose_static_schedule(const HlProposal *p)
{
    static HlPattern written = {.source = "(?i)(\\s*)(schedule *\\([^()]*\\))"};
    static const HlConditionKind any_thread = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if no result depends on which thread runs an iteration"};
    const HlSourceFact *directive = HL_SOURCE_FACT(p->e, PRAGMA_CHUNK);
    HlEditor editor = {0};
    if (!hl_proposal_is_about(p, HL_BLOCKER_ONE_AT_A_TIME) || !directive ||
        !hl_editor_init(&editor, p->e))
        return;
    HlFix *fix = hl_propose_edit(
        p, "static-schedule", 1,
        "write schedule(static) on line %u, so that each thread gets one long run of them",
        directive->line);
    HL_REQUIRE(fix, any_thread, NULL);
    replace_clause(&editor, fix, &editor.loop->loop, &written, "schedule(static)", "");
    finish(p, fix, directive->name);
}

/* The sum or product that is all that a directive guards; else NULL. */
static const HlSourceFact *guarded_total(const HlEvidence *e, const HlSourceFact *guard)
{
    const HlBody *body = hl_evidence_body(e);
    const HlNode *next = NULL;
    for (guint i = 0; body && !next && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        next = hl_token(body->tokens, node->tokens.begin)->line > guard->line ? node : NULL;
    }
    while (next && next->kind == HL_NODE_BLOCK && next->count == 1)
        next = next->children[0];
    const HlVariable *total = next && (next->kind == HL_NODE_ASSIGN || next->kind == HL_NODE_STEP)
                                  ? hl_child(next, 0)->variable
                                  : NULL;
    HL_EACH_SOURCE_FACT (sum, e, REDUCTION)
        if (total && !g_strcmp0(sum->name, total->name) && hl_word_among(sum->other, " + * "))
            return sum;
    return NULL;
}

static bool is_whole_line(const HlEditor *editor, uint32_t line)
{
    static HlPattern plain = {.source = "^\\s*#\\s*pragma\\s+omp\\s[^/\\\\]*$"};
    return hl_match_string(&plain, hl_source_line(editor->source, line), NULL);
}

static void propose_reduction(const HlProposal *p)
{
    static const HlConditionKind unread = {
        HL_SAFETY_NEEDS_PROMISE, .words = "only if no thread reads {0} before the loop has ended"};
    const HlSourceFact *guard = p->blocker ? p->blocker->source_fact : NULL;
    HlEditor editor = {0};
    if (!guard || guard->kind != HL_SOURCE_FACT_ATOMIC || !g_str_has_prefix(guard->name, "omp ") ||
        !hl_editor_init(&editor, p->e))
        return;
    const HlSourceFact *sum = guarded_total(p->e, guard);
    const HlPragma *directive = NULL;
    for (const HlSourceLoop *loop = &editor.loop->loop; loop && !directive; loop = loop->parent)
        directive = worksharing(&editor, loop);
    if (!sum || !directive)
        return;
    const char *clause = hl_intern_printf("reduction(%s:%s)", sum->other, sum->name);
    const bool is_listed = hl_pragma_lists(directive, "shared", sum->name);
    HlFix *fix = hl_propose_edit(p, "omp-reduction", 1,
                                 "remove '%s' on line %u, and add %s to the directive on line %u%s",
                                 guard->name, guard->line, clause, directive->line,
                                 is_listed ? ", where it is then no longer shared" : "");
    HL_REQUIRE(fix, unread, sum->name);
    if (!is_listed && is_whole_line(&editor, guard->line) &&
        is_whole_line(&editor, directive->line)) {
        const size_t end = strlen(hl_source_line(editor.source, directive->line));
        hl_edits_add(fix->edits, (HlEdit){editor.file, directive->line, (uint32_t)end + 1, 0,
                                          hl_intern_printf(" %s", clause)});
        hl_edits_add(fix->edits,
                     (HlEdit){editor.file, guard->line, 1, HL_WHOLE_LINE, hl_intern("")});
    }
    finish(p, fix, sum->is_integer ? "" : clause);
}

/* The time goes to the runtime, where no loop has it, so there is no estimate. */
static void propose_fewer_regions(const HlProposal *p)
{
    enum {
        WORTH_A_REGION = 200, /* iterations for each thread */
    };
    const HlLoop *loop = p->e->loop;
    const uint64_t trips = loop->measurement.trips.median;
    HlEditor editor = {0};
    const bool is_short = p->blocker ? !trips && p->blocker->kind != HL_BLOCKER_ONE_AT_A_TIME
                                     : trips && trips < WORTH_A_REGION;
    if (p->for_trial || !is_short || hl_evidence_collapse(p->e) || !hl_editor_init(&editor, p->e) ||
        loop->source->has_inner || !loop->source->parent || HL_MACHINE_FACT(p->e, CALL))
        return;
    const HlPragma *directive = worksharing(&editor, loop->source);
    if (!directive || !g_str_has_prefix(directive->text, "omp parallel"))
        return;
    HlFix *fix = hl_propose_rewrite(
        p, "fewer-regions",
        "the threads start and wait for each other for a few iterations each: move the directive "
        "on line %u to the loop on line %u if its iterations are independent, or else remove it",
        directive->line, loop->source->parent->line);
    fix->gains_alone = fix->replaces_loop = true;
    hl_proposal_lead(p);
}

const HlFixKind hl_fix_uncollapse = {.lifts = HL_CAUSES(CONTROL_FLOW),
                                     .propose = propose_uncollapse};
const HlFixKind hl_fix_static_schedule = {.lifts = HL_CAUSES(SHORT_TRIP_COUNT),
                                          .propose = propose_static_schedule};
const HlFixKind hl_fix_omp_reduction = {.lifts = HL_CAUSES(VOLATILE_OR_ATOMIC),
                                        .propose = propose_reduction};
const HlFixKind hl_fix_fewer_regions = {.lifts = HL_CAUSES(SHORT_TRIP_COUNT),
                                        .relieves = HL_ANY_LIMIT,
                                        .propose = propose_fewer_regions};
