/* The data of the HTML report, which script/report.d.ts describes field by field. */
#pragma once

#include "correlate/source/scan/source.h"
#include "report/json/document.h"

typedef struct {
    HlJson *json;
    const HlAnalysis *analysis;
    const HlView *view;
    GHashTable *loops; /* HlLoop to its index in the analysis, plus 1 */
    GPtrArray *cuts;   /* a sentence for each thing that was left out for size */
} HlHtmlData;

/* Each adds its members to the open object. */
void hl_html_add_summary(HlHtmlData *data);
void hl_html_add_plan(HlHtmlData *data);
void hl_html_add_changes(HlHtmlData *data);
void hl_html_add_loops(HlHtmlData *data);
void hl_html_add_files(HlHtmlData *data);
void hl_html_add_profile(HlHtmlData *data);
void hl_html_add_advice(const HlHtmlData *data, const HlLoop *loop);

void hl_html_put_share(const HlHtmlData *data, const char *key, HlTally tally);

/* The member "patch", which is null without `text`. `binary` is as in HlProof. */
void hl_html_put_patch(HlJson *json, const char *text, const char *binary);

/* The index of a loop, or null. */
void hl_html_put_loop_index(const HlHtmlData *data, const char *key, const HlLoop *loop);

/* "scalar", "mixed", "vector" or "other": how the page marks a loop. */
const char *hl_html_tone(const HlLoop *loop);

/* The part of the summary bar that its own time is in; without any time, its tone. */
const char *hl_html_group(const HlLoop *loop);

/* Without long template arguments; "" for NULL. Interned. */
const char *hl_html_function_name(const char *name);

/* A compiler's message, cut where template arguments make it endless. Interned. */
const char *hl_html_message(const HlRemark *remark);

#define HL_HTML_CUT(data, ...) g_ptr_array_add((data)->cuts, (void *)hl_intern_printf(__VA_ARGS__))

/* The lines of a file, joined by newlines. Bytes 1 to 6 switch the style; see script/code.js. */
char *hl_html_highlight(HlSource *source);

/* The files in script/ and style/, which the Makefile joins and embeds. */
extern const unsigned char hl_html_script[], hl_html_style[];
