/* For a body that halves its counter or tests its parity: a loop over whole periods, around a short
 * one in which each such quotient and remainder is a constant once that is unrolled. */
#include "correlate/rewrite/rewriter.h"

static const char *plus(const char *text, int64_t amount)
{
    return amount ? hl_intern_printf("%s %c %" G_GINT64_FORMAT, text, amount > 0 ? '+' : '-',
                                     ABS(amount))
                  : text;
}

static void make_constant(HlRewriter *r, const HlPeriodicPart *part, const char *group,
                          const char *phase, int64_t start)
{
    const int64_t first = start + part->offset, period = part->period;
    const char *within = plus(phase, first);
    r->failed |= first < 0;
    if (!part->is_quotient)
        hl_rewriter_replace(r, part->dividend,
                            first ? hl_spell_at(r, part->dividend, within) : within);
    else if (first % period)
        hl_rewriter_replace(
            r, part->node,
            hl_spell_at(r, part->node,
                        hl_intern_printf("%s + (%s) / %" G_GINT64_FORMAT, group, within, period)));
    else
        hl_rewriter_replace(
            r, part->node, first ? hl_spell_at(r, part->node, plus(group, first / period)) : group);
}

/* The loop becomes the short one. Only a count of its own lets GCC unroll that in time. */
static void run_one_period(HlRewriter *r, const char *phase, const char *first, int64_t period)
{
    const HlNode *root = r->body->root, *counter = hl_child(hl_child(root, 0), 0);
    const HlLoopHeader *header = &r->body->header;
    const uint32_t line = r->editor.loop->loop.line;
    if (r->body->is_fortran) {
        const HlNode *all = hl_child(root, 3);
        hl_rewriter_replace(r, counter, phase);
        hl_rewriter_replace(r, header->start, "0");
        hl_rewriter_replace(r, header->bound, hl_intern_printf("%" G_GINT64_FORMAT, period - 1));
        hl_rewriter_before(r, all->kind == HL_NODE_BLOCK ? hl_child(all, 0) : all,
                           hl_intern_printf("%s = %s + %s", hl_spell(r, counter), first, phase));
        return;
    }
    hl_rewriter_add(r,
                    hl_edit_new_line(&r->editor, line, line, hl_intern_printf("%s = 0;", phase)));
    hl_rewriter_replace(r, header->start, first);
    hl_rewriter_replace(r, hl_child(root, 1),
                        hl_intern_printf("%s < %" G_GINT64_FORMAT, phase, period));
    hl_rewriter_replace(r, hl_child(root, 2),
                        hl_intern_printf("%s, %s++", hl_spell(r, hl_child(root, 2)), phase));
}

static const char *times(int64_t period, const char *name, int64_t start)
{
    return plus(hl_intern_printf("%" G_GINT64_FORMAT " * %s", period, name), start);
}

