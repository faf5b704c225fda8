/* The macros that a unit starts with: the compiler's own, then those of its command. A reserved
 * name that gets neither a #define nor an #undef here stays in doubt. */
#include <elf.h>

#include "ccff/base/collections.h"
#include "ccff/path/path.h"
#include "correlate/source/scan/compilation.h"

/* Of other compilers, systems and devices. */
#define FOREIGN                                                                                \
    "_MSC_VER _WIN32 _WIN64 __CYGWIN__ __MINGW32__ __APPLE__ __MACH__ _AIX __sun __FreeBSD__ " \
    "__CUDACC__ __CUDA_ARCH__ __NVCC__ __HIPCC__ __HIP_DEVICE_COMPILE__ __PGI __NVCOMPILER "   \
    "_CRAYC __INTEL_COMPILER __ICC __IBMC__ __IBMCPP__ __EMSCRIPTEN__"
#define X86 "__x86_64__ __x86_64 __amd64__ __SSE__ __SSE2__"
#define ARM "__aarch64__ __ARM_NEON"
#define AVX "__AVX__ __AVX2__ __FMA__ __AVX512F__"

/* Defines each of the names as 1, or says that none is defined. */
static void set(GString *text, const char *names, bool are_defined)
{
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    for (char **name = each; *name; name++)
        g_string_append_printf(text, are_defined ? "#define %s 1\n" : "#undef %s\n", *name);
}

static const char *last_flag(const HlToolchain *toolchain, const char *prefix)
{
    const char *last = NULL;
    for (const char *const *flag = toolchain->flags; flag && *flag; flag++)
        if (g_str_has_prefix(*flag, prefix))
            last = *flag;
    return last;
}

static void add_language(GString *text, const HlToolchain *toolchain)
{
    static const struct {
        const char *names, *c, *cxx;
    } standards[] = {
        {" 98 03 ", NULL, "199711"},        {" 89 90 ", NULL, NULL},
        {" 99 9x ", "199901", NULL},        {" 11 0x 1x ", "201112", "201103"},
        {" 14 1y ", NULL, "201402"},        {" 17 18 1z ", "201710", "201703"},
        {" 20 2a ", NULL, "202002"},        {" 23 2x 2b ", "202311", "202302"},
        {" 26 2y 2c ", "202500", "202400"},
    };
    const bool is_cxx = toolchain->language == HL_LANGUAGE_CXX;
    const char *flag = last_flag(toolchain, "-std=");
    const char *name = flag ? flag + strlen(flag) - 2 : "17";
    if (!flag && is_cxx && toolchain->major &&
        toolchain->major < (toolchain->compiler == HL_COMPILER_GCC ? 11u : 16u))
        name = "14";
    set(text, "__cplusplus __STDC_VERSION__", false);
    set(text, "__STDC__", true);
    for (size_t i = 0; i < G_N_ELEMENTS(standards); i++) {
        const char *value = is_cxx ? standards[i].cxx : standards[i].c;
        if (value && hl_word_among(name, standards[i].names))
            g_string_append_printf(text, "#define %s %sL\n",
                                   is_cxx ? "__cplusplus" : "__STDC_VERSION__", value);
    }
    if (is_cxx)
        g_string_append(text, "#ifndef __cplusplus\n#define __cplusplus 201703L\n#endif\n");
}

static void add_target(GString *text, const HlToolchain *toolchain)
{
    if (toolchain->machine != EM_X86_64 && toolchain->machine != EM_AARCH64)
        return;
    set(text, "__linux__ __unix__ __ELF__ __LP64__", true);
    set(text, "__i386__ __arm__ __powerpc__ __powerpc64__ __riscv", false);
    set(text, X86, toolchain->machine == EM_X86_64);
    set(text, ARM, toolchain->machine == EM_AARCH64);
    g_string_append(text, "#define __SIZEOF_POINTER__ 8\n#define __SIZEOF_LONG__ 8\n"
                          "#define __SIZEOF_INT__ 4\n#define __SIZEOF_INT128__ 16\n");
}

static bool has_openmp(const HlToolchain *toolchain)
{
    for (const char *const *flag = toolchain->flags; flag && *flag; flag++)
        if (g_str_equal(*flag, "-fopenmp") || g_str_has_prefix(*flag, "-fopenmp="))
            return true;
    return false;
}

