/* Reads the expressions of Fortran. */
#include "correlate/source/parse/fortran_parser.h"

#define NOT_LEVEL 4
#define SIGN_LEVEL 7
#define POWER_LEVEL 9

static const struct {
    const char *words, *as_in_c; /* NULL: as written */
    int level;
} operators[] = {
    {" .eqv. ", "==", 1},   {" .neqv. .xor. ", "!=", 1}, {" .or. ", "||", 2},
    {" .and. ", "&&", 3},   {" == .eq. ", "==", 5},      {" /= .ne. ", "!=", 5},
    {" < .lt. ", "<", 5},   {" <= .le. ", "<=", 5},      {" > .gt. ", ">", 5},
    {" >= .ge. ", ">=", 5}, {" // ", NULL, 6},           {" + - ", NULL, SIGN_LEVEL},
    {" * / ", NULL, 8},     {" ** ", NULL, POWER_LEVEL},
};

/* A base of unknown is that of the arguments. */
static const struct {
    const char *words;
    HlBaseType base;
    uint8_t size;
    enum {
        ELEMENTAL,
        CONVERSION,
        REDUCTION,
        INQUIRY
    } role;
} intrinsics[] = {
    {" real float sngl ", HL_BASE_FLOAT, 4, CONVERSION},
    {" dble dfloat dreal ", HL_BASE_FLOAT, 8, CONVERSION},
    {" int ifix idint ichar iachar logical ", HL_BASE_INTEGER, 4, CONVERSION},
    {" cmplx ", HL_BASE_COMPLEX, 8, CONVERSION},
    {" dcmplx ", HL_BASE_COMPLEX, 16, CONVERSION},
    {" nint idnint floor ceiling btest popcnt leadz trailz isnan ", HL_BASE_INTEGER, 4, ELEMENTAL},
    {" size lbound ubound len len_trim allocated associated present ", HL_BASE_INTEGER, 4, INQUIRY},
    {" huge tiny epsilon ", HL_BASE_UNKNOWN, 0, INQUIRY},
    {" sum product dot_product maxval minval norm2 matmul iall iany iparity ", HL_BASE_UNKNOWN, 0,
     REDUCTION},
    {" any all count maxloc minloc findloc parity ", HL_BASE_INTEGER, 4, REDUCTION},
    {" abs dabs iabs min max min0 max0 amin1 amax1 dmin1 dmax1 mod amod dmod modulo sign dsign "
     "isign dim aint anint sqrt dsqrt exp dexp log alog dlog log10 sin dsin cos dcos tan asin acos "
     "atan datan atan2 sinh cosh tanh erf erfc hypot conjg aimag iand ior ieor not ishft shiftl "
     "shiftr ibits ibset ibclr ",
     HL_BASE_UNKNOWN, 0, ELEMENTAL},
};

