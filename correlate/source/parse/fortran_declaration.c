/* Reads the declarations of Fortran into scopes, one for each unit, block and derived type. */
#include "correlate/source/parse/fortran_parser.h"
#include "correlate/source/scan/compilation.h"

#define MAX_MODULE_VISITS 256
#define MAX_RANK 15
#define MAX_FILE_DEPTH 32
#define MAX_INCLUDES 4096

typedef struct {
    HlType type;
    bool has_type, is_constant, is_saved, is_contiguous, is_external;
    uint32_t shape; /* the `(` of a dimension attribute, or 0 */
} Attributes;

typedef struct {
    HlFortranParser parser;
    HlNameScope *file;
    GHashTable *modules; /* name to HlNameScope */
    int open;            /* scopes */
    GHashTable *files;   /* the names of those that were read for their modules */
    int depth;           /* of modules and includes */
} Indexer;

static void index_tokens(Indexer *indexer, GArray *regions);

static const char *text_at(const HlFortranParser *p, uint32_t at)
{
    return hl_token(p->tokens, at)->text;
}

static HlDeclared *find_in_unit(const HlNameScope *scope, const char *name, int *visits)
{
    HlDeclared *symbol = hl_scope_member(scope, name);
    bool is_outermost = !scope->parent || scope->parent->unit != scope->unit;
    for (int i = 0; is_outermost && !symbol && i < scope->unit->use_count && --*visits > 0; i++)
        symbol = find_in_unit(scope->unit->uses[i], name, visits);
    return symbol;
}

static HlType implicit_type(const HlNameScope *scope, const char *name)
{
    return g_ascii_islower(*name) ? scope->unit->implicit[*name - 'a'] : (HlType){0};
}

static void copy_symbol(HlDeclared *to, const HlDeclared *from)
{
    const char *name = to->variable.name;
    *to = *from;
    to->variable.name = name;
    to->next = NULL;
    if (to->variable.storage != HL_STORAGE_CONSTANT)
        to->variable.storage = HL_STORAGE_GLOBAL;
}

/* For a variable of a module whose source is lacking. */
static void take_from_debug_info(const HlFortranParser *p, HlDeclared *symbol, const char *name)
{
    HlType type;
    if (!hl_debug_type(p->tree, p->source, (HlDebugName){.kind = HL_DEBUG_GLOBAL, .name = name},
                       &type))
        return;
    symbol->variable.type = type;
    symbol->variable.storage = HL_STORAGE_GLOBAL;
}

HlDeclared *hl_fortran_resolve(HlFortranParser *p, const char *name)
{
    const HlNameScope *scope = p->scope;
    g_assert(scope);
    HlDeclared *symbol = NULL;
    for (; scope && scope->unit == p->scope->unit && !symbol; scope = scope->parent)
        symbol = hl_scope_member(scope, name);
    if (symbol || (p->borrowed && (symbol = hl_scope_member(p->borrowed, name))))
        return symbol;
    int visits = MAX_MODULE_VISITS;
    for (scope = p->scope; scope && !symbol; scope = scope->parent)
        symbol = find_in_unit(scope, name, &visits);
    HlDeclared *own = hl_scope_add(p->tree, p->borrowed ?: hl_scope_new(p->tree, NULL), name);
    if (symbol) {
        copy_symbol(own, symbol);
    } else if (!p->scope->unit->has_foreign_names) {
        own->variable.type = implicit_type(p->scope, name);
        own->variable.storage = own->variable.type.base ? HL_STORAGE_LOCAL : HL_STORAGE_UNKNOWN;
    } else {
        take_from_debug_info(p, own, name);
    }
    return own;
}

