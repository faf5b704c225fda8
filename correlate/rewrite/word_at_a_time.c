/* For a loop that only looks for the first byte at which two runs differ. Another loop goes before
 * it, and skips the equal words; compilers turn a memcmp of 8 bytes into one comparison. */
#include "correlate/rewrite/rewriter.h"

#define WORDS \
    "compare 8 bytes at a time while that many are left, and leave only the last few to this loop"

enum {
    MOST_COUNTERS = 4,
};

typedef struct {
    const HlNode *bound, *comparison; /* at < end; a[i] == b[i] */
    const HlNode *counters[MOST_COUNTERS];
    unsigned count;
} Search;

static bool is_byte(const HlNode *node)
{
    return (node->kind == HL_NODE_INDEX || node->kind == HL_NODE_DEREF) &&
           hl_node_is_scalar(node, HL_BASE_INTEGER) && node->type.size == 1 &&
           !node->type.is_volatile && hl_node_is_pure(node, false);
}

static bool compares_bytes(const HlNode *test, const char *relation)
{
    const HlNode *a = hl_child(test, 0), *b = hl_child(test, 1);
    return test->kind == HL_NODE_BINARY && hl_node_says(test, relation) && is_byte(a) &&
           is_byte(b) && a->type.is_unsigned == b->type.is_unsigned;
}

/* Whether the statements do nothing but step counters by one, after perhaps leaving at a
 * difference.
 */
static bool read_steps(const HlNode *node, Search *search)
{
    if (node->kind == HL_NODE_IF && !search->comparison && !search->count) {
        search->comparison = hl_child(node, 0);
        const HlNode *way_out = hl_node_unwrapped(hl_child(node, 1));
        return compares_bytes(search->comparison, "!=") && way_out->kind == HL_NODE_LEAVE &&
               way_out->loop && hl_child(node, 2)->kind == HL_NODE_EMPTY;
    }
    if (node->kind == HL_NODE_STEP && hl_node_says(node, "++") && hl_child(node, 0)->variable &&
        search->count < MOST_COUNTERS) {
        search->counters[search->count++] = hl_child(node, 0);
        return true;
    }
    bool holds =
        node->kind == HL_NODE_EMPTY || node->kind == HL_NODE_BLOCK || hl_node_says(node, ",");
    for (uint32_t i = 0; holds && i < node->count; i++)
        holds = read_steps(node->children[i], search);
    return holds;
}

static bool is_counter(const Search *search, const HlNode *node)
{
    unsigned steps = 0;
    for (unsigned i = 0; i < search->count; i++)
        steps += search->counters[i]->variable == node->variable;
    return steps == 1;
}

static bool find_search(const HlBody *body, Search *search)
{
    const HlNode *test = hl_child(body->root, 1);
    *search = (Search){.bound = test};
    if (hl_node_says(test, "&&") && compares_bytes(hl_child(test, 1), "=="))
        *search = (Search){hl_child(test, 0), .comparison = hl_child(test, 1)};
    if (body->is_fortran || body->root->loop->kind == HL_SOURCE_DO_WHILE ||
        !read_steps(hl_child(body->root, 3), search) ||
        !read_steps(hl_child(body->root, 2), search) || !search->comparison ||
        search->bound->kind != HL_NODE_BINARY || !hl_word_among(search->bound->text, " < != ") ||
        !is_counter(search, hl_child(search->bound, 0)) ||
        hl_body_invariance(body, hl_child(search->bound, 1)) != HL_INVARIANT)
        return false;
    g_autoptr(GArray) accesses = hl_stepped_accesses(body);
    unsigned consecutive = 0;
    HL_EACH_IN (const HlSteppedAccess, access, accesses)
        consecutive += hl_node_holds(search->comparison, access->node) &&
                       access->kind == HL_STEP_CONSTANT && access->bytes == 1;
    return consecutive == 2;
}

typedef struct {
    const HlVariable *counter;
    const char *name;
} Renaming;

static const char *renamed(HlRewriter *r G_GNUC_UNUSED, const HlNode *node, const void *data)
{
    const Renaming *renaming = data;
    return node->variable && node->variable == renaming->counter ? renaming->name : NULL;
}

