/* Reading a bound or a base pointer once, before the loop, where a store might change it. */
#include "correlate/rewrite/editor.h"
#include "correlate/source/source_cache.h"

typedef struct {
    HlEditor editor;
    HlFix *fix;
    const HlNode *root;
    uint32_t declare_at; /* the token before which C90 needs declarations; 0 for at the loop */
    GHashTable *locals;  /* an expression to the name of its copy */
} Copier;

static bool starts_declaration(const GArray *tokens, uint32_t at)
{
    if (hl_token(tokens, at)->kind != HL_TOKEN_WORD ||
        hl_token_among(tokens, at, " return goto else do case "))
        return false;
    uint32_t name = at + 1;
    while (hl_token_is(tokens, name, "*"))
        name++;
    return hl_token(tokens, name)->kind == HL_TOKEN_WORD;
}

static bool declares_after_statements(const GArray *tokens, HlTokenRange body)
{
    bool after_statement = false;
    for (uint32_t at = body.begin + 1; at < body.end;
         at = hl_token_is(tokens, at, "{") ? at + 1 : hl_token_skip(tokens, at)) {
        if (!hl_token_among(tokens, at - 1, " ; { } ") || hl_token_is(tokens, at, ";"))
            continue;
        after_statement &= !hl_token_is(tokens, at - 1, "{");
        if (after_statement && starts_declaration(tokens, at))
            return true;
        after_statement |= !starts_declaration(tokens, at);
    }
    return false;
}

/* Finds where declarations may go, in the function's own style. Returns false if nowhere. */
static bool find_place(Copier *copier)
{
    const HlEditor *editor = &copier->editor;
    const GArray *tokens = editor->tokens;
    const uint32_t loop = editor->loop->whole.begin;
    const HlSourceFunction *function = editor->loop->loop.function;
    if (!function || !hl_editor_starts_line(editor, loop) ||
        !hl_token_among(tokens, loop - 1, " ; { } "))
        return false;
    uint32_t first = loop;
    while (first && !hl_token_is(tokens, first - 1, "{"))
        first = MIN(first - 1, hl_token(tokens, first - 1)->match);
    /* A jump must not bypass the declarations. */
    for (uint32_t at = first; at < hl_token(tokens, first - 1)->match;
         at = hl_token_skip(tokens, at))
        if (hl_token_among(tokens, at, " case default ") ||
            (editor->e->language == HL_LANGUAGE_CXX && hl_token_is(tokens, at + 1, ":") &&
             hl_token_among(tokens, at - 1, " ; } ")))
            return false;
    while (first < loop && starts_declaration(tokens, first))
        first = hl_token_find(tokens, (HlTokenRange){first, loop}, ";") + 1;
    if (editor->e->language == HL_LANGUAGE_CXX || first >= loop ||
        declares_after_statements(tokens, hl_function_syntax(function)->body))
        return true;
    copier->declare_at = first;
    return hl_editor_starts_line(editor, first);
}

/* "b->n" gives "b_n", and "b_n2" for the function's second loop over it. */
static const char *local_name(const Copier *copier, const char *expression, const char *suffix)
{
    const HlEditor *editor = &copier->editor;
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = expression; *at; at++)
        if (g_ascii_isalnum(*at))
            g_string_append_c(name, *at);
        else if (name->len && name->str[name->len - 1] != '_')
            g_string_append_c(name, '_');
    g_string_truncate(name, name->len - (g_str_has_suffix(name->str, "_") ? 1 : 0));
    g_string_append(name, suffix);
    for (uint32_t at = 0; at < editor->tokens->len; at++)
        if (hl_token_is(editor->tokens, at, name->str)) {
            g_string_append(name, "_local");
            at = 0;
        }
    unsigned ordinal = 1;
    HL_EACH (const HlSourceLoop, other, hl_source_loops(editor->source)) {
        if (other->function != editor->loop->loop.function ||
            hl_loop_syntax(other)->keyword >= editor->loop->keyword)
            continue;
        g_autofree char *text = hl_token_spell(editor->tokens, hl_loop_syntax(other)->whole);
        ordinal += strstr(text, expression) != NULL;
    }
    if (ordinal > 1)
        g_string_append_printf(name, "%u", ordinal);
    return hl_intern(name->str);
}

/* Whether evaluating `node` surely evaluates an expression that is spelled `text`. `*may_leave` is
 * set once a statement could skip what follows. */
static bool always_evaluates(const Copier *copier, const HlNode *node, const char *text,
                             HlNodeKind kind, bool *may_leave)
{
    const HlNode *named = kind == HL_NODE_DEREF ? hl_child(node, 0) : node;
    if (*may_leave)
        return false;
    if (node->kind == kind && hl_editor_spell(&copier->editor, named) == text)
        return true;
    const bool branches = node->kind == HL_NODE_IF || node->kind == HL_NODE_CHOICE ||
                          node->kind == HL_NODE_SWITCH || node->kind == HL_NODE_LOOP ||
                          hl_node_says(node, "&&") || hl_node_says(node, "||");
    for (uint32_t i = 0; i < node->count && !hl_node_says(node, "sizeof"); i++)
        if (always_evaluates(copier, node->children[i], i && branches ? NULL : text, kind,
                             may_leave))
            return true;
    *may_leave |= node->kind == HL_NODE_LEAVE || node->kind == HL_NODE_UNKNOWN ||
                  node->kind == HL_NODE_OPAQUE;
    return false;
}

