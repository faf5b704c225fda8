/* For a loop that only reads, in a function that another loop calls with the same arguments. */
#include "correlate/advice/proposal.h"
#include "correlate/model/names.h"
#include "correlate/source/patterns/body.h"
#include "correlate/source/source_cache.h"

#define READERS " max_element min_element minmax_element accumulate reduce inner_product count "

/* Whether it names only what the loop neither assigns to nor stores into. */
static bool is_untouched(const HlBody *body, const HlNode *node)
{
    bool holds = node->kind != HL_NODE_UNKNOWN && node->kind != HL_NODE_OPAQUE;
    const HlVariable *variable = node->variable;
    if (variable && (variable->storage == HL_STORAGE_INNER || variable == body->header.counter ||
                     hl_node_assigns(body->root, variable)))
        return false;
    HL_EACH (const HlNode, store, body->stores)
        holds &= !variable || hl_access_root(store)->variable != variable ||
                 hl_body_parent(body, store)->kind == HL_NODE_CALL;
    for (uint32_t i = 0; holds && i < node->count; i++)
        holds = is_untouched(body, node->children[i]);
    return holds;
}

static bool has_other_effects(const HlBody *body, const HlNode *call)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->kind == HL_NODE_CALL && !hl_node_equal(part->node, call) &&
            !hl_word_among(part->node->text, " begin end cbegin cend size data ") &&
            !hl_node_is_pure(part->node, body->is_fortran))
            return true;
    return false;
}

static bool advise_at(const HlProposal *p, HlSite site, const char *names)
{
    HlSource *source = hl_source_cache_source(p->e->analysis->sources, site.file);
    const HlSourceLoop *loop = source ? hl_source_loop_at(source, site.line, site.column) : NULL;
    g_autoptr(HlBody) body = loop ? hl_body_new(source, hl_tree_root(hl_tree_of(source, loop)),
                                                hl_evidence_has_strict_aliasing(p->e))
                                  : NULL;
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *call = g_array_index(body->parts, HlOccurrence, i).node;
        const bool gives_value = hl_body_statement(body, call) != call;
        if (!gives_value || !*hl_node_callee(call) || !hl_word_among(hl_node_callee(call), names) ||
            !hl_body_spans_line(body, call, site.line) || call->count < 2 ||
            !is_untouched(body, call) || has_other_effects(body, call))
            continue;
        hl_propose_rewrite(p, "hoist-reduction",
                           "%s goes through the same elements in every iteration: compute it once, "
                           "before the loop at line %u, unless a store there changes them",
                           hl_body_name(body, call), loop->line);
        hl_proposal_saves(p, 0.95);
        return true;
    }
    return false;
}

static bool stores_only_numbers(const HlBody *body)
{
    HL_EACH (const HlNode, store, body->stores)
        if (store->kind != HL_NODE_NAME || !store->variable || store->variable->type.is_reference)
            return false;
    return !body->has_effects;
}

static void propose(const HlProposal *p)
{
    const HlLoop *loop = p->e->loop;
    const HlCall *user = hl_loop_user_call(loop);
    if (p->for_trial || !loop->time.own.samples || p->e->language == HL_LANGUAGE_FORTRAN ||
        (user && advise_at(p, user->site, READERS)) || !loop->calls->len)
        return;
    const HlBody *own = hl_evidence_body(p->e);
    if (own && loop->source->function && stores_only_numbers(own))
        advise_at(p, g_array_index(loop->calls, HlCall, 0).site,
                  hl_intern_printf(" %s ", hl_name_last(loop->source->function->name)));
}

const HlFixKind hl_fix_repeated_call = {.propose = propose, .relieves = HL_ANY_LIMIT};
