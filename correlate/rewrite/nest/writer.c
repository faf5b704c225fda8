#include "correlate/rewrite/nest/writer.h"

#include "ccff/base/pattern.h"
#include "correlate/rewrite/fortran/continuation.h"

static HlEdit replacement(const HlFile *file, const HlToken *first, const HlToken *last,
                          const char *text)
{
    return (HlEdit){file, first->line, first->column, last->end_column + 1 - first->column,
                    hl_intern(text)};
}

static const HlToken *token_at(const HlWriterState *state, uint32_t at)
{
    return hl_token(state->nest->tokens, at);
}

/* Opens a block after a header, or one that stands alone. Returns its contents' indentation. */
static int open_block(HlWriterState *state, int indent, bool has_header)
{
    HlLayout *layout = &state->layout;
    if (!has_header) {
        state->failed |= state->nest->is_fortran && state->is_old;
        hl_layout_put(layout, indent,
                      state->nest->is_fortran ? hl_layout_word(&state->layout, "block") : "{");
        return indent + layout->indent;
    }
    if (layout->brace_indent < 0)
        hl_layout_append(layout, " {");
    else
        hl_layout_put(layout, indent + layout->brace_indent, "{");
    return indent + MAX(layout->brace_indent, 0) + layout->indent;
}

static void close_block(HlWriterState *state, int indent)
{
    hl_layout_put(&state->layout, indent,
                  state->nest->is_fortran ? hl_layout_word(&state->layout, "end block") : "}");
}

static const char *declaration(const HlWriterState *state, const char *type, const char *name,
                               unsigned length)
{
    const bool is_fortran = state->nest->is_fortran;
    return hl_intern_printf(is_fortran ? "%s :: %s%s" : "%s %s%s;", type, name,
                            length ? hl_intern_printf(is_fortran ? "(%u)" : "[%u]", length) : "");
}

static void declare_arrays(HlWriterState *state, const HlSchedule *tiles, GPtrArray *declarations)
{
    for (unsigned i = 0; i < state->legality->count; i++) {
        const HlExpansion *expansion = &state->legality->expansions[i];
        if (expansion->tiles != tiles)
            continue;
        const char *type = hl_writer_type_of(state, expansion->variable);
        g_ptr_array_add(declarations,
                        (void *)declaration(state, type, hl_writer_expanded_name(state, expansion),
                                            tiles->size));
    }
}

/* What has to be declared in a block around the whole nest. */
static void find_declarations(HlWriterState *state, const HlSchedule *node, GPtrArray *found)
{
    const bool is_fortran = state->nest->is_fortran;
    const char *text = NULL;
    if (node->kind == HL_SCHEDULE_TILES && (is_fortran || state->is_c89 || node->is_whole))
        text = declaration(state, hl_writer_type_of(state, node->part->header.counter),
                           hl_writer_tile_name(state, node->part), 0);
    else if (node->load && is_fortran)
        text = declaration(state, hl_writer_temporary_type(state, node),
                           hl_writer_temporary(state, node), 0);
    if (text && !g_ptr_array_find(found, text, NULL))
        g_ptr_array_add(found, (void *)text);
    if (is_fortran)
        declare_arrays(state, node, found);
    HL_EACH (const HlSchedule, child, node->children)
        find_declarations(state, child, found);
}

static void put_node(HlWriterState *state, const HlSchedule *node, const HlSchedule *jammed,
                     int indent);

static bool needs_braces(const HlSchedule *loop, const HlSchedule *jammed)
{
    const HlSchedule *first = loop->children->pdata[0];
    if (loop->children->len > 1 || (first->kind == HL_SCHEDULE_LOOP && first->size))
        return true;
    return !first->children->len && (jammed || first->part->declared->len || !first->part->node ||
                                     first->part->node->kind != HL_NODE_ASSIGN);
}

