/* Finds the loops and procedures of Fortran, one statement at a time. */
#include "correlate/source/scan/fortran.h"

typedef struct {
    HlLoopSyntax *loop;
    uint32_t label; /* of the statement that ends it, or 0 */
} OpenLoop;

typedef struct {
    HlFunctionSyntax *function; /* NULL for a module, or a procedure in an interface */
    int interfaces;             /* how many were open around it */
} OpenUnit;

typedef struct {
    HlScan *scan;
    const GArray *tokens;
    HlFortranNames *names;
    GArray *loops, *units;
    int interfaces;
    uint32_t unit_begin; /* after the last outermost unit */
} Scanner;

static const OpenLoop *open_loop(const Scanner *scanner)
{
    guint count = scanner->loops->len;
    return count ? &g_array_index(scanner->loops, OpenLoop, count - 1) : NULL;
}

/* gfortran places a statement at or past the end of its line, so a loop takes in the margins. */
static HlLoopSyntax *begin_loop(Scanner *scanner, HlSourceLoopKind kind,
                                const HlFortranStatement *statement)
{
    HlLoopSyntax *loop =
        hl_scan_begin_loop(scanner->scan, kind, statement->begin, statement->keyword);
    uint32_t line = hl_token(scanner->tokens, statement->begin)->line;
    if (hl_token(scanner->tokens, statement->begin - 1)->end_line < line)
        loop->from = MIN(loop->from, hl_position(line, 1));
    return loop;
}

static void end_loop(Scanner *scanner, HlLoopSyntax *loop, uint32_t body_end, uint32_t end)
{
    loop->body.end = MAX(loop->body.begin, body_end);
    hl_scan_end_loop(scanner->scan, loop, end);
    if (hl_token(scanner->tokens, end + 1)->line != loop->loop.end_line)
        loop->to = hl_position(loop->loop.end_line, UINT32_MAX);
}

static void push_loop(Scanner *scanner, HlLoopSyntax *loop, uint32_t end, uint32_t label)
{
    OpenLoop open = {loop, label};
    loop->body.begin = end + 1;
    g_array_append_val(scanner->loops, open);
    scanner->scan->too_deep |= scanner->loops->len > HL_MAX_NESTING;
}

static void pop_loop(Scanner *scanner, uint32_t body_end, uint32_t end)
{
    end_loop(scanner, open_loop(scanner)->loop, body_end, end);
    g_array_set_size(scanner->loops, scanner->loops->len - 1);
}

static void split_do_header(const GArray *tokens, HlLoopSyntax *loop)
{
    uint32_t end = loop->header.end, first = hl_token_find(tokens, loop->header, ",");
    uint32_t second = hl_token_find(tokens, (HlTokenRange){first + 1, end}, ",");
    loop->init = (HlTokenRange){loop->header.begin, first};
    loop->condition = (HlTokenRange){MIN(first + 1, end), second};
    loop->step = (HlTokenRange){MIN(second + 1, end), end};
}

static void scan_do(Scanner *scanner, const HlFortranStatement *statement)
{
    const GArray *tokens = scanner->tokens;
    uint32_t at = statement->keyword + 1, label = hl_fortran_label(tokens, at);
    at += label != 0;
    at += hl_token_is(tokens, at, ",");
    if (hl_token_is(tokens, at + 1, "=") &&
        hl_token_find(tokens, (HlTokenRange){at, statement->end}, ",") == statement->end)
        return; /* `DO 10 I = 1.5` assigns to DO10I */
    HlLoopSyntax *loop = begin_loop(scanner, HL_SOURCE_DO, statement);
    if (at == statement->end) {
        loop->loop.kind = HL_SOURCE_WHILE;
    } else if (hl_token_is(tokens, at + 1, "=")) {
        loop->header = (HlTokenRange){at, statement->end};
        split_do_header(tokens, loop);
    } else {
        at += !hl_token_is(tokens, at, "(");
        if (at < statement->end)
            loop->header = hl_token_inside(tokens, at);
        if (hl_token_among(tokens, at - 1, " while dowhile ")) {
            loop->loop.kind = HL_SOURCE_WHILE;
            loop->condition = loop->header;
        }
    }
    push_loop(scanner, loop, statement->end, label);
}

static void scan_forall_or_where(Scanner *scanner, const HlFortranStatement *statement)
{
    uint32_t open = statement->keyword + 1, after = hl_token_skip(scanner->tokens, open);
    if (!hl_token_is(scanner->tokens, open, "("))
        return;
    HlLoopSyntax *loop = begin_loop(
        scanner, statement->kind == HL_FORTRAN_WHERE ? HL_SOURCE_ARRAY : HL_SOURCE_DO, statement);
    loop->header = hl_token_inside(scanner->tokens, open);
    loop->body.begin = after;
    if (after == statement->end)
        push_loop(scanner, loop, statement->end, 0);
    else
        end_loop(scanner, loop, statement->end, statement->end);
}

static void scan_action(Scanner *scanner, const HlFortranStatement *statement)
{
    const OpenLoop *around = open_loop(scanner);
    if (around && around->loop->loop.kind == HL_SOURCE_ARRAY)
        return; /* part of a `where` */
    HlFortranStatement action = *statement;
    if (statement->kind == HL_FORTRAN_IF && statement->keyword + 1 < statement->end)
        action = hl_fortran_statement(scanner->tokens,
                                      hl_token_skip(scanner->tokens, statement->keyword + 1));
    if (action.kind == HL_FORTRAN_FORALL || action.kind == HL_FORTRAN_WHERE) {
        scan_forall_or_where(scanner, &action);
    } else if (hl_fortran_assigns_array(scanner->names, &action) ||
               hl_fortran_calls_reduction(scanner->names,
                                          (HlTokenRange){statement->keyword, statement->end})) {
        HlLoopSyntax *loop = begin_loop(scanner, HL_SOURCE_ARRAY, statement);
        loop->body.begin = statement->keyword;
        end_loop(scanner, loop, statement->end, statement->end);
    }
}

