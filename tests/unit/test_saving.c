/* Which of the savings in one sampled run tune believes. */
#include "correlate/trial/plan/saving.h"

#define TOTAL 10000.0

/* Each sample weighs 1, so a time's variance is the time. */
static void add(GArray *run, double before, double after, const char *flags)
{
    const HlSaving saving = {
        {before, before}, {after, after}, false, flags ? hl_intern(flags) : NULL, false};
    g_array_append_val(run, saving);
}

static bool is_clear(const GArray *run, guint index)
{
    return hl_saving_is_clear(&g_array_index(run, HlSaving, index), run, TOTAL);
}

static GArray *run_of_four(const char *flags)
{
    GArray *run = g_array_new(false, false, sizeof(HlSaving));
    for (int i = 0; i < 4; i++)
        add(run, 1000, 920, flags);
    return run;
}

static void test_a_flag_is_judged_by_all_its_units(void)
{
    g_autoptr(GArray) run = run_of_four("-O3");
    g_assert_true(is_clear(run, 0) && is_clear(run, 3));
    g_array_set_size(run, 1);
    g_assert_false(is_clear(run, 0));
}

static void test_only_the_same_flag_is_pooled(void)
{
    g_autoptr(GArray) run = run_of_four("-O3"), edits = run_of_four(NULL);
    add(run, 1000, 920, "-mavx2");
    add(run, 1000, 920, NULL);
    g_assert_false(is_clear(run, 4) || is_clear(run, 5) || is_clear(edits, 0));
}

static void test_a_unit_must_gain_itself(void)
{
    g_autoptr(GArray) run = run_of_four("-O3");
    add(run, 1000, 990, "-O3");
    g_assert_true(is_clear(run, 0));
    g_assert_false(is_clear(run, 4));
}

static void test_a_loss_counts_against_the_pool(void)
{
    g_autoptr(GArray) run = run_of_four("-O3");
    add(run, 1000, 700, "-O3");
    add(run, 1000, 1500, "-O3");
    g_assert_false(is_clear(run, 0));
    g_assert_true(is_clear(run, 4));
}

static void test_reordered_work_does_not_vanish(void)
{
    g_autoptr(GArray) run = g_array_new(false, false, sizeof(HlSaving));
    add(run, 1000, 0, NULL);
    g_assert_true(is_clear(run, 0));
    g_array_index(run, HlSaving, 0).keeps_work = true;
    g_assert_false(is_clear(run, 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/saving/pooled", test_a_flag_is_judged_by_all_its_units);
    g_test_add_func("/saving/same-flag", test_only_the_same_flag_is_pooled);
    g_test_add_func("/saving/own-gain", test_a_unit_must_gain_itself);
    g_test_add_func("/saving/loss", test_a_loss_counts_against_the_pool);
    g_test_add_func("/saving/vanished", test_reordered_work_does_not_vanish);
    return g_test_run();
}