static void put_loop(HlWriterState *state, const HlSchedule *loop, HlHeaderForm form,
                     const HlSchedule *jammed, int indent)
{
    HlLayout *layout = &state->layout;
    const HlLoopNest *nest = state->nest;
    const HlLoopSyntax *syntax = hl_loop_syntax(loop->part->node->loop);
    const char *header = hl_writer_header(state, loop, form);
    g_autoptr(GPtrArray) declarations = g_ptr_array_new();
    if (!nest->is_fortran)
        declare_arrays(state, loop, declarations);
    const bool is_tight = token_at(state, syntax->keyword)->end_column + 1 ==
                          token_at(state, syntax->keyword + 1)->column;
    hl_writer_put_comments(state, loop->part, indent);
    hl_layout_put(layout, indent,
                  nest->is_fortran
                      ? hl_intern_printf("%s %s", hl_layout_word(&state->layout, "do"), header)
                      : hl_intern_printf("%s%s(%s)", token_at(state, syntax->keyword)->text,
                                         is_tight ? "" : " ", header));
    const HlSchedule *first = loop->children->pdata[0];
    const bool had_braces = hl_token_is(nest->tokens, syntax->body.begin, "{");
    const bool has_braces = !nest->is_fortran && (declarations->len || needs_braces(loop, jammed) ||
                                                  (had_braces && layout->brace_indent < 0));
    const int inside = has_braces ? open_block(state, indent, true) : indent + layout->indent;
    HL_EACH (const char, text, declarations)
        hl_layout_put(layout, inside, text);
    if (jammed && !first->children->len)
        hl_writer_put_body(state, loop, jammed, inside);
    else
        HL_EACH (const HlSchedule, child, loop->children)
            put_node(state, child, jammed, inside);
    if (nest->is_fortran)
        hl_layout_put(
            layout, indent,
            hl_layout_word(&state->layout, hl_nest_mentions(nest, nest->root->tokens, "enddo")
                                               ? "enddo"
                                               : "end do"));
    else if (has_braces)
        close_block(state, indent + MAX(layout->brace_indent, 0));
}

static void put_node(HlWriterState *state, const HlSchedule *node, const HlSchedule *jammed,
                     int indent)
{
    if (!node->children->len) {
        hl_writer_put_statement(state, node, indent);
        return;
    }
    if (node->is_whole) {
        put_loop(state, node, HL_HEADER_JAMMED, NULL, indent);
        hl_layout_put(&state->layout, indent, hl_writer_rest(state, node));
        return;
    }
    if (node->kind == HL_SCHEDULE_TILES || !node->size) {
        put_loop(state, node, HL_HEADER_WHOLE, jammed, indent);
        return;
    }
    /* The remainder goes on with the counter, which so has to outlive the first loop. */
    const HlVariable *counter = node->part->header.counter;
    const bool declares = hl_writer_declares_counter(node->part) && !state->nest->is_fortran;
    const bool is_alone = node->parent->children->len == 1 && node->parent->part;
    const int inside = declares && !is_alone ? open_block(state, indent, false) : indent;
    if (declares) {
        const char *type = hl_writer_type_of(state, counter);
        hl_layout_put(&state->layout, inside, declaration(state, type, counter->name, 0));
    }
    put_loop(state, node, HL_HEADER_JAMMED, node, inside);
    put_loop(state, node, HL_HEADER_REMAINDER, NULL, inside);
    if (inside != indent)
        close_block(state, indent);
}

/* Whether the schedule has the nest's shape, so that only headers change. */
static bool has_same_shape(const HlSchedule *node, const HlNestPart *part)
{
    if (!part->children)
        return node->kind == HL_SCHEDULE_STATEMENT && node->part == part;
    bool same =
        node->kind == HL_SCHEDULE_LOOP && !node->size && node->children->len == part->children->len;
    for (guint i = 0; same && i < part->children->len; i++)
        same = has_same_shape(node->children->pdata[i], part->children->pdata[i]);
    return same;
}

static bool replace_headers(HlWriterState *state, const HlFile *file, const HlSchedule *node,
                            const HlNestPart *part, GArray *edits)
{
    if (!part->children)
        return true;
    const HlTokenRange old =
        hl_layout_trim(&state->layout, hl_loop_syntax(part->node->loop)->header);
    const HlToken *first = token_at(state, old.begin), *last = token_at(state, old.end - 1);
    const HlEdit edit =
        replacement(file, first, last, hl_writer_header(state, node, HL_HEADER_WHOLE));
    bool done =
        (node->part == part && !node->range) ||
        (first->line == last->line && !strchr(edit.text, '\n') && hl_edits_add(edits, edit));
    for (guint i = 0; done && i < part->children->len; i++)
        done =
            replace_headers(state, file, node->children->pdata[i], part->children->pdata[i], edits);
    return done;
}

