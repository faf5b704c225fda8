#include "correlate/machine/form.h"

#include "correlate/machine/lanes.h"

enum {
    /* One side decides the form when it has this many times the other's work. */
    OUTWEIGHS = 3,
    /* How many instructions before a run are read for what its registers hold. */
    LOOK_BACK = 64,
};

static HlFormKind kind_of(const HlWork *work)
{
    if (work->in_order >= 2)
        return HL_FORM_LANES;
    if (work->packed == 0) {
        /* Scalar code moves its structs through vector registers too. */
        if (work->stores > OUTWEIGHS * (work->scalar + work->tests))
            return HL_FORM_VECTOR;
        return work->scalar + work->tests ? HL_FORM_SCALAR : HL_FORM_NONE;
    }
    if (work->scalar + work->tests >= OUTWEIGHS * work->elements)
        return HL_FORM_SCALAR;
    bool is_mostly_packed = work->packed + work->stores > work->scalar &&
                            work->elements + work->stores > OUTWEIGHS * work->scalar;
    return is_mostly_packed ? HL_FORM_VECTOR : HL_FORM_MIXED;
}

static uint32_t main_width(const HlWork *work)
{
    int most = 0;
    for (int i = 1; i < HL_WIDTHS; i++)
        if (work->bits_at_width[i] >= work->bits_at_width[most])
            most = i;
    return 64U << most;
}

static HlForm form_of(HlWork work)
{
    HlForm form = {.kind = kind_of(&work), .uses_vex = work.uses_vex};
    if (form.kind > HL_FORM_SCALAR) {
        form.bits = main_width(&work);
        form.gathers = work.lane_moves >= 2;
    }
    return form;
}

static HlWork run_once(HlWorkMeter *meter, const HlCodeLoop *loop)
{
    HL_EACH (const HlBlock, block, loop->blocks)
        if (block->loop == loop)
            hl_work_meter_run(meter, block->first, block->end);
    return hl_work_meter_take(meter);
}

HlForm hl_loop_form(const HlCode *code, const HlCodeLoop *loop)
{
    g_autoptr(HlWorkMeter) meter = hl_work_meter_new(code);
    run_once(meter, loop); /* to learn what one iteration leaves for the next */
    HlForm form = form_of(run_once(meter, loop));
    form.kind = MAX(form.kind, HL_FORM_SCALAR);
    return form;
}

HlForm hl_run_form(const HlCode *code, uint32_t first, uint32_t end)
{
    if (first >= end)
        return (HlForm){0};
    g_autoptr(HlWorkMeter) meter = hl_work_meter_new(code);
    uint32_t before = first - hl_code_instruction(code, first)->block->first;
    hl_work_meter_run(meter, first - MIN(before, LOOK_BACK), first);
    hl_work_meter_take(meter);
    hl_work_meter_run(meter, first, end);
    return form_of(hl_work_meter_take(meter));
}
