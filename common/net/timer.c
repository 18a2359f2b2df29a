#include "common/net/timer.h"

/* In order of time. A new timer is usually the latest, so the search starts from the end. */
static struct timer *earliest, *latest;

/* Makes the two neighbours. NULL stands for an end of the list. */
static void join(struct timer *earlier, struct timer *later)
{
    if (earlier)
        earlier->later = later;
    else
        earliest = later;
    if (later)
        later->earlier = earlier;
    else
        latest = earlier;
}

void timer_cancel(struct timer *timer)
{
    if (!timer->at)
        return;
    join(timer->earlier, timer->later);
    timer->at = 0;
}

void timer_set(struct timer *timer, millis at, void (*fire)(void *context), void *context)
{
    timer_cancel(timer);
    struct timer *earlier = latest;
    while (earlier && earlier->at > at)
        earlier = earlier->earlier;
    struct timer *later = earlier ? earlier->later : earliest;
    *timer = (struct timer){.at = MAX(at, 1), .fire = fire, .context = context};
    join(earlier, timer);
    join(timer, later);
}

millis timers_next(void)
{
    return earliest ? earliest->at : NEVER;
}

void timers_fire(millis now)
{
    while (earliest && earliest->at <= now) {
        struct timer *due = earliest;
        timer_cancel(due);
        due->fire(due->context);
    }
}
