/* Parses every loop of a program, and prints the shares that have no unknown node and, of the
 * innermost loops, that have complete facts.
 *
 *   trees [-v] FILE...          source files, each by itself
 *   trees [-v] --built BINARY   the loops that have code, as their compilers saw them
 *
 * With -v it also prints each unknown node and, of each innermost loop, the names in its facts, its
 * calls, its untyped names, and its accesses with their types. */
#include <stdio.h>

#include "correlate/analyze.h"
#include "correlate/input/inputs.h"
#include "correlate/source/facts/facts.h"
#include "correlate/source/parse/tree.h"
#include "correlate/source/source_cache.h"

typedef struct {
    bool verbose;
    unsigned loops, understood, innermost, complete;
    HlSource *source;
    const char *path;
} Census;

static void print_node(const Census *census, const HlNode *node, const char *what)
{
    const GArray *tokens = hl_source_syntax(census->source)->tokens;
    const char *text = hl_node_spell(tokens, node);
    if (census->verbose)
        printf("%s:%u: %s %.120s\n", census->path, hl_token(tokens, node->tokens.begin)->line, what,
               text);
}

static unsigned count_unknown(const Census *census, const HlNode *node)
{
    unsigned count = node->kind == HL_NODE_UNKNOWN;
    if (count)
        print_node(census, node, "unknown");
    for (uint32_t i = 0; i < node->count; i++)
        count += count_unknown(census, node->children[i]);
    return count;
}

static void print_parts(const Census *census, const HlNode *node)
{
    static const char *const bases[] = {"untyped", "int", "float", "complex", "record"};
    const HlType type = node->type;
    if (node->kind == HL_NODE_CALL || node->kind == HL_NODE_OPAQUE)
        print_node(census, node, hl_intern_printf("call %s:", node->text));
    else if (!type.rank &&
             (node->kind == HL_NODE_INDEX ||
              (!type.base && (node->kind == HL_NODE_NAME || node->kind == HL_NODE_MEMBER))))
        print_node(census, node, hl_intern_printf("%s%u", bases[type.base], type.size * 8u));
    for (uint32_t i = 0; i < node->count; i++)
        print_parts(census, node->children[i]);
}

static void count_loop(Census *census, const HlSourceLoop *loop)
{
    const HlTree *tree = hl_tree_of(census->source, loop);
    census->understood += !count_unknown(census, hl_tree_root(tree));
    census->loops++;
    if (loop->has_inner)
        return;
    g_autoptr(HlSourceFacts) facts = hl_source_facts(census->source, loop);
    census->innermost++;
    census->complete += facts->complete;
    if (!census->verbose)
        return;
    printf("%s:%u: %s\n", census->path, loop->line, facts->complete ? "complete" : "incomplete");
    HL_EACH_IN (const HlSourceFact, fact, facts->list)
        if (fact->kind == HL_SOURCE_FACT_EARLY_EXIT)
            printf("%s:%u: exits\n", census->path, loop->line);
        else
            printf("%s:%u: fact %s\n", census->path, fact->line, fact->name ?: "");
    print_parts(census, hl_tree_root(tree));
}

static bool count_file(Census *census, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlSource) source = hl_source_open(path, &error);
    if (!source) {
        fprintf(stderr, "%s: %s\n", path, error->message);
        return false;
    }
    census->source = source;
    census->path = path;
    HL_EACH (HlSourceLoop, loop, hl_source_loops(source))
        count_loop(census, loop);
    return true;
}

static void count_built(Census *census, char **paths)
{
    g_autoptr(HlProblems) problems = hl_problems_new();
    g_autoptr(HlInputs) inputs = hl_inputs_read((const char *const *)paths, NULL, problems);
    g_autofree char *root = g_get_current_dir();
    HlResolver *resolver = hl_resolver_new((const char *[]){root, NULL}, (const char *[]){NULL});
    HlAnalysis *analysis = hl_analyze(inputs, resolver, HL_ALL_LOOPS, problems);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    HL_EACH (const HlLoop, loop, analysis->loops) {
        if (!loop->source || loop->site.file->is_system ||
            !g_hash_table_add(seen, (void *)loop->source))
            continue;
        census->source = hl_source_cache_source(analysis->sources, loop->site.file);
        census->path = loop->site.file->name;
        count_loop(census, loop->source);
    }
    hl_analysis_free(analysis);
}

int main(int argc, char **argv)
{
    Census census = {.verbose = argc > 1 && strcmp(argv[1], "-v") == 0};
    char **paths = argv + 1 + census.verbose;
    if (!g_strcmp0(*paths, "--built"))
        count_built(&census, paths + 1);
    else
        for (; *paths; paths++)
            if (!count_file(&census, *paths))
                return 2;
    printf("%u of %u loops have no unknown node\n", census.understood, census.loops);
    printf("%u of %u innermost loops have complete facts\n", census.complete, census.innermost);
    return 0;
}
