/* For Fortran's automatic arrays and temporaries, which each cost a call of malloc and of free. */
#include "ccff/base/pattern.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/advice/proposal.h"
#include "correlate/source/scan/tokens.h"

#define LEAST_SHARE 0.1 /* of the loop's time */

static HlPattern declaration = {
    .source = "(?i)^\\s*(?:real|integer|logical|complex|double precision)\\b(?!.*allocatable)"};
static const HlConditionKind fits_stack = {
    HL_SAFETY_NEEDS_PROMISE,
    .words = "only if every automatic array and temporary of the file fits on the stack"};

static const char *first_line_of_statement(HlSource *source, uint32_t line)
{
    static HlPattern continued = {.source = "&\\s*(?:!.*)?$"};
    while (line > 1 && hl_match_string(&continued, hl_source_line(source, line - 1) ?: "", NULL))
        line--;
    return hl_source_line(source, line) ?: "";
}

/* A declaration takes time only if it is that of an automatic array. */
static bool has_time_in_declaration(const HlEvidence *e, const char *routine)
{
    uint64_t weight = 0;
    HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined)
        if (line->site.file == e->loop->site.file && line->function == routine &&
            hl_match_string(&declaration, first_line_of_statement(e->source, line->site.line),
                            NULL))
            weight += line->tally.weight;
    return 10 * weight >= e->loop->time.own.weight;
}

/* Whether a routine of the loop's own file allocates only where its text does not say so. */
static bool allocates_unseen(const HlEvidence *e, const char *routine)
{
    const GArray *tokens = hl_source_syntax(e->source)->tokens;
    if (!routine)
        return !hl_token_mentions(tokens, hl_loop_syntax(e->loop->source)->whole,
                                  " allocate deallocate ") &&
               !hl_token_mentions(tokens, (HlTokenRange){0, tokens->len}, " allocatable ");
    HL_EACH (const HlSourceFunction, function, hl_source_functions(e->source))
        if (!g_ascii_strcasecmp(function->name, routine))
            return has_time_in_declaration(e, routine) ||
                   !hl_token_mentions(tokens, hl_function_syntax(function)->whole,
                                      " allocate deallocate allocatable ");
    return false;
}

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    if (e->language != HL_LANGUAGE_FORTRAN || e->compiler != HL_COMPILER_GCC || !e->source_facts ||
        !e->loop->time.own.weight || HL_LAST_FLAG(e->options, "-fstack-arrays", "-Ofast"))
        return;
    double share = 0;
    const char *where = NULL;
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (hl_word_among(callee->name, " malloc free ") &&
            (p->for_trial || allocates_unseen(e, callee->through))) {
            share += (double)callee->tally.weight / (double)e->loop->time.own.weight;
            where = where ?: callee->through;
        }
    if (share < LEAST_SHARE)
        return;
    HlFix *fix = hl_propose_edit(p, "stack-arrays", 20,
                                 "%s allocates an automatic array or a temporary each time: add "
                                 "-fstack-arrays, or give that array a constant size",
                                 where ?: "the loop");
    fix->edits_source = false;
    hl_fix_add_flags(fix, e, "-fstack-arrays");
    HL_REQUIRE(fix, fits_stack, NULL);
    hl_proposal_saves(p, share);
}

const HlFixKind hl_fix_stack_arrays = {.propose = propose, .relieves = HL_ANY_LIMIT};
