/* Parses every loop of the files named, and prints the share that has no unknown node.
 * With -v first, it also prints each unknown node. */
#include <stdio.h>

#include "correlate/source/parse/tree.h"

static unsigned count_unknown(HlSource *source, const HlNode *node, const char *path)
{
    unsigned count = node->kind == HL_NODE_UNKNOWN;
    if (count && path) {
        const GArray *tokens = hl_source_syntax(source)->tokens;
        g_autofree char *text = hl_token_spell(tokens, node->tokens);
        printf("%s:%u: %.120s\n", path, hl_token(tokens, node->tokens.begin)->line, text);
    }
    for (uint32_t i = 0; i < node->count; i++)
        count += count_unknown(source, node->children[i], path);
    return count;
}

int main(int argc, char **argv)
{
    bool verbose = argc > 1 && strcmp(argv[1], "-v") == 0;
    unsigned loops = 0, understood = 0;
    for (int i = 1 + verbose; i < argc; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(HlSource) source = hl_source_open(argv[i], &error);
        if (!source) {
            fprintf(stderr, "%s: %s\n", argv[i], error->message);
            return 2;
        }
        HL_EACH (HlSourceLoop, loop, hl_source_loops(source)) {
            g_autoptr(HlTree) tree = hl_tree_parse(source, loop);
            understood += !count_unknown(source, hl_tree_root(tree), verbose ? argv[i] : NULL);
            loops++;
        }
    }
    printf("%u of %u loops have no unknown node\n", understood, loops);
    return 0;
}
