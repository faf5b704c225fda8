#include "correlate/source/dependence/system.h"

#include <isl/mat.h>
#include <isl/options.h>
#include <isl/point.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include "ccff/base/collections.h"

#define MAX_OPERATIONS 20000 /* for one question; a usual one takes a few hundred */
#define MAX_ROWS_CROSSED 1   /* by a column that runs past its row's end, as in a stencil */

typedef struct {
    bool is_equality;
    HlPolynomial value;
} Constraint;

/* isl sees the constraints only when a question is asked, as it simplifies after every change. */
struct HlSystem {
    GPtrArray *cases; /* a GArray of Constraint for each; a solution satisfies any one of them */
    bool in_bounds[HL_ATOM_COUNT];
};

typedef enum {
    NOT_ASKED,
    EMPTY,
    NOT_EMPTY,
} Answer;

typedef struct {
    isl_ctx *context;
    HlMemo *answers; /* the pairs of a nest, and the rewrites of it, ask much the same */
} Solver;

static void free_solver(void *item)
{
    Solver *solver = item;
    isl_ctx_free(solver->context);
    hl_memo_free(solver->answers);
    g_free(solver);
}

/* This thread's, with a fresh allowance of work. */
static const Solver *own_solver(void)
{
    static GPrivate own = G_PRIVATE_INIT(free_solver);
    Solver *solver = g_private_get(&own);
    if (!solver) {
        g_private_set(&own, solver = g_new(Solver, 1));
        *solver = (Solver){isl_ctx_alloc(), hl_memo_new(sizeof(Answer))};
        isl_options_set_on_error(solver->context, ISL_ON_ERROR_CONTINUE);
        isl_ctx_set_max_operations(solver->context, MAX_OPERATIONS);
    }
    isl_ctx_reset_error(solver->context);
    isl_ctx_reset_operations(solver->context);
    return solver;
}

static HlSystem *without_cases(void)
{
    HlSystem *system = g_new0(HlSystem, 1);
    system->cases = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    return system;
}

HlSystem *hl_system_new(void)
{
    HlSystem *system = without_cases();
    g_ptr_array_add(system->cases, g_array_new(false, false, sizeof(Constraint)));
    return system;
}

HlSystem *hl_system_copy(const HlSystem *system)
{
    HlSystem *copy = without_cases();
    memcpy(copy->in_bounds, system->in_bounds, sizeof copy->in_bounds);
    HL_EACH (GArray, constraints, system->cases)
        g_ptr_array_add(copy->cases, g_array_copy(constraints));
    return copy;
}

void hl_system_free(HlSystem *system)
{
    if (system)
        g_ptr_array_unref(system->cases);
    g_free(system);
}

static void constrain(HlSystem *system, HlPolynomial value, bool is_equality)
{
    int64_t number;
    if (hl_polynomial_is_number(value, &number)) {
        if (is_equality ? number != 0 : number < 0)
            g_ptr_array_set_size(system->cases, 0);
    } else if (hl_polynomial_is_affine(value)) {
        HL_EACH (GArray, constraints, system->cases)
            g_array_append_vals(constraints, &(Constraint){is_equality, value}, 1);
    }
}

void hl_system_require(HlSystem *system, HlPolynomial value)
{
    constrain(system, value, false);
    for (unsigned i = 0; i < value.count; i++)
        system->in_bounds[value.terms[i].atoms[0]] = true;
}

bool hl_system_bounds(const HlSystem *system, HlAtom atom)
{
    return system->in_bounds[atom];
}

/* Numbers the atoms from 1, as they come; column 0 is the constant's. */
typedef struct {
    uint8_t count;
    uint8_t of[HL_ATOM_COUNT];
} Columns;

static int column_of(Columns *columns, const HlMonomial *term)
{
    const HlAtom atom = term->atoms[0];
    if (atom && !columns->of[atom])
        columns->of[atom] = ++columns->count;
    return columns->of[atom];
}

/* A text that is the same for constraints that differ only in their atoms. */
static GString *describe(const GArray *constraints, Columns *columns)
{
    GString *text = g_string_sized_new(256);
    HL_EACH_IN (const Constraint, constraint, constraints) {
        g_string_append_c(text, constraint->is_equality ? '=' : '>');
        for (unsigned i = 0; i < constraint->value.count; i++) {
            const HlMonomial *term = &constraint->value.terms[i];
            g_string_append_c(text, (char)(0x80 + column_of(columns, term)));
            for (uint32_t digits = (uint32_t)ABS(term->factor) * 2 + (term->factor < 0); digits;
                 digits /= 16)
                g_string_append_c(text, (char)('a' + digits % 16));
        }
    }
    return text;
}

