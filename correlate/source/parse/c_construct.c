/* The members of a record that an expression makes, such as the row that m[i] returns. */
#include "correlate/source/parse/c.h"

/* The values of a list in braces are joined by commas, from the left. */
static const HlNode *list_item(const HlNode *list, uint32_t at)
{
    uint32_t count = 1;
    for (const HlNode *rest = list; rest->kind == HL_NODE_BINARY && hl_node_says(rest, ",");
         rest = hl_child(rest, 0))
        count++;
    if (at >= count)
        return NULL;
    for (; count > at + 1; count--)
        list = hl_child(list, 0);
    return at ? hl_child(list, 1) : list;
}

static const HlNode *aggregate_member(const HlNameScope *record, const HlNode *list,
                                      const char *name)
{
    uint32_t at = 0;
    for (const HlDeclared *symbol = record->first; symbol; symbol = symbol->next) {
        if (symbol->kind != HL_DECLARED_VARIABLE || symbol->variable.storage != HL_STORAGE_MEMBER)
            continue;
        if (symbol->variable.type.rank
                ? !symbol->variable.type.is_pointer && !symbol->variable.type.is_reference
                : symbol->variable.type.record && !symbol->variable.type.is_reference)
            return NULL; /* it may take several values of the list */
        if (g_str_equal(symbol->variable.name, name))
            return list_item(list, at);
        at++;
    }
    return NULL;
}

/* Which argument a constructor with an empty body gives a member, as with `Row(T *p) : p_(p) {}`.
 */
static const HlNode *initialized_member(const HlCParser *user, const HlCDefinition *constructor,
                                        const HlNode *call, const char *name)
{
    HlCParser p = hl_c_parser_at(user, constructor, constructor->parameters);
    if (constructor->body == HL_C_NONE || !hl_c_is(&p, constructor->body + 1, "}"))
        return NULL;
    const uint32_t member = hl_token_find(p.tokens, (HlTokenRange){p.at, constructor->body}, name);
    if (member == constructor->body || hl_c_after(&p, member + 1) != member + 4)
        return NULL;
    hl_c_enter(&p);
    for (uint32_t at = 1; p.at < p.end && at < call->count; at++, hl_c_next_in_list(&p)) {
        const uint32_t parameter = hl_c_declarator(&p, hl_c_specifiers(&p).type).name;
        if (parameter != HL_C_NONE &&
            hl_token_is(p.tokens, member + 2, hl_c_token(&p, parameter)->text))
            return call->children[at];
    }
    return NULL;
}

bool hl_c_is_construction(const HlNode *node)
{
    return !node->type.rank && node->type.record &&
           (node->kind == HL_NODE_CAST || (node->kind == HL_NODE_CALL && node->value));
}

const HlNode *hl_c_constructed_member(const HlCParser *p, const HlNode *made,
                                      const HlDeclared *member)
{
    const HlNameScope *record =
        hl_c_is_construction(made) ? hl_scope_record(p->tree, made->type.record) : NULL;
    if (!record || record->base || record->is_ambiguous || !member)
        return NULL;
    const HlDeclared *constructors = hl_scope_member(record, HL_C_CONSTRUCTOR)
                                         ?: hl_scope_member(record->generic, HL_C_CONSTRUCTOR);
    const HlNode *value = NULL;
    if (made->kind == HL_NODE_CAST && !constructors && !hl_child(made, 0)->type.record) {
        value = aggregate_member(record, hl_child(made, 0), member->variable.name);
    } else if (made->kind == HL_NODE_CALL) {
        g_autoptr(GPtrArray) chosen = hl_c_overloads(p, constructors, NULL, made);
        value = chosen->len == 1
                    ? initialized_member(p, chosen->pdata[0], made, member->variable.name)
                    : NULL;
    }
    /* A container or record would be a copy, and a number of another kind converted. */
    const HlType type = member->variable.type;
    return value && value->type.rank == type.rank && value->type.base == type.base &&
                   (type.is_pointer || type.is_reference ||
                    (!type.rank && type.base != HL_BASE_RECORD && type.size >= value->type.size))
               ? value
               : NULL;
}
