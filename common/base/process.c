#include "common/base/process.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/base/log.h"
#include "common/base/map.h"
#include "common/base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

const char *process_find(struct arena *arena, const char *program)
{
    if (strchr(program, '/'))
        return file_exists(program) ? program : NULL;
    struct strings directories = strings_split(arena, getenv("PATH"), ':');
    FOR_EACH (directory, &directories) {
        const char *path = path_join(arena, text_or(*directory, "."), program);
        if (access(path, X_OK) == 0 && !file_is_directory(path))
            return path;
    }
    return NULL;
}

static char **to_array(struct arena *arena, const struct strings *list)
{
    char **array = NEW_ARRAY(arena, char *, list->count + 1);
    for (size_t i = 0; i < list->count; i++)
        array[i] = text_copy(arena, list->items[i]);
    return array;
}

static char **merge_environment(struct arena *arena, const struct strings *additions)
{
    struct map by_name = {0};
    for (char **entry = environ; *entry; entry++)
        map_set(arena, &by_name, text_before(arena, *entry, "="), *entry);
    FOR_EACH (entry, additions)
        map_set(arena, &by_name, text_before(arena, *entry, "="), text_copy(arena, *entry));

    char **merged = NEW_ARRAY(arena, char *, by_name.count + 1);
    for (size_t i = 0; i < by_name.count; i++)
        merged[i] = by_name.items[i].value;
    return merged;
}

/* Returns an errno value. */
static int spawn(struct arena *arena, const struct process *process, const char *path, int output,
                 pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!process->inherit_stdin)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (process->discard_stderr)
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);

    sigset_t ignored_by_us;
    sigemptyset(&ignored_by_us);
    sigaddset(&ignored_by_us, SIGPIPE);
    sigaddset(&ignored_by_us, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    int failure =
        posix_spawn(child, path, &actions, &attributes, to_array(arena, &process->arguments),
                    merge_environment(arena, &process->environment));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Reads the child's output to its end, and then waits for the child to exit. */
static bool await_exit(struct process *process, pid_t child, int output, int *status,
                       struct error *err)
{
    enum {
        EXIT_POLL_MS = 2,
        READ_POLL_MS = 100
    };
    for (;;) {
        if (output < 0) {
            if (waitpid(child, status, WNOHANG) == child)
                return true;
        }
        if (signal_received())
            return error_set(err, "was interrupted");
        if (process->deadline && clock_now() >= process->deadline)
            return error_set(err, "did not finish before the timeout");

        struct pollfd readable = {.fd = output, .events = POLLIN};
        if (poll(&readable, 1, output < 0 ? EXIT_POLL_MS : READ_POLL_MS) <= 0)
            continue;
        char chunk[64 * 1024];
        ssize_t length = read(output, chunk, sizeof chunk);
        if (length > 0)
            buf_add_bytes(&process->output, chunk, (size_t)length);
        else if (length == 0 || errno != EINTR)
            output = -1;
        if (process->output.overflowed)
            return error_set(err, "printed more than the limit of %zu MiB",
                             process->output_limit / MIB);
    }
}

bool process_run(struct arena *arena, struct process *process, struct error *err)
{
    const char *program = process->arguments.items[0];
    const char *path = process_find(arena, program);
    process->output = buf_with_limit(arena, process->output_limit);
    process->not_found = !path;
    if (!path)
        return error_set(err, "'%s' was not found%s", program,
                         strchr(program, '/') ? "" : " on PATH");

    int ends[2];
    if (pipe(ends) != 0)
        return error_set(err, "cannot run '%s': %s", program, strerror(errno));
    FOR_EACH_IN (end, ends)
        fcntl(*end, F_SETFD, FD_CLOEXEC);
    log_erase_display();
    pid_t child = 0;
    int failure = spawn(arena, process, path, ends[1], &child);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return error_set(err, "cannot run '%s': %s", program, strerror(failure));
    }

    int status = 0;
    bool exited = await_exit(process, child, ends[0], &status, err);
    close(ends[0]);
    if (!exited) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        return error_set(err, "'%s' %s", program, err->message);
    }
    if (WIFSIGNALED(status))
        return error_set(err, "'%s' was ended by signal %d", program, WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return error_set(err, "'%s' failed with exit code %d", program, WEXITSTATUS(status));
    return true;
}
