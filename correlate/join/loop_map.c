#include "correlate/join/join.h"

#include "correlate/join/calls.h"
#include "correlate/join/loop_code.h"
#include "correlate/join/nest.h"
#include "correlate/join/unrolled_copies.h"
#include "correlate/model/callee.h"
#include "correlate/source/scan/tokens.h"

enum {
    GUARD_BLOCKS = 8, /* before an inner loop, in which its guard is looked for */
    GUARD_RATIO = 8,  /* of the guard's samples to that loop's others, from which it is idle */
};

/* The work on one function. */
typedef struct {
    const HlAnalysis *analysis;
    HlLoopMap *map;
    HlNests *nests;
    const HlImage *image;
    const HlCode *code;
    HlLocation *locations;  /* these four have an element for each instruction */
    const HlNest **by_line; /* the source loop that its line is in */
    const HlNest **owners;  /* the source loop that it counts for */
    HlTally *tallies;
    const HlNest **mapped; /* for each machine loop */
    GHashTable *looping;   /* the nests that are tied to one */
    GHashTable *unrolled;  /* a nest whose HlUnrolledCopys differ in width, to those */
} Mapper;

static bool is_within(const HlNest *inner, const HlNest *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner == outer;
}

static const HlNest *common_nest(const HlNest *a, const HlNest *b)
{
    while (a && !is_within(b, a))
        a = a->parent;
    return a;
}

static void locate(Mapper *mapper)
{
    const HlCode *code = mapper->code;
    for (uint32_t i = 0; i < code->instructions->len; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        const HlLocation at = hl_binary_locate(code->binary, instruction->address);
        const HlLocation *last = i ? &mapper->locations[i - 1] : NULL;
        mapper->locations[i] = at;
        const bool same = last && last->scope == at.scope && last->place.file == at.place.file &&
                          last->place.line == at.place.line &&
                          last->place.column == at.place.column;
        const bool follows = !at.place.line && instruction->block->first < i;
        mapper->by_line[i] =
            same || follows ? mapper->by_line[i - 1] : hl_nest_at(mapper->nests, at);
    }
}

/* Whether an instruction stands for a loop's own test or step, and not for its body. */
static bool controls(const Mapper *mapper, uint32_t index, const HlNest *nest)
{
    if (mapper->by_line[index] != nest)
        return false;
    if (!nest->source)
        return true;
    const HlPlace place = hl_place_in(mapper->locations[index], nest->scope);
    const HlLoopSyntax *syntax = hl_loop_syntax(nest->source);
    const GArray *tokens =
        hl_source_syntax(hl_source_cache_source(mapper->analysis->sources, nest->file))->tokens;
    const HlToken *close = hl_token(tokens, syntax->header.end);
    if (nest->source->kind == HL_SOURCE_DO_WHILE)
        return place.line >= hl_token(tokens, syntax->header.begin)->line;
    if (syntax->header.begin == syntax->header.end || nest->source->kind >= HL_SOURCE_DO)
        return place.line == nest->source->line || place.line == nest->source->end_line;
    return place.line && (place.line < close->line ||
                          (place.line == close->line && place.column <= close->column));
}

static bool branch_controls(const Mapper *mapper, const GPtrArray *blocks, const HlNest *nest)
{
    HL_EACH (const HlBlock, block, blocks)
        if (controls(mapper, block->end - 1, nest))
            return true;
    return false;
}

static unsigned count_in(const Mapper *mapper, const HlCodeLoop *loop, const HlNest *nest,
                         bool control)
{
    unsigned count = 0;
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            count += control ? controls(mapper, i, nest) : is_within(mapper->by_line[i], nest);
    return count;
}

/* The source loop that holds all of these blocks' closing branches, leaving out those that lie in
 * `taken` or further out. */