/* A name may be given its properties by several statements. */
static HlDeclared *entity(HlFortranParser *p, uint32_t at)
{
    HlDeclared *symbol = hl_scope_member(p->scope, text_at(p, at));
    if (symbol)
        return symbol;
    symbol = hl_scope_add(p->tree, p->scope, text_at(p, at));
    symbol->variable.type = implicit_type(p->scope, text_at(p, at));
    symbol->variable.storage = p->storage ?: p->scope->unit->storage;
    symbol->variable.token = at;
    return symbol;
}

static void set_base(HlDeclared *symbol, HlType base)
{
    HlType *type = &symbol->variable.type;
    type->base = base.base;
    type->size = base.size;
    type->record = base.record;
    type->is_boolean = base.is_boolean;
}

static void read_kind(HlFortranParser *p, HlType *type, bool is_text)
{
    int64_t kind = 0;
    bool is_star = hl_fortran_accept(p, "*");
    uint32_t after = hl_token_skip(p->tokens, p->at);
    if (is_star) {
        kind = hl_fortran_label(p->tokens, p->at);
    } else if (hl_fortran_accept(p, "(")) {
        p->at += hl_token_is(p->tokens, p->at + 1, "=") ? 2 : 0;
        if (!hl_build_fold(hl_fortran_expression(p), &kind))
            kind = 0;
    } else {
        return;
    }
    p->at = after;
    if (!is_text)
        type->size = (uint8_t)(CLAMP(kind, 0, 32) << (type->base == HL_BASE_COMPLEX && !is_star));
}

/* In an implicit statement the last parentheses hold letters, not a kind. */
HlType hl_fortran_default_kind(const HlFortranParser *p, HlType type)
{
    const HlCompilation *flags = hl_source_compilation(p->source);
    const unsigned parts = type.base == HL_BASE_COMPLEX ? 2 : 1, size = type.size / parts;
    unsigned given = 0;
    if (flags && type.base == HL_BASE_INTEGER && size == 4)
        given = flags->integer_size;
    else if (flags && (type.base == HL_BASE_FLOAT || type.base == HL_BASE_COMPLEX))
        given = size == 4 ? flags->real_size : size == 8 ? flags->double_size : 0;
    type.size = given ? (uint8_t)(given * parts) : type.size;
    return type;
}

static bool read_type(HlFortranParser *p, HlType *type, bool is_implicit)
{
    static const struct {
        const char *words;
        HlBaseType base;
        uint8_t size;
    } bases[] = {
        {" integer logical ", HL_BASE_INTEGER, 4},
        {" character byte ", HL_BASE_INTEGER, 1},
        {" real ", HL_BASE_FLOAT, 4},
        {" double doubleprecision ", HL_BASE_FLOAT, 8},
        {" complex ", HL_BASE_COMPLEX, 8},
        {" doublecomplex ", HL_BASE_COMPLEX, 16},
        {" type class ", HL_BASE_RECORD, 0},
    };
    size_t i = 0;
    while (i < G_N_ELEMENTS(bases) && !hl_token_among(p->tokens, p->at, bases[i].words))
        i++;
    if (i == G_N_ELEMENTS(bases))
        return false;
    *type = (HlType){
        .base = bases[i].base, .size = bases[i].size, .is_boolean = hl_fortran_at(p, "logical")};
    if (hl_token_is(p->tokens, p->at++, "double") && hl_token_is(p->tokens, p->at++, "complex"))
        *type = HL_SCALAR(COMPLEX, 16);
    *type = hl_fortran_default_kind(p, *type);
    if (type->base == HL_BASE_RECORD) {
        type->record = hl_intern(text_at(p, p->at + 1));
        p->at = hl_token_skip(p->tokens, p->at);
    } else if (!is_implicit || hl_fortran_at(p, "*") ||
               hl_token_is(p->tokens, hl_token_skip(p->tokens, p->at), "(")) {
        read_kind(p, type, type->size == 1);
    }
    return true;
}

