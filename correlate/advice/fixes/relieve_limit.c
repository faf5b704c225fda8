/* For each limit, what is left to the user where no other fix addresses it. */
#include "ccff/base/collections.h"
#include "correlate/advice/call_time.h"
#include "correlate/advice/execution.h"
#include "correlate/advice/fixes/manual_divisions.h"
#include "correlate/advice/fixes/manual_layout.h"
#include "correlate/advice/gain.h"
#include "correlate/advice/prospects.h"
#include "correlate/source/patterns/body.h"

#define MOSTLY_WAITS 0.75 /* of a loop's time */
#define HUGE_PAGES                                                                                \
    "run with GLIBC_TUNABLES=glibc.malloc.hugetlb=1, so that glibc 2.35 or later allocates huge " \
    "pages; for a static array, call madvise(MADV_HUGEPAGE)"

static void advise(const HlProposal *p, const char *id, const char *words)
{
    hl_propose_rewrite(p, id, "%s", words)->gains_alone = true;
}

static bool has_fix(const HlProposal *p, bool must_gain_alone)
{
    HL_EACH (const HlFix, fix, p->fixes)
        if (must_gain_alone
                ? fix->gains_alone || fix->replaces_loop
                : fix->safety != HL_SAFETY_REWRITE || fix->gains_alone || fix->replaces_loop)
            return true;
    return false;
}

/* Returns whether the loop walks records and uses at most half of each. */
static bool split_struct(const HlProposal *p)
{
    const GArray *accesses = p->e->loop->measurement.accesses;
    const HlAccess *widest = NULL;
    HL_EACH_IN (const HlAccess, access, accesses)
        if (access->member && access->has_stride &&
            (!widest || ABS(access->stride) > ABS(widest->stride)))
            widest = access;
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL);
    uint64_t used = 0;
    HL_EACH_IN (const HlAccess, access, accesses)
        if (widest && access->member && access->record == widest->record &&
            access->stride == widest->stride && !g_ptr_array_find(members, access->member, NULL)) {
            g_ptr_array_add(members, (void *)access->member);
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", access->member);
            used += access->size ?: sizeof(double);
        }
    if (!widest || 2 * used > (uint64_t)ABS(widest->stride))
        return false;
    advise(p, "split-struct",
           hl_intern_printf(
               "keep %s in %s, apart from the rest of %s: the loop uses %" G_GUINT64_FORMAT
               " of every %" G_GINT64_FORMAT " bytes that it steps over",
               list->str, members->len > 1 ? "arrays of their own" : "an array of its own",
               widest->record ?: "the record", used, ABS(widest->stride)));
    return true;
}

/* Of the access that is waited for; 0 if it has none. */
static int64_t subject_stride(const HlMeasurement *m)
{
    HL_EACH_IN (const HlAccess, access, m->accesses)
        if (access->text == m->subject && access->has_stride)
            return ABS(access->stride);
    return 0;
}

static void strided(const HlProposal *p, const char *subject)
{
    enum {
        CACHE_WAY = 4096 /* bytes, after which addresses fall into the same set again */
    };
    const HlEvidence *e = p->e;
    if (hl_proposal_has(p, " fuse-passes avoid-copy ") ||
        hl_advise_on_fixed_layout(p, e->loop->measurement.subject))
        return;
    const int64_t stride = subject_stride(&e->loop->measurement);
    const char *pad = stride && stride % CACHE_WAY == 0
                          ? "pad each row by 64 bytes, as at this step all share one set of the "
                            "cache; or "
                          : "";
    /* An inner loop that was unrolled takes a piece of each row already, as intrinsics do. */
    const bool takes_pieces =
        e->loop->compiled.ran == HL_RAN_VECTOR && !e->machine->form.gathers &&
        (!e->loop->source || e->loop->source->has_inner || HL_SOURCE_FACT(e, INTRINSIC));
    if (!*pad && !takes_pieces && hl_evidence_crosswise_access(e))
        hl_advise_on_column(p, hl_evidence_crosswise_access(e));
    else
        advise(p, "layout",
               hl_intern_printf(
                   takes_pieces
                       ? "%sstore the array of %s block by block, or prefetch the next block"
                       : "%schange the layout so that %s is consecutive, or take several "
                         "neighbouring columns in each pass",
                   pad, subject));
}