static const HlNest *around_branches(const Mapper *mapper, const GPtrArray *blocks,
                                     const HlNest *taken)
{
    const HlNest *nest = NULL;
    HL_EACH (const HlBlock, block, blocks) {
        const HlNest *written_in = mapper->by_line[block->end - 1];
        if (written_in && !is_within(taken, written_in))
            nest = nest ? common_nest(nest, written_in) ?: nest : written_in;
    }
    return nest;
}

/* The deepest source loop that holds most of a machine loop's instructions. */
static const HlNest *around_most(const Mapper *mapper, const HlCodeLoop *loop)
{
    const unsigned all = count_in(mapper, loop, NULL, false);
    const HlNest *best = NULL, *last = NULL;
    for (uint32_t i = loop->header->first; i < loop->header->end; last = mapper->by_line[i++])
        for (const HlNest *nest = mapper->by_line[i]; nest && mapper->by_line[i] != last;
             nest = nest->parent)
            if ((!best || nest->depth > best->depth) &&
                count_in(mapper, loop, nest, false) * 2 > all)
                best = nest;
    return best;
}

static uint32_t distance_to_function(const HlScope *scope)
{
    uint32_t distance = 0;
    for (; scope->caller; scope = scope->caller)
        distance++;
    return distance;
}

static bool has_line(const Mapper *mapper, const HlCodeLoop *loop, const HlScope *scope,
                     uint32_t line)
{
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t i = block->first; block->loop == loop && i < block->end; i++)
            if (hl_place_in(mapper->locations[i], scope).line == line)
                return true;
    return false;
}

/* The versions of one loop leave from different lines. Without the source, it is the verdict at or
 * above those that brings them together. */
static HlSite judged_site(const Mapper *mapper, const HlCodeLoop *loop, const HlScope *scope,
                          HlSite exit, const HlNest *parent)
{
    const GPtrArray *notes = mapper->analysis->feedback.notes;
    for (guint i = hl_notes_from(notes, exit.file, exit.line + 1); i--;) {
        const HlNote *note = notes->pdata[i];
        if (note->site.file != exit.file || note->site.line < scope->declared.line ||
            (parent && parent->scope == scope && note->site.line <= parent->line))
            break;
        if (!hl_note_is_verdict(note))
            continue;
        const bool fits = has_line(mapper, loop, scope, note->site.line) ||
                          (note->remark->role == HL_ROLE_VECTORIZED &&
                           hl_loop_form(mapper->code, loop).kind == HL_FORM_VECTOR);
        return fits ? note->site : exit;
    }
    return exit;
}

/* A loop that the source does not show (there is no source, or it is made of `goto` or of a macro
 * from elsewhere) is placed on the first of its ways out. */
static const HlNest *unwritten_nest(const Mapper *mapper, const HlCodeLoop *loop,
                                    const HlNest *parent)
{
    const GPtrArray *branches = loop->exits->len ? loop->exits : loop->latches;
    const HlScope *scope = NULL;
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++) {
            const HlScope *own =
                mapper->locations[i].place.line ? mapper->locations[i].scope : NULL;
            if (own && (!scope || distance_to_function(own) < distance_to_function(scope)))
                scope = own;
        }
    HlPlace first = {0};
    HL_EACH (const HlBlock, block, branches) {
        const HlPlace place = hl_place_in(mapper->locations[block->end - 1], scope);
        if (place.line && (!first.line || place.line < first.line))
            first = place;
    }
    if (!scope || !first.line)
        return NULL;
    HlSite site = hl_site(mapper->analysis->sources, &first);
    if (!hl_source_cache_source(mapper->analysis->sources, site.file))
        site = judged_site(mapper, loop, scope, site, parent);
    return hl_nest_unwritten(mapper->nests, scope, site, parent);
}

/* A machine loop's ways out lie in its source loop, or in loops that were unrolled into it. Lines
 * stray, so a branch counts fully only if it is on a loop's own test. */
