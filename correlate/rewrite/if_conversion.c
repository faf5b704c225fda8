/* A mispredicted branch whose sides only assign becomes arithmetic on its outcome. GCC makes a
 * branch of ?: again, so integers are chosen by a mask, and other values from an array of two. */
#include "correlate/advice/execution.h"
#include "correlate/rewrite/predication.h"

typedef struct {
    HlRewriter *r;
    GPtrArray *lines;
    const char *example; /* the first assignment with a mask */
    bool has_array;
} Writer;

static const char *enclosed(const char *text)
{
    const bool is_enclosed = *text == '(' && strchr(text, ')') == text + strlen(text) - 1;
    return !is_enclosed && strpbrk(text, " +-*/%&|^<>=?") ? hl_intern_printf("(%s)", text) : text;
}

/* What leaves the target as it is. */
static const char *neutral(HlRewriter *r, const HlPredicated *step)
{
    const bool is_real = hl_node_is_scalar(step->target, HL_BASE_FLOAT);
    if (g_str_equal(step->operator, "="))
        return hl_spell(r, step->target);
    if (g_str_equal(step->operator, "*="))
        return is_real ? hl_spell_real(r, "1.0", step->target) : "1";
    if (is_real)
        return hl_spell_real(r, *step->operator== '+' ? "-0.0" : "0.0", step->target);
    return *step->operator== '&' ? "-1" : "0";
}

static bool is_integral(const HlPredicated *step)
{
    return step->target->type.is_pointer ? !g_str_equal(step->operator, "=")
                                         : step->target->type.base == HL_BASE_INTEGER;
}

static const char *by_mask(const char *test, const char *then, const char *otherwise)
{
    if (g_str_equal(otherwise, "0"))
        return g_str_equal(then, "1")
                   ? test
                   : hl_intern_printf("%s & -%s", enclosed(then), enclosed(test));
    if (g_str_equal(then, "0"))
        return hl_intern_printf("%s & ~-%s", enclosed(otherwise), enclosed(test));
    return hl_intern_printf("%s ^ ((%s ^ %s) & -%s)", enclosed(otherwise), enclosed(otherwise),
                            enclosed(then), enclosed(test));
}

static const char *by_array(Writer *w, const HlPredicated *step, const char *type, const char *test,
                            const char *then, const char *otherwise)
{
    w->has_array = true;
    const char *name = hl_local_name(w->r, hl_spell(w->r, hl_access_root(step->target)), "_either");
    g_ptr_array_add(w->lines, (void *)hl_intern_printf(g_str_has_suffix(type, "*")
                                                           ? "%sconst %s[] = {%s, %s};"
                                                           : "const %s %s[] = {%s, %s};",
                                                       type, name, otherwise, then));
    return hl_intern_printf("%s[%s]", name, test);
}

static uint8_t widest_real(const HlChoice *value)
{
    if (value->test)
        return MAX(widest_real(value->then), widest_real(value->otherwise));
    return value->leaf && value->leaf->type.base == HL_BASE_FLOAT ? value->leaf->type.size : 0;
}

/* Of the elements of an array of two. */
static const char *element_type(HlRewriter *r, const HlPredicated *step)
{
    const HlVariable *pointer = step->target->variable;
    if (step->target->type.is_pointer) {
        const char *type = pointer ? pointer->type_name : NULL;
        r->failed |= !type || !g_str_has_suffix(type, "*") || strstr(type, "auto");
        return type ?: "";
    }
    const uint8_t size = MAX(step->target->type.size, widest_real(step->value));
    r->failed |= !step->target->type.size || size > sizeof(double);
    return size == sizeof(float) ? "float" : "double";
}

