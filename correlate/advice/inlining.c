#include "correlate/advice/inlining.h"

#include "ccff/base/pattern.h"
#include "correlate/advice/call_time.h"
#include "correlate/advice/callee_wait.h"
#include "correlate/advice/execution.h"
#include "correlate/input/run_facts.h"
#include "correlate/model/callee.h"
#include "correlate/model/names.h"
#include "correlate/source/patterns/body.h"
#include "correlate/source/source_cache.h"

enum {
    TINY_FUNCTION =
        30, /* instructions: so few that one load has most of the samples, even in the cache */
    MOST_MASKED_BLOCKS = 24,
};

static HlInliningObstacle by_words(const char *message)
{
    static struct {
        HlPattern pattern;
        HlInliningObstacle obstacle;
    } words[] = {
        {{.source = "noinline|function not inlinable|never inline"}, HL_INLINING_NOINLINE},
        {{.source = "body not available|definition is unavailable"}, HL_INLINING_ELSEWHERE},
        {{.source = "can be overwritten|interposable"}, HL_INLINING_INTERPOSABLE},
        {{.source = "recursive"}, HL_INLINING_RECURSIVE},
        {{.source =
              "too costly|would exceed|limit reached|growth|size would grow|too (?:large|big)"},
         HL_INLINING_LARGE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (hl_match_string(&words[i].pattern, message, NULL))
            return words[i].obstacle;
    return HL_INLINING_UNKNOWN;
}

/* The compiler's refusal to inline `callee` within the loop's lines, or NULL. */
static const HlNote *find_refusal(const HlEvidence *e, const char *callee)
{
    const HlLoop *loop = e->loop;
    const GPtrArray *notes = e->analysis->feedback.notes;
    for (guint i = hl_notes_from(notes, loop->site.file, loop->site.line); i < notes->len; i++) {
        const HlNote *note = notes->pdata[i];
        if (note->site.file != loop->site.file ||
            note->site.line > MAX(loop->end_line, loop->site.line))
            break;
        if (note->remark->topic == HL_TOPIC_INLINE && note->remark->kind == HL_KIND_MISSED &&
            hl_name_matches(note->remark->callee, callee) && by_words(note->remark->message))
            return note;
    }
    return NULL;
}

static bool says_noinline(const GArray *tokens, HlTokenRange range)
{
    for (uint32_t at = range.begin; at < range.end; at++) {
        g_autofree char *text = g_ascii_strdown(hl_token(tokens, at)->text, -1);
        if (strstr(text, "noinline") || strstr(text, "noipa"))
            return true;
    }
    return false;
}

static bool is_marked_noinline(const HlEvidence *e, HlSite declared)
{
    HlSource *source = hl_source_cache_source(e->analysis->sources, declared.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, declared.line) : NULL;
    if (!function)
        return false;
    const HlSyntax *syntax = hl_source_syntax(source);
    const HlTokenRange prefix = {hl_function_syntax(function)->whole.begin,
                                 hl_function_syntax(function)->parameters.begin};
    for (uint32_t at = prefix.begin; at < prefix.end; at++) {
        const HlMacro *macro = hl_token(syntax->tokens, at)->macro;
        if (macro && says_noinline(macro->tokens, macro->body))
            return true;
    }
    return says_noinline(syntax->tokens, prefix);
}

/* With -fPIC, the user's own functions are called through the PLT too. */
static bool is_surely_library(const HlEvidence *e, const HlBlocker *call)
{
    const HlLoopCallee *most = hl_call_time(e, call).most;
    return !HL_LAST_FLAG(e->options, "-fPIC", "-fpic") || hl_callee(call->name).is_math ||
           (most && most->routine && !most->through);
}

static HlInliningObstacle by_binary(const HlEvidence *e, const HlBlocker *call, HlSite *declared)
{
    const HlMachineFact *machine_fact = call->machine_fact;
    if (!machine_fact)
        return HL_INLINING_UNKNOWN;
    const HlCode *code = e->machine->code;
    const HlScope *callee = hl_called_function(e, machine_fact);
    if (!callee || g_str_has_suffix(callee->name, "@plt"))
        return is_surely_library(e, call) ? HL_INLINING_LIBRARY : HL_INLINING_UNKNOWN;
    *declared = hl_site(e->analysis->sources, &callee->declared);
    if (declared->file && declared->file->is_library)
        return HL_INLINING_SYSTEM;
    /* Of a function that a C++ header defines, the linker keeps any one unit's copy. */
    const bool is_elsewhere =
        callee->unit != code->function->unit &&
        (!callee->unit || e->language != HL_LANGUAGE_CXX ||
         declared->file == hl_site(e->analysis->sources, &callee->unit->source).file);
    return callee == code->function           ? HL_INLINING_RECURSIVE
           : is_marked_noinline(e, *declared) ? HL_INLINING_NOINLINE
           : is_elsewhere                     ? HL_INLINING_ELSEWHERE
                                              : HL_INLINING_UNKNOWN;
}

static bool calls_itself(const HlCode *code)
{
    HL_EACH_IN (const HlInstruction, instruction, code->instructions)
        if (instruction->flow == HL_FLOW_CALL && instruction->target &&
            hl_scope_function(hl_binary_locate(code->binary, instruction->target).scope) ==
                code->function)
            return true;
    return false;
}

static bool calls_others(const HlEvidence *e, const HlBlocker *call)
{
    HL_EACH_MACHINE_FACT (other, e, CALL)
        if (call->machine_fact && other->name != call->machine_fact->name &&
            !hl_callee(other->name).is_math)
            return true;
    return false;
}

static bool computes_with_reals(const HlCode *code)
{
    HL_EACH_IN (const HlInstruction, instruction, code->instructions)
        if (instruction->properties & HL_MAY_TRAP)
            return true;
    return false;
}

static bool writes_memory(const HlCode *code)
{
    for (uint32_t i = 0; i < code->instructions->len; i++)
        if (hl_code_may_write_memory(code, i))
            return true;
    return false;
}

static bool is_straight(const HlCode *code)
{
    HL_EACH_IN (const HlInstruction, instruction, code->instructions)
        if (hl_is_call(instruction) || instruction->block->successors->len > 1)
            return false;
    return true;
}

/* Whether the callee's own code has little of the call's time, and the loop would stay scalar. */
static bool only_passes_on(const HlEvidence *e, const HlBlocker *call, const HlCode *code)
{
    const HlCallTime time = hl_call_time(e, call);
    uint64_t own = 0;
    HL_EACH (const HlFunction, function, e->analysis->hotspots.functions)
        own += hl_name_matches(function->name, code->function->name) ? function->tally.weight : 0;
    bool keeps_calls = calls_others(e, call);
    HL_EACH_IN (const HlInstruction, instruction, code->instructions)
        keeps_calls |= instruction->flow == HL_FLOW_CALL &&
                       !hl_callee(instruction->callee).is_math && !instruction->block->dead_end;
    const bool stays_scalar =
        keeps_calls || hl_evidence_inner_loop(e) || HL_SOURCE_FACT(e, RECURRENCE);
    return !e->is_chosen && stays_scalar &&
           3 * (double)own < time.share * (double)e->loop->time.own.weight;
}

bool hl_call_picks_case(const HlEvidence *e, const HlBlocker *call)
{
    const HlLoopTime *time = &e->loop->time;
    const HlBody *body = hl_evidence_body(e);
    if (!body || hl_call_time(e, call).share < 0.5 || 2 * time->own.weight < time->total.weight)
        return false;
    HL_EACH_IN (const HlOccurrence, part, body->parts)
        if (part->node->kind == HL_NODE_NUMBER && part->node->value == 1 &&
            part->parent->kind == HL_NODE_CALL &&
            hl_body_spans_line(body, part->parent, call->site.line) &&
            hl_node_is_scalar(hl_child(part->parent, 1), HL_BASE_INTEGER))
            return true;
    return false;
}

/* Results that come back through a local's address go through memory, which inlining spares. */
static bool returns_through_locals(const HlEvidence *e, const HlBlocker *call)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlOccurrence *part = &g_array_index(body->parts, HlOccurrence, i);
        const HlVariable *local =
            part->node->kind == HL_NODE_ADDRESS ? hl_child(part->node, 0)->variable : NULL;
        if (local && local->storage == HL_STORAGE_INNER && part->parent->kind == HL_NODE_CALL &&
            hl_body_spans_line(body, part->parent, call->site.line))
            return true;
    }
    return false;
}

