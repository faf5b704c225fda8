/* The candidates that edit the source. Each keeps the file's indentation. */
#include "correlate/advice/hints.h"
#include "correlate/advice/trial/candidate.h"
#include "correlate/source/tree.h"

typedef struct {
    const HlCase *c;
    GPtrArray *candidates;
    const HlFile *file;
    HlSource *source;
    const GArray *tokens;
    const HlLoopSyntax *loop;
    const HlNode *root;
    bool fortran;
} Rewriter;

static void offer(const Rewriter *r, HlCandidate *candidate, const char *words, const char *risk)
{
    candidate->words = words;
    candidate->risk = risk;
    if (candidate->edits->len)
        g_ptr_array_add(r->candidates, candidate);
    else
        hl_candidate_free(candidate);
}

static HlEdit line_before(const Rewriter *r, uint32_t line, uint32_t indented_as, const char *text)
{
    const char *model = hl_source_line(r->source, indented_as);
    return (HlEdit){r->file, line, 0, 0,
                    hl_intern_printf("%.*s%s", (int)strspn(model, " \t"), model, text)};
}

static HlEdit replacement(const HlFile *file, const HlToken *first, const HlToken *last,
                          const char *text)
{
    return (HlEdit){file, first->line, first->column, last->end_column + 1 - first->column,
                    hl_intern(text)};
}

static bool starts_its_line(const Rewriter *r)
{
    const HlToken *first = hl_token(r->tokens, r->loop->whole.begin);
    return strspn(hl_source_line(r->source, first->line), " \t") + 1 == first->column;
}

static void add_directive(const Rewriter *r, HlCandidate *candidate, const char *text)
{
    static const char *const fixed_form[] = {".f", ".F", ".for", ".FOR", ".f77", ".ftn", NULL};
    const uint32_t line = r->loop->loop.line;
    const bool column_one = g_strv_contains(fixed_form, strrchr(r->file->name, '.') ?: "");
    if ((column_one || starts_its_line(r)) && r->loop->pragmas.begin == r->loop->pragmas.end)
        hl_edits_add(candidate->edits, column_one ? (HlEdit){r->file, line, 0, 0, hl_intern(text)}
                                                  : line_before(r, line, line, text));
}

static void offer_directives(const Rewriter *r)
{
    const HlCase *c = r->c;
    const HlSourceLoopKind kind = r->loop->loop.kind;
    bool rounds = false, extreme = false, in_memory = false;
    HL_EACH_TRAIT (trait, c, REDUCTION) {
        extreme |= !trait->is_integer && *trait->other == 'm';
        rounds |= !trait->is_integer && *trait->other != 'm';
        in_memory |= trait->in_memory;
    }
    if (in_memory || HL_TRAIT(c, BOUND_MAY_CHANGE) || kind == HL_SOURCE_ARRAY ||
        kind == HL_SOURCE_MACRO)
        return;
    const bool aliases = HL_TRAIT(c, MAY_ALIAS);
    const char *no_overlap = "only if its arrays never overlap";
    const HlSafety safety = aliases || extreme ? HL_SAFETY_NEEDS_PROMISE
                            : rounds           ? HL_SAFETY_CHANGES_ROUNDING
                                               : HL_SAFETY_SAFE;
    if (c->spelling->simd && kind != HL_SOURCE_WHILE && kind != HL_SOURCE_DO_WHILE) {
        const bool reduces = HL_TRAIT(c, REDUCTION), on = HL_LAST_FLAG(c->options, "-fopenmp");
        /* Where there is nothing to reduce, it only overrules the compiler's judgement. */
        HlCandidate *simd = hl_candidate_new(reduces ? "simd-reduction" : "simd", safety,
                                             reduces ? 3 : 28, on ? NULL : c->spelling->simd);
        const char *text = hl_intern_printf("%s simd%s", r->fortran ? "!$omp" : "#pragma omp",
                                            reduces ? hl_reduction_clauses(c) : "");
        simd->rounds = rounds;
        add_directive(r, simd, text);
        offer(r, simd,
              hl_intern_printf("put '%s' before the loop%s%s", text, on ? "" : ", with ",
                               on ? "" : c->spelling->simd),
              extreme             ? "only if the data has no NaNs"
              : aliases && rounds ? "changes rounding, and needs arrays that never overlap"
              : aliases           ? no_overlap
              : rounds            ? "changes rounding"
                                  : NULL);
    }
    const char *ivdep = r->fortran ? c->spelling->fortran_ivdep : c->spelling->ivdep;
    if (!aliases || !ivdep)
        return;
    HlCandidate *promise = hl_candidate_new("ivdep", HL_SAFETY_NEEDS_PROMISE, 4, NULL);
    promise->rounds = rounds;
    add_directive(r, promise, ivdep);
    offer(r, promise, hl_intern_printf("put '%s' before the loop", ivdep),
          rounds ? "changes rounding, and needs arrays that never overlap" : no_overlap);
}

