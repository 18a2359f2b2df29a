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

enum stream {
    OUTPUT,
    COMPLAINTS,
    STREAM_COUNT
};

enum {
    MOST_AT_ONCE = 16,
    EXIT_POLL_MS = 2,
    READ_POLL_MS = 100
};

/* A process that has been started. */
struct child {
    struct process *process;
    pid_t id;
    int pipes[STREAM_COUNT]; /* our ends; -1 once closed */
};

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
static int spawn(struct arena *arena, const struct process *process, const char *path,
                 const int pipes[STREAM_COUNT], pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, pipes[OUTPUT], STDOUT_FILENO);
    if (process->collect_stderr)
        posix_spawn_file_actions_adddup2(&actions, pipes[COMPLAINTS], STDERR_FILENO);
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

static void close_pipes(int pipes[STREAM_COUNT])
{
    for (enum stream stream = OUTPUT; stream < STREAM_COUNT; stream++) {
        if (pipes[stream] >= 0)
            close(pipes[stream]);
        pipes[stream] = -1;
    }
}

/* Returns an errno value. */
static int open_pipe(int *ours, int *theirs)
{
    int ends[2];
    if (pipe(ends) != 0)
        return errno;
    FOR_EACH_IN (end, ends)
        fcntl(*end, F_SETFD, FD_CLOEXEC);
    *ours = ends[0];
    *theirs = ends[1];
    return 0;
}

/* Gives a zeroed child if the process could not be started. */
static struct child start(struct arena *arena, struct process *process)
{
    const char *program = process->arguments.items[0];
    const char *path = process_find(arena, program);
    process->output = buf_with_limit(arena, process->output_limit);
    process->complaints = buf_with_limit(arena, MIB);
    process->not_found = !path;
    process->failure = NULL;
    process->exit_code = -1;
    if (!path) {
        process->failure = text_format(arena, "'%s' was not found%s", program,
                                       strchr(program, '/') ? "" : " on PATH");
        return (struct child){0};
    }

    struct child child = {.process = process, .pipes = {-1, -1}};
    int theirs[STREAM_COUNT] = {-1, -1};
    int failure = open_pipe(&child.pipes[OUTPUT], &theirs[OUTPUT]);
    if (!failure && process->collect_stderr)
        failure = open_pipe(&child.pipes[COMPLAINTS], &theirs[COMPLAINTS]);
    log_erase_display();
    if (!failure)
        failure = spawn(arena, process, path, theirs, &child.id);
    close_pipes(theirs);
    if (!failure)
        return child;
    close_pipes(child.pipes);
    process->failure = text_format(arena, "cannot run '%s': %s", program, strerror(failure));
    return (struct child){0};
}

static void read_stream(struct child *child, enum stream stream)
{
    struct process *process = child->process;
    char chunk[64 * 1024];
    ssize_t length = read(child->pipes[stream], chunk, sizeof chunk);
    if (length > 0) {
        buf_add_bytes(stream == OUTPUT ? &process->output : &process->complaints, chunk,
                      (size_t)length);
    } else if (length == 0 || errno != EINTR) {
        close(child->pipes[stream]);
        child->pipes[stream] = -1;
    }
}

static bool has_said_all(const struct child *child)
{
    return child->pipes[OUTPUT] < 0 && child->pipes[COMPLAINTS] < 0;
}

/* Waits up to `timeout` for any child to print, and takes what there is. */
static void read_children(struct child *children, size_t count, int timeout)
{
    struct pollfd pipes[MOST_AT_ONCE * STREAM_COUNT];
    for (size_t i = 0; i < count * STREAM_COUNT; i++) {
        const struct child *child = &children[i / STREAM_COUNT];
        pipes[i] = (struct pollfd){.fd = child->pipes[i % STREAM_COUNT], .events = POLLIN};
        if (has_said_all(child))
            timeout = MIN(timeout, EXIT_POLL_MS);
    }
    if (poll(pipes, (nfds_t)(count * STREAM_COUNT), timeout) <= 0)
        return;
    for (size_t i = 0; i < count * STREAM_COUNT; i++)
        if (pipes[i].revents)
            read_stream(&children[i / STREAM_COUNT], (enum stream)(i % STREAM_COUNT));
}

static const char *reason_to_end(struct arena *arena, const struct process *process)
{
    if (process->output.overflowed)
        return text_format(arena, "printed more than the limit of %zu MiB",
                           process->output_limit / MIB);
    if (signal_received())
        return "was interrupted";
    if (process->deadline && clock_now() >= process->deadline)
        return "did not finish before the timeout";
    return NULL;
}

static const char *failure_in(struct arena *arena, int status)
{
    if (WIFSIGNALED(status))
        return text_format(arena, "was ended by signal %d", WTERMSIG(status));
    if (WEXITSTATUS(status) != 0)
        return text_format(arena, "failed with exit code %d", WEXITSTATUS(status));
    return NULL;
}

static void finish(struct arena *arena, struct child *child, const char *failure)
{
    struct process *process = child->process;
    close_pipes(child->pipes);
    if (failure)
        process->failure = text_format(arena, "'%s' %s", process->arguments.items[0], failure);
}

/* Says whether the child is gone: it has exited, or had to be ended. */
static bool reap(struct arena *arena, struct child *child)
{
    struct process *process = child->process;
    int status = 0;
    pid_t exited = has_said_all(child) ? waitpid(child->id, &status, WNOHANG) : 0;
    const char *failure = exited > 0 ? failure_in(arena, status) : reason_to_end(arena, process);
    if (exited <= 0) {
        if (!failure)
            return false;
        kill(child->id, SIGKILL);
        waitpid(child->id, NULL, 0);
    }
    finish(arena, child, failure);
    return true;
}

struct child *child_start(struct arena *arena, struct process *process)
{
    struct child *child = NEW(arena, struct child);
    *child = start(arena, process);
    return child->process ? child : NULL;
}

bool child_has_exited(struct arena *arena, struct child *child, millis patience)
{
    int status = 0;
    read_children(child, 1, (int)patience);
    if (waitpid(child->id, &status, WNOHANG) <= 0)
        return false;
    /* One more read empties each pipe, whatever a program that is left behind goes on to print. */
    read_children(child, 1, 0);
    if (WIFEXITED(status))
        child->process->exit_code = WEXITSTATUS(status);
    finish(arena, child, failure_in(arena, status));
    return true;
}

void child_signal(const struct child *child, int signal)
{
    kill(child->id, signal);
}

static size_t count_cores(void)
{
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return (size_t)MIN(MAX(cores, 2), MOST_AT_ONCE);
}

void processes_run(struct arena *arena, const struct processes *processes)
{
    struct child children[MOST_AT_ONCE];
    size_t most = count_cores();
    size_t running = 0;
    for (size_t next = 0; next < processes->count || running;) {
        if (next < processes->count && running < most) {
            struct process *process = processes->items[next++];
            if (signal_received()) {
                process->failure = "interrupted";
                continue;
            }
            children[running] = start(arena, process);
            if (children[running].process)
                running++;
            continue;
        }
        read_children(children, running, READ_POLL_MS);
        for (size_t i = running; i > 0; i--)
            if (reap(arena, &children[i - 1]))
                children[i - 1] = children[--running];
    }
}

bool process_run(struct arena *arena, struct process *process, struct error *err)
{
    processes_run(arena, &(struct processes){.items = &process, .count = 1});
    if (process->failure)
        return error_set(err, "%s", process->failure);
    return true;
}
