#include "correlate/model/fix.h"

#include "correlate/model/template.h"

const HlConditionKind hl_needs_fitting_squares = {
    HL_SAFETY_NEEDS_PROMISE, .rounds = true,
    .words = "only if the squares neither overflow nor underflow"};
const HlConditionKind hl_changes_rounding = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                             .words = "changes rounding"};
const HlConditionKind hl_needs_no_nans = {
    HL_SAFETY_NEEDS_PROMISE,
    .words = "only if the data has no NaNs, and the sign of zero does not matter"};
const HlConditionKind hl_needs_no_overlap = {
    HL_SAFETY_NEEDS_PROMISE, .words = "only if {0} never overlaps {1}", .assumes_no_overlap = true};

HlFix *hl_fix_new(const char *id, unsigned breadth)
{
    HlFix *fix = g_new(HlFix, 1);
    *fix = (HlFix){.id = id,
                   .breadth = breadth,
                   .conditions = g_array_new(false, false, sizeof(HlCondition)),
                   .parts = g_ptr_array_new(),
                   .flags = g_ptr_array_new(),
                   .edits = g_array_new(false, false, sizeof(HlEdit))};
    return fix;
}

HlFix *hl_fix_copy(const HlFix *fix)
{
    HlFix *copy = g_memdup2(fix, sizeof *fix);
    copy->parts = g_ptr_array_copy(fix->parts, NULL, NULL);
    copy->conditions = g_array_copy(fix->conditions);
    copy->flags = g_ptr_array_copy(fix->flags, NULL, NULL);
    copy->edits = g_array_copy(fix->edits);
    return copy;
}

void hl_fix_free(HlFix *fix)
{
    if (!fix)
        return;
    g_array_unref(fix->conditions);
    g_ptr_array_unref(fix->parts);
    g_ptr_array_unref(fix->flags);
    g_array_unref(fix->edits);
    g_free(fix);
}

void hl_fix_add_flag(HlFix *fix, const char *flag)
{
    flag = hl_intern(flag);
    if (!g_ptr_array_find(fix->flags, flag, NULL))
        g_ptr_array_add(fix->flags, (void *)flag);
}

/* What makes a list of operands fit a kind's words: "each of ". NULL if nothing does. */
static const char *quantifier_for(const HlCondition *condition)
{
    const char *words = condition->kind->words;
    if (!condition->operands[0] || condition->operands[1])
        return NULL;
    return g_str_has_suffix(words, " {0}")                ? ""
           : g_str_has_prefix(words, "only if {0} ")      ? "each of "
           : g_str_has_prefix(words, "right unless {0} ") ? "any of "
                                                          : NULL;
}

/* The words for a condition and the others of its kind; NULL if it is not the first of those. */
static const char *words_with_alike(const HlFix *fix, const HlCondition *condition)
{
    const char *quantifier = quantifier_for(condition);
    g_autoptr(GString) list = g_string_new(NULL);
    unsigned count = 0;
    HL_EACH_IN (const HlCondition, other, fix->conditions) {
        if (!quantifier || other->kind != condition->kind || !quantifier_for(other))
            continue;
        if (other < condition)
            return NULL;
        hl_list_append(list, other->operands[0]);
        count++;
    }
    const char *const listed[] = {hl_intern_printf("%s%s", quantifier ?: "", list->str), NULL};
    return hl_fill(condition->kind->words, count > 1 ? listed : condition->operands);
}

/* A plain "changes rounding" adds nothing to a condition that begins so. */
static bool is_said_elsewhere(const HlFix *fix, const HlCondition *condition)
{
    HL_EACH_IN (const HlCondition, other, fix->conditions)
        if (condition->kind == &hl_changes_rounding && other->kind != condition->kind &&
            !other->holds && g_str_has_prefix(other->kind->words, condition->kind->words))
            return true;
    return false;
}

static const char *risk_of(const HlFix *fix)
{
    const bool is_safe = fix->safety == HL_SAFETY_SAFE;
    g_autoptr(GString) text = g_string_new(is_safe ? "safe" : "");
    for (guint i = 0; i < fix->conditions->len; i++) {
        const HlCondition *condition = &g_array_index(fix->conditions, HlCondition, i);
        const char *words = is_safe ? hl_fill(condition->kind->caveat, condition->operands)
                                    : words_with_alike(fix, condition);
        if (!words || is_said_elsewhere(fix, condition))
            continue;
        g_string_append(text, is_safe ? (i ? ", and " : " ") : text->len ? "; " : "");
        g_string_append(text, words);
    }
    return text->len ? hl_intern(text->str) : NULL;
}

static bool is_same(const HlCondition *a, const HlCondition *b)
{
    const bool is_mirrored = a->kind == &hl_needs_no_overlap && a->operands[0] != b->operands[0];
    return a->kind == b->kind && a->operands[0] == b->operands[is_mirrored] &&
           a->operands[1] == b->operands[!is_mirrored];
}

void hl_fix_require(HlFix *fix, HlCondition condition)
{
    bool is_new = true;
    for (size_t i = 0; i < G_N_ELEMENTS(condition.operands); i++)
        condition.operands[i] = hl_intern(condition.operands[i]);
    HL_EACH_IN (const HlCondition, known, fix->conditions)
        is_new &= !is_same(known, &condition);
    if (is_new)
        g_array_append_val(fix->conditions, condition);
    if (!condition.holds)
        fix->safety = MAX(fix->safety, condition.kind->safety);
    fix->rounds |= condition.kind->rounds;
}