static const HlNest *by_branches(const Mapper *mapper, const HlCodeLoop *loop, const HlNest *outer)
{
    const HlNest *nest = around_branches(mapper, loop->exits, outer);
    nest = nest ?: around_branches(mapper, loop->latches, outer);
    if (!nest || !is_within(nest, outer) || !branch_controls(mapper, loop->exits, nest)) {
        const HlNest *most = around_most(mapper, loop);
        if (!nest || (most && !is_within(most, nest) && !is_within(nest, most)))
            nest = most;
        for (const HlNest *up = nest; up && up != outer; up = up->parent)
            if (count_in(mapper, loop, up, true))
                return up;
    }
    return nest;
}

/* Where a compiler gives one path through a loop's body a back edge of its own, that path looks
 * like a loop that it skips or holds. But it leaves on the test of the loop around that. */
static const HlNest *around_path(const Mapper *mapper, const HlCodeLoop *loop, const HlNest *nest,
                                 const HlNest *outer)
{
    const HlNest *around = nest->parent;
    if (!around || !around->source || !is_within(around, outer) ||
        !branch_controls(mapper, loop->exits, around))
        return nest;
    HL_EACH (const HlCodeLoop, inner, loop->inner)
        if (branch_controls(mapper, inner->exits, nest))
            return around;
    return count_in(mapper, loop, nest, false) * 2 < loop->size ? around : nest;
}

/* Whether a machine loop repeats the first statement of a source loop, which no `goto` and no macro
 * that stands for a loop's header explains. */
static bool restarts(const Mapper *mapper, const HlCodeLoop *loop, const HlNest *nest)
{
    HlSourceCache *sources = mapper->analysis->sources;
    const GArray *tokens = hl_source_syntax(hl_source_cache_source(sources, nest->file))->tokens;
    uint32_t at = hl_loop_syntax(nest->source)->body.begin;
    at += hl_token_is(tokens, at, "{");
    const bool governs = hl_token_is(tokens, at + 1, "(") &&
                         !hl_token_among(tokens, at, " if switch select ") &&
                         !hl_token_is(tokens, hl_token_skip(tokens, at + 1), ";");
    if (governs || hl_source_cache_mentions(sources, nest->file, nest->source, "goto"))
        return false;
    const HlTokenRange body = hl_loop_syntax(nest->source)->body;
    uint32_t line = hl_token(tokens, at)->line;
    /* Declarations may have no code. */
    while (line < hl_token(tokens, body.end - 1)->line &&
           !has_line(mapper, loop, nest->scope, line) &&
           !has_line(mapper, loop->parent, nest->scope, line))
        line++;
    return has_line(mapper, loop, nest->scope, line);
}

/* Whether a machine loop ends on a source loop's own test, and then only goes on within `around`.
 * One that is a path through that loop's body would leave both. */
static bool runs_to_its_end(const Mapper *mapper, const HlCodeLoop *loop, const HlNest *nest,
                            const HlCodeLoop *around)
{
    HL_EACH (const HlBlock, exit, loop->exits)
        HL_EACH (const HlBlock, next, exit->successors)
            if (!hl_code_loop_holds(around, next))
                return false;
    return branch_controls(mapper, loop->latches, nest) &&
           branch_controls(mapper, loop->exits, nest);
}

/* An outer loop's test can get a line of its inner loop, as under gfortran's OpenMP. */
static bool holds_whole_copy(const Mapper *mapper, const HlCodeLoop *loop, const HlNest *nest,
                             const HlNest *outer)
{
    if (!nest->source || nest->source->kind >= HL_SOURCE_ARRAY || !nest->parent ||
        nest->parent == outer || nest->parent->scope != nest->scope ||
        !is_within(nest->parent, outer))
        return false;
    HL_EACH (const HlCodeLoop, inner, loop->inner)
        if (runs_to_its_end(mapper, inner, nest, loop))
            return true;
    if (nest->source->has_inner)
        return false;
    /* In C it gets the inner loop's header. */
    const HlTokenRange pragmas =
        nest->parent->source ? hl_loop_syntax(nest->parent->source)->pragmas : (HlTokenRange){0};
    if (branch_controls(mapper, loop->exits, nest) && pragmas.begin == pragmas.end)
        return false;
    HL_EACH (const HlCodeLoop, inner, loop->inner)
        if (inner->blocks->len == 1 && around_most(mapper, inner) == nest &&
            mapper->locations[inner->header->end - 1].scope == nest->scope)
            return true;
    return false;
}

