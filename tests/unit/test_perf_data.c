/* Synthesized perf.data, for what perf writes only on other hardware or by bad luck. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "correlate/profile/address_space.h"
#include "correlate/profile/event_name.h"
#include "correlate/profile/formats.h"
#include "correlate/profile/perf_stream.h"

enum {
    USER = PERF_RECORD_MISC_USER,
    PERIOD = 1000,
    FIELDS = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
             PERF_SAMPLE_CALLCHAIN,
};

/* The file being written, in pipe form, and the result of reading it. */
static GString *file;
static bool big_endian;
static size_t record_start;
static HlProfile *profile;
static HlProblems *problems;

static void put(uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        g_string_append_c(file, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

static void put_words(const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(words[i], 8);
}

#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8

static void begin(uint32_t type, unsigned misc)
{
    record_start = file->len;
    put(type, 4);
    put(misc, 2);
    put(0, 2);
}

static void end(void)
{
    const size_t size = file->len - record_start;
    file->str[record_start + 6 + big_endian] = (char)size;
    file->str[record_start + 7 - big_endian] = (char)(size >> 8);
}

static void put_task(uint32_t pid)
{
    put(pid, 4);
    put(pid, 4);
}

static void end_with_trailer(uint32_t pid, uint64_t time)
{
    put_task(pid);
    put_words(WORDS(time, 0));
    end();
}

static void put_attr(uint32_t type, uint64_t config)
{
    put(type, 4);
    put(PERF_ATTR_SIZE_VER0, 4);
    const uint64_t sample_id_all = (uint64_t)1 << (big_endian ? 63 - 18 : 18);
    put_words(WORDS(config, PERIOD, FIELDS, 0, sample_id_all, 0, 0));
}

static void event(uint32_t type, uint64_t config, uint64_t id)
{
    begin(HL_PERF_RECORD_ATTR, 0);
    put_attr(type, config);
    put(id, 8);
    end();
}

static void start_pipe(void)
{
    g_string_truncate(file, 0);
    put_words(WORDS(0x32454c4946524550, 16));
}

static void start_clock(void)
{
    start_pipe();
    event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 1);
}

/* Maps the file from offset 0x100, with build ID abcd. */
static void map(uint32_t pid, uint64_t time, uint64_t start, uint64_t size, const char *path)
{
    begin(PERF_RECORD_MMAP2, USER | 1 << 14);
    put_task(pid);
    put_words(WORDS(start, size, 0x100));
    g_string_append_len(file, (char[32]){"\2\0\0\0\xab\xcd"}, 32);
    g_string_append_len(file, path, (gssize)strlen(path) + 1);
    end_with_trailer(pid, time);
}

static void sample_with_chain(uint64_t id, unsigned mode, uint32_t pid, uint64_t time, uint64_t ip,
                              const uint64_t *chain, size_t depth)
{
    begin(PERF_RECORD_SAMPLE, mode);
    put_words(WORDS(id, ip));
    put_task(pid);
    put_words(WORDS(time, depth));
    put_words(chain, depth);
    end();
}

static void sample(uint32_t pid, uint64_t time, uint64_t ip)
{
    sample_with_chain(1, USER, pid, time, ip, NULL, 0);
}

static void samples_of(uint64_t id, unsigned count)
{
    while (count--)
        sample_with_chain(id, USER, 1, 10, 0x1000, NULL, 0);
}

static void new_profile(const char *wanted)
{
    hl_profile_free(profile);
    g_clear_pointer(&problems, hl_problems_free);
    profile = hl_profile_new(wanted);
    problems = hl_problems_new();
}

static void read_start(size_t size)
{
    const int fd = memfd_create("perf.data", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_assert_cmpint(write(fd, file->str, size), ==, (ssize_t)size);
    g_autoptr(HlInput) input = hl_input_open(path, NULL);
    g_autoptr(GError) error = NULL;
    if (!hl_profile_read(input, profile, problems, &error))
        hl_problem_from_error(problems, path, error);
    close(fd);
}

static void finish(void)
{
    hl_profile_finish(profile);
    uint64_t total = 0;
    HL_EACH (const HlFrame, frame, profile->frames)
        total += frame->samples;
    g_assert_cmpuint(total, ==, profile->samples);
}

static void load(const char *wanted)
{
    new_profile(wanted);
    read_start(file->len);
    finish();
}

/* Each stack with samples is written as "leaf+offset<caller+offset:samples ". */
static void assert_stacks(const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    HL_EACH (const HlFrame, leaf, profile->frames) {
        if (!leaf->samples)
            continue;
        for (const HlFrame *frame = leaf; frame; frame = frame->caller)
            g_string_append_printf(text, "%s+%x%c", frame->module->path, (unsigned)frame->offset,
                                   frame->caller ? '<' : ':');
        g_string_append_printf(text, "%u ", (unsigned)leaf->samples);
    }
    g_assert_cmpstr(g_strchomp(text->str), ==, expected);
}

static void assert_problems(const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    HL_EACH (const HlProblem, problem, hl_problems_sorted(problems))
        g_string_append(text, hl_problem_code_name(problem->code));
    g_assert_cmpstr(text->str, ==, expected);
}

static void write_history(void)
{
    start_clock();
    sample(1, 25, 0x1010); /* before its mapping in the file, after it in time */
    sample(1, 45, 0x1010);
    sample(1, 45, 0x1810); /* in what is left of /a */
    sample(2, 45, 0x1011); /* the child did not see its parent map /b */
    sample(2, 55, 0x1012); /* nothing is mapped after exec */
    sample(3, 55, 0x1013);
    map(1, 40, 0x1000, 0x800, "/b");
    begin(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
    put_task(2);
    end_with_trailer(2, 50);
    begin(PERF_RECORD_FORK, 0);
    put(2, 4);
    put(1, 4);
    end_with_trailer(2, 30);
    map(1, 20, 0x1000, 0x1000, "/a");
}

static void test_history(void)
{
    for (int order = 0; order < 2; order++) {
        big_endian = order;
        write_history();
        load(NULL);
        assert_stacks("/a+110:1 /a+111:1 /a+910:1 /b+110:1 [unknown]+0:2");
        assert_problems("");
        const HlModule *a = profile->modules->pdata[0], *b = profile->modules->pdata[1];
        g_assert_true(a->is_program && !b->is_program);
        g_assert_cmpstr(a->build_id, ==, "abcd");
        g_assert_cmpuint(profile->processes, ==, 3);
        g_assert_cmpfloat_with_epsilon(profile->seconds, 6 * PERIOD / 1e9, 1e-12);
    }
    big_endian = false;
}

static void test_call_chains(void)
{
    start_clock();
    map(1, 1, 0x1000, 0x1000, "/a");
    map(1, 1, 0x3000, 0x1000, "//anon");
    sample_with_chain(1, USER, 1, 2, 0x1010, WORDS(PERF_CONTEXT_USER, 0x1010, 0x2000, 7, 9));
    sample_with_chain(1, PERF_RECORD_MISC_KERNEL, 1, 2, 0xf1,
                      WORDS(PERF_CONTEXT_KERNEL, 0xf1, 0xf2, PERF_CONTEXT_USER, 0x1020, 0x1031));
    sample(1, 2, 0x3010);
    load(NULL);
    assert_stacks("[anonymous]+0:1 [kernel]+0</a+120</a+130:1 /a+110</a+10ff<[unknown]+0:1");
    g_assert_true(profile->has_stacks);
}

static void test_hybrid_cpu(void)
{
    start_pipe();
    event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 1);
    event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES, 2);
    event(PERF_TYPE_HARDWARE, (uint64_t)4 << 32, 3);
    event(PERF_TYPE_HARDWARE, (uint64_t)8 << 32, 4);
    event(PERF_TYPE_HARDWARE, (uint64_t)8 << 32, 5);
    for (unsigned id = 1; id <= 5; id++)
        samples_of(id, id);
    load(NULL);
    g_assert_cmpstr(profile->event, ==, "cycles");
    g_assert_cmpuint(profile->samples, ==, 3 + 4);
    g_assert_cmpuint(profile->other_events->len, ==, 2);
    load("cycles#2");
    g_assert_cmpuint(profile->samples, ==, 5);
    load("branch-misses:u");
    g_assert_cmpuint(profile->samples, ==, 2);
    load("instructions");
    g_assert_cmpuint(profile->samples, ==, 0);
    g_assert_cmpuint(profile->other_events->len, ==, 3);
}

static void test_choice_ignores_input_order(void)
{
    const uint64_t events[] = {PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_TASK_CLOCK,
                               PERF_COUNT_SW_CPU_CLOCK};
    for (unsigned first = 0; first < 3; first++) {
        new_profile(NULL);
        for (unsigned i = 0; i < 6; i++) {
            start_pipe();
            event(PERF_TYPE_SOFTWARE, events[(first + i) % 3], 1);
            event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 2); /* never sampled */
            samples_of(1, 2);
            read_start(file->len);
        }
        finish();
        g_assert_cmpstr(profile->event, ==, "cpu-clock");
        assert_stacks("[unknown]+0:4");
        g_assert_cmpuint(profile->processes, ==, 2); /* one pid, on two hosts */
    }
}