int hl_fortran_named_kind(const char *name)
{
    static const struct {
        const char *name;
        int kind;
    } kinds[] = {{"int8", 1},   {"int16", 2},    {"int32", 4},    {"int64", 8}, {"real32", 4},
                 {"real64", 8}, {"real128", 16}, {"c_float", 4},  {"c_int", 4}, {"c_double", 8},
                 {"c_long", 8}, {"c_size_t", 8}, {"c_int64_t", 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return kinds[i].kind;
    return 0;
}

static const HlNode *binary(HlFortranParser *p, int above);

static uint8_t kind_size(int64_t kind)
{
    return (uint8_t)CLAMP(kind, 0, 16);
}

static const HlNode *number(HlFortranParser *p)
{
    uint32_t begin = p->at++;
    const char *text = hl_token(p->tokens, begin)->text, *suffix = strchr(text, '_');
    const char *kind = suffix ? suffix + 1 : NULL;
    char mark = text[strcspn(text, "dq_")];
    HlNode *node;
    if (strspn(text, "0123456789") == strcspn(text, "_")) {
        node = hl_build_integer(p->tree, text, (HlTokenRange){begin, p->at},
                                g_ascii_strtoll(text, NULL, 10));
    } else {
        node = hl_fortran_leaf(p, HL_NODE_NUMBER, text, begin);
        node->type = hl_fortran_default_kind(p, HL_SCALAR(FLOAT, mark == 'd'   ? 8
                                                                 : mark == 'q' ? 16
                                                                               : 4));
    }
    if (kind)
        node->type.size = kind_size(g_ascii_isdigit(*kind)
                                        ? g_ascii_strtoll(kind, NULL, 10)
                                        : hl_fortran_named_kind(kind) ?: hl_fortran_resolve(p, kind)->value);
    return node;
}

static const HlNode *optional(HlFortranParser *p)
{
    return hl_token_among(p->tokens, p->at, " : :: , ) ") ? NULL : hl_fortran_expression(p);
}

static const HlNode *argument(HlFortranParser *p)
{
    if (hl_fortran_at_word(p) && hl_token_is(p->tokens, p->at + 1, "="))
        p->at += 2;
    uint32_t begin = p->at;
    const HlNode *low = optional(p), *high = NULL, *step = NULL;
    if (hl_fortran_accept(p, ":"))
        high = optional(p);
    else if (!hl_fortran_at(p, "::"))
        return low;
    if (hl_fortran_accept(p, ":") || hl_fortran_accept(p, "::"))
        step = optional(p);
    return HL_FORTRAN_NODE(p, SECTION, NULL, begin, low, high, step);
}

/* A node whose children are `first` and what is in the brackets at the parser's position. */
static HlNode *with_list(HlFortranParser *p, HlNodeKind kind, const char *text, uint32_t begin,
                         const HlNode *first)
{
    uint32_t open = p->at++, close = hl_token_inside(p->tokens, open).end;
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    g_ptr_array_add(children, (HlNode *)first);
    for (bool more = p->at < close; more; more = p->at < close && hl_fortran_accept(p, ","))
        g_ptr_array_add(children, (HlNode *)argument(p));
    bool is_whole = p->at == close;
    p->at = hl_token_skip(p->tokens, open);
    if (!is_whole || (kind == HL_NODE_INDEX && children->len < 2))
        return hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, begin);
    return hl_build_node(p->tree, kind, text, (HlTokenRange){begin, p->at},
                         HL_CHILDREN_IN(children));
}

static const HlNode *element(HlFortranParser *p, uint32_t begin, const HlNode *array)
{
    HlNode *node = with_list(p, HL_NODE_INDEX, NULL, begin, array);
    HlType type = array->type;
    type.rank = 0;
    for (uint32_t i = 1; i < node->count; i++)
        if (node->children[i]->kind == HL_NODE_SECTION || node->children[i]->type.rank)
            type.rank++;
    type.is_pointer = type.is_reference = false;
    type.maybe_strided &= type.rank > 0;
    node->type = type;
    return node;
}

static const HlNode *conversion(HlFortranParser *p, const HlNode *call, HlType type)
{
    const HlNode *operand = call->children[1];
    uint32_t kind_at = type.base == HL_BASE_COMPLEX ? 3 : 2;
    int64_t kind;
    if (type.base == HL_BASE_COMPLEX && call->count > 2)
        operand = HL_FORTRAN_NODE(p, BINARY, ",", call->tokens.begin, operand, call->children[2]);
    if (call->count > kind_at)
        type.size = hl_build_fold(call->children[kind_at], &kind) ? kind_size(kind) : 0;
    if (call->count > kind_at && type.base == HL_BASE_COMPLEX)
        type.size *= 2;
    else if (call->count == 2 && operand->type.base == HL_BASE_COMPLEX &&
             type.base == HL_BASE_FLOAT)
        type.size = MAX(type.size, operand->type.size / 2);
    HlNode *node = HL_FORTRAN_NODE(p, CAST, NULL, call->tokens.begin, operand);
    node->type = type;
    return node;
}

/* The value of a call that selects a kind, or 0. */
static int64_t selected_kind(const HlNode *call)
{
    int64_t digits;
    HlType type = call->children[1]->type;
    if (strcmp(call->text, "kind") == 0)
        return type.base == HL_BASE_COMPLEX ? type.size / 2 : type.size;
    if (!hl_build_fold(call->children[1], &digits))
        return 0;
    if (strcmp(call->text, "selected_real_kind") == 0)
        return digits <= 6 ? 4 : digits <= 15 ? 8 : 16;
    if (strcmp(call->text, "selected_int_kind") == 0)
        return digits <= 2 ? 1 : digits <= 4 ? 2 : digits <= 9 ? 4 : 8;
    return 0;
}

static const HlNode *intrinsic(HlFortranParser *p, HlNode *call)
{
    uint32_t begin = call->tokens.begin;
    if (selected_kind(call))
        return hl_build_integer(p->tree, call->text, call->tokens, selected_kind(call));
    const HlNode *first = call->children[1], *second = call->children[MIN(2, call->count - 1)];
    HlType common = hl_type_common(first->type, second->type);
    common.rank = MAX(first->type.rank, second->type.rank);
    if (call->count == 4 && hl_token_is(p->tokens, begin, "merge")) {
        HlNode *choice = HL_FORTRAN_NODE(p, CHOICE, NULL, begin, call->children[3], first, second);
        choice->type.rank = MAX(common.rank, call->children[3]->type.rank);
        return choice;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(intrinsics); i++) {
        if (!hl_token_among(p->tokens, begin, intrinsics[i].words))
            continue;
        HlType type = hl_fortran_default_kind(
            p, (HlType){.base = intrinsics[i].base, .size = intrinsics[i].size});
        type = type.base ? type : common;
        if (type.base == HL_BASE_COMPLEX && hl_token_among(p->tokens, begin, " abs aimag "))
            type = HL_SCALAR(FLOAT, type.size / 2);
        type.rank = intrinsics[i].role >= REDUCTION ? 0 : common.rank;
        p->reductions += intrinsics[i].role == REDUCTION;
        if (intrinsics[i].role == CONVERSION)
            return conversion(p, call, type);
        call->type = type;
    }
    return call;
}

static bool has_section(const HlFortranParser *p)
{
    HlTokenRange inside = hl_token_inside(p->tokens, p->at);
    return hl_token_find(p->tokens, inside, ":") < inside.end ||
           hl_token_find(p->tokens, inside, "::") < inside.end;
}

/* Whether the parentheses at the parser's position can only be subscripts. */
static bool is_subscripted(const HlFortranParser *p, bool is_target)
{
    return is_target || has_section(p) ||
           hl_token_is(p->tokens, hl_token_skip(p->tokens, p->at), "%");
}

static const HlNode *first_part(HlFortranParser *p, bool is_target)
{
    uint32_t begin = p->at++;
    const char *name = hl_token(p->tokens, begin)->text;
    HlDeclared *symbol = hl_fortran_resolve(p, name);
    HlVariable *variable = &symbol->variable;
    HlTokenRange word = {begin, p->at};
    if (!hl_fortran_at(p, "("))
        return !symbol->is_typed && hl_fortran_named_kind(name)
                   ? hl_build_integer(p->tree, name, word, hl_fortran_named_kind(name))
                   : hl_build_name(p->tree, symbol, word);
    /* A name from another file that is once subscripted is an array from then on. */
    if (p->borrowed && !variable->storage && is_subscripted(p, is_target))
        g_hash_table_add(p->arrays, (char *)variable->name);
    if (variable->type.rank || is_subscripted(p, is_target) ||
        (p->borrowed && g_hash_table_contains(p->arrays, name)))
        return element(p, begin, hl_build_name(p->tree, symbol, word));
    HlNode *call = with_list(p, HL_NODE_CALL, name, begin, NULL);
    if (symbol->is_typed || symbol->kind == HL_DECLARED_FUNCTION)
        call->type = variable->type;
    return call->count > 1 && symbol->kind != HL_DECLARED_FUNCTION ? intrinsic(p, call) : call;
}

static const HlNode *component(HlFortranParser *p, uint32_t begin, const HlNode *record,
                               bool is_target)
{
    const char *name = hl_token(p->tokens, p->at++)->text;
    const HlNameScope *members = hl_scope_record(p->tree, record->type.record);
    const HlDeclared *symbol = hl_scope_member(members, name);
    if (hl_fortran_at(p, "(") && !symbol && !is_subscripted(p, is_target))
        return with_list(p, HL_NODE_CALL, name, begin, record);
    HlNode *node = HL_FORTRAN_NODE(p, MEMBER, name, begin, record);
    node->type = symbol ? symbol->variable.type : (HlType){0};
    if (record->type.base == HL_BASE_COMPLEX)
        node->type = HL_SCALAR(FLOAT, record->type.size / 2);
    node->type.rank = node->type.rank ?: record->type.rank;
    return node;
}

static const HlNode *designator(HlFortranParser *p, bool is_target)
{
    uint32_t begin = p->at;
    for (const HlNode *node = first_part(p, is_target);;) {
        if (hl_fortran_at(p, "(")) {
            node = element(p, begin, node);
        } else if (hl_fortran_at(p, "%") && hl_token(p->tokens, p->at + 1)->kind == HL_TOKEN_WORD) {
            p->at++;
            node = component(p, begin, node, is_target);
        } else {
            return node;
        }
    }
}

const HlNode *hl_fortran_target(HlFortranParser *p)
{
    return designator(p, true);
}

const HlNode *hl_fortran_call(HlFortranParser *p)
{
    uint32_t begin = p->at;
    if (!hl_fortran_at_word(p))
        return hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, begin);
    uint32_t after = hl_fortran_skip_variable(p->tokens, begin), name = after - 1;
    name = hl_token_is(p->tokens, name, ")") ? hl_token(p->tokens, name)->match - 1 : name;
    const HlNode *object = NULL;
    if (name > begin) {
        object = designator(p, true);
        while (object->count && object->tokens.end >= name)
            object = object->children[0];
    }
    const char *text = hl_token(p->tokens, name)->text;
    p->at = name + 1;
    return hl_fortran_at(p, "(") ? with_list(p, HL_NODE_CALL, text, begin, object)
                                 : HL_FORTRAN_NODE(p, CALL, text, begin, object);
}

