#include "correlate/machine/form.h"

#include "correlate/machine/dataflow.h"
#include "correlate/model/callee.h"

enum {
    OUTWEIGHS = 3 /* one side decides the form when it has this many times the other's work */
};

static HlFormKind kind_of(const HlLaneCounts *counts)
{
    if (counts->in_order >= 2)
        return HL_FORM_LANES;
    if (counts->packed == 0) {
        /* Scalar code moves its structs through vector registers too. */
        if (counts->stores > OUTWEIGHS * (counts->scalar + counts->tests))
            return HL_FORM_VECTOR;
        return counts->scalar + counts->tests ? HL_FORM_SCALAR : HL_FORM_NONE;
    }
    if (counts->scalar + counts->tests >= OUTWEIGHS * counts->elements)
        return HL_FORM_SCALAR;
    bool is_mostly_packed = counts->packed + counts->stores > counts->scalar &&
                            counts->elements + counts->stores > OUTWEIGHS * counts->scalar;
    return is_mostly_packed ? HL_FORM_VECTOR : HL_FORM_MIXED;
}

static uint32_t main_width(const HlLaneCounts *counts)
{
    int most = 0;
    for (int i = 1; i < HL_WIDTHS; i++)
        if (counts->bits_at_width[i] >= counts->bits_at_width[most])
            most = i;
    return 64U << most;
}

static bool calls_scalar_math(const HlDataFlow *pass)
{
    HL_EACH (const HlBlock, block, pass->loop->blocks)
        for (uint32_t i = block->first; block->loop == pass->loop && i < block->end; i++) {
            const HlCalleeKind kind = hl_callee_kind(hl_code_instruction(pass->code, i)->callee);
            if ((kind == HL_CALLEE_VECTOR_MATH || kind == HL_CALLEE_SCALAR_MATH) &&
                hl_block_dominates(block, pass->loop->latches->pdata[0]))
                return true;
        }
    return false;
}

HlForm hl_dataflow_form(const HlDataFlow *pass)
{
    const HlLaneCounts *counts = &pass->shapes.counts;
    HlForm form = {.kind = MAX(kind_of(counts), pass->loop ? HL_FORM_SCALAR : HL_FORM_NONE)};
    if (form.kind == HL_FORM_VECTOR && pass->loop && pass->has_call && calls_scalar_math(pass))
        form.kind = HL_FORM_MIXED;
    if (form.kind > HL_FORM_SCALAR) {
        form.bits = main_width(counts);
        form.is_scalable = counts->scalable > 0;
        form.gathers = counts->lane_moves >= 2;
        form.mostly_gathers = form.gathers && counts->lane_moves > counts->packed;
    }
    return form;
}

HlForm hl_loop_form(const HlCode *code, const HlCodeLoop *loop)
{
    g_autoptr(HlDataFlow) pass = hl_dataflow_of_loop(code, loop);
    return hl_dataflow_form(pass);
}

HlForm hl_run_form(const HlCode *code, uint32_t first, uint32_t end)
{
    g_autoptr(HlDataFlow) pass = hl_dataflow_of_run(code, first, end);
    return hl_dataflow_form(pass);
}