/* Whether much of a call's time is on the lines that open and close the callee, and so goes to
 * saving and restoring registers. */
static bool is_dear_to_enter(const HlEvidence *e, const HlScope *callee, HlCallTime time)
{
    const HlSite declared = hl_site(e->analysis->sources, &callee->declared);
    HlSource *source = hl_source_cache_source(e->analysis->sources, declared.file);
    const HlSourceFunction *function = source ? hl_source_function_at(source, declared.line) : NULL;
    if (!function || e->language == HL_LANGUAGE_FORTRAN)
        return false;
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlTokenRange body = hl_function_syntax(function)->body;
    const uint32_t first = hl_token(tokens, body.begin)->line,
                   last = hl_token(tokens, body.end - 1)->line;
    uint64_t weight = 0;
    HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined)
        if (line->site.file == declared.file && first != last &&
            ((line->site.line >= declared.line && line->site.line <= first) ||
             line->site.line == last))
            weight += line->tally.weight;
    return time.share > 0.5 && 5 * (double)weight > time.share * (double)e->loop->time.own.weight;
}

/* Whether the run spent less in a callee's counted loops than in the rest of it, as where its loops
 * only wrap a value around. */
static bool has_idle_loops(const HlEvidence *e, const HlScope *callee, HlCallTime time)
{
    uint64_t weight = 0;
    HL_EACH (const HlLoop, loop, e->analysis->loops)
        if (hl_scope_function(loop->scope) == callee &&
            !(loop->source && loop->source->kind == HL_SOURCE_WHILE))
            weight += loop->time.own.weight;
    return (double)weight < time.share * (double)e->loop->time.own.weight;
}

