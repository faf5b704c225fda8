#include "ccff/base/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>

static const int ending[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
static atomic_int noted, follower;
static unsigned holds;

/* Handlers, unlike masks, cover every thread, and exec takes them away. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction old, new = {.sa_handler = handler, .sa_flags = SA_RESTART};
    if (!sigaction(number, NULL, &old) && old.sa_handler != SIG_IGN)
        sigaction(number, &new, NULL);
}

static void note(int number)
{
    const int saved = errno, child = follower;
    noted = number;
    if (child)
        kill(child, number);
    errno = saved;
}

HlHold hl_signals_hold(void)
{
    for (size_t i = 0; !holds && i < G_N_ELEMENTS(ending); i++)
        handle(ending[i], note);
    holds++;
    return true;
}

void hl_signals_release(HlHold hold)
{
    if (hold && !--holds)
        hl_signals_release_all();
}

void hl_signals_release_all(void)
{
    holds = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(ending); i++)
        handle(ending[i], SIG_DFL);
    if (!noted)
        return;
    /* A core file would show nothing of that moment, and could replace a child's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, noted);
    raise(noted);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
}

int hl_signals_noted(void)
{
    return noted;
}

void hl_signals_forget_interrupt(void)
{
    if (noted == SIGINT)
        noted = 0;
}

void hl_signals_pass_to(pid_t child)
{
    follower = child;
    if (child && noted)
        kill(child, noted);
}

static void do_nothing(int number G_GNUC_UNUSED)
{
}

void hl_signals_survive_size_limit(void)
{
    handle(SIGXFSZ, do_nothing);
}