/* With so short a body, the processor itself runs far enough ahead for data in the last cache. */
static bool overlaps_misses(const HlEvidence *e)
{
    enum {
        SHORT_BODY = 20 /* instructions */
    };
    const HlMeasurement *m = &e->loop->measurement;
    return e->scalar && e->scalar->loop->size <= SHORT_BODY && e->scalar->loop->blocks->len == 1 &&
           m->stall != HL_STALL_DEPENDENT && m->bytes &&
           m->bytes <= m->caches.sizes[HL_CACHE_LEVELS - 1];
}

static void scattered(const HlProposal *p, const char *subject)
{
    const HlEvidence *e = p->e;
    enum {
        FEWEST_PREFETCHED = 16 /* iterations, for there to be one far enough ahead */
    };
    const HlTrips trips = e->loop->measurement.trips;
    const HlSourceFacts *facts = e->source_facts;
    const char *together =
        subject_stride(&e->loop->measurement) ? NULL : hl_arrays_gathered_with(e, subject);
    if (together) {
        advise(p, "reorder-data",
               hl_intern_printf("%s miss the cache one by one: keep them side by side, in one "
                                "array of records, so that they share a cache line",
                                together));
    } else if (hl_proposal_has(p, " prefetch-stream ")) {
        advise(p, "reorder-data",
               "store the data in a smaller type or, if the walks lie apart, in their order");
    } else if (subject_stride(&e->loop->measurement) || hl_starts_short_walks(e)) {
        advise(p, "reorder-data",
               hl_intern_printf(
                   "each short walk along %s starts with a cache miss: prefetch the "
                   "start of the walk after next in the loop around it; or store the data "
                   "in a smaller type or, if the walks lie apart, in their order",
                   subject));
    } else if (strstr(subject, "][") && facts && !HL_SOURCE_FACT(e, INDIRECT)) {
        if (hl_proposal_has(p, " sweep "))
            return;
        if (hl_evidence_crosswise_access(e))
            hl_advise_on_column(p, hl_evidence_crosswise_access(e));
        else
            advise(
                p, "layout",
                hl_intern_printf(
                    "keep the rows of %s in one block and compute the subscript, with this loop's "
                    "index last if you can",
                    subject));
    } else if (facts && !facts->counted && e->loop->source->kind != HL_SOURCE_RANGE_FOR) {
        /* The next address is not known in time for a prefetch, nor is the order free. */
        advise(p, "reorder-data",
               hl_intern_printf("%s misses the cache: make fewer such accesses, or keep what they "
                                "read close together, in fewer bytes",
                                subject));
    } else {
        advise(p, "reorder-data",
               hl_intern_printf(
                   "make the accesses to %s hit the cache: %svisit the places in sorted order, or "
                   "shrink the elements",
                   subject,
                   hl_proposal_has(p, " prefetch ") || overlaps_misses(e) ||
                           (trips.median && trips.median < FEWEST_PREFETCHED)
                       ? ""
                       : "prefetch them some iterations ahead, "));
    }
}

/* As a bisection or a walk down a heap does, or any loop whose source is not at hand. */
static bool may_halve(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *node = g_array_index(body->parts, HlOccurrence, i).node;
        if (hl_word_among(node->text, " / >> /= >>= * << ") &&
            hl_node_is_scalar(node, HL_BASE_INTEGER))
            return true;
    }
    return !body;
}