static bool part_evaluates(const Copier *copier, uint32_t part, const HlNode *node)
{
    bool may_leave = false;
    const char *text =
        hl_editor_spell(&copier->editor, node->kind == HL_NODE_DEREF ? hl_child(node, 0) : node);
    return always_evaluates(copier, hl_child(copier->root, part), text, node->kind, &may_leave);
}

/* Whether it can be read even if the loop runs no iteration. */
static bool is_readable(const Copier *copier, const HlNode *node)
{
    if (node->kind == HL_NODE_NAME || node->kind == HL_NODE_NUMBER)
        return true;
    if (node->kind == HL_NODE_MEMBER ||
        (node->kind == HL_NODE_CALL && hl_child(node, 0)->type.is_container))
        return is_readable(copier, hl_child(node, 0));
    return part_evaluates(copier, copier->editor.loop->loop.kind == HL_SOURCE_DO_WHILE ? 3 : 1,
                          node);
}

static bool rests_on_loop(const Copier *copier, const HlNode *node)
{
    bool found = node->variable && (node->variable->storage == HL_STORAGE_INNER ||
                                    hl_node_assigns(copier->root, node->variable));
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = rests_on_loop(copier, node->children[i]);
    return found;
}

/* "n > 0", for a loop that then surely reads `use`; else NULL. */
static const char *entry_test(const Copier *copier, const HlNode *use)
{
    HlLoopHeader header;
    if (!hl_loop_header(copier->root, &header) || !part_evaluates(copier, 3, use) ||
        (header.start->kind != HL_NODE_NUMBER && header.start->kind != HL_NODE_NAME))
        return NULL;
    const char *bound = hl_editor_spell(&copier->editor, header.bound), *relation = header.relation;
    return hl_intern_printf("%s %c%s %s",
                            (const char *)g_hash_table_lookup(copier->locals, bound) ?: bound,
                            *relation == '<'   ? '>'
                            : *relation == '>' ? '<'
                                               : *relation,
                            relation + 1, hl_editor_spell(&copier->editor, header.start));
}

static bool has_auto(const HlEvidence *e)
{
    return e->language == HL_LANGUAGE_CXX &&
           !hl_word_among(HL_LAST_FLAG(e->options, "-std=", "-ansi"),
                          " -ansi -std=c++98 -std=c++03 -std=gnu++98 -std=gnu++03 ");
}

static const char *null_pointer(const HlEditor *editor)
{
    for (uint32_t at = 0; !has_auto(editor->e) && at < editor->tokens->len; at++)
        if (hl_token_among(editor->tokens, at, " NULL size_t "))
            return "NULL";
    return has_auto(editor->e) ? "nullptr" : "0";
}

/* With a blank after it where a name needs one; NULL if it is not known. */
static const char *type_of(const Copier *copier, const HlNode *use)
{
    const HlVariable *declared = use->variable ?: use->field;
    const char *type = declared ? declared->type_name : NULL;
    if (use->kind == HL_NODE_DEREF && (type = type_of(copier, hl_child(use, 0))))
        type = g_str_has_suffix(type, "*")
                   ? hl_intern_len(type, strlen(type) - 1 - (g_str_has_suffix(type, " *") ? 1 : 0))
                   : NULL;
    if (!type || use->type.is_container || use->type.is_reference)
        return NULL;
    return g_str_has_suffix(type, "*") ? type : hl_intern_printf("%s ", type);
}

static bool declare(const Copier *copier, const HlNode *use, const char *local, const char *value)
{
    const HlEditor *editor = &copier->editor;
    const HlSourceLoop *loop = &editor->loop->loop;
    const char *type = has_auto(editor->e) ? "auto " : type_of(copier, use), *statement;
    if (!type)
        return false;
    const bool is_pointer = strchr(type, '*'),
               is_const = g_str_has_suffix(type, "const ") ||
                          (!is_pointer && g_str_has_prefix(type, "const "));
    if (copier->declare_at) {
        const uint32_t line = hl_token(editor->tokens, copier->declare_at)->line;
        const HlSourceLoop *next = hl_source_loop_at(editor->source, line, 0);
        hl_edits_add(copier->fix->edits,
                     hl_edit_new_line(editor, next && next->line == line ? next->first_line : line,
                                      line, hl_intern_printf("%s%s;", type, local)));
        statement = hl_intern_printf("%s = %s;", local, value);
    } else {
        statement = hl_intern_printf("%s%s%s = %s;", is_pointer || is_const ? "" : "const ", type,
                                     local, value);
    }
    hl_edits_add(copier->fix->edits,
                 hl_edit_new_line(editor, loop->first_line, loop->line, statement));
    return !(copier->declare_at && is_const);
}

