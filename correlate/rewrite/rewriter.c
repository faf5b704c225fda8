#include "correlate/rewrite/rewriter.h"

#include "correlate/advice/flag_risks.h"

bool hl_rewriter_init(HlRewriter *r, const HlProposal *p)
{
    *r = (HlRewriter){.p = p};
    if (!hl_editor_init(&r->editor, p->e) || !(r->body = hl_evidence_body(p->e)))
        return false;
    r->edits = g_array_new(true, false, sizeof(HlEdit));
    r->copies = g_hash_table_new(NULL, NULL);
    r->names = g_hash_table_new(NULL, NULL);
    r->failed = r->editor.loop->loop.kind == HL_SOURCE_MACRO && !r->editor.loop->is_header_macro;
    return true;
}

void hl_rewriter_turn_to(HlRewriter *r, const HlBody *body)
{
    r->body = body;
    r->editor.loop = hl_loop_syntax(body->root->loop);
}

bool hl_rewriter_is_fixed_form(const HlRewriter *r)
{
    return hl_source_is_fixed_form(r->editor.source);
}

void hl_rewriter_clear(HlRewriter *r)
{
    if (r->fix && !r->keeps_arithmetic)
        hl_fix_require_same_rounding(r->fix, r->p->e);
    if (r->fix && (r->failed || !hl_continue_lines(hl_edited_file(&r->editor), r->edits)))
        r->fix->is_manual = true;
    else if (r->fix)
        HL_EACH_IN (const HlEdit, edit, r->edits)
            hl_edits_add(r->fix->edits, *edit);
    g_clear_pointer(&r->edits, g_array_unref);
    g_clear_pointer(&r->copies, g_hash_table_unref);
    g_clear_pointer(&r->names, g_hash_table_unref);
}

void hl_rewriter_require_invariant(HlRewriter *r, const HlNode *node)
{
    static const HlConditionKind unchanged = {HL_SAFETY_NEEDS_PROMISE,
                                              .words = "only if nothing in the loop changes {0}",
                                              .assumes_no_overlap = true};
    if (hl_body_invariance(r->body, node) != HL_INVARIANT)
        HL_REQUIRE(r->fix, unchanged, hl_spell(r, node));
}

void hl_rewriter_require_dead_counter(HlRewriter *r)
{
    static const HlConditionKind dead = {HL_SAFETY_NEEDS_PROMISE,
                                         .words = "only if {0} is not read after the loop"};
    const HlSourceFacts *facts = r->p->e->source_facts;
    if (facts->counter_is_live)
        HL_REQUIRE(r->fix, dead, facts->counter ?: "the counter");
}

void hl_rewriter_add(HlRewriter *r, HlEdit edit)
{
    r->failed |= !hl_edits_add(r->edits, edit);
}

static const HlToken *token_at(const HlRewriter *r, uint32_t at)
{
    return hl_token(r->editor.tokens, at);
}

static void remove_lines(HlRewriter *r, uint32_t first, uint32_t last)
{
    for (uint32_t line = first; line <= last; line++) {
        const char *text = hl_source_line(r->editor.source, line);
        r->failed |= text[strspn(text, " \t")] == '#';
        hl_rewriter_add(r, (HlEdit){r->editor.file, line, 1, HL_WHOLE_LINE, ""});
    }
}

/* Replaces from one position up to, not including, another. */
static void splice(HlRewriter *r, uint32_t line, uint32_t column, uint32_t end_line,
                   uint32_t end_column, const char *text)
{
    if (line < end_line) {
        r->failed |= hl_has_card_numbers(hl_edited_file(&r->editor), line, end_line);
        text = hl_intern_printf("%s%s", text,
                                hl_source_line(r->editor.source, end_line) + end_column - 1);
        end_column = (uint32_t)strlen(hl_source_line(r->editor.source, line)) + 1;
        remove_lines(r, line + 1, end_line);
    }
    hl_rewriter_add(r,
                    (HlEdit){r->editor.file, line, column, end_column - column, hl_intern(text)});
}

static void replace(HlRewriter *r, HlTokenRange range, const char *text)
{
    const HlToken *first = token_at(r, range.begin), *last = token_at(r, range.end - 1);
    if (range.begin >= range.end || !first->line || !last->line)
        r->failed = true;
    else
        splice(r, first->line, first->column, last->end_line, last->end_column + 1, text);
}