/* Far beyond the caches, each access misses the table of pages too. */
static void larger_pages(const HlProposal *p)
{
    enum {
        MANY_PAGES = 256 << 20 /* bytes */
    };
    const HlMeasurement *m = &p->e->loop->measurement;
    if (m->bytes < MANY_PAGES)
        return;
    advise(p, "huge-pages",
           "nearly every access is to another page: unless this system always uses huge "
           "pages, " HUGE_PAGES);
    /* Another order of the links gains nothing where it is not they that are waited for. */
    if (m->stall != HL_STALL_DEPENDENT && hl_proposal_has(p, " shorten-chain "))
        hl_proposal_lead(p);
}

static void memory(const HlProposal *p)
{
    const HlMeasurement *m = &p->e->loop->measurement;
    const char *subject = m->subject ?: "the data";
    if (split_struct(p) || (m->stall == HL_STALL_STRIDE && has_fix(p, true)))
        return;
    const bool is_indexed = m->stall == HL_STALL_DEPENDENT && !HL_MACHINE_FACT(p->e, POINTER_CHASE);
    if (m->stall == HL_STALL_STREAM && !has_fix(p, true))
        advise(
            p, "fuse-passes",
            "move fewer bytes: do the work of the loops before and after it in the same pass, or "
            "on one block that fits the cache at a time; or store the data in a smaller type");
    else if (m->stall == HL_STALL_STRIDE)
        strided(p, subject);
    else if (is_indexed && may_halve(p->e))
        advise(
            p, "search-layout",
            "each step waits for a cache miss: prefetch both places where the next step may look, "
            "start from a small table of ranges, or search a dense array of the keys alone");
    else if (m->stall == HL_STALL_DEPENDENT && !is_indexed &&
             !hl_proposal_has(p, " shorten-chain use-array keep-end "))
        advise(p, "shorten-chain",
               "each step waits for a cache miss: keep the elements in the order of the walk, or "
               "walk several chains in turn");
    else if (is_indexed || (m->stall == HL_STALL_SCATTERED && !hl_proposal_has(p, " interchange ")))
        scattered(p, subject);
    if (m->stall != HL_STALL_STREAM)
        larger_pages(p);
}

/* Whether its body is a few statements, which could all be done in each iteration. */
static bool is_simple(const HlEvidence *e)
{
    enum {
        MOST_BLOCKS = 12
    };
    const HlLoopTime *time = &e->loop->time;
    return !e->scalar ||
           (10 * time->self.weight > 9 * time->own.weight && !hl_evidence_inner_loop(e) &&
            e->scalar->loop->blocks->len <= MOST_BLOCKS);
}

/* The counter of the loop around it, if each of its iterations starts the chain anew; else NULL. */
static const char *restarting_counter(const HlEvidence *e, const HlSourceFact *carried)
{
    const HlBody *own = carried && !strpbrk(carried->name, "[(") ? hl_evidence_body(e) : NULL;
    g_autoptr(HlBody) around = own ? hl_body_around(own, e->loop->source->parent) : NULL;
    if (!around || !around->header.counter || around->has_effects)
        return NULL;
    HL_EACH (const HlNode, store, own->stores)
        if (!store->variable)
            return NULL;
    HL_EACH_IN (const HlOccurrence, part, around->parts)
        if (part->node->variable && hl_body_is_named(around, part->node, carried->name))
            return part->is_store && !part->in_inner_loop && !part->is_conditional &&
                           hl_node_is_assignment(part->parent) &&
                           !hl_node_names(hl_child(part->parent, 1), part->node->variable)
                       ? around->header.counter->name
                       : NULL;
    return NULL;
}

static void keep_in_local(const HlProposal *p, const HlSourceFact *carried)
{
    advise(p, "keep-in-local",
           hl_intern_printf(
               "each iteration waits for %s to be stored and loaded again: keep it in a local, "
               "and let it enter the formula last, after all other terms are combined",
               carried->name));
}