/* A loop made of `goto` may leave from within a source loop that it holds. */
static bool reaches_beyond(const Mapper *mapper, const HlCodeLoop *loop, const HlNest *nest)
{
    enum {
        MOST_STRAYS = 40, /* instructions */
    };
    if (!nest->source || !loop->inner->len)
        return false;
    unsigned beyond = 0;
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            beyond += hl_place_in(mapper->locations[i], nest->scope).line &&
                      !is_within(mapper->by_line[i], nest);
    return beyond > MOST_STRAYS && 3 * beyond > loop->size;
}

/* As compilers make an atomic update of floating point. */
static bool retries_atomic(const Mapper *mapper, const HlCodeLoop *loop)
{
    enum {
        LONGEST = 16, /* instructions */
    };
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t i = block->first; loop->size <= LONGEST && i < block->end; i++)
            if (hl_code_instruction(mapper->code, i)->properties & HL_IS_ATOMIC)
                return true;
    return false;
}

static const HlNest *source_loop_of(const Mapper *mapper, const HlCodeLoop *loop)
{
    const HlNest *outer = loop->parent ? mapper->mapped[loop->parent->index] : NULL;
    const HlNest *nest = by_branches(mapper, loop, outer);
    /* The test of a loop can get the line of one that was unrolled into its end. */
    while (nest && nest != outer && nest->parent && nest->parent != outer &&
           is_within(nest->parent, outer) &&
           count_in(mapper, loop, nest, false) * 4 < count_in(mapper, loop, nest->parent, false))
        nest = nest->parent;
    if (nest && nest != outer && holds_whole_copy(mapper, loop, nest, outer))
        return nest->parent;
    if (nest && nest != outer) {
        nest = around_path(mapper, loop, nest, outer);
        return reaches_beyond(mapper, loop, nest) ? unwritten_nest(mapper, loop, outer) ?: nest
                                                  : nest;
    }
    /* One source loop may have several back edges, which nest. */
    if (outer && outer->source &&
        (count_in(mapper, loop, outer, true) || retries_atomic(mapper, loop) ||
         (nest && (nest->source->kind >= HL_SOURCE_ARRAY || restarts(mapper, loop, nest)))))
        return outer;
    return unwritten_nest(mapper, loop, outer) ?: outer;
}

/* Whether a machine loop is one of several that came from unrolling the source loop around it. */
static bool may_be_unrolled_copy(const Mapper *mapper, const HlCodeLoop *loop)
{
    const HlNest *nest = mapper->mapped[loop->index];
    const HlNest *around = loop->parent ? mapper->mapped[loop->parent->index] : NULL;
    return nest && nest->source && nest->parent && nest->parent != around && nest != around &&
           !loop->inner->len;
}

static void find_unrolled_copies(Mapper *mapper)
{
    g_autoptr(GHashTable) by_nest =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    HL_EACH (HlCodeLoop, loop, mapper->code->loops) {
        if (!may_be_unrolled_copy(mapper, loop))
            continue;
        void *nest = (void *)mapper->mapped[loop->index];
        GPtrArray *versions = g_hash_table_lookup(by_nest, nest);
        if (!versions)
            g_hash_table_insert(by_nest, nest, versions = g_ptr_array_new());
        if (!versions->len || ((const HlCodeLoop *)versions->pdata[0])->parent == loop->parent)
            g_ptr_array_add(versions, loop);
    }
    GHashTableIter each;
    void *nest, *versions;
    for (g_hash_table_iter_init(&each, by_nest); g_hash_table_iter_next(&each, &nest, &versions);) {
        if (((const GPtrArray *)versions)->len < 2)
            continue;
        g_autoptr(GArray) copies = hl_unrolled_copies_find(mapper->code, versions);
        HL_EACH_IN (const HlUnrolledCopy, copy, copies)
            if (copy->bits != g_array_index(copies, HlUnrolledCopy, 0).bits)
                g_hash_table_insert(mapper->unrolled, nest, g_array_ref(copies));
    }
}

