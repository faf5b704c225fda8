/* Pauses and resumes `hotloop record` from a C or C++ program. There is no library to link, and
 * without hotloop the calls do nothing. They act on all threads and processes of the command, do
 * not nest, and have taken effect when they return. */
#ifndef HOTLOOP_H
#define HOTLOOP_H

#ifdef __linux__
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static __inline__ void hotloop_tell_socket_(const char *name, char state)
{
    struct sockaddr_un address;
    const void *any = &address;
    const struct sockaddr *generic;
    const int peer = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    int failed;
    if (peer < 0)
        return;
    memset(&address, 0, sizeof address);
    address.sun_family = AF_UNIX;
    strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
    memcpy(&generic, &any, sizeof any); /* a cast would draw warnings in C++ */
    do
        failed = connect(peer, generic, sizeof address);
    while (failed && errno == EINTR);
    if (!failed && send(peer, &state, 1, MSG_NOSIGNAL) == 1)
        while (recv(peer, &state, 1, 0) < 0 && errno == EINTR)
            continue;
    close(peer);
}

static __inline__ void hotloop_tell_file_(const char *path, char state)
{
    FILE *file = fopen(path, "r+e");
    if (file) {
        fputc(state, file);
        fclose(file);
    }
}

/* HOTLOOP_CONTROL names a file whose first byte is the state or, after '@', an abstract socket. */
static __inline__ void hotloop_tell_(char state)
{
    const int saved = errno;
    const char *control = getenv("HOTLOOP_CONTROL");
    if (control && *control == '@')
        hotloop_tell_socket_(control + 1, state);
    else if (control)
        hotloop_tell_file_(control, state);
    errno = saved;
}
#else
#define hotloop_tell_(state) ((void)0)
#endif

static __inline__ void hotloop_pause(void)
{
    hotloop_tell_('p');
}

static __inline__ void hotloop_resume(void)
{
    hotloop_tell_('r');
}

#endif
