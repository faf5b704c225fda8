/* Keeps the timer's signal handled and unblocked, while the program sees what it asked for. */
#include "correlate/record/sampler/sampler.h"

#include <errno.h>

/* The C library's own: a sanitizer's sigaction would put off the handler. */
int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static struct sigaction programs_action;
static HL_THREAD_LOCAL bool seems_blocked;

HL_WRAPS(sigaction)
HL_WRAPS(signal)
HL_WRAPS(__sysv_signal)
HL_WRAPS(sigprocmask)
HL_WRAPS(pthread_sigmask)

static bool program_handles_signal(void)
{
    return programs_action.sa_handler != SIG_DFL && programs_action.sa_handler != SIG_IGN;
}

static void change_real_mask(int how, const void *set, void *old)
{
    syscall(SYS_rt_sigprocmask, how, set, old, sizeof(uint64_t));
}

static void call_programs_handler(int number, siginfo_t *info, ucontext_t *context)
{
    const struct sigaction action = programs_action;
    sigset_t mask;
    sigorset(&mask, &context->uc_sigmask, &action.sa_mask);
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&mask, number);
    change_real_mask(SIG_SETMASK, &mask, NULL);
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        programs_action.sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (hl_timer_sent(info)) {
        const int saved = errno;
        hl_sample(info, context);
        errno = saved;
    } else if (program_handles_signal()) {
        call_programs_handler(number, info, context);
    }
}

void hl_signal_install(void)
{
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    __sigaction(HL_TIMER_SIGNAL, &action, &programs_action);
}

void hl_signal_admit(bool inherited)
{
    const uint64_t bit = (uint64_t)1 << (HL_TIMER_SIGNAL - 1);
    uint64_t old = 0;
    if (!program_handles_signal())
        change_real_mask(SIG_UNBLOCK, &bit, &old);
    seems_blocked = inherited || (old & bit);
}

bool hl_signal_seems_blocked(void)
{
    return seems_blocked;
}

static bool is_ours(int number)
{
    return number == HL_TIMER_SIGNAL && hl_sampler_owns_process();
}

HL_EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (!is_ours(sig))
        return HL_NEXT(sigaction)(sig, act, oact);
    const struct sigaction old = programs_action;
    if (act)
        programs_action = *act;
    if (oact)
        *oact = old;
    return 0;
}

static sighandler_t swap_handler(sighandler_t handler, unsigned flags)
{
    const sighandler_t old = programs_action.sa_handler;
    programs_action = (struct sigaction){.sa_handler = handler, .sa_flags = (int)flags};
    return old;
}

HL_EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    return is_ours(sig) ? swap_handler(handler, SA_RESTART) : HL_NEXT(signal)(sig, handler);
}

/* What signal() means under -std=c11. */
HL_EXPORT sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return is_ours(sig) ? swap_handler(handler, SA_RESETHAND | SA_NODEFER)
                        : HL_NEXT(__sysv_signal)(sig, handler);
}

/* A program that handles the signal itself has a reason to block it, and is obeyed. */
static int change_mask(__typeof__(&sigprocmask) next, int how, const sigset_t *set, sigset_t *old)
{
    const bool seemed_blocked = seems_blocked;
    const bool named = set && sigismember(set, HL_TIMER_SIGNAL);
    if ((!named && !seemed_blocked) || !hl_sampler_owns_process())
        return next(how, set, old);

    const bool hide = named && how != SIG_UNBLOCK && !program_handles_signal();
    sigset_t without;
    if (hide) {
        without = *set;
        sigdelset(&without, HL_TIMER_SIGNAL);
    }
    const int result = next(how, hide ? &without : set, old);
    if (result != 0)
        return result;
    if (old && seemed_blocked)
        sigaddset(old, HL_TIMER_SIGNAL);
    if (named || (set && how == SIG_SETMASK))
        seems_blocked = hide;
    return 0;
}

HL_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    return change_mask(HL_NEXT(sigprocmask), how, set, oset);
}

HL_EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    return change_mask(HL_NEXT(pthread_sigmask), how, newmask, oldmask);
}
