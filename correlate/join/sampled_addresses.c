#include "correlate/join/sampled_addresses.h"

#include "correlate/join/stacks.h"

static guint hash_spot(const void *key)
{
    const HlSpot *spot = key;
    return g_direct_hash(spot->image) ^ g_int64_hash(&spot->offset);
}

static gboolean same_spot(const void *left, const void *right)
{
    const HlSpot *a = left, *b = right;
    return a->image == b->image && a->offset == b->offset;
}

static int compare_spots(const void *left, const void *right)
{
    const HlSpot *a = left, *b = right;
    if (a->image == b->image)
        return HL_COMPARE(a->offset, b->offset);
    return g_strcmp0(a->image->module->path, b->image->module->path)
               ?: g_strcmp0(a->image->module->build_id, b->image->module->build_id) ?: g_strcmp0(a->image->module->digest, b->image->module->digest);
}

static void gather(HlSpots *spots, const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) images = g_hash_table_new(NULL, NULL);
    HL_EACH (HlImage, image, analysis->images)
        g_hash_table_insert(images, (void *)image->module, image);

    g_autoptr(GHashTable) known = g_hash_table_new(hash_spot, same_spot);
    HL_EACH (const HlFrame, frame, analysis->profile->frames) {
        const HlSpot key = {.image = g_hash_table_lookup(images, frame->module),
                            .offset = frame->offset};
        HlSpot *spot = g_hash_table_lookup(known, &key);
        if (!spot) {
            spot = g_memdup2(&key, sizeof key);
            g_hash_table_add(known, spot);
            g_ptr_array_add(spots->list, spot);
        }
        hl_tally_add(&spot->tally, (HlTally){frame->samples, frame->weight});
        g_hash_table_insert(spots->by_frame, (void *)frame, spot);
    }
}

HlSpots *hl_spots_locate(const HlAnalysis *analysis)
{
    HlSpots *spots = g_new0(HlSpots, 1);
    spots->list = g_ptr_array_new_with_free_func(g_free);
    spots->skipped = g_hash_table_new(NULL, NULL);
    spots->by_frame = g_hash_table_new(NULL, NULL);
    if (analysis->profile)
        gather(spots, analysis);
    hl_sort(spots->list, compare_spots);
    HL_EACH (HlSpot, spot, spots->list) {
        if (spot->image->module->kind == HL_MODULE_NAMED) {
            spot->named = hl_named_get(spot->offset);
            spot->location = hl_named_locate(spot->named);
        }
        HlBinary *binary = spot->image->binary;
        if (binary && hl_binary_address(binary, spot->offset, &spot->address))
            spot->location = hl_binary_locate(binary, spot->address);
    }
    hl_stacks_mend(spots, analysis);
    hl_sort(spots->list, compare_spots);
    return spots;
}

void hl_spots_name_functions(const HlSpots *spots, HlSites *sites)
{
    HL_EACH (HlSpot, spot, spots->list) {
        if (!spot->named || spot->named->function || !spot->named->file)
            continue;
        HlNamed named = *spot->named;
        HlSource *source = hl_sites_source(sites, hl_site(sites, &spot->location.place).file);
        const HlSourceFunction *text = source ? hl_source_function_at(source, named.line) : NULL;
        named.function = text ? hl_intern(text->name) : NULL;
        spot->location = hl_named_locate(&named);
    }
}

void hl_spots_free(HlSpots *spots)
{
    if (!spots)
        return;
    g_ptr_array_unref(spots->list);
    g_hash_table_unref(spots->by_frame);
    g_hash_table_unref(spots->skipped);
    g_free(spots);
}
