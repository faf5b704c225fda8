#include "correlate/profile/named.h"

#include "ccff/path/path.h"

typedef struct {
    uint64_t key;
    HlNamed named;
    HlScope scope;
} Entry;

static GMutex lock;
static GHashTable *entries; /* a set of Entry, by key */

/* FNV-1a. Keys follow from content, so that the order of frames does not depend on the inputs'. */
static uint64_t hash(uint64_t sum, const char *text)
{
    do
        sum = (sum ^ (uint8_t)(text ? *text : 0)) * 0x100000001b3;
    while (text && *text++);
    return sum;
}

static bool same(const HlNamed *a, const HlNamed *b)
{
    return a->module == b->module && a->function == b->function && a->home == b->home &&
           a->file == b->file && a->line == b->line && a->is_loop == b->is_loop;
}

static const Entry *intern(const HlNamed *named)
{
    uint64_t key = hash(hash(0xcbf29ce484222325, named->module), named->function);
    key = hash(hash(key, named->home), named->file) + (uint64_t)named->line * 2 + named->is_loop;
    g_mutex_lock(&lock);
    entries = entries ?: g_hash_table_new(g_int64_hash, g_int64_equal);
    Entry *entry;
    while ((entry = g_hash_table_lookup(entries, &key)) && !same(&entry->named, named))
        key++;
    if (!entry) {
        entry = g_new(Entry, 1);
        *entry = (Entry){key, *named, {.name = named->function, .declared.file = named->home}};
        g_hash_table_add(entries, entry);
    }
    g_mutex_unlock(&lock);
    return entry;
}

HlFrameAt hl_named_place(HlProfile *profile, const HlNamed *named)
{
    const char *path = named->module ?: hl_intern("[unknown]");
    return (HlFrameAt){hl_profile_module(profile, HL_MODULE_NAMED, path, NULL), intern(named)->key};
}

HlFrameAt hl_named_resolve(HlProfile *profile, const HlNamed *named, HlPartialAddress address)
{
    const HlAddressLookup *lookup = profile->lookup;
    uint64_t offset;
    if (!lookup || !named->module || !named->function ||
        !lookup->find(lookup->data, named, address, hl_profile_recorded_by(profile), &offset))
        return hl_named_place(profile, named);
    return (HlFrameAt){hl_profile_module(profile, HL_MODULE_FILE, named->module, NULL), offset};
}

const HlNamed *hl_named_get(uint64_t offset)
{
    g_mutex_lock(&lock);
    const Entry *entry = g_hash_table_lookup(entries, &offset);
    g_mutex_unlock(&lock);
    return &entry->named;
}

HlLocation hl_named_locate(const HlNamed *named)
{
    if (!named->function && !named->file)
        return (HlLocation){0};
    const HlNamed function = {
        .module = named->module,
        .function = named->function ?: hl_intern_printf("[%s]", hl_path_base(named->file)),
        .home = named->home ?: named->file,
    };
    return (HlLocation){&intern(&function)->scope, {.file = named->file, .line = named->line}};
}