static void add_options(GString *text, const HlToolchain *toolchain)
{
    const char *level = last_flag(toolchain, "-O"), *march = last_flag(toolchain, "-march=");
    g_string_append(text, has_openmp(toolchain) ? "#define _OPENMP 201511\n" : "#undef _OPENMP\n");
    set(text, "_OPENACC", last_flag(toolchain, "-fopenacc"));
    set(text, "__OPTIMIZE__", level && !g_str_equal(level, "-O0"));
    set(text, "__FAST_MATH__", last_flag(toolchain, "-ffast-math") || !g_strcmp0(level, "-Ofast"));
    if ((!march || g_str_equal(march, "-march=x86-64")) && !last_flag(toolchain, "-mavx") &&
        !last_flag(toolchain, "-mfma"))
        set(text, AVX, false);
    if (last_flag(toolchain, "-mavx2") || !g_strcmp0(march, "-march=x86-64-v3"))
        set(text, "__AVX__ __AVX2__", true);
}

static void add_toolchain(GString *text, const HlToolchain *toolchain)
{
    const bool is_clang = toolchain->compiler == HL_COMPILER_CLANG;
    if (toolchain->language == HL_LANGUAGE_C || toolchain->language == HL_LANGUAGE_CXX)
        add_language(text, toolchain);
    if (!is_clang && toolchain->compiler != HL_COMPILER_GCC)
        return;
    set(text, FOREIGN, false);
    if (toolchain->language != HL_LANGUAGE_FORTRAN)
        set(text, "__clang__", is_clang);
    else
        set(text, "__GFORTRAN__", !is_clang);
    if (is_clang || toolchain->major)
        g_string_append_printf(text, "#define __GNUC__ %u\n", is_clang ? 4 : toolchain->major);
    if (is_clang && toolchain->major)
        g_string_append_printf(text, "#define __clang_major__ %u\n", toolchain->major);
    add_target(text, toolchain);
    if (toolchain->flags)
        add_options(text, toolchain);
}

/* The value of the option `word` at `*at`, joined to it or in the next word; NULL for another
 * option. */
static const char *value_of(const GPtrArray *command, guint *at, const char *word,
                            const char *option)
{
    if (strncmp(word, option, strlen(option)) != 0)
        return NULL;
    if (word[strlen(option)])
        return word + strlen(option);
    return *at + 1 < command->len ? command->pdata[++*at] : NULL;
}

static void add_definition(GString *text, const char *definition)
{
    const int name = (int)strcspn(definition, "=\n");
    const char *value = definition[name] == '=' ? definition + name + 1 : "1";
    g_string_append_printf(text, "#define %.*s %.*s\n", name, definition,
                           (int)strcspn(value, "\r\n"), value);
}

static void read_default_kinds(HlCompilation *compilation, const HlToolchain *toolchain)
{
    bool keeps_double = false, promotes_double = false;
    for (const char *const *flag = toolchain->flags; flag && *flag; flag++) {
        if (hl_word_among(*flag, " -fdefault-integer-8 -finteger-4-integer-8 -i8 "))
            compilation->integer_size = 8;
        if (hl_word_among(*flag, " -fdefault-real-8 -freal-4-real-8 -r8 "))
            compilation->real_size = 8;
        promotes_double |= g_str_equal(*flag, "-fdefault-real-8");
        keeps_double |= g_str_equal(*flag, "-fdefault-double-8");
    }
    compilation->double_size = promotes_double && !keeps_double ? 16 : 0;
}

void hl_compilation_read_command(HlCompilation *compilation, const HlToolchain *toolchain,
                                 const GPtrArray *command, const char *dir)
{
    g_autoptr(GString) text = g_string_new(NULL);
    add_toolchain(text, toolchain);
    read_default_kinds(compilation, toolchain);
    compilation->has_openmp = has_openmp(toolchain);
    compilation->knows_command = command && command->len;
    for (guint at = 1; command && at < command->len; at++) {
        const char *word = command->pdata[at], *value;
        if (*word == '@' || !strncmp(word, "-Wp,", 4) || g_str_equal(word, "-include-pch"))
            compilation->knows_command = false;
        else if ((value = value_of(command, &at, word, "-D")))
            add_definition(text, value);
        else if ((value = value_of(command, &at, word, "-U")))
            g_string_append_printf(text, "#undef %s\n", value);
        else if ((value = value_of(command, &at, word, "-I")))
            g_ptr_array_add(compilation->dirs, (char *)hl_path_join(dir, value));
        else if ((value = value_of(command, &at, word, "-iquote")))
            g_ptr_array_add(compilation->quote_dirs, (char *)hl_path_join(dir, value));
        else if ((value = value_of(command, &at, word, "-include")
                              ?: value_of(command, &at, word, "-imacros")))
            g_ptr_array_add(compilation->forced, (char *)hl_intern(value));
    }
    hl_source_free(compilation->predefined);
    compilation->predefined = hl_source_new("<command line>", text->str, text->len);
}
