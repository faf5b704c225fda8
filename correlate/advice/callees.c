#include "correlate/advice/callees.h"

#include "correlate/join/sampled_addresses.h"
#include "correlate/model/callee.h"
#include "correlate/source/source_cache.h"

#define LEAST_SHARE 0.1 /* of the loop's time */
#define LEAST_CALLEE_SHARE (LEAST_SHARE / 4)

static bool holds_line(const HlSourceLoop *body, uint32_t line)
{
    return line >= body->first_line && line <= body->end_line;
}

static bool is_in(const HlAnalysis *analysis, const HlSampledAddress *sampled, const HlLoop *callee)
{
    const HlPlace *place = &sampled->location.place;
    return sampled->image == callee->image && sampled->location.scope &&
           holds_line(callee->source, place->line) &&
           hl_site(analysis->sources, place).file == callee->site.file;
}

/* That whose copy of the function has the most samples. */
static const HlUnit *unit_of(const HlAnalysis *analysis, const HlLoop *callee)
{
    const HlSampledAddress *best = NULL;
    HL_EACH (const HlSampledAddress, sampled, analysis->addresses->list)
        if ((!best || sampled->tally.weight > best->tally.weight) &&
            is_in(analysis, sampled, callee))
            best = sampled;
    return best ? best->location.scope->unit : NULL;
}

double hl_callee_share_at(const HlEvidence *e, const GPtrArray *nodes)
{
    const HlBody *body = hl_evidence_body(e);
    uint64_t weight = 0;
    HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined) {
        bool is_there = false;
        HL_EACH (const HlNode, node, nodes)
            is_there |= line->site.file == e->loop->site.file &&
                        hl_body_spans_line(body, hl_body_statement(body, node), line->site.line);
        weight += is_there ? line->tally.weight : 0;
    }
    return (double)weight / (double)MAX(e->loop->time.own.weight, 1);
}

static double share_of(const HlLoop *loop, const HlFile *file, const HlSourceLoop *body)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlInlinedLine, line, loop->time.inlined)
        if (line->site.file == file && holds_line(body, line->site.line))
            weight += line->tally.weight;
    return (double)weight / (double)MAX(loop->time.own.weight, 1);
}

double hl_callee_share_after(const HlEvidence *e, bool (*test)(const HlCode *, uint32_t index))
{
    g_autoptr(HlCode) code = NULL;
    uint64_t all = 0, waiting = 0;
    HL_EACH (const HlSampledAddress, sampled, e->analysis->addresses->list) {
        if (!is_in(e->analysis, sampled, e->loop))
            continue;
        const HlScope *function = hl_scope_function(sampled->location.scope);
        if (!code || code->function != function) {
            g_clear_pointer(&code, hl_code_free);
            code = hl_code_decode(sampled->image->binary, function);
        }
        uint32_t index;
        all += sampled->tally.weight + sampled->in_library.weight;
        /* A sample falls on the instruction after the one that held the processor up. */
        if (code && hl_code_find(code, sampled->address, &index) && index && test(code, index - 1))
            waiting += sampled->tally.weight;
    }
    return share_of(e->loop, e->loop->site.file, e->loop->source) * (double)waiting /
           (double)MAX(all, 1);
}

bool hl_proposal_covers(const HlProposal *p, const HlOccurrence *part)
{
    if (hl_evidence_is_callee(p->e))
        return !part->node->is_implied;
    return !part->in_inner_loop && !(part->node->is_implied && p->has_callee_fix);
}

void hl_proposal_drop_inlined(const HlProposal *p, GPtrArray *nodes)
{
    for (guint i = nodes->len; (hl_evidence_is_callee(p->e) || p->has_callee_fix) && i-- > 0;)
        if (((const HlNode *)nodes->pdata[i])->is_implied)
            g_ptr_array_remove_index(nodes, i);
}

double hl_proposal_least_share(const HlProposal *p)
{
    return hl_evidence_is_callee(p->e) || p->has_callee_fix ? LEAST_CALLEE_SHARE : LEAST_SHARE;
}

/* Returns false where the two need different units, or edit the same text. */
static bool merge(HlFix *into, const HlFix *part)
{
    g_autoptr(GArray) edits = g_array_copy(into->edits);
    HL_EACH_IN (const HlEdit, edit, part->edits)
        if (!hl_edits_add(edits, *edit))
            return false;
    if (into->is_manual != part->is_manual || into->edited != part->edited)
        return false;
    HL_EACH_IN (const HlEdit, edit, part->edits)
        hl_edits_add(into->edits, *edit);
    HL_EACH_IN (const HlCondition, condition, part->conditions)
        hl_fix_require(into, *condition);
    into->words = hl_intern_printf("%s; %s", into->words, part->words);
    into->is_shared &= part->is_shared;
    into->saves += into->saves ? part->saves : 0;
    return true;
}

