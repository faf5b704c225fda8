/* Calls that stay in a loop, and operations that have no vector form. */
#include "ccff/base/demangle.h"
#include "correlate/advice/rules/rules.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"

static bool has_own_call(const HlEvidence *e, const HlSourceFact *in_source)
{
    HL_EACH_MACHINE_FACT (in_code, e, CALL)
        if (in_code->name && hl_name_matches(in_code->name, in_source->name))
            return true;
    return false;
}

/* The source's call that a symbol stands for. */
static const HlSourceFact *call_in_source(const HlEvidence *e, const char *name)
{
    static const HlSourceFactKind kinds[] = {HL_SOURCE_FACT_CALL, HL_SOURCE_FACT_MATH_CALL};
    const HlCalleeKind kind = hl_callee_kind(name);
    const HlSourceFact *alike = NULL;
    for (size_t i = 0; name && i < G_N_ELEMENTS(kinds); i++)
        for (const HlSourceFact *in_source = NULL;
             (in_source = hl_evidence_source_fact(e, kinds[i], in_source));) {
            if (hl_name_matches(name, in_source->name))
                return in_source;
            const bool is_joined =
                g_str_has_prefix(name, "sincos") &&
                (strstr(in_source->name, "sin") || strstr(in_source->name, "cos"));
            if (!alike && kind && (kind == hl_callee_kind(in_source->name) || is_joined) &&
                !has_own_call(e, in_source))
                alike = in_source;
        }
    return alike;
}

static bool may_set_errno(const HlEvidence *e, const char *name)
{
    return hl_callee_sets_errno(hl_callee_kind(name)) && hl_evidence_keeps_errno(e);
}

static bool is_plain_call(const HlEvidence *e, const char *name)
{
    const HlCalleeKind kind = hl_callee_kind(name);
    return !may_set_errno(e, name) && kind != HL_CALLEE_ROUNDING &&
           kind != HL_CALLEE_WIDE_ARITHMETIC;
}

static bool is_vector_variant(const char *symbol)
{
    return symbol && g_str_has_prefix(symbol, "_ZGV");
}

static bool allocates(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (in_code, e, CALL)
        if (hl_callee_kind(hl_demangle(in_code->name)) == HL_CALLEE_ALLOCATION)
            return true;
    return false;
}

static uint64_t time_in(const HlLoop *loop, const HlMachineFact *call)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, loop->time.callees)
        weight += callee->symbol == call->name ? callee->tally.weight : 0;
    return weight;
}

static bool takes_less_time(const HlEvidence *e, const HlMachineFact *a, const HlMachineFact *b)
{
    return (HL_COMPARE(time_in(e->loop, a), time_in(e->loop, b))
                ?: HL_COMPARE(hl_evidence_samples_at(e, a), hl_evidence_samples_at(e, b))) < 0;
}

/* The HlMachineFacts of the loop's calls, the one with the most time first. */
static GPtrArray *calls_by_time(const HlEvidence *e)
{
    GPtrArray *calls = g_ptr_array_new();
    HL_EACH_MACHINE_FACT (call, e, CALL) {
        guint at = calls->len;
        while (at && takes_less_time(e, calls->pdata[at - 1], call))
            at--;
        g_ptr_array_insert(calls, (gint)at, (void *)call);
    }
    return calls;
}

static void calls_in_code(const HlEvidence *e, GArray *found)
{
    const bool grows = allocates(e);
    g_autoptr(GPtrArray) calls = calls_by_time(e);
    HL_EACH (const HlMachineFact, in_code, calls) {
        const char *name = hl_demangle(in_code->name);
        /* A container that grows also copies its elements, with a call that the user never wrote.
         */
        const bool moves = grows && name &&
                           g_strv_contains((const char *[]){"memmove", "memcpy", NULL}, name) &&
                           !call_in_source(e, name);
        if (moves || !is_plain_call(e, name) || is_vector_variant(in_code->name))
            continue;
        hl_blockers_add(e, found,
                        name ? HL_BLOCKER(CALL, HL_WEIGHT_INHERENT, call_in_source(e, name),
                                          in_code, name, {hl_name_plain(name)})
                             : HL_BLOCKER(INDIRECT_CALL, HL_WEIGHT_INHERENT, NULL, in_code));
    }
}

/* Clang has the same words for a math call, so they count only at a call that is none. */
static HlBlocker call_at_reason(const HlEvidence *e)
{
    HL_EACH (const HlNote, note, e->loop->verdict.notes) {
        const HlCauses others = HL_CAUSES(MATH_ERRNO);
        if ((note->remark->suggests & ~others) != HL_CAUSES(CALL) || note->remark->callee ||
            note->site.file != e->loop->site.file)
            continue;
        HL_EACH_SOURCE_FACT (in_source, e, CALL)
            if (in_source->line == note->site.line && in_source->column == note->site.column)
                return HL_BLOCKER(CALL, HL_WEIGHT_INHERENT, in_source, NULL, in_source->name,
                                  {hl_name_plain(in_source->name)});
    }
    return HL_NO_BLOCKER;
}