static void add_parts(GPtrArray *parts, const HlFix *fix)
{
    g_ptr_array_extend(parts, fix->parts, NULL, NULL);
    if (!fix->parts->len)
        g_ptr_array_add(parts, (void *)fix->words);
}

static const char *joined_words(const GPtrArray *parts)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_comma = false;
    HL_EACH (const char, part, parts)
        has_comma |= strchr(part, ',') != NULL;
    HL_EACH (const char, part, parts)
        g_string_append_printf(text, "%s%s%s",
                               !part_at    ? ""
                               : has_comma ? "; "
                                           : ", ",
                               part_at && part_at + 1 == parts->len ? "and " : "", part);
    return hl_intern(text->str);
}

HlFix *hl_fix_combine(const HlFix *a, const HlFix *b)
{
    if (a->edited || b->edited)
        return NULL;
    g_autoptr(HlFix) both =
        hl_fix_new(hl_intern_printf("%s+%s", a->id, b->id), a->breadth + b->breadth);
    both->safety = MAX(a->safety, b->safety);
    both->gain = a->gain.high > b->gain.high ? a->gain : b->gain;
    both->merit = a->merit.high > b->merit.high ? a->merit : b->merit;
    both->callee = a->callee ?: b->callee;
    both->partner = a->partner ?: b->partner;
    bool is_in_words = false;
    const HlFix *const pair[] = {a, b};
    for (size_t i = 0; i < G_N_ELEMENTS(pair); i++) {
        const HlFix *one = pair[i];
        add_parts(both->parts, one);
        both->edits_source |= one->edits_source;
        both->is_manual |= one->is_manual;
        both->gains_alone |= one->gains_alone;
        both->replaces_loop |= one->replaces_loop;
        both->needs_same_loop |= one->needs_same_loop;
        both->drops_unused_code |= one->drops_unused_code;
        both->ends_gathers |= one->ends_gathers;
        is_in_words |= one->edits_source && !one->edits->len;
        HL_EACH (const char, flag, one->flags)
            hl_fix_add_flag(both, flag);
        HL_EACH_IN (const HlCondition, condition, one->conditions)
            hl_fix_require(both, *condition);
        HL_EACH_IN (const HlEdit, edit, one->edits)
            if (!hl_edits_add(both->edits, *edit))
                return NULL;
    }
    if ((a->replaces_loop && b->needs_same_loop) || (b->replaces_loop && a->needs_same_loop))
        return NULL;
    both->words = joined_words(both->parts);
    const bool adds =
        is_in_words || both->flags->len + both->edits->len >
                           MAX(a->flags->len + a->edits->len, b->flags->len + b->edits->len);
    return adds ? g_steal_pointer(&both) : NULL;
}

bool hl_fix_includes(const HlFix *fix, const HlFix *part)
{
    g_autoptr(GPtrArray) have = g_ptr_array_new(), wanted = g_ptr_array_new();
    add_parts(have, fix);
    add_parts(wanted, part);
    HL_EACH (const char, words, wanted)
        if (!g_ptr_array_find_with_equal_func(have, words, g_str_equal, NULL))
            return false;
    return true;
}

bool hl_fix_equal(const HlFix *a, const HlFix *b)
{
    if (!g_str_equal(a->id, b->id) || a->edits->len != b->edits->len || a->edited != b->edited ||
        hl_fix_hint(a).flags != hl_fix_hint(b).flags)
        return false;
    for (guint i = 0; i < a->edits->len; i++) {
        const HlEdit *x = &g_array_index(a->edits, HlEdit, i),
                     *y = &g_array_index(b->edits, HlEdit, i);
        if (x->file != y->file || x->line != y->line || x->column != y->column ||
            x->text != y->text)
            return false;
    }
    return a->partner == b->partner;
}

bool hl_fix_is_to_leave(const HlFix *fix)
{
    return g_str_equal(fix->id, "leave");
}

int hl_fix_compare(const void *left, const void *right)
{
    const HlFix *a = left, *b = right;
    return HL_COMPARE(a->safety, b->safety) ?: HL_COMPARE(a->breadth, b->breadth);
}

HlHint hl_fix_hint(const HlFix *fix)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    HL_EACH (const char, flag, fix->flags)
        g_string_append_printf(flags, "%s%s", flags->len ? " " : "", flag);
    const char *risk = risk_of(fix);
    HlHint hint = {.id = fix->id,
                   .words = fix->words,
                   .safety = fix->safety,
                   .gains_alone = fix->gains_alone,
                   .is_shared = fix->is_shared,
                   .gain = fix->gain,
                   .flags = hl_intern(flags->str),
                   .text = risk ? hl_intern_printf("%s (%s)", fix->words, risk) : fix->words};
    for (guint i = 0; i < fix->conditions->len; i++)
        hint.assumes_no_overlap |=
            g_array_index(fix->conditions, HlCondition, i).kind->assumes_no_overlap;
    return hint;
}

bool hl_fix_has_part(const HlFix *fix, const char *id)
{
    g_auto(GStrv) parts = g_strsplit(fix->id, "+", -1);
    return g_strv_contains((const char *const *)parts, id);
}

bool hl_fix_is_long_relayout(const HlFix *fix)
{
    return fix->parts->len > 2 && hl_fix_has_part(fix, "layout");
}

bool hl_fixes_are_all_to_leave(const GPtrArray *fixes)
{
    HL_EACH (const HlFix, fix, fixes)
        if (!hl_fix_is_to_leave(fix))
            return false;
    return true;
}
