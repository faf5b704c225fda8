/* The callers of an interrupted thread. They are found in place, so no copy of its stack is ever
 * written. */
#include "correlate/record/sampler/sampler.h"

enum {
    MAX_FRAME_SIZE = 1 << 28, /* Fortran puts large arrays on the stack */
    WORDS_BELOW = 8, /* registers are saved just under the return address, and read in any order */
    RED_ZONE = 128,  /* bytes below the stack pointer, where a leaf function may spill */
    SCAN_PAUSE = 50, /* samples without a search for callers' mappings, after one failed */
};

/* The linker's names for the bounds of this library's code. */
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static HL_THREAD_LOCAL unsigned scan_pause;

typedef struct {
    uint64_t words[HL_SNAPSHOT_WORDS];
    uint64_t start, end;
    uint64_t lowest; /* the interrupted stack pointer */
} Window;

static HlFrameState state_of(const ucontext_t *context)
{
    const mcontext_t *machine = &context->uc_mcontext;
    HlFrameState state = {.known = ((uint64_t)1 << HL_DWARF_REGISTERS) - 1};
#if defined(__x86_64__)
    static const uint8_t slots[HL_DWARF_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (unsigned i = 0; i < HL_DWARF_REGISTERS; i++)
        state.values[i] = (uint64_t)machine->gregs[slots[i]];
#elif defined(__aarch64__)
    for (unsigned i = 0; i < HL_DWARF_SP; i++)
        state.values[i] = machine->regs[i];
    state.values[HL_DWARF_SP] = machine->sp;
#else
#error "The built-in sampler knows x86-64 and AArch64."
#endif
    state.pc = hl_interrupted_at(context);
    return state;
}

uintptr_t hl_interrupted_at(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#else
    return context->uc_mcontext.pc;
#endif
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
    Window *window = context;
    if (address % sizeof *word || address < window->lowest)
        return false;
    if (address < window->start || address >= window->end) {
        const uint64_t below = (address - window->lowest) / sizeof *word;
        window->start = address - sizeof *word * (below < WORDS_BELOW ? below : WORDS_BELOW);
        window->end = window->start + hl_peek(window->words, window->start, sizeof window->words);
    }
    if (address >= window->end)
        return false;
    *word = window->words[(address - window->start) / sizeof *word];
    return true;
}

/* A walk that goes wrong meets arbitrary words, which must not each cost a search. */
static bool is_code(uintptr_t address)
{
    if (scan_pause)
        return hl_mapping_is_known(address);
    if (hl_mapping_record(address))
        return true;
    scan_pause = SCAN_PAUSE;
    return false;
}

/* A frame record is the caller's frame pointer, then the return address. */
static HlUnwindStep follow_frame_pointer(Window *window, HlFrameState *state)
{
    const uint64_t fp = state->values[HL_DWARF_FP], sp = state->values[HL_DWARF_SP];
    uint64_t saved;
    if (!(state->known >> HL_DWARF_FP & 1) || fp < sp || fp - sp >= MAX_FRAME_SIZE ||
        !read_word(window, fp, &state->values[HL_DWARF_FP]) ||
        !read_word(window, fp + sizeof fp, &saved))
        return HL_UNWIND_FAILED;
    state->pc = hl_return_address(saved);
    state->values[HL_DWARF_SP] = fp + 2 * sizeof fp;
    state->known = (uint64_t)1 << HL_DWARF_FP | (uint64_t)1 << HL_DWARF_SP;
    return HL_UNWOUND;
}

/* The walk goes on from the same read, which is the dearest part of a sample. */
static void take_snapshot(HlSnapshot *snapshot, const HlFrameState *state, Window *window)
{
    window->start = window->lowest - RED_ZONE;
    const size_t size = hl_peek(window->words, window->start, sizeof window->words);
    window->end = window->start % sizeof *window->words ? window->start : window->start + size;
    snapshot->state = *state;
    snapshot->stack_start = window->start;
    snapshot->stack_words = (uint32_t)(size / sizeof *window->words);
    for (size_t i = 0; i < size / sizeof *window->words; i++)
        ((volatile uint64_t *)snapshot->stack)[i] =
            window->words[i]; /* memcpy may be intercepted */
}

size_t hl_stack_walk(const ucontext_t *context, HlSnapshot *snapshot, uint64_t *callers,
                     size_t room)
{
    HlFrameState state = state_of(context);
    Window window;
    window.start = window.end = 0;
    window.lowest = state.values[HL_DWARF_SP];
    if (snapshot)
        take_snapshot(snapshot, &state, &window);
    const HlStackReader stack = {read_word, &window};
    HlCallFrames frames = {0};
    size_t count = 0;
    scan_pause -= scan_pause > 0;
    for (size_t depth = 0; depth < room - 1; depth++) {
        const uint64_t address = state.pc - (depth > 0);
        hl_mapping_frames(address, &frames);
        HlUnwindStep step = hl_call_frames_step(&frames, address, &stack, &state);
        /* Only -g promises frame pointers. */
        if (step == HL_UNWIND_FAILED && hl_settings.stacks)
            step = follow_frame_pointer(&window, &state);
        if (step == HL_UNWIND_OUTERMOST)
            return count;
        if (step == HL_UNWIND_FAILED || !is_code(state.pc))
            break;
        if (state.pc < (uintptr_t)__ehdr_start || state.pc >= (uintptr_t)__etext)
            callers[count++] = state.pc;
    }
    if (!hl_settings.stacks)
        callers[count++] = HL_CHAIN_CUT;
    return count;
}
