#include "correlate/advice/trial/trial.h"

#include <string.h>

#include "correlate/advice/trial/race.h"

enum {
    MOST_COMBINATIONS = 10, /* for one loop, in one round */
    MOST_RACES = 3,
};

typedef struct {
    HlCandidate *candidate;
    HlVariant *variant;
    HlProof proof;
} Attempt;

/* One loop's trials. */
typedef struct {
    HlLoop *loop;
    HlBuiltLoop key;
    const HlRecipe *unit;
    HlVariant *baseline;
    GPtrArray *singles;  /* HlCandidate */
    GPtrArray *combined; /* HlCandidate: owns the pairs and triples */
    GPtrArray *attempts;
} Suit;

typedef struct {
    const HlTrialOptions *options;
    HlRecipes *recipes;
    GHashTable *by_change; /* so that one compile serves every loop that asks for it */
    GPtrArray *variants;
    GHashTable *races; /* an HlVariant to the Attempt that timed it */
} Court;

static void free_suit(void *data)
{
    Suit *suit = data;
    g_ptr_array_unref(suit->singles);
    g_ptr_array_unref(suit->combined);
    g_ptr_array_unref(suit->attempts);
    g_free(suit);
}

static const char *flags_text(const HlCandidate *candidate)
{
    g_autoptr(GString) text = g_string_new(NULL);
    HL_EACH (const char, flag, candidate->flags)
        g_string_append_printf(text, "%s%s", text->len ? " " : "", flag);
    return hl_intern(text->str);
}

static void need_link(const Court *court, const Suit *suit, HlVariant *variant)
{
    g_autoptr(GError) error = NULL;
    if (!variant->link &&
        !(variant->link = hl_recipe_of_link(court->recipes, suit->loop->image, &error)))
        variant->failure = hl_intern(error->message);
}

static HlVariant *variant_for(const Court *court, const Suit *suit, const HlCandidate *change,
                              const char *patch)
{
    const char *key = hl_intern_printf("%p %p %s\n%s", (const void *)suit->unit,
                                       change ? (const void *)change->partner : NULL,
                                       change ? flags_text(change) : "", patch ?: "");
    HlVariant *variant = g_hash_table_lookup(court->by_change, key);
    if (variant)
        return variant;
    variant = g_memdup2(&(HlVariant){.change = change, .units = {suit->unit}}, sizeof *variant);
    g_hash_table_insert(court->by_change, (void *)key, variant);
    g_ptr_array_add(court->variants, variant);
    g_autoptr(GError) error = NULL;
    if (change && change->partner &&
        !(variant->units[1] = hl_recipe_of_unit(court->recipes, change->partner, &error)))
        variant->failure = hl_intern(error->message);
    /* With link-time optimization, an object holds no machine code yet. */
    if (variant->units[1] || suit->unit->line->lto)
        need_link(court, suit, variant);
    return variant;
}

static void attempt(const Court *court, Suit *suit, HlCandidate *candidate)
{
    const HlProof proof = {.flags = flags_text(candidate),
                           .patch = hl_edits_patch(candidate->edits, NULL),
                           .rounds = candidate->rounds};
    const Attempt one = {candidate, variant_for(court, suit, candidate, proof.patch), proof};
    g_ptr_array_add(suit->attempts, g_memdup2(&one, sizeof one));
}

static bool succeeded(const Suit *suit, const Attempt *one)
{
    return hl_variant_ran(one->variant, &suit->key) == HL_RAN_VECTOR;
}

static bool could_improve(const Suit *suit, const HlCandidate *candidate)
{
    HL_EACH (const Attempt, one, suit->attempts)
        if (succeeded(suit, one) && one->candidate->safety <= candidate->safety)
            return false;
    return true;
}

static bool lifts_level(const HlCandidate *candidate)
{
    return g_str_equal(candidate->id, "optimize") || g_str_equal(candidate->id, "cost-model");
}

