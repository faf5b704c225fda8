/* The one table of what each mnemonic does. */

#include "ccff/base/pattern.h"
#include "correlate/machine/x86/x86.h"

#define ROW(names, operands_, op_, lanes_, ...)                                            \
    {                                                                                      \
        {.source = "^v?(?:" names ")$"},                                                   \
        {                                                                                  \
            .operands = HL_X86_##operands_, .op = HL_OP_##op_, .lanes = HL_LANES_##lanes_, \
            __VA_ARGS__                                                                    \
        }                                                                                  \
    }
#define TRAPS .properties = HL_MAY_TRAP
#define X87 .scalar_only = HL_OPERATOR_LONG_DOUBLE

typedef struct {
    HlPattern names;
    HlX86Mnemonic is;
} Row;

/* The first row that matches decides. PACKED stands for the scalar forms of a row too, and for
 * those in general registers. */
static const Row rows[] = {
    ROW("nop|int3", NOTHING, OTHER, NONE, .properties = HL_IS_PADDING),
    ROW("pause|[lms]fence", NOTHING, OTHER, NONE, .properties = HL_IS_ATOMIC),
    ROW("endbr64|prefetch.*|zeroupper|cdqe|cwde|cbw|fwait|fldcw|ret", NOTHING, OTHER, NONE),
    ROW("leave", ALL, OTHER, NONE, .properties = HL_RESTORES_FRAME_POINTER),
    ROW("push", PUSH, COPY, NONE),
    ROW("pop", POP, COPY, NONE),
    ROW("call", NOTHING, CALL, SCALAR),
    ROW("j.*|loop.*", NOTHING, BRANCH, NONE),
    ROW("set(n?(be?|le?|[szpo]))", SET, COPY, PACKED),
    ROW("f?cmov.*", MOVE_IF, SELECT, PACKED),

    ROW("mov(|zx|sx|sxd)|kmov.|lea", LAST, COPY, PACKED),
    ROW("cvt(ss2sd|sd2ss)", LAST, COPY, SCALAR, TRAPS),
    ROW("xchg|fxch", EXCHANGE, COPY, PACKED),
    ROW("mov([au]p[sd]|dq[au].*|nt.*)|lddqu", LAST, COPY, MOVE),
    ROW("movs[sdh]", LAST, COPY, MOVE_FLOAT),
    ROW("mov([dqw]|lp[sd])", LAST, COPY, MOVE_LOW),
    ROW("movddup", LAST, COPY, SHUFFLE),
    ROW("p?broadcast.*", LAST, COPY, BROADCAST),
    ROW("cvt(ps2pd|pd2ps)|pmov[sz]x.*", LAST, COPY, CONVERT),
    ROW("p?maskmov(p[sd]|[dq])", LAST, COPY, MOVE_MASKED),
    ROW("maskmovdqu|p?(compress|expand).*", ALL, OTHER, MOVE_MASKED),
    ROW("p?(gather|scatter).*", LAST, OTHER, GATHER),

    ROW("movhp[sd]|pinsr.|insertps", ALL, SHUFFLE, MOVE_ONE),
    ROW("pextr.|extractps", LAST, SHUFFLE, MOVE_ONE),
    ROW("movs[hl]dup|extr.*", LAST, SHUFFLE, SHUFFLE),
    ROW("p?unpckl.*|movlhps", ALL, SHUFFLE, INTERLEAVE),
    ROW("movhlps|p?(unpckh|shuf|align).*|insert.*|perm.*|p?blend(p[sd]|[wd])|ps[lr]ldq", ALL,
        SHUFFLE, SHUFFLE),
    ROW("pack.*", ALL, SHUFFLE, NARROW),
    ROW("h(add|sub)p.|phadd.*|addsubp.|fm(addsub|subadd).*", ALL, SHUFFLE, PACKED),
    ROW("p?blendm.*", BLEND_BY_MASK, SELECT, BITWISE),
    ROW("blendvp[sd]|pblendvb", BLEND, SELECT, BITWISE),

    ROW("add|padd[bwdq]", PAIR, ADD, PACKED),
    ROW("sub|psub[bwdq]", PAIR, SUB, PACKED),
    ROW("adc", CARRY, ADD, PACKED),
    ROW("sbb", CARRY, SUB, PACKED),
    ROW("inc", STEP, ADD, PACKED, .number = 1),
    ROW("dec", STEP, ADD, PACKED, .number = -1),
    ROW("neg", NEGATE, SUB, PACKED),
    ROW("not", NEGATE, SUB, PACKED, .number = -1),
    ROW("imul|pmull[wdq]", PAIR, MUL, PACKED),
    ROW("mulx?|ro[lr]|rorx", ALL, OTHER, SCALAR),
    ROW("i?div", ALL, OTHER, SCALAR, .properties = HL_IS_SLOW,
        .scalar_only = HL_OPERATOR_INTEGER_DIVISION),
    ROW("shlx?", PAIR, SHIFT_LEFT, PACKED),
    ROW("s[ha]rx?", PAIR, SHIFT_RIGHT, PACKED),
    ROW("cwd|cdq|cqo", ALL, SIGN, PACKED),
    ROW("pmin[su].", PAIR, MIN, PACKED),
    ROW("pmax[su].", PAIR, MAX, PACKED),

    ROW("and|andp[sd]|pand[dq]?", PAIR, AND, BITWISE),
    ROW("andn|andnp[sd]|pandn[dq]?", PAIR, AND_NOT, BITWISE),
    ROW("or|orp[sd]|por[dq]?", PAIR, OR, BITWISE),
    ROW("xor", PAIR, XOR, SCALAR, .cancels = true),
    ROW("xorp[sd]|pxor[dq]?|kxn?or.", PAIR, XOR, BITWISE, .cancels = true),
    ROW("pternlogd", ALL, OTHER, BITWISE, .cancels = true, .number = -1),
    /* Clang loads a double with movq for this; elsewhere movq loads half a vector. */
    ROW("pternlogq", ALL, OTHER, BITWISE, .cancels = true, .number = -1, .element_bits = 64),

    ROW("add[sp][sd]", PAIR, FP_ADD, PACKED, TRAPS),
    ROW("sub[sp][sd]", PAIR, FP_SUB, PACKED, TRAPS),
    ROW("mul[sp][sd]", PAIR, FP_MUL, PACKED, TRAPS),
    ROW("min[sp][sd]", PAIR, FP_MIN, PACKED),
    ROW("max[sp][sd]", PAIR, FP_MAX, PACKED),
    ROW("fn?madd\\d{3}..", FUSED, FP_ADD, PACKED, TRAPS),
    ROW("fn?msub\\d{3}..", FUSED, FP_SUB, PACKED, TRAPS),
    ROW("div..", ALL, OTHER, PACKED, .properties = HL_IS_SLOW | HL_MAY_TRAP),
    ROW("sqrt..", LAST, OTHER, PACKED, .properties = HL_IS_SLOW | HL_IS_SQUARE_ROOT),
    ROW("rsqrt.*", LAST, OTHER, PACKED, .properties = HL_IS_SQUARE_ROOT),
    ROW("cvtt?s[sd]2si", LAST, OTHER, SCALAR, TRAPS),
    ROW("cvt.*p[sdh].*", LAST, OTHER, CONVERT),
    ROW("cvt.*", LAST, OTHER, SCALAR),
    ROW("(rcp|round|rndscale).*|popcnt|[lt]zcnt|bs[fr]", LAST, OTHER, PACKED),

    ROW("cmp", FLAGS, COMPARE, PACKED),
    ROW("test", FLAGS, AND, PACKED),
    ROW("comis[sd]", FLAGS, COMPARE, SCALAR, .relation = HL_RELATION_FP, TRAPS),
    ROW("ucomis[sd]|fu?comip?", FLAGS, COMPARE, SCALAR, .relation = HL_RELATION_FP),
    ROW("cmpp[sd]", PREDICATE, COMPARE, CONVERT, .relation = HL_RELATION_FP),
    ROW("cmps[sd]", PREDICATE, COMPARE, SCALAR, .relation = HL_RELATION_FP),
    ROW("pcmpgt.", PAIR, COMPARE, PACKED, .relation = HL_RELATION_GREATER),
    ROW("pcmpeq.", PAIR, COMPARE, PACKED, .relation = HL_RELATION_EQUAL, .cancels = true,
        .number = -1),
    ROW("pcmpu?[bwdq]", PREDICATE, COMPARE, PACKED),

    ROW("fi?ld(|1|z|pi|l2e|l2t|lg2|ln2)", X87_LOAD, COPY, SCALAR),
    ROW("fi?st(t?p)?", X87_STORE, COPY, SCALAR),
    ROW("fi?addp?", X87_PAIR, FP_ADD, SCALAR, X87),
    ROW("fi?mulp?", X87_PAIR, FP_MUL, SCALAR, X87),
    ROW("fi?subp?", X87_PAIR, FP_SUB, SCALAR, X87),
    ROW("fi?subrp?", X87_PAIR, FP_SUB, SCALAR, X87, .number = 1),
    ROW("fi?divr?p?", X87_PAIR, OTHER, SCALAR, X87),
    ROW("fsqrt", ALL, OTHER, SCALAR, X87, .properties = HL_IS_SQUARE_ROOT),
    ROW("(?<!v)f.*", ALL, OTHER, SCALAR, X87),
    ROW(".*", ALL, OTHER, PACKED),
};

