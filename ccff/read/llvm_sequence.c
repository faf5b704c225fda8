#include "ccff/read/llvm.h"

#include "ccff/base/collections.h"
#include "ccff/base/pattern.h"

enum {
    MAX_WAITING = 64 /* far more reasons than one loop gets */
};

/* What has been said at one place. */
typedef struct {
    HlPlace place;
    const char *callee; /* of the call that was not inlined here */
    bool several_callees;
    unsigned verdicts; /* "not vectorized" that no warning has repeated yet */
} Site;

struct HlLlvmSequence {
    HlRemarks *remarks;
    GArray *waiting; /* of HlRemark: reasons without a verdict so far */
    GHashTable *sites;
    HlRemark last_verdict;
};

static gboolean same_place(const void *left, const void *right)
{
    const HlPlace *a = left, *b = right;
    return a->file == b->file && a->dir == b->dir && a->line == b->line && a->column == b->column;
}

static guint hash_place(const void *key)
{
    const HlPlace *place = key;
    return (g_direct_hash(place->file) * 8191 + place->line) * 127 + place->column;
}

HlLlvmSequence *hl_llvm_sequence_new(HlRemarks *remarks)
{
    HlLlvmSequence *sequence = g_new0(HlLlvmSequence, 1);
    sequence->remarks = remarks;
    sequence->waiting = g_array_new(false, false, sizeof(HlRemark));
    sequence->sites = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    return sequence;
}

static Site *site_at(HlLlvmSequence *sequence, const HlPlace *place)
{
    return hl_set_intern(sequence->sites, &(Site){.place = *place}, sizeof(Site));
}

void hl_llvm_sequence_break(HlLlvmSequence *sequence)
{
    for (guint i = 0; i < sequence->waiting->len; i++)
        hl_remarks_add(sequence->remarks, &g_array_index(sequence->waiting, HlRemark, i));
    g_array_set_size(sequence->waiting, 0);
}

void hl_llvm_sequence_end(HlLlvmSequence *sequence)
{
    hl_llvm_sequence_break(sequence);
    g_array_unref(sequence->waiting);
    g_hash_table_unref(sequence->sites);
    g_free(sequence);
}

/* A reason may be in a header that was inlined, but hardly in another translation unit. */
static bool in_other_units(const char *a, const char *b)
{
    static HlPattern unit = {.source = "(?i)\\.(?:c|cc|cpp|cxx|c\\+\\+|m|mm|f|f\\d\\d)$"};
    return a && b && a != b && hl_match_string(&unit, a, NULL) && hl_match_string(&unit, b, NULL);
}

static bool explains(const HlRemark *reason, const HlLlvmRemark *next)
{
    const HlRemark *verdict = &next->remark;
    if (verdict->role != HL_ROLE_NOT_VECTORIZED || reason->symbol != verdict->symbol)
        return false;
    /* Where missed remarks are printed, every earlier loop has had its verdict. Elsewhere the
     * reason may be left over from any of them. */
    return (verdict->kind == HL_KIND_MISSED && next->repeat == HL_LLVM_PLAIN) ||
           same_place(&reason->place, &verdict->place);
}

static void settle_reasons(HlLlvmSequence *sequence, const HlLlvmRemark *next, bool shared)
{
    const HlRemark *verdict = &next->remark;
    guint kept = 0;
    for (guint i = 0; i < sequence->waiting->len; i++) {
        HlRemark reason = g_array_index(sequence->waiting, HlRemark, i);
        if (shared && in_other_units(reason.place.file, verdict->place.file)) {
            g_array_index(sequence->waiting, HlRemark, kept++) = reason;
            continue;
        }
        if (explains(&reason, next)) {
            reason.loop = verdict->place;
            reason.flags |= verdict->flags & HL_REMARK_FORCED;
        }
        hl_remarks_add(sequence->remarks, &reason);
    }
    g_array_set_size(sequence->waiting, kept);
}

/* Whether this loop has its verdict already. Uses that verdict up. */
static bool repeats_verdict(HlLlvmSequence *sequence, const HlLlvmRemark *next)
{
    if (next->repeat == HL_LLVM_AFTER_FUNCTION) {
        Site *site = site_at(sequence, &next->remark.place);
        const bool repeats = site->verdicts > 0;
        site->verdicts -= repeats;
        return repeats;
    }
    const HlRemark last = sequence->last_verdict;
    sequence->last_verdict = (HlRemark){0};
    return next->repeat == HL_LLVM_AFTER_COST_MODEL && last.suggests & HL_CAUSES(COST_MODEL) &&
           same_place(&last.place, &next->remark.place);
}

static void add_verdict(HlLlvmSequence *sequence, const HlLlvmRemark *next, bool shared)
{
    HlRemark verdict = next->remark;
    verdict.loop = verdict.place;
    if (repeats_verdict(sequence, next)) {
        verdict.role = HL_ROLE_NOTE;
    } else {
        settle_reasons(sequence, next, shared);
        sequence->last_verdict = verdict;
        if (verdict.role == HL_ROLE_NOT_VECTORIZED && next->repeat != HL_LLVM_AFTER_FUNCTION)
            site_at(sequence, &verdict.place)->verdicts++;
    }
    hl_remarks_add(sequence->remarks, &verdict);
}

/* The vectorizer does not name a call that stops it, but the inliner did, at the same place. */
static void add_reason(HlLlvmSequence *sequence, HlRemark reason)
{
    const Site *site = g_hash_table_lookup(sequence->sites, &reason.place);
    if (site && !site->several_callees &&
        reason.suggests & (HL_CAUSES(CALL) | HL_CAUSES(MATH_ERRNO)))
        reason.callee = site->callee;
    if (sequence->waiting->len == MAX_WAITING)
        hl_llvm_sequence_break(sequence);
    g_array_append_val(sequence->waiting, reason);
}

static void add_note(HlLlvmSequence *sequence, const HlRemark *note)
{
    if (note->callee && note->kind == HL_KIND_MISSED && note->place.line) {
        Site *site = site_at(sequence, &note->place);
        site->several_callees |= site->callee && site->callee != note->callee;
        site->callee = note->callee;
    }
    hl_remarks_add(sequence->remarks, note);
}

void hl_llvm_sequence_add(HlLlvmSequence *sequence, const HlLlvmRemark *next, bool shared)
{
    if (next->remark.role == HL_ROLE_NOTE)
        add_note(sequence, &next->remark);
    else if (next->remark.role == HL_ROLE_REASON)
        add_reason(sequence, next->remark);
    else
        add_verdict(sequence, next, shared);
}
