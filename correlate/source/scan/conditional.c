/* Follows #if, #else and #endif without knowing any macro's value. */
#include "correlate/source/scan/scan.h"

typedef struct {
    uint32_t tokens, pragmas; /* how many there were when this branch began */
    int balance;
    bool in_dead;  /* the whole `#if` is in a dead branch */
    bool decided;  /* an earlier branch was `#if 1` */
    bool lopsided; /* an earlier branch opened or closed something */
} Conditional;

static bool take_word(const char **text, const char *word)
{
    *text += strspn(*text, " \t");
    size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || hl_is_word_byte((*text)[length]))
        return false;
    *text += length;
    return true;
}

/* Whether the condition is that constant, alone or with the operator that it decides. */
static bool is_constant(const char *text, const char *digit, const char *word, const char *joiner)
{
    text += strspn(text, " \t(");
    if (!take_word(&text, digit) && !take_word(&text, word))
        return false;
    text += strspn(text, " \t)");
    return !*text || g_str_has_prefix(text, "/*") || g_str_has_prefix(text, "//") ||
           (g_str_has_prefix(text, joiner) && !strstr(text, "||"));
}

static void begin_branch(HlConditionals *state, const HlScan *scan, Conditional *open,
                         const char *condition)
{
    open->tokens = scan->syntax.tokens->len;
    open->pragmas = scan->syntax.pragmas->len;
    open->balance = state->balance;
    state->dead = open->in_dead || open->decided || is_constant(condition, "0", "false", "&&");
    open->decided |= is_constant(condition, "1", "true", "||");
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

void hl_conditionals_follow(HlConditionals *state, HlScan *scan, const char *directive,
                            bool dangling)
{
    if (!state->open)
        state->open = g_array_new(FALSE, FALSE, sizeof(Conditional));
    if (take_word(&directive, "if") || take_word(&directive, "ifdef") ||
        take_word(&directive, "ifndef")) {
        Conditional opened = {.in_dead = state->dead};
        begin_branch(state, scan, &opened, directive);
        g_array_append_val(state->open, opened);
        return;
    }
    if (!state->open->len)
        return;
    Conditional *open = &g_array_index(state->open, Conditional, state->open->len - 1);
    if (take_word(&directive, "endif")) {
        end_branch(state, scan, open, dangling);
        state->dead = open->in_dead;
        g_array_set_size(state->open, state->open->len - 1);
    } else if (take_word(&directive, "else") || take_word(&directive, "elif") ||
               take_word(&directive, "elifdef") || take_word(&directive, "elifndef")) {
        end_branch(state, scan, open, dangling);
        begin_branch(state, scan, open, directive);
    }
}

void hl_conditionals_clear(HlConditionals *state)
{
    g_clear_pointer(&state->open, g_array_unref);
}
