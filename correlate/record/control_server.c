#include "correlate/record/control_server.h"

#include "correlate/record/protocol.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

HlControlServer *hl_control_server_new(GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path + 1, name, sizeof address.sun_path - 1);
    g_autoptr(HlControlServer) server = g_new0(HlControlServer, 1);
    server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (server->listener < 0 ||
        bind(server->listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(server->listener, SOMAXCONN) != 0) {
        hl_fail(error, HL_ERROR_FAILED, "perf cannot be controlled (%s)", g_strerror(errno));
        return NULL;
    }
    server->environment =
        g_environ_setenv(g_get_environ(), HL_CONTROL_VARIABLE, hl_intern_printf("@%s", name), true);
    return g_steal_pointer(&server);
}

/* An abstract socket has no permissions, so the caller's user is checked. */
static void answer(HlPerf *perf, int caller)
{
    static const struct timeval patience = {.tv_sec = 5};
    struct ucred peer;
    socklen_t size = sizeof peer;
    char state;
    setsockopt(caller, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid() &&
        recv(caller, &state, 1, 0) == 1)
        hl_perf_set_paused(perf, state == HL_PAUSED);
}

/* Closing the connection tells the caller that it is done. */
static void *serve(void *data)
{
    const HlControlServer *server = data;
    struct pollfd call = {.fd = server->listener, .events = POLLIN};
    for (;;) {
        if (poll(&call, 1, hl_perf_adapt(server->perf)) <= 0)
            continue;
        const int caller = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        if (caller < 0)
            break;
        answer(server->perf, caller);
        close(caller);
    }
    shutdown(server->listener, SHUT_RDWR);
    return NULL;
}

void hl_control_server_start(HlControlServer *server, HlPerf *perf)
{
    /* Signals are for the thread that waits for the command. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    server->perf = perf;
    server->thread = g_thread_new("control", serve, server);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void hl_control_server_free(HlControlServer *server)
{
    shutdown(server->listener, SHUT_RDWR);
    if (server->thread)
        g_thread_join(server->thread);
    close(server->listener);
    g_strfreev(server->environment);
    g_free(server);
}
