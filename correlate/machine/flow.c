#include "correlate/machine/flow.h"

#include "ccff/base/pattern.h"

/* How far a callee is followed in search of a return: instructions, and calls deep. */
enum {
    MAX_STEPS = 128,
    MAX_DEPTH = 2,
    MAX_PADDING = 8
};

HlInstruction hl_flow_read(HlBinary *binary, uint64_t address, size_t size)
{
    size_t available;
    const uint8_t *bytes = hl_binary_bytes(binary, address, &available);
    HlInstruction read = {.address = address,
                          .bytes = bytes,
                          .flow = HL_FLOW_STOP,
                          .properties = HL_IS_INVALID,
                          .length = 1};
    const uint64_t slot =
        bytes ? hl_decoder_of(binary)->read(bytes, MIN(size, available), &read) : 0;
    if (read.target || slot)
        read.callee = hl_binary_callee(binary, read.target ?: slot);
    if (slot && read.flow == HL_FLOW_TABLE)
        read.flow = HL_FLOW_TAIL_CALL;
    return read;
}

static bool is_final_name(const char *name)
{
    static HlPattern final = {
        .source = "^(?:abort|_?exit|_Exit|(?:quick|pthread|thrd)_exit|v?errx?"
                  "|(?:_|sig)?longjmp|__longjmp_chk"
                  "|__assert(?:_fail|_perror_fail)?|g_assertion_message_expr"
                  "|__stack_chk_fail(?:_local)?|__(?:chk|fortify)_fail|__libc_fatal"
                  "|__ubsan_handle_.*_abort"
                  /* C++ */
                  "|_Unwind_Resume|__clang_call_terminate|_ZSt9terminatev|_ZSt10unexpectedv"
                  "|__cxa_(?:(?:re)?throw|bad_cast|bad_typeid|call_unexpected|call_terminate)"
                  "|__cxa_(?:pure_virtual|throw_bad_array_new_length)"
                  "|(?:_ZSt|_ZNK?St3__1).*__throw_.*|_ZSt17rethrow_exception.*"
                  "|_ZSt21__glibcxx_assert_fail.*|_ZNSt3__122__libcpp_verbose_abort.*"
                  /* Fortran and Rust */
                  "|_gfortran_(?:runtime_error(?:_at)?|abort|(?:error_)?stop_.*|os_error.*|exit_.*)"
                  "|_FortranA(?:Exit|Abort|ReportFatalUserError|StopStatement.*)"
                  "|_ZN4core9panicking.*)$"};
    return name && hl_match_string(&final, name, NULL);
}

/* Whether only padding lies between an address and the next function. */
static bool ends_function(HlBinary *binary, uint64_t address)
{
    for (int i = 0; i < MAX_PADDING; i++) {
        if (hl_binary_callee(binary, address))
            return true;
        HlInstruction next = hl_flow_read(binary, address, SIZE_MAX);
        if (!hl_is_padding(&next))
            break;
        address += next.length;
    }
    return false;
}

typedef struct {
    uint64_t starts[MAX_STEPS + 1];
    unsigned count;
} Paths;

static void add_path(Paths *paths, uint64_t start)
{
    for (unsigned i = 0; i < paths->count; i++)
        if (paths->starts[i] == start)
            return;
    paths->starts[paths->count++] = start;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static bool all_paths_stop(HlBinary *binary, uint64_t entry, GHashTable *seen, int depth)
{
    Paths paths = {.starts = {entry}, .count = 1};
    unsigned steps = 0;
    for (unsigned i = 0; i < paths.count; i++) {
        for (uint64_t address = paths.starts[i];;) {
            HlInstruction step = hl_flow_read(binary, address, SIZE_MAX);
            address += step.length;
            if (++steps > MAX_STEPS || step.properties & HL_IS_INVALID ||
                step.flow == HL_FLOW_RETURN || step.flow == HL_FLOW_TABLE)
                return false;
            bool is_final = step.flow == HL_FLOW_CALL
                                ? ends_function(binary, address) ||
                                      hl_flow_never_returns(binary, &step, seen, depth + 1)
                                : is_final_name(step.callee);
            if (step.flow == HL_FLOW_TAIL_CALL && !is_final)
                return false;
            if (step.target && step.flow != HL_FLOW_CALL && !is_final)
                add_path(&paths, step.target);
            if (!hl_flow_falls_through(step.flow) || (step.flow == HL_FLOW_CALL && is_final))
                break;
        }
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
bool hl_flow_never_returns(HlBinary *binary, const HlInstruction *call, GHashTable *seen, int depth)
{
    void *key = GSIZE_TO_POINTER(call->target), *answer;
    if (!call->target)
        return is_final_name(call->callee);
    if (g_hash_table_lookup_extended(seen, key, NULL, &answer))
        return answer != NULL;
    bool is_final = is_final_name(call->callee) ||
                    (depth < MAX_DEPTH && all_paths_stop(binary, call->target, seen, depth));
    if (is_final || depth == 0)
        g_hash_table_insert(seen, key, is_final ? seen : NULL);
    return is_final;
}
