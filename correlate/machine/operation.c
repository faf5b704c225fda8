#include "correlate/machine/operation.h"

#include <fnmatch.h>
#include <glib.h>

/* Mnemonics without AVX's leading "v". The first match counts. */
typedef struct {
    uint32_t answer;
    const char *patterns;
} Rule;

static const Rule KINDS[] = {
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
    {HL_OP_PACKED, NULL},
};

/* Zydis gives many integer instructions 32-bit elements whatever they work on. */
static const Rule ELEMENTS[] = {
    {0, "pmov* perm*"}, {64, "p*qdq"}, {8, "p*b p*bw p*bsw"}, {16, "p*w p*wd"}, {32, "p*d p*dq"},
    {64, "p*q"},        {0, NULL},
};

static uint32_t look_up(const Rule *rule, const char *name)
{
    for (; rule->patterns; rule++) {
        g_auto(GStrv) patterns = g_strsplit(rule->patterns, " ", -1);
        for (char **pattern = patterns; *pattern; pattern++)
            if (fnmatch(*pattern, name + (name[0] == 'v'), 0) == 0)
                return rule->answer;
    }
    return rule->answer;
}

HlOperation hl_operation_of(ZydisMnemonic mnemonic)
{
    static struct {
        gsize is_known;
        HlOperation operation;
    } known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    if (g_once_init_enter(&known[mnemonic].is_known)) {
        const char *name = ZydisMnemonicGetString(mnemonic);
        known[mnemonic].operation = (HlOperation){look_up(KINDS, name), look_up(ELEMENTS, name)};
        g_once_init_leave(&known[mnemonic].is_known, 1);
    }
    return known[mnemonic].operation;
}
