#include "correlate/trial/isolation/tracer.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WORD = sizeof(long),
    LAST_KNOWN_CALL = 450, /* of Linux 5.17; a later one might write files unseen */
    WATCH_MICROSECONDS = 20000,
    SYSCALL_STOP = SIGTRAP | 0x80,
};

void hl_syscall_answer(HlSyscall *call, long result)
{
    call->answered = true;
    call->result = result;
}

static bool peek(pid_t thread, uint64_t address, long *word)
{
    errno = 0;
    *word = ptrace(PTRACE_PEEKDATA, thread, address, 0L);
    return !errno;
}

/* By aligned words, so that no page beyond the bytes is touched. */
static bool transfer(pid_t thread, uint64_t address, char *into, const char *from, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        const size_t skip = (address + done) % WORD;
        long word;
        part = MIN(WORD - skip, size - done);
        if (!peek(thread, address + done - skip, &word))
            return false;
        if (into) {
            memcpy(into + done, (char *)&word + skip, part);
            continue;
        }
        memcpy((char *)&word + skip, from + done, part);
        if (ptrace(PTRACE_POKEDATA, thread, address + done - skip, word))
            return false;
    }
    return true;
}

bool hl_syscall_read(const HlSyscall *call, uint64_t address, void *bytes, size_t size)
{
    return transfer(call->thread, address, bytes, NULL, size);
}

bool hl_syscall_write(const HlSyscall *call, uint64_t address, const void *bytes, size_t size)
{
    return transfer(call->thread, address, NULL, bytes, size);
}

char *hl_syscall_read_path(const HlSyscall *call, uint64_t address)
{
    char path[PATH_MAX + WORD];
    for (size_t done = 0, part; done < PATH_MAX; done += part) {
        part = WORD - (address + done) % WORD;
        if (!hl_syscall_read(call, address + done, path + done, part))
            return NULL;
        if (memchr(path + done, 0, part))
            return g_strdup(path);
    }
    return NULL;
}

void hl_syscall_pass(HlSyscall *call, int argument, const void *bytes, size_t size)
{
    call->stack = (call->stack - size) / WORD * WORD;
    call->args[argument] = call->stack;
    if (!hl_syscall_write(call, call->stack, bytes, size))
        hl_syscall_answer(call, -ENOMEM);
}

typedef enum {
    AT_CALL_ENTRY,
    AT_CALL_EXIT,
} CallStop;

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#define RED_ZONE 128

static bool load_call(pid_t thread, HlSyscall *call)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, thread, 0L, &r))
        return false;
    *call = (HlSyscall){.thread = thread,
                        .number = (long)r.orig_rax,
                        .args = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9},
                        .result = (long)r.rax,
                        .stack = r.rsp - RED_ZONE};
    return true;
}

static bool store_call(const HlSyscall *call, CallStop stop G_GNUC_UNUSED)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, call->thread, 0L, &r))
        return false;
    unsigned long long *const args[] = {&r.rdi, &r.rsi, &r.rdx, &r.r10, &r.r8, &r.r9};
    for (size_t i = 0; i < G_N_ELEMENTS(args); i++)
        *args[i] = call->args[i];
    r.orig_rax = (uint64_t)(call->answered ? -1 : call->number);
    r.rax = (uint64_t)call->result;
    return !ptrace(PTRACE_SETREGS, call->thread, 0L, &r);
}
#elif defined(__aarch64__)
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#define RED_ZONE 0

static bool move_registers(enum __ptrace_request how, pid_t thread, long set, void *at, size_t size)
{
    return !ptrace(how, thread, set, &(struct iovec){at, size});
}

/* The kernel has taken the number out of x8 by now, and keeps it in a set of its own. */
static bool load_call(pid_t thread, HlSyscall *call)
{
    struct user_regs_struct r;
    int number;
    if (!move_registers(PTRACE_GETREGSET, thread, NT_PRSTATUS, &r, sizeof r) ||
        !move_registers(PTRACE_GETREGSET, thread, NT_ARM_SYSTEM_CALL, &number, sizeof number))
        return false;
    *call = (HlSyscall){
        .thread = thread, .number = number, .result = (long)r.regs[0], .stack = r.sp - RED_ZONE};
    memcpy(call->args, r.regs, sizeof call->args);
    return true;
}