static const char *spell_leaf(HlRewriter *r, const HlPredicated *step, const HlNode *leaf)
{
    if (!leaf)
        return "1";
    const HlType type = leaf->type, target = step->target->type;
    if (!is_integral(step)) {
        r->failed |= !target.is_pointer && leaf->kind != HL_NODE_NUMBER &&
                     !(hl_node_is_scalar(leaf, HL_BASE_FLOAT) && type.size);
        return hl_spell(r, leaf);
    }
    r->failed |= !hl_node_is_scalar(leaf, HL_BASE_INTEGER);
    /* A mask would make the other side unsigned too, before both are widened. */
    const bool is_wide = target.is_pointer || !target.size || target.size > sizeof(int);
    return is_wide && type.is_unsigned && type.size == sizeof(int)
               ? hl_intern_printf("(long long)%s", hl_spell_operand(r, leaf))
               : hl_spell(r, leaf);
}

static const char *choose(Writer *w, const HlPredicated *step, const char *test, const char *then,
                          const char *otherwise)
{
    return is_integral(step) ? by_mask(test, then, otherwise)
                             : by_array(w, step, element_type(w->r, step), test, then, otherwise);
}

static const char *spell_value(Writer *w, const HlPredicated *step, const HlChoice *value)
{
    if (!value->test)
        return spell_leaf(w->r, step, value->leaf);
    const char *then = spell_value(w, step, value->then),
               *otherwise = spell_value(w, step, value->otherwise);
    return choose(w, step, value->test, then, otherwise);
}

static const char *spell_assignment(Writer *w, const HlPredicated *step, bool is_selection)
{
    const char *target = hl_spell(w->r, step->target);
    if (is_selection)
        return hl_intern_printf("%s = %s ? %s : %s;", target, step->guard,
                                hl_spell(w->r, step->value->leaf), target);
    const char *value = spell_value(w, step, step->value);
    if (step->guard)
        value = choose(w, step, step->guard, value, neutral(w->r, step));
    return hl_intern_printf("%s %s %s;", target, step->operator, value);
}

/* if (x < best) { best = x; at = i; }: compilers do make conditional moves of that form. */
static bool keeps_best(const HlNode *branch, const GArray *steps)
{
    const HlNode *test = hl_child(branch, 0);
    bool names_target = false;
    HL_EACH_IN (const HlPredicated, step, steps) {
        if (!step_at)
            continue;
        if (!step->target || !step->target->variable || !step->guard || step->value->test ||
            !g_str_equal(step->operator, "="))
            return false;
        for (uint32_t side = 0; side < 2 && hl_node_is_relation(test) && step->value->leaf; side++)
            names_target |= hl_node_equal(hl_child(test, side), step->target) &&
                            hl_node_equal(hl_child(test, !side), step->value->leaf);
    }
    return names_target && hl_child(branch, 2)->kind == HL_NODE_EMPTY;
}

static void add_comments(Writer *w, HlTokenRange range)
{
    const GArray *tokens = w->r->editor.tokens;
    for (uint32_t at = range.begin + 1; at < range.end; at++) {
        const HlToken *before = hl_token(tokens, at - 1), *after = hl_token(tokens, at);
        for (uint32_t line = before->end_line; line && line <= after->line; line++) {
            const char *text = hl_source_line(w->r->editor.source, line);
            const size_t from = line == before->end_line ? before->end_column : 0,
                         to = line == after->line ? after->column - 1 : strlen(text);
            g_autofree char *gap = g_strstrip(g_strndup(text + from, to > from ? to - from : 0));
            if (*gap)
                g_ptr_array_add(w->lines, (void *)hl_intern(gap));
        }
    }
}

