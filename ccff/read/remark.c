#include "ccff/read/remark.h"

const char *const hl_role_names[] = {"note", "vectorized", "not-vectorized", "reason", NULL};
const char *const hl_remark_flag_names[] = {
    "versioned", "in-order", "first-attempt", "forced", "distributed", "indirect-call", NULL};

struct HlRemarks {
    GPtrArray *list; /* owns the remarks */
    GHashTable *set;
    bool sorted;
};

static int compare_text(const char *a, const char *b)
{
    return a == b ? 0 : g_strcmp0(a, b);
}

static int compare_places(const HlPlace *a, const HlPlace *b)
{
    return compare_text(a->file, b->file)     ?: compare_text(a->dir, b->dir)
           ?: HL_COMPARE(a->line, b->line) ?: HL_COMPARE(a->column, b->column);
}

/* Looks at every field but `count` and `line_hash`, so that remarks which differ never tie. */
static int compare_remarks(const void *left, const void *right)
{
    const HlRemark *a = left, *b = right;
    int order = compare_places(&a->place, &b->place);
    order = order ?: HL_COMPARE(a->compiler, b->compiler);
    order = order ?: HL_COMPARE(a->topic, b->topic);
    order = order ?: HL_COMPARE(a->kind, b->kind);
    order = order ?: HL_COMPARE(a->role, b->role);
    order = order ?: compare_text(a->message, b->message);
    order = order ?: compare_text(a->function, b->function);
    order = order ?: compare_text(a->symbol, b->symbol);
    order = order ?: compare_text(a->callee, b->callee);
    order = order ?: compare_text(a->written_in, b->written_in);
    order = order ?: compare_text(a->compiled, b->compiled);
    order = order ?: compare_places(&a->loop, &b->loop);
    order = order ?: HL_COMPARE(a->suggests, b->suggests);
    order = order ?: HL_COMPARE(a->flags, b->flags);
    order = order ?: HL_COMPARE(a->vector_bits, b->vector_bits);
    return order ?: HL_COMPARE(a->lanes, b->lanes);
}

static gboolean equal_remarks(const void *a, const void *b)
{
    return compare_remarks(a, b) == 0;
}

static guint hash_remark(const void *key)
{
    const HlRemark *remark = key;
    const uint64_t parts[] = {
        (uintptr_t)remark->place.file, (uintptr_t)remark->place.dir, remark->place.line,
        remark->place.column,          (uintptr_t)remark->message,   (uintptr_t)remark->symbol,
        (uintptr_t)remark->function,   (uintptr_t)remark->loop.file, remark->loop.line,
    };
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        hash = (hash ^ parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

HlRemarks *hl_remarks_new(void)
{
    HlRemarks *remarks = g_new0(HlRemarks, 1);
    remarks->list = g_ptr_array_new_with_free_func(g_free);
    remarks->set = g_hash_table_new(hash_remark, equal_remarks);
    return remarks;
}

void hl_remarks_free(HlRemarks *remarks)
{
    if (!remarks)
        return;
    g_hash_table_unref(remarks->set);
    g_ptr_array_unref(remarks->list);
    g_free(remarks);
}

void hl_remarks_add(HlRemarks *remarks, const HlRemark *remark)
{
    HlRemark *kept = g_hash_table_lookup(remarks->set, remark);
    if (!kept) {
        kept = g_memdup2(remark, sizeof *remark);
        kept->count = 0;
        g_hash_table_add(remarks->set, kept);
        g_ptr_array_add(remarks->list, kept);
        remarks->sorted = false;
    }
    kept->line_hash = MAX(kept->line_hash, remark->line_hash); /* a repeat may not quote it */
    kept->count += MIN(MAX(remark->count, 1), UINT32_MAX - kept->count);
}

const GPtrArray *hl_remarks_sorted(HlRemarks *remarks)
{
    if (!remarks->sorted)
        hl_sort(remarks->list, compare_remarks);
    remarks->sorted = true;
    return remarks->list;
}

void hl_remarks_merge(HlRemarks *remarks, HlRemarks *more)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    if (more->list->len > remarks->list->len) {
        const HlRemarks fewer = *remarks;
        *remarks = *more;
        *more = fewer;
    }
    HL_EACH (const HlRemark, remark, more->list)
        hl_remarks_add(remarks, remark);
    g_mutex_unlock(&lock);
    hl_remarks_free(more);
}
