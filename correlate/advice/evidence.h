/* All that the witnesses say about one loop, gathered for the rules. */
#pragma once

#include "correlate/advice/compiler_flags.h"
#include "correlate/join/loop_code.h"
#include "correlate/machine/facts.h"
#include "correlate/model/analysis.h"
#include "correlate/model/build_options.h"
#include "correlate/source/facts/facts.h"
#include "correlate/source/scan/tokens.h"

typedef struct {
    const HlAnalysis *analysis;
    const HlLoop *loop;
    const HlMachine *machine; /* NULL without machine code */
    const HlVersion *scalar;  /* the machine loop that `machine_facts` are of; else NULL */
    HlCompiler compiler;
    HlLanguage language;
    unsigned architecture; /* from <elf.h>; EM_NONE without a binary */
    const HlBuildOptions *options;
    const HlCompilerFlags *compiler_flags;
    GArray *machine_facts;      /* HlMachineFact, of the scalar code that ran; NULL without any */
    unsigned lanes, interleave; /* of the vector body, as Clang says; else 0 */
    bool has_paths;   /* those are of several machine loops, each a path through the body */
    HlSource *source; /* that holds the loop; NULL if it was not found */
    const HlSourceFacts *source_facts; /* NULL without source */
    GArray *library_uses;              /* HlLibraryUse */
    struct HlBody *body;               /* for hl_evidence_body */
    GHashTable *restated;              /* edits as text, to the HlSource that they make */
    HlCauses hinted;                   /* what any of the compiler's reasons can stand for */
    HlCauses stated;                   /* what one of them says outright */
    bool is_chosen;                    /* for trials, and so worth a longer look */
    unsigned flags;                    /* the HlRemarkFlags of all its remarks */
} HlEvidence;

void hl_evidence_init(HlEvidence *e, const HlLoop *loop, const HlAnalysis *analysis);
void hl_evidence_clear(HlEvidence *e);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlEvidence, hl_evidence_clear)

/* The parts of its source, listed on first use. NULL without source, for a library's loop, and
 * where hl_body_new gives that. */
const struct HlBody *hl_evidence_body(const HlEvidence *e);

/* The next of a kind after `after`, which is NULL for the first; else NULL. Pragmas that the
 * compiler ignores are left out, and so is what it moved to another loop. */
const HlMachineFact *hl_evidence_machine_fact(const HlEvidence *e, HlMachineFactKind kind,
                                              const HlMachineFact *after);
const HlSourceFact *hl_evidence_source_fact(const HlEvidence *e, HlSourceFactKind kind,
                                            const HlSourceFact *after);

