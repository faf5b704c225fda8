#include "ccff/read/vendors.h"

#define C(NAME) HL_CAUSES(NAME)
#define NO_COUNT (C(UNKNOWN_TRIP_COUNT) | C(EARLY_EXIT) | C(POINTER_CHASE))

static const HlMsvcReason reasons[] = {
    /* Both optimizers. */
    {500, NO_COUNT | C(CALL) | C(CONTROL_FLOW), "no single counter and exit were recognized"},
    {501, C(ALIASING) | C(UNKNOWN_TRIP_COUNT), "the bound may change, or the counter is not local"},
    {502, C(UNKNOWN_TRIP_COUNT) | C(STRIDED_ACCESS), "the counter is not stepped by a plain +1"},
    {503, C(CONTROL_FLOW) | C(EARLY_EXIT), "a switch or an exception handler is in the loop"},
    {504, C(CALL) | C(EARLY_EXIT), "a throw would have to run a destructor"},
    {505, 0, "the enclosing loop increments its counter first"},
    {506, NO_COUNT | C(CONTROL_FLOW), "the loop's form is not one that is analyzed"},
    {507, NO_COUNT, "the counter's start, limit and test disagree"},
    {508, C(UNKNOWN_TRIP_COUNT) | C(POINTER_CHASE), "no usable step was found"},
    {509, C(UNKNOWN_TRIP_COUNT) | C(STRIDED_ACCESS), "the loop counts in an unsupported direction"},

    /* The parallelizer. */
    {1000, 0, "one iteration may need another's data"},
    {1001, 0, "code after the loop uses a scalar that it sets"},
    {1002, 0, "a loop inside it runs in parallel"},
    {1003, 0, "an intrinsic might read or write memory"},
    {1004, 0, "it reduces into a scalar"},
    {1005, 0, "#pragma loop(no_parallel) forbids it"},
    {1006, 0, "OpenMP is used in this function"},
    {1007, 0, "the counter and its limits must be signed and 32 bits wide"},
    {1008, 0, "threads would cost more than they save"},
    {1009, 0, "do-while loops are not handled"},
    {1010, 0, "the condition compares with !="},

    /* The vectorizer. */
    {1100, C(CONTROL_FLOW), "an if or ?: is in the loop"},
    {1101, C(UNSUPPORTED_OPERATION), "a conversion between types lacks a vector instruction"},
    {1102, C(UNSUPPORTED_OPERATION) | C(CALL), "an operation lacks a vector instruction"},
    {1103, C(UNSUPPORTED_OPERATION), "the amount of a shift is not constant in the loop"},
    {1104, C(RECURRENCE) | C(UNSUPPORTED_OPERATION), "a scalar variable cannot become a vector"},
    {1105, C(FP_REDUCTION) | C(RECURRENCE), "it accumulates in a way that is not handled"},
    {1106, C(OUTER_LOOP), "it holds another loop"},
    {1200, C(ALIASING) | C(RECURRENCE) | C(CALL) | C(INDIRECT_ACCESS),
     "one iteration may need another's data"},
    {1201, C(ALIASING) | C(POINTER_CHASE) | C(INDIRECT_ACCESS),
     "the start of an array moves while the loop runs"},
    {1202, C(STRIDED_ACCESS) | C(UNSUPPORTED_OPERATION), "a member's width is not 32 or 64 bits"},
    {1203, C(STRIDED_ACCESS) | C(INDIRECT_ACCESS), "the elements that it uses are not adjacent"},
    {1204, 0, "there are more dependences than the compiler analyzes"},
    {1300, C(COST_MODEL), "there is too little arithmetic, as in a plain copy"},
    {1301, C(STRIDED_ACCESS), "the counter advances by something other than +1"},
    {1302, 0, "do-while loops are not handled"},
    {1303, C(COST_MODEL), "the loop is too short to profit"},
    {1304, C(UNSUPPORTED_OPERATION), "it assigns values of several sizes"},
    {1305, 0, "the types in the loop are not known well enough"},
    {1400, C(NOT_ENABLED), "#pragma loop(no_vector) forbids it"},
    {1401, C(NOT_ENABLED), "/kernel forbids it on this target"},
    {1402, C(NOT_ENABLED), "32-bit x86 needs at least /arch:SSE2"},
    {1403, C(NOT_ENABLED), "/arch:ATOM rules out vectors of double"},
    {1404, C(NOT_ENABLED), "/O1 or /Os asks for small code"},
    {1405, 0, "it may be turned into a static initializer"},
    {1500, C(ALIASING), "arrays of several dimensions might alias"},
    {1501, C(ALIASING), "arrays of structures might alias"},
    {1502, C(ALIASING) | C(INDIRECT_ACCESS) | C(STRIDED_ACCESS),
     "arrays might alias, and a subscript is more than i + constant"},
    {1503, C(ALIASING), "arrays might alias, and one is used at more than one offset"},
    {1504, C(ALIASING), "arrays might alias, and ruling it out takes too many checks"},
    {1505, C(ALIASING), "arrays might alias, and the checks would be too complex"},
};

const HlMsvcReason *hl_msvc_reason(uint32_t code)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (reasons[i].code == code)
            return &reasons[i];
    return NULL;
}
