/* Running a command with chosen system calls of all its processes stopped for a handler. It needs
 * seccomp and ptrace, and no privilege. Should this process die, the kernel kills them all. */
#pragma once

#include <sys/types.h>

#include "ccff/base/base.h"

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