/* A macro may use an argument in several clauses. */
static bool is_in_macro_header(const HlRewriter *r, HlTokenRange range)
{
    const HlLoopSyntax *loop = r->editor.loop;
    return loop->is_header_macro && range.end > loop->keyword && range.begin <= loop->header.end &&
           range.end <= loop->header.end + 1;
}

void hl_rewriter_replace_tokens(HlRewriter *r, HlTokenRange range, const char *text)
{
    r->failed |= is_in_macro_header(r, range);
    replace(r, range, text);
}

void hl_rewriter_replace(HlRewriter *r, const HlNode *node, const char *text)
{
    const HlLoopHeader *header = &r->body->header;
    r->failed |=
        !hl_rewriter_can_edit(node) || (is_in_macro_header(r, node->tokens) &&
                                        !(header->counter && hl_node_holds(header->bound, node) &&
                                          header->start->kind == HL_NODE_NUMBER && header->step));
    replace(r, node->tokens, text);
}

void hl_rewriter_replace_all(HlRewriter *r, const HlNode *within, const HlNode *node,
                             const char *text)
{
    if (hl_node_equal(within, node)) {
        hl_rewriter_replace(r, within, text);
        return;
    }
    for (uint32_t i = within == r->body->root; i < within->count; i++)
        hl_rewriter_replace_all(r, within->children[i], node, text);
}

static uint32_t skip_ends(const HlRewriter *r, uint32_t at)
{
    while (at < r->editor.tokens->len && token_at(r, at)->kind == HL_TOKEN_END)
        at++;
    return at;
}

static HlTokenRange trimmed(const HlRewriter *r, HlTokenRange range)
{
    range.begin = MIN(skip_ends(r, range.begin), range.end);
    while (range.end > range.begin && token_at(r, range.end - 1)->kind == HL_TOKEN_END)
        range.end--;
    return range;
}

bool hl_rewriter_ends_line(const HlRewriter *r, uint32_t end)
{
    end = trimmed(r, (HlTokenRange){0, end}).end;
    return token_at(r, skip_ends(r, end))->line != token_at(r, end - 1)->end_line;
}

void hl_rewriter_remove(HlRewriter *r, HlTokenRange range)
{
    range = trimmed(r, range);
    const HlToken *first = token_at(r, range.begin), *last = token_at(r, range.end - 1),
                  *next = token_at(r, skip_ends(r, range.end)),
                  *before = token_at(r, trimmed(r, (HlTokenRange){0, range.begin}).end - 1);
    if (range.begin >= range.end)
        return;
    const bool is_continued = r->body->is_fortran && next == last + 1;
    const bool leaves_label = r->body->is_fortran && !is_continued &&
                              before->kind == HL_TOKEN_NUMBER && before == first - 1 &&
                              hl_editor_starts_line(&r->editor, range.begin - 1);
    if (leaves_label)
        replace(r, range, hl_spell_fortran(r, "continue"));
    else if (is_continued || !hl_rewriter_ends_line(r, range.end))
        splice(r, first->line, first->column, next->line, next->column, "");
    else if (before->end_line == first->line)
        splice(r, first->line, before->end_column + 1, last->end_line, last->end_column + 1, "");
    else
        remove_lines(r, first->line, last->end_line);
}

static bool is_declaration(const HlNode *node)
{
    const HlVariable *target = hl_child(node, 0)->variable;
    if (node->kind == HL_NODE_BLOCK && node->count)
        return is_declaration(node->children[0]) &&
               node->children[0]->tokens.begin > node->tokens.begin;
    return node->kind == HL_NODE_ASSIGN && target && target->token == node->tokens.begin;
}

HlTokenRange hl_rewriter_extent(const HlRewriter *r, const HlNode *statement)
{
    const GArray *tokens = r->editor.tokens;
    HlTokenRange range =
        trimmed(r, statement == r->body->root ? r->editor.loop->whole : statement->tokens);
    if (r->body->is_fortran)
        return range;
    while (statement->kind == HL_NODE_ASSIGN && is_declaration(statement) && range.begin &&
           !hl_token_among(tokens, range.begin - 1, " ; { } ) : "))
        range.begin--;
    const bool is_compound = statement->kind > HL_NODE_BLOCK
                                 ? statement->kind < HL_NODE_LEAVE
                                 : hl_token_is(tokens, range.begin, "{");
    range.end += !is_compound && hl_token_is(tokens, range.end, ";");
    return range;
}