/* Unrolled copies share a row with those of the same width. */
static const HlNest *variant_at(const Mapper *mapper, const HlNest *nest, const HlBlock *block)
{
    const GArray *copies = g_hash_table_lookup(mapper->unrolled, nest);
    const uint32_t bits = copies ? hl_unrolled_copy_at(copies, block)->bits : 0;
    return copies && bits != g_array_index(copies, HlUnrolledCopy, 0).bits
               ? hl_nest_variant(mapper->nests, nest, bits + 1)
               : nest;
}

/* Whether the machine loops of its statement call nothing, so that it is no remainder of theirs. */
static bool is_scalar_call(const Mapper *mapper, uint32_t index)
{
    HL_EACH (const HlCodeLoop, loop, mapper->code->loops)
        if (mapper->mapped[loop->index] == mapper->by_line[index])
            HL_EACH (const HlBlock, block, loop->blocks)
                for (uint32_t i = block->first; i < block->end; i++)
                    if (hl_code_instruction(mapper->code, i)->callee)
                        return false;
    return true;
}

/* Whether its macro branches before it loops. All the rest of that has the loop's line too. */
static bool is_part_of_macro(const Mapper *mapper, const HlNest *nest)
{
    if (!nest->source || nest->source->kind != HL_SOURCE_MACRO)
        return false;
    const GArray *tokens =
        hl_source_syntax(hl_source_cache_source(mapper->analysis->sources, nest->file))->tokens;
    const HlMacro *macro = hl_token(tokens, hl_loop_syntax(nest->source)->keyword)->macro;
    if (!macro || macro->governs)
        return false;
    for (uint32_t at = macro->body.begin; at < macro->body.end; at++)
        if (hl_token_among(macro->tokens, at, " if for while "))
            return hl_token_is(macro->tokens, at, "if");
    return false;
}

static const HlNest *owner_of(const Mapper *mapper, uint32_t index)
{
    const HlCodeLoop *loop = hl_code_instruction(mapper->code, index)->block->loop;
    const HlNest *around = loop ? mapper->mapped[loop->index] : NULL,
                 *written_in = mapper->by_line[index];
    const HlMachine *own =
        written_in && written_in->loop ? written_in->loop->compiled.machine : NULL;
    if (loop && !loop->inner->len && !(own && own->replaced))
        return around;
    /* What an array statement computes once from scalars is work of the loop around it. */
    if (around && written_in && written_in->source && written_in->source->kind == HL_SOURCE_ARRAY &&
        hl_callee(hl_code_instruction(mapper->code, index)->callee).is_math &&
        is_scalar_call(mapper, index))
        return around;
    /* Straight code of a source loop that also has a machine loop is its set-up or remainder. */
    for (const HlNest *nest = written_in; nest && nest != around; nest = nest->parent)
        if (g_hash_table_contains(mapper->looping, nest) && is_within(nest, around) &&
            !(around && is_part_of_macro(mapper, nest)))
            return nest;
    return around ?: written_in;
}

/* Marks the instructions that an inner loop owns in the blocks that lead to it. */
static void mark_guards(const Mapper *mapper, bool *is_guard)
{
    HL_EACH (const HlCodeLoop, loop, mapper->code->loops) {
        const HlNest *nest = mapper->mapped[loop->index];
        if (!loop->parent || nest == mapper->mapped[loop->parent->index])
            continue;
        unsigned left = GUARD_BLOCKS;
        for (const HlBlock *block = loop->header->dominator;
             block && block->loop == loop->parent && left--; block = block->dominator)
            for (uint32_t i = block->first; i < block->end; i++)
                is_guard[i] |= mapper->owners[i] == nest;
    }
}