/* From the condition that ends a name such as jnbe or setl. */
static uint8_t relation_of(const char *name)
{
    static HlPattern conditional = {.source = "^(?:j|set|f?cmov)(n)?(?:([bls])(e)?|[ze])$"};
    HlMatch match;
    if (!hl_match_string(&conditional, name, &match))
        return 0;
    const char *less = match.group[2].start;
    int relation = (less ? HL_RELATION_LESS : 0) |
                   (!less || match.group[3].start ? HL_RELATION_EQUAL : 0) |
                   (less && *less == 'b' ? HL_RELATION_UNSIGNED : 0);
    if (match.group[1].start)
        relation ^= HL_RELATION_LESS | HL_RELATION_GREATER | HL_RELATION_EQUAL;
    return (uint8_t)relation;
}

/* Zydis gives many integer instructions 32-bit elements whatever they work on. The name tells. */
static uint16_t element_bits_of(const char *name)
{
    static HlPattern sized = {.source =
                                  "^v?p(?!mov|erm).*?(?:(b|bs?w)|(w|wd)|(d|(?<!q)dq)|(q|qdq))$"};
    HlMatch match;
    if (!hl_match_string(&sized, name, &match))
        return 0;
    return match.group[1].start ? 8 : match.group[2].start ? 16 : match.group[3].start ? 32 : 64;
}