static isl_basic_set *make_set(isl_ctx *context, const GArray *constraints, Columns *columns)
{
    isl_mat *matrices[2];
    int rows[2] = {0};
    HL_EACH_IN (const Constraint, constraint, constraints)
        rows[constraint->is_equality]++;
    for (size_t i = 0; i < G_N_ELEMENTS(matrices); i++)
        matrices[i] = isl_mat_add_zero_rows(isl_mat_alloc(context, 0, columns->count + 1u),
                                            (unsigned)rows[i]);
    HL_EACH_IN (const Constraint, constraint, constraints) {
        isl_mat **matrix = &matrices[constraint->is_equality];
        const int row = --rows[constraint->is_equality];
        for (unsigned i = 0; i < constraint->value.count; i++) {
            const HlMonomial *term = &constraint->value.terms[i];
            *matrix = isl_mat_set_element_si(*matrix, row, column_of(columns, term), term->factor);
        }
    }
    return isl_basic_set_from_constraint_matrices(isl_space_set_alloc(context, 0, columns->count),
                                                  matrices[true], matrices[false], isl_dim_cst,
                                                  isl_dim_set, isl_dim_param, isl_dim_div);
}

static bool is_empty(const GArray *constraints)
{
    Columns columns = {0};
    const Solver *solver = own_solver();
    g_autoptr(GString) text = describe(constraints, &columns);
    Answer *answer = hl_memo_at(solver->answers, text->str, text->len);
    if (!*answer) {
        isl_basic_set *set = make_set(solver->context, constraints, &columns);
        *answer = isl_basic_set_is_empty(set) == isl_bool_true ? EMPTY : NOT_EMPTY;
        isl_basic_set_free(set);
    }
    return *answer == EMPTY;
}

bool hl_system_is_empty(const HlSystem *system)
{
    HL_EACH (const GArray, constraints, system->cases)
        if (constraints->len == 0 || !is_empty(constraints))
            return false;
    return true;
}

bool hl_system_allows(const HlSystem *system, HlPolynomial value)
{
    g_autoptr(HlSystem) copy = hl_system_copy(system);
    hl_system_require(copy, value);
    return !hl_system_is_empty(copy);
}

bool hl_system_implies(const HlSystem *system, HlPolynomial value)
{
    return !hl_system_allows(system, hl_polynomial_add(hl_polynomial_number(-1), -1, value));
}

/* What the value is in some solution. */
static bool sample(const GArray *constraints, HlPolynomial value, int64_t *number)
{
    Columns columns = {0};
    g_string_free(describe(constraints, &columns), true);
    for (unsigned i = 0; i < value.count; i++)
        column_of(&columns, &value.terms[i]);
    isl_point *point =
        isl_basic_set_sample_point(make_set(own_solver()->context, constraints, &columns));
    bool found = isl_point_is_void(point) == isl_bool_false;
    *number = 0;
    for (const HlMonomial *term = value.terms; found && term < value.terms + value.count; term++) {
        isl_val *at = term->atoms[0] ? isl_point_get_coordinate_val(point, isl_dim_set,
                                                                    column_of(&columns, term) - 1)
                                     : NULL;
        const long coordinate = at ? isl_val_get_num_si(at) : 1;
        found = coordinate == (int32_t)coordinate;
        *number += found ? coordinate * term->factor : 0;
        isl_val_free(at);
    }
    isl_point_free(point);
    return found;
}

bool hl_system_fixes(const HlSystem *system, HlPolynomial value, int64_t *number)
{
    HL_EACH (const GArray, constraints, system->cases)
        if (hl_polynomial_is_affine(value) && sample(constraints, value, number))
            return hl_system_implies(system, hl_polynomial_offset(value, -*number)) &&
                   hl_system_implies(system,
                                     hl_polynomial_add(hl_polynomial_number(*number), -1, value));
    return false;
}

/* value = length * row + column */
typedef struct {
    HlPolynomial length, row, column;
} Division;

static bool divide(HlPolynomial value, HlPolynomial length, Division *result)
{
    if (!hl_polynomial_is_affine(length) || hl_polynomial_has(length, 1, HL_FIRST_PARAMETER - 1))
        return false;
    for (const HlMonomial *lead = length.terms; lead < length.terms + length.count; lead++) {
        if (!lead->atoms[0])
            continue;
        HlPolynomial row = hl_polynomial_coefficient(value, lead->atoms[0]);
        for (unsigned i = 0; i < row.count; i++)
            row.is_known &= row.terms[i].factor % lead->factor == 0;
        for (unsigned i = 0; i < row.count; i++)
            row.terms[i].factor /= lead->factor;
        *result = (Division){length, row,
                             hl_polynomial_add(value, -1, hl_polynomial_multiply(length, row))};
        if (hl_polynomial_is_affine(result->column))
            return true;
    }
    return false;
}

/* Whether the column stays within `rows` rows to either side, and so the length is positive. */
static bool stays_within(const HlSystem *system, const Division *parts, int rows)
{
    const HlPolynomial reach = hl_polynomial_add(hl_polynomial_number(-1), rows + 1, parts->length);
    return hl_system_implies(system, hl_polynomial_add(reach, 1, parts->column)) &&
           hl_system_implies(system, hl_polynomial_add(reach, -1, parts->column));
}

