#include "correlate/join/loop_map.h"

#include "correlate/join/loop_code.h"
#include "correlate/join/nest.h"
#include "correlate/source/scan/tokens.h"

/* The work on one function. */
typedef struct {
    HlAnalysis *analysis;
    HlNests *nests;
    const HlImage *image;
    const HlCode *code;
    HlLocation *locations; /* these four have an element for each instruction */
    const HlNest **homes;  /* the source loop that its line is in */
    const HlNest **owners; /* the source loop that it counts for */
    HlTally *tallies;
    const HlNest **tied; /* for each machine loop */
    GHashTable *looping; /* the nests that are tied to one */
} Tier;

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

static void locate(Tier *tier)
{
    const HlCode *code = tier->code;
    for (uint32_t i = 0; i < code->instructions->len; i++) {
        const HlInstruction *instruction = hl_code_instruction(code, i);
        const HlLocation at = hl_binary_locate(code->binary, instruction->address);
        const HlLocation *last = i ? &tier->locations[i - 1] : NULL;
        tier->locations[i] = at;
        const bool same = last && last->scope == at.scope && last->place.file == at.place.file &&
                          last->place.line == at.place.line &&
                          last->place.column == at.place.column;
        const bool follows = !at.place.line && instruction->block->first < i;
        tier->homes[i] = same || follows ? tier->homes[i - 1] : hl_nest_at(tier->nests, at);
    }
}

/* Whether an instruction stands for a loop's own test or step, and not for its body. */
static bool controls(const Tier *tier, uint32_t index, const HlNest *nest)
{
    if (tier->homes[index] != nest)
        return false;
    if (!nest->source)
        return true;
    const HlPlace place = hl_place_in(tier->locations[index], nest->scope);
    const HlLoopSyntax *syntax = hl_loop_syntax(nest->source);
    const GArray *tokens =
        hl_source_syntax(hl_sites_source(tier->analysis->sites, nest->file))->tokens;
    const HlToken *close = hl_token(tokens, syntax->header.end);
    if (nest->source->kind == HL_SOURCE_DO_WHILE)
        return place.line >= hl_token(tokens, syntax->header.begin)->line;
    if (syntax->header.begin == syntax->header.end || nest->source->kind >= HL_SOURCE_DO)
        return place.line == nest->source->line || place.line == nest->source->end_line;
    return place.line && (place.line < close->line ||
                          (place.line == close->line && place.column <= close->column));
}

static bool branch_controls(const Tier *tier, const GPtrArray *blocks, const HlNest *nest)
{
    HL_EACH (const HlBlock, block, blocks)
        if (controls(tier, block->end - 1, nest))
            return true;
    return false;
}

static unsigned count_in(const Tier *tier, const HlCodeLoop *loop, const HlNest *nest, bool control)
{
    unsigned count = 0;
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++)
            count += control ? controls(tier, i, nest) : is_within(tier->homes[i], nest);
    return count;
}

/* The source loop that holds all of these blocks' closing branches, leaving out those that lie in
 * `taken` or further out. */
static const HlNest *around_branches(const Tier *tier, const GPtrArray *blocks, const HlNest *taken)
{
    const HlNest *nest = NULL;
    HL_EACH (const HlBlock, block, blocks) {
        const HlNest *home = tier->homes[block->end - 1];
        if (home && !is_within(taken, home))
            nest = nest ? common_nest(nest, home) ?: nest : home;
    }
    return nest;
}

/* The deepest source loop that holds most of a machine loop's instructions. */
static const HlNest *around_most(const Tier *tier, const HlCodeLoop *loop)
{
    const unsigned all = count_in(tier, loop, NULL, false);
    const HlNest *best = NULL, *last = NULL;
    for (uint32_t i = loop->header->first; i < loop->header->end; last = tier->homes[i++])
        for (const HlNest *nest = tier->homes[i]; nest && tier->homes[i] != last;
             nest = nest->parent)
            if ((!best || nest->depth > best->depth) && count_in(tier, loop, nest, false) * 2 > all)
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

static bool has_line(const Tier *tier, const HlCodeLoop *loop, const HlScope *scope, uint32_t line)
{
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t i = block->first; block->loop == loop && i < block->end; i++)
            if (hl_place_in(tier->locations[i], scope).line == line)
                return true;
    return false;
}

/* The versions of one loop leave from different lines. Without the source, it is the verdict at or
 * above those that brings them together. */
static HlSite judged_site(const Tier *tier, const HlCodeLoop *loop, const HlScope *scope,
                          HlSite exit, const HlNest *parent)
{
    const GPtrArray *notes = tier->analysis->notes;
    for (guint i = hl_notes_from(notes, exit.file, exit.line + 1); i--;) {
        const HlNote *note = notes->pdata[i];
        if (note->site.file != exit.file || note->site.line < scope->declared.line ||
            (parent && parent->scope == scope && note->site.line <= parent->line))
            break;
        if (!hl_note_is_verdict(note))
            continue;
        const bool fits = has_line(tier, loop, scope, note->site.line) ||
                          (note->remark->role == HL_ROLE_VECTORIZED &&
                           hl_loop_form(tier->code, loop).kind == HL_FORM_VECTOR);
        return fits ? note->site : exit;
    }
    return exit;
}

