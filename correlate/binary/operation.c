#include "correlate/binary/operation.h"

#include <fnmatch.h>
#include <glib.h>

/* Mnemonics without AVX's leading "v". The first match counts. */
static const struct {
    HlOperation operation;
    const char *patterns;
} OPERATIONS[] = {
    {HL_OP_GATHER, "*gather* *scatter*"},
    {HL_OP_BROADCAST, "*broadcast*"},
    {HL_OP_MOVE_MASKED, "*maskmov* *compress* *expand*"},
    {HL_OP_MOVE, "mov[au]p[sd] movdq[au]* movnt* lddqu"},
    {HL_OP_MOVE_FLOAT, "movs[sdh]"},
    {HL_OP_MOVE_LOW, "mov[dqw] movlp[sd]"},
    {HL_OP_MOVE_LANE, "movhp[sd] pinsr? pextr? insertps extractps"},
    {HL_OP_INTERLEAVE, "*unpckl* movlhps"},
    {HL_OP_SHUFFLE, "*shuf* *unpckh* *perm* *align* insert* extract* mov*dup movhlps ps[lr]ldq "
                    "blendp[sd] pblend[wd]"},
    {HL_OP_BITWISE, "andp[sd] andnp[sd] orp[sd] xorp[sd] pand* por* pxor* pternlog* *blend*"},
    {HL_OP_CONVERT, "pmov[sz]x* cvt*p[sdh]* cmpp[sd]"},
    {HL_OP_PACKED, "p*"},
    {HL_OP_SCALAR_SUM, "adds[sd] subs[sd] muls[sd]"},
    {HL_OP_SCALAR, "*s[sdh] cvt*2si cvt*2usi"},
};

static HlOperation classify(const char *name)
{
    for (size_t i = 0; name && i < G_N_ELEMENTS(OPERATIONS); i++) {
        g_auto(GStrv) patterns = g_strsplit(OPERATIONS[i].patterns, " ", -1);
        for (char **pattern = patterns; *pattern; pattern++)
            if (fnmatch(*pattern, name + (name[0] == 'v'), 0) == 0)
                return OPERATIONS[i].operation;
    }
    return HL_OP_PACKED;
}

HlOperation hl_operation_of(ZydisMnemonic mnemonic)
{
    static int known[ZYDIS_MNEMONIC_MAX_VALUE + 1]; /* one more than the operation */
    if (!g_atomic_int_get(&known[mnemonic]))
        g_atomic_int_set(&known[mnemonic], (int)classify(ZydisMnemonicGetString(mnemonic)) + 1);
    return (HlOperation)(g_atomic_int_get(&known[mnemonic]) - 1);
}
