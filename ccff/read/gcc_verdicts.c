#include "ccff/read/gcc.h"

#include "ccff/base/collections.h"

/* How one attempt at a loop failed. GCC retries at each vector width, and reports only the last. */
typedef struct {
    HlPlace loop;                /* zero if not said */
    HlPlace place;               /* of the reason */
    const char *text;            /* NULL if not known */
    const HlGccWording *wording; /* of `text` */
    bool summary;                /* `text` only sums up words that a record lost */
} Attempt;

/* What the internal messages have said about the loop whose verdict is yet to come. */
typedef struct {
    Attempt first, last;
    bool failed_once;
    HlPlace in_order_loop;
    const char *in_order;
} Analysis;

typedef struct {
    const HlGccWording *wording;
    HlGccCall call;
} Named;

struct HlGccVerdicts {
    HlMemo *named; /* Named, by a message's text */
    HlRemarks *remarks;
    Analysis analysis;
    /* The latest internal message, if it can be an attempt's reason. Most are not, so it is
     * interned only when one ends. */
    GString *candidate;
    const HlGccWording *candidate_wording;
    HlPlace candidate_place;
    /* Held until the next messages have had their say; each has no message if there is none. */
    HlRemark verdict, epilogue;
    /* Whether the input marked the analysis: of the next verdict, and of the held one. */
    bool next_marked, marked;
};

static bool same_place(HlPlace a, HlPlace b)
{
    return a.file == b.file && a.line == b.line && a.column == b.column;
}

static HlRemark remark_of(HlGccVerdicts *self, const HlGccMessage *message,
                          const HlGccWording *wording)
{
    Named *named = hl_memo_at(self->named, message->text, strlen(message->text));
    if (named->wording != wording)
        *named = (Named){wording, hl_gcc_name_call(wording->topic, message->text)};
    return (HlRemark){
        .place = message->place,
        .function = message->function ?: named->call.caller,
        .symbol = message->symbol,
        .message = named->call.message,
        .callee = named->call.callee,
        .compiler = HL_COMPILER_GCC,
        .kind = message->kind,
        .topic = wording->topic,
        .suggests = wording->suggests,
    };
}

static void add_reason(HlGccVerdicts *self, const HlGccMessage *message,
                       const HlGccWording *wording, unsigned flags)
{
    HlRemark reason = remark_of(self, message, wording);
    reason.role = HL_ROLE_REASON;
    reason.topic = HL_TOPIC_VECTORIZE;
    reason.flags = flags;
    reason.loop = self->verdict.place;
    reason.function = self->verdict.function;
    reason.symbol = self->verdict.symbol;
    if (!reason.place.file)
        reason.place = reason.loop;
    hl_remarks_add(self->remarks, &reason);
}

static void release(HlGccVerdicts *self, HlRemark *held)
{
    if (held->message)
        hl_remarks_add(self->remarks, held);
    *held = (HlRemark){0};
}

static void close_verdict(HlGccVerdicts *self)
{
    release(self, &self->verdict);
    release(self, &self->epilogue);
}

static void open_verdict(HlGccVerdicts *self, HlRemark verdict, HlRole role)
{
    close_verdict(self);
    verdict.role = role;
    verdict.loop = verdict.place;
    self->verdict = verdict;
    self->marked = self->next_marked;
    self->next_marked = false;
}

static void clear_candidate(HlGccVerdicts *self)
{
    self->candidate_wording = NULL;
    self->candidate_place = (HlPlace){0};
}

static void forget_analysis(HlGccVerdicts *self)
{
    self->analysis = (Analysis){0};
    clear_candidate(self);
}

/* ---- Attempts ---- */

static void end_attempt(HlGccVerdicts *self, Attempt attempt)
{
    Analysis *analysis = &self->analysis;
    HlPlace known = analysis->first.loop;
    bool other_loop = known.file && attempt.loop.file && !same_place(known, attempt.loop);
    if (!analysis->failed_once || other_loop)
        analysis->first = attempt;
    else if (!known.file)
        analysis->first.loop = attempt.loop;
    if (attempt.text)
        analysis->last = attempt;
    analysis->failed_once = true;
    clear_candidate(self);
}

