/* Giving a counter, and the indices computed from it, the width of an address. */
#include "correlate/rewrite/rewriter.h"

static bool file_has(const HlRewriter *r, const char *word)
{
    for (uint32_t at = 0; at < r->editor.loop->whole.end; at++)
        if (hl_token_is(r->editor.tokens, at, word))
            return true;
    return false;
}

static const char *wide_type(const HlRewriter *r, const HlVariable *variable)
{
    if (!variable->type.is_unsigned)
        return "long";
    if (r->p->e->language == HL_LANGUAGE_CXX && file_has(r, "std"))
        return "std::size_t";
    return file_has(r, "size_t") ? "size_t" : "unsigned long";
}

/* The words of the type in a declaration of this variable alone; else none. */
static HlTokenRange type_words(const HlRewriter *r, const HlVariable *variable)
{
    const GArray *tokens = r->editor.tokens;
    HlTokenRange words = {variable->token, variable->token};
    uint32_t end = variable->token;
    while (end < tokens->len && !hl_token_among(tokens, end, " ; , "))
        end = hl_token_skip(tokens, end);
    while (!hl_token_is(tokens, end, ",") &&
           !hl_token_among(tokens, words.begin - 1, " const register ") &&
           (hl_token(tokens, words.begin - 1)->kind == HL_TOKEN_WORD ||
            hl_token_is(tokens, words.begin - 1, "::")))
        words.begin--;
    return words;
}

static bool is_in_header(const HlRewriter *r, const HlNode *node)
{
    return node->tokens.begin < r->editor.loop->body.begin;
}

static bool feeds_index(const HlRewriter *r, const HlNode *node, const GPtrArray *indices)
{
    const HlNode *parent = hl_body_parent(r->body, node);
    if (parent->kind == HL_NODE_BINARY && hl_word_among(parent->text, " + - * "))
        return feeds_index(r, parent, indices);
    return parent->kind == HL_NODE_ASSIGN &&
           g_ptr_array_find((GPtrArray *)indices, hl_child(parent, 0)->variable, NULL);
}

/* Outside subscripts a value keeps its old type. Returns whether a subscript computes with it. */
static bool update_uses(HlRewriter *r, const HlVariable *variable, const char *name,
                        const GPtrArray *indices)
{
    bool computes = false;
    HL_EACH_IN (const HlOccurrence, part, r->body->parts) {
        const HlNode *node = part->node;
        if (node->variable != variable)
            continue;
        const bool indexes = hl_body_in_subscript(r->body, node) || feeds_index(r, node, indices);
        computes |= indexes && part->parent->kind != HL_NODE_INDEX;
        r->failed |= part->parent->kind == HL_NODE_ADDRESS;
        if (!indexes && !is_in_header(r, node) && variable->type_name)
            hl_rewriter_replace(r, node,
                                hl_intern_printf(r->p->e->language == HL_LANGUAGE_CXX
                                                     ? "static_cast<%s>(%s)"
                                                     : "(%s)%s",
                                                 variable->type_name, name));
        else if (name != variable->name)
            hl_rewriter_replace(r, node, name);
    }
    return computes;
}

/* A counter that is declared with others, or that other loops use, makes way for a new one. */
static const char *replace_counter(HlRewriter *r, const HlVariable *counter)
{
    const HlNode *init = hl_child(r->body->root, 0);
    const char *name = hl_local_name(r, counter->name, "_wide");
    r->failed |= r->p->e->source_facts->counter_is_live ||
                 counter->token >= r->editor.loop->whole.begin ||
                 r->editor.loop->pragmas.begin != r->editor.loop->pragmas.end;
    hl_local_declare(r, wide_type(r, counter), name);
    hl_rewriter_replace_tokens(r, hl_child(init, 0)->tokens, name);
    if (!hl_body_shares(r->body, counter)) {
        g_autoptr(GPtrArray) unused = g_ptr_array_new();
        g_ptr_array_add(unused, (void *)counter);
        hl_locals_undeclare(r, unused);
    }
    return name;
}

static bool is_asked(const HlProposal *p)
{
    const HlMachine *machine = p->e->machine;
    return hl_proposal_is_about(p, HL_BLOCKER_MAY_WRAP) ||
           hl_proposal_is_about(p, HL_BLOCKER_WRAPPING_SUBSCRIPT) ||
           (hl_proposal_is_for_vector_code(p) && machine && machine->form.gathers);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind unintended = {HL_SAFETY_NEEDS_PROMISE,
                                               .words = "right unless {0} is meant to wrap around"};
    g_auto(HlRewriter) r = {0};
    if (!is_asked(p) || !hl_rewriter_init(&r, p))
        return;
    const HlNode *culprit;
    g_autoptr(GPtrArray) indices =
        hl_wrapping_indices(r.body, hl_evidence_signed_wraps(p->e), &culprit);
    const HlLoopHeader *header = &r.body->header;
    if (!indices->len && !hl_proposal_is_about(p, HL_BLOCKER_MAY_WRAP))
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    HL_EACH (const HlVariable, index, indices)
        g_ptr_array_add(names, (void *)index->name);
    r.fix =
        hl_propose_edit(p, "counter-type", 1, "declare %s as %s",
                        names->len ? hl_list_some(names->pdata, names->len, 4) : p->blocker->name,
                        indices->len ? wide_type(&r, indices->pdata[0]) : "size_t");
    r.fix->gains_alone = hl_proposal_is_for_vector_code(p);
    hl_fix_add_level(r.fix, p);
    /* A counter that steps by 1 and wraps around never ends its loop. */
    int64_t start;
    bool may_differ = !indices->len || r.body->has_jumps || r.body->has_effects ||
                      header->step != 1 || !hl_build_fold(header->start, &start) || start < 0 ||
                      !header->bound->type.is_unsigned;
    r.failed |= !indices->len;
    HL_EACH (const HlVariable, index, indices) {
        const HlTokenRange words = type_words(&r, index);
        const char *name = index->name;
        if (words.begin < words.end && !hl_body_shares(r.body, index))
            hl_rewriter_replace_tokens(&r, words, wide_type(&r, index));
        else if (index == header->counter)
            name = replace_counter(&r, index);
        else
            r.failed = true;
        may_differ |= update_uses(&r, index, name, indices);
    }
    if (may_differ)
        HL_REQUIRE(r.fix, unintended,
                   culprit && hl_body_in_subscript(r.body, culprit) ? hl_spell(&r, culprit) : "it");
}

static const HlFixHelp help[] = {
    {HL_CAUSE_UNKNOWN_TRIP_COUNT, 1, HL_SAFETY_NEEDS_PROMISE,
     "Make an unsigned or narrow counter a size_t, unless it is meant to wrap around.", NULL},
    {0},
};

const HlFixKind hl_fix_wider_index = {.lifts = HL_CAUSES(UNKNOWN_TRIP_COUNT) |
                                               HL_CAUSES(STRIDED_ACCESS) | HL_CAUSES(NONE),
                                      .propose = propose,
                                      .help = help};