static bool merge_into_any(const GPtrArray *fixes, const HlFix *part)
{
    HL_EACH (HlFix, known, fixes)
        if (g_str_equal(known->id, part->id) && merge(known, part))
            return true;
    return false;
}

static HlLoop as_loop(const HlEvidence *e, const HlInlinedLine *line, const HlSourceLoop *body)
{
    HlLoop callee = *e->loop;
    callee.site = line->site;
    callee.source = body;
    callee.compiled.machine = NULL;
    callee.unit = unit_of(e->analysis, &callee) ?: e->loop->unit;
    return callee;
}

bool hl_find_callee_elsewhere(const HlEvidence *e, HlLoop *callee)
{
    const HlInlinedLine *most = NULL;
    HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined)
        if (line->site.file != e->loop->site.file &&
            (!most || line->tally.weight > most->tally.weight))
            most = line;
    HlSource *source = most ? hl_source_cache_source(e->analysis->sources, most->site.file) : NULL;
    const HlSourceLoop *body = source ? hl_source_body_at(source, most->site.line) : NULL;
    if (body)
        *callee = as_loop(e, most, body);
    return body && callee->unit != e->loop->unit;
}

static void propose_in(const HlProposal *p, const HlFixKind *kind, const HlInlinedLine *line,
                       const HlSourceLoop *body, GPtrArray *found)
{
    const HlLoop *loop = p->e->loop;
    const HlLoop callee = as_loop(p->e, line, body);
    g_auto(HlEvidence) e;
    hl_evidence_init(&e, &callee, p->e->analysis);
    g_autoptr(GPtrArray) fixes = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free);
    kind->propose(&(HlProposal){.e = &e, .for_trial = p->for_trial, .fixes = fixes});
    const bool is_lambda = body->first_line != body->function->first_line;
    HL_EACH (HlFix, fix, fixes) {
        fix->words = hl_intern_printf(
            "in %s (%s:%u), %s", is_lambda ? "the lambda" : body->function->name,
            line->site.file->name, is_lambda ? body->first_line : body->function->line, fix->words);
        fix->is_shared = true;
        fix->stays_scalar = hl_loop_is_scalar(loop);
        fix->edited = callee.unit != loop->unit ? callee.unit : NULL;
        if (!merge_into_any(found, fix))
            g_ptr_array_add(found, hl_fix_copy(fix));
    }
}

/* A function that ends in a library's call leaves no frame, so its lines lack that time. */
static bool has_lost_frames(const HlEvidence *e)
{
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (!callee->through && hl_callee(callee->routine ?: callee->name).is_math &&
            !hl_evidence_calls(e, callee->routine ?: callee->name))
            return true;
    return false;
}

static void propose_in_callees(const HlProposal *p, const HlFixKind *kind, GPtrArray *found)
{
    const HlLoop *loop = p->e->loop;
    const double least = has_lost_frames(p->e) ? 0 : LEAST_CALLEE_SHARE;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HL_EACH_IN (const HlInlinedLine, line, loop->time.inlined) {
        HlSource *source = hl_source_cache_source(p->e->analysis->sources, line->site.file);
        const HlSourceLoop *body = source ? hl_source_body_at(source, line->site.line) : NULL;
        if (body && !(source == p->e->source && holds_line(body, loop->site.line)) &&
            g_hash_table_add(seen, (void *)body) && share_of(loop, line->site.file, body) >= least)
            propose_in(p, kind, line, body, found);
    }
}

void hl_propose_with_callees(const HlProposal *p, const HlFixKind *kind)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)hl_fix_free);
    propose_in_callees(p, kind, found);
    HlProposal own = *p;
    own.has_callee_fix = found->len;
    kind->propose(&own);
    HL_EACH (const HlFix, fix, found) {
        bool is_known = false;
        HL_EACH (const HlFix, other, p->fixes)
            is_known |= strstr(other->words, fix->words) != NULL;
        if (is_known || merge_into_any(p->fixes, fix) || fix->saves < LEAST_SHARE / 3)
            continue;
        const bool leads = fix->saves >= 1.5 * LEAST_SHARE || hl_fixes_are_all_to_leave(p->fixes);
        g_ptr_array_add(p->fixes, hl_fix_copy(fix));
        if (leads)
            hl_proposal_saves(p, fix->saves);
    }
}
