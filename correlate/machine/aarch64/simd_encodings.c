/* Advanced SIMD (NEON), with its scalar forms. */
#include "correlate/machine/aarch64/encodings.h"

/* Half precision has encodings of its own, with the names in the same order. */
#define FP_SAME                                                                       \
    "fmaxnm fmla fadd fmulx fcmeq - fmax frecps fminnm fmls fsub - - - fmin frsqrts " \
    "fmaxnmp - faddp fmul fcmge facge fmaxp fdiv fminnmp - fabd - fcmgt facgt fminp"
#define FP_ROUND                                                  \
    "frintn frintm fcvtns fcvtms fcvtas scvtf frint32z frint64z " \
    "frintp frintz fcvtps fcvtzs urecpe frecpe - frecpx "         \
    "frinta frintx fcvtnu fcvtmu fcvtau ucvtf frint32x frint64x " \
    "- frinti fcvtpu fcvtzu ursqrte frsqrte - fsqrt"
#define FP_ZERO "fcmgt fcmeq fcmlt - fcmge fcmle"
#define FP_ACROSS "fmaxnmv - - fmaxv fminnmv - - fminv"
#define FP_PAIR "fmaxnmp faddp - fmaxp fminnmp - - fminp"
#define FP_BY_ELEMENT "fmla fmls fmul - - - fmulx"
#define BY_ELEMENT                                                                             \
    "- - - - - - - - mul - - - sqdmulh sqrdmulh - - mla - - - mls - - - - - - - - sqrdmlah - " \
    "sqrdmlsh"
#define LONG_BY_ELEMENT "smlal sqdmlal smlsl sqdmlsl smull sqdmull - - umlal - umlsl - umull"
#define ONE_LANE "st1 st3 st2 st4 ld1 ld3 ld2 ld4"

