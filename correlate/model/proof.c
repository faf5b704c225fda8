#include "correlate/model/proof.h"

const char *hl_safety_name(HlSafety safety)
{
    static const char *const names[] = {"safe", "changes-rounding", "needs-promise", "rewrite"};
    return names[safety];
}

bool hl_proof_is_noise(const HlProof *proof)
{
    /* A few rounds can agree by chance on a small difference. */
    const double least = 1.03;
    return proof->slowest < least && proof->fastest > 1 / least;
}

bool hl_proof_objection(const HlProof *proof)
{
    return (proof->speedup > 0 && proof->speedup < 1 && !hl_proof_is_noise(proof)) ||
           proof->output == HL_OUTPUT_DIFFERENT ||
           (proof->output == HL_OUTPUT_ROUNDED && !proof->rounds);
}
