/* Loops are paired in rounds, from the surest evidence to the weakest. A round sorts the loops
 * that are still single into groups by a key, and pairs those of each group. */
#include "correlate/compare/match.h"

#include <stdlib.h>

#include "correlate/model/names.h"

enum {
    BAND = 256 /* how far out of step two lists may get, beyond the difference of their lengths */
};

typedef struct {
    GHashTable *files, *unedited;
    GHashTable *nameless; /* the old files where one of the builds names no function */
} Matcher;

/* A loop's place is given by the old build's file. */
typedef const char *Key(const Matcher *matcher, const HlFingerprint *fingerprint,
                        const HlFile *file);
typedef void Pairing(const GPtrArray *before, const GPtrArray *after);

static void pair(HlFingerprint *a, HlFingerprint *b)
{
    a->partner = b;
    b->partner = a;
}

static bool have_text(const HlFingerprint *a, const HlFingerprint *b)
{
    return a->text && b->text;
}

static double likeness(const HlFingerprint *a, const HlFingerprint *b)
{
    if (!have_text(a, b))
        return a->code && a->code == b->code
                   ? 1
                   : hl_overlap(a->echo, b->echo) * (a->code && b->code ? 0.5 : 1);
    return a->text == b->text ? 1 : 0.9 * hl_overlap(a->sketch, b->sketch);
}

static bool same_distance(const HlFingerprint *a, const HlFingerprint *near_a,
                          const HlFingerprint *b, const HlFingerprint *near_b)
{
    return near_a && near_b && a->site.line - near_a->site.line == b->site.line - near_b->site.line;
}

/* One sure pair outweighs two doubtful ones, so that swapped loops are not paired crosswise. */
static float worth(const HlFingerprint *a, const HlFingerprint *b)
{
    const double like = likeness(a, b);
    const int place = same_distance(a, a->previous, b, b->previous) +
                      same_distance(a, a->next, b, b->next) + (a->site.line == b->site.line);
    if (have_text(a, b) && like < 0.2)
        return 0;
    return (float)(0.2 + 3 * like * like + (like == 1) + 0.2 * hl_overlap(a->echo, b->echo) +
                   0.25 * place);
}

/* Pairs that keep their order and are worth the most. Cell (i, j) of the table is for the lists
 * from i and j on; only a band around the diagonal is filled. */
static void pair_in_order(const GPtrArray *before, const GPtrArray *after)
{
    const long rows = before->len, columns = after->len;
    const long reach = BAND + MIN(labs(rows - columns), 8 * BAND);
    const long width = MIN(columns, 2 * reach) + 1;
    g_autofree float *table = g_new0(float, (size_t)((rows + 1) * width));
#define FIRST(i) CLAMP((i)*columns / rows - reach, 0, columns + 1 - width)
#define BEST(i, j) ((j) >= FIRST(i) && (j) < FIRST(i) + width ? table[(i)*width + (j)-FIRST(i)] : 0)
    for (long i = rows - 1; i >= 0; i--)
        for (long j = MIN(FIRST(i) + width, columns) - 1; j >= FIRST(i); j--) {
            const float with = worth(before->pdata[i], after->pdata[j]) + BEST(i + 1, j + 1);
            const float without = MAX(BEST(i + 1, j), BEST(i, j + 1));
            table[i * width + j - FIRST(i)] = MAX(with, without);
        }
    for (long i = 0, j = 0; i < rows && j < columns;) {
        const float best = BEST(i, j);
        if (j < FIRST(i) || (best > BEST(i + 1, j) && best <= BEST(i, j + 1)))
            j++;
        else if (best <= BEST(i + 1, j))
            i++;
        else
            pair(before->pdata[i++], after->pdata[j++]);
    }
#undef BEST
#undef FIRST
}

static void pair_if_as_many(const GPtrArray *before, const GPtrArray *after)
{
    for (guint i = 0; before->len == after->len && i < before->len; i++)
        pair(before->pdata[i], after->pdata[i]);
}

static void pair_if_alone(const GPtrArray *before, const GPtrArray *after)
{
    if (before->len == 1)
        pair_if_as_many(before, after);
}

/* For loops whose function was renamed or split, only a close likeness will do. */
static void pair_if_alike(const GPtrArray *before, const GPtrArray *after)
{
    HL_EACH (HlFingerprint, a, before) {
        HlFingerprint *best = NULL;
        double most = 0.6;
        for (guint j = 0; j < MIN(after->len, 8 * BAND); j++) {
            HlFingerprint *b = after->pdata[j];
            const double like = b->partner ? 0 : likeness(a, b);
            if (like > most) {
                most = like;
                best = b;
            }
        }
        if (best)
            pair(a, best);
    }
}

static const char *by_position(const Matcher *matcher, const HlFingerprint *fingerprint,
                               const HlFile *file)
{
    if (!g_hash_table_contains(matcher->unedited, file))
        return NULL;
    return hl_intern_printf("%p %u", (const void *)file, fingerprint->site.line);
}

/* A loop that the text shows in an unedited file has no partner but at its own position. */
static bool may_have_moved(const Matcher *matcher, const HlFingerprint *fingerprint,
                           const HlFile *file)
{
    return !fingerprint->text || !g_hash_table_contains(matcher->unedited, file);
}

