#include "correlate/advice/fixes/manual_walks.h"

#include "correlate/source/patterns/patterns.h"

enum {
    SHORT_SEARCH = 16,
    LONG_SEARCH = 64,
    VERY_LONG_SEARCH = 1000,
};

const HlNode *hl_key_test(const HlBody *body, const HlNode **element)
{
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *test = part->node;
        if (!hl_node_is_relation(test) &&
            (test->kind != HL_NODE_BINARY || !hl_word_among(test->text, " == != ")))
            continue;
        for (uint32_t side = 0; side < 2; side++) {
            const HlNode *key = hl_child(test, !side);
            *element = hl_child(test, side);
            if (hl_node_is_access(*element) && (*element)->kind != HL_NODE_NAME &&
                !hl_body_invariance(body, *element) && hl_node_is_access(key) &&
                hl_body_invariance(body, key))
                return test;
        }
    }
    return NULL;
}

/* What finds the key without a walk; NULL if the loop looks for none. */
static const char *shortcut(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_may_write_memory(e) ? NULL : hl_evidence_body(e);
    const HlNode *element, *test = body ? hl_key_test(body, &element) : NULL;
    if (!test)
        return NULL;
    const char *key = hl_body_name(body, hl_child(test, hl_child(test, 0) == element));
    return hl_node_is_relation(test)
               ? hl_intern_printf("if the data is sorted, bisect it, or start from a table that "
                                  "%s indexes",
                                  key)
               : hl_intern_printf("if the same elements are searched again and again, keep a hash "
                                  "table or an array of marks, in which %s is found at once",
                                  key);
}

static void in_blocks(const HlProposal *p, const char *condition)
{
    const char *other = shortcut(p->e);
    if (other && p->e->loop->measurement.trips.median >= VERY_LONG_SEARCH)
        hl_propose_rewrite(p, "index-range", "it goes through the elements one by one: %s", other)
            ->saves = 0.9;
    other = p->fixes->len ? NULL : other;
    hl_propose_rewrite(p, "block-search",
                       "%s test a block of elements at a time and leave only between blocks%s%s",
                       condition, other ? "; or, " : "", other ?: "");
}

/* Whether more than its unknown count keeps the loop from ever being vector code. */
static bool steers_itself(const HlProposal *p)
{
    HL_EACH_IN (const HlBlocker, other, p->blockers)
        if (other->execution != HL_NEVER_EXECUTED && other->source_fact &&
            (other->kind == HL_BLOCKER_CONDITIONAL_STEP ||
             (other->cause == HL_CAUSE_RECURRENCE && other->weight == HL_WEIGHT_INHERENT)))
            return true;
    return hl_evidence_inner_loop(p->e) || (p->e->loop->source && p->e->loop->source->has_inner);
}

/* As a parser or an interpreter. */
static bool is_no_search(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (HL_MACHINE_FACT(e, SWITCH))
        return true;
    if (!e->source_facts || e->source_facts->counted)
        return false;
    return hl_evidence_may_write_memory(e)
               ? steers_itself(p) || e->has_paths || !e->source_facts->complete
               : HL_SOURCE_FACT(e, CONDITIONAL_STEP) && steers_itself(p);
}

static bool is_bounded_sum(const HlEvidence *e)
{
    const HlSourceFact *carried = HL_SOURCE_FACT(e, RECURRENCE);
    return carried && hl_evidence_body(e) &&
           hl_find_bounded_sum(hl_evidence_body(e), carried->name);
}