/* x0 is the first argument and then the result. To restart a call, the kernel puts back the x0 that
 * the program gave, from a copy that a tracer cannot change. */
static bool store_call(const HlSyscall *call, CallStop stop)
{
    struct user_regs_struct r;
    int number = call->answered ? -1 : (int)call->number;
    if (!move_registers(PTRACE_GETREGSET, call->thread, NT_PRSTATUS, &r, sizeof r))
        return false;
    memcpy(r.regs, call->args, sizeof call->args);
    if (call->answered || stop == AT_CALL_EXIT)
        r.regs[0] = (uint64_t)call->result;
    return move_registers(PTRACE_SETREGSET, call->thread, NT_PRSTATUS, &r, sizeof r) &&
           move_registers(PTRACE_SETREGSET, call->thread, NT_ARM_SYSTEM_CALL, &number,
                          sizeof number);
}
#else
#define ARCHITECTURE 0
#define RED_ZONE 0

static bool load_call(pid_t thread G_GNUC_UNUSED, HlSyscall *call G_GNUC_UNUSED)
{
    return false;
}

static bool store_call(const HlSyscall *call G_GNUC_UNUSED, CallStop stop G_GNUC_UNUSED)
{
    return false;
}
#endif

static void add_load(GArray *filter, uint32_t offset)
{
    const struct sock_filter load = BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset);
    g_array_append_val(filter, load);
}

/* Returns `action` if the test of what was loaded comes out as `outcome`. */
static void add_rule(GArray *filter, uint16_t test, uint32_t value, bool outcome, uint32_t action)
{
    const struct sock_filter rule[] = {BPF_JUMP(BPF_JMP | test | BPF_K, value, !outcome, outcome),
                                       BPF_STMT(BPF_RET | BPF_K, action)};
    g_array_append_vals(filter, rule, G_N_ELEMENTS(rule));
}

static GArray *filter_for(const HlTrace *trace)
{
    const uint32_t refuse = SECCOMP_RET_ERRNO | ENOSYS;
    GArray *filter = g_array_new(false, false, sizeof(struct sock_filter));
    add_load(filter, offsetof(struct seccomp_data, arch));
    add_rule(filter, BPF_JEQ, ARCHITECTURE, false, refuse);
    add_load(filter, offsetof(struct seccomp_data, nr));
    add_rule(filter, BPF_JGT, LAST_KNOWN_CALL, true, refuse);
    for (guint i = 0; i < trace->refused->len; i++)
        add_rule(filter, BPF_JEQ, g_array_index(trace->refused, uint32_t, i), true, refuse);
    for (guint i = 0; i < trace->traced->len; i++)
        add_rule(filter, BPF_JEQ, g_array_index(trace->traced, uint32_t, i), true,
                 SECCOMP_RET_TRACE);
    /* These two change a file that is open only for reading. */
    add_rule(filter, BPF_JEQ, SYS_ioctl, false, SECCOMP_RET_ALLOW);
    add_load(filter, offsetof(struct seccomp_data, args[1]));
    add_rule(filter, BPF_JEQ, FS_IOC_SETFLAGS, true, refuse);
    add_rule(filter, BPF_JEQ, FS_IOC_FSSETXATTR, true, refuse);
    const struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return g_array_append_val(filter, allow);
}

/* An open file that it inherited would be a way around the handler. */
static GArray *open_descriptors(void)
{
    g_autoptr(GDir) dir = g_dir_open("/proc/self/fd", 0, NULL);
    GArray *numbers = dir ? g_array_new(false, false, sizeof(int)) : NULL;
    for (const char *name; dir && (name = g_dir_read_name(dir));)
        g_array_append_vals(numbers, (int[]){(int)g_ascii_strtoll(name, NULL, 10)}, 1);
    return numbers;
}