static void read_attribute(HlFortranParser *p, Attributes *attributes)
{
    attributes->type.is_pointer |= hl_fortran_at(p, "pointer");
    attributes->type.is_target |= hl_fortran_at(p, "target");
    attributes->type.is_volatile |= hl_fortran_at(p, "volatile");
    attributes->is_constant |= hl_fortran_at(p, "parameter");
    attributes->is_saved |= hl_token_among(p->tokens, p->at, " save common ");
    attributes->is_contiguous |= hl_token_among(p->tokens, p->at, " contiguous allocatable ");
    attributes->is_external |= hl_fortran_at(p, "external");
    if (hl_token_is(p->tokens, p->at++, "dimension") && hl_fortran_at(p, "("))
        attributes->shape = p->at;
}

static void set_shape(const HlFortranParser *p, HlDeclared *symbol, uint32_t open)
{
    HlTokenRange rest = hl_token_inside(p->tokens, open);
    HlType *type = &symbol->variable.type;
    type->maybe_strided = hl_token_is(p->tokens, rest.end - 1, ":");
    symbol->variable.has_open_shape = type->maybe_strided;
    symbol->variable.has_default_bounds = true;
    for (type->rank = 0; rest.begin < rest.end && type->rank < MAX_RANK; type->rank++) {
        const HlTokenRange bounds = {rest.begin, hl_token_find(p->tokens, rest, ",")};
        const uint32_t colon = hl_token_find(p->tokens, bounds, ":");
        symbol->variable.has_default_bounds &= colon == bounds.begin || colon >= bounds.end;
        rest.begin = bounds.end + 1;
    }
}

static void read_value(HlFortranParser *p, HlDeclared *symbol, bool is_constant)
{
    HlVariable *variable = &symbol->variable;
    if (variable->storage == HL_STORAGE_MEMBER)
        return;
    variable->storage = is_constant ? HL_STORAGE_CONSTANT : HL_STORAGE_GLOBAL;
    if (variable->type.rank)
        return;
    variable->initializer = hl_fortran_expression(p);
    symbol->has_value = is_constant && variable->type.base == HL_BASE_INTEGER &&
                        hl_build_fold(variable->initializer, &symbol->value);
}

static void read_entity(HlFortranParser *p, const Attributes *attributes)
{
    HlDeclared *symbol = entity(p, p->at++);
    HlType *type = &symbol->variable.type;
    if (attributes->has_type)
        set_base(symbol, attributes->type);
    symbol->is_typed |= attributes->has_type;
    if (hl_fortran_at(p, "(") || attributes->shape)
        set_shape(p, symbol, hl_fortran_at(p, "(") ? p->at : attributes->shape);
    while (hl_token(p->tokens, p->at)->kind == HL_TOKEN_OPEN)
        p->at = hl_token_skip(p->tokens, p->at);
    symbol->is_contiguous |= attributes->is_contiguous;
    type->maybe_strided &= !symbol->is_contiguous;
    type->is_pointer |= attributes->type.is_pointer;
    type->is_target |= attributes->type.is_target;
    type->is_volatile |= attributes->type.is_volatile;
    symbol->kind = attributes->is_external ? HL_DECLARED_FUNCTION : symbol->kind;
    if (attributes->is_saved)
        symbol->variable.storage = HL_STORAGE_GLOBAL;
    if (attributes->has_type &&
        !type->size) /* its kind is from a macro, or a module that is lacking */
        hl_debug_refine(p->tree, p->source,
                        (HlDebugName){.name = symbol->variable.name,
                                      .line = hl_token(p->tokens, symbol->variable.token)->line},
                        type);
    if (hl_fortran_accept(p, "="))
        read_value(p, symbol, attributes->is_constant);
}

/* `equivalence (a, b(2))`, or the Cray pointer `pointer (address, a)`. */
static void read_shared(HlFortranParser *p, uint32_t end)
{
    for (uint32_t open = p->at + 1; open < end; open = hl_token_skip(p->tokens, open)) {
        const HlTokenRange names = hl_token_inside(p->tokens, open);
        for (uint32_t at = names.begin; at < names.end; at = hl_token_skip(p->tokens, at))
            if (hl_token(p->tokens, at)->kind == HL_TOKEN_WORD)
                entity(p, at)->variable.type.shares_storage = true;
    }
}

