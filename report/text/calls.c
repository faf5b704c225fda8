/* The `tree` and `functions` views as text. */
#include "correlate/input/run_facts.h"
#include "correlate/profile/profile.h"
#include "correlate/views/call_tree.h"
#include "report/text/parts.h"

enum {
    DEFAULT_CHILDREN = 10,
    DEFAULT_FUNCTIONS = 20,
    NAME_WIDTH = 60,
    MOST_INDENTS = 24, /* deeper rows give their level as a number */
    MOST_LEVELS = 1000,
};

typedef struct {
    HlPage page;
    const HlAnalysis *analysis;
    const HlView *view;
} Writer;

static bool begin(Writer *writer, const char *view, const char *columns, GError **error)
{
    if (!writer->analysis->profile)
        return hl_fail(error, HL_ERROR_USAGE,
                       "the %s view needs a profile; run 'hotloop record -g -- COMMAND' and add "
                       "hotloop.data as an input",
                       view);
    hl_put_heading(&writer->page, writer->analysis);
    const HlProfile *profile = writer->analysis->profile;
    if (!profile->has_stacks && profile->has_nearest_callers)
        hl_put_paragraph(&writer->page, HL_STYLE_NOTE,
                         "The profile has only each sample's nearest callers, so totals may be too "
                         "low; 'hotloop record -g' records whole stacks.");
    else if (!profile->has_stacks)
        hl_put_paragraph(
            &writer->page, HL_STYLE_NOTE,
            "The profile has no stacks, so totals leave out calls; 'hotloop record -g' "
            "adds callers.");
    hl_put_newline(&writer->page);
    hl_put_line(&writer->page, HL_STYLE_FAINT, "%s", columns);
    return true;
}

static void put_cell(Writer *writer, HlStyle style, HlTally tally)
{
    if (hl_tally_any(tally))
        hl_put(&writer->page, style, "%6.1f%% ", 100 * hl_share(writer->analysis, tally));
    else
        hl_put(&writer->page, HL_STYLE_PLAIN, "%8s", "");
}

static void put_step(HlPage *page, const HlPathStep *step)
{
    const HlFile *file = step->site.file;
    hl_put(page, HL_STYLE_PLAIN, "%s",
           step->loop ? "loop" : hl_text_short_name(step->name, NAME_WIDTH));
    if (file && file != &hl_unknown_file && step->site.line)
        hl_put(page, HL_STYLE_FAINT, "  %s%s:%u",
               step->kind == HL_STEP_INLINED ? "inlined at " : "", file->name, step->site.line);
    else if (step->loop || *step->name != '[')
        hl_put(page, HL_STYLE_FAINT, "  %s", step->image->name);
    if (step->loop)
        hl_put(page, hl_loop_style(step->loop), "  %s", hl_loop_status(step->loop));
}

static void start_row(Writer *writer, HlTally total, HlTally self, unsigned level)
{
    put_cell(writer, HL_STYLE_STRONG, total);
    put_cell(writer, HL_STYLE_PLAIN, self);
    hl_put(&writer->page, HL_STYLE_PLAIN, " %*s", 2 * (int)MIN(level, MOST_INDENTS), "");
    if (level > MOST_INDENTS)
        hl_put(&writer->page, HL_STYLE_FAINT, "(%u) ", level);
}

/* A system library's frame that does nothing but lead to one other. */
static bool only_leads_on(const HlTreeNode *node)
{
    return node->step.image->is_system && !node->self.samples && node->children->len == 1;
}

/* Bottom-up, whether nothing but start-up frames lies beyond. */
static bool is_start_up(const HlTreeNode *node)
{
    while (only_leads_on(node))
        node = node->children->pdata[0];
    return node->step.image->is_system && !node->self.samples && !node->children->len;
}

static void put_children(Writer *writer, const HlTreeNode *parent, unsigned level);

static void put_node(Writer *writer, const HlTreeNode *node, unsigned level)
{
    while (!level && only_leads_on(node))
        node = node->children->pdata[0];
    start_row(writer, node->total, node->self, level);
    put_step(&writer->page, &node->step);
    if (node->recursive)
        hl_put(&writer->page, HL_STYLE_FAINT, "  recursive");
    hl_put_newline(&writer->page);
    if (!writer->view->callers || node->children->len != 1 ||
        !is_start_up(node->children->pdata[0]))
        put_children(writer, node, level + 1);
}

static void put_children(Writer *writer, const HlTreeNode *parent, unsigned level)
{
    const unsigned most = level < MOST_LEVELS ? writer->view->top ?: DEFAULT_CHILDREN : 0;
    HlTally rest = {0};
    unsigned shown = 0;
    HL_EACH (const HlTreeNode, node, parent->children) {
        if (shown < most && hl_share(writer->analysis, node->total) >= writer->view->min_share) {
            put_node(writer, node, level);
            shown++;
        } else {
            hl_tally_add(&rest, node->total);
        }
    }
    if (!hl_tally_any(rest))
        return;
    start_row(writer, rest, (HlTally){0}, level);
    hl_put_line(&writer->page, HL_STYLE_FAINT, "... %u more", parent->children->len - shown);
}

bool hl_write_tree(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error)
{
    Writer writer = {hl_page_for(view, out), analysis, view};
    if (!begin(&writer, "tree",
               view->callers ? "  total    self  code, then its callers"
                             : "  total    self  code, then what it runs",
               error))
        return false;
    g_autoptr(GPtrArray) nodes = hl_tree_build(analysis, view->callers);
    put_children(&writer, nodes->pdata[0], 0);
    return true;
}

static void put_function(Writer *writer, const HlFunctionTime *row)
{
    put_cell(writer, HL_STYLE_STRONG, row->self);
    put_cell(writer, HL_STYLE_PLAIN, row->total);
    put_cell(writer, HL_STYLE_BAD, row->scalar);
    put_cell(writer, HL_STYLE_GOOD, row->vector);
    hl_put(&writer->page, HL_STYLE_PLAIN, " ");
    put_step(&writer->page, &row->step);
    hl_put_newline(&writer->page);
}

bool hl_write_functions(const HlAnalysis *analysis, const HlView *view, GString *out,
                        GError **error)
{
    Writer writer = {hl_page_for(view, out), analysis, view};
    if (!begin(&writer, "functions", "   self   total  scalar  vector  function", error))
        return false;
    g_autoptr(GPtrArray) rows = hl_function_times(analysis);
    HlTally rest = {0};
    unsigned shown = 0;
    HL_EACH (const HlFunctionTime, row, rows) {
        const HlTally time = row->step.image->is_system ? row->self : row->total;
        if (shown < (view->top ?: DEFAULT_FUNCTIONS) &&
            hl_share(analysis, time) >= view->min_share) {
            put_function(&writer, row);
            shown++;
        } else {
            hl_tally_add(&rest, row->self);
        }
    }
    if (shown < rows->len) {
        put_cell(&writer, HL_STYLE_STRONG, rest);
        hl_put_line(&writer.page, HL_STYLE_FAINT, "%25s... %u more", "", rows->len - shown);
    }
    return true;
}
