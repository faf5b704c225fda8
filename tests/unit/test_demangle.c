#include "ccff/base/demangle.h"

static void test_names(void)
{
    static const char *const cases[][2] = {
        {NULL, NULL},
        {"main", "main"},
        {"blur.constprop.0.isra.0", "blur"},
        {"memcpy@GLIBC_2.14", "memcpy"},
        {".omp_outlined.", ".omp_outlined."},
        {"_Z3sumIfET_PKS0_l", "sum<float>"},
        {"_ZN4grid5solveEv.llvm.123", "grid::solve"},
        {"_Znonsense", "_Znonsense"},
        {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
        {"__heat_MOD_step._omp_fn.0", "step"},
        {"_QMheatPstep", "step"},
        {"_QMheatFstepPinner", "inner"},
        {"_QPsolve", "solve"},
        {"_QQmain", "_QQmain"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(hl_demangle(cases[i][0]), ==, cases[i][1]);
}

static void test_long_name(void)
{
    g_autoptr(GString) symbol = g_string_new("_Z4evalI");
    for (unsigned i = 0; i < 400; i++)
        g_string_append(symbol, "6Matrix");
    g_string_append(symbol, "Evv");
    g_assert_true(g_str_has_prefix(hl_demangle(symbol->str), "eval<Matrix, Matrix, "));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/demangle/names", test_names);
    g_test_add_func("/demangle/long-name", test_long_name);
    return g_test_run();
}
