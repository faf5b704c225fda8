/* Costly ways of using the C and C++ libraries, and what to write in their place. A row counts only
 * where the loop's time is in that function. */
#include <elf.h>

#include "correlate/advice/flag_risks.h"
#include "correlate/advice/gain.h"
#include "correlate/advice/library_use.h"
#include "correlate/advice/proposal.h"
#include "correlate/advice/target.h"
#include "correlate/source/source_cache.h"

typedef struct {
    HlPattern name, symbol;
    const char *id, *words;
    enum {
        ANYWHERE,
        OWN_LOOP, /* and not in one of the library's, which says nothing of how often it is called
                   */
        SEARCH,   /* one that ends when it has found something */
        WRITTEN,  /* one whose text has the call, which compilers also make by themselves */
        INLINED,  /* in a few instructions, whose samples mostly fall on the code after them */
        UNMADE,   /* a loop of the user's that makes no object of its own */
        APPENDS,  /* one that has strcat, which compilers turn into other calls */
    } where;
} Idiom;

#define STD(names)                                                      \
    {                                                                   \
        .source = "^std::(?:__cxx11::|__1::|__detail::)?(?:" names ")$" \
    }
#define LIBC(names)                                                  \
    {                                                                \
        .source = "^(?:__|_IO_|__isoc\\d+_)?(?:" names ")(?:_chk)?$" \
    }
#define SYMBOL(pattern)     \
    {                       \
        .source = (pattern) \
    }
#define ANY SYMBOL("")

#define ORDERED "(?:(?:multi)?(?:map|set)|_Rb_tree)::[^~]+"