/* Whether it is about the loop after it; compilers ignore those that they do not know. */
static bool is_loop_directive(const char *text)
{
    static HlPattern region = {.source = "^omp (end|parallel\\b(?! +(for|do|loop|ma|workshare)))"};
    return !hl_match_string(&region, text, NULL) &&
           hl_word_among(hl_intern_len(text, strcspn(text, " (")),
                         " omp acc GCC clang ivdep unroll nounroll unroll_and_jam simd vector "
                         "novector loop dir$ gcc$ dec$ ");
}

/* Without a barrier between them, two loops may rely on each thread having the same iterations. */
static bool may_skip_barrier(const HlLoopNest *nest)
{
    const HlTokenRange function = hl_function_syntax(nest->root->node->loop->function)->whole;
    HL_EACH_IN (const HlPragma, pragma, hl_source_syntax(nest->source)->pragmas)
        if (pragma->token >= function.begin && pragma->token < function.end &&
            strstr(pragma->text, "nowait"))
            return true;
    return false;
}

/* Whether the loops that a collapse takes in only change places, with their headers as written. */
static bool keeps_collapse(const HlSchedule *loop, unsigned depth)
{
    for (unsigned level = 0; level < depth; level++, loop = loop->children->pdata[0])
        if (loop->kind != HL_SCHEDULE_LOOP || loop->range || loop->part->depth >= depth)
            return false;
    return true;
}

/* An `omp for` stays right over any loop whose iterations are independent, if the counters are
 * private. */
static bool suits_directive(HlLoopNest *nest, const HlPragma *pragma, const HlSchedule *root)
{
    static HlPattern plain = {
        .source = "^omp (parallel )?(for|do)([ ,]+(schedule|private|firstprivate|shared|default|"
                  "num_threads|reduction|collapse) *\\([^()]*\\))* *$"};
    const HlSchedule *outer = root->children->pdata[0];
    const HlCollapse *collapse = &hl_loop_syntax(nest->root->node->loop)->collapse;
    HlMatch match;
    if (root->children->len > 1 || !has_same_shape(outer, nest->root) ||
        !hl_match_string(&plain, pragma->text, &match) ||
        (!match.group[1].length && may_skip_barrier(nest)))
        return false;
    if (strstr(pragma->text, "collapse"))
        return collapse->pragma && keeps_collapse(outer, collapse->depth);
    HL_EACH (const HlNestPart, part, nest->parts)
        if (part->children && !nest->is_fortran && !hl_writer_declares_counter(part) &&
            !hl_pragma_lists(pragma, "private", part->name))
            return false;
    return outer->part == nest->root || hl_nest_is_parallel(nest, outer->part, pragma);
}

/* Whether a collapse around the nest ends above it, or can take its loop over tiles instead. */
static bool stays_collapsible(const HlLoopNest *nest, const HlSchedule *root)
{
    const HlSourceLoop *loop = nest->root->node->loop, *outer = loop;
    while (outer && !hl_loop_syntax(outer)->collapse.pragma)
        outer = outer->parent;
    if (outer != loop)
        return outer;
    const HlSchedule *first = root->children->pdata[0];
    return hl_loop_syntax(loop)->collapse.innermost == loop && !nest->is_fortran &&
           root->children->len == 1 && first->kind == HL_SCHEDULE_TILES && !first->is_whole &&
           first->part == nest->root && !first->range && hl_writer_declares_counter(nest->root);
}

bool hl_schedule_keeps_directives(HlLoopNest *nest, const HlSchedule *root)
{
    const HlSourceLoop *loop = nest->root->node->loop;
    const HlTokenRange whole = nest->root->tokens;
    HL_EACH_IN (const HlPragma, pragma, hl_source_syntax(nest->source)->pragmas) {
        if (pragma->token > whole.begin && pragma->token < whole.end)
            return false;
        if (pragma->token >= whole.begin && pragma->token <= hl_loop_syntax(loop)->keyword &&
            is_loop_directive(pragma->text) && !suits_directive(nest, pragma, root))
            return false;
        /* These take in the loops within. */
        for (const HlSourceLoop *outer = loop->parent; outer; outer = outer->parent)
            if (pragma->token == hl_loop_syntax(outer)->whole.begin &&
                ((strstr(pragma->text, "collapse") && !stays_collapsible(nest, root)) ||
                 strstr(pragma->text, "ordered") || strstr(pragma->text, "tile")))
                return false;
    }
    return true;
}

