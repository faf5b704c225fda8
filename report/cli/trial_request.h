/* What `try` and `tune` share: their options, the choice of loops, and the scratch directory. */
#pragma once

#include "correlate/trial/trial.h"
#include "report/cli/session.h"

typedef struct {
    char **loops;
    char *patch, *check, *metric;
    HlPattern *regex; /* of the metric */
    int jobs, rounds;
    double time_limit, tolerance;
} HlTrialRequest;

void hl_trial_request_clear(HlTrialRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlTrialRequest, hl_trial_request_clear)

/* As hl_session_parse, and checks the values. `own` must set `patch`. */
bool hl_trial_request_parse(HlTrialRequest *request, HlSession *session, const HlCommand *command,
                            const GOptionEntry *own, int argc, char **argv);

/* Adds the loops that --loop names or else, of those that `fits`, the `most` hottest. Returns false
 * after saying what was wrong. */
bool hl_trial_request_choose(const HlTrialRequest *request, const HlSession *session,
                             bool (*fits)(const HlLoop *), unsigned most, GPtrArray *chosen);

/* Adds DIR/compile_commands.json, if there is one. */
void hl_databases_add(GPtrArray *databases, const char *dir);

/* Adds the databases beside the loops and the sources. `command` may be NULL. */
HlTrialOptions hl_trial_options(const HlTrialRequest *request, const HlSession *session,
                                const GPtrArray *loops, GPtrArray *databases, HlJobRunner *runner,
                                const char *command);
