# make          build build/hotloop (CC, CPPFLAGS, CFLAGS, LDFLAGS, LDLIBS; V=1 shows the commands)
# make setup    install missing Debian or Ubuntu packages; with `test`, those of the tests too
# make install  under PREFIX (/usr/local) and DESTDIR; `make uninstall` takes it away
# make deb      build/hotloop_VERSION_ARCH.deb
# make portable build/hotloop-VERSION-linux-ARCH.tar.gz, which runs on glibc 2.28 or later
# make dist     build/hotloop-VERSION.tar.gz, of the last commit
# make demo     compile, tune and report on an example
# make test     run the tests (SANITIZE=1: under ASan and UBSan; TESTS='-k NAME': some of them)
# make test-platforms  the slow ones: the portable tarball, old GLib, AArch64 and Slurm
# make bench    measure hotloop against its peers (BENCH=NAME: one benchmark; ROUNDS=N; TOGETHER=1)
# make fuzz     fuzz the parsers (FUZZ=NAME: one target; SECONDS=N for each)
# make lint     formatters, linters, and a build with -Werror

VERSION := 0.1.0
OTHER_GOALS := $(filter-out setup,$(MAKECMDGOALS))

ifneq ($(filter setup,$(MAKECMDGOALS)),)

# The other goals run in a second make, which sees the new packages, also under -j.
.PHONY: setup after-setup $(OTHER_GOALS)
setup:
	@sh tests/setup.sh build $(filter deb test test-platforms lint bench,$(OTHER_GOALS))
after-setup: setup
	@$(MAKE) --no-print-directory $(OTHER_GOALS)
$(OTHER_GOALS): after-setup
	@:

else

CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
BUILD ?= build$(if $(SANITIZE),/sanitize)
export PREFIX DESTDIR PKG_CONFIG
Q := $(if $(filter 1,$(V)),,@)

PACKAGES := 'glib-2.0 >= 2.68' libdw libelf libxml-2.0 libpcre2-8 yaml-0.1 'yajl >= 2' zlib \
	libzstd isl
# The oldest GLib that the source must build with; anything newer draws a warning.
GLIB_LEVEL := $(foreach end,MIN_REQUIRED MAX_ALLOWED,-DGLIB_VERSION_$(end)=GLIB_VERSION_2_68)
LIB_FLAGS := $(GLIB_LEVEL) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) -lZydis -liberty -lm -ldl -pthread \
	$(LDLIBS)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DHL_VERSION='"$(VERSION)"' -I. $(WARNINGS) $(WERROR)
SANITIZERS := $(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all)

