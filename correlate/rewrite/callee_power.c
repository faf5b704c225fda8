/* Cheaper forms of pow in a function that the loop calls or inlines. Such a function has no tree,
 * so the edits keep to the call's name and to a literal beside it. */
#include <math.h>

#include "correlate/advice/call_time.h"
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/editor.h"
#include "correlate/source/source_cache.h"

#define LEAST_SHARE 0.1
#define MAX_EXPONENT 64

typedef enum {
    PRODUCT,
    ROOT,
    EXPONENTIAL,
    FORM_COUNT,
} Form;

typedef struct {
    const HlFile *file;
    HlSource *source;
    const GArray *tokens;
    GArray *edits;
    GString *words;  /* the powers, as they are written */
    unsigned *forms; /* a bit for each Form that they take */
} Search;

static const HlToken *token_at(const Search *s, uint32_t at)
{
    return hl_token(s->tokens, at);
}

/* A number with any sign and parentheses. */
static bool read_literal(const Search *s, HlTokenRange range, double *value)
{
    if (hl_token_is(s->tokens, range.begin, "(") &&
        token_at(s, range.begin)->match + 1 == range.end)
        range = hl_token_inside(s->tokens, range.begin);
    const bool is_negative = hl_token_is(s->tokens, range.begin, "-");
    const HlToken *number = token_at(s, range.begin + is_negative);
    if (range.begin + is_negative + 1 != range.end || number->kind != HL_TOKEN_NUMBER ||
        strpbrk(number->text, "xX'"))
        return false;
    g_autofree char *text = g_strdelimit(g_strdup(number->text), "dD", 'e');
    *value = g_ascii_strtod(text, NULL) * (is_negative ? -1 : 1);
    return true;
}

/* The exponent in halves; 0 unless it is a whole number of them that stays a call. */
static int halves_of(const Search *s, HlTokenRange exponent)
{
    double value;
    return read_literal(s, exponent, &value) && 2 * value == floor(2 * value) &&
                   fabs(value) <= MAX_EXPONENT && (value != floor(value) || value > 2 || value < -1)
               ? (int)(2 * value)
               : 0;
}

static bool is_editable(const Search *s, HlTokenRange range)
{
    const HlToken *first = token_at(s, range.begin), *last = token_at(s, range.end - 1);
    return first->line && first->line == last->end_line && !first->macro;
}

static void replace(const Search *s, uint32_t first, uint32_t last, const char *text)
{
    hl_edits_add(s->edits, hl_edit_replace(s->file, token_at(s, first), token_at(s, last), text));
}

static void name_power(const Search *s, HlTokenRange whole, Form form)
{
    *s->forms |= 1u << form;
    g_autofree char *text = hl_token_spell(s->tokens, whole);
    if (!strstr(s->words->str, text))
        hl_list_append(s->words, text);
}

/* Its logarithm is then worked out by the compiler. */
static bool is_fixed_base(const Search *s, HlTokenRange base)
{
    double value;
    if (read_literal(s, base, &value))
        return value > 0 && value != 2 && value != 10; /* whose whole powers are exact */
    return base.begin + 1 == base.end && hl_token_is(s->tokens, base.begin, "M_E");
}

static void rewrite_call(const Search *s, uint32_t name)
{
    const HlTokenRange arguments = hl_token_inside(s->tokens, name + 1);
    const uint32_t comma = hl_token_find(s->tokens, arguments, ",");
    const bool is_std = hl_token_is(s->tokens, name - 1, "::");
    const HlTokenRange whole = {name - (is_std ? 1 + hl_token_is(s->tokens, name - 2, "std") : 0),
                                arguments.end + 1};
    const int halves = halves_of(s, (HlTokenRange){comma + 1, arguments.end});
    const char *suffix = hl_token_is(s->tokens, name, "powf") ? "f" : "";
    const HlTokenRange base = {arguments.begin, comma};
    if (!(halves || is_fixed_base(s, base)) || !is_editable(s, whole) || token_at(s, name)->macro ||
        hl_token_among(s->tokens, whole.begin - 1, " . -> ") ||
        (is_std && !hl_token_is(s->tokens, name - 2, "std")))
        return;
    name_power(s, whole, !halves ? EXPONENTIAL : halves % 2 ? ROOT : PRODUCT);
    if (!halves) {
        g_autofree char *number = hl_token_spell(s->tokens, base);
        replace(
            s, whole.begin, comma,
            hl_intern_printf("__builtin_exp%s(__builtin_log%s(%s) * (", suffix, suffix, number));
        replace(s, arguments.end, arguments.end, "))");
        return;
    }
    const char *root = hl_intern_printf("__builtin_sqrt%s", suffix),
               *power = hl_intern_printf("__builtin_powi%s", suffix);
    replace(s, whole.begin, name,
            halves == 1  ? root
            : halves % 2 ? hl_intern_printf("%s(%s", power, root)
                         : power);
    replace(s, comma, arguments.end,
            halves == 1  ? ")"
            : halves % 2 ? hl_intern_printf("), %d)", halves)
                         : hl_intern_printf(", %d)", halves / 2));
}

/* Where the name, element or parenthesis that ends before a token begins. */
static uint32_t start_of_primary(const Search *s, uint32_t end)
{
    uint32_t at = end - 1;
    if (token_at(s, at)->kind == HL_TOKEN_CLOSE) {
        at = token_at(s, at)->match;
        at -= token_at(s, at - 1)->kind == HL_TOKEN_WORD;
    }
    return hl_token_is(s->tokens, at - 1, "%") ? start_of_primary(s, at - 1) : at;
}

