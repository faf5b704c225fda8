/* Each kind of blocker, as KIND(name, cause, words). The words are a template for hl_fill. */
/* clang-format off */
KIND(ATOMIC, VOLATILE_OR_ATOMIC,
     "{0|an access} is atomic or locked, so it must happen once per iteration, in order")
KIND(VOLATILE, VOLATILE_OR_ATOMIC, "{0} is volatile, so each access must stay as written")
KIND(UNNAMED_VOLATILE, VOLATILE_OR_ATOMIC,
     "a variable is volatile or atomic, so each access must stay as written")
KIND(POINTER_CHASE, POINTER_CHASE, "{0?@: }each element's address is loaded from the one before")
KIND(INDIRECT_CALL, CALL, "a call through a pointer or a virtual function stays in the loop")
KIND(CALL, CALL, "{1?the call to @|a call} stays in the loop")
KIND(CALLBACK, CALL, "{2} is called through {1}'s pointer, so it cannot be inlined")
KIND(EXIT_STATEMENT, EARLY_EXIT, "{0} may leave the loop early, so the count is not known on entry")
KIND(FAILED_CHECK, EARLY_EXIT, "a check that throws or aborts may leave the loop in any iteration")
KIND(DATA_EXIT, EARLY_EXIT, "the loop may end early, on a test of its data")
KIND(UNCOUNTED, UNKNOWN_TRIP_COUNT, "how long '{0}' holds is not known on entry")
KIND(ENDS_ON_DATA, UNKNOWN_TRIP_COUNT,
     "the loop ends on a test of its data, so the count is not known on entry")
KIND(RUN_TIME_STEP, UNKNOWN_TRIP_COUNT,
     "its step is set at run time, so GCC does not work out how long '{0}' holds")
KIND(MAY_WRAP, UNKNOWN_TRIP_COUNT, "{0} may wrap around before it meets its bound, so the count is not known")
KIND(SAID_UNCOUNTED, UNKNOWN_TRIP_COUNT, "the compiler could not work out the count on entry")
KIND(DISTANT_RECURRENCE, RECURRENCE, "{0} was written {1} iterations earlier{2? in the @ loop}")
KIND(PREVIOUS_RESULT, RECURRENCE, "{0} is the result of the previous iteration{2? of the @ loop}")
KIND(EARLIER_RESULT, RECURRENCE, "{0} is the result of an earlier iteration{2? of the @ loop}")
KIND(ANTI_DEPENDENCE, RECURRENCE,
     "{0} must be read before {1} overwrites it {2}: an anti-dependence, against the order of the "
     "statements")
KIND(BACKWARD_DEPENDENCE, RECURRENCE,
     "{0} is what an earlier iteration stored as {1}: a backward dependence, against the order of "
     "the statements")
KIND(STORE_FORWARDING, RECURRENCE,
     "a vector load of {0} would wait for the stores to {1} just before it; it is no recurrence")
KIND(OUTPUT_DEPENDENCE, RECURRENCE,
     "{0} is stored again as {1} {2}, against the order of the statements")
KIND(LAST_VALUE, RECURRENCE,
     "{0} keeps its value from the last iteration that set it, which this compiler does not vectorize")
KIND(CARRIED_VALUE, RECURRENCE, "each iteration needs a result of the one before")
KIND(SAID_RECURRENCE, RECURRENCE,
     "the compiler found that an iteration needs the result of an earlier one")
KIND(ERRNO_BRANCH, MATH_ERRNO, "{1|it} may set errno, so each iteration keeps a branch and a call")
KIND(ERRNO_CALL, MATH_ERRNO, "{1|a math function} may set errno, so each iteration keeps a call")
KIND(RELOAD, ALIASING,
     "the store to {1} may change {0}, so that is loaded again in every iteration")
KIND(RELOADED_BOUND, ALIASING,
     "a store may change the loop's bound, so that is loaded again in every iteration")
KIND(RELOADED_BASE, ALIASING,
     "a store may change the pointer to the data, so that is loaded again in every iteration")
KIND(MAYBE_DEPENDENT, ALIASING, "{0} may be what an earlier iteration wrote to {1}{2?: @}")
KIND(STORED_TOTAL, ALIASING,
     "{0|the total} is stored in every iteration, since the loop might read it as data")
