/* Calls and intrinsics that have a cheaper form, or are no obstacle. */
#include "ccff/base/demangle.h"
#include "correlate/advice/rules/pattern_search.h"
#include "correlate/advice/target.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"
#include "correlate/profile/profile.h"

/* Whether a blocker is the call that the compiler made of a node. */
static bool is_call_for(const HlPatternSearch *s, const HlBlocker *blocker, const HlNode *node)
{
    const HlCauses calls =
        HL_CAUSES(CALL) | HL_CAUSES(MATH_ERRNO) | HL_CAUSES(UNSUPPORTED_OPERATION);
    const char *own = node->kind == HL_NODE_CALL ? node->text : NULL,
               *symbol =
                   blocker->machine_fact ? hl_demangle(blocker->machine_fact->name) : blocker->name;
    if (!(calls & HL_CAUSE_BIT(blocker->cause)) || !symbol)
        return false;
    /* Clang calls exp2 or ldexp for a power of 2. */
    if (g_str_has_prefix(hl_node_callee(node), "pow") &&
        hl_word_among(hl_math_stem(symbol), " exp2 ldexp ") &&
        hl_body_spans_line(s->body, node, blocker->site.line))
        return true;
    const char *stem = !own                                         ? "pow"
                       : s->body->is_fortran && strstr(own, "nint") ? "round"
                       : *hl_node_callee(node)                      ? hl_node_callee(node)
                                                                    : own;
    return g_str_has_prefix(symbol, stem) || hl_name_matches(symbol, stem) ||
           (g_str_equal(stem, "round") && strstr(symbol, stem));
}

/* Whether the compiler took a root out of the loop, and left only the call that sets errno. */
static bool is_hoisted_root(const HlEvidence *e, const HlMachineFact *call)
{
    if (!call || !e->scalar || hl_callee_kind(call->name) != HL_CALLEE_ROOT)
        return false;
    const bool has_no_time =
        hl_profile_has_callers(e->analysis->profile) && e->loop->time.own.samples;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (callee->symbol == call->name)
            return false;
    if (!has_no_time && !hl_pattern_is_skipped_at_times(e, call))
        return false;
    HL_EACH (const HlBlock, block, e->scalar->loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            if (hl_code_instruction(e->machine->code, i)->properties & HL_IS_SQUARE_ROOT)
                return false;
    return true;
}

/* Returns whether the nodes are all of the loop's calls of some function. */
static bool name_calls(const HlPatternSearch *s, const GPtrArray *nodes, HlBlockerKind kind)
{
    bool is_any = false;
    for (guint i = 0; nodes->len && i < s->found->len; i++) {
        const HlBlocker general = g_array_index(s->found, HlBlocker, i);
        const HlNode *first = NULL;
        HL_EACH (const HlNode, node, nodes)
            first = first ?: general.kind != kind && is_call_for(s, &general, node) ? node : NULL;
        if (!first ||
            (kind == HL_BLOCKER_INVARIANT_CALL && is_hoisted_root(s->e, general.machine_fact)))
            continue;
        bool has_others = false;
        HL_EACH_IN (const HlOccurrence, part, s->body->parts) {
            bool is_listed = false;
            HL_EACH (const HlNode, node, nodes)
                is_listed |= hl_node_holds(node, part->node);
            double exponent;
            const bool is_square =
                hl_node_real_value(hl_child(part->node, part->node->count - 1), &exponent) &&
                exponent == 2 && kind == HL_BLOCKER_WHOLE_POWER;
            has_others |= part->node->kind == first->kind && part->node->text == first->text &&
                          !is_listed && !is_square;
        }
        const HlToken *token = hl_token(s->body->tokens, first->tokens.begin);
        HlBlocker named = general;
        named.kind = kind;
        named.source_fact = NULL;
        named.others[0] = hl_body_name(s->body, first);
        named.others[1] =
            general.machine_fact ? hl_name_plain(hl_demangle(general.machine_fact->name)) : NULL;
        named.site = (HlSite){s->e->loop->site.file, token->line, token->column};
        if (has_others)
            g_array_insert_val(s->found, i++, named);
        else
            g_array_index(s->found, HlBlocker, i) = named;
        is_any |= !has_others;
    }
    return is_any;
}

void hl_pattern_calls(const HlPatternSearch *s)
{
    g_autoptr(GPtrArray) invariant = hl_invariant_calls(s->body), powers = hl_whole_powers(s->body),
                         roundings = hl_integer_roundings(s->body);
    if (name_calls(s, invariant, HL_BLOCKER_INVARIANT_CALL) &&
        hl_body_at(s->body, invariant->pdata[0])->in_header && s->body->header.counter) {
        hl_blockers_drop_causes(s->found, HL_CAUSES(UNKNOWN_TRIP_COUNT));
        hl_pattern_drop_kind(s, HL_BLOCKER_DATA_EXIT);
        for (guint i = s->found->len; i-- > 0;)
            if (g_array_index(s->found, HlBlocker, i).cause == HL_CAUSE_RECURRENCE &&
                g_array_index(s->found, HlBlocker, i).name == s->body->header.counter->name)
                g_array_remove_index(s->found, i);
    }
    name_calls(s, powers, HL_BLOCKER_WHOLE_POWER);
    name_calls(s, roundings, HL_BLOCKER_INTEGER_ROUNDING);
}

static bool is_reduced_by_intrinsic(const HlBody *body, const char *name)
{
    bool holds = name;
    HL_EACH (const HlNode, store, body->stores)
        if (holds && !g_ascii_strcasecmp(hl_body_name(body, store), name))
            holds = hl_word_among(hl_node_callee(hl_child(hl_body_parent(body, store), 1)),
                                  " min max amin1 amax1 dmin1 dmax1 ");
    return holds;
}

static bool is_unguarded(const HlBody *body, uint32_t line)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->is_conditional && hl_body_spans_line(body, part->node, line))
            return false;
    return true;
}

/* gfortran takes min and max in any order, and needs no flag for vector math outside branches. */
void hl_pattern_gfortran_intrinsics(const HlPatternSearch *s)
{
    if (!hl_pattern_is_gcc(s) || !s->body->is_fortran || s->e->options->major < 9 ||
        s->body->root->loop->kind == HL_SOURCE_ARRAY)
        return;
    for (guint i = s->found->len; i-- > 0;) {
        const HlBlocker *blocker = &g_array_index(s->found, HlBlocker, i);
        const HlMachineFact *call = blocker->kind == HL_BLOCKER_CALL ? blocker->machine_fact : NULL;
        if (call ? hl_evidence_declares_vector_math(s->e, call->name) &&
                       is_unguarded(s->body, blocker->site.line)
                 : blocker->kind == HL_BLOCKER_EXTREMUM &&
                       is_reduced_by_intrinsic(s->body, blocker->name) &&
                       is_unguarded(s->body, blocker->site.line))
            g_array_remove_index(s->found, i);
    }
}
