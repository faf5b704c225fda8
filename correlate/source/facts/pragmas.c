/* Pragmas and directives on the loop, and atomic ones in its body. */
#include "correlate/source/facts/walk.h"

/* Globs over the text in lower case, without blanks. The first that matches decides. */
static const struct {
    const char *glob;
    HlSourceFactKind kind;
} PRAGMAS[] = {
    {"*novector*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"loop(no_vector)", HL_SOURCE_FACT_PRAGMA_OFF},
    {"clangloop*vectorize(disable)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"clangloop*vectorize_width(1)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"omp*simd*simdlen(1)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"omp*simd*safelen(1)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"ompsimd*if(0)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"ompsimd*if(false)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"ompsimd*if(.false.)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"omp*if(simd:0)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"omp*if(simd:false)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"omp*if(simd:.false.)*", HL_SOURCE_FACT_PRAGMA_OFF},
    {"ompsimd*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"omp*forsimd*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"omp*dosimd*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"omp*loopsimd*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"omp*distributesimd*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"omp*schedule(*dynamic)*", HL_SOURCE_FACT_PRAGMA_CHUNK},
    {"omp*schedule(*dynamic,1)*", HL_SOURCE_FACT_PRAGMA_CHUNK},
    {"omp*schedule(static,1)*", HL_SOURCE_FACT_PRAGMA_CHUNK},
    {"*ivdep*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"clangloop*vectorize(*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"clangloop*vectorize_width(*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"simd*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"vector*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"*$simd*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"*$vector*", HL_SOURCE_FACT_PRAGMA_SIMD},
    {"ompatomic*", HL_SOURCE_FACT_ATOMIC},
    {"ompcritical*", HL_SOURCE_FACT_ATOMIC},
};

static void note_pragma(HlWalk *walk, const HlPragma *pragma, bool in_body)
{
    g_autoptr(GString) text = g_string_ascii_down(g_string_new(pragma->text));
    g_string_replace(text, " ", "", 0);
    g_string_replace(text, "\t", "", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(PRAGMAS); i++) {
        if (in_body != (PRAGMAS[i].kind == HL_SOURCE_FACT_ATOMIC) ||
            !g_pattern_match_simple(PRAGMAS[i].glob, text->str))
            continue;
        hl_walk_note(walk, NULL,
                     (HlSourceFact){.kind = PRAGMAS[i].kind,
                                    .line = pragma->line,
                                    .column = pragma->column,
                                    .name = pragma->text});
        return;
    }
}

static bool is_in_inner_loop(const HlNode *node, uint32_t token)
{
    if (node->kind == HL_NODE_LOOP)
        return token > node->tokens.begin && token < node->tokens.end;
    for (uint32_t i = 0; i < node->count; i++)
        if (token >= node->children[i]->tokens.begin && token < node->children[i]->tokens.end)
            return is_in_inner_loop(node->children[i], token);
    return false;
}

/* GCC's optimize("no-tree-vectorize"), which stands for a pragma on each loop of its function. */
static void note_attribute(HlWalk *walk)
{
    const HlSourceFunction *function = hl_source_function_at(walk->source, walk->loop->line);
    const GArray *tokens = walk->syntax->tokens;
    const HlFunctionSyntax *syntax = function ? hl_function_syntax(function) : NULL;
    uint32_t first = syntax ? syntax->whole.begin : 0;
    while (first && !hl_token_among(tokens, first - 1, " ; { } "))
        first--;
    for (uint32_t at = first; syntax && at + 3 < syntax->body.begin; at++) {
        if (!hl_token_is(tokens, at, "optimize") || !hl_token_is(tokens, at + 1, "("))
            continue;
        g_autofree char *text =
            hl_token_spell(tokens, (HlTokenRange){at, hl_token_skip(tokens, at + 1)});
        if (strstr(text, "no-tree-vectorize") || strstr(text, "no-tree-loop-vectorize"))
            hl_walk_note(walk, NULL,
                         (HlSourceFact){.kind = HL_SOURCE_FACT_PRAGMA_OFF,
                                        .line = hl_token(tokens, at)->line,
                                        .column = hl_token(tokens, at)->column,
                                        .name = hl_intern(text)});
    }
}

void hl_find_pragmas(HlWalk *walk)
{
    note_attribute(walk);
    const HlLoopSyntax *loop = hl_loop_syntax(walk->loop);
    const GArray *pragmas = walk->syntax->pragmas;
    for (uint32_t i = loop->pragmas.begin; i < pragmas->len; i++) {
        const HlPragma *pragma = &g_array_index(pragmas, HlPragma, i);
        if (i < loop->pragmas.end)
            note_pragma(walk, pragma, false);
        else if (pragma->token >= loop->body.end)
            break;
        else if (pragma->token >= loop->body.begin &&
                 !is_in_inner_loop(hl_child(walk->root, 3), pragma->token))
            note_pragma(walk, pragma, true);
    }
}
