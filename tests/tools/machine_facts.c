/* Shows what correlate/machine/facts.h says of each loop, for tests/e2e/test_machine_facts.py.
 *
 *   habits BINARY           a line for each loop: its function, "outer" or "innermost", its habits
 *   habits BINARY SYMBOL    the instructions of that function's loops, each with its habits
 *
 * Fields are separated by tabs. A habit is KIND[:store][:memory][:NAME][:AMOUNT]. */
#include <inttypes.h>
#include <stdio.h>

#include "correlate/machine/facts.h"

static const char *const kinds[] = {
    [HL_HABIT_COUNTED_EXIT] = "counted-exit",
    [HL_HABIT_RELOADED_EXIT] = "reloaded-exit",
    [HL_HABIT_DATA_EXIT] = "data-exit",
    [HL_HABIT_ERROR_EXIT] = "error-exit",
    [HL_HABIT_BRANCH] = "branch",
    [HL_HABIT_SWITCH] = "switch",
    [HL_HABIT_CONDITIONAL_STORE] = "conditional-store",
    [HL_HABIT_CALL] = "call",
    [HL_HABIT_ERRNO_CALL] = "errno-call",
    [HL_HABIT_ATOMIC] = "atomic",
    [HL_HABIT_NO_VECTOR_FORM] = "no-vector-form",
    [HL_HABIT_UNOPTIMIZED] = "unoptimized",
    [HL_HABIT_FP_REDUCTION] = "fp-reduction",
    [HL_HABIT_INT_REDUCTION] = "int-reduction",
    [HL_HABIT_RECURRENCE] = "recurrence",
    [HL_HABIT_CONDITIONAL_STEP] = "conditional-step",
    [HL_HABIT_POINTER_CHASE] = "pointer-chase",
    [HL_HABIT_MEMORY_RECURRENCE] = "memory-recurrence",
    [HL_HABIT_UNIT_ACCESS] = "unit",
    [HL_HABIT_STRIDED_ACCESS] = "strided",
    [HL_HABIT_INDIRECT_ACCESS] = "indirect",
    [HL_HABIT_FIXED_ACCESS] = "fixed",
    [HL_HABIT_RELOADED_BASE] = "reloaded-base",
};

static void print_habits(const GArray *habits, uint32_t first, uint32_t end)
{
    for (guint i = 0; i < habits->len; i++) {
        const HlHabit *habit = &g_array_index(habits, HlHabit, i);
        if (habit->instruction < first || habit->instruction >= end)
            continue;
        printf("\t%s%s%s", kinds[habit->kind], habit->is_store ? ":store" : "",
               habit->in_memory ? ":memory" : "");
        if (habit->name)
            printf(":%s", habit->name);
        if (habit->kind == HL_HABIT_STRIDED_ACCESS || habit->kind == HL_HABIT_MEMORY_RECURRENCE)
            printf(":%" PRId64, habit->amount);
    }
    puts("");
}

static void print_listing(const HlCode *code, const HlCodeLoop *loop, const GArray *habits)
{
    HL_EACH (const HlBlock, block, loop->blocks) {
        for (uint32_t i = block->first; i < block->end && block->loop == loop; i++) {
            g_autofree char *text = hl_code_format(code, i);
            printf("%" PRIx64 "\t%s", hl_code_instruction(code, i)->address, text);
            print_habits(habits, i, i + 1);
        }
    }
    puts("");
}

static void print_loops(const HlCode *code, bool as_listing)
{
    HL_EACH (const HlCodeLoop, loop, code->loops) {
        g_autoptr(GArray) habits = hl_loop_habits(code, loop);
        if (as_listing) {
            print_listing(code, loop, habits);
        } else {
            printf("%s\t%s", code->function->symbol, loop->inner->len ? "outer" : "innermost");
            print_habits(habits, 0, UINT32_MAX);
        }
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlBinary) binary = argc > 1 ? hl_binary_open(argv[1], &error) : NULL;
    if (!binary) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: habits BINARY [SYMBOL]");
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
