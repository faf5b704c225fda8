/* New local variables: their names, their types, and where each language lets them be declared. */
#include "correlate/advice/execution.h"
#include "correlate/rewrite/rewriter.h"
#include "correlate/source/scan/fortran.h"

#define MAX_NAME 24
#define MAX_DECLARATION 70 /* columns, which fixed form allows too */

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

/* The token before which a declaration for `statement` must go, in the function's own style: the
 * statement itself, or for C90 the first one of its block. */
static uint32_t declaration_place(HlRewriter *r, uint32_t statement)
{
    const GArray *tokens = r->editor.tokens;
    const HlSourceFunction *function = r->editor.loop->loop.function;
    const bool is_cxx = r->p->e->language == HL_LANGUAGE_CXX;
    r->failed |= !function;
    if (!function || !hl_token_among(tokens, statement - 1, " ; { } "))
        return statement;
    uint32_t first = statement;
    while (first && !hl_token_is(tokens, first - 1, "{"))
        first = MIN(first - 1, hl_token(tokens, first - 1)->match);
    /* A jump must not bypass the declarations. */
    for (uint32_t at = first; at < hl_token(tokens, first - 1)->match;
         at = hl_token_skip(tokens, at))
        r->failed |=
            hl_token_among(tokens, at, " case default ") ||
            (is_cxx && hl_token_is(tokens, at + 1, ":") && hl_token_among(tokens, at - 1, " ; } "));
    while (first < statement && starts_declaration(tokens, first))
        first = hl_token_find(tokens, (HlTokenRange){first, statement}, ";") + 1;
    const HlLoopSyntax *loop = r->editor.loop;
    const bool is_c99 = loop->loop.kind == HL_SOURCE_FOR &&
                        starts_declaration(tokens, loop->init.begin) &&
                        !HL_LAST_FLAG(r->p->e->options, "-Wdeclaration-after-statement") &&
                        statement != loop->whole.begin;
    if (is_cxx || is_c99 || first >= statement ||
        declares_after_statements(tokens, hl_function_syntax(function)->body))
        return statement;
    r->failed |= !hl_editor_starts_line(&r->editor, first);
    return first;
}

static bool is_taken(const HlRewriter *r, const char *name)
{
    const HlSourceFunction *function = r->editor.loop->loop.function;
    const HlTokenRange all = function ? hl_function_syntax(function)->whole : (HlTokenRange){0};
    for (uint32_t at = all.begin; at < all.end; at++)
        if (!g_ascii_strcasecmp(hl_token(r->editor.tokens, at)->text, name))
            return true;
    return g_hash_table_contains(r->names, hl_intern(name));
}

/* The loops of one function that get a local for one expression number theirs. */
static unsigned ordinal_of(const HlRewriter *r, const char *expression)
{
    const HlLoopSyntax *own = r->editor.loop;
    expression = r->subject ?: expression;
    g_autofree char *sought =
        r->body->is_fortran ? g_ascii_strdown(expression, -1) : g_strdup(expression);
    unsigned ordinal = 1;
    HL_EACH (const HlSourceLoop, other, hl_source_loops(r->editor.source)) {
        const HlLoopSyntax *syntax = hl_loop_syntax(other);
        if (other->function != own->loop.function || syntax->whole.end > own->keyword ||
            (other->has_inner && !own->loop.has_inner))
            continue;
        g_autofree char *text = hl_token_spell(r->editor.tokens, syntax->whole);
        ordinal += strstr(text, sought) != NULL;
    }
    return ordinal;
}