static void test_event_names(void)
{
    static const char *const cases[][2] = {
        {"cpu-clock:pppH", "cpu-clock"},
        {"cycles:P:u", "cycles"},
        {"cpu_atom/cycles:P/", "cycles"},
        {"cpu_core/cpu-cycles,period=99/u", "cycles"},
        {"cpu/event=0x3c,umask=1/k", "event=0x3c,umask=1"},
        {"cpu/event=0x3c,name=mine/", "mine"},
        {"cpu-clock/freq=99/u", "cpu-clock"},
        {"ibs_op//p", "ibs_op"},
        {"msr/tsc/u", "msr/tsc/"},
        {"sched:sched_switch", "sched:sched_switch"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpstr(hl_event_name(cases[i][0]), ==, cases[i][1]);
}

static void test_losses(void)
{
    start_clock();
    samples_of(1, 1);
    begin(PERF_RECORD_LOST, 0);
    put_words(WORDS(1, 7));
    end_with_trailer(1, 11);
    begin(PERF_RECORD_LOST_SAMPLES, 0); /* the same seven */
    put(7, 8);
    end_with_trailer(0, 0);
    load(NULL);
    g_assert_cmpuint(profile->lost, ==, 7);
    assert_problems("lost-samples");
}

static void test_skipped_and_damaged_records(void)
{
    start_clock();
    begin(HL_PERF_RECORD_AUXTRACE, 0);
    put(8, 8);
    end();
    put(0, 8);     /* its payload */
    begin(999, 0); /* from a future perf */
    end();
    samples_of(1, 2);
    load(NULL);
    assert_problems("");
    put(0, 8);
    samples_of(1, 1);
    load(NULL);
    assert_stacks("[unknown]+0:2");
    assert_problems("unreadable-input");
}

/* Compresses what follows `start` into records that are too small for any one inner record. */
static void compress_from(size_t start, uint32_t type)
{
    const size_t room = ZSTD_compressBound(file->len);
    g_autofree char *packed = g_malloc(room);
    const size_t size = ZSTD_compress(packed, room, file->str + start, file->len - start, 1);
    g_string_truncate(file, start);
    for (size_t at = 0; at < size; at += 13) {
        const size_t part = MIN(13, size - at);
        begin(type, 0);
        if (type == HL_PERF_RECORD_COMPRESSED2)
            put(part, 8);
        g_string_append_len(file, packed + at, (gssize)part);
        if (type == HL_PERF_RECORD_COMPRESSED2)
            put(0, 3);
        end();
    }
}

static void test_compression(void)
{
    for (uint32_t type = HL_PERF_RECORD_COMPRESSED; type <= HL_PERF_RECORD_COMPRESSED2; type += 2) {
        start_clock();
        const size_t start = file->len;
        map(1, 1, 0x1000, 0x1000, "/a");
        samples_of(1, 20000);
        compress_from(start, type);
        load(NULL);
        assert_stacks("/a+100:20000");
        assert_problems("");
    }
}

/* File form: two samples, and a build ID from a perf that did not record its length. */
static void write_file_form(void)
{
    enum {
        DATA = 104 + 80,
        DATA_SIZE = 72 + 2 * 48
    };
    g_string_truncate(file, 0);
    put_words(WORDS(0x32454c4946524550, 104, 80, 104, 80, DATA, DATA_SIZE, 0, 0, 1 << 2, 0, 0, 0));
    put_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    put_words(WORDS(0, 0));
    begin(PERF_RECORD_MMAP, USER);
    put_task(1);
    put_words(WORDS(0x1000, 0x1000, 0));
    g_string_append_len(file, (char[8]){"/a"}, 8);
    end_with_trailer(1, 1);
    samples_of(1, 2);
    put_words(WORDS(DATA + DATA_SIZE + 16, 44));
    begin(0, USER);
    put(UINT32_MAX, 4);
    g_string_append_len(file, (char[24]){"\1\2\3\4\5\6\7"}, 24);
    g_string_append_len(file, (char[8]){"/a"}, 8);
    end();
}

static void test_file_form(void)
{
    for (int order = 0; order < 2; order++) {
        big_endian = order;
        write_file_form();
        load(NULL);
        assert_stacks("/a+0:2");
        assert_problems("");
        g_assert_cmpstr(((HlModule *)profile->modules->pdata[0])->build_id, ==, "0102030405060700");
    }
    big_endian = false;
}

static void test_cut_anywhere(void)
{
    write_file_form();
    uint64_t kept = 0;
    for (size_t size = 8; size < file->len; size++) {
        new_profile(NULL);
        read_start(size);
        finish();
        assert_problems("truncated-input");
        g_assert_cmpuint(profile->samples, >=, kept);
        kept = profile->samples;
    }
    g_assert_cmpuint(kept, ==, 2);
}

static void test_random_damage(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        round % 3 ? write_history() : write_file_form();
        if (round % 3 == 2)
            compress_from(16, HL_PERF_RECORD_COMPRESSED);
        for (int i = 0; i < 3; i++)
            file->str[g_rand_int_range(random, 8, (int)file->len)] = (char)g_rand_int(random);
        load(NULL); /* checks that totals add up */
    }
}

/* Against an array that has one entry for each address at each time. */
static void test_deferred_call_chains(void)
{
    const uint64_t deferred = (uint64_t)-640, kernel = 0xffffffff81000000;
    start_clock();
    map(1, 1, 0x1000, 0x1000, "/a");
    for (int i = 0; i < 2; i++) /* samples within one system call share a chain */
        sample_with_chain(1, PERF_RECORD_MISC_KERNEL, 1, 10, kernel,
                          WORDS(PERF_CONTEXT_KERNEL, kernel, deferred, 7));
    sample_with_chain(1, USER, 1, 11, 0x1030, WORDS(deferred, 8));
    sample_with_chain(1, USER, 1, 12, 0x1050, WORDS(deferred, 0x1234)); /* its chain never came */
    for (uint64_t cookie = 7; cookie <= 8; cookie++) {
        begin(HL_PERF_RECORD_CALLCHAIN_DEFERRED, USER);
        put_words(WORDS(cookie, 2, cookie == 7 ? 0x1010 : 0x1030, 0x1021));
        end_with_trailer(1, 13);
    }
    load(NULL);
    assert_stacks("/a+150:1 /a+130</a+120:1 [kernel]+0</a+110</a+120:2");
    assert_problems("");
}

static void test_inherited_counts(void)
{
    const uint64_t inherit = 1 << 1, fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_READ;
    /* Thread and count. The last is of a new thread with the ID of the first. */
    static const uint32_t readings[][2] = {{1, 100}, {2, 10}, {1, 200}, {2, 20}, {1, 5}};
    big_endian = false;
    start_pipe();
    begin(HL_PERF_RECORD_ATTR, 0);
    put(PERF_TYPE_SOFTWARE, 4);
    put(PERF_ATTR_SIZE_VER0, 4);
    put_words(WORDS(PERF_COUNT_SW_CPU_CLOCK, PERIOD, fields, PERF_FORMAT_ID, inherit, 0, 0, 1));
    end();
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++) {
        begin(PERF_RECORD_SAMPLE, USER);
        put(0x1000, 8);
        put_task(readings[i][0]);
        put_words(WORDS(readings[i][1], 1));
        end();
    }
    load(NULL);
    g_assert_cmpuint(profile->samples, ==, 5);
    g_assert_cmpuint(profile->weight, ==, 200 + 20 + 5);
}