/* The test that skips an inner loop nearly every time is work of the loop around it. */
static void give_guards_away(Mapper *mapper)
{
    const uint32_t count = mapper->code->instructions->len;
    g_autofree bool *is_guard = g_new0(bool, count);
    mark_guards(mapper, is_guard);
    g_autoptr(GHashTable) leads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (uint32_t i = 0; i < count; i++) {
        const int64_t samples = (int64_t)mapper->tallies[i].samples;
        int64_t *lead = samples ? g_hash_table_lookup(leads, mapper->owners[i]) : NULL;
        if (samples && !lead)
            g_hash_table_insert(leads, (void *)mapper->owners[i], lead = g_new0(int64_t, 1));
        if (samples)
            *lead += is_guard[i] ? samples : -GUARD_RATIO * samples;
    }
    for (uint32_t i = 0; i < count; i++) {
        const int64_t *lead = is_guard[i] ? g_hash_table_lookup(leads, mapper->owners[i]) : NULL;
        if (lead && *lead > 0)
            mapper->owners[i] =
                mapper->mapped[hl_code_instruction(mapper->code, i)->block->loop->index];
    }
}

static HlMachine *machine_of(const Mapper *mapper, const HlNest *nest, GPtrArray *rows)
{
    HlLoop *loop = hl_nest_loop(mapper->nests, nest, mapper->image);
    g_assert(loop);
    for (HlLoop *each = loop; each && !each->compiled.machine; each = each->parent) {
        each->compiled.machine = hl_machine_new(mapper->code);
        g_ptr_array_add(mapper->map->machines, each->compiled.machine);
        g_ptr_array_add(rows, each);
    }
    return loop->compiled.machine;
}

/* A loop that was unrolled may copy a struct in each pass, beside other work. Within another loop,
 * repeats prove nothing, as that may be the one that was unrolled. */
static bool does_more(const Mapper *mapper, uint32_t index)
{
    const HlInstruction *routine = hl_code_instruction(mapper->code, index);
    const HlPlace *place = &mapper->locations[index].place;
    for (uint32_t i = routine->block->first; i < routine->block->end; i++) {
        const HlInstruction *other = hl_code_instruction(mapper->code, i);
        const HlPlace *at = &mapper->locations[i].place;
        if (i != index && mapper->by_line[i] == mapper->by_line[index] &&
            (other->properties & HL_MAY_TRAP ||
             (!mapper->by_line[index]->parent && hl_loop_replacement(other) &&
              at->line == place->line && at->column == place->column)))
            return true;
    }
    return false;
}

static void find_replaced_loops(Mapper *mapper, GPtrArray *rows)
{
    for (uint32_t i = 0; i < mapper->code->instructions->len; i++) {
        const char *routine = hl_loop_replacement(hl_code_instruction(mapper->code, i));
        const HlNest *written_in = mapper->by_line[i];
        if (!routine || !written_in || g_hash_table_contains(mapper->looping, written_in) ||
            mapper->locations[i].scope != written_in->scope || does_more(mapper, i) ||
            hl_source_cache_mentions(mapper->analysis->sources, written_in->file,
                                     written_in->source, routine))
            continue;
        HlMachine *machine = machine_of(mapper, written_in, rows);
        machine->replaced = routine;
        machine->is_replaced_inline = !hl_code_instruction(mapper->code, i)->callee;
        for (HlLoop *outer = written_in->loop->parent; outer; outer = outer->parent)
            outer->compiled.machine->has_inner = true;
        g_hash_table_add(mapper->looping, (void *)written_in);
    }
}

static void add_anchors(const Mapper *mapper, HlLoop *row, const HlCodeLoop *loop)
{
    HL_EACH (const HlBlock, block, loop->exits) {
        const HlSite site =
            hl_site(mapper->analysis->sources, &mapper->locations[block->end - 1].place);
        g_array_append_val(row->compiled.machine->exits, site);
    }
}

