#include "correlate/machine/x86/x86.h"

#define EFFECT(kind_, ...)                     \
    {                                          \
        .kind = HL_EFFECT_##kind_, __VA_ARGS__ \
    }
#define BINARY(op_) EFFECT(BINARY, .op = HL_OP_##op_)
#define LESS "(b|be|l|le|s)"
#define GREATER "(nb|nbe|nl|nle|ns)"

/* The first row that matches a whole mnemonic, less any leading "v", decides. */
static const struct {
    const char *pattern;
    HlEffect effect;
} rows[] = {
    {"nop|endbr64|prefetch.*|zeroupper|cdqe|cwde|cbw|fwait|fldcw|pause|[lms]fence",
     EFFECT(NOTHING)},
    {"mov(h|lh|hl)p[sd]|p?unpck.*|p?shuf.*|p?insr.|insert.*|perm.*|p?align.*|pack.*|"
     "p?blend(p[sd]|[wd])|ps[lr]ldq|h(add|sub)p.|phadd.*|addsubp.|fm(addsub|subadd).*",
     EFFECT(GENERIC, .op = HL_OP_SHUFFLE)},
    {"movs[hl]dup|p?extr.*", EFFECT(UNARY, .op = HL_OP_SHUFFLE)},
    {"mov(|zx|sx|sxd|d|q|s[sd]|[aul]p[sd]|dq[au].*|nt.*|ddup)|kmov.|lddqu|p?broadcast.*|"
     "cvt(ss2sd|sd2ss|ps2pd|pd2ps)|pmov[sz]x.*|p?maskmov(p[sd]|[dq])",
     EFFECT(COPY)},
    {"cvt.*|r?sqrt.*|rcp.*|round.*|rndscale.*|popcnt|[lt]zcnt|bs[fr]|p?gather.*|p?scatter.*",
     EFFECT(UNARY, .op = HL_OP_OTHER)},
    {"add|padd[bwdq]", EFFECT(ADD, .detail = 1)},
    {"sub|psub[bwdq]", EFFECT(ADD, .detail = -1)},
    {"adc", EFFECT(CARRY, .detail = 1)},
    {"sbb", EFFECT(CARRY, .detail = -1)},
    {"inc", EFFECT(STEP, .detail = 1)},
    {"dec", EFFECT(STEP, .detail = -1)},
    {"neg", EFFECT(NEGATE)},
    {"not", EFFECT(NEGATE, .detail = -1)},
    {"imul|pmull[wdq]", EFFECT(MULTIPLY)},
    {"shlx?", EFFECT(SHIFT, .detail = 1)},
    {"s[ha]rx?", EFFECT(SHIFT)},
    {"and|andp[sd]|pand[dq]?", BINARY(AND)},
    {"andn|andnp[sd]|pandn[dq]?", BINARY(AND_NOT)},
    {"or|orp[sd]|por[dq]?", BINARY(OR)},
    {"xor|xorp[sd]|pxor[dq]?|kx(n?)or.", BINARY(XOR)},
    {"pmin[su].", BINARY(MIN)},
    {"pmax[su].", BINARY(MAX)},
    {"add[sp][sd]", BINARY(FP_ADD)},
    {"sub[sp][sd]", BINARY(FP_SUB)},
    {"mul[sp][sd]", BINARY(FP_MUL)},
    {"min[sp][sd]", BINARY(FP_MIN)},
    {"max[sp][sd]", BINARY(FP_MAX)},
    {"fn?madd132..", EFFECT(FUSED, .op = HL_OP_FP_ADD, .detail = 132)},
    {"fn?madd213..", EFFECT(FUSED, .op = HL_OP_FP_ADD, .detail = 213)},
    {"fn?madd231..", EFFECT(FUSED, .op = HL_OP_FP_ADD, .detail = 231)},
    {"fn?msub132..", EFFECT(FUSED, .op = HL_OP_FP_SUB, .detail = 132)},
    {"fn?msub213..", EFFECT(FUSED, .op = HL_OP_FP_SUB, .detail = 213)},
    {"fn?msub231..", EFFECT(FUSED, .op = HL_OP_FP_SUB, .detail = 231)},
    {"lea", EFFECT(ADDRESS)},
    {"xchg|fxch", EFFECT(EXCHANGE)},
    {"cwd|cdq|cqo", EFFECT(EXTEND)},
    {"cmp", EFFECT(COMPARE)},
    {"u?comis[sd]|fu?comi", EFFECT(COMPARE, .detail = HL_RELATION_FP)},
    {"fu?comip", EFFECT(COMPARE, .detail = HL_RELATION_FP, .pops = true)},
    {"test", EFFECT(TEST)},
    {"cmp[sp][sd]", EFFECT(MASK, .detail = HL_RELATION_FP)},
    {"pcmpgt.", EFFECT(MASK, .detail = HL_RELATION_GREATER)},
    {"pcmpeq.", EFFECT(MASK)},
    {"pcmpu?[bwdq]", EFFECT(MASK)},
    {"p?blendm.*", EFFECT(BLEND_BY_MASK)},
    {"blendvp[sd]|pblendvb", EFFECT(BLEND)},
    {"j" LESS, EFFECT(NOTHING, .detail = HL_RELATION_LESS)},
    {"j" GREATER, EFFECT(NOTHING, .detail = HL_RELATION_GREATER)},
    {"j.*", EFFECT(NOTHING)},
    {"set" LESS, EFFECT(SET, .detail = HL_RELATION_LESS)},
    {"set" GREATER, EFFECT(SET, .detail = HL_RELATION_GREATER)},
    {"setn?[zpo]", EFFECT(SET)},
    {"f?cmov" LESS, EFFECT(MOVE_IF, .detail = HL_RELATION_LESS)},
    {"f?cmov" GREATER, EFFECT(MOVE_IF, .detail = HL_RELATION_GREATER)},
    {"f?cmov.*", EFFECT(MOVE_IF)},
    {"push", EFFECT(PUSH)},
    {"pop", EFFECT(POP)},
    {"fi?ld(|1|z|pi|l2e|l2t|lg2|ln2)", EFFECT(X87_LOAD)},
    {"fi?st", EFFECT(X87_STORE)},
    {"fi?stt?p", EFFECT(X87_STORE, .pops = true)},
    {"fi?add", EFFECT(X87_BINARY, .op = HL_OP_FP_ADD)},
    {"faddp", EFFECT(X87_BINARY, .op = HL_OP_FP_ADD, .pops = true)},
    {"fi?mul", EFFECT(X87_BINARY, .op = HL_OP_FP_MUL)},
    {"fmulp", EFFECT(X87_BINARY, .op = HL_OP_FP_MUL, .pops = true)},
    {"fi?sub", EFFECT(X87_BINARY, .op = HL_OP_FP_SUB)},
    {"fsubp", EFFECT(X87_BINARY, .op = HL_OP_FP_SUB, .pops = true)},
    {"fi?subr", EFFECT(X87_BINARY, .op = HL_OP_FP_SUB, .detail = 1)},
    {"fsubrp", EFFECT(X87_BINARY, .op = HL_OP_FP_SUB, .detail = 1, .pops = true)},
    {"fi?divr?", EFFECT(X87_BINARY, .op = HL_OP_OTHER)},
    {"fdivr?p", EFFECT(X87_BINARY, .op = HL_OP_OTHER, .pops = true)},
    {".*", EFFECT(GENERIC, .op = HL_OP_OTHER)},
};

static HlEffect look_up(const char *name)
{
    static GRegex *patterns[G_N_ELEMENTS(rows)];
    for (size_t i = 0;; i++) {
        if (!patterns[i]) {
            g_autofree char *whole = g_strdup_printf("^v?(?:%s)$", rows[i].pattern);
            patterns[i] = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
        }
        if (i + 1 == G_N_ELEMENTS(rows) || g_regex_match(patterns[i], name, 0, NULL))
            return rows[i].effect;
    }
}

HlEffect hl_effect_of(ZydisMnemonic mnemonic)
{
    static GMutex lock;
    static HlEffect effects[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    static bool is_known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!is_known[mnemonic])
        effects[mnemonic] = look_up(ZydisMnemonicGetString(mnemonic));
    is_known[mnemonic] = true;
    return effects[mnemonic];
}