SAMPLER_SOURCES := $(wildcard correlate/record/sampler/*.c)
SOURCES := $(filter-out $(SAMPLER_SOURCES),$(sort $(shell find ccff correlate report -name '*.c')))
OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(SOURCES) $(BUILD)/html/script.c $(BUILD)/html/style.c)
HTML_SCRIPTS := $(sort $(wildcard report/html/script/*.js))
HTML_STYLES := $(sort $(wildcard report/html/style/*.css))
MAIN := $(BUILD)/obj/report/cli/main.o
UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out tests/unit/test_%,$(UNIT_SOURCES)))
TEST_TOOLS := $(patsubst tests/%.c,$(BUILD)/%,$(wildcard tests/tools/*.c))
C_FILES = $(shell find ccff correlate report tests -name '*.[ch]')
TIDY_STAMPS = $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))

.PHONY: all always install uninstall deb portable dist demo test test-platforms unit-tests bench \
	lint tidy format clean
.DELETE_ON_ERROR:
.SECONDARY:

# The launcher in one word.
export ALIASES := $(addprefix hotloop-,cc c++ gcc g++ gfortran clang clang++ flang)

all: $(BUILD)/hotloop $(BUILD)/hotloop-sampler.so $(BUILD)/include/hotloop.h $(ALIASES:%=$(BUILD)/%)

$(ALIASES:%=$(BUILD)/%): | $(BUILD)/hotloop
	@ln -sf hotloop $@

$(BUILD)/libraries.ok:
	@sh tests/setup.sh check-packages $(PACKAGES)
	@sh tests/setup.sh check-headers $(CC) $(LIB_FLAGS) $(CPPFLAGS) $(CFLAGS)
	@mkdir -p $(@D) && touch $@

$(BUILD)/obj/%.o: %.c | $(BUILD)/libraries.ok
	@mkdir -p $(@D)
	@echo "CC $<"
	$(Q)$(CC) $(BASE_FLAGS) $(LIB_FLAGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# The HTML report's script and style, each as one string. The directory tells of a removed file.
$(BUILD)/html/script.c: $(HTML_SCRIPTS) report/html/script
$(BUILD)/html/style.c: $(HTML_STYLES) report/html/style
$(BUILD)/html/script.c $(BUILD)/html/style.c:
	@mkdir -p $(@D)
	@{ echo 'const unsigned char hl_html_$(basename $(@F))[] = {'; \
		od -An -v -tu1 $(filter %.js %.css,$^) | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } >$@

$(BUILD)/libhotloop.a: $(filter-out $(MAIN),$(OBJECTS))
	@rm -f $@ && $(AR) qcs $@ $^

# From the objects, since an archive would hide a name that is defined twice.
$(BUILD)/hotloop: $(OBJECTS)
	@echo "LD $@"
	$(Q)$(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

# Loaded into users' programs, so it needs libc alone and is never sanitized.
$(BUILD)/hotloop-sampler.so: $(SAMPLER_SOURCES) correlate/record/call_frames.c \
		$(wildcard correlate/record/sampler/*.h correlate/record/*.h) | $(BUILD)/libraries.ok
	@echo "LD $@"
	$(Q)$(CC) $(BASE_FLAGS) $(CPPFLAGS) $(filter-out -fsanitize%,$(CFLAGS) $(LDFLAGS)) -fPIC -shared \
		-fvisibility=hidden -Wl,-z,now $(filter %.c,$^) -pthread -ldl -lrt -o $@

$(BUILD)/include/hotloop.h: correlate/record/hotloop.h
	@mkdir -p $(@D) && cp $< $@

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(BUILD)/libhotloop.a
	@mkdir -p $(@D)
	$(Q)$(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

$(BUILD)/tools/%: $(BUILD)/obj/tests/tools/%.o $(BUILD)/libhotloop.a
	@mkdir -p $(@D)
	$(Q)$(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

install: all
install uninstall:
	@sh report/cli/package/install.sh $@ $(BUILD)

deb: all
	@sh report/cli/package/deb.sh $(BUILD) $(VERSION)

PORTABLE := $(BUILD)/portable
TOOLCHAIN := $(abspath $(PORTABLE))/toolchain

# Objects do not outlive the toolchain that made them.
$(TOOLCHAIN)/bin/cc: report/cli/package/toolchain.sh
	@rm -rf $(PORTABLE) && sh $< $(TOOLCHAIN)

portable: $(TOOLCHAIN)/bin/cc
	@$(MAKE) --no-print-directory BUILD=$(PORTABLE) CC=$< PKG_CONFIG=$(<D)/pkg-config all
	@sh report/cli/package/portable.sh $(PORTABLE) $(TOOLCHAIN) \
		$(BUILD)/hotloop-$(VERSION)-linux-$$(uname -m).tar.gz

dist: $(BUILD)/hotloop-$(VERSION).tar.gz
$(BUILD)/hotloop-$(VERSION).tar.gz: always
	@mkdir -p $(@D)
	git --git-dir=.git archive --prefix=hotloop-$(VERSION)/ -o $@ HEAD

demo: all
	@sh fixtures/demo/run.sh $(BUILD)

unit-tests: $(UNIT_TESTS) $(TEST_TOOLS)

test: all unit-tests
	@HOTLOOP_BUILD=$(BUILD) $(PYTHON) -m pytest -c tests/pytest.ini $(or $(TESTS),-n auto)

test-platforms: portable
	@HOTLOOP_BUILD=$(BUILD) $(PYTHON) -m pytest -c tests/pytest.ini tests/platforms $(TESTS)

bench: all $(BUILD)/tools/fixes
	@HOTLOOP_BUILD=$(BUILD) $(PYTHON) tests/bench/main.py $(BENCH) $(ROUNDS:%=--rounds %) \
		$(if $(TOGETHER),--together)

include tests/fuzz/fuzz.mk

$(BUILD)/tidy/%.ok: %.c .clang-tidy $(BUILD)/obj/%.o
	@clang-tidy --quiet $< -- $(BASE_FLAGS) $(LIB_FLAGS) 2>/dev/null
	@mkdir -p $(@D) && touch $@

tidy: $(TIDY_STAMPS)

lint:
	@clang-format --dry-run -Werror $(C_FILES)
	shellcheck .ci/run $$(git ls-files '*.sh' '*.bash')
	mandoc -T lint -W warning docs/hotloop.1
	$(PYTHON) -m flake8 .
	NODE_PATH=/usr/share/nodejs eslint report/html/script
	tsc -p report/html/script
	@$(MAKE) --no-print-directory BUILD=build/lint WERROR=-Werror all unit-tests tidy

format:
	@clang-format -i $(C_FILES)

clean:
	rm -rf build

-include $(OBJECTS:.o=.d) $(UNIT_SOURCES:%.c=$(BUILD)/obj/%.d) $(wildcard $(BUILD)/obj/tests/tools/*.d)

endif