static void make_rows(Mapper *mapper)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    HL_EACH (const HlCodeLoop, loop, mapper->code->loops)
        mapper->mapped[loop->index] = source_loop_of(mapper, loop);
    find_unrolled_copies(mapper);
    HL_EACH (const HlCodeLoop, loop, mapper->code->loops) {
        const HlNest *written = mapper->mapped[loop->index];
        if (!written)
            continue;
        g_hash_table_add(mapper->looping, (void *)written);
        const HlNest *nest = loop->inner->len ? written : variant_at(mapper, written, loop->header);
        g_array_append_vals(machine_of(mapper, nest, rows)->versions, &(HlVersion){.loop = loop},
                            1);
        add_anchors(mapper, nest->loop, loop);
        nest->loop->compiled.is_unrolled_copy = g_hash_table_contains(mapper->unrolled, written);
        for (HlLoop *outer = nest->loop->parent; outer; outer = outer->parent)
            outer->compiled.machine->has_inner = true;
        const HlNest *around = loop->parent ? mapper->mapped[loop->parent->index] : NULL;
        if (around && around != written)
            g_array_append_vals(around->loop->compiled.machine->inner,
                                &(HlInnerLoop){loop, nest->loop}, 1);
    }
    find_replaced_loops(mapper, rows);

    const uint32_t count = mapper->code->instructions->len;
    for (uint32_t i = 0; i < count; i++)
        mapper->owners[i] = owner_of(mapper, i);
    give_guards_away(mapper);
    for (uint32_t i = 0; i < count; i++) {
        mapper->owners[i] =
            variant_at(mapper, mapper->owners[i], hl_code_instruction(mapper->code, i)->block);
        if (mapper->owners[i] && mapper->tallies[i].samples)
            machine_of(mapper, mapper->owners[i], rows);
    }
    for (uint32_t i = 0; i < count; i++)
        if (mapper->owners[i] && mapper->owners[i]->loop)
            g_array_append_vals(machine_of(mapper, mapper->owners[i], rows)->steps,
                                &(HlStep){.index = i, .tally = mapper->tallies[i]}, 1);
    HL_EACH (HlLoop, row, rows)
        hl_machine_judge(row, mapper->tallies);
}

/* `addresses` are those in the function, and may be NULL. Returns false if it cannot be decoded. */
static bool map_function(const HlAnalysis *analysis, HlLoopMap *map, HlNests *nests,
                         const HlImage *image, const HlScope *function, const GPtrArray *addresses)
{
    HlCode *code = hl_code_decode(image->binary, function);
    if (!code)
        return false;
    g_ptr_array_add(map->codes, code);
    const size_t count = code->instructions->len;
    g_autofree HlLocation *locations = g_new(HlLocation, count);
    g_autofree const HlNest **by_line = g_new0(const HlNest *, count);
    g_autofree const HlNest **owners = g_new0(const HlNest *, count);
    g_autofree HlTally *tallies = g_new0(HlTally, count);
    g_autofree const HlNest **mapped = g_new0(const HlNest *, code->loops->len);
    g_autoptr(GHashTable) looping = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) unrolled =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Mapper mapper = {analysis, map,    nests,   image,  code,    locations,
                     by_line,  owners, tallies, mapped, looping, unrolled};

    uint32_t index;
    for (guint i = 0; addresses && i < addresses->len; i++) {
        const HlSampledAddress *sampled = addresses->pdata[i];
        if (!hl_code_find(code, sampled->address, &index))
            continue;
        hl_tally_add(&tallies[index], sampled->tally);
        hl_tally_add(&tallies[index], sampled->in_library);
    }
    locate(&mapper);
    make_rows(&mapper);
    for (guint i = 0; addresses && i < addresses->len; i++) {
        HlSampledAddress *sampled = addresses->pdata[i];
        if (hl_code_find(code, sampled->address, &index) && owners[index])
            g_hash_table_insert(map->by_address, sampled, owners[index]->loop);
    }
    return true;
}

