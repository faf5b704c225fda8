#include "correlate/trial/plan/build_system.h"

#include "ccff/path/path.h"

static bool has_file(const char *dir, const char *name)
{
    return dir && g_file_test(hl_path_join(dir, name), G_FILE_TEST_EXISTS);
}

static const char *for_cmake(const char *output, const char *flags)
{
    /* The property counts only in the directory of the target, whose objects are under its name. */
    const char *object = strstr(output, ".dir/") + strlen(".dir/"), *dot = strrchr(object, '.');
    g_autoptr(GString) source = g_string_new_len(object, dot ? dot - object : -1);
    g_autoptr(GString) list = g_string_new(flags);
    g_string_replace(source, "__/", "../", 0);
    g_string_replace(list, " ", ";", 0);
    return hl_intern_printf("in the CMakeLists.txt of its target, add: set_property(SOURCE \"%s\" "
                            "APPEND PROPERTY COMPILE_OPTIONS \"%s\")",
                            source->str, list->str);
}

static const char *for_make(const HlRecipe *unit, const char *flags)
{
    const HlWord *source = unit->line->sources->pdata[0];
    const char *variable = unit->fortran                         ? "FFLAGS"
                           : source->language == HL_LANGUAGE_CXX ? "CXXFLAGS"
                                                                 : "CFLAGS";
    const char *base = hl_path_base(source->text), *dot = strrchr(base, '.');
    const char *object =
        unit->line->output ?: hl_intern_printf("%.*s.o", (int)(dot ? dot - base : 0), base);
    return hl_intern_printf("in the Makefile, if its rule uses %s, add: %s: override %s += %s",
                            variable, object, variable, flags);
}

const char *hl_build_system_advice(const HlRecipe *unit, const char *flags)
{
    const char *output = unit->line->output ?: "",
               *link = strstr(flags, "-flto")       ? "; link with -flto too"
                       : strstr(flags, "-fveclib=") ? "; link with -lmvec"
                                                    : "";
    const bool has_rule = unit->line->sources->len == 1 &&
                          (has_file(unit->dir, "Makefile") || has_file(unit->dir, "makefile") ||
                           has_file(unit->dir, "GNUmakefile"));
    const char *advice =
        strstr(output, "CMakeFiles/") && strstr(output, ".dir/") && g_str_has_suffix(output, ".o")
            ? for_cmake(output, flags)
        : has_rule ? for_make(unit, flags)
        : unit->line->sources->len > 1
            ? "compile it by itself with that, as it was not tried on the other files of its "
              "command"
            : hl_intern_printf("add %s to the end of the command that compiles it", flags);
    return *link ? hl_intern_printf("%s; and %s", link + 2, advice) : advice;
}
