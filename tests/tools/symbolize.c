/* Shows what correlate/binary/binary.h says of a file, for tests/e2e/test_symbols.py.
 *
 *   symbolize BINARY functions    the functions of each unit, then those of the symbol table
 *   symbolize BINARY locate       the inline stack of each hex address on standard input
 *   symbolize BINARY peek         the callee, variable and bytes at each such address
 *
 * Fields are separated by tabs, and answers by an empty line. */
#include <inttypes.h>
#include <stdio.h>

#include "correlate/binary/binary.h"

static void print_place(HlPlace place)
{
    bool is_relative = place.file && place.dir && !g_path_is_absolute(place.file);
    printf("%s%s%s\t%u\t%u", is_relative ? place.dir : "", is_relative ? "/" : "", place.file ?: "",
           place.line, place.column);
}

static void print_functions(HlBinary *binary, const GPtrArray *functions)
{
    static const char *const languages[] = {"", "C", "C++", "Fortran"};
    HL_EACH (const HlScope, function, functions) {
        const HlUnit *unit = function->unit ?: &(HlUnit){0};
        printf("%s\t%s\t%s\t%s\t%s\t", function->name, function->symbol ?: "",
               unit->source.file ?: "", languages[unit->language], unit->producer ?: "");
        print_place(function->declared);
        const GArray *ranges = hl_binary_ranges(binary, function);
        for (guint i = 0; i < ranges->len; i++)
            printf("\t%" PRIx64, g_array_index(ranges, HlRange, i).start);
        puts("");
    }
}

static void locate(HlBinary *binary, uint64_t address)
{
    HlLocation at = hl_binary_locate(binary, address);
    do {
        printf("%s\t", at.scope ? at.scope->name : "");
        print_place(at.place);
        puts("");
        if (at.scope)
            at = (HlLocation){at.scope->caller, at.scope->call};
    } while (at.scope);
}

static void peek(HlBinary *binary, uint64_t address)
{
    size_t size;
    const uint8_t *bytes = hl_binary_bytes(binary, address, &size);
    printf("%s\t%s\t", hl_binary_callee(binary, address) ?: "",
           hl_binary_data_symbol(binary, address) ?: "");
    for (size_t i = 0; i < MIN(size, 256); i++)
        printf("%02x", bytes[i]);
    puts("");
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlBinary) binary = argc == 3 ? hl_binary_open(argv[1], &error) : NULL;
    if (!binary) {
        fprintf(stderr, "%s\n", error ? error->message : "usage: symbolize BINARY QUESTION");
        return 2;
    }
    if (g_str_equal(argv[2], "functions")) {
        HL_EACH (const HlUnit, unit, hl_binary_units(binary))
            print_functions(binary, hl_binary_functions(binary, unit));
        puts("");
        print_functions(binary, hl_binary_symbol_functions(binary));
        puts("");
        return 0;
    }
    for (char line[64]; fgets(line, sizeof line, stdin); puts(""))
        (g_str_equal(argv[2], "peek") ? peek : locate)(binary, g_ascii_strtoull(line, NULL, 16));
    return 0;
}
