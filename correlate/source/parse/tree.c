/* A tree's memory, and the index of declarations that the trees of one source share. */
#include "correlate/source/parse/build.h"

#define CHUNK_SIZE 2048

HlTree *hl_tree_new(const HlTree *outer)
{
    HlTree *tree = g_new0(HlTree, 1);
    tree->blocks->chunks = g_ptr_array_new_with_free_func(g_free);
    tree->blocks->len = outer ? outer->blocks->len : 0;
    tree->tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    tree->records = hl_scope_new(tree, outer ? outer->records : NULL);
    tree->instances = hl_scope_new(tree, outer ? outer->instances : NULL);
    tree->outer = outer;
    return tree;
}

void hl_tree_free(HlTree *tree)
{
    if (!tree)
        return;
    g_ptr_array_unref(tree->blocks->chunks);
    g_ptr_array_unref(tree->tables);
    g_free(tree);
}

void *hl_build_alloc(HlTree *tree, size_t size)
{
    HlArena *arena = tree->blocks;
    size += -size % sizeof(int64_t);
    if (size > arena->left) {
        arena->left = MAX(size, CHUNK_SIZE);
        g_ptr_array_add(arena->chunks, arena->unused = g_malloc(arena->left));
    }
    arena->len++;
    arena->left -= size;
    arena->unused += size;
    return memset(arena->unused - size, 0, size);
}

GHashTable *hl_build_table(HlTree *tree)
{
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(tree->tables, table);
    return table;
}

static HlDeclarations *index_declarations(HlSource *source)
{
    HlDeclarations *declarations = g_new0(HlDeclarations, 1);
    declarations->tree = hl_tree_new(NULL);
    declarations->file = hl_scope_new(declarations->tree, NULL);
    declarations->regions = g_array_new(FALSE, FALSE, sizeof(HlRegion));
    declarations->tokens =
        g_array_sized_new(FALSE, FALSE, sizeof(HlToken), hl_source_syntax(source)->tokens->len);
    declarations->origins = g_array_new(FALSE, FALSE, sizeof(HlTokenRange));
    declarations->places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (hl_source_language(source) == HL_LANGUAGE_FORTRAN)
        hl_fortran_index(source, declarations);
    else
        hl_c_index(source, declarations);
    return declarations;
}

void hl_declarations_free(HlDeclarations *declarations)
{
    for (guint i = 0; i < declarations->regions->len; i++)
        hl_tree_free(g_array_index(declarations->regions, HlRegion, i).outline);
    hl_tree_free(declarations->tree);
    g_array_unref(declarations->regions);
    g_array_unref(declarations->tokens);
    g_array_unref(declarations->origins);
    g_array_unref(declarations->places);
    g_free(declarations);
}

static int compare_with_region(const void *key, const void *item)
{
    uint32_t token = *(const uint32_t *)key;
    const HlRegion *region = item;
    return token < region->tokens.begin ? -1 : token >= region->tokens.end;
}

HlRegion *hl_build_region(const HlDeclarations *declarations, uint32_t token)
{
    const GArray *all = declarations->regions;
    return all->len ? bsearch(&token, all->data, all->len, sizeof(HlRegion), compare_with_region)
                    : NULL;
}

static int compare_with_loop(const void *key, const void *item)
{
    return HL_COMPARE(*(const uint32_t *)key, (*(const HlLoopSyntax *const *)item)->keyword);
}

const HlSourceLoop *hl_build_loop_at(HlSource *source, uint32_t keyword)
{
    const GPtrArray *all = hl_source_loops(source);
    const HlSourceLoop **found =
        all->len ? bsearch(&keyword, all->pdata, all->len, sizeof(void *), compare_with_loop)
                 : NULL;
    return found ? *found : NULL;
}

static const HlNode *unknown_loop(HlTree *tree, const HlSourceLoop *loop)
{
    HlTokenRange whole = hl_loop_syntax(loop)->whole;
    const HlNode *unknown = hl_build_node(tree, HL_NODE_UNKNOWN, NULL, whole, NULL, 0);
    HlNode *root =
        hl_build_node(tree, HL_NODE_LOOP, NULL, whole, HL_CHILDREN(NULL, unknown, NULL, unknown));
    root->loop = loop;
    return root;
}

const HlNode *hl_build_function(HlTree *tree, const HlSourceLoop *loop, const HlNode *body,
                                HlType result)
{
    HlNode *root = hl_build_node(tree, HL_NODE_LOOP, NULL, hl_loop_syntax(loop)->whole,
                                 HL_CHILDREN(NULL, NULL, NULL, body));
    root->loop = loop;
    root->type = result;
    return root;
}

static HlTree *parse(HlSource *source, const HlSourceLoop *loop)
{
    HlScan *scan = hl_source_scanned(source);
    if (g_once_init_enter(&scan->declarations))
        g_once_init_leave(&scan->declarations, index_declarations(source));
    HlTree *tree = hl_source_language(source) == HL_LANGUAGE_FORTRAN
                       ? hl_fortran_parse(source, scan->declarations, loop)
                       : hl_c_parse(source, scan->declarations, loop);
    if (!tree->root || tree->root->kind != HL_NODE_LOOP)
        tree->root = unknown_loop(tree, loop);
    return tree;
}

const HlTree *hl_tree_of(HlSource *source, const HlSourceLoop *loop)
{
    HlLoopSyntax *syntax = (HlLoopSyntax *)hl_loop_syntax(loop);
    if (g_once_init_enter(&syntax->tree))
        g_once_init_leave(&syntax->tree, parse(source, loop));
    return syntax->tree;
}

const HlNode *hl_tree_root(const HlTree *tree)
{
    return tree->root;
}

bool hl_tree_is_instance(const HlTree *tree)
{
    return tree->is_instance;
}