const char *hl_local_name(HlRewriter *r, const char *expression, const char *suffix)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const char *at = expression + (g_str_has_prefix(expression, "std::") ? strlen("std::") : 0);
    for (; *at && name->len < MAX_NAME; at++) {
        const int last = name->len ? (unsigned char)name->str[name->len - 1] : '_';
        const char *digits = at + 1 + (at[1] == ' ');
        const bool is_offset = strchr("+-", *at) && last != '_' && g_ascii_isdigit(*digits) &&
                               digits[strspn(digits, "0123456789")] != '.';
        if (last == '_' && g_ascii_isdigit(*at) && at[strspn(at, "0123456789")] == '.')
            at += strspn(at, "0123456789.defDEF") - 1; /* a real says little in a name */
        else if (g_ascii_isalnum(*at) && (name->len || g_ascii_isalpha(*at)))
            g_string_append_c(name, *at);
        else if (is_offset && name->len)
            g_string_append_c(name, *at == '+' ? 'p' : 'm');
        else if (last != '_' && *at != ' ')
            g_string_append_c(name, '_');
    }
    g_string_truncate(name, name->len - (g_str_has_suffix(name->str, "_") ? 1 : 0));
    g_string_append(name, name->len ? suffix : "value");
    while (is_taken(r, name->str))
        g_string_append(name, "_local");
    g_hash_table_add(r->names, (void *)hl_intern(name->str));
    const unsigned ordinal = ordinal_of(r, expression);
    if (ordinal > 1)
        g_string_append_printf(name, "%s%u",
                               r->subject || g_ascii_isdigit(name->str[name->len - 1]) ? "_" : "",
                               ordinal);
    return hl_intern(name->str);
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

static const char *without_suffix(const char *text, const char *suffix)
{
    if (!g_str_has_suffix(text, suffix))
        return text;
    g_autofree char *rest = g_strndup(text, strlen(text) - strlen(suffix));
    return hl_intern(g_strchomp(rest));
}

/* As it was declared; NULL if it was not. */
static const char *declared_type(const HlNode *node)
{
    const HlVariable *declared = node->variable ?: node->field;
    const char *type = declared ? declared->type_name : NULL;
    if ((node->kind == HL_NODE_DEREF || node->kind == HL_NODE_INDEX) &&
        (type = declared_type(hl_child(node, 0))))
        type = g_str_has_suffix(type, "*") ? without_suffix(type, "*") : NULL;
    static const char *const qualifiers[] = {"&", "__restrict__", "__restrict", "restrict",
                                             "const"};
    for (size_t i = 0; type && i < G_N_ELEMENTS(qualifiers); i++)
        type = without_suffix(type, qualifiers[i]);
    if (!type || node->type.is_container || strstr(type, "auto"))
        return NULL;
    return !strchr(type, '*') && g_str_has_prefix(type, "const ") ? type + strlen("const ") : type;
}

/* Without a const of its own; NULL if it is not known. */
static const char *c_type(const HlRewriter *r, const HlNode *node, bool is_const)
{
    static const char *const integers[][2] = {[1] = {"signed char", "unsigned char"},
                                              [2] = {"short", "unsigned short"},
                                              [4] = {"int", "unsigned"},
                                              [8] = {"long", "unsigned long"}};
    const HlType type = node->type;
    const char *declared = declared_type(node);
    if (has_auto(r->p->e) && (is_const || (!declared && type.size > 1)))
        return "auto";
    if (declared || type.rank)
        return declared;
    if (hl_word_among(hl_node_callee(node), " strlen strnlen wcslen strspn strcspn "))
        return "size_t";
    if (type.base == HL_BASE_FLOAT && type.size >= 4)
        return type.size == 4 ? "float" : type.size == 8 ? "double" : "long double";
    return type.base == HL_BASE_INTEGER && type.size < G_N_ELEMENTS(integers)
               ? integers[type.size][type.is_unsigned]
               : NULL;
}

static const char *declarator(const char *type, const char *name)
{
    return hl_intern_printf("%s%s%s", type, g_str_has_suffix(type, "*") ? "" : " ", name);
}

static void declare_at(HlRewriter *r, uint32_t place, const char *type, const char *name)
{
    const uint32_t line = hl_token(r->editor.tokens, place)->line;
    const HlSourceLoop *next = hl_source_loop_at(r->editor.source, line, 0);
    hl_rewriter_add(r, hl_edit_new_line(&r->editor,
                                        next && next->line == line ? next->first_line : line, line,
                                        hl_intern_printf("%s;", declarator(type, name))));
}

