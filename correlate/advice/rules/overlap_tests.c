/* Arrays that may overlap, where the compiler cannot settle that by a test at run time. */
#include "correlate/advice/rules/rules.h"

enum {
    MOST_GCC_TESTS = 10, /* --param vect-max-version-for-alias-checks */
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

void hl_rule_overlap_tests(const HlEvidence *e, GArray *found)
{
    if (!e->source_facts || HL_SOURCE_FACT(e, PRAGMA_SIMD) ||
        (e->machine && e->machine->has_vector_loop))
        return;
    HL_EACH_SOURCE_FACT (load, e, INDIRECT)
        HL_EACH_SOURCE_FACT (store, e, MAY_ALIAS)
            if (!load->is_store && may_change(e, store, load)) {
                hl_blockers_add(e, found,
                                HL_BLOCKER(UNTESTABLE_OVERLAP, HL_WEIGHT_LIKELY, load, NULL,
                                           load->name, {store->name}));
                return;
            }
    const unsigned tests = count_tests(e);
    if (e->compiler == HL_COMPILER_GCC && tests > MOST_GCC_TESTS && HL_SOURCE_FACT(e, MAY_ALIAS) &&
        !HL_LAST_FLAG(e->options, "--param=vect-max-version-for-alias-checks"))
        hl_blockers_add(e, found,
                        HL_BLOCKER(TOO_MANY_TESTS, HL_WEIGHT_LIKELY, HL_SOURCE_FACT(e, MAY_ALIAS),
                                   NULL, HL_SOURCE_FACT(e, MAY_ALIAS)->name,
                                   {hl_intern_printf("%u", tests)}));
}
