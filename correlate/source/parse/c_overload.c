/* Which of the functions with one name a call may mean. */
#include "correlate/source/parse/c.h"

#define MAX_OVERLOADS 32

typedef enum {
    NO_MATCH,
    CONVERTS, /* or may: a type is not known */
    EXACT,
} Match;

typedef struct {
    const HlCDefinition *definition;
    Match match;
    const char *signature;
} Candidate;

static bool is_same_template(const char *a, const char *b)
{
    const size_t length = strcspn(a, "<");
    return strncmp(a, b, length) == 0 && length == strcspn(b, "<");
}

static Match match_of(HlType parameter, HlType argument)
{
    const bool is_parameter_known = parameter.base || parameter.rank;
    if (!is_parameter_known || (!argument.base && !argument.rank))
        return CONVERTS;
    if (!parameter.rank != !argument.rank || parameter.is_container != argument.is_container)
        return NO_MATCH;
    if (!parameter.base || !argument.base)
        return CONVERTS;
    if ((parameter.base == HL_BASE_RECORD) != (argument.base == HL_BASE_RECORD))
        return NO_MATCH;
    if (parameter.record && argument.record)
        return is_same_template(parameter.record, argument.record) ? EXACT : CONVERTS;
    if (parameter.base == argument.base && parameter.size == argument.size &&
        parameter.rank == argument.rank && parameter.is_unsigned == argument.is_unsigned)
        return EXACT;
    return parameter.rank && parameter.size && argument.size ? NO_MATCH : CONVERTS;
}

static Candidate judge(const HlCParser *caller, const HlCDefinition *definition, const HlNode *call)
{
    HlCParser p = hl_c_parser_at(caller, definition, definition->parameters);
    g_autoptr(GString) signature = g_string_new(NULL);
    Match match = EXACT;
    uint32_t at = 1;
    hl_c_enter(&p);
    p.at += hl_c_is(&p, p.at, "void") && p.at + 1 == p.end;
    for (; p.at < p.end && match; at++, hl_c_next_in_list(&p)) {
        const HlType type = hl_c_declarator(&p, hl_c_specifiers(&p).type).type;
        g_string_append_printf(signature, "%d %d %d %d %s,", type.base, type.size, type.rank,
                               type.is_unsigned, type.record ?: "");
        if (at < call->count)
            match = MIN(match, match_of(type, call->children[at]->type));
        else if (!hl_c_is(&p, p.at, "="))
            match = NO_MATCH;
    }
    return (Candidate){definition, at < call->count ? NO_MATCH : match, hl_intern(signature->str)};
}

static bool has_body_elsewhere(const GArray *candidates, const Candidate *declared)
{
    HL_EACH_IN (const Candidate, other, candidates)
        if (other->definition->body != HL_C_NONE && other->signature == declared->signature &&
            !declared->definition->stays_call)
            return true;
    return false;
}

static bool add_candidates(const HlCParser *p, const HlDeclared *symbol, const HlNode *call,
                           GArray *candidates)
{
    for (int count = 0; symbol; symbol = symbol->earlier) {
        if (!symbol->definition || symbol->kind == HL_DECLARED_TYPE || ++count > MAX_OVERLOADS)
            return false;
        const Candidate candidate = judge(p, symbol->definition, call);
        if (candidate.match)
            g_array_append_val(candidates, candidate);
        if (symbol->kind != HL_DECLARED_FUNCTION) /* a lambda hides all else */
            break;
    }
    return true;
}

GPtrArray *hl_c_overloads(const HlCParser *p, const HlDeclared *symbol, const HlDeclared *generic,
                          const HlNode *call)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    GPtrArray *chosen = g_ptr_array_new();
    if (!add_candidates(p, symbol, call, candidates))
        return chosen;
    /* A template's own methods may be defined after it, where its instances do not see them. */
    bool has_body = false;
    HL_EACH_IN (const Candidate, candidate, candidates)
        has_body |= candidate->definition->body != HL_C_NONE;
    if (!has_body && generic && !add_candidates(p, generic, call, g_array_set_size(candidates, 0)))
        return chosen;
    Match best = NO_MATCH;
    HL_EACH_IN (const Candidate, candidate, candidates)
        best = MAX(best, candidate->match);
    HL_EACH_IN (const Candidate, candidate, candidates)
        if (candidate->match == best && (candidate->definition->body != HL_C_NONE ||
                                         !has_body_elsewhere(candidates, candidate)))
            g_ptr_array_add(chosen, (void *)candidate->definition);
    return chosen;
}