void hl_local_declare(HlRewriter *r, const char *type, const char *name)
{
    hl_rewriter_make_room(r, r->body->root);
    declare_at(r, declaration_place(r, r->editor.loop->whole.begin), type, name);
}

static void define_in_c(HlRewriter *r, const HlNode *statement, const char *name, const char *type,
                        const char *value, bool is_const)
{
    const uint32_t own = hl_rewriter_extent(r, statement).begin, place = declaration_place(r, own);

    r->failed |= !type || (statement == r->body->root &&
                           hl_rewriter_has_directive(r, statement->loop, "none"));
    if (type && place != own)
        declare_at(r, place, type, name);
    else if (type)
        name = hl_intern_printf("%s%s", is_const && !strchr(type, '*') ? "const " : "",
                                declarator(type, name));
    hl_rewriter_before(r, statement, hl_intern_printf("%s = %s", name, value));
}

static bool is_under_conditional(const HlRewriter *r, uint32_t from, uint32_t line)
{
    int open = 0;
    for (; from < line; from++) {
        const char *text = hl_source_line(r->editor.source, from);
        text += *text == '#' ? 1 + strspn(text + 1, " ") : strlen(text);
        open += g_str_has_prefix(text, "if") - g_str_has_prefix(text, "endif");
    }
    return open > 0;
}

/* The last declaration of the loop's procedure; its `end` is 0 if there is none. */
static HlFortranStatement last_declaration(const HlRewriter *r)
{
    const GArray *tokens = r->editor.tokens;
    const HlSourceFunction *function = r->editor.loop->loop.function;
    HlFortranStatement last = {0};
    if (!function)
        return last;
    int open = 0;
    for (uint32_t at = hl_function_syntax(function)->whole.begin;
         at < r->editor.loop->whole.begin;) {
        const HlFortranStatement next = hl_fortran_statement(tokens, at);
        const HlFortranKind kind = next.kind;
        open += (kind == HL_FORTRAN_INTERFACE || kind == HL_FORTRAN_TYPE) -
                (kind == HL_FORTRAN_END_INTERFACE || kind == HL_FORTRAN_END_TYPE);
        const bool specifies = kind == HL_FORTRAN_DECLARATION || kind == HL_FORTRAN_USE ||
                               (kind == HL_FORTRAN_PROCEDURE && !last.end) ||
                               (kind == HL_FORTRAN_OTHER &&
                                hl_token_among(tokens, next.keyword, " implicit include "));
        if (!open &&
            ((kind >= HL_FORTRAN_ASSOCIATE && kind <= HL_FORTRAN_WHERE) ||
             kind == HL_FORTRAN_ASSIGNMENT || hl_token_among(tokens, next.keyword, " block call ")))
            break;
        if (!open && specifies &&
            !is_under_conditional(r, function->first_line, hl_token(tokens, at)->line))
            last = next;
        at = next.end + 1;
    }
    return last;
}

/* A name in an expression that has the expression's type. */
static const HlNode *name_of_type(const HlNode *node, HlType type)
{
    if (hl_node_is_access(node)) {
        const HlNode *name = node->kind == HL_NODE_INDEX ? hl_child(node, 0) : node;
        return name->variable && name->type.base == type.base && name->type.size == type.size
                   ? name
                   : NULL;
    }
    const HlNode *found = NULL;
    for (uint32_t i = 0; type.size && i < node->count && !found; i++)
        found = name_of_type(node->children[i], type);
    return found;
}

/* "real(kind=8)", as the procedure declares a variable; else NULL. */
static const char *declared_fortran_type(const HlRewriter *r, const HlVariable *variable)
{
    const GArray *tokens = r->editor.tokens;
    const HlTokenRange own = hl_function_syntax(r->editor.loop->loop.function)->body;
    for (uint32_t at = own.begin; at < r->editor.loop->whole.begin;) {
        const HlFortranStatement next = hl_fortran_statement(tokens, at);
        uint32_t end = at + 1 + hl_token_is(tokens, at, "double");
        end = hl_token_is(tokens, end, "*")   ? end + 2
              : hl_token_is(tokens, end, "(") ? hl_token_skip(tokens, end)
                                              : end;
        if (next.kind == HL_FORTRAN_DECLARATION &&
            hl_token_among(tokens, at, " real integer logical complex double ") &&
            hl_token_find(tokens, (HlTokenRange){end, next.end}, variable->name) < next.end)
            return hl_body_spell(r->body, (HlTokenRange){at, end});
        at = next.end + 1;
    }
    return NULL;
}

