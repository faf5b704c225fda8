/* What the user asked to see. */
#pragma once

#include "correlate/compare/patch.h"
#include "correlate/model/analysis.h"
#include "report/common/json.h"

struct HlView;
typedef void HlJsonMember(HlJson *json, const HlAnalysis *analysis, const struct HlView *view);

typedef struct HlView {
    unsigned top;     /* how many entries; UINT_MAX for all */
    double min_share; /* of an entry */
    bool color;
    unsigned width;   /* of the terminal; 0 if there is none */
    char **functions; /* for `annotate`; each list ends with NULL, or is NULL */
    char **files;
    gboolean assembly;
    unsigned topics;                 /* a bit per HlTopic; 0 for the default choice */
    gboolean callers;                /* a tree is bottom-up */
    const struct HlChanges *changes; /* for `diff`, whose analysis is the new build's; else NULL */
    HlPatch *changed;                /* show only what this touches; NULL for all */
    const char *root;                /* the first source root */
    /* Adds the chosen view's own member to the JSON report; NULL if it has none. */
    HlJsonMember *add_json;
    /* Tells the user what the output's format has no room for. */
    void (*say)(const char *format, ...) G_GNUC_PRINTF(1, 2);
} HlView;

typedef bool HlWriter(const HlAnalysis *analysis, const HlView *view, GString *out, GError **error);
