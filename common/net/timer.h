/* Timers on the event loop; loop_step fires them. A zeroed timer is idle. */
#pragma once

#include "common/base/clock.h"

struct timer {
    millis at; /* 0 while idle */
    void (*fire)(void *context);
    void *context;
    struct timer *earlier, *later;
};

/* Moves the timer if it is already set. It must stay in memory until it fires or is cancelled. */
void timer_set(struct timer *timer, millis at, void (*fire)(void *context), void *context);
void timer_cancel(struct timer *timer);

millis timers_next(void);
void timers_fire(millis now);