/* Whether the lines hold one that only some builds compile, or that decides which do. With
 * `only_openings`, the end of a conditional that began earlier does not count. */
static bool has_conditional(const HlLoopNest *nest, uint32_t first, uint32_t last,
                            bool only_openings)
{
    for (uint32_t line = first; line <= last; line++) {
        const char *text = hl_source_line(nest->source, line) ?: "";
        const char *start = text + strspn(text, " \t"), *word = start + strspn(start, "# \t");
        const bool closes = g_str_has_prefix(word, "el") || g_str_has_prefix(word, "endif");
        if ((*start == '#' && !(only_openings && closes)) || g_str_has_suffix(text, "\\") ||
            (nest->is_fortran && strstr(text, "!$")))
            return true;
    }
    return false;
}

static bool can_replace_headers(const HlLoopNest *nest, const HlSchedule *root)
{
    const HlSourceLoop *outermost = nest->root->node->loop;
    uint32_t last = outermost->line;
    const char *keyword = hl_token(nest->tokens, hl_loop_syntax(outermost)->keyword)->text;
    HL_EACH (const HlNestPart, part, nest->parts) {
        if (!part->children)
            continue;
        last = part->node->loop->line;
        /* The arguments of one macro do not suit another. */
        if (!hl_token_is(nest->tokens, hl_loop_syntax(part->node->loop)->keyword, keyword))
            return false;
    }
    return root->children->len == 1 && has_same_shape(root->children->pdata[0], nest->root) &&
           !has_conditional(nest, outermost->line, last, false) &&
           !has_conditional(nest, last, outermost->end_line, true);
}

/* Whether the lines that the nest is on hold nothing else, and no label that others share. */
static bool stands_alone(const HlWriterState *state, HlTokenRange whole)
{
    const HlLoopNest *nest = state->nest;
    const HlSourceLoop *loop = nest->root->node->loop;
    const HlToken *first = token_at(state, whole.begin), *last = token_at(state, whole.end - 1);
    uint32_t next = whole.end;
    while (next < nest->tokens->len && token_at(state, next)->kind == HL_TOKEN_END)
        next++;
    const char *rest = hl_source_line(nest->source, last->end_line) + last->end_column;
    if (strspn(hl_source_line(nest->source, first->line), " \t") + 1 != first->column ||
        token_at(state, next)->line == last->end_line ||
        (strstr(rest, "/*") && !strstr(rest, "*/")))
        return false;
    HL_EACH (const HlNestPart, part, nest->parts)
        if (nest->is_fortran && !part->children && part->node->kind == HL_NODE_LOOP &&
            part->node->loop->kind != HL_SOURCE_ARRAY)
            return false;
    return !nest->is_fortran || !loop->parent || loop->parent->end_line != loop->end_line;
}

/* Takes the name of a scalar that became an array out of its declaration, if nothing uses it now.
 */
static void drop_declaration(const HlWriterState *state, const HlFile *file,
                             const HlVariable *variable, GArray *edits)
{
    const HlLoopNest *nest = state->nest;
    const HlTokenRange whole = nest->root->tokens,
                       function = hl_function_syntax(nest->root->node->loop->function)->body;
    const uint32_t at = variable->token;
    if (nest->is_fortran || variable->storage != HL_STORAGE_LOCAL || at > whole.begin ||
        hl_nest_mentions(nest, (HlTokenRange){at + 1, whole.begin}, variable->name) ||
        hl_nest_mentions(nest, (HlTokenRange){whole.end, function.end}, variable->name))
        return;
    HL_EACH_IN (const HlPragma, pragma, hl_source_syntax(nest->source)->pragmas)
        if (pragma->token > at && pragma->token < function.end &&
            strstr(pragma->text, variable->name))
            return;
    const HlToken *name = token_at(state, at), *before = token_at(state, at - 1),
                  *after = token_at(state, at + 2);
    if (*before->text == ',' && before->line == name->line &&
        hl_token_among(nest->tokens, at + 1, " , ; "))
        hl_edits_add(edits, replacement(file, before, name, ""));
    else if (hl_token_is(nest->tokens, at + 1, ";") && after->line > name->line &&
             token_at(state, at - 2)->line < name->line && before->line == name->line &&
             hl_token_among(nest->tokens, at - 2, " ; { } ") &&
             g_str_has_suffix(hl_source_line(nest->source, name->line), ";"))
        hl_edits_add(edits, (HlEdit){file, name->line, 1, HL_WHOLE_LINE, hl_intern("")});
}