static void search(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlTrips trips = e->loop->measurement.trips;
    const HlBlocker *stride = hl_proposal_blocker(p, HL_CAUSE_STRIDED_ACCESS);
    const HlBlocker *carried = hl_proposal_blocker(p, HL_CAUSE_RECURRENCE);
    const HlBlocker *operation = hl_proposal_blocker(p, HL_CAUSE_UNSUPPORTED_OPERATION);
    const bool only_checks = p->blocker->execution == HL_NEVER_EXECUTED && !carried &&
                             !HL_SOURCE_FACT(e, CONDITIONAL_STEP);
    if ((hl_proposal_blocker(p, HL_CAUSE_CALL) ||
         (hl_proposal_blocker(p, HL_CAUSE_MATH_ERRNO) && !only_checks)) &&
        e->loop->measurement.limit == HL_LIMIT_CALL)
        hl_propose_leaving(p, "its time is in its calls");
    else if (carried && (carried->source_fact || is_bounded_sum(e)) &&
             carried->weight == HL_WEIGHT_INHERENT)
        hl_propose_leaving(p,
                           "even without that way out, each step would need %s from the "
                           "one before",
                           carried->name ?: "a result");
    else if (is_no_search(p))
        hl_propose_leaving(p, "the data decides each next step, so this cannot vectorize");
    else if (operation && operation->kind == HL_BLOCKER_NO_VECTOR_FORM && operation->machine_fact &&
             operation->execution == HL_EXECUTED)
        hl_propose_leaving(p, "even without that way out, %s would keep it scalar",
                           operation->name);
    else if (trips.median && (trips.high < SHORT_SEARCH || trips.median < LONG_SEARCH / 2))
        hl_propose_leaving(p, "it ends too early for vectors to gain");
    else if (HL_SOURCE_FACT(e, INDIRECT) && HL_MACHINE_FACT(e, INDIRECT_ACCESS) &&
             e->loop->measurement.issue_cycles > 0 && e->loop->measurement.issue_cycles < 3)
        hl_propose_leaving(p, "it does little but gather, which vectors do no faster");
    else if ((only_checks && hl_proposal_blocker(p, HL_CAUSE_MATH_ERRNO)) ||
             (trips.median >= LONG_SEARCH && p->blocker->execution == HL_NEVER_EXECUTED &&
              (hl_proposal_blocker(p, HL_CAUSE_FP_REDUCTION) || hl_evidence_inner_loop(e))))
        /* This is no search, so the rest of its work has blockers of its own. */
        hl_propose_rewrite(p, "hoist-check",
                           "set a flag in place of leaving, and test it after the loop, if the "
                           "remaining iterations do no harm");
    else if (hl_evidence_inner_loop(e))
        hl_propose_leaving(p, "even without that way out, it would hold another loop");
    else if (is_bounded_sum(e) && !carried)
        hl_propose_rewrite(
            p, "block-search",
            "only the test of %s keeps that from being a plain sum: if no term is negative, add up "
            "a block of 8 or 16 iterations in a loop of its own, and test only between blocks",
            HL_SOURCE_FACT(e, RECURRENCE)->name);
    else if (stride && stride->source_fact && !hl_evidence_may_write_memory(e))
        in_blocks(p, hl_intern_printf("keep a copy of what %s tests in consecutive elements, then",
                                      stride->name));
    else
        in_blocks(p, trips.median >= LONG_SEARCH    ? "it runs long, so"
                     : trips.median >= SHORT_SEARCH ? "to make fewer jumps,"
                                                    : "unless it usually ends early,");
}

void hl_advise_on_exit(const HlProposal *p)
{
    const HlMachineFact *machine_fact = p->blocker->machine_fact;
    const bool check = machine_fact && machine_fact->kind == HL_MACHINE_FACT_ERROR_EXIT;
    const char *routine = check && !p->blocker->source_fact ? p->blocker->name ?: "" : "";
    if (p->fixes->len)
        return;
    if (check)
        hl_propose_rewrite(p, "hoist-check", "make the check once, before or after the loop%s",
                           strstr(routine, "out_of_range") ? ", and index with [] in place of at()"
                                                           : "");
    else
        search(p);
}

/* Whether nothing but this variable makes an iteration wait for the one before. */
static bool has_only_chain(const HlEvidence *e, const HlNode *variable)
{
    const HlBody *body = hl_evidence_body(e);
    HL_EACH_SOURCE_FACT (carried, e, RECURRENCE)
        if (!hl_body_is_named(body, variable, carried->name))
            return false;
    return !body->has_effects && !body->has_jumps && !e->loop->source->has_inner;
}

void hl_advise_on_count(const HlProposal *p)
{
    if (p->fixes->len)
        return;
    const HlBlocker *chain = hl_blockers_chain(p->e, p->blockers);
    const char *other = shortcut(p->e);
    const HlNode *real = hl_evidence_body(p->e) ? hl_real_counter(hl_evidence_body(p->e)) : NULL;
    if (p->blocker->kind == HL_BLOCKER_RUN_TIME_STEP)
        hl_propose_rewrite(p, "count-first",
                           "work out the number of iterations with a division before the loop, and "
                           "count up to that by 1");
    else if (real && has_only_chain(p->e, real))
        hl_propose_rewrite(
            p, "count-first",
            "count the steps with an integer, and compute %s as its first value plus "
            "that many steps, which rounds otherwise; then report again",
            real->variable->name)
            ->replaces_loop = true;
    else if (hl_proposal_blocker(p, HL_CAUSE_CALL) &&
             p->e->loop->measurement.limit == HL_LIMIT_CALL)
        hl_propose_leaving(p, "its time is in its calls");
    else if (is_bounded_sum(p->e) && !hl_proposal_blocker(p, HL_CAUSE_RECURRENCE))
        search(p);
    else if (chain)
        hl_propose_leaving(p,
                           "even with a known count, each step would need %s from the "
                           "one before",
                           chain->name);
    else if (steers_itself(p))
        hl_propose_leaving(p, "the data decides each next step, so this cannot vectorize");
    else if (HL_SOURCE_FACT(p->e, INDIRECT) && HL_MACHINE_FACT(p->e, INDIRECT_ACCESS) && !other &&
             p->e->loop->measurement.issue_cycles > 0 && p->e->loop->measurement.issue_cycles < 4)
        hl_propose_leaving(p, "even with a known count, it would do little but reach "
                              "scattered elements, which vectors do no faster");
    else if (other)
        hl_propose_rewrite(p, "index-range", "it goes through the elements one by one: %s", other);
    else
        hl_propose_rewrite(p, "count-first",
                           "if the count can be had beforehand, such as a stored length, loop up "
                           "to that; otherwise leave it");
}

