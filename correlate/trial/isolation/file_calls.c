#include "correlate/trial/isolation/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

typedef enum {
    FORM_PATH,        /* the argument is a path */
    FORM_AT,          /* a path, after the descriptor of a directory */
    FORM_DESCRIPTOR,  /* an open file */
    FORM_SOCKET,      /* an address, before its length */
    FORM_WORKING_DIR, /* a buffer for it, before its size */
} Form;

typedef enum {
    LINK_FOLLOWED,
    LINK_KEPT,
    LINK_READ,     /* into the next argument */
    LINK_BY_FLAGS, /* followed without AT_SYMLINK_NOFOLLOW */
    LINK_ON_REQUEST,
    LINK_AS_OPENED, /* open's flags say that, and the access too */
} Link;

/* A call that names two files has two rows. */
typedef struct {
    int number;
    Form form;
    int argument;
    HlFileAccess access;
    Link link;
    int flags; /* the argument that has them, or 0 */
} Operand;

#define ROW(name, form, argument, access, link, flags)                            \
    {                                                                             \
        SYS_##name, FORM_##form, argument, HL_ACCESS_##access, LINK_##link, flags \
    }

static const Operand operands[] = {
    ROW(openat, AT, 1, READ, AS_OPENED, 2),
    ROW(newfstatat, AT, 1, INSPECT, BY_FLAGS, 3),
    ROW(statx, AT, 1, INSPECT, BY_FLAGS, 2),
    ROW(faccessat, AT, 1, INSPECT, FOLLOWED, 0),
    ROW(faccessat2, AT, 1, INSPECT, BY_FLAGS, 3),
    ROW(readlinkat, AT, 1, INSPECT, READ, 0),
    ROW(statfs, PATH, 0, INSPECT, FOLLOWED, 0),
    ROW(getxattr, PATH, 0, INSPECT, FOLLOWED, 0),
    ROW(lgetxattr, PATH, 0, INSPECT, KEPT, 0),
    ROW(listxattr, PATH, 0, INSPECT, FOLLOWED, 0),
    ROW(llistxattr, PATH, 0, INSPECT, KEPT, 0),
    ROW(inotify_add_watch, PATH, 1, INSPECT, FOLLOWED, 0),
    ROW(connect, SOCKET, 1, INSPECT, FOLLOWED, 0),
    ROW(getcwd, WORKING_DIR, 0, INSPECT, READ, 0),
    ROW(chdir, PATH, 0, ENTER, FOLLOWED, 0),
    ROW(execve, PATH, 0, READ, FOLLOWED, 0),
    ROW(execveat, AT, 1, READ, BY_FLAGS, 4),
    ROW(truncate, PATH, 0, WRITE, FOLLOWED, 0),
    ROW(fchmodat, AT, 1, ATTRIBUTES, FOLLOWED, 0),
    ROW(fchownat, AT, 1, ATTRIBUTES, BY_FLAGS, 4),
    ROW(utimensat, AT, 1, ATTRIBUTES, BY_FLAGS, 3),
    ROW(setxattr, PATH, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(lsetxattr, PATH, 0, ATTRIBUTES, KEPT, 0),
    ROW(removexattr, PATH, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(lremovexattr, PATH, 0, ATTRIBUTES, KEPT, 0),
    ROW(fchmod, DESCRIPTOR, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(fchown, DESCRIPTOR, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(fsetxattr, DESCRIPTOR, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(fremovexattr, DESCRIPTOR, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(mkdirat, AT, 1, CREATE, KEPT, 0),
    ROW(mknodat, AT, 1, CREATE, KEPT, 0),
    ROW(symlinkat, AT, 2, CREATE, KEPT, 0),
    ROW(bind, SOCKET, 1, CREATE, KEPT, 0),
    ROW(linkat, AT, 1, ATTRIBUTES, ON_REQUEST, 4),
    ROW(linkat, AT, 3, CREATE, KEPT, 0),
    ROW(unlinkat, AT, 1, UNLINK, KEPT, 2),
    ROW(renameat2, AT, 1, MOVE, KEPT, 0),
    ROW(renameat2, AT, 3, REPLACE, KEPT, 4),
#ifdef SYS_renameat
    ROW(renameat, AT, 1, MOVE, KEPT, 0),
    ROW(renameat, AT, 3, REPLACE, KEPT, 0),
#endif
#ifdef SYS_open /* AArch64 and newer architectures have none of these */
    ROW(open, PATH, 0, READ, AS_OPENED, 1),
    ROW(creat, PATH, 0, OVERWRITE, FOLLOWED, 0),
    ROW(stat, PATH, 0, INSPECT, FOLLOWED, 0),
    ROW(lstat, PATH, 0, INSPECT, KEPT, 0),
    ROW(access, PATH, 0, INSPECT, FOLLOWED, 0),
    ROW(readlink, PATH, 0, INSPECT, READ, 0),
    ROW(chmod, PATH, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(chown, PATH, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(lchown, PATH, 0, ATTRIBUTES, KEPT, 0),
    ROW(utime, PATH, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(utimes, PATH, 0, ATTRIBUTES, FOLLOWED, 0),
    ROW(futimesat, AT, 1, ATTRIBUTES, FOLLOWED, 0),
    ROW(mkdir, PATH, 0, CREATE, KEPT, 0),
    ROW(mknod, PATH, 0, CREATE, KEPT, 0),
    ROW(symlink, PATH, 1, CREATE, KEPT, 0),
    ROW(link, PATH, 0, ATTRIBUTES, KEPT, 0),
    ROW(link, PATH, 1, CREATE, KEPT, 0),
    ROW(unlink, PATH, 0, UNLINK, KEPT, 0),
    ROW(rmdir, PATH, 0, RMDIR, KEPT, 0),
    ROW(rename, PATH, 0, MOVE, KEPT, 0),
    ROW(rename, PATH, 1, REPLACE, KEPT, 0),
#endif
};

void hl_file_calls_list(GArray *traced, GArray *refused)
{
    /* glibc 2.28 has no names for these. They have one number on all architectures. */
    enum {
        IO_URING_SETUP = 425,
        OPEN_TREE = 428,
        MOVE_MOUNT = 429,
        FSOPEN = 430,
        FSPICK = 433,
        OPENAT2 = 437,
        PIDFD_GETFD = 438,
    };
    /* They open files in other ways, or change what a path means. */
    static const int others[] = {OPENAT2,           IO_URING_SETUP, SYS_open_by_handle_at,
                                 SYS_fanotify_init, SYS_acct,       SYS_swapon,
                                 SYS_chroot,        SYS_pivot_root, SYS_setns,
                                 SYS_mount,         SYS_umount2,    MOVE_MOUNT,
                                 OPEN_TREE,         FSOPEN,         FSPICK,
                                 PIDFD_GETFD};
    g_array_append_vals(refused, others, G_N_ELEMENTS(others));
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++)
        g_array_append_val(traced, operands[i].number);
}

typedef struct {
    HlFileLayer *layer;
    const char *logs;
    HlSyscall *call;
    const Operand *operand;
} Request;

static uint64_t flags_of(const Request *request)
{
    return request->operand->flags ? request->call->args[request->operand->flags] : 0;
}

static HlFileAccess access_of(const Request *request)
{
    const uint64_t flags = flags_of(request);
    if (request->operand->access == HL_ACCESS_UNLINK && flags & AT_REMOVEDIR)
        return HL_ACCESS_RMDIR;
    if (request->operand->access == HL_ACCESS_REPLACE &&
        flags & (RENAME_NOREPLACE | RENAME_EXCHANGE))
        return flags & RENAME_NOREPLACE ? HL_ACCESS_CREATE : HL_ACCESS_MOVE;
    if (request->operand->link != LINK_AS_OPENED || flags & O_PATH)
        return request->operand->access;
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return HL_ACCESS_ATTRIBUTES; /* of its directory */
    if (flags & O_CREAT)
        return flags & O_EXCL    ? HL_ACCESS_CREATE
               : flags & O_TRUNC ? HL_ACCESS_OVERWRITE
                                 : HL_ACCESS_UPDATE;
    return flags & (O_ACCMODE | O_TRUNC) ? HL_ACCESS_WRITE : HL_ACCESS_READ;
}

static bool follows_link(const Request *request)
{
    switch (request->operand->link) {
    case LINK_BY_FLAGS:
        return !(flags_of(request) & AT_SYMLINK_NOFOLLOW);
    case LINK_ON_REQUEST:
        return flags_of(request) & AT_SYMLINK_FOLLOW;
    case LINK_AS_OPENED:
        return !(flags_of(request) & O_NOFOLLOW) && access_of(request) != HL_ACCESS_CREATE;
    default:
        return request->operand->link == LINK_FOLLOWED;
    }
}

static char *descriptor_link(const HlSyscall *call, int descriptor)
{
    return descriptor == AT_FDCWD ? g_strdup_printf("/proc/%d/cwd", call->thread)
                                  : g_strdup_printf("/proc/%d/fd/%d", call->thread, descriptor);
}

/* An original that is open for reading could still get a new mode, owner, time or name. */
static void guard_descriptor(const Request *request, int descriptor)
{
    g_autofree char *link = descriptor_link(request->call, descriptor);
    g_autofree char *target = g_file_read_link(link, NULL);
    if (!target)
        hl_syscall_answer(request->call, -EBADF);
    else if (*target == '/' && hl_file_layer_apparent(request->layer, target) == target)
        hl_syscall_answer(request->call, request->call->number == SYS_linkat ? -EXDEV : 0);
}

/* A link of /proc, such as that to the program, must not tell of the layer. */
static void hide_layer(const Request *request, const char *link, int buffer, bool terminated)
{
    HlSyscall *call = request->call;
    g_autofree char *target = g_file_read_link(link, NULL);
    const char *apparent = target ? hl_file_layer_apparent(request->layer, target) : NULL;
    if (apparent == target)
        return;
    const size_t whole = strlen(apparent) + terminated, size = MIN(whole, call->args[buffer + 1]);
    if (terminated && size < whole)
        hl_syscall_answer(call, -ERANGE);
    else
        hl_syscall_answer(call, hl_syscall_write(call, call->args[buffer], apparent, size)
                                    ? (long)size
                                    : -EFAULT);
}

/* The path to use in place of `path`; NULL if there is none, or the call has been answered. */
static char *redirected(const Request *request, int dir, const char *path)
{
    g_autofree char *base = descriptor_link(request->call, dir), *actual = NULL;
    g_autofree char *whole = *path == '/' ? g_strdup(path) : g_strconcat(base, "/", path, NULL);
    const int failure = hl_file_layer_prepare(request->layer, request->call->thread, whole,
                                              follows_link(request), access_of(request), &actual);
    if (failure)
        hl_syscall_answer(request->call, failure == EEXIST && request->operand->form == FORM_SOCKET
                                             ? -EADDRINUSE
                                             : -failure);
    return g_steal_pointer(&actual);
}

static void redirect_socket(const Request *request)
{
    HlSyscall *call = request->call;
    const size_t start = offsetof(struct sockaddr_un, sun_path), size = (socklen_t)call->args[2];
    struct sockaddr_un address = {0};
    if (!hl_syscall_read(call, call->args[1], &address, MIN(size, sizeof address))) {
        hl_syscall_answer(call, -EFAULT);
        return;
    }
    if (address.sun_family != AF_UNIX || !*address.sun_path)
        return;
    g_autofree char *path = g_strndup(address.sun_path, sizeof address.sun_path);
    g_autofree char *actual = redirected(request, AT_FDCWD, path);
    if (!actual)
        return;
    call->args[2] = start + g_strlcpy(address.sun_path, actual, sizeof address.sun_path) + 1;
    if (call->args[2] > sizeof address)
        hl_syscall_answer(call, -ENAMETOOLONG);
    else
        hl_syscall_pass(call, 1, &address, sizeof address);
}

/* `path` as this process must spell it, if it is one of the thread's own under /proc; else NULL. */
static char *own_proc_path(const HlSyscall *call, const char *path)
{
    static const char *const spellings[][2] = {{"/proc/self/", ""},
                                               {"/proc/thread-self/", ""},
                                               {"/dev/fd/", "fd/"},
                                               {"/dev/stdout", "fd/1"},
                                               {"/dev/stderr", "fd/2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_str_has_prefix(path, spellings[i][0]))
            return g_strdup_printf("/proc/%d/%s%s", call->thread, spellings[i][1],
                                   path + strlen(spellings[i][0]));
    return g_str_has_prefix(path, "/proc/") ? g_strdup(path) : NULL;
}

/* A log that is opened again, as /dev/stderr, takes more text as a terminal would. */
static bool reopen_log(const Request *request, const char *link)
{
    g_autofree char *target = g_file_read_link(link, NULL);
    g_autofree char *dir = target ? g_path_get_dirname(target) : NULL;
    if (g_strcmp0(dir, request->logs))
        return false;
    request->call->args[request->operand->flags] =
        (flags_of(request) & ~(uint64_t)O_TRUNC) | O_APPEND;
    return true;
}

static void redirect_path(const Request *request)
{
    HlSyscall *call = request->call;
    const Operand *operand = request->operand;
    const int dir = operand->form == FORM_AT ? (int)call->args[operand->argument - 1] : AT_FDCWD;
    const uint64_t address = call->args[operand->argument];
    g_autofree char *path = address ? hl_syscall_read_path(call, address) : g_strdup("");
    if (!path) {
        hl_syscall_answer(call, -EFAULT);
        return;
    }
    if (!*path) {
        if (operand->form == FORM_AT && operand->access == HL_ACCESS_ATTRIBUTES)
            guard_descriptor(request, dir);
        return;
    }
    g_autofree char *link = own_proc_path(call, path);
    if (link && operand->link == LINK_READ)
        hide_layer(request, link, operand->argument + 1, false);
    if (call->answered || (link && operand->link == LINK_AS_OPENED && reopen_log(request, link)))
        return;
    g_autofree char *actual = redirected(request, dir, path);
    if (actual)
        hl_syscall_pass(call, operand->argument, actual, strlen(actual) + 1);
}

void hl_file_call_redirect(HlFileLayer *layer, const char *logs, HlSyscall *call)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operands) && !call->answered; i++) {
        const Request request = {layer, logs, call, &operands[i]};
        if (operands[i].number != call->number)
            continue;
        if (operands[i].form == FORM_DESCRIPTOR) {
            guard_descriptor(&request, (int)call->args[0]);
        } else if (operands[i].form == FORM_SOCKET) {
            redirect_socket(&request);
        } else if (operands[i].form == FORM_WORKING_DIR) {
            g_autofree char *link = descriptor_link(call, AT_FDCWD);
            hide_layer(&request, link, 0, true);
        } else {
            redirect_path(&request);
        }
    }
}
