#include "correlate/join/stacks.h"

#include "correlate/input/images.h"
#include "correlate/input/run_facts.h"
#include "correlate/join/calls.h"
#include "correlate/join/cut_stacks.h"
#include "correlate/machine/code.h"
#include "correlate/model/callee.h"

/* Start-up, system calls and libraries cut some stacks in any program. */
#define MOST_SHORT_SHARE 0.3

static const HlCode *code_of(GHashTable *codes, HlBinary *binary, const HlScope *function)
{
    if (function && !g_hash_table_contains(codes, function))
        g_hash_table_insert(codes, (void *)function, hl_code_decode(binary, function));
    return g_hash_table_lookup(codes, function);
}

/* NULL for an indirect call, and for one into code without debug info. */
static const HlScope *target_of(HlBinary *binary, const HlInstruction *call)
{
    const HlScope *scope =
        call->target ? hl_scope_function(hl_binary_locate(binary, call->target).scope) : NULL;
    return scope && scope->unit ? scope : NULL;
}

/* A leaf in libm was reached by a math call, and one in another library by any other. */
static bool fits(const HlInstruction *call, bool in_libm)
{
    const HlCalleeKind kind = hl_callee_kind(call->callee);
    return !call->callee || in_libm == (kind >= HL_CALLEE_ROOT && kind <= HL_CALLEE_MIN_MAX);
}

static bool may_call(const HlCode *code, bool in_libm)
{
    for (guint i = 0; code && i < code->instructions->len; i++) {
        const HlInstruction *call = hl_code_instruction(code, i);
        if (hl_is_call(call) && (!in_libm || fits(call, true) || target_of(code->binary, call)))
            return true;
    }
    return !code;
}

/* The only call that can lead to `leaf`, which is NULL for a library's code. Copies of one call in
 * the source count as one. */
static const HlInstruction *only_call(GHashTable *codes, const HlCode *code, const HlScope *leaf,
                                      bool in_libm)
{
    const HlInstruction *only = NULL;
    HlLocation first = {0};
    for (guint i = 0; code && i < code->instructions->len; i++) {
        const HlInstruction *call = hl_code_instruction(code, i);
        if (!hl_is_call(call))
            continue;
        const HlScope *target = target_of(code->binary, call);
        if (target ? target != leaf && !may_call(code_of(codes, code->binary, target), in_libm)
                   : !leaf && !fits(call, in_libm))
            continue;
        const HlLocation at = hl_binary_locate(code->binary, call->address);
        if (target != leaf || !call->callee || call->flow == HL_FLOW_TAIL_CALL ||
            (only && (at.scope != first.scope || at.place.line != first.place.line)))
            return NULL;
        if (!only || (call->block->loop && !only->block->loop))
            only = call;
        first = at;
    }
    return only;
}

/* libc calls main through a pointer, so a stack that goes straight from libm to libc hides main. */
static const HlInstruction *
math_call_in_main(GHashTable *codes, const HlSampledAddresses *addresses, const HlImage **image)
{
    HL_EACH (const HlSampledAddress, sampled, addresses->list) {
        const HlScope *function = hl_scope_function(sampled->location.scope);
        if (function && function->unit && sampled->image->binary &&
            g_strv_contains((const char *[]){"main", "MAIN__", NULL},
                            function->symbol ?: function->name)) {
            *image = sampled->image;
            return only_call(codes, code_of(codes, sampled->image->binary, function), NULL, true);
        }
    }
    return NULL;
}

/* The call at a caller's address, if that is in the user's code. */
static const HlInstruction *call_at(GHashTable *codes, const HlSampledAddress *caller)
{
    HlBinary *binary = caller->image->binary;
    if (!binary || hl_address_is_library(caller))
        return NULL;
    const HlCode *code = code_of(codes, binary, hl_scope_function(caller->location.scope));
    uint32_t index;
    const HlInstruction *call = code && hl_code_find(code, caller->address, &index)
                                    ? hl_code_instruction(code, index)
                                    : NULL;
    return call && call->flow == HL_FLOW_CALL ? call : NULL;
}

/* The only tail call that can lead to `running`, which is NULL for a library's code. */
static const HlInstruction *only_tail_call(const HlCode *code, const HlScope *running)
{
    const HlInstruction *only = NULL;
    for (guint i = 0; code && i < code->instructions->len; i++) {
        const HlInstruction *call = hl_code_instruction(code, i);
        if (call->flow != HL_FLOW_TAIL_CALL)
            continue;
        if (!call->callee || target_of(code->binary, call) != running ||
            (only && (only->callee != call->callee ||
                      hl_binary_locate(code->binary, only->address).place.line !=
                          hl_binary_locate(code->binary, call->address).place.line)))
            return NULL;
        only = call;
    }
    return only;
}

static const HlInstruction *skipped_call(GHashTable *codes, const HlSampledAddress *callee,
                                         const HlSampledAddress *caller, bool is_unwound)
{
    const HlInstruction *call = call_at(codes, caller);
    if (!call || callee->image->module->kind != HL_MODULE_FILE)
        return NULL;
    HlBinary *binary = caller->image->binary;
    const HlScope *called = target_of(binary, call);
    const HlScope *running = hl_scope_function(callee->location.scope);
    if (callee->image != caller->image || (running && g_str_has_suffix(running->name, "@plt")))
        running = NULL;
    else if (!running || !running->unit)
        return NULL;
    if (!called || called == running)
        return NULL;
    const HlCode *code = code_of(codes, binary, called);
    return is_unwound ? only_tail_call(code, running)
                      : only_call(codes, code, running, hl_image_is_libm(callee->image));
}