static bool copy(Copier *copier, const char *expression)
{
    const HlEditor *editor = &copier->editor;
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    for (uint32_t part = 1; part < copier->root->count; part++)
        hl_editor_find(editor, copier->root->children[part], expression, uses);
    const HlNode *first = uses->len ? uses->pdata[0] : NULL;
    if (!first || rests_on_loop(copier, first))
        return false;
    const bool container = first->type.is_container;
    const char *local = local_name(copier, expression, container ? "_data" : "");
    const char *value = hl_intern_printf("%s%s", expression, container ? ".data()" : "");
    if (!is_readable(copier, first)) {
        const char *test = entry_test(copier, first);
        if (!test)
            return false;
        value = hl_intern_printf("%s ? %s : %s", test, value,
                                 first->type.rank ? null_pointer(editor) : "0");
    }
    g_hash_table_insert(copier->locals, (void *)expression, (void *)local);
    bool done = declare(copier, first, local, value);
    HL_EACH (const HlNode, use, uses) {
        const HlToken *begin = hl_token(editor->tokens, use->tokens.begin),
                      *last = hl_token(editor->tokens, use->tokens.end - 1);
        done &= !use->is_implied;
        if (!container || hl_token_is(editor->tokens, use->tokens.end, "["))
            done &=
                begin->line == last->end_line &&
                hl_edits_add(copier->fix->edits, hl_edit_replace(editor->file, begin, last, local));
    }
    return done;
}

static bool is_part_of_another(const GPtrArray *names, const char *name)
{
    HL_EACH (const char, other, names)
        if (g_str_has_prefix(other, name) && strchr("-[", other[strlen(name)]) && other != name)
            return true;
    return false;
}

static void add_edits(const HlEvidence *e, HlFix *fix, const GPtrArray *names)
{
    g_autoptr(GHashTable) locals = g_hash_table_new(NULL, NULL);
    Copier copier = {.fix = fix, .locals = locals};
    bool done = hl_editor_init(&copier.editor, e) && find_place(&copier);
    copier.root = done ? hl_editor_root(&copier.editor) : NULL;
    HL_EACH (const char, name, names)
        done = done && (is_part_of_another(names, name) || copy(&copier, name));
    if (!done)
        g_array_set_size(fix->edits, 0);
    hl_editor_clear(&copier.editor);
}

/* Then even a loop of no iterations reads it. */
static bool reads_in_header(const HlEvidence *e)
{
    const HlSourceFact *first = HL_SOURCE_FACT(e, BOUND_MAY_CHANGE);
    if (!first)
        return HL_MACHINE_FACT(e, RELOADED_EXIT);
    HlSource *source = hl_source_cache_source(e->analysis->sources, e->loop->site.file);
    const HlToken *end =
        hl_token(hl_source_syntax(source)->tokens, hl_loop_syntax(e->loop->source)->header.end);
    return (HL_COMPARE(first->line, end->line) ?: HL_COMPARE(first->column, end->column)) < 0;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind unchanged = {
        HL_SAFETY_NEEDS_PROMISE, .words = "right unless the loop is meant to overwrite {0}",
        .assumes_no_overlap = true};
    const HlEvidence *e = p->e;
    const HlMachineFact *machine_fact = p->blocker ? p->blocker->machine_fact : NULL;
    const HlSourceFact *blamed = p->blocker ? p->blocker->source_fact : NULL;
    const bool is_blamed = (blamed && blamed->kind == HL_SOURCE_FACT_BOUND_MAY_CHANGE) ||
                           (machine_fact && machine_fact->kind != HL_MACHINE_FACT_INT_REDUCTION);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL);
    HL_EACH_SOURCE_FACT (source_fact, e, BOUND_MAY_CHANGE)
        if (!g_ptr_array_find(names, source_fact->name, NULL)) {
            g_string_append_printf(list, "%s%s", names->len ? " and " : "", source_fact->name);
            g_ptr_array_add(names, (void *)source_fact->name);
        }
    if (p->for_trial ? !names->len || e->language == HL_LANGUAGE_FORTRAN ||
                           hl_proposal_blocker(p, HL_CAUSE_CALL)
                     : !is_blamed)
        return;
    HlFix *fix = hl_propose_edit(p, "local-copy", 1, "copy %s into %s before the loop%s",
                                 names->len ? list->str : "the bound and the data pointer",
                                 names->len == 1 ? "a local" : "locals",
                                 reads_in_header(e) ? "" : ", but only if that runs at all");
    hl_fix_add_level(fix, p);
    HL_REQUIRE(fix, unchanged, names->len == 1 ? "it" : "them");
    if (p->for_trial)
        add_edits(e, fix, names);
}

static const HlFixHelp local_copy_help[] = {
    {HL_CAUSE_ALIASING, 1, HL_SAFETY_NEEDS_PROMISE,
     "Copy the bound and the pointers into local variables before the loop, if it never"
     " changes them.",
     NULL},
    {0},
};

const HlFixKind hl_fix_local_copy = {
    .lifts = HL_CAUSES(ALIASING), .is_general = true, .propose = propose, .help = local_copy_help};