static void latency(const HlProposal *p)
{
    if (has_fix(p, false) || hl_proposal_has(p, " shorten-chain use-array keep-end "))
        return;
    if (p->e->loop->measurement.stall == HL_STALL_FORWARDING) {
        advise(p, "keep-in-local",
               "keep what was just stored in a local, and use that in place of loading it again");
        return;
    }
    /* The chain of intrinsics need be no reduction. */
    const bool is_compiled = p->e->loop->compiled.ran == HL_RAN_VECTOR;
    if (is_compiled && p->e->loop->verdict.says != HL_SAYS_VECTORIZED && p->e->source_facts &&
        !HL_SOURCE_FACT(p->e, REDUCTION)) {
        advise(p, "several-chains",
               "each pass waits for a result of the one before: if that is a plain sum or maximum, "
               "keep four partial "
               "results; else work on two independent sequences in one loop, or take operations "
               "off the chain");
        return;
    }
    if (is_compiled || hl_proposal_has(p, " longer-loop ") ||
        (hl_proposal_blocker(p, HL_CAUSE_FP_REDUCTION) &&
         !hl_proposal_blocker(p, HL_CAUSE_RECURRENCE))) {
        advise(
            p, "several-chains",
            "keep four partial results in place of one, and combine them after the loop, so that "
            "their operations overlap; a sum of reals then rounds otherwise");
        return;
    }
    if (hl_fewer_remainders(p->e)) {
        advise(p, "cheaper-remainder", hl_fewer_remainders(p->e));
        return;
    }
    /* Steps that branch on their data cannot be run side by side. */
    if (!is_simple(p->e) && hl_proposal_has(p, " leave "))
        return;
    const HlSourceFact *carried = HL_SOURCE_FACT(p->e, RECURRENCE);
    const char *counter = restarting_counter(p->e, carried);
    if (counter) {
        advise(p, "several-chains",
               hl_intern_printf("%s starts anew for each %s: if those are independent, take two to "
                                "four values of %s in this loop, each with variables of its own%s",
                                carried->name, counter, counter,
                                p->e->source_facts->counted && !HL_SOURCE_FACT(p->e, EARLY_EXIT)
                                    ? ""
                                    : ", until all have ended"));
        return;
    }
    if (carried && carried->amount == 1 && hl_evidence_reloads_last_store(p->e)) {
        keep_in_local(p, carried);
        return;
    }
    advise(p, "several-chains",
           "it cannot vectorize as written, but the processor is mostly idle: work "
           "on two to four independent sequences in one loop, or take operations off the chain");
}

/* Whether the mispredicted test decides on a call, which no choice of a value can stand for. */
static bool guards_call(const HlEvidence *e)
{
    const HlBody *body = hl_evidence_body(e);
    for (guint i = 0; body && i < body->parts->len; i++) {
        const HlNode *branch = g_array_index(body->parts, HlOccurrence, i).node;
        if (branch->kind != HL_NODE_IF ||
            !hl_body_spans_line(body, hl_child(branch, 0), e->loop->measurement.site.line))
            continue;
        HL_EACH_MACHINE_FACT (call, e, CALL)
            if (hl_body_spans_line(body, branch, hl_evidence_site(e, NULL, call).line) &&
                hl_execution_of(e, call, (HlSite){0}) != HL_NEVER_EXECUTED)
                return true;
    }
    return false;
}