KIND(MAY_ALIAS, ALIASING, "the store through {0} may change what {1} points to")
KIND(UNTESTABLE_OVERLAP, ALIASING,
     "the store to {1} may change {0}, and no run-time test can cover such a subscript")
KIND(TOO_MANY_TESTS, ALIASING,
     "{0} and the other arrays may overlap in {1} pairs, and GCC tests at most 10 at run time")
KIND(SAID_TOO_MANY_TESTS, ALIASING,
     "GCC would have to test more pairs of arrays for overlap at run time than it allows")
KIND(SAID_ALIASING, ALIASING,
     "the compiler could not rule out that a store changes what the loop reads")
KIND(EXTREMUM, FP_REDUCTION,
     "the floating-point {1}imum{0? in '@'} must keep its order, because of NaNs and -0")
KIND(ORDERED_REDUCTION, FP_REDUCTION, "the floating-point {1}{0? in '@'} must keep its order")
KIND(LANE_BY_LANE, FP_REDUCTION,
     "the floating-point {1}{0? in '@'} must keep its order, so it is done lane by lane")
KIND(CONDITIONAL_STEP, CONTROL_FLOW,
     "only some iterations advance {0|an index}, so each needs the outcome of all before it")
KIND(SWITCH, CONTROL_FLOW, "the switch could not become masks")
KIND(CONDITIONAL_STORE, CONTROL_FLOW,
     "only some iterations store{0? to @}, which takes a masked store")
KIND(CONDITIONAL_TOTAL, CONTROL_FLOW,
     "{0|the result} is in memory, and only some iterations store it")
KIND(MAY_TRAP, CONTROL_FLOW,
     "this arithmetic might trap, so it is not done for iterations that skip it")
KIND(GUARDED_SUM, CONTROL_FLOW,
     "only some iterations add to {0}, which Clang takes for a sum only with -ffast-math")
KIND(BRANCH, CONTROL_FLOW, "the branch here could not become a mask")
KIND(SAID_BRANCHES, CONTROL_FLOW, "the body has branches that could not become masks")
KIND(INDIRECT_UPDATE, INDIRECT_ACCESS, "two iterations may update the same {0}")
KIND(SCATTER, INDIRECT_ACCESS, "{0|the store} goes to scattered places")
KIND(GATHER, INDIRECT_ACCESS, "{0|a load} comes from scattered places")
KIND(CROSSWISE, STRIDED_ACCESS,
     "{0} is consecutive along {1}, but the inner loop runs over {2|another index}")
KIND(ROW_POINTER, STRIDED_ACCESS, "each {0} is in another row, whose address has to be loaded")
KIND(FIXED_STRIDE, STRIDED_ACCESS, "{0} steps by {1} elements, and not to the next one")
KIND(RUN_TIME_STRIDE, STRIDED_ACCESS, "{0|an access} steps by an amount that is set at run time")
KIND(STRIDE, STRIDED_ACCESS, "{0|an access} does not simply step to the next element")
KIND(INTERLEAVED, STRIDED_ACCESS,
     "each iteration takes a group of neighbouring elements, which vectors would have to shuffle apart")
KIND(NO_INSTRUCTION, UNSUPPORTED_OPERATION, "this target has no instruction for {1}")
KIND(STRICT_ROUNDING, UNSUPPORTED_OPERATION, "{0} has no vector form with these flags")
KIND(NO_VECTOR_FORM, UNSUPPORTED_OPERATION, "{0} has no vector instruction on this target")
KIND(COMPLEX_VALUE, UNSUPPORTED_OPERATION,
     "the compiler has no vectors of whole complex numbers, and at most packs the two parts of one")
KIND(PACKED_BITS, UNSUPPORTED_OPERATION,
     "{0} is one bit of a std::vector<bool>, which takes a shift and a mask of its own")
KIND(ASSEMBLY, UNSUPPORTED_OPERATION, "inline assembly has no vector form")
KIND(SAID_UNSUPPORTED, UNSUPPORTED_OPERATION,
     "the compiler has no vector form for an operation here")
KIND(COSTLY_MASKS, COST_MODEL, "the masked stores that it needs are judged slower")
KIND(COSTLY_OPERATION, COST_MODEL,
     "a vector {0} takes several instructions on this target, which is judged slower")