const char *hl_rewriter_indentation(const HlRewriter *r, uint32_t line)
{
    const char *text = hl_source_line(r->editor.source, line) ?: "";
    const size_t length = strspn(text, " \t");
    if (hl_rewriter_is_fixed_form(r) && length < 6 && !memchr(text, '\t', length))
        return "      ";
    return hl_intern_len(text, length);
}

const char *hl_rewriter_indent_step(const HlRewriter *r)
{
    const HlSourceLoop *loop = &r->editor.loop->loop;
    const char *outer = hl_rewriter_indentation(r, loop->line);
    for (uint32_t at = r->editor.loop->body.begin; at < r->editor.loop->body.end; at++) {
        const char *inner = hl_rewriter_indentation(r, token_at(r, at)->line);
        if (g_str_has_prefix(inner, outer) && inner[strlen(outer)])
            return inner + strlen(outer);
    }
    return r->body->is_fortran ? "  " : "    ";
}

const char *hl_rewriter_line(const HlRewriter *r, uint32_t line, const char *text)
{
    return hl_intern_printf("%s%s", hl_rewriter_indentation(r, line), text);
}

void hl_rewriter_replace_fortran_statement(HlRewriter *r, const HlNode *statement, const char *text)
{
    hl_rewriter_replace_tokens(r, hl_rewriter_extent(r, statement), text);
}

static bool declares_anything(const HlRewriter *r, const HlNode *block)
{
    HL_EACH_IN (const HlOccurrence, part, r->body->parts) {
        const HlVariable *variable = part->node->variable;
        if (variable && variable->token > block->tokens.begin &&
            variable->token < block->tokens.end)
            return true;
    }
    return false;
}

void hl_rewriter_keep_arm(HlRewriter *r, const HlNode *branch, const HlNode *arm)
{
    const GArray *tokens = r->editor.tokens;
    const HlTokenRange whole = hl_rewriter_extent(r, branch);
    const bool is_fortran = r->body->is_fortran,
               in_block = hl_body_parent(r->body, branch)->kind == HL_NODE_BLOCK;
    r->failed |= !hl_token_is(tokens, whole.begin, "if") || !hl_rewriter_can_edit(branch) ||
                 (is_fortran && (!in_block || arm->kind == HL_NODE_IF));
    if (arm->kind == HL_NODE_EMPTY || (arm->kind == HL_NODE_BLOCK && !arm->count)) {
        if (in_block)
            hl_rewriter_remove(r, whole);
        else
            hl_rewriter_replace_tokens(r, whole, "{}");
        return;
    }
    HlTokenRange kept = hl_rewriter_extent(r, arm);
    if (in_block && hl_token_is(tokens, kept.begin, "{") && !declares_anything(r, arm))
        kept = hl_token_inside(tokens, kept.begin);
    hl_rewriter_remove(r, (HlTokenRange){whole.begin, kept.begin});
    hl_rewriter_remove(r, (HlTokenRange){kept.end, whole.end});
    const char *step = hl_rewriter_indent_step(r),
               *inner = hl_intern_printf(
                   "%s%s", hl_rewriter_indentation(r, token_at(r, whole.begin)->line), step);
    const uint32_t first = token_at(r, kept.begin)->line;
    if (!hl_editor_starts_line(&r->editor, kept.begin) || hl_rewriter_is_fixed_form(r) ||
        !g_str_has_prefix(hl_source_line(r->editor.source, first), inner))
        return;
    for (uint32_t line = token_at(r, trimmed(r, (HlTokenRange){0, kept.begin}).end - 1)->line + 1;
         line <= token_at(r, kept.end - 1)->end_line; line++)
        if (g_str_has_prefix(hl_source_line(r->editor.source, line), step))
            hl_edits_add(r->edits, (HlEdit){r->editor.file, line, 1, (uint32_t)strlen(step), ""});
}

bool hl_rewriter_is_simple_statement(const HlRewriter *r, const HlNode *node)
{
    const HlNode *statement = hl_body_statement(r->body, node);
    return statement->kind == HL_NODE_ASSIGN &&
           hl_node_is_pure(hl_child(statement, 1), r->body->is_fortran) &&
           !hl_token_is(r->editor.tokens, statement->tokens.begin - 1, ",");
}

