#include "correlate/binary/finder.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

typedef void *Begin(void);
typedef int Find(void *client, const char *build_id, int length, char **path);
typedef void End(void *client);

const char *hl_debuginfod_fetch(const char *kind, const char *build_id, const char **fault)
{
    /* Not linked, since it brings in curl and TLS, which would slow every start. */
    static void *library;
    library = library ?: dlopen("libdebuginfod.so.1", RTLD_LAZY);
    *fault = "libdebuginfod.so.1 is not installed";
    if (!library)
        return NULL;
    Begin *begin = (Begin *)dlsym(library, "debuginfod_begin");
    Find *find = (Find *)dlsym(library, hl_intern_printf("debuginfod_find_%s", kind));
    End *end = (End *)dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    if (!client)
        return NULL;
    char *path = NULL;
    const int fd = find(client, build_id, 0, &path); /* length 0: the ID is in hex */
    end(client);
    if (fd < 0) {
        *fault = fd == -ENOENT ? "absent" : hl_intern(g_strerror(-fd));
        return NULL;
    }
    close(fd);
    const char *cached = hl_intern(path);
    free(path);
    return cached;
}
