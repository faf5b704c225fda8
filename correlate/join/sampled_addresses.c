#include "correlate/join/sampled_addresses.h"

#include "correlate/binary/binary.h"
#include "correlate/join/calls.h"
#include "correlate/join/cut_stacks.h"
#include "correlate/join/stacks.h"

static guint hash_address(const void *key)
{
    const HlSampledAddress *sampled = key;
    return g_direct_hash(sampled->image) ^ g_int64_hash(&sampled->offset);
}

static gboolean same_address(const void *left, const void *right)
{
    const HlSampledAddress *a = left, *b = right;
    return a->image == b->image && a->offset == b->offset;
}

static int compare_addresses(const void *left, const void *right)
{
    const HlSampledAddress *a = left, *b = right;
    if (a->image == b->image)
        return HL_COMPARE(a->offset, b->offset);
    return g_strcmp0(a->image->module->path, b->image->module->path)
               ?: g_strcmp0(a->image->module->build_id, b->image->module->build_id) ?: g_strcmp0(a->image->module->digest, b->image->module->digest);
}

static void gather(HlSampledAddresses *addresses, const HlAnalysis *analysis)
{
    g_autoptr(GHashTable) images = g_hash_table_new(NULL, NULL);
    HL_EACH (HlImage, image, analysis->images)
        g_hash_table_insert(images, (void *)image->module, image);

    g_autoptr(GHashTable) known = g_hash_table_new(hash_address, same_address);
    HL_EACH (const HlFrame, frame, analysis->profile->frames) {
        const HlSampledAddress key = {.image = g_hash_table_lookup(images, frame->module),
                                      .offset = frame->offset};
        HlSampledAddress *sampled = g_hash_table_lookup(known, &key);
        if (!sampled) {
            sampled = g_memdup2(&key, sizeof key);
            g_hash_table_add(known, sampled);
            g_ptr_array_add(addresses->list, sampled);
        }
        hl_tally_add(&sampled->tally, (HlTally){frame->samples, frame->weight});
        g_hash_table_insert(addresses->by_frame, (void *)frame, sampled);
    }
}

HlSampledAddresses *hl_addresses_locate(const HlAnalysis *analysis)
{
    HlSampledAddresses *addresses = g_new0(HlSampledAddresses, 1);
    addresses->list = g_ptr_array_new_with_free_func(g_free);
    addresses->skipped = g_hash_table_new(NULL, NULL);
    addresses->continued = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    addresses->by_frame = g_hash_table_new(NULL, NULL);
    if (analysis->profile)
        gather(addresses, analysis);
    hl_sort(addresses->list, compare_addresses);
    HL_EACH (HlSampledAddress, sampled, addresses->list) {
        if (sampled->image->module->kind == HL_MODULE_NAMED) {
            sampled->named = hl_named_get(sampled->offset);
            sampled->location = hl_named_locate(sampled->named);
        }
        HlBinary *binary = sampled->image->binary;
        if (binary && hl_binary_address(binary, sampled->offset, &sampled->address))
            sampled->location = hl_binary_locate(binary, sampled->address);
    }
    hl_stacks_complete(addresses, analysis);
    if (analysis->profile)
        hl_cut_stacks_continue(addresses, analysis->profile);
    hl_calls_tally(addresses, analysis);
    hl_sort(addresses->list, compare_addresses);
    return addresses;
}

void hl_addresses_name_functions(const HlSampledAddresses *addresses, HlSourceCache *sources)
{
    HL_EACH (HlSampledAddress, sampled, addresses->list) {
        if (!sampled->named || sampled->named->function || !sampled->named->file)
            continue;
        HlNamed named = *sampled->named;
        HlSource *source =
            hl_source_cache_source(sources, hl_site(sources, &sampled->location.place).file);
        const HlSourceFunction *text = source ? hl_source_function_at(source, named.line) : NULL;
        named.function = text ? hl_intern(text->name) : NULL;
        sampled->location = hl_named_locate(&named);
    }
}

void hl_addresses_free(HlSampledAddresses *addresses)
{
    if (!addresses)
        return;
    g_ptr_array_unref(addresses->list);
    g_hash_table_unref(addresses->by_frame);
    g_hash_table_unref(addresses->skipped);
    g_hash_table_unref(addresses->continued);
    g_free(addresses);
}