static void replace(Writer *w, const HlNode *statement, const GArray *steps)
{
    HlRewriter *r = w->r;
    const HlTokenRange extent = hl_rewriter_extent(r, statement);
    const bool is_selection = statement->kind == HL_NODE_IF && keeps_best(statement, steps);
    g_ptr_array_set_size(w->lines, 0);
    add_comments(w, extent);
    HL_EACH_IN (const HlPredicated, step, steps) {
        /* With a second integer chosen so, GCC may branch again. */
        const bool selects =
            is_selection && step->target &&
            (!is_integral(step) || hl_node_names(hl_child(statement, 0), step->target->variable));
        const char *line = step->target ? spell_assignment(w, step, selects) : step->definition;
        g_ptr_array_add(w->lines, (void *)line);
        if (!w->example && step->target && !selects && is_integral(step))
            w->example = line;
    }
    /* No jump may bypass the new declarations. */
    const bool is_bare = hl_body_parent(r->body, statement)->kind == HL_NODE_BLOCK &&
                         hl_token_among(r->editor.tokens, extent.begin - 1, " ; { } ") &&
                         !hl_node_has_kind(r->body->root, HL_NODE_SWITCH, NULL) &&
                         !hl_node_has_kind(r->body->root, HL_NODE_LEAVE, "goto");
    const char *indentation =
        hl_rewriter_indentation(r, hl_token(r->editor.tokens, extent.begin)->line);
    g_autoptr(GString) text = g_string_new(is_bare ? "" : "{");
    HL_EACH (const char, line, w->lines) {
        if (text->len)
            g_string_append_printf(text, "\n%s%s", indentation,
                                   is_bare ? "" : hl_rewriter_indent_step(r));
        g_string_append(text, line);
    }
    if (!is_bare)
        g_string_append_printf(text, "\n%s}", indentation);
    hl_rewriter_replace_tokens(r, extent, hl_intern(text->str));
}

static bool has_branch(const HlRewriter *r, const HlNode *statement)
{
    const HlEvidence *e = r->p->e;
    HL_EACH_MACHINE_FACT (branch, e, BRANCH)
        if (hl_body_spans_line(r->body, statement, hl_evidence_site(e, NULL, branch).line))
            return true;
    return false;
}

/* A side that hardly runs is predicted well, and is better left behind its test. */
static bool goes_both_ways(const HlRewriter *r, const HlNode *statement)
{
    const HlNode *arm = hl_node_unwrapped(hl_child(statement, 1));
    const HlNode *first = arm->kind == HL_NODE_BLOCK ? hl_child(arm, 0) : arm;
    const HlSite site = {r->editor.file, hl_token(r->editor.tokens, first->tokens.begin)->line, 0};
    return hl_body_spans_line(r->body, statement, r->p->e->loop->measurement.site.line) ||
           hl_execution_of(r->p->e, NULL, site) != HL_NEVER_EXECUTED;
}

/* The compiler may have joined its test with that of the statement that sets a flag. */
static bool tests_flag_of(const HlBody *body, const HlNode *statement, const GPtrArray *earlier)
{
    HL_EACH (const HlNode, store, body->stores)
        HL_EACH (const HlNode, other, earlier)
            if (store->variable && hl_node_holds(other, store) &&
                hl_node_is_assignment(hl_body_parent(body, store)) &&
                hl_child(hl_body_parent(body, store), 1)->kind == HL_NODE_NUMBER &&
                hl_node_names(hl_predicated_test(statement), store->variable))
                return true;
    return false;
}

/* Through an array, such a chain would take longer than the mispredictions do. */
static bool replaces_carried_real(const HlRewriter *r, const HlNode *statement)
{
    HL_EACH (const HlNode, store, r->body->stores)
        HL_EACH_SOURCE_FACT (carried, r->p->e, RECURRENCE)
            if (hl_node_holds(statement, store) && hl_node_is_scalar(store, HL_BASE_FLOAT) &&
                hl_node_is_assignment(hl_body_parent(r->body, store)) &&
                hl_body_is_named(r->body, store, carried->name) &&
                !hl_node_names(hl_predicated_test(statement), hl_access_root(store)->variable))
                return true;
    return false;
}

static bool beats_each(const HlNode *test, const HlNode *value, const char *relations)
{
    if (hl_node_says(test, "&&"))
        return beats_each(hl_child(test, 0), value, relations) &&
               beats_each(hl_child(test, 1), value, relations);
    return hl_word_among(test->text, relations) && hl_node_equal(hl_child(test, 0), value);
}