static void branch(const HlProposal *p)
{
    const bool is_limit = p->e->loop->measurement.limit == HL_LIMIT_BRANCH;
    bool is_addressed = hl_proposal_has(p, " select ");
    /* Inlining a call, or dropping a check, leaves the branch as it is. */
    HL_EACH (const HlFix, fix, p->fixes)
        is_addressed |=
            (fix->safety != HL_SAFETY_REWRITE || fix->gains_alone || fix->replaces_loop) &&
            !(is_limit && (hl_fix_inlines(fix) || g_str_equal(fix->id, "no-assert")));
    if (is_addressed || !(is_limit || is_simple(p->e)))
        return;
    if (guards_call(p->e) && p->e->source_facts->counted)
        advise(
            p, "filter-first",
            "the branch decides on a call: first mark the elements that pass, in a bit mask or a "
            "list, without a branch, and then walk only those");
    else
        advise(p, "branch-free",
               hl_intern_printf(
                   "do without the branch: compute both sides, and multiply by the test's outcome, "
                   "or look the result up in a table, as %s may become a branch again%s",
                   p->e->language == HL_LANGUAGE_FORTRAN ? "merge()" : "?:",
                   hl_proposal_blocker(p, HL_CAUSE_RECURRENCE)
                       ? ""
                       : "; or sort the data by the test first"));
    /* Another layout of the same walk, or a cheaper division, would be mispredicted as often. */
    if (is_limit && hl_proposal_has(p, " shorten-chain use-array avoid-division "))
        hl_proposal_lead(p);
}

static void throughput(const HlProposal *p)
{
    const char *fewer = has_fix(p, false) ? NULL : hl_fewer_remainders(p->e);
    if (fewer && hl_loop_is_scalar(p->e->loop) && p->e->loop->time.own.samples)
        advise(p, "cheaper-remainder", fewer);
}

static void unknown(const HlProposal *p)
{
    enum {
        LONG_RUN = 32 /* iterations, whose chain no longer overlaps with the next entry's */
    };
    const HlMeasurement *m = &p->e->loop->measurement;
    if (m->stall == HL_STALL_MISPREDICTION && hl_proposal_has(p, " leave "))
        branch(p);
    else if (m->stall == HL_STALL_SCATTERED && hl_proposal_has(p, " leave count-first ") &&
             subject_stride(m))
        scattered(p, m->subject);
    else if (m->stall == HL_STALL_SCATTERED && p->e->loop->compiled.ran == HL_RAN_VECTOR &&
             (!p->fixes->len || m->waiting > MOSTLY_WAITS))
        /* It goes before wider vectors, which would wait as long. */
        hl_propose_rewrite(
            p, "reorder-data",
            "its loads wait, as each walk starts at a new place: let the caller prefetch all "
            "cache lines of the next walk, or store the data in a smaller type")
            ->replaces_loop = true;
    else if (!m->stall && hl_proposal_has(p, " leave ") && HL_SOURCE_FACT(p->e, RECURRENCE) &&
             m->chain_cycles > 3 * m->issue_cycles && m->trips.median >= LONG_RUN &&
             is_simple(p->e))
        latency(p);
    else if (!m->stall && hl_waits_for_own_element(p->e))
        keep_in_local(p, HL_SOURCE_FACT(p->e, RECURRENCE));
    else if (!m->stall)
        throughput(p);
}

static void divide(const HlProposal *p)
{
    if (has_fix(p, false) || hl_proposal_has(p, " avoid-division "))
        return;
    const HlMeasurement *m = &p->e->loop->measurement;
    /* So few divisions are waited for, and do not fill the divider. */
    if (m->trips.median && m->trips.high <= 4 && p->e->source_facts && !p->e->source_facts->trips &&
        hl_count_is_steady(p->e)) {
        advise(p, "longer-loop",
               "it is too short for its divisions to overlap: make its count a compile-time "
               "constant, so that it is unrolled into the loop around it");
        return;
    }
    const HlSourceFact *carried = HL_SOURCE_FACT(p->e, RECURRENCE);
    const bool is_chained = carried && m->chain_cycles > 1.2 * m->issue_cycles && is_simple(p->e);
    /* A reciprocal would only lengthen the chain. */
    const char *fewer =
        is_chained && !HL_MACHINE_FACT(p->e, NO_VECTOR_FORM) ? NULL : hl_fewer_divisions(p->e);
    if (fewer)
        advise(p, "avoid-division", fewer);
    else if (is_chained)
        advise(p, "several-chains",
               hl_intern_printf("each division waits for %s from the one before: work on two to "
                                "four independent sequences in one loop, so that theirs overlap",
                                carried->name));
    else
        advise(p, "avoid-division", hl_cheaper_divisions(p->e));
}