static const char *by_file(const Matcher *matcher G_GNUC_UNUSED,
                           const HlFingerprint *fingerprint G_GNUC_UNUSED, const HlFile *file)
{
    return hl_intern_printf("%p", (const void *)file);
}

static const char *by_function(const Matcher *matcher G_GNUC_UNUSED,
                               const HlFingerprint *fingerprint, const HlFile *file G_GNUC_UNUSED)
{
    return fingerprint->function ? hl_name_last(fingerprint->function) : NULL;
}

static const char *by_home(const Matcher *matcher, const HlFingerprint *fingerprint,
                           const HlFile *file)
{
    const bool named = !g_hash_table_contains(matcher->nameless, file);
    return hl_intern_printf("%p %s", (const void *)file,
                            (named ? by_function(matcher, fingerprint, file) : NULL) ?: "");
}

static const char *by_full_home(const Matcher *matcher, const HlFingerprint *fingerprint,
                                const HlFile *file)
{
    if (!fingerprint->function || g_hash_table_contains(matcher->nameless, file))
        return NULL;
    return hl_intern_printf("%p %s", (const void *)file, fingerprint->function);
}

static const char *by_text(const Matcher *matcher G_GNUC_UNUSED, const HlFingerprint *fingerprint,
                           const HlFile *file G_GNUC_UNUSED)
{
    return fingerprint->text ? hl_intern_printf("%x", fingerprint->text) : NULL;
}

static const char *by_home_and_text(const Matcher *matcher, const HlFingerprint *fingerprint,
                                    const HlFile *file)
{
    const char *home = by_full_home(matcher, fingerprint, file);
    return home && fingerprint->text ? hl_intern_printf("%s %x", home, fingerprint->text) : NULL;
}

static const char *by_nothing(const Matcher *matcher G_GNUC_UNUSED,
                              const HlFingerprint *fingerprint G_GNUC_UNUSED,
                              const HlFile *file G_GNUC_UNUSED)
{
    return "";
}

static const struct {
    Key *key;
    Pairing *pairing;
} rounds[] = {
    {by_position, pair_in_order},
    {by_home_and_text, pair_if_as_many}, /* also where loops changed places */
    {by_full_home, pair_in_order},
    {by_home, pair_in_order},
    {by_function, pair_in_order}, /* moved to another file */
    {by_text, pair_if_as_many},   /* renamed, or moved to another function */
    {by_file, pair_if_alike},
    {by_full_home, pair_if_alone}, /* rewritten */
    {by_nothing, pair_if_alike},
};

typedef struct {
    GPtrArray *sides[2];
} Group;

static void free_group(void *data)
{
    Group *group = data;
    g_ptr_array_unref(group->sides[0]);
    g_ptr_array_unref(group->sides[1]);
    g_free(group);
}

static const HlFile *old_file(const Matcher *matcher, const HlFingerprint *fingerprint, int side)
{
    const HlFile *file = fingerprint->site.file;
    return side ? g_hash_table_lookup(matcher->files, file) ?: file : file;
}

static void play(const Matcher *matcher, const GPtrArray *const *sides, Key *key_of,
                 Pairing *pairing)
{
    g_autoptr(GHashTable) groups = g_hash_table_new_full(NULL, NULL, NULL, free_group);
    for (int side = 0; side < 2; side++)
        HL_EACH (HlFingerprint, fingerprint, sides[side]) {
            const HlFile *file = old_file(matcher, fingerprint, side);
            const bool single =
                !fingerprint->partner &&
                (key_of == by_position || may_have_moved(matcher, fingerprint, file));
            const char *key = single ? key_of(matcher, fingerprint, file) : NULL;
            Group *group = g_hash_table_lookup(groups, key);
            if (key && !group) {
                group = g_new(Group, 1);
                *group = (Group){{g_ptr_array_new(), g_ptr_array_new()}};
                g_hash_table_insert(groups, (void *)key, group);
            }
            if (group)
                g_ptr_array_add(group->sides[side], fingerprint);
        }
    g_autoptr(GList) all = g_hash_table_get_values(groups);
    for (const GList *item = all; item; item = item->next) {
        const Group *group = item->data;
        if (group->sides[0]->len && group->sides[1]->len)
            pairing(group->sides[0], group->sides[1]);
    }
}

void hl_fingerprints_match(const GPtrArray *before, const GPtrArray *after, GHashTable *files,
                           GHashTable *unedited)
{
    g_autoptr(GHashTable) nameless = g_hash_table_new(NULL, NULL);
    const Matcher matcher = {files, unedited, nameless};
    const GPtrArray *const sides[] = {before, after};
    for (int side = 0; side < 2; side++) {
        g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
        HL_EACH (HlFingerprint, fingerprint, sides[side]) {
            fingerprint->partner = NULL;
            if (fingerprint->function)
                g_hash_table_add(named, (void *)fingerprint->site.file);
        }
        HL_EACH (const HlFingerprint, fingerprint, sides[side])
            if (!g_hash_table_contains(named, fingerprint->site.file))
                g_hash_table_add(nameless, (void *)old_file(&matcher, fingerprint, side));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rounds); i++)
        play(&matcher, sides, rounds[i].key, rounds[i].pairing);
}