static void set_callee(HlSampledAddress *sampled, const HlInstruction *call)
{
    sampled->callee = call->callee;
    sampled->calls_users_code = target_of(sampled->image->binary, call);
}

static HlSampledAddress *address_of_call(HlSampledAddresses *addresses, GHashTable *by_call,
                                         const HlImage *image, const HlInstruction *call)
{
    HlSampledAddress *sampled = g_hash_table_lookup(by_call, call);
    if (!sampled) {
        sampled = g_new0(HlSampledAddress, 1);
        sampled->image = image;
        sampled->address = call->address + call->length - 1;
        sampled->location = hl_binary_locate(image->binary, sampled->address);
        set_callee(sampled, call);
        g_hash_table_insert(by_call, (void *)call, sampled);
        g_ptr_array_add(addresses->list, sampled);
    }
    return sampled;
}

void hl_stacks_complete(HlSampledAddresses *addresses, const HlAnalysis *analysis)
{
    const HlProfile *profile = analysis->profile;
    if (!hl_profile_has_callers(profile))
        return;
    g_autoptr(GHashTable) codes =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hl_code_free);
    g_autoptr(GHashTable) by_call = g_hash_table_new(NULL, NULL);
    const bool is_unwound = !profile->has_stacks;
    const HlImage *program = NULL;
    const HlInstruction *in_main =
        !is_unwound && profile->threads == 1 ? math_call_in_main(codes, addresses, &program) : NULL;
    HL_EACH (const HlFrame, frame, profile->frames) {
        HlSampledAddress *caller = g_hash_table_lookup(addresses->by_frame, frame->caller);
        const HlSampledAddress *callee = g_hash_table_lookup(addresses->by_frame, frame);
        const HlInstruction *made = caller ? call_at(codes, caller) : NULL;
        if (made)
            set_callee(caller, made);
        if (!caller || (!is_unwound && !frame->samples))
            continue;
        const bool from_start =
            g_str_has_prefix(caller->image->name, "libc.") && hl_image_is_libm(callee->image);
        const HlImage *image = from_start ? program : caller->image;
        const HlInstruction *call =
            from_start ? in_main : skipped_call(codes, callee, caller, is_unwound);
        if (call && image)
            g_hash_table_insert(addresses->skipped, (void *)frame,
                                address_of_call(addresses, by_call, image, call));
    }
}

void hl_stack_of(const HlSampledAddresses *addresses, const HlFrame *leaf, GPtrArray *stack)
{
    g_ptr_array_set_size(stack, 0);
    for (const HlContinuation *part = &(HlContinuation){leaf, leaf}; part;
         part = g_hash_table_lookup(addresses->continued, part->leaf))
        for (const HlFrame *frame = part->frame; frame; frame = frame->caller) {
            g_ptr_array_add(stack, g_hash_table_lookup(addresses->by_frame, frame));
            HlSampledAddress *skipped = g_hash_table_lookup(addresses->skipped, frame);
            if (skipped)
                g_ptr_array_add(stack, skipped);
        }
}

static bool is_start(const HlScope *function)
{
    return function && g_strv_contains((const char *[]){"main", "MAIN__", "_QQmain", "start_thread",
                                                        "gomp_thread_start", "_dl_start", NULL},
                                       function->symbol ?: function->name);
}

bool hl_stack_is_cut(const HlSampledAddresses *addresses, const HlFrame *leaf)
{
    for (const HlContinuation *next; (next = g_hash_table_lookup(addresses->continued, leaf));)
        leaf = next->leaf;
    if (!leaf->is_cut)
        return false;
    for (const HlFrame *frame = leaf; frame; frame = frame->caller) {
        const HlSampledAddress *sampled = g_hash_table_lookup(addresses->by_frame, frame);
        if (is_start(hl_scope_function(sampled->location.scope)))
            return false;
    }
    return true;
}

/* Threads start in system libraries, which seldom have symbols: any caller there counts. */
static bool is_whole(const HlSampledAddresses *addresses, const HlFrame *leaf)
{
    bool is_caller = false;
    for (const HlFrame *frame = leaf; frame; frame = frame->caller) {
        const HlSampledAddress *sampled = g_hash_table_lookup(addresses->by_frame, frame);
        const HlScope *function = hl_scope_function(sampled->location.scope);
        const bool in_file = frame->module->kind == HL_MODULE_FILE;
        if (is_caller && in_file && (sampled->image->is_system || !function))
            return true;
        if (is_start(function))
            return true;
        is_caller |= in_file;
    }
    return !is_caller; /* no flag helps a stack that has no user code at all */
}

void hl_stacks_check(const HlAnalysis *analysis)
{
    if (!analysis->profile || !analysis->profile->has_stacks)
        return;
    HlTally cut = {0};
    HL_EACH (const HlFrame, leaf, analysis->profile->frames)
        if (leaf->samples && !is_whole(analysis->addresses, leaf))
            hl_tally_add(&cut, (HlTally){leaf->samples, leaf->weight});
    if (hl_share(analysis, cut) > MOST_SHORT_SHARE)
        hl_problem(analysis->problems, HL_PROBLEM_SHORT_STACKS,
                   "%.0f%% of the stacks end before main or a thread's start, so callers' totals "
                   "are too low; build with -fno-omit-frame-pointer",
                   100 * hl_share(analysis, cut));
}
