#include "correlate/model/fix.h"

#include "correlate/model/template.h"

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
                   .flags = g_ptr_array_new(),
                   .edits = g_array_new(false, false, sizeof(HlEdit))};
    return fix;
}

void hl_fix_free(HlFix *fix)
{
    if (!fix)
        return;
    g_array_unref(fix->conditions);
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

static const char *risk_of(const HlFix *fix)
{
    const bool is_safe = fix->safety == HL_SAFETY_SAFE;
    g_autoptr(GString) text = g_string_new(is_safe ? "safe" : "");
    for (guint i = 0; i < fix->conditions->len; i++) {
        g_string_append(text, is_safe ? (i ? ", and " : " ") : i ? "; " : "");
        const HlCondition *condition = &g_array_index(fix->conditions, HlCondition, i);
        g_string_append(text, hl_fill(is_safe ? condition->kind->caveat : condition->kind->words,
                                      condition->operands));
    }
    return text->len ? hl_intern(text->str) : NULL;
}

void hl_fix_require(HlFix *fix, HlCondition condition)
{
    bool is_new = true;
    for (size_t i = 0; i < G_N_ELEMENTS(condition.operands); i++)
        condition.operands[i] = hl_intern(condition.operands[i]);
    HL_EACH_IN (const HlCondition, known, fix->conditions)
        is_new &= known->kind != condition.kind ||
                  memcmp(known->operands, condition.operands, sizeof condition.operands) != 0;
    if (is_new)
        g_array_append_val(fix->conditions, condition);
    if (!condition.holds)
        fix->safety = MAX(fix->safety, condition.kind->safety);
    fix->rounds |= condition.kind->rounds;
}

HlFix *hl_fix_combine(const HlFix *a, const HlFix *b)
{
    g_autoptr(HlFix) both =
        hl_fix_new(hl_intern_printf("%s+%s", a->id, b->id), a->breadth + b->breadth);
    both->words = hl_intern_printf("%s, and %s", a->words, b->words);
    both->edits_source = a->edits_source || b->edits_source;
    both->gains_alone = a->gains_alone || b->gains_alone;
    both->partner = a->partner ?: b->partner;
    const HlFix *const parts[] = {a, b};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        HL_EACH (const char, flag, parts[i]->flags)
            hl_fix_add_flag(both, flag);
        for (guint k = 0; k < parts[i]->conditions->len; k++)
            hl_fix_require(both, g_array_index(parts[i]->conditions, HlCondition, k));
        for (guint k = 0; k < parts[i]->edits->len; k++)
            if (!hl_edits_add(both->edits, g_array_index(parts[i]->edits, HlEdit, k)))
                return NULL;
    }
    const bool adds = both->flags->len + both->edits->len >
                      MAX(a->flags->len + a->edits->len, b->flags->len + b->edits->len);
    return adds ? g_steal_pointer(&both) : NULL;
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
                   .flags = hl_intern(flags->str),
                   .text = risk ? hl_intern_printf("%s (%s)", fix->words, risk) : fix->words};
    for (guint i = 0; i < fix->conditions->len; i++)
        hint.assumes_no_overlap |=
            g_array_index(fix->conditions, HlCondition, i).kind->assumes_no_overlap;
    return hint;
}