/* Without machine code, a line belongs to the source loop around it. */
static void map_named(const HlAnalysis *analysis, HlLoopMap *map, HlNests *nests,
                      HlSampledAddress *sampled)
{
    const HlNest *nest = hl_nest_at(nests, sampled->location);
    if (!nest && sampled->named->is_loop) {
        const HlFile *file = hl_site(analysis->sources, &sampled->location.place).file;
        const HlSite site = {file ?: &hl_unknown_file, sampled->named->line, 0};
        nest = hl_nest_unwritten(nests, sampled->location.scope, site, NULL);
    }
    g_hash_table_insert(map->by_address, sampled, hl_nest_loop(nests, nest, sampled->image));
}

/* The loop within a routine that calls back gets a row at the call, which is where to mend it. */
static void map_callback(const HlAnalysis *analysis, HlLoopMap *map, HlNests *nests,
                         HlSampledAddress *call)
{
    const HlSite site = hl_site(analysis->sources, &call->location.place);
    const HlNest *nest = hl_nest_unwritten(nests, call->location.scope, site, NULL);
    HlLoop *loop = hl_nest_loop(nests, nest, call->image);
    if (!loop || loop->compiled.machine)
        return;
    loop->parent = g_hash_table_lookup(map->by_address, call);
    loop->end_line = site.line;
    loop->compiled.ran = HL_RAN_SCALAR;
    loop->compiled.routine = call->callee;
    loop->compiled.callback = call->callback->name;
    g_hash_table_insert(map->by_address, call, loop);
}

static void map_sampled(const HlAnalysis *analysis, HlLoopMap *map, HlNests *nests,
                        const HlSampledAddresses *addresses)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    HL_EACH (HlSampledAddress, sampled, addresses->list) {
        if (sampled->named && !sampled->image->is_system)
            map_named(analysis, map, nests, sampled);
        const HlScope *function = hl_scope_function(sampled->location.scope);
        if (!function || !function->unit || hl_address_is_library(sampled))
            continue;
        GPtrArray *group = g_hash_table_lookup(by_function, function);
        if (!group) {
            g_hash_table_insert(by_function, (void *)function, group = g_ptr_array_new());
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group, sampled);
    }
    HL_EACH (const GPtrArray, group, groups) {
        const HlSampledAddress *first = group->pdata[0];
        if (map_function(analysis, map, nests, first->image,
                         hl_scope_function(first->location.scope), group))
            continue;
        HL_EACH (HlSampledAddress, sampled, group)
            g_hash_table_insert(
                map->by_address, sampled,
                hl_nest_loop(nests, hl_nest_at(nests, sampled->location), sampled->image));
    }
    HL_EACH (HlSampledAddress, sampled, addresses->list)
        if (sampled->callback)
            map_callback(analysis, map, nests, sampled);
}

static void map_all(const HlAnalysis *analysis, HlLoopMap *map, HlNests *nests,
                    const HlImage *image)
{
    const GPtrArray *units = hl_binary_units(image->binary);
    HL_EACH (const HlUnit, unit, units) {
        const GPtrArray *functions = hl_binary_functions(image->binary, unit);
        HL_EACH (const HlScope, function, functions)
            if (!map_function(analysis, map, nests, image, function, NULL))
                hl_nest_add_source_loops(nests, function, image);
    }
}

GPtrArray *hl_map_loops(const HlAnalysis *analysis, HlLoopMap *map)
{
    GPtrArray *loops = g_ptr_array_new_with_free_func((GDestroyNotify)hl_loop_free);
    *map = (HlLoopMap){g_hash_table_new(NULL, NULL),
                       g_ptr_array_new_with_free_func((GDestroyNotify)hl_code_free),
                       g_ptr_array_new_with_free_func((GDestroyNotify)hl_machine_free)};
    g_autoptr(HlNests) nests = hl_nests_new(analysis->sources, loops);
    map_sampled(analysis, map, nests, analysis->addresses);
    HL_EACH (const HlImage, image, analysis->images)
        if (!analysis->profile)
            map_all(analysis, map, nests, image);
    return loops;
}