static const char *fortran_type(HlRewriter *r, const HlNode *like)
{
    const HlNode *name = name_of_type(like, like->type);
    const char *declared = name ? declared_fortran_type(r, name->variable) : NULL;
    if (declared)
        return declared;
    /* To the parser, logicals and characters are integers too. */
    const bool is_real = like->type.base == HL_BASE_FLOAT;
    r->failed |= !is_real && (like->type.base != HL_BASE_INTEGER || like->type.size == 1 ||
                              (hl_node_is_access(like) && !hl_body_in_subscript(r->body, like) &&
                               !hl_word_among(hl_body_parent(r->body, like)->text, " + - * / ")));
    const char *kind = hl_spell(r, name ?: like);
    return is_real ? hl_spell_fortran(r, "real(kind(%s))", kind)
                   : hl_spell_fortran(r, "integer(kind(%s))", kind);
}

static bool is_on_loop(guint pragma, const HlSourceLoop *loop)
{
    for (; loop; loop = loop->parent)
        if (pragma >= hl_loop_syntax(loop)->pragmas.begin &&
            pragma < hl_loop_syntax(loop)->pragmas.end)
            return true;
    return false;
}

static void add_clause(HlRewriter *r, const HlPragma *pragma, const char *clause, const char *name)
{
    const char *line = hl_source_line(r->editor.source, pragma->line);
    const char *at = line + strcspn(line, "$");
    for (at += MIN(strlen(at), strlen("$omp"));;) {
        const char *word = at + strspn(at, " \t");
        const size_t length = strcspn(word, " \t(&,");
        g_autofree char *lower = g_ascii_strdown(word, (gssize)length);
        if (!length || !hl_word_among(lower, " parallel do simd loop "))
            break;
        at = word + length;
    }
    const char *start = hl_intern_printf(" %s(", clause);
    HL_EACH_IN (HlEdit, known, r->edits)
        if (known->line == pragma->line && g_str_has_prefix(known->text, start)) {
            known->text =
                hl_intern_printf("%.*s, %s)", (int)strlen(known->text) - 1, known->text, name);
            return;
        }
    hl_rewriter_add(r, (HlEdit){r->editor.file, pragma->line, (uint32_t)(at - line) + 1, 0,
                                hl_intern_printf("%s%s)", start, name)});
}

/* A Fortran variable belongs to its procedure, so the threads of a region there would share it. */
static void make_private(HlRewriter *r, const char *name, bool is_set_before)
{
    const HlLoopSyntax *loop = r->editor.loop;
    const HlPragma *region = NULL;
    bool is_own = false;
    HL_EACH_IN (const HlPragma, pragma, hl_source_syntax(r->editor.source)->pragmas) {
        const char *text = pragma->text;
        if (pragma->line < loop->loop.function->first_line || pragma->line > loop->loop.line)
            continue;
        r->failed |= g_str_has_prefix(text, "acc") || g_str_has_prefix(text, "omp target") ||
                     g_str_has_prefix(text, "omp task");
        const bool is_here = pragma_at >= loop->pragmas.begin && pragma_at < loop->pragmas.end;
        if (g_str_has_prefix(text, "omp end parallel")) {
            region = NULL;
        } else if (g_str_has_prefix(text, "omp parallel") &&
                   (!g_str_has_prefix(text, "omp parallel do") ||
                    is_on_loop(pragma_at, &loop->loop))) {
            region = pragma;
            is_own = is_here && g_str_has_prefix(text, "omp parallel do");
            r->failed |= is_here && !is_own && is_set_before;
        }
    }
    if (region)
        add_clause(r, region,
                   is_own && is_set_before ? hl_spell_fortran(r, "firstprivate")
                                           : hl_spell_fortran(r, "private"),
                   name);
}