/* Ends the loops that damaged text left open before the statement at `at`. */
static void abandon_loops(Scanner *scanner, uint32_t at)
{
    while (open_loop(scanner))
        pop_loop(scanner, at, at - 1);
}

static HlFunctionSyntax *begin_procedure(Scanner *scanner, const HlFortranStatement *statement)
{
    const HlToken *word = hl_token(scanner->tokens, statement->name);
    const char *written = hl_source_line(scanner->scan->source, word->line) + word->column - 1;
    g_autofree char *name =
        g_strndup(word->line == word->end_line ? written : word->text, strlen(word->text));
    HlFunctionSyntax *function =
        hl_scan_begin_function(scanner->scan, name, statement->name, statement->begin);
    if (hl_token_is(scanner->tokens, statement->name + 1, "("))
        function->parameters = hl_token_inside(scanner->tokens, statement->name + 1);
    function->body.begin = statement->end + 1;
    if (scanner->units->len)
        function->host = g_array_index(scanner->units, OpenUnit, scanner->units->len - 1).function;
    return function;
}

static void push_unit(Scanner *scanner, HlFunctionSyntax *function, const char *module)
{
    OpenUnit unit = {function, scanner->interfaces};
    g_array_append_val(scanner->units, unit);
    hl_fortran_names_enter(scanner->names, module);
    scanner->scan->too_deep |= scanner->units->len > HL_MAX_NESTING;
}

static void begin_unit(Scanner *scanner, const HlFortranStatement *statement)
{
    if (statement->kind == HL_FORTRAN_MODULE) {
        push_unit(scanner, NULL, hl_token(scanner->tokens, statement->name)->text);
    } else if (!scanner->interfaces) {
        abandon_loops(scanner, statement->begin);
        push_unit(scanner, begin_procedure(scanner, statement), NULL);
    } else if (statement->kind == HL_FORTRAN_PROCEDURE) {
        push_unit(scanner, NULL, NULL);
    }
}

static void pop_unit(Scanner *scanner, uint32_t body_end, uint32_t end)
{
    OpenUnit unit = g_array_index(scanner->units, OpenUnit, scanner->units->len - 1);
    g_array_set_size(scanner->units, scanner->units->len - 1);
    scanner->interfaces = unit.interfaces;
    if (unit.function) {
        unit.function->body.end = body_end;
        hl_scan_end_function(scanner->scan, unit.function, end);
    }
}

/* A main program needs no `program` statement; its `contains` or `end` gives it away. */
static void imply_program(Scanner *scanner)
{
    if (scanner->units->len)
        return;
    uint32_t begin = scanner->unit_begin;
    OpenUnit unit = {hl_scan_begin_function(scanner->scan, "main", begin, begin), 0};
    unit.function->body.begin = begin;
    g_array_append_val(scanner->units, unit);
}

static void end_unit(Scanner *scanner, const HlFortranStatement *statement)
{
    if (!scanner->interfaces)
        abandon_loops(scanner, statement->begin);
    imply_program(scanner);
    pop_unit(scanner, statement->begin, statement->end);
    hl_fortran_names_leave(scanner->names);
    if (!scanner->units->len)
        scanner->unit_begin = statement->end + 1;
}

static void scan_statement(Scanner *scanner, const HlFortranStatement *statement)
{
    hl_fortran_names_note(scanner->names, statement);
    switch (statement->kind) {
    case HL_FORTRAN_DO:
        scan_do(scanner, statement);
        break;
    case HL_FORTRAN_END_LOOP:
        if (open_loop(scanner))
            pop_loop(scanner, statement->begin, statement->end);
        break;
    case HL_FORTRAN_PROCEDURE:
    case HL_FORTRAN_MODULE_PROCEDURE:
    case HL_FORTRAN_MODULE:
        begin_unit(scanner, statement);
        break;
    case HL_FORTRAN_END_UNIT:
        end_unit(scanner, statement);
        break;
    case HL_FORTRAN_INTERFACE:
        scanner->interfaces++;
        break;
    case HL_FORTRAN_END_INTERFACE:
        scanner->interfaces -= scanner->interfaces > 0;
        break;
    case HL_FORTRAN_CONTAINS:
        imply_program(scanner);
        break;
    case HL_FORTRAN_DECLARATION:
        break;
    default:
        scan_action(scanner, statement);
    }
    while (statement->label && open_loop(scanner) && open_loop(scanner)->label == statement->label)
        pop_loop(scanner, statement->end + 1, statement->end);
}

void hl_fortran_find_all(HlScan *scan)
{
    const GArray *tokens = scan->syntax.tokens;
    g_autoptr(GArray) loops = g_array_new(FALSE, FALSE, sizeof(OpenLoop));
    g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(OpenUnit));
    Scanner scanner = {.scan = scan, .tokens = tokens, .loops = loops, .units = units};
    scanner.names = hl_fortran_names_new(tokens);
    for (uint32_t at = 0; at < tokens->len && !scan->too_deep;) {
        HlFortranStatement statement = hl_fortran_statement(tokens, at);
        scan_statement(&scanner, &statement);
        at = statement.end + 1;
    }
    abandon_loops(&scanner, tokens->len);
    while (units->len)
        pop_unit(&scanner, tokens->len, tokens->len);
    hl_fortran_names_free(scanner.names);
}
