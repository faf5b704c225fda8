/* Carries the sampler into programs that are started with another environment. All memory is on
 * the stack, since the child of vfork has no way to free any. */
#include "correlate/record/sampler/sampler.h"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD="

HL_WRAPS(execve)
HL_WRAPS(execvpe)
HL_WRAPS(fexecve)
HL_WRAPS(posix_spawn)
HL_WRAPS(posix_spawnp)
HL_WRAPS(system)
HL_WRAPS(popen)

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

/* The value of the last entry that starts with `prefix`, or "". */
static const char *value_of(char *const *environment, const char *prefix)
{
    for (size_t i = count_entries(environment); i-- > 0;)
        if (starts_with(environment[i], prefix))
            return environment[i] + strlen(prefix);
    return "";
}

static size_t room_for(char *const *environment)
{
    return (count_entries(environment) + 3) * sizeof(char *) + sizeof PRELOAD + 2 +
           strlen(value_of(environment, PRELOAD)) +
           (hl_sampler_start() ? strlen(hl_settings.library) : 0);
}

/* Writes LD_PRELOAD with the program's own libraries, then this one. That is left out once it is
 * out of reach, as after chroot, or the loader would complain on the program's standard error. */
static bool write_preload(char *entry, const char *list)
{
    char *const value = stpcpy(entry, PRELOAD);
    char *end = value;
    while (*(list += strspn(list, ": "))) {
        const size_t length = strcspn(list, ": ");
        if (length != strlen(hl_settings.library) || !starts_with(list, hl_settings.library))
            end = stpcpy(mempcpy(end, list, length), ":");
        list += length;
    }
    if (syscall(SYS_faccessat, AT_FDCWD, hl_settings.library, R_OK) == 0)
        stpcpy(end, hl_settings.library);
    else if (end > value)
        end[-1] = '\0';
    return *value;
}

static char **with_sampler(char *const *environment, char **room)
{
    if (!hl_sampler_start())
        return (char **)environment;
    const size_t count = count_entries(environment);
    char **next = room, *preload = (char *)(room + count + 3);
    for (size_t i = 0; i < count; i++)
        if (!starts_with(environment[i], PRELOAD))
            *next++ = environment[i];
    if (write_preload(preload, value_of(environment, PRELOAD)))
        *next++ = preload;
    if (!*value_of(environment, HL_SAMPLER_VARIABLE "="))
        *next++ = (char *)hl_settings.variable;
    *next = NULL;
    return room;
}

#define WITH_SAMPLER(environment) with_sampler(environment, alloca(room_for(environment)))

HL_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return HL_NEXT(execve)(path, argv, WITH_SAMPLER(envp));
}

HL_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return HL_NEXT(execvpe)(file, argv, WITH_SAMPLER(envp));
}

HL_EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    return HL_NEXT(fexecve)(fd, argv, WITH_SAMPLER(envp));
}

HL_EXPORT int execv(const char *path, char *const argv[])
{
    return HL_NEXT(execve)(path, argv, WITH_SAMPLER(environ));
}

HL_EXPORT int execvp(const char *file, char *const argv[])
{
    return HL_NEXT(execvpe)(file, argv, WITH_SAMPLER(environ));
}

static int exec_list(__typeof__(&execve) next, const char *file, const char *first, va_list rest,
                     bool ends_with_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *argv[count];
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    char *const *environment = ends_with_environment ? va_arg(rest, char *const *) : environ;
    return next(file, argv, WITH_SAMPLER(environment));
}

#define DEFINE_EXEC_LIST(name, path, next, ends_with_environment)                            \
    HL_EXPORT int name(const char *(path), const char *arg, ...)                             \
    {                                                                                        \
        va_list rest;                                                                        \
        va_start(rest, arg);                                                                 \
        const int result = exec_list(HL_NEXT(next), path, arg, rest, ends_with_environment); \
        va_end(rest);                                                                        \
        return result;                                                                       \
    }

DEFINE_EXEC_LIST(execl, path, execve, false)
DEFINE_EXEC_LIST(execle, path, execve, true)
DEFINE_EXEC_LIST(execlp, file, execvpe, false)

HL_EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return HL_NEXT(posix_spawn)(pid, path, actions, attrp, argv, WITH_SAMPLER(envp));
}

HL_EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    return HL_NEXT(posix_spawnp)(pid, file, actions, attrp, argv, WITH_SAMPLER(envp));
}

/* system and popen pass on `environ` by a route that cannot be wrapped, so what the program took
 * out of it is put back. */
static void restore_environment(void)
{
    if (!hl_sampler_start())
        return;
    const char *list = value_of(environ, PRELOAD);
    char *preload = alloca(room_for(environ));
    if (!strstr(list, hl_settings.library) && write_preload(preload, list))
        setenv("LD_PRELOAD", preload + strlen(PRELOAD), true);
    if (!*value_of(environ, HL_SAMPLER_VARIABLE "="))
        setenv(HL_SAMPLER_VARIABLE, hl_settings.variable + sizeof HL_SAMPLER_VARIABLE, true);
}

HL_EXPORT int system(const char *command)
{
    restore_environment();
    return HL_NEXT(system)(command);
}

HL_EXPORT FILE *popen(const char *command, const char *modes)
{
    restore_environment();
    return HL_NEXT(popen)(command, modes);
}