static bool rewrite_lines(HlWriterState *state, const HlFile *file, const HlSchedule *root,
                          GArray *edits)
{
    HlLayout *layout = &state->layout;
    const HlLoopNest *nest = state->nest;
    const HlTokenRange whole = hl_layout_trim(layout, nest->root->tokens);
    const HlSourceLoop *loop = nest->root->node->loop;
    if (!stands_alone(state, whole) || has_conditional(nest, loop->line, loop->end_line, false))
        return false;
    g_autoptr(GPtrArray) declarations = g_ptr_array_new();
    find_declarations(state, root, declarations);
    const HlSchedule *first = root->children->pdata[0];
    const bool is_body =
        !nest->is_fortran && !hl_token_among(nest->tokens, whole.begin - 1, " ; { } ");
    const bool is_several =
        root->children->len > 1 || (first->kind == HL_SCHEDULE_LOOP && first->size);
    const HlToken *header_end = token_at(state, whole.begin - 1),
                  *last = token_at(state, whole.end - 1);
    const bool needs_block = declarations->len || (is_body && is_several);
    const bool extends_header = needs_block && is_body && layout->brace_indent < 0 &&
                                hl_word_among(header_end->text, " ) else ");
    const int indent = hl_layout_indent_of(layout, whole.begin),
              inside = needs_block && !extends_header ? open_block(state, indent, false) : indent;
    HL_EACH (const char, text, declarations)
        hl_layout_put(layout, inside, text);
    HL_EACH (const HlSchedule, child, root->children)
        put_node(state, child, NULL, inside);
    hl_layout_append(layout, hl_source_line(nest->source, last->end_line) + last->end_column);
    if (layout->last_comments)
        hl_layout_put(layout, layout->is_fixed_form ? 0 : inside, layout->last_comments);
    if (needs_block)
        close_block(state,
                    extends_header ? hl_layout_indent_of(layout, header_end->match) : indent);
    if (extends_header)
        hl_edits_add(edits, (HlEdit){file, header_end->line, header_end->end_column + 1, 0,
                                     hl_intern(" {")});
    for (unsigned i = 0; i < state->legality->count && !first->is_whole; i++)
        drop_declaration(state, file, state->legality->expansions[i].variable, edits);
    return hl_layout_edit(layout, file, token_at(state, whole.begin)->line, last->end_line, edits);
}

bool hl_write_schedule(const HlEvidence *e, HlLoopNest *nest, const HlSchedule *root,
                       const HlLegality *legality, GArray *edits)
{
    const HlFile *file = e->loop->site.file;
    const char *standard = HL_LAST_FLAG(e->options, "-std=", "-ansi");
    HlWriterState state = {.nest = nest, .legality = legality};
    state.is_old = hl_word_among(standard, " -ansi -std=c89 -std=c90 -std=gnu89 -std=gnu90 "
                                           "-std=c++98 -std=c++03 -std=gnu++98 -std=gnu++03 "
                                           "-std=f95 -std=f2003 ");
    state.has_auto =
        !state.is_old && e->language == HL_LANGUAGE_CXX && !g_str_has_suffix(file->name, ".h");
    state.is_c89 = state.is_old && e->language == HL_LANGUAGE_C;
    if (!hl_schedule_keeps_directives(nest, root))
        return false;
    hl_layout_init(&state.layout, nest);
    bool done = can_replace_headers(nest, root) &&
                replace_headers(&state, file, root->children->pdata[0], nest->root, edits);
    const HlEditedFile edited = {e->options, file, nest->source};
    const HlSourceLoop *loop = nest->root->node->loop;
    if (!done && !hl_has_card_numbers(edited, loop->line, loop->end_line))
        done = rewrite_lines(&state, file, root, g_array_set_size(edits, 0));
    hl_layout_clear(&state.layout);
    return done && !state.failed && hl_continue_lines(edited, edits);
}