#define HL_MACHINE_FACT(e, KIND) hl_evidence_machine_fact(e, HL_MACHINE_FACT_##KIND, NULL)
#define HL_SOURCE_FACT(e, KIND) hl_evidence_source_fact(e, HL_SOURCE_FACT_##KIND, NULL)
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared */
#define HL_EACH_MACHINE_FACT(machine_fact, e, KIND) \
    for (const HlMachineFact *machine_fact = NULL;  \
         (machine_fact = hl_evidence_machine_fact(e, HL_MACHINE_FACT_##KIND, machine_fact));)
#define HL_EACH_SOURCE_FACT(source_fact, e, KIND) \
    for (const HlSourceFact *source_fact = NULL;  \
         (source_fact = hl_evidence_source_fact(e, HL_SOURCE_FACT_##KIND, source_fact));)
/* NOLINTEND(bugprone-macro-parentheses) */
#define HL_HINTED(e, CAUSE) (((e)->hinted & HL_CAUSES(CAUSE)) != 0)
#define HL_STATED(e, CAUSE) (((e)->stated & HL_CAUSES(CAUSE)) != 0)

/* Whether its machine code holds other loops, and its time is in those or is not known. */
bool hl_evidence_is_outer(const HlEvidence *e);

/* The hottest of the other loops that its scalar code holds, or NULL. */
const HlLoop *hl_evidence_inner_loop(const HlEvidence *e);

/* Whether that one ends on its data. */
bool hl_evidence_holds_uncounted_loop(const HlEvidence *e);

/* A pragma that promises independent iterations in another compiler's words; else NULL. */
const HlSourceFact *hl_evidence_ignored_ivdep(const HlEvidence *e);

/* Of an innermost loop that OpenMP merges with those around it; else NULL. */
const HlCollapse *hl_evidence_collapse(const HlEvidence *e);

/* Those of a fact's instruction and of the next, where the wait for it shows. */
uint64_t hl_evidence_samples_at(const HlEvidence *e, const HlMachineFact *fact);

/* Whether each iteration loads the element that the one before stored. Where steps are set at run
 * time, only the source may show that. */
bool hl_evidence_reloads_last_store(const HlEvidence *e);

/* A store among the loop's instructions, or NULL. */
const HlMachineFact *hl_evidence_store(const HlEvidence *e);

/* False only if its machine code is seen to store nothing outside its frame, and to call nothing.
 */
bool hl_evidence_may_write_memory(const HlEvidence *e);
bool hl_code_may_write_memory(const HlCode *code, uint32_t instruction);

/* The first of the compiler's reasons that can stand for a cause, or NULL. */
const HlNote *hl_evidence_reason(const HlEvidence *e, HlCause cause);

/* Where in the loop's own text a source fact or else a machine fact is. Either may be NULL. */
HlSite hl_evidence_site(const HlEvidence *e, const HlSourceFact *source_fact,
                        const HlMachineFact *machine_fact);

/* Where a machine fact, which may be NULL, is in the user's code that was inlined into the loop. */
HlCall hl_evidence_inlined_site(const HlEvidence *e, const HlMachineFact *machine_fact);

/* Whether a machine fact, which may be NULL, is in the code of a system header. */
bool hl_evidence_in_library(const HlEvidence *e, const HlMachineFact *machine_fact);

/* What the flags are known to say. */
bool hl_evidence_has_fast_math(const HlEvidence *e);
bool hl_evidence_may_reassociate(const HlEvidence *e);
bool hl_evidence_keeps_errno(const HlEvidence *e);
bool hl_evidence_keeps_traps(const HlEvidence *e);
bool hl_evidence_has_strict_aliasing(const HlEvidence *e);
bool hl_evidence_signed_wraps(const HlEvidence *e);

/* Whether gfortran was told of glibc's vector version of a function, which then takes no flag. */
bool hl_evidence_declares_vector_math(const HlEvidence *e, const char *symbol);

/* Whether any version of the loop calls a function with this in its name. */
bool hl_evidence_calls(const HlEvidence *e, const char *part);

/* Whether it is GCC's -O2, which vectorizes only loops that need no run-time test or remainder. */
bool hl_evidence_is_very_cheap(const HlEvidence *e);

/* Whether the code is known to be for a target without masked stores and gathers, or with them. */
bool hl_evidence_is_baseline(const HlEvidence *e);
bool hl_evidence_has_masks(const HlEvidence *e);

/* Whether it is known to be for x86-64 with vectors of 256 bits. */
bool hl_evidence_has_avx(const HlEvidence *e);

/* Whether the compiler stopped at a branch among reals, and then unrolled the loop completely. */
bool hl_evidence_branches_when_unrolled(const HlEvidence *e);

/* Whether the compiler keeps a branch because floating-point arithmetic behind it might trap. */
bool hl_evidence_fears_traps(const HlEvidence *e);

/* A loop of the standard library or of Eigen is not the user's to rewrite. */
bool hl_evidence_is_library(const HlEvidence *e);

/* The function that a call instruction reaches; NULL if that is not known, or `machine_fact` is
 * NULL. */
const HlScope *hl_called_function(const HlEvidence *e, const HlMachineFact *machine_fact);

/* The last flag that turns the vectorizer on or off, or NULL. */
const char *hl_evidence_vectorizer_flag(const HlEvidence *e);

/* Whether it is vector code that would be wider with a -march that has AVX2. */
bool hl_evidence_is_narrow_by_default(const HlEvidence *e);

/* The access for whose stride its vector code mostly moves single elements; else NULL. */
const HlSourceFact *hl_evidence_gathered_stride(const HlEvidence *e);

/* Whether the source shows that no address rests on data, however the machine code looks. */
bool hl_evidence_rules_out_scatter(const HlEvidence *e);

/* An access that is consecutive along the counter of an enclosing loop, the nearest such; or NULL.
 */
const HlSourceFact *hl_evidence_crosswise_access(const HlEvidence *e);

/* Whether GCC made a function of the OpenMP region around it. There, it no longer knows that
 * Fortran's arguments are apart, or contiguous. */
bool hl_evidence_is_outlined(const HlEvidence *e);

/* Whether it walks assumed-shape arrays under Flang's -O2, which makes no copy for a step of 1. */
bool hl_evidence_lacks_stride_tests(const HlEvidence *e);