/* The attempt that `message` ends, with the reason that was given just before it. */
static Attempt attempt_before(const HlGccVerdicts *self, const HlGccMessage *message,
                              const HlGccWording *wording)
{
    Attempt attempt = {.loop = message->place, .place = self->candidate_place};
    if (self->candidate_wording) {
        attempt.text = hl_intern(self->candidate->str);
        attempt.wording = self->candidate_wording;
    } else if (wording->part == HL_GCC_SUMMARY) {
        attempt.text = hl_intern(message->text);
        attempt.wording = wording;
        attempt.summary = true;
    }
    return attempt;
}

static void follow_analysis(HlGccVerdicts *self, const HlGccMessage *message,
                            const HlGccWording *wording)
{
    switch (wording->part) {
    case HL_GCC_IN_ORDER:
        self->analysis.in_order = hl_intern(message->text);
        self->analysis.in_order_loop = message->place;
        break;
    case HL_GCC_REASON:
        g_string_assign(self->candidate, message->text);
        self->candidate_wording = wording;
        self->candidate_place = message->place;
        break;
    case HL_GCC_FATAL:
        end_attempt(self, (Attempt){.place = message->place,
                                    .text = hl_intern(message->text),
                                    .wording = wording});
        break;
    case HL_GCC_SUMMARY:
    case HL_GCC_ATTEMPT_END:
        end_attempt(self, attempt_before(self, message, wording));
        break;
    case HL_GCC_RESTART:
        break;
    default:
        if (*message->text && message->kind == HL_KIND_MISSED)
            clear_candidate(self);
        else if (!*message->text && !self->candidate_wording)
            self->candidate_place = message->place;
    }
}

/* Whether the reason that GCC reports is the one that stopped its first attempt, too. */
static bool repeats_first(const Analysis *analysis, const HlGccMessage *reason,
                          const HlGccWording *wording)
{
    const Attempt *first = &analysis->first;
    if (!first->summary)
        return g_str_equal(first->text, reason->text);
    return first->text == analysis->last.text && same_place(first->place, analysis->last.place) &&
           wording->suggests;
}

static void explain_failure(HlGccVerdicts *self, const HlGccMessage *reason,
                            const HlGccWording *wording)
{
    const Attempt *first = &self->analysis.first;
    bool known = first->text && (!first->loop.file || same_place(first->loop, self->verdict.place));
    bool repeated = known && repeats_first(&self->analysis, reason, wording);
    if (known && !repeated) {
        HlGccMessage message = {.kind = HL_KIND_MISSED, .place = first->place, .text = first->text};
        add_reason(self, &message, first->wording, HL_REMARK_FIRST_ATTEMPT);
    }
    add_reason(self, reason, wording, repeated ? HL_REMARK_FIRST_ATTEMPT : 0);
    close_verdict(self);
}

/* ---- Successes ---- */

/* An epilogue is reported like its body and right after it. Where analyses are not marked, only its
 * narrower vectors tell it from another copy of the loop. A width of 0 is a scalable one. */
static bool is_epilogue(const HlGccVerdicts *self, const HlRemark *remark)
{
    if (self->verdict.role != HL_ROLE_VECTORIZED || !same_place(self->verdict.place, remark->place))
        return false;
    uint32_t before = (self->epilogue.message ? &self->epilogue : &self->verdict)->vector_bits;
    return self->marked || (remark->vector_bits && remark->vector_bits < before);
}

static void add_vectorized(HlGccVerdicts *self, HlRemark remark, uint32_t bytes)
{
    remark.vector_bits = MIN(bytes, UINT32_MAX / 8) * 8;
    if (is_epilogue(self, &remark)) {
        release(self, &self->epilogue);
        self->epilogue = remark;
        return;
    }
    open_verdict(self, remark, HL_ROLE_VECTORIZED);
    const Analysis *analysis = &self->analysis;
    if (analysis->in_order && same_place(analysis->in_order_loop, remark.place)) {
        HlGccMessage note = {
            .kind = HL_KIND_ANALYSIS, .place = remark.place, .text = analysis->in_order};
        self->verdict.flags |= HL_REMARK_IN_ORDER;
        add_reason(self, &note, hl_gcc_wording(note.kind, note.text, NULL), HL_REMARK_IN_ORDER);
    }
}

static void add_versioning(HlGccVerdicts *self, const HlGccMessage *message,
                           const HlGccWording *wording)
{
    /* Only a body is versioned, so what looked like an epilogue was a narrower copy. */
    if (self->epilogue.message) {
        HlRemark copy = self->epilogue;
        self->epilogue = (HlRemark){0};
        open_verdict(self, copy, HL_ROLE_VECTORIZED);
    }
    unsigned flags = wording->part == HL_GCC_VERSIONED_FOR_ALIASING ? HL_REMARK_VERSIONED : 0;
    self->verdict.flags |= flags;
    add_reason(self, message, wording, flags);
}