static const char *address_of(HlRewriter *r, const HlNode *byte, const Renaming *renaming)
{
    const HlNode *pointer = hl_child(byte, 0);
    return byte->kind == HL_NODE_DEREF && pointer->type.is_pointer
               ? hl_spell_with(r, pointer, renamed, renaming)
               : hl_intern_printf("&%s", hl_spell_with(r, byte, renamed, renaming));
}

static const char *memcmp_name(const HlRewriter *r)
{
    const HlTokenRange before = {0, r->editor.loop->whole.begin};
    const uint32_t at = hl_token_find(r->editor.tokens, before, "memcmp");
    return at == before.end                              ? "__builtin_memcmp"
           : hl_token_is(r->editor.tokens, at - 1, "::") ? "std::memcmp"
                                                         : "memcmp";
}

static void edit(HlRewriter *r, const Search *search)
{
    const HlNode *root = r->body->root, *init = hl_child(root, 0), *at = hl_child(search->bound, 0);
    Renaming renaming = {0};
    if (init->kind != HL_NODE_EMPTY) {
        r->failed |= !r->body->header.counter || search->count > 1;
        if (r->failed)
            return;
        renaming = (Renaming){at->variable, hl_local_name(r, "equal", "")};
        hl_local_define(r, root, renaming.name, at, hl_spell(r, r->body->header.start), false);
        hl_rewriter_replace(r, r->body->header.start, renaming.name);
    }
    g_autoptr(GString) steps = g_string_new(NULL);
    for (unsigned i = 0; i < search->count; i++)
        g_string_append_printf(steps, "%s%s += 8", i ? ", " : "",
                               renaming.name ?: hl_spell(r, search->counters[i]));
    const char *now = renaming.name ?: hl_spell(r, at),
               *end = hl_spell_operand(r, hl_child(search->bound, 1));
    /* An unsigned difference would wrap if the loop starts past its bound. */
    const char *guard = hl_node_says(search->bound, "<") && !at->type.rank
                            ? hl_intern_printf("%s < %s && ", now, end)
                            : "";
    hl_rewriter_before(r, root,
                       hl_intern_printf("while (%s%s - %s >= 8 && %s(%s, %s, 8) == 0)\n%s%s%s",
                                        guard, end, now, memcmp_name(r),
                                        address_of(r, hl_child(search->comparison, 0), &renaming),
                                        address_of(r, hl_child(search->comparison, 1), &renaming),
                                        hl_rewriter_indentation(r, root->loop->line),
                                        hl_rewriter_indent_step(r), steps->str));
}

static bool only_compares_bytes(const HlEvidence *e)
{
    unsigned arrays = 0;
    HL_EACH_MACHINE_FACT (access, e, UNIT_ACCESS) {
        if (access->size != 1)
            return false;
        arrays++;
    }
    return arrays == 2 && HL_MACHINE_FACT(e, DATA_EXIT) && !hl_evidence_may_write_memory(e) &&
           !HL_MACHINE_FACT(e, INDIRECT_ACCESS) && !HL_MACHINE_FACT(e, BRANCH) &&
           !HL_MACHINE_FACT(e, RECURRENCE);
}

static void propose(const HlProposal *p)
{
    static const HlConditionKind readable = {
        HL_SAFETY_NEEDS_PROMISE,
        .words = "only if both runs can be read up to the bound, also past a difference"};
    g_auto(HlRewriter) r = {0};
    Search search;
    if (hl_rewriter_init(&r, p) && find_search(r.body, &search)) {
        r.fix = hl_propose_edit(p, "word-at-a-time", 2, WORDS);
        r.fix->gains_alone = r.fix->replaces_loop = true;
        HL_REQUIRE(r.fix, readable, NULL);
        edit(&r, &search);
    } else if (!p->for_trial && !p->fixes->len && only_compares_bytes(p->e)) {
        hl_propose_rewrite(p, "word-at-a-time",
                           "if it looks for the first byte that differs, " WORDS)
            ->replaces_loop = true;
    }
}

static const HlFixHelp help[] = {
    {HL_CAUSE_UNKNOWN_TRIP_COUNT, 8, HL_SAFETY_NEEDS_PROMISE,
     "To find where two runs of bytes differ, compare 8 bytes at a time with memcmp.", NULL},
    {0},
};

const HlFixKind hl_fix_word_at_a_time = {.lifts =
                                             HL_CAUSES(UNKNOWN_TRIP_COUNT) | HL_CAUSES(EARLY_EXIT),
                                         .propose = propose,
                                         .help = help};