static HlEquated equate_rows(HlSystem *system, const Division *parts, int rows,
                             HlAssumption assumption)
{
    HlEquated worst = HL_EQUATED_EXACTLY;
    g_autoptr(HlSystem) all = without_cases();
    for (int row = -rows; row <= rows; row++) {
        g_autoptr(HlSystem) one = hl_system_copy(system);
        constrain(one, hl_polynomial_add(parts->column, row, parts->length), true);
        const HlEquated how =
            hl_system_equate(one, hl_polynomial_offset(parts->row, -row), assumption);
        worst = MAX(worst, how);
        HL_EACH (GArray, constraints, one->cases)
            g_ptr_array_add(all->cases, g_array_ref(constraints));
    }
    g_ptr_array_unref(system->cases);
    system->cases = g_ptr_array_ref(all->cases);
    return worst;
}

static bool is_negative(HlPolynomial length)
{
    for (unsigned i = 0; i < length.count; i++)
        if (length.terms[i].atoms[0] && length.terms[i].factor > 0)
            return false;
    return true;
}

/* Each way to read the value as rows and columns. A row's length is what some atom is multiplied
 * by, or a factor of that. */
static GArray *divisions(HlPolynomial value)
{
    GArray *found = g_array_new(false, false, sizeof(Division));
    bool is_factor[HL_ATOM_COUNT] = {0};
    for (const HlMonomial *term = value.terms; term < value.terms + value.count; term++)
        for (unsigned i = 0; i < HL_MAX_DEGREE; i++)
            is_factor[term->atoms[i]] |= term->atoms[1] != 0;
    for (unsigned pass = 0; pass < 2; pass++)
        for (HlAtom atom = 1; atom != HL_ATOM_COUNT; atom++) {
            if (!is_factor[atom])
                continue;
            HlPolynomial length =
                pass ? hl_polynomial_atom(atom) : hl_polynomial_coefficient(value, atom);
            if (is_negative(length))
                length = hl_polynomial_add(hl_polynomial_number(0), -1, length);
            bool is_new = true;
            HL_EACH_IN (const Division, known, found)
                is_new &= !hl_polynomial_is_zero(hl_polynomial_add(known->length, -1, length));
            Division parts;
            if (is_new && divide(value, length, &parts))
                g_array_append_val(found, parts);
        }
    return found;
}

/* Marks the atoms that limit the counters in `value`, also by way of other counters. Without
 * counters, any bound may be what matters. */
static void mark_limits(const HlSystem *system, HlPolynomial value, bool *limits)
{
    if (!hl_polynomial_has(value, 1, HL_FIRST_PARAMETER - 1)) {
        memcpy(limits, system->in_bounds, sizeof system->in_bounds);
        return;
    }
    for (unsigned i = 0; i < value.count; i++)
        limits[value.terms[i].atoms[0]] = true;
    for (unsigned depth = 0; depth < HL_MAX_NEST_DEPTH && system->cases->len; depth++)
        HL_EACH_IN (const Constraint, each, (const GArray *)system->cases->pdata[0]) {
            const HlMonomial *terms = each->value.terms;
            bool applies = false;
            for (unsigned i = 0; i < each->value.count; i++)
                applies |= terms[i].atoms[0] && terms[i].atoms[0] < HL_FIRST_PARAMETER &&
                           limits[terms[i].atoms[0]];
            for (unsigned i = 0; applies && i < each->value.count; i++)
                limits[terms[i].atoms[0]] = true;
        }
}

/* Where the column's bounds speak of the length and yet do not keep it within that, rows do
 * overlap. */
static bool may_assume(const HlSystem *system, const Division *parts, HlAssumption assumption)
{
    if (hl_polynomial_is_zero(parts->column))
        return assumption >= HL_ASSUME_STEP;
    if (assumption != HL_ASSUME_ROWS)
        return false;
    bool limits[HL_ATOM_COUNT] = {0};
    mark_limits(system, parts->column, limits);
    for (unsigned i = 0; i < parts->length.count; i++) {
        const HlAtom atom = parts->length.terms[i].atoms[0];
        if (atom && limits[atom] && system->in_bounds[atom])
            return false;
    }
    return true;
}

HlEquated hl_system_equate(HlSystem *system, HlPolynomial value, HlAssumption assumption)
{
    if (hl_polynomial_is_affine(value)) {
        constrain(system, value, true);
        return HL_EQUATED_EXACTLY;
    }
    if (!value.is_known)
        return HL_EQUATED_LOOSELY;
    g_autoptr(GArray) ways = divisions(value);
    for (int rows = 0; rows <= MAX_ROWS_CROSSED; rows++)
        HL_EACH_IN (const Division, parts, ways)
            if (stays_within(system, parts, rows))
                return equate_rows(system, parts, rows, assumption);
    HL_EACH_IN (Division, parts, ways)
        if (may_assume(system, parts, assumption)) {
            if (!hl_polynomial_has(parts->row, 1, HL_FIRST_PARAMETER - 1))
                parts->row = hl_polynomial_number(0); /* either factor may be the length */
            const HlEquated how = equate_rows(system, parts, 0, assumption);
            return MAX(how, HL_EQUATED_BY_ASSUMPTION);
        }
    return HL_EQUATED_LOOSELY;
}
