#include "ccff/read/gcc.h"

#include "ccff/base/demangle.h"

/* An entry also collects whatever the pass prints next without a place; this cuts that off. */
static const char *one_line(GString *message)
{
    char *text = message->str + strspn(message->str, " ");
    for (char *end = strchr(text, '\n'); end; end = strchr(end, '\n')) {
        char *next = end + 1;
        if (!hl_gcc_continues(text, (size_t)(end - text), next, strcspn(next, "\n"))) {
            *end = '\0';
            break;
        }
        next += strspn(next, " ");
        *end = ' ';
        memmove(end + 1, next, strlen(next) + 1);
    }
    return g_strchomp(text);
}

static HlGccMessage message_of(const HlGccEntry *entry)
{
    HlGccMessage message = {
        .kind = entry->kind, .text = one_line(entry->message), .internal = entry->depth > 0};
    if (entry->file->len)
        message.place = (HlPlace){NULL, hl_intern(entry->file->str), entry->line, entry->column};
    if (message.internal)
        return message;
    if (entry->symbol->len)
        message.symbol = hl_intern(entry->symbol->str + (*entry->symbol->str == '*'));
    /* A C++ symbol names the instance of a template; a Fortran one is not what the author wrote. */
    if (entry->declaration->len && !g_str_has_prefix(entry->symbol->str, "_Z"))
        message.function = hl_gcc_function_name(entry->declaration->str, entry->declaration->len);
    else
        message.function = hl_demangle(message.symbol);
    return message;
}

static void release_reason(HlGccRecord *record)
{
    if (record->reason.text)
        hl_gcc_verdicts_add(record->verdicts, &record->reason);
    record->reason.text = NULL;
}

/* A record has the reason before the failure, where the text has it after. */
static void add_failure(HlGccRecord *record, HlGccMessage message)
{
    bool verdict = hl_gcc_wording(message.kind, message.text, NULL)->part == HL_GCC_FAILED;
    if (verdict || record->unexplained) {
        hl_gcc_verdicts_add(record->verdicts, &message);
        record->unexplained = verdict && !record->reason.text;
        release_reason(record);
        return;
    }
    release_reason(record);
    message.text = hl_intern(message.text);
    record->reason = message;
}

/* Nearly all of a record is notes and straight-line analysis, which this turns away cheaply. */
static bool matters(const HlGccEntry *entry)
{
    if (entry->kind == HL_KIND_PASSED)
        return true;
    if (entry->kind == HL_KIND_MISSED)
        return entry->depth ? entry->vectorizer : entry->message->len > 0;
    return entry->vectorizer &&
           hl_gcc_wording(entry->kind, entry->message->str, NULL)->part > HL_GCC_PLAIN;
}

/* GCC moves the words out of the entry that ends an attempt. Most attempts are then summed up, but
 * of one that the overlap tests stop, only the scope's name is left. */
static void name_wordless_failure(HlGccRecord *record, const HlGccEntry *entry)
{
    if (record->wordless &&
        g_str_has_prefix(entry->message->str, "=== vect_prune_runtime_alias_test_list")) {
        HlGccMessage message = message_of(entry);
        message.kind = HL_KIND_MISSED;
        message.text = "failed in vect_prune_runtime_alias_test_list";
        hl_gcc_verdicts_add(record->verdicts, &message);
    }
    record->wordless = entry->kind == HL_KIND_MISSED && entry->vectorizer && !entry->message->len;
}

void hl_gcc_record_add(HlGccRecord *record, const HlGccEntry *entry)
{
    name_wordless_failure(record, entry);
    if (!matters(entry))
        return;
    HlGccMessage message = message_of(entry);
    if (entry->vectorizer && entry->kind == HL_KIND_MISSED && !message.internal) {
        add_failure(record, message);
        return;
    }
    release_reason(record);
    record->unexplained = false;
    hl_gcc_verdicts_add(record->verdicts, &message);
}

void hl_gcc_record_end(HlGccRecord *record)
{
    release_reason(record);
    hl_gcc_verdicts_end(record->verdicts);
}
