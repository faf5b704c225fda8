#include "correlate/rewrite/base_pointers.h"

#include "correlate/rewrite/rewriter.h"

static bool is_behind_pointer(const HlNode *node)
{
    while (node->kind == HL_NODE_MEMBER && !hl_child(node, 0)->type.rank)
        node = hl_child(node, 0);
    const HlVariable *variable = node->variable;
    return !variable || variable->type.is_reference || variable->storage == HL_STORAGE_MEMBER;
}

static bool reloads_addresses(const HlEvidence *e)
{
    return e->compiler == HL_COMPILER_GCC && e->language != HL_LANGUAGE_FORTRAN &&
           HL_SOURCE_FACT(e, REDUCTION);
}

const char *hl_hoist_range_data(const HlProposal *p, HlFix *fix)
{
    g_auto(HlRewriter) r = {0};
    if (!reloads_addresses(p->e) || !hl_rewriter_init(&r, p))
        return NULL;
    const HlNode *range = hl_child(r.body->root, 1);
    if (!range->type.is_container || !is_behind_pointer(range))
        return NULL;
    const char *name = hl_local_name(&r, hl_spell(&r, range), "_data");
    r.fix = fix;
    hl_local_define(&r, r.body->root, name, range,
                    hl_spell_data(range->type, hl_spell_operand(&r, range)), true);
    return name;
}

const char *hl_hoist_base_pointers(const HlProposal *p, HlFix *fix)
{
    g_auto(HlRewriter) r = {0};
    if (!reloads_addresses(p->e) || !hl_rewriter_init(&r, p))
        return "";
    g_autoptr(GPtrArray) bases = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL), hidden = g_string_new(NULL);
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *element = part->node, *base = hl_child(element, 0);
        if (element->kind != HL_NODE_INDEX || (!hl_node_is_access(base) && !base->variable) ||
            !(base->type.is_pointer || base->type.is_container) || !is_behind_pointer(base) ||
            !hl_body_invariance(r.body, base) || hl_body_invariance(r.body, hl_child(element, 1)) ||
            hl_nodes_have(bases, base))
            continue;
        g_ptr_array_add(bases, (void *)base);
        if (!hl_rewriter_can_edit(base)) {
            hl_list_append(hidden, hl_body_name(r.body, element));
            continue;
        }
        hl_list_append(list, hl_spell_data(base->type, hl_spell(&r, base)));
    }
    /* So is a row's length that the subscripts read there. */
    HL_EACH_IN (const HlOccurrence, part, r.body->parts) {
        const HlNode *size = part->node;
        if (hl_node_is_access(size) && hl_node_is_scalar(size, HL_BASE_INTEGER) &&
            size->kind != HL_NODE_INDEX && is_behind_pointer(size) && hl_rewriter_can_edit(size) &&
            hl_body_in_subscript(r.body, size) && hl_body_invariance(r.body, size) &&
            !hl_nodes_have(bases, size)) {
            g_ptr_array_add(bases, (void *)size);
            hl_list_append(list, hl_spell(&r, size));
        }
    }
    if (!bases->len)
        return "";
    /* An accessor holds the address. */
    fix->is_manual |= hidden->len;
    if (hidden->len)
        return hl_intern_printf("read %s%s%s through pointers that are set before the loop, and ",
                                hidden->str, list->len ? ", " : "", list->str);
    r.fix = fix;
    HL_EACH (const HlNode, base, bases) {
        hl_rewriter_require_invariant(&r, base);
        hl_local_hoist(&r, base, true);
    }
    return hl_intern_printf("copy %s into %s, and ", list->str,
                            bases->len > 1 ? "locals" : "a local");
}