/* A loop that the source does not show (there is no source, or it is made of `goto` or of a macro
 * from elsewhere) is placed on the first of its ways out. */
static const HlNest *unwritten_nest(const Tier *tier, const HlCodeLoop *loop, const HlNest *parent)
{
    const GPtrArray *branches = loop->exits->len ? loop->exits : loop->latches;
    const HlScope *scope = NULL;
    HL_EACH (const HlBlock, block, loop->blocks)
        for (uint32_t i = block->first; i < block->end; i++) {
            const HlScope *own = tier->locations[i].place.line ? tier->locations[i].scope : NULL;
            if (own && (!scope || distance_to_function(own) < distance_to_function(scope)))
                scope = own;
        }
    HlPlace first = {0};
    HL_EACH (const HlBlock, block, branches) {
        const HlPlace place = hl_place_in(tier->locations[block->end - 1], scope);
        if (place.line && (!first.line || place.line < first.line))
            first = place;
    }
    if (!scope || !first.line)
        return NULL;
    HlSite site = hl_site(tier->analysis->sites, &first);
    if (!hl_sites_source(tier->analysis->sites, site.file))
        site = judged_site(tier, loop, scope, site, parent);
    return hl_nest_unwritten(tier->nests, scope, site, parent);
}

/* A machine loop's ways out lie in its source loop, or in loops that were unrolled into it. Lines
 * stray, so a branch counts fully only if it is on a loop's own test. */
static const HlNest *source_loop_of(const Tier *tier, const HlCodeLoop *loop)
{
    const HlNest *outer = loop->parent ? tier->tied[loop->parent->index] : NULL;
    const HlNest *nest = around_branches(tier, loop->exits, outer);
    nest = nest ?: around_branches(tier, loop->latches, outer);
    if (!nest || !is_within(nest, outer) || !branch_controls(tier, loop->exits, nest)) {
        const HlNest *most = around_most(tier, loop);
        if (!nest || (most && !is_within(most, nest) && !is_within(nest, most)))
            nest = most;
        for (const HlNest *up = nest; up && up != outer; up = up->parent)
            if (count_in(tier, loop, up, true))
                return up;
    }
    if (nest && nest != outer)
        return nest;
    /* One source loop may have several back edges, which nest. */
    if (nest && nest->source &&
        (count_in(tier, loop, nest, true) || nest->source->kind >= HL_SOURCE_ARRAY))
        return nest;
    return unwritten_nest(tier, loop, outer) ?: outer;
}

static const HlNest *owner_of(const Tier *tier, uint32_t index)
{
    const HlCodeLoop *loop = hl_code_instruction(tier->code, index)->block->loop;
    const HlNest *around = loop ? tier->tied[loop->index] : NULL, *home = tier->homes[index];
    if (loop && !loop->inner->len)
        return around;
    /* Straight code of a source loop that also has a machine loop is its set-up or remainder. */
    for (const HlNest *nest = home; nest && nest != around; nest = nest->parent)
        if (g_hash_table_contains(tier->looping, nest) && is_within(nest, around))
            return nest;
    return around ?: home;
}

static HlMachine *machine_of(const Tier *tier, const HlNest *nest, GPtrArray *rows)
{
    HlLoop *loop = hl_nest_loop(tier->nests, nest, tier->image);
    g_assert(loop);
    for (HlLoop *each = loop; each && !each->machine; each = each->parent) {
        each->machine = hl_machine_new(tier->code);
        g_ptr_array_add(rows, each);
    }
    return loop->machine;
}

static const char *library_routine(const HlInstruction *instruction)
{
    static const char *const routines[] = {"memcpy", "memmove", "memset", "strlen", NULL};
    return instruction->callee && g_strv_contains(routines, instruction->callee)
               ? instruction->callee
               : NULL;
}

static void find_replaced_loops(Tier *tier, GPtrArray *rows)
{
    for (uint32_t i = 0; i < tier->code->instructions->len; i++) {
        const char *routine = library_routine(hl_code_instruction(tier->code, i));
        const HlNest *home = tier->homes[i];
        if (!routine || !home || g_hash_table_contains(tier->looping, home) ||
            tier->locations[i].scope != home->scope ||
            hl_sites_mentions(tier->analysis->sites, home->file, home->source, routine))
            continue;
        machine_of(tier, home, rows)->replaced = routine;
        g_hash_table_add(tier->looping, (void *)home);
    }
}

static void add_anchors(const Tier *tier, HlLoop *row, const HlCodeLoop *loop)
{
    HL_EACH (const HlBlock, block, loop->exits) {
        const HlSite site = hl_site(tier->analysis->sites, &tier->locations[block->end - 1].place);
        g_array_append_val(row->anchors, site);
    }
}

