/* Elements that one iteration stores and another one reads or stores. */
#include "correlate/source/dependence/system.h"
#include "correlate/source/facts/walk.h"

/* When another access touches the element of a store. */
typedef struct {
    bool earlier, later; /* in such an iteration */
    bool at_once;        /* in the same one; only worked out where it is in no other */
    int64_t distance;    /* by how many iterations it comes after the store; 0 if that varies */
    bool is_unsure;      /* it takes certain values of what the loop does not change */
    bool is_irregular;   /* a subscript is not understood, or neither access moves */
} Meeting;

typedef struct {
    HlWalk *walk;
    unsigned count;
    const HlValue *parameters[HL_ATOM_COUNT - HL_FIRST_PARAMETER];
} Atoms;

bool hl_places_match(const HlValue *a, const HlValue *b)
{
    for (; hl_value_is_part(a) && a->kind == b->kind && a->text == b->text; a = a->left)
        b = b->left;
    return a == b;
}

static HlPolynomial polynomial(Atoms *atoms, HlValue *value)
{
    if (value->kind == HL_VALUE_ITERATION)
        return hl_polynomial_atom(hl_counter_atom(0));
    if (value->kind == HL_VALUE_SUM) {
        HlPolynomial sum = hl_polynomial_number(value->constant);
        for (uint32_t i = 0; i < value->count; i++)
            sum = hl_polynomial_add(sum, value->terms[i].factor,
                                    polynomial(atoms, value->terms[i].value));
        return sum;
    }
    if (hl_value_applies(value, "*")) {
        const HlPolynomial left = polynomial(atoms, value->left);
        return hl_polynomial_multiply(left, polynomial(atoms, value->right));
    }
    unsigned at = 0;
    while (at < atoms->count && atoms->parameters[at] != value)
        at++;
    if (hl_value_varies(atoms->walk->values, value) || at == G_N_ELEMENTS(atoms->parameters))
        return (HlPolynomial){0};
    atoms->parameters[at] = value;
    atoms->count = MAX(atoms->count, at + 1);
    return hl_polynomial_atom((HlAtom)(HL_FIRST_PARAMETER + at));
}

/* Two iterations of the loop. */
static HlSystem *iterations(Atoms *atoms)
{
    const HlWalk *walk = atoms->walk;
    const HlPolynomial count = walk->facts->trips ? hl_polynomial_number(walk->facts->trips)
                               : walk->span       ? polynomial(atoms, walk->span)
                                                  : (HlPolynomial){0};
    const HlAtom both[] = {hl_counter_atom(0), hl_second_atom(0)};
    HlSystem *system = hl_system_new();
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        const HlPolynomial number = hl_polynomial_atom(both[i]);
        hl_system_require(system, number);
        hl_system_require(system, hl_polynomial_add(count, -1, hl_polynomial_offset(number, 1)));
    }
    return system;
}

/* A store whose only step is set at run time comes with the promise that it is not 0. */
static HlAssumption assumption_for(HlWalk *walk, const HlValue *stored)
{
    for (; hl_value_is_part(stored); stored = stored->left) {
        const HlValue *stride = stored->right ? hl_walk_stride(walk, stored->right) : NULL;
        if (hl_value_is_number(stride) && stride->constant)
            return HL_ASSUME_NOTHING;
    }
    return HL_ASSUME_STEP;
}

static Meeting compare(HlWalk *walk, HlValue *stored, HlValue *other)
{
    Atoms atoms = {.walk = walk};
    Meeting found = {.is_irregular = true};
    const HlAssumption assumption = assumption_for(walk, stored);
    g_autoptr(HlSystem) system = iterations(&atoms);
    for (; hl_value_is_part(stored); stored = stored->left, other = other->left) {
        if (stored->kind != HL_VALUE_ELEMENT)
            continue;
        const HlPolynomial a = polynomial(&atoms, stored->right),
                           b = polynomial(&atoms, other->right),
                           gap = hl_polynomial_add(hl_polynomial_second(b), -1, a);
        const HlEquated how = hl_system_equate(system, gap, assumption);
        found.is_irregular &=
            how == HL_EQUATED_LOOSELY || !hl_polynomial_has(gap, 1, HL_FIRST_PARAMETER - 1);
        found.is_unsure |=
            how == HL_EQUATED_LOOSELY ||
            (how == HL_EQUATED_EXACTLY &&
             hl_polynomial_has(hl_polynomial_add(b, -1, a), HL_FIRST_PARAMETER, HL_ATOM_COUNT));
    }
    if (hl_value_varies(walk->values, stored)) /* the array itself changes */
        return (Meeting){.earlier = true, .later = true, .is_irregular = true};
    if (hl_system_is_empty(system))
        return (Meeting){0};
    const HlPolynomial distance = hl_polynomial_add(hl_polynomial_atom(hl_second_atom(0)), -1,
                                                    hl_polynomial_atom(hl_counter_atom(0)));
    found.later = hl_system_allows(system, hl_polynomial_offset(distance, -1));
    found.earlier = !hl_system_implies(system, distance);
    found.at_once = !found.later && !found.earlier;
    if (found.later == found.earlier || !hl_system_fixes(system, distance, &found.distance))
        found.distance = 0;
    return found;
}