/* In the child. It waits on `channel` until it is traced, and sends errno there if it fails. */
static void become_command(const HlTrace *trace, const GArray *filter, const GArray *descriptors,
                           int channel)
{
    const struct sock_fprog program = {(unsigned short)filter->len, (void *)filter->data};
    setpgid(0, 0);
    for (guint i = 0; i < descriptors->len; i++)
        fcntl(g_array_index(descriptors, int, i), F_SETFD, FD_CLOEXEC);
    bool ready = read(channel, (char[1]){0}, 1) == 1;
    for (int i = 0; i < 3; i++)
        ready = ready && dup2(trace->streams[i], i) == i && !fcntl(i, F_SETFD, 0);
    /* Without SPEC_ALLOW, kernels before 5.16 slow a filtered program down. */
    if (ready && !setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) &&
        !prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) &&
        (!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program) ||
         !prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program, 0L, 0L)))
        execvpe(trace->argv[0], trace->argv, trace->environment);
    send(channel, (int[]){errno}, sizeof(int), MSG_NOSIGNAL);
    raise(SIGKILL);
}

typedef struct {
    const HlTrace *trace;
    HlExit *end;
    pid_t first;
    GHashTable *threads; /* the ID of each, to the HlSyscall that it is in as it made it, or NULL */
    gint64 start;
    atomic_bool over, stopped;
} Session;

static void *watch(void *data)
{
    Session *session = data;
    for (; !session->over; g_usleep(WATCH_MICROSECONDS))
        if (session->trace->must_stop(session->trace->data) && !session->over) {
            session->stopped = true;
            kill(session->first, SIGKILL);
        }
    return NULL;
}

/* Seconds that a thread was ready to run but did not, with or without those that it ran. */
static double scheduled_seconds(pid_t thread, bool with_running)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", thread), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return 0;
    char *rest;
    const double running = g_ascii_strtod(text, &rest);
    return (g_ascii_strtod(rest, NULL) + (with_running ? running : 0)) / 1e9;
}

/* After exec, the stack holds argc, argv, the environment and then the auxiliary vector. */
static void hide_vdso(pid_t thread)
{
    HlSyscall call;
    if (!load_call(thread, &call))
        return;
    uint64_t at = call.stack + RED_ZONE + WORD;
    long word;
    for (int lists = 0; lists < 2 && peek(thread, at, &word); at += WORD)
        lists += !word;
    for (; peek(thread, at, &word) && word != AT_NULL; at += 2UL * WORD)
        if (word == AT_SYSINFO_EHDR)
            ptrace(PTRACE_POKEDATA, thread, at, (long)AT_IGNORE);
}

/* Returns whether the call's end must be seen too. */
static bool enter_call(Session *session, pid_t thread)
{
    HlSyscall made;
    if (!load_call(thread, &made)) {
        kill(thread, SIGKILL);
        return false;
    }
    HlSyscall call = made;
    session->trace->before(&call, session->trace->data);
    if (call.answered)
        memcpy(call.args, made.args, sizeof call.args);
    const bool changed = memcmp(call.args, made.args, sizeof call.args) != 0;
    if ((changed || call.answered) && !store_call(&call, AT_CALL_ENTRY))
        kill(thread, SIGKILL);
    if (!changed && !call.wants_result)
        return false;
    made.wants_result = call.wants_result;
    g_hash_table_insert(session->threads, GINT_TO_POINTER(thread), g_memdup2(&made, sizeof made));
    return true;
}

static void leave_call(Session *session, pid_t thread)
{
    HlSyscall *made = g_hash_table_lookup(session->threads, GINT_TO_POINTER(thread)), now;
    if (!made || !load_call(thread, &now))
        return;
    made->result = now.result;
    if (made->wants_result)
        session->trace->after(made, session->trace->data);
    store_call(made, AT_CALL_EXIT);
    g_hash_table_insert(session->threads, GINT_TO_POINTER(thread), NULL);
}

static void note_exec(Session *session, pid_t thread)
{
    unsigned long former = 0;
    ptrace(PTRACE_GETEVENTMSG, thread, 0L, &former);
    g_hash_table_remove(session->threads, GINT_TO_POINTER(former));
    g_hash_table_insert(session->threads, GINT_TO_POINTER(thread), NULL);
    session->start = session->start ?: g_get_monotonic_time();
    if (session->trace->hides_vdso)
        hide_vdso(thread);
}

