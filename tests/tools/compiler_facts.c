/* Shows a row of correlate/advice/compiler_flags.h, for tests/e2e/test_compiler_facts.py.
 *
 *   compiler_facts COMPILER MAJOR [PRAGMA...]
 *
 * Each line is a fact and its value, or "obeys" and one of the pragmas, separated by a tab. */
#include <stdio.h>
#include <stdlib.h>

#include "correlate/advice/compiler_flags.h"

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const HlCompiler compiler = g_str_equal(argv[1], "gcc")     ? HL_COMPILER_GCC
                                : g_str_equal(argv[1], "clang") ? HL_COMPILER_CLANG
                                                                : HL_COMPILER_FLANG;
    const HlCompilerFlags *flags =
        hl_compiler_version_flags(compiler, (unsigned)strtoul(argv[2], NULL, 10));
#define PRINT(fact) printf(#fact "\t%s\n", flags->fact ?: "");
    HL_COMPILER_FACTS(PRINT)
    for (int i = 3; i < argc; i++)
        if (hl_compiler_obeys(flags, argv[i]))
            printf("obeys\t%s\n", argv[i]);
    return 0;
}