static void make_rows(Tier *tier)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    HL_EACH (const HlCodeLoop, loop, tier->code->loops) {
        const HlNest *nest = tier->tied[loop->index] = source_loop_of(tier, loop);
        if (!nest)
            continue;
        g_hash_table_add(tier->looping, (void *)nest);
        g_array_append_vals(machine_of(tier, nest, rows)->versions, &(HlVersion){.loop = loop}, 1);
        add_anchors(tier, nest->loop, loop);
        for (HlLoop *outer = nest->loop->parent; outer; outer = outer->parent)
            outer->machine->has_inner = true;
    }
    find_replaced_loops(tier, rows);

    const uint32_t count = tier->code->instructions->len;
    for (uint32_t i = 0; i < count; i++)
        if ((tier->owners[i] = owner_of(tier, i)) && tier->tallies[i].samples)
            machine_of(tier, tier->owners[i], rows);
    for (uint32_t i = 0; i < count; i++)
        if (tier->owners[i] && tier->owners[i]->loop)
            g_array_append_vals(machine_of(tier, tier->owners[i], rows)->steps,
                                &(HlStep){.index = i, .tally = tier->tallies[i]}, 1);
    HL_EACH (HlLoop, row, rows)
        hl_machine_judge(row, tier->tallies);
}

/* `spots` are those in the function, and may be NULL. Returns false if it cannot be decoded. */
static bool tie_function(HlAnalysis *analysis, HlNests *nests, const HlImage *image,
                         const HlScope *function, const GPtrArray *spots)
{
    HlCode *code = hl_code_decode(image->binary, function);
    if (!code)
        return false;
    g_ptr_array_add(analysis->codes, code);
    const size_t count = code->instructions->len;
    g_autofree HlLocation *locations = g_new(HlLocation, count);
    g_autofree const HlNest **homes = g_new0(const HlNest *, count);
    g_autofree const HlNest **owners = g_new0(const HlNest *, count);
    g_autofree HlTally *tallies = g_new0(HlTally, count);
    g_autofree const HlNest **tied = g_new0(const HlNest *, code->loops->len);
    g_autoptr(GHashTable) looping = g_hash_table_new(NULL, NULL);
    Tier tier = {analysis, nests, image, code, locations, homes, owners, tallies, tied, looping};

    uint32_t index;
    for (guint i = 0; spots && i < spots->len; i++) {
        const HlSpot *spot = spots->pdata[i];
        if (hl_code_find(code, spot->address, &index))
            hl_tally_add(&tallies[index], spot->tally);
    }
    locate(&tier);
    make_rows(&tier);
    for (guint i = 0; spots && i < spots->len; i++) {
        HlSpot *spot = spots->pdata[i];
        if (hl_code_find(code, spot->address, &index) && owners[index])
            spot->loop = owners[index]->loop;
    }
    return true;
}

/* Without machine code, a line belongs to the source loop around it. */
static void tie_named(HlAnalysis *analysis, HlNests *nests, HlSpot *spot)
{
    const HlNest *nest = hl_nest_at(nests, spot->location);
    if (!nest && spot->named->is_loop) {
        const HlFile *file = hl_site(analysis->sites, &spot->location.place).file;
        const HlSite site = {file ?: &hl_unknown_file, spot->named->line, 0};
        nest = hl_nest_unwritten(nests, spot->location.scope, site, NULL);
    }
    spot->loop = hl_nest_loop(nests, nest, spot->image);
}

static void tie_sampled(HlAnalysis *analysis, HlNests *nests, const HlSpots *spots)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    HL_EACH (HlSpot, spot, spots->list) {
        if (spot->named && !spot->image->is_system)
            tie_named(analysis, nests, spot);
        const HlScope *function = hl_scope_function(spot->location.scope);
        /* The loops of the C library are not the user's to mend; their time goes to its caller. */
        if (!function || !function->unit ||
            (spot->image->is_system && !spot->image->module->is_program))
            continue;
        GPtrArray *group = g_hash_table_lookup(by_function, function);
        if (!group) {
            g_hash_table_insert(by_function, (void *)function, group = g_ptr_array_new());
            g_ptr_array_add(groups, group);
        }
        g_ptr_array_add(group, spot);
    }
    HL_EACH (const GPtrArray, group, groups) {
        const HlSpot *first = group->pdata[0];
        if (tie_function(analysis, nests, first->image, hl_scope_function(first->location.scope),
                         group))
            continue;
        HL_EACH (HlSpot, spot, group)
            spot->loop = hl_nest_loop(nests, hl_nest_at(nests, spot->location), spot->image);
    }
}

static void tie_all(HlAnalysis *analysis, HlNests *nests, const HlImage *image)
{
    const GPtrArray *units = hl_binary_units(image->binary);
    HL_EACH (const HlUnit, unit, units) {
        const GPtrArray *functions = hl_binary_functions(image->binary, unit);
        HL_EACH (const HlScope, function, functions)
            if (!tie_function(analysis, nests, image, function, NULL))
                hl_nest_add_source_loops(nests, function, image);
    }
}

void hl_tie_loops(HlAnalysis *analysis, const HlSpots *spots)
{
    g_autoptr(HlNests) nests = hl_nests_new(analysis);
    tie_sampled(analysis, nests, spots);
    HL_EACH (const HlImage, image, analysis->images)
        if (!analysis->profile)
            tie_all(analysis, nests, image);
}