static void rewrite_operator(const Search *s, uint32_t at)
{
    const HlTokenRange exponent = {at + 1, hl_token_skip(s->tokens, at + 1)},
                       whole = {start_of_primary(s, at), exponent.end};
    const int halves = halves_of(s, exponent);
    const HlToken *number = token_at(s, exponent.end - 1 - (exponent.end > at + 2));
    if (!halves || !is_editable(s, whole) || !strpbrk(number->text, ".dDeE") ||
        token_at(s, at - 1)->kind == HL_TOKEN_NUMBER || hl_token_is(s->tokens, whole.end, "**") ||
        hl_token_is(s->tokens, whole.begin - 1, "**"))
        return;
    name_power(s, whole, halves % 2 ? ROOT : PRODUCT);
    const int whole_exponent = halves % 2 ? halves : halves / 2;
    const char *power =
        halves == 1 ? "" : hl_intern_printf(halves < 0 ? "**(%d)" : "**%d", whole_exponent);
    /* The base may be an integer, or have less precision. A 1 of the exponent's kind converts it.
     */
    const char *kind = strchr(number->text, '_') ?: strpbrk(number->text, "dD") ? "d0" : "";
    hl_edits_add(s->edits,
                 (HlEdit){s->file, token_at(s, whole.begin)->line, token_at(s, whole.begin)->column,
                          0, hl_intern_printf("%s(1.%s*", halves % 2 ? "sqrt" : "", kind)});
    replace(s, at, exponent.end - 1, hl_intern_printf(")%s", power));
}

static void search_line(const Search *s, uint32_t line)
{
    const HlSourceFunction *function = hl_source_function_at(s->source, line);
    const HlTokenRange body = function ? hl_function_syntax(function)->body : (HlTokenRange){0};
    for (uint32_t at = body.begin; at + 1 < body.end; at++) {
        if (token_at(s, at)->line != line)
            continue;
        if (hl_source_language(s->source) == HL_LANGUAGE_FORTRAN) {
            if (hl_token_is(s->tokens, at, "**"))
                rewrite_operator(s, at);
        } else if (hl_token_among(s->tokens, at, " pow powf ") &&
                   hl_token_is(s->tokens, at + 1, "(")) {
            rewrite_call(s, at);
        }
    }
}

static const char *form_words(const HlEvidence *e, unsigned forms)
{
    const char *const words[FORM_COUNT] = {
        [PRODUCT] = e->language == HL_LANGUAGE_FORTRAN ? "an integer exponent"
                                                       : "__builtin_powi (which only multiplies)",
        [ROOT] = "sqrt",
        [EXPONENTIAL] = "exp"};
    g_autoptr(GString) list = g_string_new(NULL);
    for (Form form = 0; form < FORM_COUNT; form++)
        if (forms >> form & 1)
            g_string_append_printf(list, "%s%s", list->len ? " or " : "", words[form]);
    return hl_intern(list->str);
}

/* A function that ends in the call of pow leaves no frame, so its line lacks that time. */
static bool ends_in_power(const HlEvidence *e)
{
    HL_EACH_IN (const HlLoopCallee, callee, e->loop->time.callees)
        if (!callee->through && hl_word_among(callee->name, " pow powf ** "))
            return !hl_evidence_calls(e, "pow");
    return false;
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind special_values = {HL_SAFETY_CHANGES_ROUNDING, .rounds = true,
                                                   .words = "differs for -0 and minus infinity"};
    const HlEvidence *e = p->e;
    const double in_powers = hl_share_in_routines(e, " pow powf ");
    if (in_powers < LEAST_SHARE ||
        (e->language != HL_LANGUAGE_FORTRAN && e->compiler != HL_COMPILER_GCC &&
         e->compiler != HL_COMPILER_CLANG))
        return;
    g_autoptr(GArray) edits = g_array_new(true, false, sizeof(HlEdit));
    g_autoptr(GString) words = g_string_new(NULL), places = g_string_new(NULL);
    double in_lines = 0;
    unsigned forms = 0;
    bool can_edit = true;
    const bool is_tail = ends_in_power(e);
    HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined) {
        const double share = (double)line->tally.weight / (double)MAX(e->loop->time.own.weight, 1);
        HlSource *source = hl_source_cache_source(e->analysis->sources, line->site.file);
        if (!source || (share < LEAST_SHARE / 4 && !is_tail) ||
            (source == e->source && e->loop->source && line->site.line >= e->loop->source->line &&
             line->site.line <= e->loop->source->end_line))
            continue;
        const guint before = edits->len;
        search_line(&(Search){line->site.file, source, hl_source_syntax(source)->tokens, edits,
                              words, &forms},
                    line->site.line);
        if (edits->len == before)
            continue;
        in_lines += is_tail ? in_powers : share;
        /* A trial compiles only the loop's own unit. */
        can_edit &= (source == e->source || hl_evidence_calls(e, "pow")) &&
                    hl_editor_lines_fit(
                        &(HlEditor){.e = e, .file = line->site.file, .source = source}, edits);
        hl_list_append(places, hl_intern_printf("%s:%u", line->site.file->name, line->site.line));
    }
    if (in_lines < LEAST_SHARE || (p->for_trial && !can_edit))
        return;
    HlFix *fix = hl_propose_edit(p, "callee-power", 1, "at %s, write %s with %s", places->str,
                                 words->str, form_words(e, forms));
    HL_REQUIRE(fix, hl_changes_rounding, NULL);
    if (forms >> ROOT & 1)
        HL_REQUIRE(fix, special_values, NULL);
    fix->is_manual = !can_edit;
    if (can_edit)
        g_array_append_vals(fix->edits, edits->data, edits->len);
    hl_proposal_saves(p, fmin(in_lines, in_powers) / (forms == 1u << EXPONENTIAL ? 2 : 1));
}

const HlFixKind hl_fix_callee_power = {.propose = propose, .relieves = HL_ANY_LIMIT};