static bool has_lto(const HlBuildOptions *options)
{
    const char *last = HL_LAST_FLAG(options, "-flto", "-fno-lto");
    return last && g_str_has_prefix(last, "-flto");
}

/* Once no other unit can call a function, the compiler inlines it more readily in its own. */
static bool gains_from_lto(const HlEvidence *e, const HlScope *function, const HlScope *callee)
{
    HlBinary *binary = e->machine->code->binary;
    g_autoptr(HlCode) code = hl_code_decode(binary, function);
    return code && code->instructions->len && code->instructions->len <= HL_SMALL_FUNCTION &&
           (function->unit != callee->unit ||
            hl_binary_is_exported(binary, hl_code_instruction(code, 0)->address));
}

/* The part of the loop's own time in small functions that the callee calls in other units than the
 * loop's. */
static double share_in_other_files(const HlEvidence *e, const HlScope *callee)
{
    uint64_t weight = 0;
    HL_EACH (const HlFunction, function, e->analysis->hotspots.functions) {
        const HlScope *scope = function->scope;
        uint64_t own = 0;
        if (!scope || !scope->unit || function->image != e->loop->image || scope == callee ||
            scope->unit == e->loop->unit)
            continue;
        HL_EACH_IN (const HlInlinedLine, line, e->loop->time.inlined)
            own += line->function == function->name ? line->tally.weight : 0;
        weight += own && gains_from_lto(e, scope, callee) ? own : 0;
    }
    return (double)weight / (double)MAX(e->loop->time.own.weight, 1);
}

bool hl_call_spans_files(const HlEvidence *e, const HlBlocker *call)
{
    const HlScope *callee = hl_called_function(e, call->machine_fact);
    return callee && callee->unit && e->compiler_flags->lto && !has_lto(e->options) &&
           hl_call_time(e, call).share > 0.5 && share_in_other_files(e, callee) > 0.2;
}