KIND(TINY_COUNT, COST_MODEL, "for only {0} iterations, Clang adds no overlap test and no remainder")
KIND(SAID_COSTLY, COST_MODEL, "the compiler expects vector code to be no faster here")
KIND(UNOPTIMIZED, NOT_ENABLED, "it was compiled without optimization")
KIND(DISABLING_FLAG, NOT_ENABLED, "{0} turns the vectorizer off")
KIND(LOW_LEVEL, NOT_ENABLED, "{1|the compiler} does not vectorize at {0}")
KIND(DISABLING_PRAGMA, NOT_ENABLED, "'{0}' forbids vectorizing it")
KIND(VERY_CHEAP, NOT_ENABLED,
     "at -O2, GCC takes only loops that need no overlap test and no remainder")
KIND(GUESSED_COLD, NOT_ENABLED, "GCC guessed that it hardly ever runs, and so made it small and not fast")
KIND(JAMMED_COPY, NOT_ENABLED,
     "GCC unrolled {0} into it, and then vectorized only the copy for the iteration left over")
KIND(SAID_DISABLED, NOT_ENABLED, "the compiler's flags or a directive rule it out")
KIND(OVERLAP_OF_TWO, OVERLAP_AT_RUN_TIME,
     "{2}% of its samples are in the fall-back for when {0} and {1} overlap")
KIND(SAME_ELEMENT, OVERLAP_AT_RUN_TIME,
     "{0} and {1} can be the same element, which fails the compiler's overlap test, though no "
     "iteration needs another; {2}% of its samples are in the fall-back")
KIND(OVERLAP, OVERLAP_AT_RUN_TIME,
     "{2}% of its samples are in the fall-back for when {0?@ overlaps another "
     "array|its arrays overlap}")
KIND(SHORT_RUNS, SHORT_TRIP_COUNT,
     "it runs too few iterations at a time: {1}% of its samples are in the vector body")
KIND(REPLACED, LIBRARY_CALL, "it became a call to {0|a library routine}")
KIND(REPLACED_INLINE, LIBRARY_CALL, "it became a {0}, inlined as one instruction")
KIND(MOSTLY_A_CALL, LIBRARY_CALL,
     "most of its time is in {0}, which does its own looping")
KIND(INNER_LOOPS, OUTER_LOOP, "it holds other loops, and compilers vectorize the innermost")
KIND(IDLE_INNER_LOOP, INNER_LOOP,
     "{0} hardly ran, but compilers seldom vectorize a loop that holds another")
KIND(BRIEF_INNER_LOOP, INNER_LOOP,
     "it holds {0}, and compilers seldom vectorize a loop that holds another")
KIND(LATE_UNROLLED_LOOP, INNER_LOOP,
     "{0} was unrolled only after the vectorizer had refused the nest")
KIND(EARLY_UNROLLED_LOOP, INNER_LOOP,
     "{0} was unrolled before it could be vectorized, and its copies stay apart since {1} may "
     "overlap {2}")
KIND(RANGE_TEST, CONTROL_FLOW,
     "all its work is under {0}, which only selects a range of {1}")
KIND(INVARIANT_BRANCH, CONTROL_FLOW,
     "the test of {0} stays in the loop, though it is the same in every iteration")
KIND(UNSWITCHED_COPY, CONTROL_FLOW,
     "the compiler made a loop for each outcome of {0}, and left the one that ran scalar")
KIND(COMPLEX_DIVISION, CONTROL_FLOW,
     "a division by the complex {0} branches on the larger of its parts, and divides more than once")
KIND(CONDITIONAL_READ, CONTROL_FLOW,
     "only some iterations read {0}, and the compiler dares not load it for the others")
KIND(JOINED_LOAD, CONTROL_FLOW, "the compiler joins {0} with a load of the other branch, so the test chooses an address")
KIND(MASKED_LOAD, CONTROL_FLOW, "only some iterations read {0}, which takes a masked load")
KIND(WRAPPING_SUBSCRIPT, STRIDED_ACCESS,
     "{0} is narrower than an address and may wrap around, so it need not step evenly")
KIND(COLLAPSED, CONTROL_FLOW,
     "{0} makes one loop of the nest, which works out the counters anew in each iteration")
KIND(ONE_AT_A_TIME, SHORT_TRIP_COUNT,
     "its schedule hands the iterations to the threads one at a time, and each has little to do")
