/* Fortran statements that do more than they show: temporary arrays, whole passes over an array, and
 * a call of the run-time library for each element. */
#include "correlate/advice/proposal.h"
#include "correlate/source/parse/tree.h"

#define REDUCTIONS " sum product maxval minval maxloc minloc norm2 dot_product count any all "

/* The statement that has most of a loop's time. */
typedef struct {
    const HlProposal *p;
    const GArray *tokens;
    HlTokenRange range;
    const HlSourceLoop *around; /* the do loop that repeats it; else NULL */
    double share;
} Statement;

static const char *text_at(const Statement *s, uint32_t at)
{
    return hl_token(s->tokens, at)->text;
}

/* A name with its arguments or subscripts. */
static const char *spell(const Statement *s, uint32_t at)
{
    g_autofree char *text =
        hl_token_spell(s->tokens, (HlTokenRange){at, hl_token_skip(s->tokens, at + 1)});
    return hl_intern(text);
}

/* The first reference to one of these functions from `at` on; else the statement's end. */
static uint32_t find_call(const Statement *s, uint32_t at, const char *names)
{
    while (at < s->range.end &&
           !(hl_token_among(s->tokens, at, names) && hl_token_is(s->tokens, at + 1, "(") &&
             !hl_token_is(s->tokens, at - 1, "%")))
        at++;
    return at;
}

static bool names(const Statement *s, HlTokenRange range, const char *name)
{
    for (uint32_t at = range.begin; at < range.end; at++)
        if (hl_token_is(s->tokens, at, name))
            return true;
    return false;
}

static bool advise(const Statement *s, const char *id, double part, const char *words)
{
    hl_propose_rewrite(s->p, id, "%s", words);
    hl_proposal_saves(s->p, s->share * part);
    return true;
}

static bool grows(const Statement *s)
{
    const uint32_t target = s->range.begin, value = target + 2;
    const char *name = text_at(s, target);
    if (!hl_token_is(s->tokens, target + 1, "=") || !s->around)
        return false;
    const uint32_t first = value + 1 + hl_token_is(s->tokens, value + 1, "/");
    if (hl_token_among(s->tokens, value, " [ ( (/ ") && hl_token_is(s->tokens, first, name) &&
        hl_token_is(s->tokens, first + 1, ","))
        return advise(s, "reserve", 1,
                      hl_intern_printf("each new element copies all of %s twice: allocate it once, "
                                       "or double its size when it is full, with move_alloc",
                                       name));
    return hl_token_is(s->tokens, value, "trim") && hl_token_is(s->tokens, value + 2, name) &&
           hl_token_is(s->tokens, value + 4, "//") &&
           advise(
               s, "keep-end", 1,
               hl_intern_printf("each piece scans, copies and pads all of %s: keep the length so "
                                "far in n, and assign the piece to %s(n + 1:n + k)",
                                name, name));
}

/* Whether the do loop changes none of the names in a range, as far as its text shows. */
static bool is_invariant(const Statement *s, HlTokenRange range)
{
    const HlTokenRange loop = hl_loop_syntax(s->around)->whole;
    if (names(s, loop, "call") || names(s, loop, "read"))
        return false;
    uint32_t indices_end = 0;
    for (uint32_t at = loop.begin; at < loop.end; at++) {
        if (hl_token_among(s->tokens, at, " concurrent doconcurrent forall associate "))
            indices_end = hl_token_skip(s->tokens, at + 1);
        uint32_t end = at + 1;
        while (hl_token_among(s->tokens, end, " ( % "))
            end = hl_token_skip(s->tokens, end + hl_token_is(s->tokens, end, "%"));
        const bool is_keyword = at >= indices_end && hl_token_among(s->tokens, at - 1, " , ( ");
        if (hl_token(s->tokens, at)->kind == HL_TOKEN_WORD && !is_keyword &&
            hl_token_among(s->tokens, end, " = => ") && names(s, range, text_at(s, at)))
            return false;
    }
    return true;
}

