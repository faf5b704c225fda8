/* The body of a function or lambda in the form of a loop, so that it gets a tree as a loop does. */
#include "correlate/source/scan/c_lambdas.h"
#include "correlate/source/scan/fortran.h"

static HlLoopSyntax describe(HlSource *source, const HlSourceFunction *function, uint32_t line)
{
    const GArray *tokens = hl_source_syntax(source)->tokens;
    const HlLanguage language = hl_source_language(source);
    const HlTokenRange whole = hl_function_syntax(function)->body;
    const HlLambda lambda =
        language == HL_LANGUAGE_CXX ? hl_lambda_around(tokens, whole, line, 0) : (HlLambda){0};
    const HlTokenRange body = language == HL_LANGUAGE_FORTRAN
                                  ? hl_fortran_executable_part(tokens, whole)
                              : lambda.start ? lambda.body
                                             : whole;
    return (HlLoopSyntax){
        .loop = {.kind = HL_SOURCE_FUNCTION,
                 .line = hl_token(tokens, body.begin)->line,
                 .first_line = lambda.start ? lambda.start->line : function->first_line,
                 .end_line =
                     lambda.start ? hl_token(tokens, body.end - 1)->line : function->end_line,
                 .function = function},
        .keyword = body.begin,
        .whole = body,
        .body = body};
}

const HlSourceLoop *hl_source_body_at(HlSource *source, uint32_t line)
{
    static GMutex lock;
    const HlSourceFunction *function = hl_source_function_at(source, line);
    if (!function)
        return NULL;
    const HlLoopSyntax body = describe(source, function, line);
    GPtrArray *bodies = hl_source_scanned(source)->bodies;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    HL_EACH (const HlLoopSyntax, known, bodies)
        if (known->keyword == body.keyword)
            return &known->loop;
    g_ptr_array_add(bodies, g_memdup2(&body, sizeof body));
    return bodies->pdata[bodies->len - 1];
}