static bool restrict_parameter(const Rewriter *r, HlCandidate *candidate, const char *name)
{
    const HlSourceFunction *function = r->loop->loop.function;
    const HlTokenRange parameters =
        function ? hl_function_syntax(function)->parameters : (HlTokenRange){0};
    for (uint32_t at = parameters.begin; at < parameters.end; at = hl_token_skip(r->tokens, at)) {
        const HlToken *token = hl_token(r->tokens, at);
        const uint32_t star = at - 1 - hl_token_is(r->tokens, at - 1, "const");
        if (g_str_equal(token->text, name) && hl_token_is(r->tokens, star, "*"))
            return hl_edits_add(candidate->edits,
                                (HlEdit){r->file, token->line, token->column, 0,
                                         hl_intern(r->c->language == HL_LANGUAGE_C &&
                                                           !g_str_has_suffix(r->file->name, ".h")
                                                       ? "restrict "
                                                       : "__restrict ")});
    }
    return false;
}

/* "*p" and "p[i]" give "p"; so does "p->n" if `stops` has a '-'. */
static const char *pointer_in(const char *expression, const char *stops)
{
    expression += *expression == '*';
    return hl_intern_len(expression, strcspn(expression, stops));
}

/* Marks the parameter that is stored through or, failing that, the one that holds the bound. */
static const char *restrict_for(const Rewriter *r, HlCandidate *candidate, const HlTrait *trait)
{
    const bool bound = trait->kind == HL_TRAIT_BOUND_MAY_CHANGE;
    const char *stored = bound ? trait->other : trait->name;
    if (!stored || (!bound && trait->kind != HL_TRAIT_MAY_ALIAS))
        return NULL;
    const char *target = pointer_in(stored, "["), *holder = pointer_in(trait->name, "[-");
    return restrict_parameter(r, candidate, target)            ? target
           : bound && restrict_parameter(r, candidate, holder) ? holder
                                                               : NULL;
}

static void offer_restrict(const Rewriter *r)
{
    HlCandidate *candidate = hl_candidate_new("restrict", HL_SAFETY_NEEDS_PROMISE, 2, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < r->c->traits->list->len; i++) {
        const guint before = candidate->edits->len;
        const char *name =
            restrict_for(r, candidate, &g_array_index(r->c->traits->list, HlTrait, i));
        if (name && candidate->edits->len > before)
            hl_list_append(names, name);
    }
    offer(r, candidate, hl_intern_printf("declare %s restrict", names->str),
          hl_intern_printf("only if nothing else that the function uses overlaps %s", names->str));
}

static const char *spelling_of(const Rewriter *r, const HlNode *node)
{
    g_autofree char *text = hl_token_spell(r->tokens, node->tokens);
    return hl_intern(text);
}

/* Adds each outermost node that is spelled `name`. */
static void find_uses(const Rewriter *r, const HlNode *node, const char *name, GPtrArray *uses)
{
    if (node->kind >= HL_NODE_NAME && node->kind <= HL_NODE_CALL && spelling_of(r, node) == name) {
        g_ptr_array_add(uses, (void *)node);
        return;
    }
    for (uint32_t i = 0; i < node->count; i++)
        find_uses(r, node->children[i], name, uses);
}

