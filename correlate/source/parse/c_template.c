/* Makes an instance of the project's own class or alias template, by reading it again with its
 * parameters bound. */
#include "correlate/source/parse/c.h"

#define MAX_INSTANCE_DEPTH 8

/* Reads one argument for `parameter`; returns whether anything is known of it. */
static bool bind(HlCParser *p, const HlDeclared *parameter, HlNameScope *bound, GString *name)
{
    HlDeclared own = {.variable = parameter->variable};
    HlType *type = &own.variable.type;
    if (parameter->kind == HL_DECLARED_TYPE) {
        *type = hl_c_declarator(p, hl_c_specifiers(p).type).type;
        g_string_append_printf(name, "%d.%d.%d.%d.%u.%s,", type->base, type->size, type->rank,
                               type->is_unsigned | type->is_pointer << 1 | type->is_container << 2 |
                                   type->is_linked << 3 | type->is_volatile << 4 |
                                   type->is_atomic << 5,
                               type->inner_levels, type->record ?: "");
    } else {
        own.has_value = hl_build_fold(hl_c_assignment(p), &own.value) && p->at == p->end;
        g_string_append_printf(name, own.has_value ? "%" G_GINT64_FORMAT "," : "?,", own.value);
    }
    HlDeclared *symbol = hl_scope_add(p->tree, bound, parameter->variable.name);
    symbol->kind = parameter->kind;
    symbol->variable = own.variable;
    symbol->has_value = own.has_value;
    symbol->value = own.value;
    return own.has_value || (parameter->kind == HL_DECLARED_TYPE && (type->base || type->rank));
}

/* Where the argument at the parser's position ends, at a comma or the last `>`. A `>>` also closes
 * a list within the argument, and then belongs to it. */
static uint32_t argument_end(const HlCParser *p)
{
    uint32_t at = p->at;
    while (at < p->end && !hl_c_among(p, at, " , > >> "))
        at = MAX(hl_c_after(p, at), hl_c_skip_angles(p, at));
    return at;
}

static bool bind_all(const HlCParser *user, uint32_t after, const HlNameScope *template,
                     HlNameScope *bound, GString *name)
{
    HlCParser list = *user;
    list.end = after;
    list.at++;
    bool is_known = false;
    for (const HlDeclared *parameter = template->first; parameter; parameter = parameter->next) {
        HlCParser p = list;
        if (argument_end(&list) > list.at) {
            p.end = argument_end(&list);
            list.at = p.end + 1;
        } else if (parameter->default_value.end) {
            p.at = parameter->default_value.begin;
            p.end = parameter->default_value.end;
            p.end = argument_end(&p);
            p.scope = bound;
        } else {
            break;
        }
        is_known |= bind(&p, parameter, bound, name);
    }
    return is_known;
}

void hl_c_bind_arguments(const HlCParser *user, uint32_t open, const HlNameScope *template,
                         HlNameScope *bound)
{
    HlCParser p = *user;
    g_autoptr(GString) unused = g_string_new(NULL);
    p.at = open;
    bind_all(&p, hl_c_skip_angles(&p, open), template, bound, unused);
}

HlType hl_c_instantiate(const HlCParser *user, const HlDeclared *template, uint32_t after)
{
    const HlCDefinition *definition = template->definition;
    const HlNameScope *generic =
        definition->is_alias ? NULL : hl_scope_record(user->tree, template->variable.type.record);
    if (generic && generic->is_ambiguous) /* a specialization may be meant */
        return (HlType){0};
    if (user->instance_depth >= MAX_INSTANCE_DEPTH || user->tree->work > HL_C_MAX_WORK)
        return template->variable.type;
    HlCParser p = hl_c_parser_at(user, definition, definition->body), arguments = *user;
    arguments.instance_depth = ++p.instance_depth;
    g_autoptr(GString) name = g_string_append_c(g_string_new(template->variable.name), '<');
    user->tree->work += after - user->at;
    if (!bind_all(&arguments, after, definition->scope, p.scope, name))
        return template->variable.type;
    p.skips_bodies = true;
    if (definition->is_alias)
        return hl_c_declarator(&p, hl_c_specifiers(&p).type).type;
    const HlType type = {.base = HL_BASE_RECORD, .record = hl_intern_printf("%.400s>", name->str)};
    if (!hl_scope_record(p.tree, type.record)) {
        HlDeclared *itself = hl_scope_add(p.tree, p.scope, template->variable.name);
        itself->kind = HL_DECLARED_TYPE;
        itself->variable.type = type;
        itself->definition = definition;
        const uint32_t begin = p.at;
        HlNameScope *members = hl_c_record_body(&p, type.record);
        if (members)
            members->generic = generic;
        p.tree->work += p.at - begin;
    }
    return type;
}