bool hl_rewriter_has_directive(const HlRewriter *r, const HlSourceLoop *loop, const char *word)
{
    const HlTokenRange own = hl_loop_syntax(loop)->pragmas;
    for (uint32_t i = own.begin; i < own.end; i++)
        if (strstr(g_array_index(hl_source_syntax(r->editor.source)->pragmas, HlPragma, i).text,
                   word))
            return true;
    return false;
}

/* Whether the loop around it must hold nothing else. */
static bool is_tightly_nested(const HlRewriter *r)
{
    for (const HlSourceLoop *outer = r->editor.loop->loop.parent; outer; outer = outer->parent)
        if (hl_rewriter_has_directive(r, outer, "collapse") ||
            hl_rewriter_has_directive(r, outer, "tile"))
            return true;
    return false;
}

void hl_rewriter_make_room(HlRewriter *r, const HlNode *statement)
{
    const GArray *tokens = r->editor.tokens;
    const HlTokenRange range = hl_rewriter_extent(r, statement);
    const bool is_loop = statement == r->body->root;
    const HlSourceLoop *loop = &r->editor.loop->loop;
    r->fix->needs_same_loop |= is_loop;
    r->failed |= !hl_editor_starts_line(&r->editor, range.begin) ||
                 (is_loop ? is_tightly_nested(r) : !hl_rewriter_can_edit(statement));
    if (r->body->is_fortran) {
        /* The statements of a forall or where are no ordinary ones. */
        for (const HlSourceLoop *each = is_loop ? loop->parent : loop; each; each = each->parent)
            r->failed |= hl_loop_syntax(each)->init.begin == hl_loop_syntax(each)->init.end &&
                         each->kind != HL_SOURCE_WHILE && each->kind != HL_SOURCE_FUNCTION;
        r->failed |= token_at(r, range.begin - 1)->kind != HL_TOKEN_END;
        return;
    }
    if (hl_token_among(tokens, range.begin - 1, " ; { } "))
        return;
    const HlToken *before = token_at(r, range.begin - 1);
    if (!hl_token_among(tokens, range.begin - 1, " ) else ") ||
        !hl_rewriter_ends_line(r, range.end) ||
        (!is_loop && statement != hl_child(r->body->root, 3))) {
        r->failed = true;
        return;
    }
    hl_rewriter_add(
        r, (HlEdit){r->editor.file, before->end_line, before->end_column + 1, 0, hl_intern(" {")});
    hl_rewriter_add(r,
                    (HlEdit){r->editor.file, loop->end_line, is_loop ? HL_BLOCK_END : HL_BODY_END,
                             0, hl_rewriter_line(r, token_at(r, before->match)->line, "}")});
}

static const char *as_statement(const HlRewriter *r, uint32_t line, const char *text)
{
    const bool is_ended = r->body->is_fortran || (*text && strchr("{};", text[strlen(text) - 1]));
    return hl_rewriter_line(r, line, is_ended ? text : hl_intern_printf("%s;", text));
}

void hl_rewriter_before(HlRewriter *r, const HlNode *statement, const char *text)
{
    const uint32_t line = token_at(r, hl_rewriter_extent(r, statement).begin)->line;
    hl_rewriter_make_room(r, statement);
    hl_rewriter_add(r,
                    (HlEdit){r->editor.file,
                             statement->kind == HL_NODE_LOOP ? statement->loop->first_line : line,
                             0, 0, as_statement(r, line, text)});
}

void hl_rewriter_after(HlRewriter *r, const HlNode *statement, const char *text)
{
    const HlTokenRange range = hl_rewriter_extent(r, statement);
    const HlSourceLoop *loop = &r->editor.loop->loop;
    const bool is_loop = statement == r->body->root;
    hl_rewriter_make_room(r, statement);
    r->failed |= !hl_rewriter_ends_line(r, range.end) ||
                 (is_loop && hl_rewriter_has_directive(r, loop, "omp")) ||
                 (is_loop && loop->parent && r->body->is_fortran &&
                  loop->parent->end_line == loop->end_line);
    HlEdit edit = {r->editor.file, token_at(r, range.end - 1)->end_line,
                   is_loop ? HL_AFTER_LOOP : HL_AFTER_STATEMENT, 0,
                   as_statement(r, token_at(r, range.begin)->line, text)};
    HL_EACH_IN (HlEdit, known, r->edits)
        if (known->line == edit.line && known->column == edit.column) {
            known->text = hl_intern_printf("%s\n%s", known->text, edit.text);
            return;
        }
    hl_rewriter_add(r, edit);
}
