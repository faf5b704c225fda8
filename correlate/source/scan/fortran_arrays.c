/* Follows Fortran declarations far enough to tell an array statement from a scalar one. */
#include "correlate/source/scan/fortran.h"

#define REDUCTIONS                                                                             \
    " sum product dot_product matmul norm2 maxval minval maxloc minloc findloc any all count " \
    "iall iany iparity parity "
#define TEXT_WORDS " // trim adjustl adjustr char achar repeat "

/* Bits, since types may give components of one name different shapes. */
typedef enum {
    SHAPE_UNKNOWN,
    SHAPE_SCALAR,
    SHAPE_ARRAY,
    SHAPE_EITHER,
} Shape;

typedef struct {
    GHashTable *shapes;  /* name to Shape */
    GHashTable *modules; /* the names of those it uses */
    const char *module;
} Scope;

struct HlFortranNames {
    const GArray *tokens;
    GPtrArray *scopes;      /* the file's own, then those that are open */
    GHashTable *components; /* name to Shape, for all derived types */
    GHashTable *exported;   /* name to Shape, for this file's modules */
    GHashTable *exporters;  /* name to module */
    bool in_type;
};

static GHashTable *table_new(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

static void scope_free(void *data)
{
    Scope *scope = data;
    g_hash_table_unref(scope->shapes);
    g_hash_table_unref(scope->modules);
    g_free(scope);
}

HlFortranNames *hl_fortran_names_new(const GArray *tokens)
{
    HlFortranNames *names = g_new(HlFortranNames, 1);
    *names = (HlFortranNames){.tokens = tokens,
                              .scopes = g_ptr_array_new_with_free_func(scope_free),
                              .components = table_new(),
                              .exported = table_new(),
                              .exporters = table_new()};
    hl_fortran_names_enter(names, NULL);
    return names;
}

void hl_fortran_names_free(HlFortranNames *names)
{
    g_ptr_array_unref(names->scopes);
    g_hash_table_unref(names->components);
    g_hash_table_unref(names->exported);
    g_hash_table_unref(names->exporters);
    g_free(names);
}

void hl_fortran_names_enter(HlFortranNames *names, const char *module)
{
    Scope *scope = g_new(Scope, 1);
    *scope = (Scope){table_new(), table_new(), module};
    g_ptr_array_add(names->scopes, scope);
}

void hl_fortran_names_leave(HlFortranNames *names)
{
    g_ptr_array_remove_index(names->scopes, names->scopes->len - 1);
    names->in_type = false;
    if (!names->scopes->len)
        hl_fortran_names_enter(names, NULL);
}

static Scope *innermost(const HlFortranNames *names)
{
    return names->scopes->pdata[names->scopes->len - 1];
}

static Shape shape_in(GHashTable *table, const char *name)
{
    return (Shape)GPOINTER_TO_UINT(g_hash_table_lookup(table, name));
}

static void set_shape(GHashTable *table, const char *name, Shape shape)
{
    g_hash_table_insert(table, (char *)name, GUINT_TO_POINTER(shape));
}

static Shape shape_of(const HlFortranNames *names, uint32_t at)
{
    const char *name = hl_token(names->tokens, at)->text;
    if (hl_token_is(names->tokens, at - 1, "%"))
        return shape_in(names->components, name);
    const char *module = g_hash_table_lookup(names->exporters, name);
    for (guint i = names->scopes->len; i--;) {
        const Scope *scope = names->scopes->pdata[i];
        Shape shape = shape_in(scope->shapes, name);
        if (shape)
            return shape;
        if (module && g_hash_table_contains(scope->modules, module))
            return shape_in(names->exported, name);
    }
    return SHAPE_UNKNOWN;
}

static void declare(HlFortranNames *names, const char *name, Shape shape)
{
    if (names->in_type) {
        set_shape(names->components, name, shape | shape_in(names->components, name));
        return;
    }
    /* The type and the dimensions may come in separate statements, in either order. */
    Scope *scope = innermost(names);
    shape = MAX(shape, shape_in(scope->shapes, name));
    set_shape(scope->shapes, name, shape);
    if (scope->module) {
        set_shape(names->exported, name, shape);
        g_hash_table_insert(names->exporters, (char *)name, (char *)scope->module);
    }
}

static void note_declaration(HlFortranNames *names, const HlFortranStatement *statement)
{
    const GArray *tokens = names->tokens;
    if (hl_token_among(tokens, statement->keyword, " parameter data "))
        return;
    HlTokenRange rest = {statement->keyword + 1, statement->end};
    uint32_t colons = hl_token_find(tokens, rest, "::");
    bool dimensioned = colons < rest.end && hl_token_find(tokens, rest, "dimension") < colons;
    if (colons < rest.end)
        rest.begin = colons + 1;
    else if (hl_token_is(tokens, statement->keyword, "double"))
        rest.begin++;
    bool in_value = false, in_slashes = false;
    for (uint32_t at = rest.begin; at < rest.end; at = hl_token_skip(tokens, at)) {
        if (hl_token_among(tokens, at, " = => , "))
            in_value = !hl_token_is(tokens, at, ",");
        else if (!in_value && hl_token_is(tokens, at, "/"))
            in_slashes = !in_slashes;
        else if (!in_value && !in_slashes && hl_token(tokens, at)->kind == HL_TOKEN_WORD)
            declare(names, hl_token(tokens, at)->text,
                    dimensioned || hl_token_is(tokens, at + 1, "(") ? SHAPE_ARRAY : SHAPE_SCALAR);
    }
}

static bool has(const GArray *tokens, HlTokenRange range, const char *text)
{
    return hl_token_find(tokens, range, text) < range.end;
}

static bool has_text(const HlFortranNames *names, HlTokenRange range)
{
    const GArray *tokens = names->tokens;
    for (uint32_t at = range.begin; at < range.end; at = hl_token_skip(tokens, at))
        if (hl_token(tokens, at)->kind == HL_TOKEN_STRING ||
            hl_token_among(tokens, at, TEXT_WORDS) ||
            (hl_token_is(tokens, at + 1, "(") && shape_of(names, at) == SHAPE_SCALAR &&
             has(tokens, hl_token_inside(tokens, at + 1), ":")))
            return true;
    return false;
}

static bool has_vector_subscript(const HlFortranNames *names, HlTokenRange subscripts)
{
    const GArray *tokens = names->tokens;
    for (uint32_t at = subscripts.begin; at < subscripts.end; at = hl_token_skip(tokens, at))
        if (shape_of(names, at) == SHAPE_ARRAY &&
            (!hl_token_is(tokens, at + 1, "(") ||
             has(tokens, hl_token_inside(tokens, at + 1), ":")))
            return true;
    return false;
}

/* `x(1:n)` of an undeclared x is a section, unless `textual` says that it is a substring. */
static bool is_array(const HlFortranNames *names, HlTokenRange variable, bool textual)
{
    const GArray *tokens = names->tokens;
    for (uint32_t at = variable.begin; at < variable.end; at = hl_token_skip(tokens, at)) {
        if (hl_token(tokens, at)->kind != HL_TOKEN_WORD)
            continue;
        Shape shape = shape_of(names, at);
        if (!hl_token_is(tokens, at + 1, "(")) {
            if (shape == SHAPE_ARRAY)
                return true;
            continue;
        }
        HlTokenRange subscripts = hl_token_inside(tokens, at + 1);
        bool ranged = has(tokens, subscripts, ":") || has(tokens, subscripts, "::");
        if (shape == SHAPE_SCALAR)
            continue;
        if (ranged ? shape == SHAPE_ARRAY || !textual || has(tokens, subscripts, ",")
                   : has_vector_subscript(names, subscripts))
            return true;
    }
    return false;
}

static void note_associations(HlFortranNames *names, HlTokenRange list)
{
    const GArray *tokens = names->tokens;
    for (uint32_t at = list.begin; at < list.end; at = hl_token_skip(tokens, at)) {
        if (!hl_token_is(tokens, at + 1, "=>"))
            continue;
        HlTokenRange target = {at + 2, hl_fortran_skip_variable(tokens, at + 2)};
        set_shape(innermost(names)->shapes, hl_token(tokens, at)->text,
                  is_array(names, target, false) ? SHAPE_ARRAY : SHAPE_EITHER);
    }
}

void hl_fortran_names_note(HlFortranNames *names, const HlFortranStatement *statement)
{
    const GArray *tokens = names->tokens;
    uint32_t next = statement->keyword + 1;
    if (statement->kind == HL_FORTRAN_DECLARATION) {
        note_declaration(names, statement);
    } else if (statement->kind == HL_FORTRAN_ASSOCIATE) {
        note_associations(names, hl_token_inside(tokens, next));
    } else if (statement->kind == HL_FORTRAN_USE) {
        next += hl_token_is(tokens, next, "::");
        g_hash_table_add(innermost(names)->modules, (char *)hl_token(tokens, next)->text);
    } else if (statement->kind == HL_FORTRAN_TYPE || statement->kind == HL_FORTRAN_END_TYPE) {
        names->in_type = statement->kind == HL_FORTRAN_TYPE;
    }
}

bool hl_fortran_assigns_array(const HlFortranNames *names, const HlFortranStatement *statement)
{
    if (statement->kind != HL_FORTRAN_ASSIGNMENT)
        return false;
    uint32_t equals = hl_fortran_skip_variable(names->tokens, statement->keyword);
    return is_array(names, (HlTokenRange){statement->keyword, equals},
                    has_text(names, (HlTokenRange){equals + 1, statement->end}));
}

bool hl_fortran_calls_reduction(const HlFortranNames *names, HlTokenRange range)
{
    const GArray *tokens = names->tokens;
    for (uint32_t at = range.begin; at < range.end; at++) {
        if (hl_token_is(tokens, at + 1, "(") && hl_token_among(tokens, at, REDUCTIONS) &&
            !hl_token_among(tokens, at - 1, " % call ") && !shape_of(names, at) &&
            !hl_token_is(tokens, hl_token_skip(tokens, at + 1), "="))
            return true;
    }
    return false;
}
