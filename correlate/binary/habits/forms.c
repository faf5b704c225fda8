#include "correlate/binary/habits/forms.h"

#define FORM(kind_, ...)                     \
    {                                        \
        .kind = HL_FORM_##kind_, __VA_ARGS__ \
    }
#define BINARY(op_) FORM(BINARY, .op = HL_OP_##op_)
#define LESS "(b|be|l|le|s)"
#define GREATER "(nb|nbe|nl|nle|ns)"

/* The first row that matches a whole mnemonic, less any leading "v", decides. */
static const struct {
    const char *pattern;
    HlInstructionForm form;
} rows[] = {
    {"nop|endbr64|prefetch.*|zeroupper|cdqe|cwde|cbw|fwait|fldcw|pause|[lms]fence", FORM(NOTHING)},
    {"mov(h|lh|hl)p[sd]|p?unpck.*|p?shuf.*|p?insr.|insert.*|perm.*|p?align.*|pack.*|"
     "p?blend(p[sd]|[wd])|ps[lr]ldq|h(add|sub)p.|phadd.*|addsubp.|fm(addsub|subadd).*",
     FORM(GENERIC, .op = HL_OP_SHUFFLE)},
    {"movs[hl]dup|p?extr.*", FORM(UNARY, .op = HL_OP_SHUFFLE)},
    {"mov(|zx|sx|sxd|d|q|s[sd]|[aul]p[sd]|dq[au].*|nt.*|ddup)|kmov.|lddqu|p?broadcast.*|"
     "cvt(ss2sd|sd2ss|ps2pd|pd2ps)|pmov[sz]x.*|p?maskmov(p[sd]|[dq])",
     FORM(COPY)},
    {"cvt.*|r?sqrt.*|rcp.*|round.*|rndscale.*|popcnt|[lt]zcnt|bs[fr]|p?gather.*|p?scatter.*",
     FORM(UNARY, .op = HL_OP_OTHER)},
    {"add|padd[bwdq]", FORM(ADD, .detail = 1)},
    {"sub|psub[bwdq]", FORM(ADD, .detail = -1)},
    {"adc", FORM(CARRY, .detail = 1)},
    {"sbb", FORM(CARRY, .detail = -1)},
    {"inc", FORM(STEP, .detail = 1)},
    {"dec", FORM(STEP, .detail = -1)},
    {"neg", FORM(NEGATE)},
    {"not", FORM(NEGATE, .detail = -1)},
    {"imul|pmull[wdq]", FORM(MULTIPLY)},
    {"shlx?", FORM(SHIFT, .detail = 1)},
    {"s[ha]rx?", FORM(SHIFT)},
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
    {"fn?madd132..", FORM(FUSED, .op = HL_OP_FP_ADD, .detail = 132)},
    {"fn?madd213..", FORM(FUSED, .op = HL_OP_FP_ADD, .detail = 213)},
    {"fn?madd231..", FORM(FUSED, .op = HL_OP_FP_ADD, .detail = 231)},
    {"fn?msub132..", FORM(FUSED, .op = HL_OP_FP_SUB, .detail = 132)},
    {"fn?msub213..", FORM(FUSED, .op = HL_OP_FP_SUB, .detail = 213)},
    {"fn?msub231..", FORM(FUSED, .op = HL_OP_FP_SUB, .detail = 231)},
    {"lea", FORM(ADDRESS)},
    {"xchg|fxch", FORM(EXCHANGE)},
    {"cwd|cdq|cqo", FORM(EXTEND)},
    {"cmp", FORM(COMPARE)},
    {"u?comis[sd]|fu?comi", FORM(COMPARE, .detail = HL_RELATION_FP)},
    {"fu?comip", FORM(COMPARE, .detail = HL_RELATION_FP, .pops = true)},
    {"test", FORM(TEST)},
    {"cmp[sp][sd]", FORM(MASK, .detail = HL_RELATION_FP)},
    {"pcmpgt.", FORM(MASK, .detail = HL_RELATION_GREATER)},
    {"pcmpeq.", FORM(MASK)},
    {"blendvp[sd]|pblendvb", FORM(BLEND)},
    {"j" LESS, FORM(NOTHING, .detail = HL_RELATION_LESS)},
    {"j" GREATER, FORM(NOTHING, .detail = HL_RELATION_GREATER)},
    {"j.*", FORM(NOTHING)},
    {"set" LESS, FORM(SET, .detail = HL_RELATION_LESS)},
    {"set" GREATER, FORM(SET, .detail = HL_RELATION_GREATER)},
    {"setn?[zpo]", FORM(SET)},
    {"f?cmov" LESS, FORM(MOVE_IF, .detail = HL_RELATION_LESS)},
    {"f?cmov" GREATER, FORM(MOVE_IF, .detail = HL_RELATION_GREATER)},
    {"f?cmov.*", FORM(MOVE_IF)},
    {"push", FORM(PUSH)},
    {"pop", FORM(POP)},
    {"fi?ld(|1|z|pi|l2e|l2t|lg2|ln2)", FORM(X87_LOAD)},
    {"fi?st", FORM(X87_STORE)},
    {"fi?stt?p", FORM(X87_STORE, .pops = true)},
    {"fi?add", FORM(X87_BINARY, .op = HL_OP_FP_ADD)},
    {"faddp", FORM(X87_BINARY, .op = HL_OP_FP_ADD, .pops = true)},
    {"fi?mul", FORM(X87_BINARY, .op = HL_OP_FP_MUL)},
    {"fmulp", FORM(X87_BINARY, .op = HL_OP_FP_MUL, .pops = true)},
    {"fi?sub", FORM(X87_BINARY, .op = HL_OP_FP_SUB)},
    {"fsubp", FORM(X87_BINARY, .op = HL_OP_FP_SUB, .pops = true)},
    {"fi?subr", FORM(X87_BINARY, .op = HL_OP_FP_SUB, .detail = 1)},
    {"fsubrp", FORM(X87_BINARY, .op = HL_OP_FP_SUB, .detail = 1, .pops = true)},
    {"fi?divr?", FORM(X87_BINARY, .op = HL_OP_OTHER)},
    {"fdivr?p", FORM(X87_BINARY, .op = HL_OP_OTHER, .pops = true)},
    {".*", FORM(GENERIC, .op = HL_OP_OTHER)},
};

static HlInstructionForm look_up(const char *name)
{
    static GRegex *patterns[G_N_ELEMENTS(rows)];
    for (size_t i = 0;; i++) {
        if (!patterns[i]) {
            g_autofree char *whole = g_strdup_printf("^v?(?:%s)$", rows[i].pattern);
            patterns[i] = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
        }
        if (i + 1 == G_N_ELEMENTS(rows) || g_regex_match(patterns[i], name, 0, NULL))
            return rows[i].form;
    }
}

HlInstructionForm hl_instruction_form(ZydisMnemonic mnemonic)
{
    static GMutex lock;
    static HlInstructionForm forms[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    static bool is_known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!is_known[mnemonic])
        forms[mnemonic] = look_up(ZydisMnemonicGetString(mnemonic));
    is_known[mnemonic] = true;
    return forms[mnemonic];
}