/* What would make inlining impossible or useless, whatever the compiler's reason was. */
static HlInliningObstacle by_callee(const HlEvidence *e, const HlBlocker *call,
                                    HlInlining *inlining)
{
    const HlCallTime time = hl_call_time(e, call);
    const char *routine = hl_call_time_routine(time);
    /* A math function gets its vector version only once it is in the loop itself. */
    if (routine && !hl_callee(routine).is_math)
        return HL_INLINING_WRAPS;
    const HlScope *callee = hl_called_function(e, call->machine_fact);
    /* A function that ends in a jump to another leaves no frame. */
    if (callee && callee->unit && time.most && !routine && !hl_callee(time.most->name).is_math &&
        time.most->name != hl_name_plain(callee->name))
        return HL_INLINING_WRAPS;
    g_autoptr(HlCode) code =
        callee && callee->unit ? hl_code_decode(e->machine->code->binary, callee) : NULL;
    unsigned calls = 0;
    HL_EACH_MACHINE_FACT (other, e, CALL)
        calls += call->machine_fact && other->name == call->machine_fact->name;
    inlining->is_straight = code && is_straight(code) && computes_with_reals(code);
    inlining->is_long =
        code && (code->loops->len || calls > 2) && code->instructions->len > HL_SMALL_FUNCTION;
    if (code && calls_itself(code))
        return HL_INLINING_RECURSIVE;
    if (code && !e->is_chosen && hl_execution_is_side_call(e, call) && writes_memory(code) &&
        !hl_evidence_has_masks(e))
        return HL_INLINING_SELDOM;
    if (code && is_dear_to_enter(e, callee, time))
        return HL_INLINING_UNKNOWN;
    /* The time of its loops is their own, so this share is that of its straight code. */
    if (code && code->loops->len &&
        ((time.share < 1.0 / 3 && !has_idle_loops(e, callee, time)) || routine ||
         (code->instructions->len > HL_SMALL_FUNCTION &&
          (callee->unit == e->loop->unit || (!e->is_chosen && hl_call_picks_case(e, call))))))
        return HL_INLINING_HAS_LOOPS;
    /* Across files, inlining also tells the caller what the call leaves alone. A trial may find
     * more. */
    if (code && code->instructions->len > HL_SMALL_FUNCTION && callee->unit == e->loop->unit &&
        time.share && !e->is_chosen &&
        !(code->blocks->len <= MOST_MASKED_BLOCKS && returns_through_locals(e, call)) &&
        (HL_SOURCE_FACT(e, RECURRENCE) || HL_SOURCE_FACT(e, EARLY_EXIT) ||
         HL_SOURCE_FACT(e, UNCOUNTED) || code->blocks->len > MOST_MASKED_BLOCKS ||
         hl_evidence_inner_loop(e) || calls_others(e, call) || !computes_with_reals(code)))
        return HL_INLINING_LONG;
    /* Inlined, it would wait for the same load. */
    if (code && code->instructions->len > TINY_FUNCTION && time.share > 0.7 && !e->is_chosen &&
        hl_callee_wait(e, call).limit == HL_LIMIT_MEMORY)
        return HL_INLINING_LONG;
    if (code && only_passes_on(e, call, code))
        return HL_INLINING_WRAPS;
    return HL_INLINING_UNKNOWN;
}

/* Then the file is not what kept the callee apart. */
static bool is_linked_together(const HlEvidence *e, const HlBlocker *call)
{
    const HlScope *callee = hl_called_function(e, call->machine_fact);
    return callee && callee->unit && has_lto(e->options) &&
           (callee->unit->language == HL_LANGUAGE_FORTRAN) ==
               (e->language == HL_LANGUAGE_FORTRAN) &&
           has_lto(hl_analysis_options(e->analysis, callee->unit,
                                       hl_site(e->analysis->sources, &callee->unit->source).file));
}

HlInlining hl_inlining_of(const HlEvidence *e, const HlBlocker *call)
{
    HlInlining inlining = {.obstacle = HL_INLINING_NO_MATTER,
                           .name = call->name ? hl_name_plain(call->name) : NULL};
    if (e->language == HL_LANGUAGE_FORTRAN && call->name)
        inlining.name = call->others[0] ?: inlining.name;
    const HlCalleeKind kind = hl_callee_kind(call->name);
    if (!call->name || (kind != HL_CALLEE_OTHER && kind != HL_CALLEE_LOCK))
        return inlining;
    inlining.obstacle = by_callee(e, call, &inlining);
    if (inlining.obstacle)
        return inlining;
    inlining.refusal = find_refusal(e, call->name);
    inlining.obstacle = by_binary(e, call, &inlining.declared);
    if (!inlining.obstacle && inlining.refusal)
        inlining.obstacle = by_words(inlining.refusal->remark->message);
    if (inlining.obstacle == HL_INLINING_ELSEWHERE && is_linked_together(e, call))
        inlining.obstacle = HL_INLINING_LONG;
    return inlining;
}

const char *hl_inlining_if_own(const HlInlining *inlining, const char *remedy)
{
    return inlining->declared.file
               ? remedy
               : hl_intern_printf(
                     "if %s is your own, %s; if it is a library's, move the call out of the loop",
                     inlining->name, remedy);
}