static Idiom idioms[] = {
    {STD("vector::erase|basic_string::erase"), ANY, "erase-once",
     "each erase() moves all the elements after it: remove them in one pass, with "
     "erase(std::remove_if(...), end()). To take them off the front, keep an index or use a "
     "std::deque",
     ANYWHERE},
    {STD("vector::(?:insert|emplace)|basic_string::insert"),
     SYMBOL("6insertE.*(?:RS\\d*_|Oi|O[a-zS]\\w{0,3})$|7emplace|6insertEm"), "insert-at-end",
     "each insert() moves all the elements after it: append them, and reverse or sort once at the "
     "end; or use a std::deque",
     OWN_LOOP},
    {STD("vector::(?:push_back|emplace_back)"), SYMBOL("^(?!_ZNSt6vectorIb)"), "reserve",
     "allocate once, before the loop: resize() the container, and assign by index. If its final "
     "size is not known, reserve() room, or clear() one container and fill it again",
     OWN_LOOP},
    {STD("vector::vector|__do_uninit_fill_n|__uninitialized_fill_n.*"),
     SYMBOL("^_ZNSt6vectorIS_I.*C\\dEm|fill_nIPSt6vector"), "flat-array",
     "each row is allocated by itself: use one std::vector of rows * columns elements, and keep it "
     "from one use to the next",
     ANYWHERE},
    {STD("(vector|basic_string|deque)::\\1"), SYMBOL("C\\d(?!ERKS\\w*_$|EOS)"), "reuse-container",
     "each iteration allocates and frees a container: declare it before the loop, and assign() or "
     "clear() it there; or use a std::array if its size has a small bound",
     OWN_LOOP},
    {STD("basic_string::substr"), ANY, "string-view",
     "substr() allocates and copies a string each time: use compare(position, length, other), or "
     "the substr() of a std::string_view",
     OWN_LOOP},
    {STD("(basic_[io]?stringstream)::\\1"), ANY, "reuse-stream",
     "making a string stream sets up a whole locale: convert with std::to_string, std::to_chars or "
     "std::from_chars, or keep one stream and reset it with str(\"\") and clear()",
     OWN_LOOP},
    {STD("(?:_BracketMatcher|_Compiler|_Scanner|_NFA)::.*|basic_regex::basic_regex"), ANY,
     "compile-once",
     "the time goes to compiling the std::regex: construct it once, as a static const or before "
     "the loop",
     ANYWHERE},
    {STD("mersenne_twister_engine::(?:mersenne_twister_engine|seed)|random_device::.*"), ANY,
     "seed-once",
     "seeding the generator costs as much as hundreds of its numbers: make one and keep drawing "
     "from it, if another sequence will do",
     ANYWHERE},
    {STD("(?:normal|lognormal|gamma|exponential|poisson)_distribution::operator.*"), ANY,
     "lighter-random",
     "each number takes several draws, a logarithm and more: use a ziggurat method over a small "
     "generator such as xoshiro, if another sequence will do",
     ANYWHERE},
    {STD("(?:mersenne_twister_engine::(?:operator|_M_gen_rand)|uniform_(?:real|int)_distribution::"
         "operator|generate_canonical).*"),
     ANY, "lighter-random",
     "the time goes to random numbers: draw from a small generator such as xoshiro, and scale its "
     "bits yourself, if another sequence will do",
     ANYWHERE},
    {STD("(?:stable_)?sort|__introsort_loop|__(?:final_)?insertion_sort"), ANY, "other-sort",
     "sorting mispredicts many of its comparisons: for numeric keys, use a radix sort or a "
     "branch-free one such as pdqsort; if only the first few or the middle are needed, "
     "std::nth_element",
     ANYWHERE},
    {STD(ORDERED), SYMBOL("ix|4find|5count|2at|8contains|6insert|7emplace|_M_lower_bound|insert_"),
     "hash-lookup",
     "each look-up walks down a tree: if the order of the keys is not needed, use "
     "std::unordered_map or std::unordered_set; if they are small integers, a std::vector that "
     "they index",
     ANYWHERE},
    {STD("(?:unordered_(?:multi)?(?:map|set)|_Hashtable|_Map_base)::[^~]+"),
     SYMBOL("ix|4find|5count|2at|8contains|6insert|7emplace|rehash"), "flat-table",
     "this hash table allocates a node for each key, and follows pointers to it: if the keys are "
     "small integers, index a std::vector with them; else reserve() it first, or use a table with "
     "open addressing",
     ANYWHERE},
    {STD("(?:unordered_)?(?:multi)?(?:map|set)::(?:~.*|clear)|_Rb_tree::_M_erase|"
         "_Hashtable(?:_alloc)?::(?:_M_deallocate_nodes|clear|~.*)"),
     ANY, "flat-table",
     "it frees the nodes one by one: a sorted std::vector, or a table with open addressing, is "
     "freed at once",
     ANYWHERE},
    {STD("find|count|__find_if"), SYMBOL("^_ZSt(?:4find|5count)I|_Iter_equals_val"), "index-range",
     "it goes through the elements one by one: if the same ones are searched many times, put them "
     "in a std::unordered_set, or sort them once and use std::lower_bound",
     ANYWHERE},
    {STD("vector::(?:operator|at)|_Bit_(?:reference|(?:const_)?iterator(?:_base)?)::.*"),
     SYMBOL("6vectorIb|_Bit_"), "bytes-for-bits",
     "std::vector<bool> packs bits, so each access shifts and masks a word: use std::vector<char> "
     "if eight times the size still fits the cache, or work on whole 64-bit words",
     INLINED},
    {STD("deque::(?:operator|at)"), SYMBOL("ixEm$|2atEm$"), "deque-iterators",
     "each [] of a std::deque works out its block anew: walk it with iterators or a range-for, or "
     "keep the elements in a std::vector",
     INLINED},
    {STD("(?:__)?shared_ptr::~?(?:__)?shared_ptr"), SYMBOL("C\\dERKS|D\\dEv$"), "by-reference",
     "each copy of a std::shared_ptr counts its owners up and down: take it by const reference, as "
     "with 'const auto &', or use the plain pointer",
     UNMADE},
    {STD("(?:basic_)?istream::operator>>"), SYMBOL("^_ZNSi"), "parse-in-bulk",
     "each >> goes through the stream's locale: read large blocks and convert with "
     "std::from_chars or strtol. For std::cin, first call std::ios::sync_with_stdio(false)",
     ANYWHERE},
    {STD("(?:basic_)?ostream::operator<<"), SYMBOL("^_ZNSolsE[a-z]$"), "format-by-hand",
     "each << formats its number through the stream's locale: convert with std::to_chars into a "
     "buffer, and write that in large pieces. For std::cout, first call "
     "std::ios::sync_with_stdio(false)",
     ANYWHERE},
    {STD("(?:basic_)?istream::(?:get|read|peek)"), ANY, "read-blocks",
     "each call checks the stream's state anew: if it reads only a few bytes, read a large block "
     "at once, and take them from that",
     ANYWHERE},
    {LIBC("dynamic_cast"), ANY, "type-tag",
     "dynamic_cast searches the class hierarchy each time: use a virtual function or a tag in the "
     "base class, or keep the objects of each type in a container of their own",
     ANYWHERE},
    {LIBC("strn?cat|strlen"), ANY, "keep-end",
     "strcat searches the whole string for its end each time: keep a pointer to the end, and copy "
     "there with stpcpy or memcpy",
     APPENDS},
    {LIBC("str(?:n?case|n)?cmp|memcmp|bcmp"), ANY, "index-range",
     "it compares the key with each entry in turn: if the same entries are searched many times, "
     "use a hash table, or sort them once and search by halves",
     SEARCH},
    {LIBC("sn?printf"), ANY, "format-by-hand",
     "each call interprets its format anew: for plain integers or characters, write the digits "
     "yourself, or use std::to_chars in C++",
     ANYWHERE},
    {LIBC("sscanf"), ANY, "parse-in-bulk",
     "each call measures the whole string and interprets its format anew: convert with strtol or "
     "strtod, which also say where to go on",
     ANYWHERE},
    {LIBC("f?scanf"), ANY, "parse-in-bulk",
     "each call locks the stream and interprets its format anew: read whole lines or blocks, and "
     "convert with strtol or strtod",
     ANYWHERE},
    {LIBC("hypotf?"), ANY, "plain-root",
     "hypot guards against overflow, which takes many times as long as sqrt(x * x + y * y): write "
     "that if the squares fit the type, or compare the squares themselves",
     ANYWHERE},
    {LIBC("memset"), ANY, "clear-less",
     "the time goes to memset: clear only the part that was used or, if that is a few bytes, give "
     "it a constant size so that it is inlined",
     WRITTEN},
    {LIBC("strto[df]|atof"), ANY, "parse-in-bulk",
     "the time goes to converting text: use std::from_chars, or keep the numbers in a binary file",
     ANYWHERE},
    {LIBC("realloc"), ANY, "reserve",
     "allocate once, before the loop; if the final size is not known, double the room whenever it "
     "is full",
     ANYWHERE},
    {LIBC("f?getc|getchar"), ANY, "read-blocks",
     "each character is a call that locks the stream: read blocks with fread or, if no other "
     "thread uses the stream, call getc_unlocked",
     ANYWHERE},
    {LIBC("fread|read"), ANY, "read-blocks",
     "each call has a fixed cost: if it reads only a few bytes, read a large block at once, and "
     "take them from that",
     WRITTEN},
    {LIBC("f?putc|putchar"), ANY, "write-blocks",
     "each character is a call that locks the stream: fill a buffer and fwrite it or, if no other "
     "thread uses the stream, call putc_unlocked",
     ANYWHERE},
    {LIBC("to(?:lower|upper)|is(?:al(?:pha|num)|space|lower|upper|punct|xdigit)"), ANY,
     "ascii-test",
     "the call looks each character up in the locale: for ASCII text, write the test out, as in "
     "c >= 'A' && c <= 'Z' ? c + 32 : c, which can vectorize",
     ANYWHERE},
};

