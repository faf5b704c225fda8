#include "correlate/advice/proposal.h"

#include "correlate/advice/flag_risks.h"
#include "correlate/advice/target.h"

static HlFix *propose(const HlProposal *p, const char *id, unsigned breadth, char *words)
{
    HlFix *fix = hl_fix_new(id, breadth);
    fix->words = hl_intern(words);
    g_free(words);
    g_ptr_array_add(p->fixes, fix);
    return fix;
}

HlFix *hl_propose_rewrite(const HlProposal *p, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    HlFix *fix = propose(p, id, 0, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    fix->safety = HL_SAFETY_REWRITE;
    fix->edits_source = fix->is_manual = true;
    return fix;
}

static bool is_mostly_inlined(const HlLoop *loop)
{
    uint64_t inlined = 0;
    HL_EACH_IN (const HlInlinedLine, line, loop->time.inlined)
        inlined += line->tally.weight;
    return 2 * inlined > loop->time.own.weight;
}

/* In a long body, or one with calls or loops, a reason against vector code does not show that no
 * edit gains. */
static bool is_beyond_judging(const HlEvidence *e)
{
    enum {
        LONG_BODY = 60 /* instructions */
    };
    return e->machine && e->loop->time.own.samples && !hl_evidence_is_outer(e) &&
           ((e->scalar ? e->scalar->loop->size : e->machine->steps->len) > LONG_BODY ||
            (!e->loop->measurement.limit && is_mostly_inlined(e->loop)) ||
            e->loop->time.callees->len || HL_MACHINE_FACT(e, CALL) || hl_evidence_inner_loop(e));
}

void hl_propose_leaving(const HlProposal *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hl_propose_rewrite(p, "leave", "%s: %s",
                       is_beyond_judging(p->e) ? "no fix is known" : "leave it", reason);
}

void hl_propose_leaving_or(const HlProposal *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *other = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hl_propose_rewrite(p, "leave", "%s %s",
                       is_beyond_judging(p->e) ? "no fix is known, but to" : "leave it, or", other);
}

HlFix *hl_propose_edit(const HlProposal *p, const char *id, unsigned breadth, const char *format,
                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    HlFix *fix = propose(p, id, breadth, g_strdup_vprintf(format, arguments));
    va_end(arguments);
    fix->edits_source = true;
    return fix;
}

/* Without those that another part of the same fix has named. */
static const char *new_flags(const HlProposal *p, const char *flags)
{
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **word = words; p->with && *word; word++)
        if (!g_ptr_array_find(p->with->flags, hl_intern(*word), NULL))
            g_string_append_printf(text, "%s%s", text->len ? " " : "", *word);
    return text->len ? hl_intern(text->str) : flags;
}

HlFix *hl_propose_flags(const HlProposal *p, const char *id, unsigned breadth, const char *flags,
                        const char *purpose)
{
    if (flags && hl_proposal_level(p) && !hl_proposal_is_for(p, HL_CAUSE_NOT_ENABLED) &&
        !hl_proposal_is_for(p, HL_CAUSE_NONE) && !hl_proposal_is_for(p, HL_CAUSE_LIBRARY_CALL) &&
        !g_str_equal(flags, hl_proposal_level(p)))
        flags = hl_intern_printf("%s %s", hl_proposal_level(p), flags);
    return hl_propose_scalar_flags(p, id, breadth, flags, purpose);
}

HlFix *hl_propose_scalar_flags(const HlProposal *p, const char *id, unsigned breadth,
                               const char *flags, const char *purpose)
{
    if (!flags)
        return NULL;
    HlFix *fix = propose(
        p, id, breadth,
        g_strdup_printf("add %s%s%s", new_flags(p, flags), purpose ? " " : "", purpose ?: ""));
    const char *broken = hl_fix_add_flags(fix, p->e, flags);
    if (!broken)
        return fix;
    hl_proposal_withdraw(p);
    if (!hl_flags_break_own_function(p->e, flags))
        hl_propose_rewrite(p, "own-file",
                           "move the loop to a file of its own, and report again: it needs %s, "
                           "which would break %s",
                           flags, broken);
    return NULL;
}

void hl_fix_add_level(HlFix *fix, const HlProposal *p)
{
    if (!hl_proposal_level(p))
        return;
    hl_fix_add_flag(fix, hl_proposal_level(p));
    fix->words = hl_intern_printf("%s, with %s", fix->words, hl_proposal_level(p));
}

void hl_proposal_lead(const HlProposal *p)
{
    g_ptr_array_insert(p->fixes, 0, g_ptr_array_steal_index(p->fixes, p->fixes->len - 1));
}

void hl_proposal_withdraw(const HlProposal *p)
{
    g_ptr_array_remove_index(p->fixes, p->fixes->len - 1);
}

const char *hl_proposal_level(const HlProposal *p)
{
    if (hl_evidence_lacks_stride_tests(p->e))
        return p->with && g_ptr_array_find(p->with->flags, hl_intern("-O3"), NULL)
                   ? NULL
                   : hl_intern("-O3");
    const char *level = hl_intern(p->e->compiler_flags->optimize);
    const bool has_it =
        p->with && (g_ptr_array_find(p->with->flags, level, NULL) ||
                    g_ptr_array_find(p->with->flags, hl_intern("-fvect-cost-model=dynamic"), NULL));
    return !p->for_trial && !has_it && hl_evidence_is_very_cheap(p->e) ? level : NULL;
}

bool hl_proposal_has(const HlProposal *p, const char *ids)
{
    HL_EACH (const HlFix, fix, p->fixes)
        if (hl_word_among(fix->id, ids))
            return true;
    return false;
}

const HlBlocker *hl_proposal_blocker(const HlProposal *p, HlCause cause)
{
    for (guint i = 0; i < p->blockers->len; i++)
        if (g_array_index(p->blockers, HlBlocker, i).cause == cause)
            return &g_array_index(p->blockers, HlBlocker, i);
    return NULL;
}

void hl_proposal_saves(const HlProposal *p, double part)
{
    HlFix *fix = g_ptr_array_steal_index(p->fixes, p->fixes->len - 1);
    fix->gains_alone = true;
    fix->saves = part;
    guint place = 0;
    /* What relieves the loop's limit is worth more than a small saving. */
    const bool is_minor = part < 1.0 / 3 && p->e->loop->measurement.limit != HL_LIMIT_UNKNOWN &&
                          p->e->loop->measurement.limit != HL_LIMIT_THROUGHPUT;
    for (guint i = p->for_trial ? 0 : p->fixes->len; i-- > 0;) {
        const HlFix *other = p->fixes->pdata[i];
        if (other->is_manual && !other->saves && !(is_minor && other->gains_alone))
            g_ptr_array_remove_index(p->fixes, i);
    }
    HL_EACH (const HlFix, other, p->fixes)
        if (p->for_trial ||
            (other->saves ? other->saves >= part : other->gains_alone && other->edits->len))
            place = other_at + 1;
    g_ptr_array_insert(p->fixes, (gint)place, fix);
}

void hl_fix_add_wider_target(HlFix *fix, const HlEvidence *e, const char *purpose)
{
    const char *flags = hl_evidence_is_baseline(e) ? hl_wider_target(e) : NULL;
    if (!flags)
        return;
    hl_fix_add_flags(fix, e, flags);
    fix->words = hl_intern_printf("%s, and add %s for %s", fix->words, flags, purpose);
}
