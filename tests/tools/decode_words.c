/* Decodes and lifts AArch64 instructions one by one, for tests/e2e/aarch64.py.
 *
 * Each line of the input is a word in hex, taken to be at address 0. Each line of the output has
 * its text, or "(bad)"; a tab; and "vector" if it was lifted to work on whole vectors. */
#include <stdio.h>
#include <stdlib.h>

#include "correlate/machine/instruction.h"

int main(void)
{
    const HlDecoder *decoder = &hl_aarch64_decoder;
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        const uint32_t word = GUINT32_TO_LE((uint32_t)strtoul(line, NULL, 16));
        const uint8_t *bytes = (const uint8_t *)&word;
        HlInstruction instruction = {.properties = HL_IS_INVALID};
        decoder->read(bytes, sizeof word, &instruction);
        if (instruction.properties & HL_IS_INVALID) {
            puts("(bad)\t");
            continue;
        }
        HlOperations operations = {0};
        decoder->lift(bytes, &instruction, &operations);
        bool is_vector = false;
        for (unsigned i = 0; i < operations.count; i++)
            is_vector |= operations.list[i].fills_vector;
        g_autofree char *text = decoder->format(bytes, &instruction);
        printf("%s\t%s\n", text, is_vector ? "vector" : "");
    }
    return 0;
}
