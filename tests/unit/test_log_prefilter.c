#include <string.h>

#include "ccff/read/log.h"

static const char *const lists[][3] = {
    {"ab: ", "b:b", NULL}, {":\n", NULL}, {"\n9", "a9:", NULL}, {"\nab", NULL}};

/* The same search, done slowly. */
static bool holds(const char *line, const char *const *words)
{
    g_autofree char *plain = g_strdelimit(g_strdup(line), "012345678", '9');
    g_autofree char *padded = g_strconcat("\n", plain, NULL);
    g_autofree char *ended = g_strconcat("\n", g_strchomp(plain), "\n", NULL);
    for (; *words; words++)
        if (strstr(padded, *words) || strstr(ended, *words))
            return true;
    return false;
}

static void test_no_word_is_missed(void)
{
    g_autofree HlPrefilter *keywords = g_new0(HlPrefilter, 1);
    enum {
        COPIES = 4 /* enough to fill more than one lane */
    };
    for (size_t i = 0; i < COPIES * G_N_ELEMENTS(lists); i++)
        hl_prefilter_add(keywords, lists[i % G_N_ELEMENTS(lists)]);
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        char line[12] = "";
        for (int at = g_rand_int_range(chance, 0, sizeof line); at--;)
            line[at] = "ab: 07x"[g_rand_int_range(chance, 0, 7)];
        const unsigned found = hl_prefilter_find(keywords, line, strlen(line));
        for (size_t i = 0; i < COPIES * G_N_ELEMENTS(lists); i++)
            g_assert_true(found >> i & 1 || !holds(line, lists[i % G_N_ELEMENTS(lists)]));
    }
    g_assert_cmpuint(hl_prefilter_find(keywords, "xab x7: x", 9), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/keywords/none-missed", test_no_word_is_missed);
    return g_test_run();
}