/* Parentheses, a complex constant or an array constructor. */
static const HlNode *bracketed(HlFortranParser *p)
{
    uint32_t begin = p->at++, close = hl_token_inside(p->tokens, begin).end;
    bool is_slashed = hl_fortran_accept(p, "/"),
         is_array = is_slashed || hl_token_is(p->tokens, begin, "[");
    const HlNode *node = hl_fortran_expression(p);
    HlType type = node->type;
    bool is_list = hl_fortran_at(p, ",");
    while (p->at < close && hl_fortran_accept(p, ",")) {
        const HlNode *next = hl_fortran_expression(p);
        node = HL_FORTRAN_NODE(p, BINARY, ",", begin, node, next);
    }
    bool is_whole = p->at + is_slashed == close;
    p->at = hl_token_skip(p->tokens, begin);
    if (!is_whole)
        return hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, begin);
    if (!is_array && !is_list)
        return node;
    HlNode *made = HL_FORTRAN_NODE(p, CAST, NULL, begin, node);
    made->type = is_array ? (HlType){.base = type.base, .size = type.size, .rank = 1}
                          : HL_SCALAR(COMPLEX, (uint8_t)(2 * type.size));
    return made;
}

static const HlNode *operand(HlFortranParser *p)
{
    uint32_t begin = p->at;
    const HlToken *token = hl_token(p->tokens, begin);
    if (hl_token_among(p->tokens, begin, " + - .not. ")) {
        bool is_not = *token->text == '.';
        p->at++;
        const HlNode *value = binary(p, is_not ? NOT_LEVEL : SIGN_LEVEL);
        HlNode *node = HL_FORTRAN_NODE(p, UNARY, is_not ? "!" : token->text, begin, value);
        node->type.rank = value->type.rank;
        return node;
    }
    if (hl_token_among(p->tokens, begin, " .true. .false. "))
        return hl_build_integer(p->tree, token->text, (HlTokenRange){begin, ++p->at},
                                token->text[1] == 't');
    p->at +=
        token->kind == HL_TOKEN_WORD && hl_token(p->tokens, begin + 1)->kind == HL_TOKEN_STRING;
    switch (hl_token(p->tokens, p->at)->kind) {
    case HL_TOKEN_NUMBER:
        return number(p);
    case HL_TOKEN_WORD:
        return designator(p, false);
    case HL_TOKEN_OPEN:
        return bracketed(p);
    case HL_TOKEN_STRING:
        return hl_fortran_leaf(p, HL_NODE_STRING, hl_token(p->tokens, p->at++)->text, begin);
    default:
        return hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, begin);
    }
}

