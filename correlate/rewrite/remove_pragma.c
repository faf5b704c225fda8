/* Removing a directive that forbids vectorizing. */
#include "correlate/advice/flag_risks.h"
#include "correlate/rewrite/editor.h"

static void propose(const HlProposal *p)
{
    const HlEvidence *e = p->e;
    const HlSourceFact *pragma = HL_SOURCE_FACT(e, PRAGMA_OFF);
    if (!pragma || (!p->for_trial && p->blocker->source_fact != pragma))
        return;
    if (g_str_has_prefix(pragma->name, "omp")) {
        hl_propose_rewrite(
            p, "remove-pragma",
            "remove the clause of '%s' that forbids it, if its iterations are independent",
            pragma->name);
        return;
    }
    HlFix *fix = hl_propose_edit(p, "remove-pragma", 1, "remove '%s'", pragma->name);
    hl_fix_add_level(fix, p);
    hl_fix_require_same_rounding(fix, e);
    HlEditor editor = {0};
    const char *line =
        hl_editor_init(&editor, e) ? hl_source_line(editor.source, pragma->line) : NULL;
    /* Not one that a macro brings, or that goes on in the next line. */
    if (line && *line && strchr("#!", line[strspn(line, " \t")]) && !g_str_has_suffix(line, "\\"))
        hl_edits_add(fix->edits,
                     (HlEdit){editor.file, pragma->line, 1, HL_WHOLE_LINE, hl_intern("")});
    fix->is_manual = !fix->edits->len;
}

const HlFixKind hl_fix_remove_pragma = {.lifts = HL_CAUSES(NOT_ENABLED), .propose = propose};