/* As in s = log_add(s, x[i]), or s = log(exp(s) + exp(x[i])). */
static bool sums_logarithms(const HlEvidence *e, const HlSourceFact *carried, const char *names)
{
    const HlBody *body = strstr(names, "log") && strstr(names, "exp") ? hl_evidence_body(e) : NULL;
    for (guint i = 0; body && i < body->stores->len; i++) {
        const HlNode *store = body->stores->pdata[i], *statement = hl_body_parent(body, store),
                     *value = hl_child(statement, 1);
        if (store->variable && hl_body_is_named(body, store, carried->name) &&
            hl_node_is_assignment(statement) && value->kind == HL_NODE_CALL &&
            hl_node_names(value, store->variable))
            return true;
    }
    return false;
}

/* Whether none of the fixes so far would make a call cheaper, or the loop vector code. */
static bool leave_calls_alone(const GPtrArray *fixes)
{
    HL_EACH (const HlFix, fix, fixes)
        if (fix->callee || fix->saves || fix->replaces_loop || hl_fix_inlines(fix) ||
            !(fix->stays_scalar || (fix->safety == HL_SAFETY_REWRITE && fix->parts->len <= 1)))
            return false;
    return true;
}

/* Math functions in a loop that stays scalar, whatever its limit. */
static void costly_math(const HlProposal *p)
{
    g_autoptr(GString) names = g_string_new(NULL);
    const double share = hl_math_share(p->e, names);
    const HlSourceFact *carried = HL_SOURCE_FACT(p->e, RECURRENCE);
    if (share > 0.3 && carried && sums_logarithms(p->e, carried, names->str)) {
        HlFix *fix =
            hl_propose_rewrite(p, "fewer-calls",
                               "if %s is the logarithm of a sum of exponentials: find the largest "
                               "term first, add up exp(term - largest), and take one logarithm "
                               "after the loop",
                               carried->name);
        fix->replaces_loop = fix->gains_alone = true;
        fix->saves = hl_share_in_routines(p->e, " log logf log1p log1pf ");
    } else if (share > 0.3 && hl_fixes_are_all_to_leave(p->fixes))
        advise(p, "fewer-calls",
               hl_intern_printf("it cannot vectorize, and %s of its time is in %s: compute each "
                                "once for an argument, and keep the result until that changes; or "
                                "use single precision or a table",
                                share > 0.5 ? "most" : "much", names->str));
    else if (share > 0.6 && leave_calls_alone(p->fixes)) {
        advise(p, "fewer-calls",
               hl_intern_printf("most of its time is in %s: keep the results where an argument "
                                "recurs, use single precision or a table, or give those calls a "
                                "loop of their own that can be vectorized",
                                names->str));
        hl_proposal_lead(p);
    }
}

static bool grows_vector(const HlEvidence *e)
{
    for (const HlScope *scope = e->loop->scope; scope; scope = scope->caller)
        if (strstr(scope->name, "_M_realloc_") || strstr(scope->name, "_M_emplace_back_aux"))
            return true;
    return false;
}

static void kernel(const HlProposal *p)
{
    if (p->e->loop->measurement.stall == HL_STALL_FIRST_TOUCH) {
        advise(p, "huge-pages",
               "the kernel maps each page at its first use: " HUGE_PAGES "; or use less memory");
        hl_proposal_lead(p);
    } else if (grows_vector(p->e)) {
        advise(p, "reserve",
               "each time that the vector grows, it moves to new pages, which the kernel has to "
               "map and clear: reserve() its final size first");
    } else if (hl_proposal_has(p, " hoist-call ")) {
        return;
    } else if (!hl_evidence_calls(p->e, "mem") && p->e->loop->time.callees->len &&
               p->e->loop->time.self.weight * 4 < p->e->loop->time.own.weight)
        advise(p, "batch-calls", "make fewer and larger calls, as each enters the kernel");
    else
        advise(p, "reuse-buffer",
               "the kernel maps and clears each new page that it writes: if that memory is "
               "allocated again and again, keep one buffer, or " HL_KEEP_FREED "; if this is its "
               "first use, only less memory or huge pages can gain");
}

