/* Shows what correlate/machine/code.h and form.h say of a file, for tests/e2e/test_code.py and
 * test_form.py.
 *
 *   disassemble BINARY [SYMBOL]
 *
 * For each function of the symbol table, or the one named, these rows of tab-separated fields:
 *
 *   function     symbol
 *   loop         header, depth, form, line of a latch, blocks, latches, exits
 *   block        address, loop's header, dominator, "dead" for a dead end, form, successors, and
 *                the blocks that dominate it, in a small function
 *   instruction  address, flow, text
 *
 * A block is named by its address in hex. */
#include <inttypes.h>
#include <stdio.h>

#include "correlate/machine/form.h"

enum {
    SMALL_FUNCTION = 64
};

static void print_block_name(const HlCode *code, const HlBlock *block, const char *after)
{
    if (block)
        printf("%" PRIx64, hl_code_instruction(code, block->first)->address);
    printf("%s", after);
}

static void print_blocks(const HlCode *code, const GPtrArray *blocks)
{
    putchar('\t');
    HL_EACH (const HlBlock, block, blocks)
        print_block_name(code, block, " ");
}

static void print_form(HlForm form)
{
    static const char *const kinds[] = {"none", "scalar", "lanes", "mixed", "vector"};
    printf("%s %u%s", kinds[form.kind], form.bits, form.gathers ? " gathers" : "");
}

static void print_loop(const HlCode *code, const HlCodeLoop *loop)
{
    unsigned depth = 0;
    for (const HlCodeLoop *around = loop; around; around = around->parent)
        depth++;
    printf("loop\t");
    print_block_name(code, loop->header, "\t");
    printf("%u\t", depth);
    print_form(hl_loop_form(code, loop));
    uint64_t latch = hl_block_last(code, loop->latches->pdata[0])->address;
    printf("\t%u", hl_binary_locate(code->binary, latch).place.line);
    print_blocks(code, loop->blocks);
    print_blocks(code, loop->latches);
    print_blocks(code, loop->exits);
    puts("");
}

static void print_block(const HlCode *code, const HlBlock *block)
{
    static const char *const flows[] = {"next", "branch", "jump",   "table",
                                        "call", "tail",   "return", "stop"};
    printf("block\t");
    print_block_name(code, block, "\t");
    print_block_name(code, block->loop ? block->loop->header : NULL, "\t");
    print_block_name(code, block->dominator, block->dead_end ? "\tdead\t" : "\t\t");
    print_form(hl_run_form(code, block->first, block->end));
    print_blocks(code, block->successors);
    putchar('\t');
    for (guint i = 0; code->blocks->len <= SMALL_FUNCTION && i < code->blocks->len; i++)
        if (hl_block_dominates(code->blocks->pdata[i], block))
            print_block_name(code, code->blocks->pdata[i], " ");
    puts("");
    for (uint32_t i = block->first; i < block->end; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        g_autofree char *text = hl_code_format(code, i);
        printf("instruction\t%" PRIx64 "\t%s\t%s\n", instruction->address, flows[instruction->flow],
               text);
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlBinary) binary = argc > 1 ? hl_binary_open(argv[1], &error) : NULL;
    if (!binary) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: disassemble BINARY [SYMBOL]");
        return 2;
    }
    HL_EACH (const HlScope, function, hl_binary_symbol_functions(binary)) {
        if (argc > 2 && g_strcmp0(argv[2], function->symbol) != 0)
            continue;
        g_autoptr(HlCode) code = hl_code_decode(binary, function);
        if (!code)
            continue;
        printf("function\t%s\n", function->symbol);
        HL_EACH (const HlCodeLoop, loop, code->loops)
            print_loop(code, loop);
        HL_EACH (const HlBlock, block, code->blocks)
            print_block(code, block);
    }
    return 0;
}
