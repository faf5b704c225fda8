#include "correlate/trial/plan/program.h"

#include "ccff/path/path.h"
#include "correlate/binary/binary.h"
#include "correlate/trial/plan/build_system.h"
#include "correlate/trial/run/isolated_run.h"

typedef struct {
    const HlUnit *unit;
    const HlRecipe *recipe;
    const HlImage *image;
} Member;

struct HlProgram {
    HlScreening *screening;
    GArray *members;
    GPtrArray *images;
};

static bool add_member(HlProgram *program, const HlUnit *unit, const HlImage *image, GError **error)
{
    HlRecipes *recipes = program->screening->recipes;
    HL_EACH_IN (const Member, known, program->members)
        if (known->unit == unit)
            return true;
    const Member member = {unit, hl_recipe_of_unit(recipes, unit, error), image};
    if (!member.recipe || !hl_recipe_of_link(recipes, image, error))
        return false;
    g_array_append_val(program->members, member);
    if (!g_ptr_array_find(program->images, image, NULL))
        g_ptr_array_add(program->images, (void *)image);
    return true;
}

static bool is_among_sources(const HlRecipe *recipe, const HlFile *file)
{
    HL_EACH (const HlWord, source, recipe->line->sources)
        if (file->local &&
            hl_path_base(hl_path_normalize(source->text)) == hl_path_base(file->local))
            return true;
    return false;
}

/* A command with several sources has the files of all of them. */
static bool reads(const HlRecipe *recipe, const HlFile *file)
{
    return recipe->file == file || (!recipe->fortran && !is_among_sources(recipe, file) &&
                                    g_ptr_array_find(recipe->reads, file, NULL));
}

/* Those that read one of the headers, and those that each link would compile again. */
static void add_other_units(HlProgram *program, const GPtrArray *headers)
{
    HlRecipes *recipes = program->screening->recipes;
    HL_EACH (const HlImage, image, program->screening->analysis->images) {
        const HlRecipe *link = g_ptr_array_find(program->images, image, NULL)
                                   ? hl_recipe_of_link(recipes, image, NULL)
                                   : NULL;
        const bool compiles = link && link->line->sources->len;
        if (!image->binary || image->is_system || !(headers->len || compiles))
            continue;
        HL_EACH (const HlUnit, unit, hl_binary_units(image->binary)) {
            const HlRecipe *recipe = hl_recipe_of_unit(recipes, unit, NULL);
            bool is_needed = recipe && compiles && is_among_sources(link, recipe->file);
            HL_EACH (const HlFile, header, headers)
                is_needed |= recipe && reads(recipe, header);
            if (is_needed)
                add_member(program, unit, image, NULL);
        }
    }
}

HlProgram *hl_program_new(HlScreening *screening, const GPtrArray *candidates, GError **error)
{
    g_autoptr(HlProgram) program = g_new(HlProgram, 1);
    *program = (HlProgram){screening, g_array_new(false, false, sizeof(Member)), g_ptr_array_new()};
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    HL_EACH (const HlCandidate, candidate, candidates) {
        const HlLoop *loop = candidate->trials->loop;
        const HlUnit *other = candidate->fix->partner ?: candidate->fix->edited;
        if (!add_member(program, loop->unit, loop->image, error) ||
            (other && !add_member(program, other, loop->image, error)))
            return NULL;
        HL_EACH_IN (const HlEdit, edit, candidate->fix->edits)
            if (edit->file != candidate->trials->unit->file &&
                !g_ptr_array_find(headers, edit->file, NULL))
                g_ptr_array_add(headers, (void *)edit->file);
    }
    add_other_units(program, headers);
    return g_steal_pointer(&program);
}

void hl_program_free(HlProgram *program)
{
    g_array_unref(program->members);
    g_ptr_array_unref(program->images);
    g_free(program);
}

/* NULL if the edits collide. */
static HlFix *change_for(const Member *member, const GPtrArray *steps)
{
    g_autoptr(HlFix) change = hl_fix_new("plan", 0);
    HL_EACH (const HlCandidate, step, steps) {
        const bool is_own = step->fix->edited ? step->fix->edited == member->unit
                                              : step->trials->unit == member->recipe;
        if (is_own || step->fix->partner == member->unit)
            HL_EACH (const char, flag, step->fix->flags)
                hl_fix_add_flag(change, flag);
        HL_EACH_IN (const HlEdit, edit, step->fix->edits)
            if ((is_own || reads(member->recipe, edit->file)) &&
                !hl_edits_add(change->edits, *edit))
                return NULL;
    }
    return g_steal_pointer(&change);
}

static bool compile(HlProgram *program, const GPtrArray *steps, GPtrArray *variants, GError **error)
{
    HlScreening *screening = program->screening;
    HL_EACH_IN (const Member, member, program->members) {
        HlFix *change = change_for(member, steps);
        if (!change)
            return hl_fail(error, HL_ERROR_FAILED, "it edits the same text as another fix");
        g_ptr_array_add(screening->changes, change);
        HlVariant *variant = hl_screening_variant(
            screening, member->recipe, change->flags->len || change->edits->len ? change : NULL);
        variant->only_compiled |= !variant->scratch;
        g_ptr_array_add(variants, variant);
    }
    hl_variants_build(screening->builder, variants);
    HL_EACH (const HlVariant, variant, variants)
        if (variant->failure)
            return hl_fail(error, HL_ERROR_FAILED, "with the command of %s, %s",
                           variant->units[0]->file->name, variant->failure);
    return true;
}

static bool link_image(const HlProgram *program, const HlImage *image, const GPtrArray *variants,
                       HlSubstitute *substitute, GError **error)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    HL_EACH_IN (const Member, member, program->members)
        if (member->image == image)
            g_ptr_array_add(own, variants->pdata[member_at]);
    g_autofree char *real = realpath(hl_binary_path(image->binary), NULL);
    substitute->path = hl_intern(real);
    if (!real)
        return hl_fail(error, HL_ERROR_FAILED, "%s is gone", image->name);
    substitute->file =
        hl_variants_link(program->screening->builder,
                         hl_recipe_of_link(program->screening->recipes, image, NULL), own, error);
    return substitute->file;
}

GArray *hl_program_build(HlProgram *program, const GPtrArray *steps, GError **error)
{
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    g_autoptr(GArray) substitutes = g_array_new(false, true, sizeof(HlSubstitute));
    g_array_set_size(substitutes, program->images->len);
    if (!compile(program, steps, variants, error))
        return NULL;
    HL_EACH (const HlImage, image, program->images)
        if (!link_image(program, image, variants,
                        &g_array_index(substitutes, HlSubstitute, image_at), error))
            return NULL;
    return g_steal_pointer(&substitutes);
}

void hl_program_flags(const HlProgram *program, const GPtrArray *steps, GArray *flags)
{
    HL_EACH_IN (const Member, member, program->members) {
        g_autoptr(HlFix) change = change_for(member, steps);
        if (!change || !change->flags->len)
            continue;
        const char *text = hl_fix_hint(change).flags;
        const HlPlanFlags entry = {member->recipe->file, text,
                                   hl_build_system_advice(member->recipe, text)};
        g_array_append_val(flags, entry);
    }
}