void hl_local_specify(HlRewriter *r, const char *specification, const char *name)
{
    const HlFortranStatement last = last_declaration(r);
    if (!last.end || !hl_rewriter_ends_line(r, last.end)) {
        r->failed = true;
        return;
    }
    const GArray *tokens = r->editor.tokens;
    const uint32_t model = last.kind == HL_FORTRAN_PROCEDURE ? last.end + 1 : last.begin;
    const uint32_t line = hl_token(tokens, last.end - 1)->end_line;
    const char *start = hl_rewriter_line(r, hl_token(tokens, model)->line, specification);
    HlEdit *list = NULL;
    HL_EACH_IN (HlEdit, known, r->edits)
        if (known->line == line && g_str_has_prefix(known->text, start) &&
            strlen(known->text) + strlen(name) < MAX_DECLARATION)
            list = known;
    if (list)
        list->text = hl_intern_printf("%s, %s", list->text, name);
    else
        hl_rewriter_add(r, (HlEdit){r->editor.file, line, HL_AFTER_STATEMENT, 0,
                                    hl_intern_printf("%s %s", start, name)});
}

static void define_in_fortran(HlRewriter *r, const HlNode *statement, const char *name,
                              const char *type, const char *value)
{
    r->failed |= !r->editor.loop->loop.function;
    if (r->failed)
        return;
    hl_local_specify(r, hl_intern_printf("%s ::", type), name);
    make_private(r, name, statement == r->body->root);
    hl_rewriter_before(r, statement, hl_intern_printf("%s = %s", name, value));
}

void hl_local_define(HlRewriter *r, const HlNode *statement, const char *name, const HlNode *like,
                     const char *value, bool is_const)
{
    if (r->body->is_fortran)
        define_in_fortran(r, statement, name,
                          r->editor.loop->loop.function ? fortran_type(r, like) : NULL, value);
    else
        define_in_c(r, statement, name, c_type(r, like, is_const), value, is_const);
}

void hl_local_define_as(HlRewriter *r, const char *type, const char *name, const char *value)
{
    if (r->body->is_fortran)
        define_in_fortran(r, r->body->root, name, type, value);
    else
        define_in_c(r, r->body->root, name, type, value, false);
}

static const char *copy_or_text(HlRewriter *r, const HlNode *node)
{
    return g_hash_table_lookup(r->copies, hl_spell(r, node)) ?: hl_spell(r, node);
}

const char *hl_rewriter_entry_test(HlRewriter *r)
{
    const HlLoopHeader *header = &r->body->header;
    if (!header->counter || !hl_node_is_pure(header->start, r->body->is_fortran) ||
        (r->body->is_fortran && !header->step))
        return NULL;
    const char *relation = header->relation;
    const bool falls = r->body->is_fortran ? header->step < 0 : *relation == '>';
    return hl_intern_printf("%s %c%s %s", copy_or_text(r, header->bound),
                            *relation == '!' ? '!'
                            : falls          ? '<'
                                             : '>',
                            relation + 1, hl_spell_plus(r, header->start, 0));
}

/* Behind a branch that this run hardly took, an array may be shorter, missing or of another type.
 */
static bool is_untried_element(const HlRewriter *r, const HlNode *node)
{
    enum {
        LEAST_SAMPLES = 40
    };
    const HlEvidence *e = r->p->e;
    const HlOccurrence *part = hl_body_at(r->body, node);
    const HlSite site = {r->editor.file, hl_token(r->editor.tokens, node->tokens.begin)->line, 0};
    return hl_node_has_kind(node, HL_NODE_INDEX, NULL) && part->is_conditional &&
           !part->in_inner_loop && e->loop->time.own.samples >= LEAST_SAMPLES &&
           (hl_execution_of(e, NULL, site) == HL_NEVER_EXECUTED ||
            hl_execution_share(e, hl_body_statement(r->body, node)) < 0.005);
}