/* "b->n" gives "b_n". */
static const char *local_name(const Rewriter *r, const char *expression, const char *suffix)
{
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = expression; *at; at++)
        if (g_ascii_isalnum(*at))
            g_string_append_c(name, *at);
        else if (name->len && name->str[name->len - 1] != '_')
            g_string_append_c(name, '_');
    g_string_truncate(name, name->len - (g_str_has_suffix(name->str, "_") ? 1 : 0));
    g_string_append(name, suffix);
    for (uint32_t at = 0; at < r->tokens->len; at++)
        if (hl_token_is(r->tokens, at, name->str)) {
            g_string_append(name, "_local");
            at = 0;
        }
    return hl_intern(name->str);
}

static bool copy_to_local(const Rewriter *r, HlCandidate *candidate, const char *expression)
{
    g_autoptr(GPtrArray) uses = g_ptr_array_new();
    find_uses(r, r->root, expression, uses);
    const bool container = uses->len && ((const HlNode *)uses->pdata[0])->type.is_container;
    const char *local = local_name(r, expression, container ? "_data" : "");
    bool used = false;
    HL_EACH (const HlNode, use, uses) {
        const HlToken *first = hl_token(r->tokens, use->tokens.begin),
                      *last = hl_token(r->tokens, use->tokens.end - 1);
        if (first->line == last->end_line &&
            (!container || hl_token_is(r->tokens, use->tokens.end, "[")))
            used |= hl_edits_add(candidate->edits, replacement(r->file, first, last, local));
    }
    const char *type = r->c->language == HL_LANGUAGE_CXX ? "const auto" : "const __auto_type";
    const char *declaration =
        hl_intern_printf("%s %s = %s%s;", type, local, expression, container ? ".data()" : "");
    return used && hl_edits_add(candidate->edits, line_before(r, r->loop->loop.first_line,
                                                              r->loop->loop.line, declaration));
}