static void rewrite(HlRewriter *r, const GArray *parts, int64_t start, int64_t period)
{
    const HlLoopHeader *header = &r->body->header;
    const HlSourceLoop *loop = &r->editor.loop->loop;
    const HlNode *counter = hl_child(hl_child(r->body->root, 0), 0);
    const int includes = header->relation[1] == '=';
    const bool wraps = counter->type.is_unsigned || header->bound->type.is_unsigned,
               is_fortran = r->body->is_fortran;
    r->failed |= loop->first_line != loop->line || r->body->has_jumps || counter->type.size < 4 ||
                 (wraps && (start || includes));
    hl_rewriter_require_dead_counter(r);
    hl_rewriter_require_invariant(r, header->bound);
    r->subject = header->counter->name;
    const char *group = hl_local_name(r, r->subject, "_group"),
               *count = hl_local_name(r, r->subject, "_groups"),
               *phase = hl_local_name(r, r->subject, "_phase"),
               *all = includes == start ? hl_spell_operand(r, header->bound)
                                        : hl_intern_printf("(%s)", hl_spell_plus(r, header->bound,
                                                                                 includes - start));
    hl_rewriter_replace(r, header->start, times(period, count, start));
    const char *rest = hl_loop_copy(r),
               *opening = is_fortran
                              ? hl_spell_fortran(r, "do %s = 0, %s - 1", group, count)
                              : hl_intern_printf("for (; %s < %s; %s++) {", group, count, group),
               *closing = is_fortran ? hl_spell_fortran(r, "end do") : "}";
    hl_local_define(r, r->body->root, count, counter,
                    hl_intern_printf("%s / %" G_GINT64_FORMAT, all, period), false);
    hl_local_define(r, r->body->root, group, counter, "0", false);
    hl_local_define(r, r->body->root, phase, counter, "0", false);
    hl_rewriter_add(
        r, (HlEdit){r->editor.file, loop->line, 0, 0, hl_rewriter_line(r, loop->line, opening)});
    hl_rewriter_add(
        r, (HlEdit){r->editor.file, loop->end_line, HL_AFTER_LOOP, 0,
                    hl_intern_printf("%s\n%s", hl_rewriter_line(r, loop->line, closing), rest)});
    run_one_period(r, phase, times(period, group, start), period);
    HL_EACH_IN (const HlPeriodicPart, part, parts)
        if (part->dividend)
            make_constant(r, part, group, phase, start);
}

/* Whether the rest of the body could be vector code. */
static bool is_otherwise_plain(const HlEvidence *e, const GArray *parts)
{
    const bool alternates = !g_array_index(parts, HlPeriodicPart, 0).dividend;
    return !e->loop->source->has_inner && !hl_evidence_crosswise_access(e) &&
           !HL_MACHINE_FACT(e, CALL) && (alternates || !HL_SOURCE_FACT(e, RECURRENCE)) &&
           !HL_SOURCE_FACT(e, EARLY_EXIT) &&
           (!HL_MACHINE_FACT(e, FP_REDUCTION) || hl_evidence_may_reassociate(e));
}

static void propose(const HlProposal *p)
{
    enum {
        FEWEST = 16 /* iterations */
    };
    const HlEvidence *e = p->e;
    const HlMeasurement *m = &e->loop->measurement;
    g_auto(HlRewriter) r = {0};
    if ((!p->for_trial && !e->loop->time.own.samples) || m->limit == HL_LIMIT_MEMORY ||
        (m->trips.median && m->trips.median < FEWEST) || hl_proposal_has(p, " step-over ") ||
        !hl_rewriter_init(&r, p))
        return;
    const HlLoopHeader *header = &r.body->header;
    int64_t start;
    g_autoptr(GArray) parts = hl_periodic_parts(r.body);
    if (!parts->len || (e->source_facts->trips && e->source_facts->trips < FEWEST) ||
        !header->counter || header->step != 1 || *header->relation != '<' ||
        header->start->kind != HL_NODE_NUMBER || !hl_build_fold(header->start, &start) ||
        start < 0 || start > INT16_MAX || !hl_node_is_scalar(header->bound, HL_BASE_INTEGER) ||
        (!p->for_trial && !is_otherwise_plain(e, parts)))
        return;
    const HlPeriodicPart *first = &g_array_index(parts, HlPeriodicPart, 0);
    r.fix =
        hl_propose_edit(p, "whole-periods", 3,
                        "take %" G_GINT64_FORMAT " values of %s in each pass, so that %s needs "
                        "no working out",
                        first->period, header->counter->name, hl_body_name(r.body, first->node));
    hl_fix_add_level(r.fix, p);
    rewrite(&r, parts, start, first->period);
    hl_proposal_saves(p, hl_loop_is_scalar(e->loop) ? 0.65 : 0.4);
}

const HlFixKind hl_fix_whole_periods = {.propose = propose, .relieves = HL_ANY_LIMIT};
