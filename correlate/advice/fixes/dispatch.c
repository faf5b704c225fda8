/* For a call whose callee makes the same choice in every iteration. */
#include "correlate/advice/call_time.h"
#include "correlate/advice/proposal.h"
#include "correlate/model/names.h"
#include "correlate/source/patterns/body.h"
#include "correlate/source/source_cache.h"

#define LEAST_SHARE 0.3 /* of the loop's time */

/* The last word of the parameter at `place`, counted from 0; NULL if there is none. */
static const char *parameter_name(const GArray *tokens, HlTokenRange parameters, uint32_t place)
{
    for (; place && parameters.begin < parameters.end; place--)
        parameters.begin = hl_token_find(tokens, parameters, ",") + 1;
    if (parameters.begin >= parameters.end)
        return NULL;
    const HlToken *last = hl_token(tokens, hl_token_find(tokens, parameters, ",") - 1);
    return last->kind == HL_TOKEN_WORD ? last->text : NULL;
}

static bool switches_on(const HlEvidence *e, const HlScope *callee, uint32_t place)
{
    const HlSite site = hl_site(e->analysis->sources, &callee->declared);
    HlSource *source = hl_source_cache_source(e->analysis->sources, site.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, site.line) : NULL;
    if (!function || site.file->is_library)
        return false;
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlFunctionSyntax *syntax = hl_function_syntax(function);
    const char *name = parameter_name(tokens, syntax->parameters, place);
    for (uint32_t at = syntax->parameters.end; name && at < syntax->whole.end; at++)
        if ((hl_token_is(tokens, at, "switch") ||
             (hl_token_is(tokens, at, "case") && hl_token_is(tokens, at - 1, "select"))) &&
            hl_token_is(tokens, at + 2, name) && hl_token_is(tokens, at + 3, ")"))
            return true;
    return false;
}

/* Where an argument might be assigned to, only this call names it. */
static bool is_fixed_choice(const HlBody *body, const HlNode *call, const HlNode *argument)
{
    if (hl_body_invariance(body, argument))
        return true;
    HL_EACH (const HlNode, store, body->stores)
        if (store->variable == argument->variable && !hl_node_holds(call, store))
            return false;
    return argument->variable && argument->variable != body->header.counter;
}

static bool advise(const HlProposal *p, const HlBody *body, const HlBlocker *blocker)
{
    const HlScope *callee = hl_called_function(p->e, blocker->machine_fact);
    const double share = hl_call_time(p->e, blocker).share;
    if (!callee || !callee->unit || share < LEAST_SHARE)
        return false;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *call = part->node;
        if (call->kind != HL_NODE_CALL || !call->text || !hl_name_matches(call->text, callee->name))
            continue;
        for (uint32_t i = 1; i < call->count; i++)
            if (hl_node_is_access(call->children[i]) &&
                is_fixed_choice(body, call, call->children[i]) &&
                switches_on(p->e, callee, i - 1)) {
                hl_propose_rewrite(p, "unswitch-call",
                                   "%s chooses by %s, which is the same in every iteration: make "
                                   "that choice once, with a loop for each case",
                                   call->text, hl_body_name(body, call->children[i]));
                hl_proposal_saves(p, 0.7 * share);
                return true;
            }
    }
    return false;
}

static void propose(const HlProposal *p)
{
    const HlBody *body =
        !p->for_trial && hl_proposal_blocker(p, HL_CAUSE_CALL) ? hl_evidence_body(p->e) : NULL;
    HL_EACH_IN (const HlBlocker, blocker, p->blockers)
        if (body && blocker->kind == HL_BLOCKER_CALL && advise(p, body, blocker))
            return;
}

const HlFixKind hl_fix_dispatch = {.propose = propose, .relieves = HL_ANY_LIMIT};
