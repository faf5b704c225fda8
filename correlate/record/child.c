#include "correlate/record/child.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ccff/base/files.h"
#include "ccff/base/signals.h"

static const int passed_on[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};

/* Ignoring SIGCHLD would discard the exit status, but the command inherits what we did. */
static sighandler_t inherited_sigchld(void)
{
    static sighandler_t inherited = SIG_ERR;
    if (inherited == SIG_ERR)
        inherited = signal(SIGCHLD, SIG_DFL);
    return inherited;
}

/* An earlier command has left signals blocked here, which the next must not inherit. */
static const sigset_t *inherited_mask(void)
{
    static sigset_t mask;
    static bool known;
    if (!known)
        known = sigprocmask(SIG_BLOCK, NULL, &mask) == 0;
    return &mask;
}

static bool means_stop(int number)
{
    return number != SIGCHLD && number != SIGUSR1 && number != SIGUSR2;
}

/* execvpe would hand a program for another machine to the shell, as a script. */
static G_NORETURN void exec_when_let(int gate, char *const *argv, char *const *environment)
{
    const bool is_binary = strchr(argv[0], '/') && hl_file_starts_with(argv[0], ELFMAG);
    char go;
    if (read(gate, &go, 1) == 1) {
        (is_binary ? execve : execvpe)(argv[0], argv, environment ? environment : environ);
        const int failure = errno;
        send(gate, &failure, sizeof failure, MSG_NOSIGNAL);
    }
    _exit(127);
}

bool hl_child_hold(HlChild *child, char *const *argv, char *const *environment, GError **error)
{
    const sighandler_t sigchld = inherited_sigchld();
    const sigset_t *mask = inherited_mask();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 || (child->pid = fork()) < 0)
        return hl_fail(error, HL_ERROR_FAILED, "cannot start %s: %s", argv[0], g_strerror(errno));
    if (child->pid == 0) {
        close(ends[0]);
        hl_signals_release_all();
        signal(SIGCHLD, sigchld);
        sigprocmask(SIG_SETMASK, mask, NULL);
        exec_when_let(ends[1], argv, environment);
    }
    close(ends[1]);
    child->gate = ends[0];
    return true;
}

void hl_child_cancel(HlChild *child)
{
    close(child->gate);
    waitpid(child->pid, NULL, 0);
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static void wait_for_end(pid_t pid, const sigset_t *signals, HlChildEnd *end)
{
    struct rusage usage = {0};
    while (wait4(pid, &end->wait_status, WNOHANG, &usage) == 0) {
        siginfo_t info;
        const int number = sigwaitinfo(signals, &info);
        if (number < 0 || number == SIGCHLD)
            continue;
        /* The terminal's keys reach the child by themselves, as does its own kill(0, ...). */
        const bool from_keyboard = info.si_code == SI_KERNEL && number != SIGHUP;
        end->interrupted |= from_keyboard && number == SIGINT;
        if (means_stop(number))
            end->stop_signal = number;
        if (!from_keyboard && info.si_pid != pid)
            kill(pid, number);
    }
    end->used = (HlCpuTime){nanoseconds_of(usage.ru_utime), nanoseconds_of(usage.ru_stime)};
    end->memory = (HlPageUse){(uint64_t)usage.ru_minflt * (uint64_t)getpagesize(),
                              (uint64_t)usage.ru_maxrss * 1024};
}

HlChildEnd hl_child_run(HlChild *child)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        sigaddset(&signals, passed_on[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    if (hl_signals_noted()) {
        hl_child_cancel(child);
        return (HlChildEnd){.exec_error = EINTR};
    }

    HlChildEnd end = {0};
    send(child->gate, "", 1, MSG_NOSIGNAL);
    recv(child->gate, &end.exec_error, sizeof end.exec_error, MSG_WAITALL);
    close(child->gate);
    wait_for_end(child->pid, &signals, &end);

    siginfo_t info;
    while (sigtimedwait(&signals, &info, &(struct timespec){0}) > 0) {
        if (means_stop(info.si_signo))
            end.stop_signal = info.si_signo;
        end.interrupted |= info.si_signo == SIGINT && info.si_code == SI_KERNEL;
    }
    return end;
}

int hl_child_pending_stop(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        if (means_stop(passed_on[i]) && sigismember(&pending, passed_on[i]))
            return passed_on[i];
    return 0;
}