static bool repeats_reduction(const Statement *s)
{
    const uint32_t at = find_call(s, s->range.begin, REDUCTIONS);
    if (!s->around || at == s->range.end || find_call(s, at + 1, REDUCTIONS) < s->range.end)
        return false;
    const HlTokenRange arguments = hl_token_inside(s->tokens, at + 1);
    if (is_invariant(s, arguments))
        return advise(s, "hoist-reduction", 1,
                      hl_intern_printf("%s goes through the same elements in every iteration: "
                                       "compute it once, before the loop at line %u",
                                       spell(s, at), s->around->line));
    /* sum(a(1:i)) */
    const char *counter = text_at(s, hl_loop_syntax(s->around)->init.begin);
    const HlTokenRange before = {arguments.begin, arguments.end - 2};
    return s->around->kind == HL_SOURCE_DO &&
           hl_token_among(s->tokens, at, " sum product maxval minval ") &&
           hl_token_is(s->tokens, before.end - 1, ":") &&
           hl_token_is(s->tokens, before.end, counter) && is_invariant(s, before) &&
           advise(s, "running-sum", 1,
                  hl_intern_printf("%s starts from the first element for each %s: keep its value "
                                   "from the iteration before, and take in only the new element",
                                   spell(s, at), counter));
}

static bool builds_array(const Statement *s)
{
    static const struct {
        const char *functions, *remedy;
    } rows[] = {
        {" cshift eoshift ",
         "use array sections for the interior, and give the edges statements of their own"},
        {" spread ", "write do loops that index the smaller array"},
        {" pack ", "give the test as mask= to the reduction, or write a do loop with an if"},
        {" reshape unpack ", "write do loops that index the original"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const uint32_t at = find_call(s, s->range.begin, rows[i].functions);
        if (at < s->range.end)
            return advise(s, "avoid-temporary", 0.8,
                          hl_intern_printf("%s fills a temporary array each time: %s", spell(s, at),
                                           rows[i].remedy));
    }
    return false;
}

static bool scales_norm(const Statement *s)
{
    return find_call(s, s->range.begin, " norm2 ") < s->range.end &&
           advise(s, "plain-norm", 0.6,
                  "norm2 rescales each element with a division, lest it overflow: write "
                  "sqrt(sum(x**2)), or compare sum(x**2) with the square of a bound. This changes "
                  "rounding");
}

/* sum(a, dim=2) */
static bool reduces_across_columns(const Statement *s)
{
    const uint32_t at = find_call(s, s->range.begin, " sum product maxval minval ");
    if (at == s->range.end || !HL_MACHINE_FACT(s->p->e, STRIDED_ACCESS))
        return false;
    const uint32_t last = hl_token_inside(s->tokens, at + 1).end - 1;
    return hl_token_among(s->tokens, last, " 2 3 4 ") &&
           (hl_token_is(s->tokens, last - 1, ",") || hl_token_is(s->tokens, last - 2, "dim")) &&
           advise(s, "whole-columns", 0.7,
                  hl_intern_printf("%s walks across the columns for each element of its result: "
                                   "write a do loop over dimension %s that takes in a whole column "
                                   "at a time",
                                   spell(s, at), text_at(s, last)));
}

/* By the control list after write or read. A format is its second item, unless that has a name. */
static bool is_unformatted(const Statement *s)
{
    if (!hl_token_is(s->tokens, s->range.begin + 1, "("))
        return false;
    const HlTokenRange list = hl_token_inside(s->tokens, s->range.begin + 1);
    const uint32_t comma = hl_token_find(s->tokens, list, ",");
    return !names(s, list, "fmt") && !names(s, list, "nml") &&
           (comma >= list.end || hl_token_is(s->tokens, comma + 2, "="));
}

/* With a format, the time goes to converting each number, however many a statement takes. */
static bool transfers_elements(const Statement *s)
{
    return hl_token_among(s->tokens, s->range.begin, " write read ") && is_unformatted(s) &&
           !names(s, s->range, ":") && s->around == s->p->e->loop->source &&
           hl_loop_syntax(s->around)->body.end <= s->range.end + 1 &&
           hl_loop_syntax(s->around)->body.begin == s->range.begin &&
           advise(s, "whole-transfer", 0.6,
                  hl_intern_printf("each %s statement locks and sets up the unit: transfer a whole "
                                   "array or section with one, if the file's records allow it",
                                   text_at(s, s->range.begin)));
}

/* call f(a(i, :)) */
static bool packs_argument(const Statement *s)
{
    if (!hl_evidence_calls(s->p->e, "malloc") && !hl_evidence_calls(s->p->e, "internal_pack"))
        return false;
    for (uint32_t at = s->range.begin + 2; at < s->range.end; at++) {
        if (!hl_token_is(s->tokens, s->range.begin, "call") ||
            !hl_token_is(s->tokens, at + 1, "(") || !hl_token_among(s->tokens, at - 1, " ( , "))
            continue;
        const HlTokenRange subscripts = hl_token_inside(s->tokens, at + 1);
        if (hl_token_find(s->tokens, subscripts, ",") < hl_token_find(s->tokens, subscripts, ":") &&
            hl_token_find(s->tokens, subscripts, ":") < subscripts.end)
            return advise(
                s, "avoid-temporary", 0.8,
                hl_intern_printf("%s is not contiguous, so it is copied for each call: "
                                 "declare the dummy argument with (:), or store the array "
                                 "with that dimension first",
                                 spell(s, at)));
    }
    return false;
}

static bool allocates_unseen(const Statement *s)
{
    const HlLoopTime *time = &s->p->e->loop->time;
    uint64_t weight = 0;
    HL_EACH_IN (const HlLoopCallee, callee, time->callees)
        if (!callee->through && hl_word_among(callee->name, " malloc free realloc "))
            weight += callee->tally.weight;
    const double part = (double)weight / (double)time->own.weight;
    return part >= 0.2 &&
           advise(
               s, "avoid-temporary", MIN(2 * part, 0.8),
               hl_intern_printf("line %u allocates a temporary array each time, for an expression "
                                "or a function's result: give those a size that is a constant, "
                                "or write do loops",
                                hl_token(s->tokens, s->range.begin)->line));
}

/* False unless one statement has most of the time. */
static bool find_statement(Statement *s)
{
    const HlLoop *loop = s->p->e->loop;
    const HlLoopSyntax *syntax = hl_loop_syntax(loop->source);
    const bool is_statement = loop->source->kind == HL_SOURCE_ARRAY;
    s->around = is_statement ? loop->source->parent : loop->source;
    for (uint32_t at = syntax->body.begin; at < syntax->body.end; at = s->range.end + 1) {
        s->range = (HlTokenRange){at, at};
        while (s->range.end < syntax->body.end &&
               hl_token(s->tokens, s->range.end)->kind != HL_TOKEN_END)
            s->range.end++;
        uint64_t weight = 0;
        HL_EACH_IN (const HlLoopLine, line, loop->time.lines)
            if (s->range.end > at && line->line >= hl_token(s->tokens, at)->line &&
                line->line <= hl_token(s->tokens, s->range.end - 1)->end_line)
                weight += line->tally.weight;
        s->share = (double)weight / (double)loop->time.own.weight;
        if (s->share > 0.5)
            return true;
    }
    return false;
}

static void propose(const HlProposal *p)
{
    static bool (*const finders[])(const Statement *) = {
        grows,       builds_array,       repeats_reduction,      packs_argument,
        scales_norm, transfers_elements, reduces_across_columns, allocates_unseen};
    const HlEvidence *e = p->e;
    if (p->for_trial || e->language != HL_LANGUAGE_FORTRAN || !e->source_facts ||
        !e->loop->time.own.weight ||
        (e->machine && hl_evidence_is_outer(e) && e->loop->source->kind != HL_SOURCE_ARRAY))
        return;
    Statement statement = {p, hl_source_syntax(e->source)->tokens, .around = NULL};
    if (!find_statement(&statement))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(finders) && !finders[i](&statement);)
        i++;
}

const HlFixKind hl_fix_fortran_idiom = {.propose = propose, .relieves = HL_ANY_LIMIT};