const HlA64Encoding hl_a64_simd_encodings[] = {
    /* Three registers of one size. */
    {"0q001110 101 NNNNN 000111 nnnnn ddddd", "mov.b", "vd vn"},
    {"0qo01110 oo1 mmmmm 000111 nnnnn ddddd", "and bic orr orn eor bsl bit bif", "vdb vnb vmb"},
    {"0q001110 o01 mmmmm 111011 nnnnn ddddd", "fmlal fmlsl", "vds vnH vmH"},
    {"0q101110 o01 mmmmm 110011 nnnnn ddddd", "fmlal2 fmlsl2", "vds vnH vmH"},
    {"0qov1110 oz1 mmmmm 11ooo1 nnnnn ddddd", FP_SAME, "vd vn vm"},
    {"0qov1110 o10 mmmmm 00ooo1 nnnnn ddddd", FP_SAME, "vdh vnh vmh"},
    {"0q0v1110 ss1 mmmmm ooooo1 nnnnn ddddd",
     "shadd sqadd srhadd - shsub sqsub cmgt cmge sshl sqshl srshl sqrshl smax smin sabd saba "
     "add cmtst mla mul smaxp sminp sqdmulh addp",
     "vd vn vm"},
    {"0q1v1110 ss1 mmmmm ooooo1 nnnnn ddddd",
     "uhadd uqadd urhadd - uhsub uqsub cmhi cmhs ushl uqshl urshl uqrshl umax umin uabd uaba "
     "sub cmeq mls pmul umaxp uminp sqrdmulh",
     "vd vn vm"},
    {"0q1v1110 ss0 mmmmm 1000o1 nnnnn ddddd", "sqrdmlah sqrdmlsh", "vd vn vm"},
    {"0qo01110 100 mmmmm 1001o1 nnnnn ddddd", "sdot usdot udot", "vds vnb vmb"},
    {"01o01110 100 mmmmm 1010o1 nnnnn ddddd", "smmla usmmla ummla", "Vds Vnb Vmb"},
    {"0q101110 010 mmmmm 111111 nnnnn ddddd", "bfdot", "vds vnh vmh"},
    {"0o101110 110 mmmmm 111111 nnnnn ddddd", "bfmlalb bfmlalt", "Vds Vnh Vmh"},
    {"01101110 010 mmmmm 111011 nnnnn ddddd", "bfmmla", "Vds Vnh Vmh"},
    {"0q101110 ss0 mmmmm 110jj1 nnnnn ddddd", "fcmla", "vd vn vm #r"},
    {"0q101110 ss0 mmmmm 111j01 nnnnn ddddd", "fcadd", "vd vn vm #r"},

    /* Three of different sizes. */
    {"0ko01110 ss1 mmmmm 00o100 nnnnn ddddd", "saddw ssubw uaddw usubw", "Vd+ Vn+ vm"},
    {"0ko01110 ss1 mmmmm 01o000 nnnnn ddddd", "addhn subhn raddhn rsubhn", "vd Vn+ Vm+"},
    {"0kov1110 ss1 mmmmm oooo00 nnnnn ddddd",
     "saddl - ssubl - - sabal - sabdl smlal sqdmlal smlsl sqdmlsl smull sqdmull pmull - "
     "uaddl - usubl - - uabal - uabdl umlal - umlsl - umull",
     "Vd+ vn vm"},

    /* Two registers. */
    {"0q101110 0o1 00000 010110 nnnnn ddddd", "mvn.b rbit.b", "vd vn"},
    {"0qo01110 ss1 00000 0o1010 nnnnn ddddd", "saddlp sadalp uaddlp uadalp", "vd+ vn"},
    {"0qov1110 ss1 00000 10oo10 nnnnn ddddd", "cmgt cmeq cmlt - cmge cmle", "vd vn #0"},
    {"0qov1110 ss1 00000 oooo10 nnnnn ddddd",
     "rev64 rev16 - suqadd cls cnt - sqabs - - - abs - - - - rev32 - - usqadd clz - - sqneg "
     "- - - neg",
     "vd vn"},
    {"0qov1110 1z1 00000 11oo10 nnnnn ddddd", FP_ZERO, "vd vn #."},
    {"0qov1110 111 11000 11oo10 nnnnn ddddd", FP_ZERO, "vdh vnh #."},
    {"0qo01110 1z1 00000 111110 nnnnn ddddd", "fabs fneg", "vd vn"},
    {"0qo01110 111 11000 111110 nnnnn ddddd", "fabs.h fneg.h", "vd vn"},
    {"0kov1110 ss1 00001 0ooo10 nnnnn ddddd", "- - xtn - sqxtn - - - - - sqxtun - uqxtn", "vd Vn+"},
    {"0k101110 ss1 00001 001110 nnnnn ddddd", "shll", "Vd+ vn #e"},
    {"0kov1110 0z1 00001 011010 nnnnn ddddd", "fcvtn fcvtxn", "vd- Vn"},
    {"0k001110 101 00001 011010 nnnnn ddddd", "bfcvtn.s", "vd- Vn"},
    {"0k001110 0z1 00001 011110 nnnnn ddddd", "fcvtl", "Vd vn-"},
    {"0qov1110 oz1 00001 1ooo10 nnnnn ddddd", FP_ROUND, "vd vn"},
    {"0qov1110 o11 11001 1ooo10 nnnnn ddddd", FP_ROUND, "vdh vnh"},

    /* Across the lanes. */
    {"0qo01110 ss1 10000 001110 nnnnn ddddd", "saddlv uaddlv", "fd+ vn"},
    {"0qo01110 ss1 1000o 101o10 nnnnn ddddd", "smaxv - sminv addv umaxv - uminv", "fd vn"},
    {"0q101110 o01 10000 11oo10 nnnnn ddddd", FP_ACROSS, "fds vns"},
    {"0q001110 o01 10000 11oo10 nnnnn ddddd", FP_ACROSS, "fdh vnh"},
    {"01011110 111 10001 101110 nnnnn ddddd", "addp.d", "fd Vn"},
    {"01111110 o01 10000 11oo10 nnnnn ddddd", FP_PAIR, "fds vns"},
    {"01111110 o11 10000 11oo10 nnnnn ddddd", FP_PAIR, "fdd Vnd"},
    {"01011110 o01 10000 11oo10 nnnnn ddddd", FP_PAIR, "fdh vnH"},

    /* Copies and permutations. */
    {"0q001110 000 lllll 000001 nnnnn ddddd", "dup", "vd en"},
    {"01011110 000 lllll 000001 nnnnn ddddd", "mov", "fd en"},
    {"0q001110 000 lllll 000011 nnnnn ddddd", "dup", "vd rn"},
    {"01001110 000 lllll 000111 nnnnn ddddd", "mov", "ed rn"},
    {"0f001110 000 lllll 001o11 nnnnn ddddd", "smov umov", "rd en"},
    {"01101110 000 lllll 0jjjj1 nnnnn ddddd", "mov", "ed jn"},
    {"0q001110 ss0 mmmmm 0ooo10 nnnnn ddddd", "- uzp1 trn1 zip1 - uzp2 trn2 zip2", "vd vn vm"},
    {"0q101110 000 mmmmm 0iiii0 nnnnn ddddd", "ext.b", "vd vn vm #i"},
    {"0q001110 000 mmmmm 0jjo00 nnnnn ddddd", "tbl.b tbx.b", "vd Vn*j vm"},

    /* Immediates. */
    {"0qo01111 00000 iii 0jjo 01 iiiii ddddd", "movi orr mvni bic", "vds #b"},
    {"0qo01111 00000 iii 10jo 01 iiiii ddddd", "movi orr mvni bic", "vdh #b"},
    {"0qo01111 00000 iii 110j 01 iiiii ddddd", "movi mvni", "vds #o"},
    {"0q001111 00000 iii 1110 01 iiiii ddddd", "movi", "vdb #i"},
    {"00101111 00000 iii 1110 01 iiiii ddddd", "movi", "fdd #B"},
    {"01101111 00000 iii 1110 01 iiiii ddddd", "movi", "Vdd #B"},
    {"0qo01111 00000 iii 1111 o1 iiiii ddddd", "fmov.s fmov.h fmov.d", "vd #f"},

    /* Shifts by an immediate. */
    {"0qov1111 0hhhhiii 0ooo01 nnnnn ddddd",
     "sshr ssra srshr srsra - - - - ushr usra urshr ursra sri", "vd vn #>"},
    {"0qov1111 0hhhhiii 01oo01 nnnnn ddddd", "- shl - sqshl - sli sqshlu uqshl", "vd vn #<"},
    {"0kov1111 00hhhiii 100oo1 nnnnn ddddd",
     "shrn rshrn sqshrn sqrshrn sqshrun sqrshrun uqshrn uqrshrn", "vd Vn+ #>"},
    {"0ko01111 00hhhiii 101001 nnnnn ddddd", "sshll ushll", "Vd+ vn #<"},
    {"0qov1111 0hhhhiii 111oo1 nnnnn ddddd", "scvtf - - fcvtzs ucvtf - - fcvtzu", "vd vn #>"},

    /* By one element. */
    {"0qov1111 00xx mmmm oo01 w0 nnnnn ddddd", FP_BY_ELEMENT, "vdh vnh emh"},
    {"0qov1111 10x mmmmm oo01 w0 nnnnn ddddd", FP_BY_ELEMENT, "vds vns ems"},
    {"0qov1111 110 mmmmm oo01 w0 nnnnn ddddd", FP_BY_ELEMENT, "vdd vnd emd"},
    {"0qov1111 01xx mmmm oooo w0 nnnnn ddddd", BY_ELEMENT, "vdh vnh emh"},
    {"0qov1111 10x mmmmm oooo w0 nnnnn ddddd", BY_ELEMENT, "vds vns ems"},
    {"0kov1111 01xx mmmm oo1o w0 nnnnn ddddd", LONG_BY_ELEMENT, "Vds vnh emh"},
    {"0kov1111 10x mmmmm oo1o w0 nnnnn ddddd", LONG_BY_ELEMENT, "Vdd vns ems"},
    {"0qo01111 o0x mmmmm 111o w0 nnnnn ddddd", "- sudot sdot usdot - - udot", "vds vnb emB"},
    {"0q001111 01x mmmmm 1111 w0 nnnnn ddddd", "bfdot", "vds vnh emH"},
    {"0o001111 11xx mmmm 1111 w0 nnnnn ddddd", "bfmlalb bfmlalt", "Vds Vnh emh"},
    {"0qo01111 10xx mmmm oo00 w0 nnnnn ddddd", "fmlal fmlsl - - - - fmlal2 fmlsl2", "vds vnH emh"},
    {"0q101111 01x mmmmm 0jj1 w0 nnnnn ddddd", "fcmla.h", "vd vn em #r"},
    {"0q101111 100 mmmmm 0jj1 w0 nnnnn ddddd", "fcmla.s", "vd vn em #r"},

    /* Cryptography. */
    {"01001110 001 01000 01oo10 nnnnn ddddd", "aese aesd aesmc aesimc", "Vdb Vnb"},
    {"01011110 000 mmmmm 00oo00 nnnnn ddddd", "sha1c sha1p sha1m", "fdq fns Vms"},
    {"01011110 000 mmmmm 010o00 nnnnn ddddd", "sha256h sha256h2", "fdq fnq Vms"},
    {"01011110 000 mmmmm 0o1o00 nnnnn ddddd", "- sha1su0 sha256su1", "Vds Vns Vms"},
    {"01011110 001 01000 000010 nnnnn ddddd", "sha1h", "fds fns"},
    {"01011110 001 01000 00oo10 nnnnn ddddd", "- sha1su1 sha256su0", "Vds Vns"},
    {"11001110 00o mmmmm 0aaaaa nnnnn ddddd", "eor3.b bcax.b", "Vd Vn Vm Va"},
    {"11001110 011 mmmmm 10000o nnnnn ddddd", "sha512h sha512h2", "fdq fnq Vmd"},
    {"11001110 011 mmmmm 10001o nnnnn ddddd", "sha512su1.d rax1.d", "Vd Vn Vm"},
    {"11001110 110 00000 100000 nnnnn ddddd", "sha512su0.d", "Vd Vn"},
    {"11001110 100 mmmmm iiiiii nnnnn ddddd", "xar.d", "Vd Vn Vm #i"},

    /* Loads and stores of structures. */
    {"0q001100 bo0 mmmmm oo00 ss nnnnn ddddd", "st4 st3 st2 - ld4 ld3 ld2", "vd* [+"},
    {"0q001100 bo0 mmmmm 0111 ss nnnnn ddddd", "st1 ld1", "vd*1 [+"},
    {"0q001100 bo0 mmmmm 1010 ss nnnnn ddddd", "st1 ld1", "vd*2 [+"},
    {"0q001100 bo0 mmmmm 0110 ss nnnnn ddddd", "st1 ld1", "vd*3 [+"},
    {"0q001100 bo0 mmmmm 0010 ss nnnnn ddddd", "st1 ld1", "vd*4 [+"},
    {"0x001101 boo mmmmm 00ox xx nnnnn ddddd", ONE_LANE, "edb* [+"},
    {"0x001101 boo mmmmm 01ox x0 nnnnn ddddd", ONE_LANE, "edh* [+"},
    {"0x001101 boo mmmmm 10ox 00 nnnnn ddddd", ONE_LANE, "eds* [+"},
    {"0x001101 boo mmmmm 10o0 01 nnnnn ddddd", ONE_LANE, "edd* [+"},
    {"0q001101 b1o mmmmm 11o0 ss nnnnn ddddd", "ld1r ld3r ld2r ld4r", "vd* [+"},
    {0},
};
