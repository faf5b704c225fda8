#include "ccff/embed/launcher/steps.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ccff/base/collections.h"
#include "ccff/base/files.h"
#include "ccff/base/signals.h"

enum {
    CHUNK = 1 << 16,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

static pid_t child;
static bool input_kept;

static int cannot_run(const char *program, int cause, GError **error)
{
    hl_fail(error, HL_ERROR_FAILED, "cannot run '%s': %s", program, g_strerror(cause));
    return W_EXITCODE(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
}

bool hl_run_start(GPtrArray *argv, HlStreams streams, int *status, GError **error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const int moves[][2] = {{streams.out, STDOUT_FILENO},
                            {streams.err, STDERR_FILENO},
                            {streams.channel, HL_CHANNEL_FD}};
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        if (moves[i][0] > 0)
            posix_spawn_file_actions_adddup2(&actions, moves[i][0], moves[i][1]);
    if (input_kept)
        lseek(STDIN_FILENO, 0, SEEK_SET);

    const HlHold hold = hl_signals_hold();
    const int cause =
        posix_spawnp(&child, argv->pdata[0], &actions, NULL, hl_terminated(argv), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (cause) {
        hl_signals_release(hold);
        *status = cannot_run(argv->pdata[0], cause, error);
        return false;
    }
    hl_signals_pass_to(child);
    return true;
}

int hl_run_wait(void)
{
    int status = W_EXITCODE(EXIT_CANNOT_RUN, 0);
    waitpid(child, &status, 0);
    hl_signals_pass_to(0);
    hl_signals_release(true);
    return hl_signals_noted() ? W_EXITCODE(0, hl_signals_noted()) : status;
}

int hl_run_instead(const char *const *argv, GError **error)
{
    execvp(argv[0], (char **)argv);
    return cannot_run(argv[0], errno, error);
}

bool hl_run_keep_input(GError **error)
{
    const int copy = memfd_create("input", MFD_CLOEXEC);
    char chunk[CHUNK];
    ssize_t size = -1;
    while (copy >= 0 && (size = read(STDIN_FILENO, chunk, sizeof chunk)) > 0)
        if (hl_write_all(copy, chunk, (size_t)size) != (size_t)size)
            break;
    input_kept = !size && dup2(copy, STDIN_FILENO) >= 0;
    if (!input_kept)
        hl_fail(error, HL_ERROR_FAILED, "cannot read standard input: %s", g_strerror(errno));
    if (copy >= 0)
        close(copy);
    return input_kept;
}

bool hl_run_shared_stream(int ends[2])
{
    const int on = 1;
    return !socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) &&
           !setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
}

/* One read never joins the bytes of two writers. */
static ssize_t receive(int from, struct iovec into, pid_t *writer)
{
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(struct ucred))];
    } control = {.space = {0}};
    struct msghdr message = {.msg_iov = &into,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t size = recvmsg(from, &message, 0);
    struct ucred sender;
    memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
    *writer = sender.pid;
    return size;
}

void hl_run_untangle(int from, int to)
{
    g_autoptr(GHashTable) by_writer = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    guint8 chunk[CHUNK];
    pid_t writer;
    for (ssize_t size; (size = receive(from, (struct iovec){chunk, CHUNK}, &writer)) > 0;) {
        GByteArray *text = g_hash_table_lookup(by_writer, GINT_TO_POINTER(writer));
        if (!text) {
            g_ptr_array_add(texts, text = g_byte_array_new());
            g_hash_table_insert(by_writer, GINT_TO_POINTER(writer), text);
        }
        g_byte_array_append(text, chunk, (guint)size);
    }
    HL_EACH (const GByteArray, text, texts)
        hl_write_all(to, text->data, text->len);
}