void hl_fortran_declare(HlFortranParser *p, const HlFortranStatement *statement)
{
    Attributes attributes = {0};
    HlTokenRange rest = {statement->keyword, statement->end};
    p->at = rest.begin;
    if (hl_fortran_at(p, "data") || hl_token_among(p->tokens, p->at + 1, " is default "))
        return;
    if (hl_token_among(p->tokens, p->at, " equivalence pointer ") &&
        hl_token_is(p->tokens, p->at + 1, "(")) {
        read_shared(p, rest.end);
        return;
    }
    if (!(attributes.has_type = read_type(p, &attributes.type, false)))
        read_attribute(p, &attributes);
    if (attributes.is_constant && hl_fortran_at(p, "("))
        rest.end = hl_token_inside(p->tokens, p->at++).end;
    uint32_t colons = hl_token_find(p->tokens, rest, "::");
    while (colons < rest.end && p->at <= colons) {
        if (hl_fortran_at_word(p))
            read_attribute(p, &attributes);
        else
            p->at = hl_token_skip(p->tokens, p->at);
    }
    while (p->at < rest.end) {
        if (hl_fortran_accept(p, "/")) /* the name of a common block, or old-style values */
            p->at = hl_token_find(p->tokens, (HlTokenRange){p->at, rest.end}, "/") + 1;
        hl_fortran_accept(p, "//");
        if (p->at < rest.end && hl_fortran_at_word(p))
            read_entity(p, &attributes);
        while (p->at < rest.end && !hl_fortran_at(p, "/") && !hl_fortran_accept(p, ","))
            p->at = hl_token_skip(p->tokens, p->at);
    }
}

void hl_fortran_associate(HlFortranParser *p, const HlFortranStatement *statement, GPtrArray *list)
{
    HlNameScope *inner = hl_scope_new(p->tree, p->scope);
    for (p->at = statement->keyword + 2; hl_token_is(p->tokens, p->at + 1, "=>");) {
        uint32_t begin = p->at;
        p->at += 2;
        const HlNode *value = hl_fortran_expression(p);
        HlDeclared *symbol = hl_scope_add(p->tree, inner, text_at(p, begin));
        symbol->variable = (HlVariable){.name = symbol->variable.name,
                                        .type = value->type,
                                        .storage = p->storage ?: HL_STORAGE_LOCAL,
                                        .token = begin,
                                        .initializer = value};
        symbol->variable.type.shares_storage = true;
        symbol->variable.type.is_reference = true;
        const HlNode *name = hl_build_name(p->tree, symbol, (HlTokenRange){begin, begin + 1});
        g_ptr_array_add(list, HL_FORTRAN_NODE(p, ASSIGN, "=", begin, name, value));
        hl_fortran_accept(p, ",");
    }
    p->scope = inner;
}

static void read_implicit(HlFortranParser *p)
{
    HlType *implicit = p->scope->unit->implicit, type;
    if (hl_fortran_at(p, "none"))
        memset(implicit, 0, sizeof p->scope->unit->implicit);
    while (read_type(p, &type, true) && hl_fortran_accept(p, "(")) {
        for (; hl_fortran_at_word(p); hl_fortran_accept(p, ",")) {
            char first = *text_at(p, p->at++), last = first;
            if (hl_fortran_accept(p, "-"))
                last = *text_at(p, p->at++);
            for (int letter = MAX(first, 'a'); letter <= MIN(last, 'z'); letter++)
                implicit[letter - 'a'] = type;
        }
        hl_fortran_accept(p, ")");
        hl_fortran_accept(p, ",");
    }
    for (HlDeclared *symbol = p->scope->first; symbol; symbol = symbol->next)
        if (!symbol->is_typed)
            set_base(symbol, implicit_type(p->scope, symbol->variable.name));
}

