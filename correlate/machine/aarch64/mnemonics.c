/* The one table of what each mnemonic does. */

#include "ccff/base/pattern.h"
#include "correlate/machine/aarch64/aarch64.h"

#define ROW(names, operands_, op_, lanes_, ...)                                            \
    {                                                                                      \
        {.source = "^(?:" names ")$"},                                                     \
        {                                                                                  \
            .operands = HL_A64_##operands_, .op = HL_OP_##op_, .lanes = HL_LANES_##lanes_, \
            __VA_ARGS__                                                                    \
        }                                                                                  \
    }
#define GOES(names, flow_) ROW(names, NOTHING, BRANCH, NONE, .flow = HL_FLOW_##flow_)
#define TRAPS .properties = HL_MAY_TRAP
#define SETS_FLAGS .sets_flags = true
#define ORDERS .properties = HL_IS_ATOMIC

typedef struct {
    HlPattern names;
    HlA64Mnemonic is;
} Row;

/* The first row that matches decides. Operands tell a row's scalar forms from its vector ones. */
static const Row rows[] = {
    GOES("bc?", JUMP),
    GOES("[ct]bn?z", BRANCH),
    GOES("br(a[ab]z?)?", TABLE),
    GOES("bl|blr.*", CALL),
    GOES("ret.*", RETURN),
    GOES("brk|hlt|udf", STOP),
    ROW("nop", NOTHING, OTHER, NONE, .properties = HL_IS_PADDING | HL_IS_ALIGNMENT),
    ROW("yield|wfe|d[ms]b|isb|clrex", NOTHING, OTHER, NONE, ORDERS),
    ROW("hint|bti|wfi|sevl?|dgh|x?pac.*|aut.*|prf.*|dc|msr|(set|wr)ffr|[hs]vc|smc", NOTHING, OTHER,
        NONE),
    ROW("mrs", SYSTEM, RESULT, NONE),

    ROW("lda?xp|casp.*", ATOMIC, RESULT, SCALAR, ORDERS, .number = 3),
    ROW("lda?xr|stl?x[rp]|cas.*", ATOMIC, RESULT, SCALAR, ORDERS, .number = 1),
    ROW("ld(add|clr|eor|set|[su]m..)|swp", ATOMIC, RESULT, SCALAR, ORDERS, .number = 2),
    ROW("ldl?ar|ldapu?rs?", LOAD, COPY, MOVE, ORDERS),
    ROW("stl[lu]?r", STORE, COPY, MOVE, ORDERS),
    ROW("ld[1-4]r[sq]?", LOAD, COPY, BROADCAST),
    ROW("ld[234]", LOAD, SHUFFLE, SHUFFLE),
    ROW("st[234]", STORE, SHUFFLE, SHUFFLE),
    ROW("ld.*", LOAD, COPY, MOVE),
    ROW("st.*", STORE, COPY, MOVE),

    ROW("f?mov|movi|movprfx|adrp?|[su]xt[bhw]|cset|[su]mov", PLAIN, COPY, MOVE),
    ROW("dup|cpy|dupm", PLAIN, COPY, BROADCAST),
    ROW("mvni|index|ptrue|pfalse", PLAIN, OTHER, BROADCAST),
    ROW("b?fcvt[ln]?", PLAIN, COPY, PACKED, TRAPS),
    ROW("xtn", PLAIN, COPY, PACKED),
    ROW("f?csel|sel", SELECT, SELECT, PACKED),
    ROW("cs?inc", SELECT, SELECT, PACKED, .number = HL_A64_INCREMENTS),
    ROW("cs?inv", SELECT, SELECT, PACKED, .number = HL_A64_INVERTS),
    ROW("cs?neg", SELECT, SELECT, PACKED, .number = HL_A64_NEGATES),
    ROW("bsl", BLEND, SELECT, BITWISE, .number = 231),
    ROW("bit", BLEND, SELECT, BITWISE, .number = 213),
    ROW("bif", BLEND, SELECT, BITWISE, .number = 123),

    ROW("zip1", PLAIN, SHUFFLE, INTERLEAVE),
    ROW("zip2|uzp.|trn.|ext|tbl|rev64|.unpk..|splice|compact", PLAIN, SHUFFLE, SHUFFLE),
    ROW("tbx|insr", UPDATE, SHUFFLE, SHUFFLE),
    ROW("c?last[ab]", PLAIN, SHUFFLE, REDUCE),
    ROW("fadda", PLAIN, FP_ADD, IN_ORDER),
    ROW("[fsu]?(addl?|max|min|maxnm|minnm)v|(and|e?or)v", PLAIN, SHUFFLE, REDUCE),
    ROW("[fsu]?(add|max|min|maxnm|minnm)p", PLAIN, SHUFFLE, PACKED),

    ROW("cnt|rdvl", COUNT, COPY, BITWISE),
    ROW("(.q)?inc|add[vp]l", COUNT, ADD, PACKED),
    ROW("(.q)?dec", COUNT, SUB, PACKED),
    ROW("(.q)?(inc|dec)p", UPDATE, OTHER, PACKED),
    ROW("while..", WHILE, COMPARE, NONE),

    ROW("add|[su]add[lw][bt]?", PLAIN, ADD, PACKED),
    ROW("sub|[su]sub[lw][bt]?", PLAIN, SUB, PACKED),
    ROW("adds", PLAIN, ADD, PACKED, SETS_FLAGS),
    ROW("subs", PLAIN, SUB, PACKED, SETS_FLAGS),
    ROW("subr", REVERSED, SUB, PACKED),
    ROW("adc", CARRY, ADD, PACKED),
    ROW("sbc", CARRY, SUB, PACKED),
    ROW("adcs", CARRY, ADD, PACKED, SETS_FLAGS),
    ROW("sbcs", CARRY, SUB, PACKED, SETS_FLAGS),
    ROW("neg", NEGATE, SUB, PACKED),
    ROW("negs", NEGATE, SUB, PACKED, SETS_FLAGS),
    ROW("mvn|not", NEGATE, SUB, BITWISE, .number = -1),
    ROW("mul|[su]mull[bt]?", PLAIN, MUL, PACKED),
    ROW("madd|[su]maddl|mad|mla|[su]mlal[bt]?", PRODUCT, ADD, PACKED),
    ROW("msub|[su]msubl|msb|mls|[su]mlsl[bt]?", PRODUCT, SUB, PACKED),
    ROW("[su]divr?", PLAIN, OTHER, PACKED, .properties = HL_IS_SLOW,
        .scalar_only = HL_OPERATOR_INTEGER_DIVISION),
    ROW("lsl|shl|[su]?shll[bt]?", PLAIN, SHIFT_LEFT, PACKED),
    ROW("[la]sr|[su]shr", PLAIN, SHIFT_RIGHT, PACKED),
    ROW("[su]bfiz", PLAIN, SHIFT_LEFT, PACKED),
    ROW("[su]min", PLAIN, MIN, PACKED),
    ROW("[su]max", PLAIN, MAX, PACKED),

    ROW("and", PLAIN, AND, BITWISE),
    ROW("ands", PLAIN, AND, BITWISE, SETS_FLAGS),
    ROW("bic", REVERSED, AND_NOT, BITWISE),
    ROW("bics", REVERSED, AND_NOT, BITWISE, SETS_FLAGS),
    ROW("orr", PLAIN, OR, BITWISE),
    ROW("eor", PLAIN, XOR, BITWISE),
    ROW("orn", INVERT, OR, BITWISE),
    ROW("eon", INVERT, XOR, BITWISE),
    ROW("(eor|orr|orn|nor|nand|brk.*|ptrue|rdffr)s|pfirst|pnext|n?match", PLAIN, OTHER, PACKED,
        SETS_FLAGS),
    ROW("movk|bfi|bfxil|s[lr]i", UPDATE, OTHER, PACKED),

    ROW("fadd", PLAIN, FP_ADD, PACKED, TRAPS),
    ROW("fsub", PLAIN, FP_SUB, PACKED, TRAPS),
    ROW("fsubr", REVERSED, FP_SUB, PACKED),
    ROW("fn?mul", PLAIN, FP_MUL, PACKED, TRAPS),
    ROW("fmin(nm)?", PLAIN, FP_MIN, PACKED),
    ROW("fmax(nm)?", PLAIN, FP_MAX, PACKED),
    ROW("fm(add|sub)", PLAIN, FP_ADD, PACKED, TRAPS),
    ROW("fnm(add|sub)", PLAIN, FP_SUB, PACKED, TRAPS),
    ROW("fml[as]", ACCUMULATE, FP_ADD, PACKED, TRAPS),
    ROW("fnml[as]", ACCUMULATE, FP_SUB, PACKED),
    ROW("fm(ad|sb)", UPDATE, FP_ADD, PACKED),
    ROW("fnm(ad|sb)", UPDATE, FP_SUB, PACKED),
    ROW("fdivr?", PLAIN, OTHER, PACKED, .properties = HL_IS_SLOW | HL_MAY_TRAP),
    ROW("fsqrt", PLAIN, OTHER, PACKED, .properties = HL_IS_SLOW | HL_IS_SQUARE_ROOT),
    ROW("frsqrte", PLAIN, OTHER, PACKED, .properties = HL_IS_SQUARE_ROOT),
    ROW("fcvt.[su]|fabd", PLAIN, OTHER, PACKED, TRAPS),

    ROW("cmp", FLAGS, COMPARE, PACKED),
    ROW("cmn", FLAGS, COMPARE, PACKED, .number = HL_A64_NEGATES),
    ROW("tst|ptest", FLAGS, AND, PACKED, SETS_FLAGS),
    ROW("cterm..", FLAGS, OTHER, PACKED, SETS_FLAGS),
    ROW("fcmp", FLAGS, COMPARE, PACKED, .relation = HL_RELATION_FP),
    ROW("fcmpe", FLAGS, COMPARE, PACKED, .relation = HL_RELATION_FP, TRAPS),
    ROW("ccmp", FLAGS_IF, COMPARE, PACKED),
    ROW("ccmn", FLAGS_IF, COMPARE, PACKED, .number = HL_A64_NEGATES),
    ROW("fccmpe?", FLAGS_IF, COMPARE, PACKED, .relation = HL_RELATION_FP),
    ROW("f?cmp?(eq|ne|[gl][et]|hi|hs|lo|ls|uo|tst)|fac..", BY_NAME, COMPARE, PACKED),

    ROW(".*(dot|ml[as]l.*|mmla|ml[as]h|cmla)|[su](aba.*|adalp|r?sra)|(su|us)qadd|..cl[bt]|"
        "eor(bt|tb)|aes[ed]|sha(1[cpms].*|256.*|512.*)",
        ACCUMULATE, OTHER, PACKED),
    ROW(".*", PLAIN, OTHER, PACKED),
};

const HlA64Mnemonic *hl_a64_mnemonic(const char *name)
{
    static HlPatternTable table = HL_PATTERN_TABLE(rows);
    return &((const Row *)hl_match_row(&table, name, strlen(name), NULL))->is;
}