static const HlNode *operation(HlFortranParser *p, const char *text, uint32_t begin,
                               const HlNode *left, const HlNode *right)
{
    HlNode *node = HL_FORTRAN_NODE(p, BINARY, text, begin, left, right);
    if (strchr("+-*/", *text)) /* arrays are not pointers here */
        node->type = hl_type_common(left->type, right->type);
    node->type.rank = MAX(left->type.rank, right->type.rank);
    return node;
}

static const HlNode *binary(HlFortranParser *p, int above)
{
    uint32_t begin = p->at;
    if (p->depth >= HL_MAX_PARSE_DEPTH)
        return hl_fortran_leaf(p, HL_NODE_UNKNOWN, NULL, begin);
    p->depth++;
    const HlNode *left = operand(p);
    for (;;) {
        size_t i = 0;
        while (i < G_N_ELEMENTS(operators) && !hl_token_among(p->tokens, p->at, operators[i].words))
            i++;
        if (i == G_N_ELEMENTS(operators) || operators[i].level <= above ||
            hl_token_is(p->tokens, p->at + 1, ")"))
            break;
        const char *text = operators[i].as_in_c ?: hl_token(p->tokens, p->at)->text;
        p->at++;
        const HlNode *right = binary(p, operators[i].level - (operators[i].level == POWER_LEVEL));
        left = operation(p, text, begin, left, right);
    }
    p->depth--;
    return left;
}

const HlNode *hl_fortran_expression(HlFortranParser *p)
{
    return binary(p, 0);
}