/* Their tokens are those of another file. */
static void forget_places(HlDeclared *symbol)
{
    for (; symbol; symbol = symbol->next) {
        symbol->variable.token = 0;
        symbol->variable.initializer = NULL;
    }
}

static Indexer indexer_of(const Indexer *user, HlSource *file, HlNameScope *scope)
{
    Indexer indexer = *user;
    indexer.parser.tokens = hl_source_syntax(file)->tokens;
    indexer.parser.scope = scope;
    indexer.open = 0;
    indexer.depth++;
    return indexer;
}

/* Reads the file that defines it, unless that was done. */
static const HlNameScope *find_module(const Indexer *user, const char *name)
{
    HlNameScope *module = g_hash_table_lookup(user->modules, name);
    HlSource *file = module || user->depth >= MAX_FILE_DEPTH
                         ? NULL
                         : hl_fortran_find_module(user->parser.source, name);
    if (file && g_hash_table_add(user->files, (char *)hl_source_name(file))) {
        Indexer indexer = indexer_of(user, file, user->file);
        index_tokens(&indexer, NULL);
    }
    return g_hash_table_lookup(user->modules, name);
}

static void read_include(Indexer *user)
{
    HlFortranParser *p = &user->parser;
    const char *quoted = text_at(p, p->at + 1);
    g_autofree char *name = g_strndup(quoted + (*quoted != 0), MAX(strlen(quoted), 2) - 2);
    g_autoptr(HlSource) file = user->depth < MAX_FILE_DEPTH && p->tree->work++ < MAX_INCLUDES
                                   ? hl_fortran_open_include(p->source, name)
                                   : NULL;
    p->scope->unit->has_foreign_names |= !file;
    if (!file)
        return;
    const HlDeclared *last = p->scope->last;
    Indexer indexer = indexer_of(user, file, p->scope);
    index_tokens(&indexer, NULL);
    forget_places(last ? last->next : p->scope->first);
}

static void read_use(Indexer *indexer, const HlFortranStatement *statement)
{
    HlFortranParser *p = &indexer->parser;
    HlFortranUnit *unit = p->scope->unit;
    uint32_t colons = hl_token_find(p->tokens, (HlTokenRange){p->at, statement->end}, "::");
    p->at = (colons < statement->end ? colons : statement->keyword) + 1;
    const bool is_standard =
        hl_token_among(p->tokens, p->at, " iso_fortran_env iso_c_binding omp_lib ");
    const HlNameScope *module = is_standard ? NULL : find_module(indexer, text_at(p, p->at));
    p->at++;
    if (hl_token_is(p->tokens, p->at + 1, "only")) {
        p->at += 2;
    } else if (module && unit->use_count < HL_FORTRAN_MAX_USES) {
        unit->uses[unit->use_count++] = module;
        unit->has_foreign_names |= module->unit->has_foreign_names;
    } else {
        unit->has_foreign_names |= !is_standard;
    }
    for (; p->at < statement->end; p->at = hl_token_skip(p->tokens, p->at)) {
        if (!hl_fortran_at_word(p))
            continue;
        HlDeclared *own = hl_scope_add(p->tree, p->scope, text_at(p, p->at));
        const bool is_renamed = hl_token_is(p->tokens, p->at + 1, "=>");
        p->at += is_renamed ? 2 : 0;
        int visits = MAX_MODULE_VISITS;
        const HlDeclared *symbol = module ? find_in_unit(module, text_at(p, p->at), &visits) : NULL;
        if (symbol)
            copy_symbol(own, symbol);
        else if (is_standard)
            own->has_value = (own->value = hl_fortran_named_kind(text_at(p, p->at)));
        else
            take_from_debug_info(p, own, text_at(p, p->at));
        own->is_typed = true;
        own->variable.type.shares_storage |= is_renamed;
    }
}