const char *hl_local_value(HlRewriter *r, const HlNode *node, bool may_promise)
{
    static const HlConditionKind readable = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if {0} can be read even when no iteration needs it"};
    const char *text = hl_spell(r, node);
    const char *value = hl_spell_data(node->type, text);
    if (hl_body_is_readable(r->body, node))
        return value;
    const char *test = hl_body_always_reads(r->body, node) && !r->body->is_fortran
                           ? hl_rewriter_entry_test(r)
                           : NULL;
    if (test)
        return hl_intern_printf("%s ? %s : %s", test, value,
                                node->type.rank ? null_pointer(&r->editor) : "0");
    r->failed |= !may_promise || is_untried_element(r, node);
    if (may_promise)
        HL_REQUIRE(r->fix, readable, text);
    return value;
}

void hl_local_hoist(HlRewriter *r, const HlNode *node, bool may_promise)
{
    const char *text = hl_spell(r, node);
    if (g_hash_table_contains(r->copies, text))
        return;
    const bool is_container = node->type.is_container;
    const char *name = hl_local_name(r, text, is_container ? "_data" : "");
    hl_local_define(r, r->body->root, name, node, hl_local_value(r, node, may_promise), true);
    g_hash_table_insert(r->copies, (void *)text, (void *)name);
    HL_EACH_IN (const HlOccurrence, part, r->body->parts)
        if (hl_node_equal(part->node, node) &&
            (!is_container || hl_token_is(r->editor.tokens, part->node->tokens.end, "[")))
            hl_rewriter_replace(r, part->node, name);
}

static bool is_declared_at(const GPtrArray *variables, uint32_t token)
{
    HL_EACH (const HlVariable, variable, variables)
        if (variable->token == token)
            return true;
    return false;
}

/* Rewrites the list of names that has the one at `token`. */
static void undeclare(HlRewriter *r, const GPtrArray *variables, uint32_t token)
{
    const GArray *tokens = r->editor.tokens;
    HlTokenRange whole = {token, token};
    while (hl_token(tokens, whole.begin - 1)->kind != HL_TOKEN_END &&
           !hl_token_among(tokens, whole.begin - 1, " ; { } "))
        whole.begin--;
    while (hl_token(tokens, whole.end)->kind != HL_TOKEN_END &&
           !hl_token_is(tokens, whole.end, ";"))
        whole.end = hl_token_skip(tokens, whole.end);
    const uint32_t colons = r->body->is_fortran ? hl_token_find(tokens, whole, "::") : whole.end;
    const uint32_t first = colons < whole.end ? colons + 1 : hl_token_find(tokens, whole, ",") - 1;
    g_autoptr(GString) rest = g_string_new(NULL);
    for (uint32_t at = first, end; at < whole.end; at = end + 1) {
        end = hl_token_find(tokens, (HlTokenRange){at, whole.end}, ",");
        if (!is_declared_at(variables, at))
            g_string_append_printf(rest, "%s%s", !rest->len ? "" : ", ",
                                   hl_body_spell(r->body, (HlTokenRange){at, end}));
    }
    /* Only lists of bare names, on one line, are simple enough. */
    if (hl_token_find(tokens, whole, "=") < whole.end ||
        hl_token_find(tokens, whole, "*") < whole.end ||
        hl_token(tokens, whole.begin)->line != hl_token(tokens, whole.end - 1)->line)
        return;
    if (rest->len)
        hl_rewriter_replace_tokens(r, (HlTokenRange){first, whole.end}, rest->str);
    else
        hl_rewriter_remove(r, (HlTokenRange){whole.begin, whole.end + !r->body->is_fortran});
}

void hl_locals_undeclare(HlRewriter *r, const GPtrArray *variables)
{
    HL_EACH (const HlVariable, variable, variables)
        if (variable->token && hl_token_is(r->editor.tokens, variable->token, variable->name))
            undeclare(r, variables, variable->token);
}
