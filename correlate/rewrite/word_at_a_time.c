/* For a loop that only looks for the first byte at which two runs differ. Another loop goes before
 * it, and compares words. */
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

static const char *memcpy_name(const HlRewriter *r)
{
    const HlTokenRange before = {0, r->editor.loop->whole.begin};
    const uint32_t at = hl_token_find(r->editor.tokens, before, "memcpy");
    return at == before.end                              ? "__builtin_memcpy"
           : hl_token_is(r->editor.tokens, at - 1, "::") ? "std::memcpy"
                                                         : "memcpy";
}

static void G_GNUC_PRINTF(4, 5)
    add_line(const HlRewriter *r, GString *text, unsigned depth, const char *format, ...)
{
    g_string_append_printf(text, "\n%s", hl_rewriter_indentation(r, r->body->root->loop->line));
    while (depth--)
        g_string_append(text, hl_rewriter_indent_step(r));
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(text, format, arguments);
    va_end(arguments);
}

/* The word loop goes right up to the first difference, so that the byte loop ends at once, and its
 * branch is predicted however short the runs are. */
static void add_body(HlRewriter *r, GString *text, const Search *search, const Renaming *renaming)
{
    const char *words[] = {hl_local_name(r, "left_word", ""), hl_local_name(r, "right_word", "")},
               *same = hl_local_name(r, "same_bytes", "");
    add_line(r, text, 1, "unsigned long long %s, %s;", words[0], words[1]);
    for (uint32_t i = 0; i < G_N_ELEMENTS(words); i++)
        add_line(r, text, 1, "%s(&%s, %s, 8);", memcpy_name(r), words[i],
                 address_of(r, hl_child(search->comparison, i), renaming));
    add_line(r, text, 1, "if (%s != %s) {", words[0], words[1]);
    add_line(r, text, 2, "const int %s = __builtin_ctzll(%s ^ %s) / 8;", same, words[0], words[1]);
    for (unsigned i = 0; i < search->count; i++) {
        const HlNode *counter = search->counters[i];
        add_line(r, text, 2, "%s += %s%s;", renaming->name ?: hl_spell(r, counter),
                 counter->type.is_unsigned && !counter->type.rank ? "(unsigned)" : "", same);
    }
    add_line(r, text, 2, "break;");
    add_line(r, text, 1, "}");
    for (unsigned i = 0; i < search->count; i++)
        add_line(r, text, 1, "%s += 8;", renaming->name ?: hl_spell(r, search->counters[i]));
    add_line(r, text, 0, "}");
}

static void edit(HlRewriter *r, const Search *search)
{
    const HlNode *root = r->body->root, *at = hl_child(search->bound, 0);
    Renaming renaming = {0};
    if (hl_child(root, 0)->kind != HL_NODE_EMPTY) {
        if (!r->body->header.counter || search->count > 1 || !at->variable) {
            r->failed = true;
            return;
        }
        renaming = (Renaming){at->variable, hl_local_name(r, "equal", "")};
        r->failed |= !at->variable->type_name;
        hl_local_define_as(r, at->variable->type_name, renaming.name,
                           hl_spell(r, r->body->header.start));
        hl_rewriter_replace(r, r->body->header.start, renaming.name);
    }
    const char *now = renaming.name ?: hl_spell(r, at),
               *end = hl_spell_operand(r, hl_child(search->bound, 1));
    g_autoptr(GString) text = g_string_new("while (");
    /* An unsigned difference would wrap if the loop starts past its bound. */
    if (hl_node_says(search->bound, "<") && !at->type.rank)
        g_string_append_printf(text, "%s < %s && ", now, end);
    g_string_append_printf(text, "%s - %s >= 8) {", end, now);
    add_body(r, text, search, &renaming);
    hl_rewriter_before(r, root, hl_intern(text->str));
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
        HL_SAFETY_NEEDS_PROMISE, .words = "only if both runs can be read up to the bound, also "
                                          "past a difference, and the target is little-endian"};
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
     "To find where two runs of bytes differ, compare 8 bytes at a time as integers.", NULL},
    {0},
};

const HlFixKind hl_fix_word_at_a_time = {.lifts =
                                             HL_CAUSES(UNKNOWN_TRIP_COUNT) | HL_CAUSES(EARLY_EXIT),
                                         .propose = propose,
                                         .help = help};