static HlBlocker call_in_words(const HlEvidence *e)
{
    const HlNote *reason = hl_evidence_reason(e, HL_CAUSE_CALL);
    if (reason && (reason->remark->flags & HL_REMARK_INDIRECT_CALL))
        return HL_BLOCKER(INDIRECT_CALL, HL_WEIGHT_INHERENT, .site = reason->site);
    const char *named = reason ? reason->remark->callee : NULL;
    const HlSourceFact *in_source = named ? call_in_source(e, named) : HL_SOURCE_FACT(e, CALL) ?: HL_SOURCE_FACT(e, OPAQUE);
    if (!in_source && !hl_evidence_keeps_errno(e))
        in_source = HL_SOURCE_FACT(e, MATH_CALL);
    const char *name = named ?: hl_fact_name(in_source);
    /* Only words about a call show that one in the source was not inlined. */
    const bool about_call =
        reason && __builtin_popcount(reason->remark->suggests) <= 2 && (name || HL_STATED(e, CALL));
    if (!about_call || !is_plain_call(e, name) || (!name && HL_SOURCE_FACT(e, MATH_CALL)))
        return HL_NO_BLOCKER;
    HlBlocker found = HL_BLOCKER(CALL, HL_WEIGHT_INHERENT, in_source, NULL, name,
                                 {name ? hl_name_plain(name) : NULL});
    found.site = reason->site;
    return found;
}

void hl_rule_call(const HlEvidence *e, GArray *found)
{
    if (e->machine_facts) {
        calls_in_code(e, found);
        return;
    }
    const guint before = found->len;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees) {
        const char *name = hl_demangle(callee->symbol);
        if (name && is_plain_call(e, name) && !is_vector_variant(callee->symbol))
            hl_blockers_add(e, found,
                            HL_BLOCKER(CALL, HL_WEIGHT_INHERENT, call_in_source(e, name), NULL,
                                       name, {hl_name_plain(name)}));
    }
    if (found->len > before)
        return;
    const HlBlocker placed = call_at_reason(e);
    hl_blockers_add(e, found, placed.weight ? placed : call_in_words(e));
}

static HlBlocker errno_blocker(const HlSourceFact *in_source, const HlMachineFact *in_code,
                               const char *name)
{
    return hl_callee_kind(name) == HL_CALLEE_ROOT
               ? HL_BLOCKER(ERRNO_BRANCH, HL_WEIGHT_CERTAIN, in_source, in_code, name)
               : HL_BLOCKER(ERRNO_CALL, HL_WEIGHT_CERTAIN, in_source, in_code, name);
}

static void errno_in_code(const HlEvidence *e, GArray *found, const HlMachineFact *in_code)
{
    const HlSourceFact *in_source = call_in_source(e, in_code->name);
    hl_blockers_add(e, found,
                    errno_blocker(in_source, in_code,
                                  in_source && !strstr(in_code->name, "sincos") ? in_source->name
                                                                                : in_code->name));
}

void hl_rule_math_errno(const HlEvidence *e, GArray *found)
{
    const guint before = found->len;
    g_autoptr(GPtrArray) calls = calls_by_time(e);
    HL_EACH (const HlMachineFact, in_code, calls)
        if (may_set_errno(e, in_code->name))
            errno_in_code(e, found, in_code);
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (!e->machine_facts && may_set_errno(e, callee->symbol))
            hl_blockers_add(e, found,
                            errno_blocker(call_in_source(e, callee->symbol), NULL, callee->symbol));
    HL_EACH_MACHINE_FACT (in_code, e, ERRNO_CALL)
        errno_in_code(e, found, in_code);
    if (found->len > before ||
        (e->machine_facts ? !HL_STATED(e, MATH_ERRNO) : !HL_HINTED(e, MATH_ERRNO)))
        return;
    HL_EACH_SOURCE_FACT (in_source, e, MATH_CALL)
        if (may_set_errno(e, in_source->name))
            hl_blockers_add(e, found, errno_blocker(in_source, NULL, in_source->name));
    const HlNote *reason = hl_evidence_reason(e, HL_CAUSE_MATH_ERRNO);
    const char *name = reason ? reason->remark->callee : NULL;
    if (found->len == before && (HL_STATED(e, MATH_ERRNO) || may_set_errno(e, name)))
        hl_blockers_add(e, found, errno_blocker(NULL, NULL, name));
}