static void open_unit(Indexer *indexer, HlStorage storage)
{
    HlFortranParser *p = &indexer->parser;
    const HlFortranUnit *host = p->scope->unit;
    HlFortranUnit *unit = hl_build_alloc(p->tree, sizeof *unit);
    for (int letter = 'a'; letter <= 'z'; letter++) {
        HlType usual = letter >= 'i' && letter <= 'n' ? HL_SCALAR(INTEGER, 4) : HL_SCALAR(FLOAT, 4);
        unit->implicit[letter - 'a'] =
            host ? host->implicit[letter - 'a'] : hl_fortran_default_kind(p, usual);
    }
    unit->has_foreign_names = host && host->has_foreign_names;
    unit->storage = storage;
    p->scope = hl_scope_new(p->tree, host ? p->scope : NULL);
    p->scope->unit = unit;
}

static void open_procedure(Indexer *indexer, const HlFortranStatement *statement)
{
    HlFortranParser *p = &indexer->parser;
    uint32_t name = statement->name;
    if (p->scope->unit) {
        HlDeclared *symbol = entity(p, name);
        symbol->kind = HL_DECLARED_FUNCTION;
        symbol->variable.type = (HlType){0};
    }
    open_unit(indexer, HL_STORAGE_LOCAL);
    Attributes prefix = {0};
    while (p->at < name && !(prefix.has_type = read_type(p, &prefix.type, false)))
        p->at++;
    HlTokenRange parameters = hl_token_inside(p->tokens, name + 1);
    for (uint32_t at = parameters.begin; at < parameters.end; at += 2)
        entity(p, at)->variable.storage = HL_STORAGE_PARAMETER;
    if (!hl_token_is(p->tokens, name - 1, "function"))
        return;
    uint32_t result = hl_token_find(p->tokens, (HlTokenRange){name + 1, statement->end}, "result");
    HlDeclared *symbol = entity(p, result < statement->end ? result + 2 : name);
    if ((symbol->is_typed = prefix.has_type))
        set_base(symbol, prefix.type);
}

static void open_type(HlFortranParser *p, const HlFortranStatement *statement)
{
    HlTokenRange whole = {statement->keyword, statement->end};
    uint32_t colons = hl_token_find(p->tokens, whole, "::");
    uint32_t extends = hl_token_find(p->tokens, whole, "extends");
    p->scope = hl_scope_new(p->tree, p->scope);
    p->storage = HL_STORAGE_MEMBER;
    if (extends < whole.end)
        p->scope->base = hl_scope_record(p->tree, text_at(p, extends + 2));
    hl_scope_add_record(p->tree, text_at(p, (colons < whole.end ? colons : whole.begin) + 1),
                        p->scope);
}

static void close_scope(Indexer *indexer, bool whole_unit)
{
    HlFortranParser *p = &indexer->parser;
    const HlFortranUnit *unit = p->scope->unit;
    p->storage = HL_STORAGE_UNKNOWN;
    if (!whole_unit && (!p->scope->parent || p->scope->parent->unit != unit))
        return;
    do {
        p->scope = p->scope->parent ?: indexer->file;
        indexer->open--;
    } while (whole_unit && p->scope->unit == unit);
}

static void index_other(Indexer *indexer, const HlFortranStatement *statement)
{
    HlFortranParser *p = &indexer->parser;
    if (hl_fortran_accept(p, "implicit"))
        read_implicit(p);
    else if (hl_fortran_at(p, "include"))
        read_include(indexer);
    else if (hl_token_among(p->tokens, p->at, " save volatile contiguous equivalence target "))
        hl_fortran_declare(p, statement);
    else if (hl_fortran_at(p, "block") && p->at + 1 == statement->end)
        p->scope = hl_scope_new(p->tree, p->scope);
    else if (hl_fortran_ends(p->tokens, statement, " block associate "))
        close_scope(indexer, false);
}

