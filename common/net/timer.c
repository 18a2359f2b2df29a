#include "common/net/timer.h"

/* In order of time. A new timer is usually the latest, so the search starts from the end. */
static struct timer *earliest, *latest;

void timer_cancel(struct timer *timer)
{
    if (!timer->at)
        return;
    *(timer->earlier ? &timer->earlier->later : &earliest) = timer->later;
    *(timer->later ? &timer->later->earlier : &latest) = timer->earlier;
    timer->at = 0;
}

void timer_set(struct timer *timer, millis at, void (*fire)(void *context), void *context)
{
    timer_cancel(timer);
    struct timer *earlier = latest;
    while (earlier && earlier->at > at)
        earlier = earlier->earlier;
    *timer =
        (struct timer){MAX(at, 1), fire, context, earlier, earlier ? earlier->later : earliest};
    *(earlier ? &earlier->later : &earliest) = timer;
    *(timer->later ? &timer->later->earlier : &latest) = timer;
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
