/* Whether the header fixes the number of iterations, and what that number is. */
#include "correlate/source/facts/walk.h"

typedef enum {
    COUNTED,
    DOUBTFUL, /* the bound is a call that may well return the same each time */
    UNCOUNTED,
} Verdict;

static bool is_comparison(const HlValue *test)
{
    return test->kind == HL_VALUE_OPERATION && hl_word_among(test->text, " < <= > >= != ");
}

static const HlCounter *counter_in(HlWalk *walk, const HlNode *node)
{
    HL_EACH_IN (const HlCounter, counter, walk->counters) {
        const HlValue *place = counter->place;
        if (place->variable ? place->variable == node->variable
                            : node->kind == HL_NODE_MEMBER && node->text == place->text)
            return counter;
    }
    const HlCounter *found = NULL;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = counter_in(walk, node->children[i]);
    return found;
}

/* `gap` is left - right of the comparison in the first iteration, and changes by `step`. */
static void set_count(HlWalk *walk, const char *relation, HlValue *gap, int64_t step)
{
    HlValues *values = walk->values;
    if ((*relation == '<' && step < 0) || (*relation == '>' && step > 0))
        return;
    const int64_t extra = (strcmp(relation, "<=") == 0) + (strcmp(relation, ">=") == 0);
    const int64_t size = ABS(step), first = walk->loop->kind == HL_SOURCE_DO_WHILE;
    HlValue *span = hl_value_add(values, hl_value_number(values, extra), step > 0 ? -1 : 1, gap);
    if (size == 1 && !first)
        walk->span = span;
    if (hl_value_is_number(span) && span->constant > 0)
        walk->facts->trips = (span->constant + size - 1) / size + first;
}

static Verdict judge(HlWalk *walk, HlValue *test, bool is_whole)
{
    HlValues *values = walk->values;
    if (hl_value_applies(test, "&&")) {
        if (!hl_value_varies(values, test->left) || !hl_value_varies(values, test->right))
            return judge(walk, hl_value_varies(values, test->left) ? test->left : test->right,
                         false);
        const Verdict left = judge(walk, test->left, false),
                      right = judge(walk, test->right, false);
        return MAX(DOUBTFUL, MAX(left, right));
    }
    HlValue *gap = is_comparison(test) ? hl_value_add(values, test->left, -1, test->right) : test;
    gap = hl_value_expand(values, gap);
    HlValue *step = hl_value_slope(values, gap, values->iteration);
    if (!step || hl_value_is(step, 0) ||
        (hl_value_varies(values, gap) & (HL_VARIES_CARRIED | HL_VARIES_LOADED)))
        return UNCOUNTED;
    if (hl_value_varies(values, gap) & HL_VARIES_CALLED)
        return DOUBTFUL;
    const HlNode *written = hl_child(walk->root, 1);
    if (is_whole && !hl_value_is_number(step) && !hl_child(written, 0)->type.rank)
        hl_walk_note(walk, written,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_RUN_TIME_STEP,
                                    .name = hl_walk_spell(walk, written)});
    if (is_whole && hl_value_is_number(step))
        set_count(walk, is_comparison(test) ? test->text : "!=",
                  hl_value_add(values, gap, -step->constant, values->iteration), step->constant);
    return COUNTED;
}

/* An unsigned counter passes its largest value without meeting a bound that is as large. */
static void find_wrap(HlWalk *walk, const HlNode *test, const HlCounter *counter)
{
    const HlType type = hl_value_type(counter->place);
    const bool on_left = counter_in(walk, hl_child(test, 0)) == counter;
    const HlType bound = hl_child(test, on_left)->type;
    if (test->kind != HL_NODE_BINARY || !type.is_unsigned || type.rank || walk->facts->trips ||
        hl_child(test, !on_left)->kind != HL_NODE_NAME)
        return;
    const bool wider = bound.base == HL_BASE_INTEGER && type.size && bound.size > type.size;
    if (hl_node_says(test, on_left ? "<=" : ">=")
            ? bound.size >= type.size || !bound.size
            : hl_node_says(test, on_left ? "<" : ">") && wider)
        hl_walk_note(walk, test,
                     (HlSourceFact){.kind = HL_SOURCE_FACT_MAY_WRAP, .name = walk->facts->counter});
}

static void count_do(HlWalk *walk, const HlCounter *counter)
{
    walk->facts->counted = true;
    if (!counter || !hl_value_is_number(counter->step))
        return;
    const HlNode *test = hl_child(walk->root, 1);
    const int64_t step = counter->step->constant;
    walk->before_loop = true;
    walk->declaring = counter->place->variable;
    HlValue *gap = hl_value_add(walk->values, hl_walk_value(walk, hl_child(test, 0)), -1,
                                hl_walk_value(walk, hl_child(test, 1)));
    walk->declaring = NULL;
    walk->before_loop = false;
    set_count(walk, step > 0 ? "<=" : ">=", hl_value_expand(walk->values, gap), step);
}

void hl_find_count(HlWalk *walk)
{
    HlSourceFacts *facts = walk->facts;
    const HlNode *test = hl_child(walk->root, 1);
    if (walk->loop->kind == HL_SOURCE_ARRAY || walk->loop->kind == HL_SOURCE_RANGE_FOR) {
        facts->counted = walk->loop->kind == HL_SOURCE_ARRAY || test->type.rank;
        facts->counted &= !test->type.is_linked;
        return;
    }
    const HlCounter *counter = counter_in(walk, test);
    if (!counter)
        counter = counter_in(walk, hl_child(walk->root, 2));
    if (counter)
        facts->counter = hl_walk_spell(walk, counter->place->node);
    if (walk->loop->kind == HL_SOURCE_DO) {
        count_do(walk, counter);
        return;
    }
    if (hl_value_is_number(walk->condition) || test->kind == HL_NODE_UNKNOWN)
        return;
    const Verdict verdict = judge(walk, walk->condition, true);
    facts->counted = verdict == COUNTED;
    if (verdict == DOUBTFUL)
        hl_walk_doubt(walk);
    else if (verdict == UNCOUNTED)
        hl_walk_note(
            walk, test,
            (HlSourceFact){.kind = HL_SOURCE_FACT_UNCOUNTED, .name = hl_walk_spell(walk, test)});
    else if (counter)
        find_wrap(walk, test, counter);
}
