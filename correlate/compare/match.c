/* Loops are paired in rounds, from the surest evidence to the weakest. A round sorts the loops
 * that are still single into groups by a key, and pairs those of each group. */
#include "correlate/compare/steps.h"

#include "ccff/base/collections.h"
#include "correlate/model/loop_key.h"
#include "correlate/model/names.h"

enum {
    BAND = 256 /* how far out of step two lists may get, beyond the difference of their lengths */
};

typedef struct {
    GHashTable *files, *unedited;
    GHashTable *nameless; /* the old files where one of the builds names no function */
} Matcher;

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
                   : hl_overlap(a->feedback, b->feedback) * (a->code && b->code ? 0.5 : 1);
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
    return (float)(0.2 + 3 * like * like + (like == 1) +
                   0.2 * hl_overlap(a->feedback, b->feedback) + 0.25 * place);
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

/* What the loops of a group have in common. */
enum {
    SAME_FILE = 1 << 0,
    SAME_LINE = 1 << 1,
    SAME_TEXT = 1 << 2,
    SAME_NAME = 1 << 3,      /* of the function */
    SAME_LAST_NAME = 1 << 4, /* the same without qualifiers; within a file, none will do */
};

static const struct {
    unsigned same;
    Pairing *pairing;
} rounds[] = {
    {SAME_FILE | SAME_LINE, pair_in_order},
    {SAME_FILE | SAME_NAME | SAME_TEXT, pair_if_as_many}, /* also where loops changed places */
    {SAME_FILE | SAME_NAME, pair_in_order},
    {SAME_FILE | SAME_LAST_NAME, pair_in_order},
    {SAME_LAST_NAME, pair_in_order}, /* moved to another file */
    {SAME_TEXT, pair_if_as_many},    /* renamed, or moved to another function */
    {SAME_FILE, pair_if_alike},
    {SAME_FILE | SAME_NAME, pair_if_alone}, /* rewritten */
    {0, pair_if_alike},
};

static const HlFile *old_file(const Matcher *matcher, const HlFingerprint *fingerprint, int side)
{
    const HlFile *file = fingerprint->site.file;
    return side ? g_hash_table_lookup(matcher->files, file) ?: file : file;
}

/* NULL for a loop that has no part in a round. */
static void *key_of(const Matcher *matcher, const HlFingerprint *fingerprint, int side,
                    unsigned same)
{
    const HlFile *file = old_file(matcher, fingerprint, side);
    const bool unedited = g_hash_table_contains(matcher->unedited, file);
    /* A loop that the text shows in an unedited file has no partner but at its own position. */
    if (fingerprint->partner || (same & SAME_LINE ? !unedited : unedited && fingerprint->text))
        return NULL;
    HlLoopKey key = {.file = same & SAME_FILE ? file : NULL,
                     .line = same & SAME_LINE ? fingerprint->site.line : 0,
                     .text = same & SAME_TEXT ? fingerprint->text : 0};
    if (same & (SAME_NAME | SAME_LAST_NAME) && fingerprint->function &&
        !(key.file && g_hash_table_contains(matcher->nameless, file)))
        key.function =
            same & SAME_NAME ? fingerprint->function : hl_name_last(fingerprint->function);
    const bool needs_name = same & SAME_NAME || same == SAME_LAST_NAME;
    return (needs_name && !key.function) || (same & SAME_TEXT && !key.text) ? NULL
                                                                            : hl_loop_key(key);
}

static void run_round(const Matcher *matcher, const GPtrArray *const *sides, unsigned same,
                      Pairing *pairing)
{
    g_autoptr(GHashTable) old = hl_multimap_new(), new = hl_multimap_new();
    for (int side = 0; side < 2; side++)
        HL_EACH (HlFingerprint, fingerprint, sides[side])
            g_ptr_array_add(
                hl_multimap_at(side ? new : old, key_of(matcher, fingerprint, side, same)),
                fingerprint);
    g_autoptr(GList) keys = g_hash_table_get_keys(old);
    for (const GList *key = keys; key; key = key->next)
        if (key->data && g_hash_table_contains(new, key->data))
            pairing(hl_multimap_at(old, key->data), hl_multimap_at(new, key->data));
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
        run_round(&matcher, sides, rounds[i].same, rounds[i].pairing);
}
