/* Arrays that may overlap, where the compiler cannot settle that by a test at run time. */
#include "correlate/advice/rules/rules.h"
#include "correlate/model/callee.h"
#include "correlate/source/patterns/body.h"

enum {
    MOST_GCC_TESTS = 10, /* by default */
};

static bool is_open(const HlEvidence *e, const HlOverlap *overlap)
{
    return overlap->stored != overlap->other &&
           !(overlap->types_differ && hl_evidence_has_strict_aliasing(e));
}

static bool is_element_of(const char *access, const char *array)
{
    return g_str_has_prefix(access, array) && access[strlen(array)] &&
           strchr("[(", access[strlen(array)]);
}

static bool may_change(const HlEvidence *e, const HlSourceFact *store, const HlSourceFact *load)
{
    HL_EACH_IN (const HlOverlap, overlap, e->source_facts->overlaps)
        if (overlap->stored == store->name && is_open(e, overlap) &&
            is_element_of(load->name, overlap->other))
            return true;
    return is_element_of(load->name, store->other);
}

static unsigned count_tests(const HlEvidence *e)
{
    const GArray *overlaps = e->source_facts->overlaps;
    unsigned count = 0;
    HL_EACH_IN (const HlOverlap, overlap, overlaps) {
        bool is_new = is_open(e, overlap);
        for (guint i = 0; is_new && i < overlap_at; i++) {
            const HlOverlap *earlier = &g_array_index(overlaps, HlOverlap, i);
            is_new = earlier->stored != overlap->other || earlier->other != overlap->stored;
        }
        count += is_new;
    }
    return count;
}

/* GCC joins the tests for neighbouring elements only if it knows their step. Nor can it always tell
 * a Fortran pointer from arrays that are no targets. */
static unsigned count_unjoined_tests(const HlEvidence *e)
{
    unsigned loads = 0, stores = 0;
    HL_EACH_MACHINE_FACT (access, e, STRIDED_ACCESS) {
        loads += !access->is_store && !access->amount;
        stores += access->is_store;
    }
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS)
        stores += access->is_store;
    return loads * stores;
}

/* Whether the compiler can tell what such a pointer points into. */
static bool has_known_origin(const HlNode *node)
{
    const HlType type = node->variable ? node->variable->type : (HlType){0};
    bool found = type.is_restrict || (type.rank && !type.is_pointer && !type.is_container) ||
                 (node->kind == HL_NODE_CALL &&
                  hl_callee_kind(hl_node_callee(node)) == HL_CALLEE_ALLOCATION);
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = has_known_origin(node->children[i]);
    return found;
}

/* GCC heeds `restrict` on parameters, and not on a local that a call or a load has set. */
static unsigned count_tests_of_locals(const HlEvidence *e)
{
    const HlBody *body = e->machine ? hl_evidence_body(e) : NULL;
    g_autoptr(GHashTable) pointers = g_hash_table_new(NULL, NULL);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlVariable *local = g_array_index(body->parts, HlOccurrence, i).node->variable;
        if (local && local->storage == HL_STORAGE_LOCAL && local->type.is_restrict &&
            local->initializer && !has_known_origin(local->initializer))
            g_hash_table_add(pointers, (void *)local);
    }
    unsigned stores = 0;
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS)
        stores += access->is_store;
    const unsigned all = g_hash_table_size(pointers);
    return stores > all ? 0 : stores * (all - stores) + stores * (stores - 1) / 2;
}

static bool is_said(const HlEvidence *e, const char *words)
{
    HL_EACH (const HlNote, note, e->loop->verdict.notes)
        if (strstr(note->remark->message, words))
            return true;
    return false;
}

static HlBlocker untestable(const HlEvidence *e)
{
    /* Along links, no test could be made in any case. */
    if (HL_SOURCE_FACT(e, POINTER_CHASE))
        return HL_NO_BLOCKER;
    HL_EACH_SOURCE_FACT (load, e, INDIRECT)
        HL_EACH_SOURCE_FACT (store, e, MAY_ALIAS)
            if (!load->is_store && may_change(e, store, load))
                return HL_BLOCKER(UNTESTABLE_OVERLAP, HL_WEIGHT_LIKELY, load, NULL, load->name,
                                  {store->name});
    return HL_NO_BLOCKER;
}

/* GCC says so only if nothing else stopped it first. */
static HlBlocker too_many(const HlEvidence *e)
{
    const bool is_stated = is_said(e, HL_OVERLAP_TESTS_PARAMETER);
    if (e->compiler != HL_COMPILER_GCC ||
        (!is_stated && HL_LAST_FLAG(e->options, "--param=" HL_OVERLAP_TESTS_PARAMETER)))
        return HL_NO_BLOCKER;
    const HlSourceFact *store = HL_SOURCE_FACT(e, MAY_ALIAS);
    const unsigned tests = store ? count_tests(e) : 0;
    if (tests > MOST_GCC_TESTS)
        return HL_BLOCKER(TOO_MANY_TESTS, HL_WEIGHT_LIKELY, store, NULL, store->name,
                          {hl_intern_printf("%u", tests)});
    if (is_stated || count_tests_of_locals(e) > MOST_GCC_TESTS ||
        (HL_SOURCE_FACT(e, MAYBE_STRIDED) && is_said(e, "would need a runtime alias check") &&
         count_unjoined_tests(e) > MOST_GCC_TESTS))
        return HL_BLOCKER(SAID_TOO_MANY_TESTS, HL_WEIGHT_CERTAIN, NULL);
    return HL_NO_BLOCKER;
}

void hl_rule_overlap_tests(const HlEvidence *e, GArray *found)
{
    if (HL_SOURCE_FACT(e, PRAGMA_SIMD) || (e->machine && e->machine->has_vector_loop))
        return;
    const HlBlocker first = untestable(e);
    hl_blockers_add(e, found, first.kind ? first : too_many(e));
}