static void sharing(const HlProposal *p)
{
    if (p->e->loop->measurement.stall == HL_STALL_ONE_CELL)
        advise(p, "own-total",
               "give each thread a result of its own, and combine them after the loop");
    else
        advise(
            p, "pad-line",
            "update a local and store it once after the loop, or give each thread's data a cache "
            "line of its own, 64 bytes apart");
}

static void no_vectors(const HlProposal *p)
{
    const HlTrips trips = p->e->loop->measurement.trips;
    if (hl_is_too_branchy_for_vectors(p->e))
        hl_propose_leaving_or(p, "sort the elements by the path that they take: vector code "
                                 "would do all of its many branches for every element");
    else if (HL_MACHINE_FACT(p->e, INDIRECT_ACCESS) && HL_MACHINE_FACT(p->e, FP_REDUCTION))
        advise(p, "longer-loop",
               "it is too short for vectors that are gathered: try another layout, with "
               "several rows side by side, or with fewer bytes for each element");
    else if (p->e->machine && p->e->machine->has_inner && trips.median >= 8)
        hl_propose_leaving(p, "it holds a loop, and is too short for vectors itself");
    else if (p->e->source_facts && p->e->source_facts->trips)
        hl_propose_leaving_or(p, "merge it with the loop around it: it is too short for vectors");
    else if ((trips.high <= trips.low + 1 /* which a loop unrolled by two hides */ &&
              !(p->e->loop->source && p->e->loop->source->kind == HL_SOURCE_WHILE)) ||
             hl_count_is_steady(p->e))
        advise(p, "longer-loop",
               "it is too short for vectors: make its count a compile-time constant, in a copy of "
               "the nest for "
               "each usual value if need be; or merge it with the loop around it");
    else
        hl_propose_leaving(p, "it is too short for vectors, and its count varies");
}

static void propose(const HlProposal *p)
{
    static void (*const by_limit[HL_LIMIT_COUNT])(const HlProposal *) = {
        [HL_LIMIT_UNKNOWN] = unknown, [HL_LIMIT_MEMORY] = memory,
        [HL_LIMIT_LATENCY] = latency, [HL_LIMIT_BRANCH] = branch,
        [HL_LIMIT_DIVIDE] = divide,   [HL_LIMIT_KERNEL] = kernel,
        [HL_LIMIT_SHARING] = sharing, [HL_LIMIT_THROUGHPUT] = throughput};
    const HlLoop *loop = p->e->loop;
    if (p->for_trial ||
        (hl_evidence_is_library(p->e) && loop->measurement.limit != HL_LIMIT_KERNEL))
        return;
    const guint before = p->fixes->len;
    if (by_limit[loop->measurement.limit])
        by_limit[loop->measurement.limit](p);
    if (hl_loop_is_scalar(loop) || loop->compiled.ran == HL_RAN_MIXED)
        costly_math(p);
    if (!p->fixes->len && hl_vectors_are_futile(p->e) &&
        (hl_loop_is_scalar(loop) || loop->compiled.ran == HL_RAN_MIXED))
        no_vectors(p);
    /* These take the place of the words for its blockers, which aim at vector code. */
    for (guint i = before; p->fixes->len > before && i-- > 0;) {
        const HlFix *fix = p->fixes->pdata[i];
        if (hl_word_among(fix->id,
                          " leave count-first layout reorder-data bisect more-feedback ") ||
            (g_str_equal(fix->id, "split-loop") && hl_evidence_inner_loop(p->e))) {
            g_ptr_array_remove_index(p->fixes, i);
            return;
        }
    }
}

const HlFixKind hl_fix_relieve_limit = {.propose = propose, .relieves = HL_ANY_LIMIT};