static const HlConditionKind has_extension = {HL_SAFETY_NEEDS_PROMISE,
                                              .words = "the program then needs a CPU with {0}"};

/* The compiler's helpers for what an extension of x86-64 does in one instruction. */
static void use_instructions(const HlProposal *p)
{
    static struct {
        HlPattern routine;
        const char *id, *extension, *purpose;
        HlTarget lacking; /* the newest target that may be without it */
    } helpers[] = {
        {SYMBOL("^__popcount[sd]i2$"), "popcnt", "POPCNT", "count the bits", HL_TARGET_SSE2},
        {SYMBOL("^__(?:extendhfsf|truncsfhf)2$"), "f16c", "F16C", "convert half precision",
         HL_TARGET_AVX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(helpers); i++) {
        const HlLibraryUse use = hl_costly_use(p->e, &helpers[i].routine, NULL);
        if (!use.name || p->e->architecture != EM_X86_64 || hl_target_of(p->e) > helpers[i].lacking)
            continue;
        /* It needs no vector code, and so no other level. */
        const char *flag = hl_intern_printf("-m%s", helpers[i].id);
        HlFix *fix = hl_propose_edit(p, helpers[i].id, 10, "add %s to %s with one instruction",
                                     flag, helpers[i].purpose);
        fix->edits_source = false;
        hl_fix_add_flag(fix, flag);
        HL_REQUIRE(fix, has_extension, helpers[i].extension);
        hl_proposal_saves(p, use.share);
    }
}

/* GCC branches on a random bit of each word, unless it can compare 64-bit lanes. */
static void refill_twister(const HlProposal *p)
{
    const HlLoop *loop = p->e->loop;
    if (p->e->compiler != HL_COMPILER_GCC || !hl_evidence_is_library(p->e) ||
        !hl_loop_is_scalar(loop) || !strstr(loop->function ?: "", "_M_gen_rand"))
        return;
    const char *flag = hl_target_of(p->e) == HL_TARGET_SSE2 ? "-msse4.1" : NULL,
               *level = hl_evidence_is_very_cheap(p->e) ? "-fvect-cost-model=dynamic" : NULL;
    if (!flag && !level)
        return;
    HlFix *fix = hl_propose_edit(p, "vector-twister", 10,
                                 "add %s%s%s so that the generator refills its state with vector "
                                 "code; it gives the same numbers",
                                 flag ?: "", flag && level ? " " : "", level ?: "");
    fix->edits_source = false;
    if (flag) {
        hl_fix_add_flag(fix, flag);
        HL_REQUIRE(fix, has_extension, "SSE4.1");
    }
    if (level) {
        hl_fix_add_flag(fix, level);
        hl_fix_require_same_rounding(fix, p->e);
    }
    hl_proposal_saves(p, 1);
}

static bool is_linear_search(const HlEvidence *e)
{
    return HL_SOURCE_FACT(e, EARLY_EXIT) && e->loop->source->kind != HL_SOURCE_WHILE &&
           !e->loop->source->has_inner && e->loop->source->end_line - e->loop->source->line < 8;
}

static bool mentions(const HlEvidence *e, const char *word)
{
    return hl_source_cache_mentions(e->analysis->sources, e->loop->site.file, e->loop->source,
                                    word);
}

static bool applies(const HlEvidence *e, const Idiom *idiom, const char *name)
{
    if (idiom->where == ANYWHERE)
        return true;
    if (idiom->where == APPENDS)
        return !strstr(name, "strlen") || mentions(e, "strcat") || mentions(e, "strncat");
    return !hl_evidence_is_library(e) && (idiom->where != WRITTEN || mentions(e, name)) &&
           (idiom->where != SEARCH || is_linear_search(e)) &&
           (idiom->where != UNMADE || !(mentions(e, "make_shared") || mentions(e, "new") ||
                                        mentions(e, "reset") || HL_SOURCE_FACT(e, CALL)));
}

static void propose(const HlProposal *p)
{
    use_instructions(p);
    refill_twister(p);
    if (p->for_trial)
        return;
    for (Idiom *idiom = idioms; idiom < idioms + G_N_ELEMENTS(idioms); idiom++) {
        const HlLibraryUse use = hl_use_from(
            p->e, &idiom->name, &idiom->symbol,
            idiom->where == INLINED && !HL_MACHINE_FACT(p->e, CALL) ? HL_COSTLY / 3 : HL_COSTLY);
        if (!use.name || !applies(p->e, idiom, use.name) ||
            (g_str_equal(idiom->id, "plain-root") && hl_proposal_has(p, " plain-root ")))
            continue;
        /* No flag makes vector code of what the library inlined there. */
        for (guint i = idiom->where == INLINED ? p->fixes->len : 0; i-- > 0;)
            if (hl_fix_needs_vectors(p->fixes->pdata[i]))
                g_ptr_array_remove_index(p->fixes, i);
        hl_propose_rewrite(p, idiom->id, "%s", idiom->words);
        hl_proposal_saves(p, MAX(use.share, HL_COSTLY));
    }
}

const HlFixKind hl_fix_library_idiom = {.propose = propose, .relieves = HL_ANY_LIMIT};