static void offer_local_copies(const Rewriter *r)
{
    if (!starts_its_line(r) || !hl_token_among(r->tokens, r->loop->whole.begin - 1, " ; { } "))
        return;
    HlCandidate *candidate = hl_candidate_new("local-copy", HL_SAFETY_NEEDS_PROMISE, 1, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    HL_EACH_TRAIT (trait, r->c, BOUND_MAY_CHANGE)
        if (copy_to_local(r, candidate, trait->name))
            g_string_append_printf(names, "%s%s", names->len ? " and " : "", trait->name);
    offer(r, candidate, hl_intern_printf("read %s once, before the loop", names->str),
          hl_intern_printf("right unless the loop is meant to overwrite %s", names->str));
}

static void offer_contiguous(const Rewriter *r)
{
    HlCandidate *candidate = hl_candidate_new("contiguous", HL_SAFETY_NEEDS_PROMISE, 5, NULL);
    HL_EACH_TRAIT (trait, r->c, MAYBE_STRIDED) {
        g_autoptr(GPtrArray) uses = g_ptr_array_new();
        find_uses(r, r->root, trait->name, uses);
        const HlVariable *variable = uses->len ? ((const HlNode *)uses->pdata[0])->variable : NULL;
        if (!variable || variable->storage != HL_STORAGE_PARAMETER || variable->type.is_pointer)
            continue;
        uint32_t last = variable->token;
        while (hl_token(r->tokens, last + 1)->kind != HL_TOKEN_END)
            last++;
        hl_edits_add(candidate->edits,
                     line_before(r, hl_token(r->tokens, last)->end_line + 1,
                                 hl_token(r->tokens, variable->token)->line,
                                 hl_intern_printf("contiguous :: %s", trait->name)));
    }
    offer(r, candidate, "declare its arrays contiguous",
          "its callers must be compiled again, and will copy a strided argument");
}

static bool mentions(const GArray *tokens, HlTokenRange range, const char *words)
{
    for (uint32_t at = range.begin; at < range.end; at++)
        if (hl_token_among(tokens, at, words))
            return true;
    return false;
}

static void offer_inlining(const Rewriter *r, const HlScope *callee)
{
    static const char noinline[] = " noinline __noinline__ noipa ";
    const HlSite site = hl_site(r->c->analysis->sites, &callee->declared);
    HlSource *source = hl_sites_source(r->c->analysis->sites, site.file);
    const HlSourceFunction *function =
        source && !site.file->is_system ? hl_source_function_at(source, site.line) : NULL;
    if (!function)
        return;
    const HlSyntax *syntax = hl_source_syntax(source);
    const HlTokenRange prefix = {hl_function_syntax(function)->whole.begin,
                                 hl_function_syntax(function)->parameters.begin};
    HlCandidate *candidate = hl_candidate_new("inline", HL_SAFETY_SAFE, 3, NULL);
    for (uint32_t at = prefix.begin, end; at < prefix.end; at = end) {
        const HlToken *first = hl_token(syntax->tokens, at);
        end = hl_token_skip(syntax->tokens, at + hl_token_is(syntax->tokens, at, "__attribute__"));
        const HlToken *last = hl_token(syntax->tokens, end - 1);
        const bool in_macro =
            first->macro && mentions(syntax->macro_tokens, first->macro->body, noinline);
        if (last->end_line != first->line ||
            !(in_macro || mentions(syntax->tokens, (HlTokenRange){at, end}, noinline)))
            continue;
        HlEdit removal = replacement(
            site.file, first, last,
            in_macro && mentions(syntax->macro_tokens, first->macro->body, " static ") ? "static"
                                                                                       : "");
        removal.length +=
            !*removal.text && hl_source_line(source, first->line)[last->end_column] == ' ';
        hl_edits_add(candidate->edits, removal);
    }
    const bool marked = candidate->edits->len;
    const HlToken *first = hl_token(syntax->tokens, prefix.begin);
    /* A function that other files may call must keep its own copy. */
    const char *force =
        mentions(syntax->tokens, prefix, " inline ")   ? "__attribute__((always_inline)) "
        : mentions(syntax->tokens, prefix, " static ") ? "__attribute__((always_inline)) inline "
        : r->c->language == HL_LANGUAGE_C ? "__attribute__((always_inline)) extern inline "
                                          : "__attribute__((always_inline, used)) inline ";
    if (!marked && !hl_token_is(syntax->tokens, prefix.begin, "template"))
        hl_edits_add(candidate->edits,
                     (HlEdit){site.file, first->line, first->column, 0, hl_intern(force)});
    offer(r, candidate,
          hl_intern_printf(marked ? "remove noinline from %s" : "make %s always_inline",
                           function->name),
          NULL);
}

void hl_add_edit_candidates(GPtrArray *candidates, const HlCase *c, const HlBlocker *call,
                            bool dependent)
{
    const HlLoop *loop = c->loop;
    HlSource *source = hl_sites_source(c->analysis->sites, loop->site.file);
    if (!c->traits || hl_is_library_loop(c))
        return;
    g_autoptr(HlTree) tree = hl_tree_parse(source, loop->source);
    const Rewriter r = {c,
                        candidates,
                        loop->site.file,
                        source,
                        hl_source_syntax(source)->tokens,
                        hl_loop_syntax(loop->source),
                        hl_tree_root(tree),
                        c->language == HL_LANGUAGE_FORTRAN};
    const HlScope *callee = call ? hl_called_function(c, call->habit) : NULL;
    if (r.fortran)
        offer_contiguous(&r);
    else if (callee && callee->unit == loop->unit)
        offer_inlining(&r, callee);
    if (!r.fortran && !call)
        offer_local_copies(&r);
    if (dependent)
        return;
    if (!r.fortran)
        offer_restrict(&r);
    /* A directive overrules the compiler, so all of the body must have been understood. */
    if (c->traits->complete && c->traits->counted && !call)
        offer_directives(&r);
}
