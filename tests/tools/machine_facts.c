/* Shows what correlate/machine/facts.h says of each loop, for tests/e2e/test_machine_facts.py.
 *
 *   facts BINARY           a line for each loop: its function, "outer" or "innermost", its facts
 *   facts BINARY SYMBOL    the instructions of that function's loops, each with its facts
 *
 * Fields are separated by tabs. A fact is KIND[:store][:memory][:SYMBOL or OPERATOR][:AMOUNT]. */
#include <inttypes.h>
#include <stdio.h>

#include "correlate/machine/facts.h"

static const char *const kinds[] = {
    [HL_MACHINE_FACT_COUNTED_EXIT] = "counted-exit",
    [HL_MACHINE_FACT_RELOADED_EXIT] = "reloaded-exit",
    [HL_MACHINE_FACT_DATA_EXIT] = "data-exit",
    [HL_MACHINE_FACT_ERROR_EXIT] = "error-exit",
    [HL_MACHINE_FACT_BRANCH] = "branch",
    [HL_MACHINE_FACT_SWITCH] = "switch",
    [HL_MACHINE_FACT_CONDITIONAL_STORE] = "conditional-store",
    [HL_MACHINE_FACT_CALL] = "call",
    [HL_MACHINE_FACT_ERRNO_CALL] = "errno-call",
    [HL_MACHINE_FACT_ATOMIC] = "atomic",
    [HL_MACHINE_FACT_NO_VECTOR_FORM] = "no-vector-form",
    [HL_MACHINE_FACT_UNOPTIMIZED] = "unoptimized",
    [HL_MACHINE_FACT_FP_REDUCTION] = "fp-reduction",
    [HL_MACHINE_FACT_INT_REDUCTION] = "int-reduction",
    [HL_MACHINE_FACT_RECURRENCE] = "recurrence",
    [HL_MACHINE_FACT_CONDITIONAL_STEP] = "conditional-step",
    [HL_MACHINE_FACT_POINTER_CHASE] = "pointer-chase",
    [HL_MACHINE_FACT_MEMORY_RECURRENCE] = "memory-recurrence",
    [HL_MACHINE_FACT_UNIT_ACCESS] = "unit",
    [HL_MACHINE_FACT_STRIDED_ACCESS] = "strided",
    [HL_MACHINE_FACT_INDIRECT_ACCESS] = "indirect",
    [HL_MACHINE_FACT_FIXED_ACCESS] = "fixed",
    [HL_MACHINE_FACT_RELOADED_BASE] = "reloaded-base",
};

static void print_facts(const GArray *facts, uint32_t first, uint32_t end)
{
    for (guint i = 0; i < facts->len; i++) {
        const HlMachineFact *fact = &g_array_index(facts, HlMachineFact, i);
        if (fact->instruction < first || fact->instruction >= end)
            continue;
        printf("\t%s%s%s", kinds[fact->kind], fact->is_store ? ":store" : "",
               fact->in_memory ? ":memory" : "");
        if (fact->name || fact->operation)
            printf(":%s", fact->name ?: hl_operator_name(fact->operation));
        if (fact->kind == HL_MACHINE_FACT_STRIDED_ACCESS ||
            fact->kind == HL_MACHINE_FACT_MEMORY_RECURRENCE)
            printf(":%" PRId64, fact->amount);
    }
    puts("");
}

static void print_listing(const HlCode *code, const HlCodeLoop *loop, const GArray *facts)
{
    HL_EACH (const HlBlock, block, loop->blocks) {
        for (uint32_t i = block->first; i < block->end && block->loop == loop; i++) {
            g_autofree char *text = hl_code_format(code, i);
            printf("%" PRIx64 "\t%s", hl_code_instruction(code, i)->address, text);
            print_facts(facts, i, i + 1);
        }
    }
    puts("");
}

static void print_loops(const HlCode *code, bool as_listing)
{
    HL_EACH (const HlCodeLoop, loop, code->loops) {
        g_autoptr(GArray) facts = hl_machine_facts(code, loop, &(HlForm){0});
        if (as_listing) {
            print_listing(code, loop, facts);
        } else {
            printf("%s\t%s", code->function->symbol, loop->inner->len ? "outer" : "innermost");
            print_facts(facts, 0, UINT32_MAX);
        }
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlBinary) binary = argc > 1 ? hl_binary_open(argv[1], &error) : NULL;
    if (!binary) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: machine_facts BINARY [SYMBOL]");
        return 2;
    }
    HL_EACH (const HlScope, function, hl_binary_symbol_functions(binary)) {
        if (argc > 2 && g_strcmp0(function->symbol, argv[2]) != 0)
            continue;
        g_autoptr(HlCode) code = hl_code_decode(binary, function);
        if (code)
            print_loops(code, argc > 2);
    }
    return 0;
}