bool hl_walk_never_crosses(HlWalk *walk, HlValue *stored, HlValue *other)
{
    const Meeting found = compare(walk, stored, other);
    return !found.earlier && !found.later;
}

/* A load after the store still closes a cycle if a scalar brings it to the next store. */
static bool feeds_back(HlWalk *walk, const HlAccess *load, const HlAccess *store)
{
    const uint64_t carried = hl_value_carried(walk->values, store->stored);
    HL_EACH (HlValue, place, walk->written)
        if ((place->bit & carried) &&
            hl_value_mentions(g_hash_table_lookup(walk->path.held, place), load->place))
            return true;
    return false;
}

/* Only an order of statements is at stake, as in `a[i] += 1; a[i + k] = b[i]`. */
static bool is_acyclic(HlWalk *walk, const HlAccess *load, const HlAccess *store)
{
    if (load->stored || load > store || store->guard ||
        hl_value_carried(walk->values, store->stored))
        return false;
    HL_EACH_ACCESS (other, walk)
        if (other->stored && other != store &&
            (hl_value_mentions(store->stored, other->place) ||
             (other->place == load->place && hl_value_mentions(store->stored, store->place))))
            return false;
    return !hl_value_mentions(store->stored, load->place);
}

static void note(HlWalk *walk, HlSourceFactKind kind, const HlAccess *store, const HlAccess *other,
                 int64_t distance)
{
    hl_walk_note(walk, other->node,
                 (HlSourceFact){.kind = kind,
                                .name = hl_walk_spell(walk, other->node),
                                .other = hl_walk_spell(walk, store->node),
                                .amount = distance,
                                .is_acyclic = is_acyclic(walk, other, store)});
}

/* As a[i - 1] does to a[i], where i steps by a variable. */
static bool trails(HlWalk *walk, HlValue *load, HlValue *stored)
{
    if (load->kind != HL_VALUE_ELEMENT || load->left != stored->left)
        return false;
    const HlValue *gap = hl_value_add(walk->values, load->right, -1, stored->right),
                  *stride = hl_walk_stride(walk, stored->right);
    return hl_value_is_number(gap) && gap->constant < 0 && stride && !hl_value_is_number(stride);
}

static void judge(HlWalk *walk, const HlAccess *store, const HlAccess *other)
{
    const Meeting found = compare(walk, store->place, other->place);
    if (found.at_once && found.is_unsure)
        note(walk, HL_SOURCE_FACT_MAY_COINCIDE, store, other, 0);
    if (!found.earlier && !found.later)
        return;
    if (found.is_irregular && !other->stored && trails(walk, other->place, store->place))
        note(walk, HL_SOURCE_FACT_MAYBE_DEPENDENT, store, other, 0);
    /* Vector code keeps the order of a dependence that points forward in the text. */
    if (found.distance && found.later == (store < other) &&
        (found.earlier || other->stored || !feeds_back(walk, other, store))) {
        if (found.later && !other->stored && !found.is_unsure)
            note(walk, HL_SOURCE_FACT_FORWARD_DEPENDENCE, store, other, found.distance);
        return;
    }
    if (found.distance < 0 && !found.is_unsure)
        note(walk,
             other->stored ? HL_SOURCE_FACT_OUTPUT_DEPENDENCE : HL_SOURCE_FACT_ANTI_DEPENDENCE,
             store, other, -found.distance);
    else if (other->stored || found.distance < 0 || found.is_irregular)
        hl_walk_doubt(walk);
    else if (found.distance && !found.is_unsure)
        note(walk, HL_SOURCE_FACT_RECURRENCE, store, other, found.distance);
    else
        note(walk, HL_SOURCE_FACT_MAYBE_DEPENDENT, store, other, 0);
}

/* Whether one is a field of the other, as with a record that is copied whole. */
static bool is_within(const HlValue *part, const HlValue *whole)
{
    while (part->kind == HL_VALUE_FIELD) {
        part = part->left;
        if (hl_places_match(part, whole))
            return part != whole;
    }
    return false;
}

void hl_find_dependences(HlWalk *walk)
{
    /* These read all of their right side before they store. */
    if (walk->loop->kind == HL_SOURCE_ARRAY ||
        hl_token_is(walk->syntax->tokens, hl_loop_syntax(walk->loop)->keyword, "forall"))
        return;
    HL_EACH_ACCESS (store, walk) {
        if (!store->stored)
            continue;
        HL_EACH_ACCESS (other, walk) {
            if (other->place == store->place || other->is_forwarded ||
                (other->stored && other < store))
                continue;
            if (hl_places_match(store->place, other->place))
                judge(walk, store, other);
            else if (is_within(store->place, other->place) || is_within(other->place, store->place))
                hl_walk_doubt(walk);
        }
    }
}
