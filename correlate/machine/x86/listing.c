/* Instructions as text. */
#include <inttypes.h>

#include "correlate/machine/x86/x86.h"

/* Where objdump's name for a mnemonic, or for the condition that ends one, differs from Zydis's. */
static const char *const RENAMED[][2] = {
    {"z", "e"},      {"nz", "ne"},     {"nb", "ae"},     {"nbe", "a"},
    {"nl", "ge"},    {"nle", "g"},     {"cdqe", "cltq"}, {"cdq", "cltd"},
    {"cqo", "cqto"}, {"cwde", "cwtl"}, {"cbw", "cbtw"},  {"cwd", "cwtd"},
};

static char size_letter(unsigned bits)
{
    return (char)(bits == 8 ? 'b' : bits == 16 ? 'w' : bits == 32 ? 'l' : 'q');
}

/* NULL where Zydis's own spelling serves. */
static char *respell(ZydisMnemonic mnemonic, const ZydisDecodedOperand *operands)
{
    const char *name = ZydisMnemonicGetString(mnemonic);
    if (mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX ||
        mnemonic == ZYDIS_MNEMONIC_MOVSXD)
        return g_strdup_printf("%.4s%c%c", name, size_letter(operands[1].size),
                               size_letter(operands[0].size));
    const int stem = name[0] == 'j'                   ? 1
                     : g_str_has_prefix(name, "set")  ? 3
                     : g_str_has_prefix(name, "cmov") ? 4
                                                      : 0;
    for (size_t i = 0; i < G_N_ELEMENTS(RENAMED); i++)
        if (g_str_equal(name + stem, RENAMED[i][0]))
            return g_strdup_printf("%.*s%s", stem, name, RENAMED[i][1]);
    return NULL;
}

static void init_formatter(ZydisFormatter *formatter)
{
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
    const ZydisFormatterProperty paddings[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                               ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                               ZYDIS_FORMATTER_PROP_IMM_PADDING};
    for (size_t i = 0; i < G_N_ELEMENTS(paddings); i++)
        ZydisFormatterSetProperty(formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

/* Zydis adds a size to a mnemonic with a memory operand; objdump only if no register tells it. */
static char *mnemonic_text(const char *printed, const ZydisDecodedInstruction *decoded,
                           const ZydisDecodedOperand *operands)
{
    bool is_evident = decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
    for (unsigned i = 0; i < decoded->operand_count_visible; i++)
        is_evident |= operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER;
    return respell(decoded->mnemonic, operands)
               ?: g_strdup(is_evident ? ZydisMnemonicGetString(decoded->mnemonic) : printed);
}

static char *operands_text(const HlInstruction *instruction, const char *printed)
{
    if (instruction->target)
        return g_strdup_printf("%" PRIx64, instruction->target);
    GString *text = g_string_new(printed);
    g_string_replace(text, " ", "", 0);
    bool is_indirect =
        instruction->mnemonic == ZYDIS_MNEMONIC_CALL || instruction->mnemonic == ZYDIS_MNEMONIC_JMP;
    if (is_indirect && text->str[0] != '*')
        g_string_prepend_c(text, '*');
    return g_string_free(text, false);
}

char *hl_x86_format(const uint8_t *bytes, const HlInstruction *instruction)
{
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisFormatter formatter;
    char printed[256];
    init_formatter(&formatter);
    hl_x86_decode(bytes, instruction, &decoded, operands);
    if (!ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded, operands,
                                                      decoded.operand_count_visible, printed,
                                                      sizeof printed, instruction->address, NULL)))
        return g_strdup("(bad)");
    const char *name = strstr(printed, ZydisMnemonicGetString(decoded.mnemonic)) ?: printed;
    g_autofree char *word = g_strndup(name, strcspn(name, " "));
    g_autofree char *mnemonic = mnemonic_text(word, &decoded, operands);
    g_autofree char *arguments = operands_text(instruction, name + strlen(word));
    GString *text = g_string_new_len(printed, name - printed);
    g_string_append_printf(text, "%-6s %s", mnemonic, arguments);
    return g_strchomp(g_string_free(text, false));
}
