#include "report/text/parts.h"

#include <inttypes.h>

#include "correlate/input/run_facts.h"
#include "correlate/join/loop_code.h"
#include "correlate/source/source_cache.h"

enum {
    LINE_COLUMN = 76
};

static const HlStep *step_at(const HlMachine *machine, guint at)
{
    return &g_array_index(machine->steps, HlStep, at);
}

static void put_step(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop,
                     const HlStep *step)
{
    const HlCode *code = loop->compiled.machine->code;
    const HlInstruction *instruction = hl_code_instruction(code, step->index);
    const HlBlock *block = instruction->block;
    const bool heads = block->loop && block->loop->header == block && block->first == step->index;
    g_autofree char *text = hl_code_format(code, step->index);
    hl_put_share(page, hl_share(analysis, step->tally));
    hl_put(page, HL_STYLE_FAINT, "  %6" PRIx64 " %s ", instruction->address, heads ? ">" : " ");
    hl_put(page, HL_STYLE_PLAIN, "%s", text);
    const HlSite site = hl_loop_site_of(loop, analysis->sources,
                                        hl_binary_locate(code->binary, instruction->address));
    if (site.line) {
        hl_put_padding(page, LINE_COLUMN, 2);
        hl_put(page, HL_STYLE_FAINT, "line %u", site.line);
    }
    hl_put_newline(page);
}

void hl_put_assembly(HlPage *page, const HlAnalysis *analysis, const HlLoop *loop)
{
    const HlMachine *machine = loop->compiled.machine;
    hl_put_newline(page);
    hl_put(page, HL_STYLE_STRONG, "%s:%u  %s  ", loop->site.file->name, loop->site.line,
           hl_loop_owner(loop));
    hl_put(page, hl_loop_style(loop), "%s", hl_loop_status(loop));
    hl_put_newline(page);
    for (HlPart part = 0; part < HL_PART_COUNT; part++) {
        g_autoptr(GPtrArray) steps = g_ptr_array_new();
        for (guint i = 0; i < machine->steps->len; i++)
            if (step_at(machine, i)->part == part)
                g_ptr_array_add(steps, (void *)step_at(machine, i));
        if (!steps->len)
            continue;
        const bool body = part == HL_PART_VECTOR_BODY || part == HL_PART_SCALAR_BODY;
        const bool folded = analysis->profile && !body && !machine->parts[part].samples;
        hl_put_share(page, hl_share(analysis, machine->parts[part]));
        hl_put(page, HL_STYLE_NOTE, "  %s: %s%s", hl_part_name(part),
               hl_text_count(steps->len, "instruction"), folded ? ", without samples" : "");
        hl_put_newline(page);
        HL_EACH (const HlStep, step, steps)
            if (!folded)
                put_step(page, analysis, loop, step);
    }
}