static HlX86Mnemonic look_up(const char *name)
{
    static HlPatternTable table = HL_PATTERN_TABLE(rows);
    static HlPattern scalar = {.source = "^(?!v?p).*s[sdh]$"};
    HlX86Mnemonic is = ((const Row *)hl_match_row(&table, name, strlen(name), NULL))->is;
    if (is.lanes == HL_LANES_PACKED && hl_match_string(&scalar, name, NULL))
        is.lanes = HL_LANES_SCALAR;
    if (is.lanes != HL_LANES_SCALAR)
        is.properties &= (uint16_t)~HL_MAY_TRAP;
    if (is.operands == HL_X86_FUSED)
        is.number = (int)g_ascii_strtoll(strpbrk(name, "123"), NULL, 10);
    if (!is.element_bits)
        is.element_bits = is.lanes == HL_LANES_BITWISE ? 32 : element_bits_of(name);
    is.relation |= relation_of(name);
    is.pops = is.operands != HL_X86_ALL && name[0] == 'f' && g_str_has_suffix(name, "p");
    return is;
}

const HlX86Mnemonic *hl_x86_mnemonic(ZydisMnemonic mnemonic)
{
    static struct {
        gsize is_known;
        HlX86Mnemonic is;
    } known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    if (g_once_init_enter(&known[mnemonic].is_known)) {
        known[mnemonic].is = look_up(ZydisMnemonicGetString(mnemonic));
        g_once_init_leave(&known[mnemonic].is_known, 1);
    }
    return &known[mnemonic].is;
}