static void add_inside_vectorized(HlGccVerdicts *self, HlRemark remark)
{
    self->verdict.role = HL_ROLE_NOTE;
    self->verdict.loop = (HlPlace){0};
    open_verdict(self, remark, HL_ROLE_VECTORIZED);
}

/* ---- The stream ---- */

static void add_note(HlGccVerdicts *self, const HlGccMessage *message, const HlGccWording *wording)
{
    HlRemark note = remark_of(self, message, wording);
    /* Other passes borrow the vectorizer's reasons for code that may be in no loop. */
    if (note.kind == HL_KIND_MISSED)
        note.suggests = 0;
    hl_remarks_add(self->remarks, &note);
}

static bool explains_failure(const HlGccVerdicts *self, const HlGccMessage *message,
                             const HlGccWording *wording)
{
    return self->verdict.role == HL_ROLE_NOT_VECTORIZED && message->kind == HL_KIND_MISSED &&
           (wording->part != HL_GCC_PLAIN || wording->topic == HL_TOPIC_MEMORY);
}

static bool is_versioning(const HlGccVerdicts *self, const HlGccWording *wording)
{
    return self->verdict.role == HL_ROLE_VECTORIZED &&
           (wording->part == HL_GCC_VERSIONED_FOR_ALIASING ||
            wording->part == HL_GCC_VERSIONED_FOR_ALIGNMENT);
}

/* A message that GCC shows without -internals. */
static void add_shown(HlGccVerdicts *self, const HlGccMessage *message, const HlGccWording *wording,
                      const HlMatch *match)
{
    if (wording->part == HL_GCC_FAILED) {
        open_verdict(self, remark_of(self, message, wording), HL_ROLE_NOT_VECTORIZED);
        return;
    }
    if (wording->part == HL_GCC_VECTORIZED) {
        add_vectorized(self, remark_of(self, message, wording), hl_span_number(match->group[1]));
    } else if (wording->part == HL_GCC_INSIDE_VECTORIZED &&
               self->verdict.role == HL_ROLE_NOT_VECTORIZED) {
        add_inside_vectorized(self, remark_of(self, message, wording));
    } else if (is_versioning(self, wording)) {
        add_versioning(self, message, wording);
    } else if (explains_failure(self, message, wording)) {
        explain_failure(self, message, wording);
    } else {
        /* Another pass has the word, so no epilogue follows. */
        if (message->kind == HL_KIND_PASSED)
            close_verdict(self);
        add_note(self, message, wording);
    }
    forget_analysis(self);
}

void hl_gcc_verdicts_add(HlGccVerdicts *verdicts, const HlGccMessage *message)
{
    HlMatch match;
    const HlGccWording *wording = hl_gcc_wording(message->kind, message->text, &match);
    /* The inliner indents its own messages, and every success is shown. */
    bool internal =
        message->internal && message->kind == HL_KIND_MISSED && wording->topic != HL_TOPIC_INLINE;
    if (wording->part == HL_GCC_ANALYSIS) {
        verdicts->next_marked = true;
        close_verdict(verdicts);
    } else if (internal || (message->internal && message->kind == HL_KIND_ANALYSIS)) {
        follow_analysis(verdicts, message, wording);
    } else if (message->kind == HL_KIND_ANALYSIS) {
        /* Such as the count that closes a function. */
        close_verdict(verdicts);
        forget_analysis(verdicts);
    } else if (*message->text) {
        add_shown(verdicts, message, wording, &match);
    }
}

HlGccVerdicts *hl_gcc_verdicts_new(HlRemarks *remarks)
{
    HlGccVerdicts *verdicts = g_new0(HlGccVerdicts, 1);
    verdicts->remarks = remarks;
    verdicts->named = hl_memo_new(sizeof(Named));
    verdicts->candidate = g_string_new(NULL);
    return verdicts;
}

void hl_gcc_verdicts_end(HlGccVerdicts *verdicts)
{
    close_verdict(verdicts);
    g_string_free(verdicts->candidate, true);
    hl_memo_free(verdicts->named);
    g_free(verdicts);
}