/* A recurrence that keeps the best of several reals waits least with the instruction for that. */
static bool propose_extremum(const HlRewriter *r, const HlNode *statement)
{
    const HlNode *test = hl_predicated_test(statement);
    if (!HL_SOURCE_FACT(r->p->e, RECURRENCE) || !hl_node_says(test, "&&"))
        return false;
    HL_EACH (const HlNode, store, r->body->stores) {
        const HlNode *assignment = hl_body_parent(r->body, store), *value = hl_child(assignment, 1);
        const bool is_largest = beats_each(test, value, " > >= ");
        if (!hl_node_holds(hl_child(statement, 1), store) || !hl_node_is_assignment(assignment) ||
            !hl_node_is_scalar(store, HL_BASE_FLOAT) ||
            !(is_largest || beats_each(test, value, " < <= ")))
            continue;
        const char *best = hl_body_name(r->body, value), *sign = is_largest ? ">" : "<";
        HlFix *fix =
            hl_propose_rewrite(r->p, "if-convert",
                               "if %s gets the %s of the values in '%s': find that of the others "
                               "as 'm = a %s b ? a : b', "
                               "store '%s %s m ? %s : m', and compute whatever else the branch "
                               "sets from one comparison of %s with m",
                               hl_body_name(r->body, store), is_largest ? "largest" : "smallest",
                               hl_body_name(r->body, test), sign, best, sign, best, best);
        fix->gains_alone = fix->stays_scalar = true;
        return true;
    }
    return false;
}

static bool is_c90(const HlEvidence *e)
{
    return e->language == HL_LANGUAGE_C &&
           (HL_LAST_FLAG(e->options, "-Wdeclaration-after-statement") ||
            hl_word_among(HL_LAST_FLAG(e->options, "-std=", "-ansi"),
                          " -ansi -std=c89 -std=c90 -std=gnu89 -std=gnu90 "));
}

static void propose(const HlProposal *p)
{
    enum {
        LONGEST_EXAMPLE = 60
    };
    const HlMeasurement *m = &p->e->loop->measurement;
    g_auto(HlRewriter) r = {0};
    if (m->stall != HL_STALL_MISPREDICTION || m->site.file != p->e->loop->site.file ||
        !hl_rewriter_init(&r, p) || r.body->is_fortran)
        return;
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    const HlNode *worst = NULL, *last = NULL;
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *node = part->node;
        if (part->in_inner_loop || part->in_header || (last && hl_node_holds(last, node)) ||
            !hl_can_predicate(r.body, node) || replaces_carried_real(&r, node) ||
            !(tests_flag_of(r.body, node, chosen) ||
              (has_branch(&r, node) && goes_both_ways(&r, node))))
            continue;
        g_ptr_array_add(chosen, (void *)(last = node));
        worst = hl_body_spans_line(r.body, node, m->site.line) ? node : worst;
    }
    if (!worst || (!p->for_trial && propose_extremum(&r, worst)))
        return;
    r.fix = hl_propose_edit(p, "if-convert", 2,
                            "compute both sides of '%s', and choose without a branch",
                            hl_spell(&r, hl_predicated_test(worst)));
    r.fix->gains_alone = r.fix->stays_scalar = true;
    r.failed |= is_c90(p->e);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    Writer w = {.r = &r, .lines = lines};
    const char *example = NULL;
    HL_EACH (const HlNode, statement, chosen) {
        g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GArray) steps = hl_predicate(&r, statement, choices);
        w.example = NULL;
        replace(&w, statement, steps);
        example = statement == worst ? w.example : example;
    }
    if (example && strlen(example) <= LONGEST_EXAMPLE)
        r.fix->words =
            hl_intern_printf("%s: keep the outcome, 0 or 1, in a variable, and use it as in '%s'",
                             r.fix->words, example);
    else if (!example && !w.has_array)
        r.fix->words = hl_intern_printf("%s, with a ?: for each variable", r.fix->words);
    else
        r.fix->words =
            hl_intern_printf("%s: an integer with a mask, and other values from an array "
                             "of two, as ?: may become a branch again",
                             r.fix->words);
    if (chosen->len > 1)
        r.fix->words = hl_intern_printf("%s; likewise for %u more", r.fix->words, chosen->len - 1);
}

const HlFixKind hl_fix_if_conversion = {.propose = propose,
                                        .relieves = HL_LIMITS(BRANCH) | HL_LIMITS(UNKNOWN)};