static void throttle(uint32_t type, uint64_t time, uint64_t stream)
{
    begin(type, 0);
    put_words(WORDS(time, 1, stream));
    end_with_trailer(1, time);
}

static void test_throttling(void)
{
    const uint64_t second = 1000000000, longest_tick = 10000000;
    start_clock();
    samples_of(1, 3);
    throttle(PERF_RECORD_THROTTLE, 1000, 5);
    throttle(PERF_RECORD_THROTTLE, 1500, 6);
    throttle(PERF_RECORD_UNTHROTTLE, 3000, 5);
    throttle(PERF_RECORD_UNTHROTTLE, second, 6); /* it slept for most of that */
    load(NULL);
    g_assert_cmpuint(profile->samples, ==, 3);
    g_assert_cmpuint(profile->weight, ==, 2000 + longest_tick + (uint64_t)3 * PERIOD);
    assert_problems("throttled");
}

static void test_overlapping_mappings(void)
{
    enum {
        SIZE = 64,
        STEPS = 200
    };
    static uint64_t owner[STEPS][SIZE];
    const HlModule module = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(HlProcesses) processes = hl_processes_new();
    for (uint64_t time = 1; time < STEPS; time++) {
        const uint64_t start = g_rand_int(random) % SIZE, stop = start + g_rand_int(random) % 9;
        hl_processes_map(processes, 1, time, &(HlMapping){start, stop, time, &module});
        for (uint64_t at = 0; at < SIZE; at++)
            owner[time][at] = start <= at && at < stop ? time : owner[time - 1][at];
    }
    for (uint64_t time = 0; time < STEPS; time++) {
        const HlAddressSpace space = hl_processes_at(processes, 1, time);
        for (uint64_t at = 0; at < SIZE; at++) {
            const HlMapping *mapping = hl_address_space_find(&space, at);
            g_assert_cmpuint(mapping ? mapping->offset : 0, ==, owner[time][at]);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    file = g_string_new(NULL);
    g_test_add_func("/perf-data/history", test_history);
    g_test_add_func("/perf-data/call-chains", test_call_chains);
    g_test_add_func("/perf-data/hybrid-cpu", test_hybrid_cpu);
    g_test_add_func("/perf-data/choice-ignores-input-order", test_choice_ignores_input_order);
    g_test_add_func("/perf-data/event-names", test_event_names);
    g_test_add_func("/perf-data/deferred-call-chains", test_deferred_call_chains);
    g_test_add_func("/perf-data/inherited-counts", test_inherited_counts);
    g_test_add_func("/perf-data/throttling", test_throttling);
    g_test_add_func("/perf-data/losses", test_losses);
    g_test_add_func("/perf-data/skipped-and-damaged-records", test_skipped_and_damaged_records);
    g_test_add_func("/perf-data/compression", test_compression);
    g_test_add_func("/perf-data/file-form", test_file_form);
    g_test_add_func("/perf-data/cut-anywhere", test_cut_anywhere);
    g_test_add_func("/perf-data/random-damage", test_random_damage);
    g_test_add_func("/perf-data/overlapping-mappings", test_overlapping_mappings);
    return g_test_run();
}