/* Pairs or, with `third`, pairs together with it. */
static void combine(const Court *court, Suit *suit, const HlCandidate *third)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    for (guint i = 0; i < suit->singles->len; i++)
        for (guint k = i + 1; k < suit->singles->len; k++) {
            const HlCandidate *a = suit->singles->pdata[i], *b = suit->singles->pdata[k];
            const unsigned levels = (unsigned)lifts_level(a) + lifts_level(b) + (third != NULL);
            g_autoptr(HlCandidate) pair = levels < 2 ? hl_candidate_pair(a, b) : NULL;
            HlCandidate *whole =
                pair && third ? hl_candidate_pair(pair, third) : g_steal_pointer(&pair);
            if (whole)
                g_ptr_array_add(suit->combined, whole);
            if (whole && could_improve(suit, whole))
                g_ptr_array_add(fresh, whole);
        }
    hl_sort(fresh, hl_candidate_compare);
    for (guint i = 0; i < MIN(fresh->len, MOST_COMBINATIONS); i++)
        attempt(court, suit, fresh->pdata[i]);
}

static Suit *open_suit(const Court *court, const HlAnalysis *analysis, HlLoop *loop)
{
    g_autoptr(GPtrArray) singles = hl_candidates_for(loop, analysis, &loop->untried);
    g_autoptr(GError) error = NULL;
    const HlFile *file = loop->site.file;
    if (hl_sites_has_changed(analysis->sites, file))
        loop->untried = hl_intern_printf(
            "%s has changed since it was compiled; build and record again", file->name);
    else if (!loop->machine)
        loop->untried = hl_intern_printf("its machine code cannot be checked: %s",
                                         hl_image_unchecked(loop->image));
    const HlRecipe *unit =
        loop->untried ? NULL : hl_recipe_of_unit(court->recipes, loop->unit, &error);
    if (!unit) {
        loop->untried = error ? hl_intern(error->message) : loop->untried;
        return NULL;
    }
    Suit *suit = g_new(Suit, 1);
    *suit = (Suit){
        loop,
        {file->local, file->name, loop->site.line, loop->function, loop->inlined_into, loop->ran},
        unit,
        NULL,
        g_steal_pointer(&singles),
        g_ptr_array_new_with_free_func((GDestroyNotify)hl_candidate_free),
        g_ptr_array_new_with_free_func(g_free)};
    suit->baseline = variant_for(court, suit, NULL, NULL);
    return suit;
}

static const char *changed_loops(const Suit *suit, const HlVariant *from, const HlVariant *to)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < from->loops->len; i++) {
        const HlBuiltLoop *loop = &g_array_index(from->loops, HlBuiltLoop, i);
        const char *place = hl_intern_printf("%s:%u", loop->name, loop->line);
        if (loop->ran == HL_RAN_SCALAR && hl_variant_ran(from, loop) == HL_RAN_SCALAR &&
            hl_variant_ran(to, loop) == HL_RAN_VECTOR &&
            !(loop->local == suit->key.local && loop->line == suit->key.line) &&
            g_hash_table_add(seen, (void *)place))
            g_string_append_printf(list, "%s%s", list->len ? "\n" : "", place);
    }
    return hl_intern(list->str);
}

static void race(const Court *court, const Suit *suit, Attempt *one)
{
    const Attempt *earlier = g_hash_table_lookup(court->races, one->variant);
    if (earlier) {
        one->proof.speedup = earlier->proof.speedup;
        one->proof.slowest = earlier->proof.slowest;
        one->proof.fastest = earlier->proof.fastest;
        one->proof.output = earlier->proof.output;
        one->proof.note = earlier->proof.note;
        return;
    }
    g_hash_table_insert(court->races, one->variant, one);
    const HlImage *image = suit->loop->image;
    if (image->module && !image->module->is_program) {
        one->proof.note = hl_intern_printf("not timed: %s is a shared library", image->name);
        return;
    }
    /* A failed link is no failure of the compile, which other loops may share. */
    HlVariant old = *suit->baseline, new = *one->variant;
    g_autoptr(GPtrArray) both = g_ptr_array_new();
    g_ptr_array_add(both, &old);
    g_ptr_array_add(both, &new);
    HL_EACH (HlVariant, variant, both)
        need_link(court, suit, variant);
    const HlTrialOptions *options = court->options;
    hl_variants_build(&options->builder, both);
    g_autoptr(GError) error = NULL;
    if (old.failure || new.failure ||
        !hl_race(options->builder.workshop, options->run, options->rounds, old.program, new.program,
                 &one->proof, &error))
        one->proof.note = hl_intern_printf("not timed: %s", error ? error->message : old.failure ?: new.failure);
}

static int by_candidate(const void *a, const void *b)
{
    return hl_candidate_compare(((const Attempt *)a)->candidate, ((const Attempt *)b)->candidate);
}

