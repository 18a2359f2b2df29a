/* Time, always in milliseconds. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef int64_t millis;

#define SECOND ((millis)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
/* A deadline that never comes. A duration can be added to it without overflow. */
#define NEVER (INT64_MAX / 4)

/* For deadlines: it never jumps, and is never 0. */
millis clock_now(void);
/* Since 1970, to compare with the cluster's timestamps. */
millis clock_wall(void);

/* Go's syntax: "90s", "1h30m", "1.5s", "0". */
bool duration_parse(const char *text, millis *duration);
/* "250ms", "1.5s", "2m5s", "3h10m", "4d2h". */
const char *duration_format(struct arena *arena, millis duration);

/* RFC 3339. Accepts NULL, and fails on it. */
bool timestamp_parse(const char *text, millis *wall);
const char *timestamp_format(struct arena *arena, millis wall);

/* The pause before the next try: it doubles from 50 ms up to 2 s. */
millis backoff(unsigned failures);
