#include "common/base/signals.h"

#include "common/base/clock.h"
#include "common/base/vec.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static const struct {
    int number;
    const char *name;
} stop_signals[] = {{SIGINT, "SIGINT"}, {SIGTERM, "SIGTERM"}, {SIGHUP, "SIGHUP"}};

static volatile sig_atomic_t received;
static int wake_up[2] = {-1, -1};

/* timeout(1) sends its signal twice, to the process and to its group. No hand is this fast. */
enum {
    SAME_INTERRUPT = 100
};

static void end_if_interrupted_again(void)
{
    static _Atomic millis first_at;
    if (!first_at) {
        first_at = clock_now();
    } else if (clock_now() - first_at > SAME_INTERRUPT) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
}

static void on_signal(int number)
{
    int saved = errno;
    if (number == SIGINT)
        end_if_interrupted_again();
    received = number;
    ssize_t written = write(wake_up[1], "", 1);
    (void)written; /* the flag is enough if the pipe is full */
    errno = saved;
}

void signals_catch(void)
{
    if (pipe(wake_up) == 0) {
        FOR_EACH_IN (end, wake_up) {
            fcntl(*end, F_SETFD, FD_CLOEXEC);
            fcntl(*end, F_SETFL, O_NONBLOCK);
        }
    }
    struct sigaction stop = {.sa_handler = on_signal};
    FOR_EACH_IN (entry, stop_signals) {
        struct sigaction before;
        sigaction(entry->number, &stop, &before);
        if (entry->number == SIGHUP && before.sa_handler == SIG_IGN) /* under nohup */
            sigaction(SIGHUP, &before, NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int signal_received(void)
{
    return received;
}

int signal_descriptor(void)
{
    return wake_up[0];
}

const char *signal_name(int number)
{
    FOR_EACH_IN (entry, stop_signals)
        if (entry->number == number)
            return entry->name;
    return "a signal";
}