/* while (p->next) p = p->next; */
static bool only_finds_end(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    if (!body || body->stores->len != 1 || body->has_effects || body->has_jumps)
        return false;
    const HlNode *next = hl_child(hl_body_parent(body, body->stores->pdata[0]), 1),
                 *test = hl_child(body->root, 1);
    if (hl_node_says(test, "!=") || hl_node_says(test, "associated"))
        test = hl_child(test, test->kind == HL_NODE_CALL);
    return next->kind == HL_NODE_MEMBER && hl_node_equal(test, next);
}

/* Only the source tells a list from a walk by subscripts. */
static bool follows_pointers(const HlProposal *p)
{
    const HlSourceFact *step = p->blocker->source_fact;
    const HlBody *body = hl_evidence_body(p->e);
    if (!step)
        return p->e->language != HL_LANGUAGE_FORTRAN &&
               !(p->e->source_facts && p->e->source_facts->complete);
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlNode *store = body->stores->pdata[i];
        const char *name = hl_body_name(body, store);
        if (hl_node_is_scalar(store, HL_BASE_INTEGER) && g_str_has_prefix(step->name, name) &&
            strchr(" =", step->name[strlen(name)]))
            return false;
    }
    return !g_str_has_suffix(step->name, "]");
}

/* A counted loop over a list of blocks follows a link only now and then. */
static bool seldom_follows_link(const HlProposal *p)
{
    const HlBody *body =
        p->blocker->source_fact && p->e->source_facts->counted ? hl_evidence_body(p->e) : NULL;
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlNode *update = hl_body_parent(body, body->stores->pdata[i]);
        if (hl_body_spell(body, update->tokens) != p->blocker->name)
            continue;
        const HlNode *branch = hl_body_parent(body, update);
        branch = branch->kind == HL_NODE_BLOCK ? hl_body_parent(body, branch) : branch;
        return branch->kind == HL_NODE_IF && hl_child(branch, 2)->kind == HL_NODE_EMPTY &&
               body->header.counter && hl_node_names(hl_child(branch, 0), body->header.counter);
    }
    return false;
}

/* Whether it has a choice of links, or is a recursion that the compiler made a loop of. */
static bool walks_tree(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    if (!body)
        return !e->loop->source && e->source;
    const HlNode *first = NULL;
    HL_EACH_IN (const HlOccurrence, part, body->parts) {
        const HlNode *link = part->node, *step = hl_body_parent(body, link);
        if (step->kind == HL_NODE_CHOICE && link != hl_child(step, 0))
            step = hl_body_parent(body, step);
        if (link->kind != HL_NODE_MEMBER || part->is_store || !part->is_conditional ||
            !hl_node_is_assignment(step) || !hl_child(step, 0)->variable ||
            hl_access_root(link)->variable != hl_child(step, 0)->variable)
            continue;
        if (first && first->text != link->text &&
            hl_node_equal(hl_child(first, 0), hl_child(link, 0)))
            return true;
        first = link;
    }
    return false;
}

void hl_advise_on_chase(const HlProposal *p)
{
    const char *function = p->e->loop->function ?: "";
    const bool looks_up = strstr(function, "find") || strstr(function, "_bound") ||
                          strstr(function, "insert") || strstr(function, "equal_range");
    const char *file = looks_up && hl_evidence_is_library(p->e) ? p->e->loop->site.file->name : "";
    const bool in_tree = strstr(file, "stl_tree") || strstr(file, "__tree");
    /* A look-up in an array would be a longer walk still. */
    if (in_tree || strstr(file, "hashtable") || strstr(file, "__hash_table"))
        hl_propose_rewrite(p, "use-array", "%s",
                           in_tree ? "each look-up walks down a tree: use std::unordered_set or "
                                     "std::unordered_map if the order does not matter, or an array "
                                     "indexed by the key if keys are small integers"
                                   : "each look-up walks a bucket's list: use a table with open "
                                     "addressing, or an array indexed by the key if keys are small "
                                     "integers");
    else if (seldom_follows_link(p) && p->e->loop->measurement.stall == HL_STALL_MISPREDICTION)
        hl_propose_leaving(p, "it follows a link only now and then");
    else if (seldom_follows_link(p))
        hl_propose_rewrite(p, "split-loop",
                           "follow the links in a loop around this one, which then goes through "
                           "the elements of one block");
    else if (only_finds_end(p->e))
        hl_propose_rewrite(
            p, "keep-end",
            "it only walks to the end of the list: keep a pointer to the last element")
            ->saves = 0.9;
    else if (walks_tree(p->e))
        hl_propose_rewrite(p, "use-array",
                           "each step waits for the next node: take the nodes from one block, in "
                           "the order of the walk, and keep them small; to look up keys, use a "
                           "hash table, or nodes with many keys");
    else if (!follows_pointers(p))
        hl_propose_rewrite(p, "shorten-chain",
                           "each step waits for the load before it: make the chains shorter, keep "
                           "each in consecutive elements, or walk several in turn");
    else
        hl_propose_rewrite(
            p, "use-array",
            "keep the elements in %s and walk that; as written, this cannot vectorize",
            p->e->language == HL_LANGUAGE_CXX ? "a std::vector" : "an array");
}
