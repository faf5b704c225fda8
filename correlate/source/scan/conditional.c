/* Follows #if, #else and #endif, and decides which branches were compiled. */
#include "ccff/base/pattern.h"
#include "correlate/source/scan/preprocessor.h"

#define MAX_DEPTH_WITH_LINES 32 /* each level reads its lines again */

typedef struct {
    uint32_t tokens, pragmas; /* how many there were when this branch began */
    int balance;
    bool in_dead, in_doubtful; /* the state around the whole `#if` */
    bool has_code;             /* some branch has */
    bool decided;              /* an earlier branch was taken, and no later one is */
    bool is_doubtful;          /* an earlier condition was not certain */
    bool lopsided;             /* an earlier branch opened or closed something */
} Conditional;

static const HlCodeLines *code_lines(const HlConditionals *state,
                                     const HlPreprocessor *preprocessor)
{
    GHashTable *table = preprocessor->compilation ? preprocessor->compilation->code_lines : NULL;
    return table && state->open->len < MAX_DEPTH_WITH_LINES
               ? g_hash_table_lookup(table, hl_source_name(state->file))
               : NULL;
}

/* Whether a line after `line` has code, up to the end of its branch or of all that follow. */
static bool has_code(const HlSource *file, const HlCodeLines *lines, uint32_t line, bool to_endif)
{
    const char *text;
    for (int depth = 0;
         lines && ++line < lines->has_code->len && (text = hl_source_line(file, line));) {
        text += strspn(text, " \t");
        if (*text != '#') {
            if (g_array_index(lines->has_code, bool, line))
                return true;
            continue;
        }
        text += 1 + strspn(text + 1, " \t");
        depth += g_str_has_prefix(text, "if") - g_str_has_prefix(text, "endif");
        if (depth < 0 || (!depth && !to_endif && g_str_has_prefix(text, "el")))
            break;
    }
    return false;
}

/* The macro of `#ifndef NAME`, if the next line defines it as no command would. */
static const char *guard_of(const HlSource *file, const GArray *tokens, HlTokenRange directive)
{
    static HlPattern definition = {
        .source = "^\\s*#\\s*define\\s+(\\w+(?=\\s*(?:/[/*]|$))|\\w*(?:_H|INCLUDED)\\w*)"};
    const uint32_t last = directive.end - 1 - hl_token_is(tokens, directive.end - 1, ")");
    if (!hl_token_is(tokens, directive.begin, "ifndef") &&
        !(hl_token_is(tokens, directive.begin + 1, "!") &&
          hl_token_is(tokens, directive.begin + 2, "defined") && last <= directive.begin + 4))
        return NULL;
    const HlToken *name = hl_token(tokens, last);
    const char *next = hl_source_line(file, name->line + 1);
    HlMatch match;
    return next && hl_match_string(&definition, next, &match) &&
                   strlen(name->text) == match.group[1].length &&
                   !strncmp(name->text, match.group[1].start, match.group[1].length)
               ? name->text
               : NULL;
}

static void begin_branch(HlConditionals *state, const HlPreprocessor *preprocessor,
                         Conditional *open, const GArray *tokens, HlTokenRange directive)
{
    const HlScan *scan = preprocessor->scan;
    open->tokens = scan->syntax.tokens->len;
    open->pragmas = scan->syntax.pragmas->len;
    open->balance = state->balance;
    state->dead = true;
    state->is_doubtful = open->in_doubtful;
    if (open->in_dead)
        return;
    const HlCodeLines *lines = code_lines(state, preprocessor);
    const bool is_own = state->file == scan->source;
    HlTruth truth =
        open->decided ? (HlTruth){0, true} : hl_c_condition(preprocessor, tokens, directive);
    truth.is_certain |= truth.value && guard_of(state->file, tokens, directive);
    /* Of a header that several units include, the code may be another's. */
    if (open->has_code && (is_own || !truth.is_certain || open->is_doubtful)) {
        state->dead =
            !has_code(state->file, lines, hl_token(tokens, directive.begin)->line, false) ||
            (open->decided && !is_own);
        open->decided |= !state->dead;
        open->is_doubtful = true;
        return;
    }
    const bool is_surely_false = truth.is_certain && !truth.value && !open->decided;
    open->is_doubtful |= !truth.is_certain;
    if (is_own && !truth.is_certain && !(lines && lines->is_whole)) {
        state->dead = false;
    } else {
        state->dead = !truth.value;
        open->decided |= truth.value != 0;
    }
    state->is_doubtful = (open->in_doubtful || open->is_doubtful) && !is_surely_false;
}

static void end_branch(HlConditionals *state, HlScan *scan, Conditional *open, bool dangling)
{
    bool lopsided =
        state->balance != open->balance || (dangling && scan->syntax.tokens->len > open->tokens);
    if (lopsided && open->lopsided) {
        g_array_set_size(scan->syntax.tokens, open->tokens);
        g_array_set_size(scan->syntax.pragmas, open->pragmas);
        state->balance = open->balance;
    }
    open->lopsided |= lopsided;
}

void hl_conditionals_follow(HlConditionals *state, const HlPreprocessor *preprocessor,
                            const GArray *tokens, HlTokenRange directive, bool dangling)
{
    if (hl_token_among(tokens, directive.begin, " if ifdef ifndef ")) {
        if (!state->open) {
            state->open = g_array_new(FALSE, FALSE, sizeof(Conditional));
            state->guard = guard_of(state->file, tokens, directive);
        }
        Conditional opened = {.in_dead = state->dead, .in_doubtful = state->is_doubtful};
        opened.has_code = !state->dead && has_code(state->file, code_lines(state, preprocessor),
                                                   hl_token(tokens, directive.begin)->line, true);
        begin_branch(state, preprocessor, &opened, tokens, directive);
        g_array_append_val(state->open, opened);
        return;
    }
    if (!state->open || !state->open->len)
        return;
    Conditional *open = &g_array_index(state->open, Conditional, state->open->len - 1);
    if (hl_token_is(tokens, directive.begin, "endif")) {
        end_branch(state, preprocessor->scan, open, dangling);
        state->dead = open->in_dead;
        state->is_doubtful = open->in_doubtful;
        g_array_set_size(state->open, state->open->len - 1);
    } else if (hl_token_among(tokens, directive.begin, " else elif elifdef elifndef ")) {
        state->has_more |= state->open->len == 1;
        end_branch(state, preprocessor->scan, open, dangling);
        begin_branch(state, preprocessor, open, tokens, directive);
    }
}

void hl_conditionals_clear(HlConditionals *state)
{
    g_clear_pointer(&state->open, g_array_unref);
}
