# Each file in targets/ links twice: to replay.c for the tests, and to libFuzzer for `make fuzz`.

FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/targets/*.c)))
FUZZ_PARTS := $(BUILD)/obj/tests/fuzz/harness.o $(BUILD)/libhotloop.a
FUZZ_CC ?= clang-19
FUZZ ?= $(FUZZ_TARGETS)
SECONDS ?= 600

.PHONY: fuzz fuzzers

unit-tests: $(FUZZ_TARGETS:%=$(BUILD)/replay/%)

$(BUILD)/replay/%: $(BUILD)/obj/tests/fuzz/targets/%.o $(BUILD)/obj/tests/fuzz/replay.o $(FUZZ_PARTS)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/targets/%.o $(FUZZ_PARTS)
	@mkdir -p $(@D)
	@$(CC) $(SANITIZERS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LIBS) -o $@

fuzzers:
	@$(MAKE) --no-print-directory BUILD=build/fuzz CC='$(FUZZ_CC)' SANITIZE=1 \
		CFLAGS='-O1 -gline-tables-only -fsanitize=fuzzer-no-link' $(FUZZ:%=build/fuzz/fuzzers/%)

fuzz: all fuzzers
	@HOTLOOP_BUILD=$(BUILD) $(PYTHON) tests/fuzz/campaign.py build/fuzz $(SECONDS) $(FUZZ)

-include $(wildcard $(BUILD)/obj/tests/fuzz/*.d $(BUILD)/obj/tests/fuzz/targets/*.d)