static HlHint hint_of(const Attempt *one)
{
    const HlCandidate *candidate = one->candidate;
    return (HlHint){candidate->id,
                    hl_intern_printf("%s (%s)", candidate->words, candidate->risk ?: "safe"),
                    candidate->safety, true, one->proof};
}

/* A hint that was tried alone gets that proof; the proven fix goes before all, in its hint's place.
 */
static void attach(HlLoop *loop, const Attempt *one)
{
    const HlHint tried = hint_of(one);
    g_array_append_val(loop->trials, tried);
    for (guint i = loop->hints->len; i-- > 0;) {
        HlHint *hint = &g_array_index(loop->hints, HlHint, i);
        if (g_str_equal(hint->id, tried.id) && one->proof.recommended)
            g_array_remove_index(loop->hints, i);
        else if (g_str_equal(hint->id, tried.id) && !one->proof.vectorized &&
                 !strstr(hint->text, "-O3 "))
            *hint = tried;
    }
    if (one->proof.recommended)
        g_array_prepend_val(loop->hints, tried);
}

static void settle(const Court *court, const Suit *suit, GArray *edits)
{
    HlLoop *loop = suit->loop;
    if (suit->baseline->failure || hl_variant_ran(suit->baseline, &suit->key) == HL_RAN_UNKNOWN) {
        loop->untried =
            hl_intern_printf("with its own command, %s",
                             suit->baseline->failure ?: "the unit does not have this loop");
        return;
    }
    hl_sort(suit->attempts, by_candidate);
    bool found = false;
    unsigned races = 0;
    HL_EACH (Attempt, one, suit->attempts) {
        HlProof *proof = &one->proof;
        proof->vectorized = succeeded(suit, one);
        proof->note = one->variant->failure;
        if (proof->vectorized) {
            proof->gained = changed_loops(suit, suit->baseline, one->variant);
            proof->lost = changed_loops(suit, one->variant, suit->baseline);
        }
        if (proof->vectorized && !found && (!court->options->run || races++ < MOST_RACES)) {
            if (court->options->run)
                race(court, suit, one);
            found = proof->recommended = !hl_proof_objection(proof);
        }
        for (guint i = 0; proof->recommended && i < one->candidate->edits->len; i++)
            hl_edits_add(edits, g_array_index(one->candidate->edits, HlEdit, i));
        attach(loop, one);
    }
}

static const HlCandidate *level_of(const Suit *suit)
{
    HL_EACH (const HlCandidate, candidate, suit->singles)
        if (g_str_equal(candidate->id, "optimize"))
            return candidate;
    return NULL;
}

void hl_try(const HlAnalysis *analysis, const GPtrArray *loops, const HlTrialOptions *options,
            GArray *edits)
{
    g_autoptr(HlRecipes) recipes = hl_recipes_new(analysis, options->databases);
    g_autoptr(GPtrArray) suits = g_ptr_array_new_with_free_func(free_suit);
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)hl_variant_free);
    g_autoptr(GHashTable) by_change = g_hash_table_new(NULL, NULL),
                          races = g_hash_table_new(NULL, NULL);
    const Court court = {options, recipes, by_change, variants, races};
    HL_EACH (HlLoop, loop, loops) {
        Suit *suit = open_suit(&court, analysis, loop);
        if (suit)
            g_ptr_array_add(suits, suit);
    }
    /* No promise is asked of a loop that vectorizes without one. */
    for (int promises = 0; promises < 2; promises++) {
        HL_EACH (Suit, suit, suits)
            HL_EACH (HlCandidate, single, suit->singles)
                if ((single->safety >= HL_SAFETY_NEEDS_PROMISE) == promises &&
                    (!promises || could_improve(suit, single)))
                    attempt(&court, suit, single);
        hl_variants_build(&options->builder, variants);
    }
    if (options->builder.planned)
        return;
    /* Below -O3, a pair may also need that. */
    for (int triples = 0; triples < 2; triples++) {
        HL_EACH (Suit, suit, suits)
            if (!suit->baseline->failure && (!triples || level_of(suit)) &&
                !hl_workshop_out_of_time(options->builder.workshop))
                combine(&court, suit, triples ? level_of(suit) : NULL);
        hl_variants_build(&options->builder, variants);
    }
    HL_EACH (const Suit, suit, suits)
        settle(&court, suit, edits);
}
