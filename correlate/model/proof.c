#include "correlate/model/proof.h"

#include "ccff/base/collections.h"

const char *hl_safety_name(HlSafety safety)
{
    static const char *const names[] = {"safe", "changes-rounding", "needs-promise", "rewrite"};
    return names[safety];
}

const char *const hl_output_names[] = {NULL, "same", "rounded", "different", "varies", "empty"};
const char *const hl_speed_names[] = {NULL, "faster", "same", "slower", "undecided"};
const char *const hl_clock_names[] = {"wall", "cpu", "printed"};
const char *const hl_verdict_names[] = {"failed", "vectorizes", "proven", "refuted", "compiles"};

bool hl_comparison_refutes(const HlComparison *comparison, bool rounding)
{
    return comparison->output == HL_OUTPUT_DIFFERENT ||
           (comparison->output == HL_OUTPUT_ROUNDED && !rounding);
}

bool hl_comparison_is_blind(const HlComparison *comparison)
{
    return comparison->output >= HL_OUTPUT_VARIES && !comparison->checked;
}

HlVerdict hl_proof_verdict(const HlProof *proof, HlSafety safety, bool rounding)
{
    const HlSpeed speed = proof->timing.speed;
    if (hl_comparison_refutes(&proof->comparison, rounding) || speed == HL_SPEED_SAME ||
        speed == HL_SPEED_SLOWER)
        return HL_VERDICT_REFUTED;
    return speed == HL_SPEED_FASTER &&
                   (safety == HL_SAFETY_SAFE || !hl_comparison_is_blind(&proof->comparison))
               ? HL_VERDICT_PROVEN
           : proof->vectorized ? HL_VERDICT_VECTORIZES
                               : HL_VERDICT_COMPILES;
}

bool hl_hint_outranks_vectorizing(const HlHint *hint)
{
    return hint->gains_alone || g_str_equal(hint->id, "interchange") ||
           g_str_equal(hint->id, "leave");
}

bool hl_hint_is_flag(const HlHint *hint)
{
    return hl_word_among(hint->id,
                         " march optimize cost-model reassociate finite-math no-math-errno "
                         "no-trapping-math no-trapping-math+march vector-math inline-rounding "
                         "no-assert drop-checks popcnt f16c vector-twister ");
}
