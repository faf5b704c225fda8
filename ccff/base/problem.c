#include "ccff/base/problem.h"

struct HlProblems {
    GMutex lock;
    GPtrArray *list;
    GHashTable *messages;
};

HlProblems *hl_problems_new(void)
{
    HlProblems *problems = g_new0(HlProblems, 1);
    g_mutex_init(&problems->lock);
    problems->list = g_ptr_array_new_with_free_func(g_free);
    problems->messages = g_hash_table_new(NULL, NULL);
    return problems;
}

void hl_problems_free(HlProblems *problems)
{
    if (!problems)
        return;
    g_mutex_clear(&problems->lock);
    g_ptr_array_unref(problems->list);
    g_hash_table_unref(problems->messages);
    g_free(problems);
}

void hl_problem(HlProblems *problems, HlProblemCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const HlProblem problem = {code, hl_intern(text)};
    g_mutex_lock(&problems->lock);
    if (g_hash_table_add(problems->messages, (void *)problem.message))
        g_ptr_array_add(problems->list, g_memdup2(&problem, sizeof problem));
    g_mutex_unlock(&problems->lock);
}

void hl_problem_from_error(HlProblems *problems, const char *input, const GError *error)
{
    const bool cut = g_error_matches(error, HL_ERROR, HL_ERROR_TRUNCATED);
    hl_problem(problems, cut ? HL_PROBLEM_TRUNCATED_INPUT : HL_PROBLEM_UNREADABLE_INPUT, "%s: %s",
               input, error->message);
}

static int compare_problems(const void *left, const void *right)
{
    const HlProblem *a = left, *b = right;
    return HL_COMPARE(a->code, b->code) ?: g_strcmp0(a->message, b->message);
}

const GPtrArray *hl_problems_sorted(HlProblems *problems)
{
    hl_sort(problems->list, compare_problems);
    return problems->list;
}

const char *hl_problem_code_name(HlProblemCode code)
{
    static const char *const names[] = {
        [HL_PROBLEM_UNREADABLE_INPUT] = "unreadable-input",
        [HL_PROBLEM_TRUNCATED_INPUT] = "truncated-input",
        [HL_PROBLEM_BINARY_MISSING] = "binary-missing",
        [HL_PROBLEM_BUILD_ID_MISMATCH] = "build-id-mismatch",
        [HL_PROBLEM_NO_DEBUG_INFO] = "no-debug-info",
        [HL_PROBLEM_NO_FEEDBACK] = "no-feedback",
        [HL_PROBLEM_SOURCE_MISSING] = "source-missing",
        [HL_PROBLEM_SOURCE_CHANGED] = "source-changed",
        [HL_PROBLEM_AMBIGUOUS_PATH] = "ambiguous-path",
        [HL_PROBLEM_FEW_SAMPLES] = "few-samples",
        [HL_PROBLEM_LOST_SAMPLES] = "lost-samples",
        [HL_PROBLEM_MISSED_TIME] = "missed-time",
        [HL_PROBLEM_THROTTLED] = "throttled",
        [HL_PROBLEM_MULTIPLEXED] = "multiplexed",
        [HL_PROBLEM_SHORT_STACKS] = "short-stacks",
        [HL_PROBLEM_MISSING_RANK] = "missing-rank",
        [HL_PROBLEM_NOT_OPTIMIZED] = "not-optimized",
        [HL_PROBLEM_CANNOT_SAMPLE] = "cannot-sample",
    };
    return names[code];
}
