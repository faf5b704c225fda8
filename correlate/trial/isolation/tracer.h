/* Tracing a run's system calls. */
#pragma once

#include <sys/types.h>

#include "correlate/trial/isolation/file_layer.h"

/* Running a command with chosen system calls of all its processes stopped for a handler. It needs
 * seccomp and ptrace, and no privilege. Should this process die, the kernel kills them all. */

/* A handler may change the number and the arguments; the program never sees that. */
typedef struct {
    pid_t thread;
    long number;
    uint64_t args[6];
    long result;       /* negative for an errno */
    bool answered;     /* `result` stands, and the kernel does not see the call */
    bool wants_result; /* `after` is to see it */
    uint64_t stack;    /* free memory of the thread ends here */
} HlSyscall;

typedef struct {
    char *const *argv, *const *environment;
    int streams[3];
    const GArray *traced, *refused; /* int: numbers of calls; the refused fail with ENOSYS */
    bool hides_vdso;                /* so that reading a clock is a system call */
    void (*before)(HlSyscall *call, void *data);
    void (*after)(HlSyscall *call, void *data);
    bool (*must_stop)(void *data); /* polled, from another thread */
    void *data;
} HlTrace;

typedef struct {
    bool finished; /* it was not stopped */
    int status;    /* as from wait() */
    double wall, cpu;
    double queued; /* seconds that its threads waited for a CPU or for the tracer */
    double memory; /* the resident bytes of its largest process */
} HlExit;

/* Processes that outlive the first are killed. Where it cannot be traced, it does not run. */
bool hl_trace(const HlTrace *trace, HlExit *end, GError **error);

void hl_syscall_answer(HlSyscall *call, long result);

/* The calling thread's memory. */
bool hl_syscall_read(const HlSyscall *call, uint64_t address, void *bytes, size_t size);
bool hl_syscall_write(const HlSyscall *call, uint64_t address, const void *bytes, size_t size);
char *hl_syscall_read_path(const HlSyscall *call, uint64_t address);

/* Points an argument at a copy of `bytes`, or else answers the call with an error. */
void hl_syscall_pass(HlSyscall *call, int argument, const void *bytes, size_t size);

/* The system calls that tell the time or wait for it, changed so that clocks run fast. */

typedef struct {
    double rate;
    int64_t starts[16]; /* by clock, in nanoseconds: where it begins to run fast */
} HlFastClocks;

HlFastClocks hl_fast_clocks(double rate);

/* Adds their numbers. */
void hl_clock_calls_list(GArray *traced);

/* Both leave any other call alone. */
void hl_clock_call_before(const HlFastClocks *clocks, HlSyscall *call);
void hl_clock_call_after(const HlFastClocks *clocks, HlSyscall *call);

/* The system calls that name files, turned to a file layer. */

/* Adds their numbers to `traced`, and to `refused` those of calls that could get around them. */
void hl_file_calls_list(GArray *traced, GArray *refused);

/* Leaves any other call alone. Files in `logs`, a directory, are not copied and only grow. */
void hl_file_call_redirect(HlFileLayer *layer, const char *logs, HlSyscall *call);