/* GCC quotes the statement. AVX2 is the first to shift each lane by an amount of its own. */
static const HlNote *refused_shift(const HlEvidence *e)
{
    if (!hl_evidence_is_baseline(e) || hl_target_of(e) == HL_TARGET_NEON)
        return NULL;
    HL_EACH (const HlNote, note, e->loop->verdict.notes) {
        const char *type = strstr(note->remark->message, "unsupported data-type");
        if (type && (strstr(type, "64") || strstr(type, "long"))) /* AVX2 lacks much for these */
            return NULL;
    }
    HL_EACH (const HlNote, note, e->loop->verdict.notes) {
        const char *statement = strstr(note->remark->message, "stmt not supported: ");
        const char *shift =
            statement ? strstr(statement, " << ") ?: strstr(statement, " >> ") : NULL;
        if (shift && !g_ascii_isdigit(shift[strlen(" << ")]))
            return note;
    }
    return NULL;
}

static HlBlocker unsupported_operation(const HlEvidence *e)
{
    HL_EACH_MACHINE_FACT (in_code, e, CALL)
        if (!is_plain_call(e, in_code->name) && !may_set_errno(e, in_code->name))
            return HL_BLOCKER(NO_INSTRUCTION, HL_WEIGHT_CERTAIN, call_in_source(e, in_code->name),
                              in_code, in_code->name);
    const bool can_round = e->options->has_flags && hl_target_of(e) &&
                           hl_target_of(e) != HL_TARGET_SSE2 &&
                           (e->compiler != HL_COMPILER_GCC || !hl_evidence_keeps_traps(e));
    HL_EACH_SOURCE_FACT (in_source, e, MATH_CALL)
        if (hl_callee_kind(in_source->name) == HL_CALLEE_ROUNDING && !can_round)
            return HL_BLOCKER(STRICT_ROUNDING,
                              e->compiler == HL_COMPILER_GCC && !hl_evidence_has_fast_math(e) &&
                                      e->options->has_flags
                                  ? HL_WEIGHT_CERTAIN
                                  : HL_WEIGHT_POSSIBLE,
                              in_source, NULL, in_source->name);
    const HlSourceFact *in_source = HL_SOURCE_FACT(e, NO_VECTOR_FORM);
    /* Clang gives a wide division a narrow twin, and only one of them may run. */
    const HlMachineFact *in_code = HL_MACHINE_FACT(e, NO_VECTOR_FORM);
    HL_EACH_MACHINE_FACT (other, e, NO_VECTOR_FORM)
        if (in_code && other->operation == in_code->operation &&
            hl_evidence_samples_at(e, other) > hl_evidence_samples_at(e, in_code))
            in_code = other;
    const HlOperator operation = in_code                          ? in_code->operation
                                 : in_source && !e->machine_facts ? in_source->operation
                                                                  : HL_OPERATOR_NONE;
    const char *name = hl_operator_name(operation);
    /* A wide multiply can be pieced together, and then it is a matter of cost. GCC has no pieces
     * for NEON. */
    if (operation == HL_OPERATOR_WIDE_MULTIPLY &&
        (e->compiler != HL_COMPILER_GCC || hl_target_of(e) != HL_TARGET_NEON))
        return HL_BLOCKER(COSTLY_OPERATION,
                          hl_evidence_is_baseline(e) ? HL_WEIGHT_LIKELY : HL_WEIGHT_POSSIBLE,
                          in_source, in_code, name, .operation = operation);
    if (name)
        return HL_BLOCKER(NO_VECTOR_FORM, HL_WEIGHT_CERTAIN, in_source, in_code, name,
                          .operation = operation);
    in_source = HL_SOURCE_FACT(e, OPAQUE);
    if (in_source && !g_strcmp0(in_source->name, "asm"))
        return HL_BLOCKER(ASSEMBLY, HL_WEIGHT_INHERENT, in_source, NULL, in_source->name);
    const HlNote *reason = hl_evidence_reason(e, HL_CAUSE_UNSUPPORTED_OPERATION);
    if (reason && strstr(reason->remark->message, "complex"))
        return HL_BLOCKER(COMPLEX_VALUE, HL_WEIGHT_POSSIBLE, .site = reason->site);
    reason = refused_shift(e);
    if (reason)
        return HL_BLOCKER(NO_VECTOR_FORM, HL_WEIGHT_LIKELY,
                          .name = hl_operator_name(HL_OPERATOR_VARYING_SHIFT), .site = reason->site,
                          .operation = HL_OPERATOR_VARYING_SHIFT);
    if (HL_STATED(e, UNSUPPORTED_OPERATION))
        return HL_BLOCKER(SAID_UNSUPPORTED, HL_WEIGHT_POSSIBLE, NULL);
    return HL_NO_BLOCKER;
}

void hl_rule_unsupported_operation(const HlEvidence *e, GArray *found)
{
    hl_blockers_add(e, found, unsupported_operation(e));
}

bool hl_blocker_lacks_rounding_instruction(const HlEvidence *e, const HlBlocker *blocker)
{
    return blocker->cause == HL_CAUSE_UNSUPPORTED_OPERATION &&
           hl_callee_kind(blocker->name) == HL_CALLEE_ROUNDING &&
           (hl_target_of(e) == HL_TARGET_SSE2 || blocker->machine_fact);
}