static void index_statement(Indexer *indexer, const HlFortranStatement *statement)
{
    HlFortranParser *p = &indexer->parser;
    g_autoptr(GPtrArray) unused = NULL;
    if (!p->scope->unit && statement->kind != HL_FORTRAN_MODULE &&
        statement->kind != HL_FORTRAN_PROCEDURE)
        return;
    switch (statement->kind) {
    case HL_FORTRAN_MODULE:
        open_unit(indexer, HL_STORAGE_GLOBAL);
        p->scope->unit->has_foreign_names = hl_fortran_at(p, "submodule");
        g_hash_table_insert(indexer->modules, (char *)hl_intern(text_at(p, statement->name)),
                            p->scope);
        break;
    case HL_FORTRAN_PROCEDURE:
        open_procedure(indexer, statement);
        break;
    case HL_FORTRAN_END_UNIT:
    case HL_FORTRAN_END_TYPE:
        if (indexer->depth)
            forget_places(p->scope->first);
        close_scope(indexer, statement->kind == HL_FORTRAN_END_UNIT);
        break;
    case HL_FORTRAN_TYPE:
        open_type(p, statement);
        break;
    case HL_FORTRAN_USE:
        read_use(indexer, statement);
        break;
    case HL_FORTRAN_DECLARATION:
        hl_fortran_declare(p, statement);
        break;
    case HL_FORTRAN_ASSOCIATE:
        hl_fortran_associate(p, statement, unused = g_ptr_array_new());
        break;
    case HL_FORTRAN_OTHER:
        index_other(indexer, statement);
        break;
    default:
        break;
    }
}

static void add_region(GArray *regions, HlRegion region)
{
    if (regions->len && g_array_index(regions, HlRegion, regions->len - 1).scope == region.scope)
        g_array_index(regions, HlRegion, regions->len - 1).tokens.end = region.tokens.end;
    else
        g_array_append_val(regions, region);
}

/* `regions` is NULL for another file. */
static void index_tokens(Indexer *indexer, GArray *regions)
{
    HlFortranParser *p = &indexer->parser;
    int interfaces = 0;
    for (uint32_t at = 0; at < p->tokens->len && indexer->open < HL_MAX_NESTING;) {
        HlFortranStatement statement = hl_fortran_statement(p->tokens, at);
        HlFortranKind kind = statement.kind;
        interfaces +=
            (kind == HL_FORTRAN_INTERFACE) - (interfaces && kind == HL_FORTRAN_END_INTERFACE);
        /* A main program needs no statement, and a module procedure is declared elsewhere. */
        if (kind == HL_FORTRAN_MODULE_PROCEDURE
                ? !interfaces
                : !p->scope->unit && kind != HL_FORTRAN_MODULE && kind != HL_FORTRAN_PROCEDURE) {
            open_unit(indexer, HL_STORAGE_LOCAL);
            indexer->open++;
        }
        HlRegion region = {{at, statement.end + 1}, p->scope, NULL, NULL};
        if (regions)
            add_region(regions, region);
        p->at = statement.keyword;
        int open = indexer->open;
        index_statement(indexer, &statement);
        indexer->open += p->scope != region.scope && indexer->open == open;
        at = statement.end + 1;
    }
}

void hl_fortran_index(HlSource *source, HlDeclarations *declarations)
{
    HlTree *tree = declarations->tree;
    Indexer indexer = {.parser = {.source = source,
                                  .tokens = hl_source_syntax(source)->tokens,
                                  .tree = tree,
                                  .scope = declarations->file},
                       .file = declarations->file,
                       .modules = hl_build_table(tree),
                       .files = hl_build_table(tree)};
    g_hash_table_add(indexer.files, (char *)hl_source_name(source));
    index_tokens(&indexer, declarations->regions);
}
