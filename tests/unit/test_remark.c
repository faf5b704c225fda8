#include "ccff/read/remark.h"

enum {
    FIELDS = 19
};

/* A remark that differs from the empty one in one field. */
static HlRemark variant(unsigned field)
{
    const char *text = hl_intern("x");
    const HlRemark variants[FIELDS] = {
        {.place.dir = text},
        {.place.file = text},
        {.place.line = 1},
        {.place.column = 1},
        {.loop.file = text},
        {.loop.line = 1},
        {.loop.column = 1},
        {.function = text},
        {.symbol = text},
        {.message = text},
        {.callee = text},
        {.compiler = HL_COMPILER_GCC},
        {.kind = HL_KIND_MISSED},
        {.topic = HL_TOPIC_INLINE},
        {.role = HL_ROLE_REASON},
        {.suggests = HL_CAUSES(CALL)},
        {.flags = HL_REMARK_FORCED},
        {.vector_bits = 128},
        {.lanes = 4},
    };
    HlRemark remark = variants[field];
    remark.count = field + 1; /* to tell them apart afterwards */
    return remark;
}

static void test_order_and_folding(void)
{
    g_autoptr(HlRemarks) forward = hl_remarks_new(), backward = hl_remarks_new();
    for (unsigned i = 0; i < 2 * FIELDS; i++) {
        const HlRemark first = variant(i % FIELDS), last = variant(FIELDS - 1 - i % FIELDS);
        hl_remarks_add(forward, &first);
        hl_remarks_add(backward, &last);
        hl_remarks_sorted(backward);
    }
    const GPtrArray *a = hl_remarks_sorted(forward), *b = hl_remarks_sorted(backward);
    g_assert_cmpuint(a->len, ==, FIELDS);
    g_assert_cmpuint(b->len, ==, FIELDS);
    unsigned total = 0;
    for (unsigned i = 0; i < FIELDS; i++) {
        const HlRemark *left = a->pdata[i], *right = b->pdata[i];
        g_assert_cmpuint(left->count, ==, right->count);
        total += left->count;
    }
    g_assert_cmpuint(total, ==, FIELDS * (FIELDS + 1));
}

static void test_counts(void)
{
    g_autoptr(HlRemarks) remarks = hl_remarks_new();
    hl_remarks_add(remarks, &(HlRemark){0});
    hl_remarks_add(remarks, &(HlRemark){0});
    const HlRemark *folded = hl_remarks_sorted(remarks)->pdata[0];
    g_assert_cmpuint(folded->count, ==, 2);
    hl_remarks_add(remarks, &(HlRemark){.count = UINT32_MAX});
    g_assert_cmpuint(folded->count, ==, UINT32_MAX);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/remark/order-and-folding", test_order_and_folding);
    g_test_add_func("/remark/counts", test_counts);
    return g_test_run();
}