static void resume(Session *session, pid_t thread, int status)
{
    const int event = status >> 16, number = WSTOPSIG(status);
    enum __ptrace_request how = PTRACE_CONT;
    if (event == PTRACE_EVENT_SECCOMP && enter_call(session, thread))
        how = PTRACE_SYSCALL;
    else if (event == PTRACE_EVENT_EXEC)
        note_exec(session, thread);
    else if (event == PTRACE_EVENT_EXIT)
        session->end->queued += scheduled_seconds(thread, false);
    else if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
        how = PTRACE_LISTEN; /* stopped by a signal, it stays so */
    else if (number == SYSCALL_STOP)
        leave_call(session, thread);
    ptrace(how, thread, 0L, (long)(event || number == SYSCALL_STOP ? 0 : number));
}

static void kill_thread(void *thread, void *call G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    kill(GPOINTER_TO_INT(thread), SIGKILL);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static void note_end(Session *session, int status, const struct rusage *usage)
{
    session->over = true;
    session->end->finished = !session->stopped;
    session->end->status = status;
    session->end->wall = (double)(g_get_monotonic_time() - session->start) / G_USEC_PER_SEC;
    session->end->cpu = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
    session->end->memory = 1024.0 * (double)usage->ru_maxrss;
    g_hash_table_foreach(session->threads, kill_thread, NULL);
}

static void follow(Session *session)
{
    for (;;) {
        int status;
        struct rusage usage;
        const pid_t thread = wait4(-1, &status, __WALL | __WNOTHREAD, &usage);
        if (thread < 0 && errno == EINTR)
            continue;
        if (thread < 0)
            return;
        if (!WIFSTOPPED(status)) {
            g_hash_table_remove(session->threads, GINT_TO_POINTER(thread));
            if (thread == session->first)
                note_end(session, status, &usage);
            continue;
        }
        if (!g_hash_table_contains(session->threads, GINT_TO_POINTER(thread)))
            g_hash_table_insert(session->threads, GINT_TO_POINTER(thread), NULL);
        if (session->over)
            kill(thread, SIGKILL);
        resume(session, thread, status);
    }
}

/* On a thread of its own, so that it waits for no other child. Returns an errno, or 0. */
static void *run_session(void *data)
{
    const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                         PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                         PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    Session *session = data;
    g_autoptr(GArray) filter = filter_for(session->trace), descriptors = open_descriptors();
    int channel[2], failure = 0;
    if (!descriptors || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel))
        return GINT_TO_POINTER(errno);
    session->first = fork();
    if (!session->first) {
        close(channel[0]);
        become_command(session->trace, filter, descriptors, channel[1]);
    }
    if (session->first < 0 || ptrace(PTRACE_SEIZE, session->first, 0L, options) ||
        send(channel[0], "", 1, MSG_NOSIGNAL) != 1)
        failure = errno;
    close(channel[1]);
    shutdown(channel[0], SHUT_WR);
    GThread *watcher = failure ? NULL : g_thread_new("watch", watch, session);
    follow(session);
    session->end->queued += scheduled_seconds((pid_t)syscall(SYS_gettid), true);
    if (watcher) {
        g_thread_join(watcher);
        recv(channel[0], &failure, sizeof failure, MSG_DONTWAIT);
    }
    close(channel[0]);
    return GINT_TO_POINTER(failure);
}

bool hl_trace(const HlTrace *trace, HlExit *end, GError **error)
{
    if (!ARCHITECTURE)
        return hl_fail(error, HL_ERROR_FAILED,
                       "a run can be kept from your files on x86-64 and AArch64 only");
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Session session = {.trace = trace, .end = end, .threads = threads};
    *end = (HlExit){0};
    const int failure =
        GPOINTER_TO_INT(g_thread_join(g_thread_new("trace", run_session, &session)));
    return !failure || hl_fail(error, HL_ERROR_FAILED,
                               "cannot start %s so that it is kept from your files: %s; that needs "
                               "/proc, seccomp and ptrace, and no debugger on hotloop's children",
                               trace->argv[0], g_strerror(failure));
}