KIND(FLAG_CHECK, EARLY_EXIT, "{0} puts a check into every iteration")
KIND(INVARIANT_CALL, CALL, "{1} is called anew in every iteration, with the same arguments")
KIND(WHOLE_POWER, CALL, "{1} stays a call{2? to @}, though its exponent is a whole number")
KIND(INTEGER_ROUNDING, CALL, "{1} stays a call{2? to @}, as no instruction rounds halves outwards")
KIND(POSITION_SEARCH, RECURRENCE,
     "{0} keeps the position of the {1}imum, and compilers vectorize only its value")
KIND(BEST_SO_FAR, RECURRENCE,
     "{0} is the {1}imum so far, and compilers do not vectorize what is kept with it")
KIND(RING_INDEX, RECURRENCE,
     "{0} wraps around, so the compiler cannot tell that it steps to the next element")
KIND(CHOSEN_SUBSCRIPT, INDIRECT_ACCESS,
     "which element {0} is depends on the test of {1}, so it would take a gather")
KIND(MODULO_INDEX, UNSUPPORTED_OPERATION,
     "{0} takes an integer division in every iteration, which has no vector instruction")
KIND(NARROW_SUM, UNSUPPORTED_OPERATION,
     "{0} has single precision and its terms double, so each step converts it there and back")
KIND(WIDE_TRUNCATION, UNSUPPORTED_OPERATION,
     "{0} becomes an integer of 64 bits, for which only AVX-512 has a vector instruction")
KIND(WIDE_CONVERSION, UNSUPPORTED_OPERATION,
     "{0} has 64 bits and becomes a real, for which only AVX-512 has a vector instruction")
KIND(PREVIOUS_VALUE, RECURRENCE,
     "{0} hands {1} on to the next iteration; that is no chain, but this compiler stops at it")
KIND(REAL_BOUND, UNKNOWN_TRIP_COUNT,
     "'{0}' compares the counter with a real, so the compiler does not work out the count")
KIND(SEVERAL_BOUNDS, UNKNOWN_TRIP_COUNT, "'{0}' gives the loop a way out for each bound")
KIND(DIVIDED_SUBSCRIPT, INDIRECT_ACCESS,
     "{0} does not step in every iteration, so it would take a gather")
KIND(MASKED_SUBSCRIPT, INDIRECT_ACCESS,
     "{0} wraps around, so the compiler cannot tell that it steps to the next element")
KIND(MASKED_GATHER, INDIRECT_ACCESS,
     "only some iterations read {0}, from scattered places, which takes a masked gather")
KIND(EDGE_TEST, CONTROL_FLOW, "every iteration tests {0}, which only the edges need")
KIND(MANY_WAYS, CONTROL_FLOW, "{0} paths meet after this branch, and GCC makes masks of at most 4")
KIND(INVARIANT_SWITCH, CONTROL_FLOW,
     "the choice by {0} stays in the loop, though it is the same in every iteration")
KIND(SPLIT_SUM, CONTROL_FLOW, "each side of a branch updates {0}, which GCC does not take for a sum")
KIND(EXCLUSIVE_EXTREMA, CONTROL_FLOW,
     "{0} and {1} are tested in one if-else, so the compiler sees no minimum and maximum")
KIND(BOOLEAN_FLAG, UNSUPPORTED_OPERATION,
     "{0} is a truth value that any iteration may change, which GCC does not carry in vector lanes")
KIND(BOOLEAN_MASK, UNSUPPORTED_OPERATION,
     "{0} is a truth value in memory, by which this GCC does not choose among vector lanes")
KIND(SHORT_CIRCUIT, CONTROL_FLOW,
     "whether an iteration makes its test depends on what the earlier ones left in {0}")
KIND(SAID, UNKNOWN, "{1}")
KIND(MAYBE_INLINED, UNKNOWN,
     "the compiler's words do not say whether {0} was inlined; give the binary as an "
     "input to check")
KIND(MAYBE_LANE_BY_LANE, UNKNOWN,
     "GCC also says this of a floating-point sum that it adds lane by lane; give the "
     "binary as an input to check")
KIND(BYPASSED, UNKNOWN,
     "its vector body is bypassed, but the samples are too few to tell a short count "
     "from an overlap")
KIND(FAILED_TEST, UNKNOWN,
     "a run-time test bypasses its vector body, but no arrays are seen to overlap; a subscript that "
     "wraps around fails such a test too")
KIND(NESTED_CODE, UNKNOWN, "it became several nested machine loops, which do not show the cause")
KIND(UNROLLED, UNKNOWN, "it was unrolled completely, so no loop is left to vectorize")
/* clang-format on */
