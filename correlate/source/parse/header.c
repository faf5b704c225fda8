/* Whether a loop's header is in canonical form, and its parts. */
#include "correlate/source/parse/tree.h"

bool hl_node_assigns(const HlNode *node, const HlVariable *variable)
{
    bool found = (node->kind == HL_NODE_ASSIGN || node->kind == HL_NODE_STEP) &&
                 hl_child(node, 0)->variable == variable;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = hl_node_assigns(node->children[i], variable);
    return found;
}

bool hl_node_names(const HlNode *node, const HlVariable *variable)
{
    bool found = node->variable == variable;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = hl_node_names(node->children[i], variable);
    return found;
}

const HlVariable *hl_node_variable_named(const HlNode *node, const char *name)
{
    const HlVariable *found =
        node->variable && g_str_equal(node->variable->name, name) ? node->variable : NULL;
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = hl_node_variable_named(node->children[i], name);
    return found;
}

bool hl_node_has_kind(const HlNode *node, HlNodeKind kind, const char *text)
{
    bool found = node->kind == kind && (!text || hl_node_says(node, text));
    for (uint32_t i = 0; i < node->count && !found; i++)
        found = hl_node_has_kind(node->children[i], kind, text);
    return found;
}

static bool is_invariant(const HlNode *node, const HlNode *loop)
{
    bool holds = node->kind != HL_NODE_UNKNOWN && node->kind != HL_NODE_ASSIGN &&
                 node->kind != HL_NODE_STEP &&
                 !(node->variable && hl_node_assigns(loop, node->variable));
    for (uint32_t i = 0; i < node->count && holds; i++)
        holds = is_invariant(node->children[i], loop);
    return holds;
}

static bool read_step(const HlNode *loop, HlLoopHeader *header)
{
    const HlNode *step = hl_child(loop, 2), *amount = hl_child(step, 1);
    const char *operation = step->text;
    if (hl_child(step, 0)->variable != header->counter ||
        (step->kind != HL_NODE_STEP && step->kind != HL_NODE_ASSIGN))
        return false;
    if (hl_node_says(step, "=") && hl_child(amount, 0)->variable == header->counter &&
        amount->kind == HL_NODE_BINARY) {
        operation = amount->text;
        amount = hl_child(amount, 1);
    }
    header->step = 1;
    if (step->kind == HL_NODE_ASSIGN && !hl_build_fold(amount, &header->step))
        header->step = 0;
    if (*operation == '-')
        header->step = header->step == INT64_MIN ? 0 : -header->step;
    return strchr("+-", *operation) && is_invariant(amount, loop);
}

bool hl_loop_header(const HlNode *loop, HlLoopHeader *header)
{
    const HlNode *init = hl_child(loop, 0), *test = hl_child(loop, 1);
    *header = (HlLoopHeader){hl_child(init, 0)->variable, hl_child(init, 1), hl_child(test, 1),
                             test->text, 0};
    return init->kind == HL_NODE_ASSIGN && hl_node_says(init, "=") && header->counter &&
           test->kind == HL_NODE_BINARY && hl_child(test, 0)->variable == header->counter &&
           hl_word_among(test->text, " < <= > >= != ") && read_step(loop, header) &&
           is_invariant(header->bound, loop) &&
           !hl_node_assigns(hl_child(loop, 3), header->counter);
}
