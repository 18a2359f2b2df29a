/* Lines on stderr from any layer. They are escaped for the terminal. Never pass a secret. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>

/* kubectl's levels. */
enum {
    LOG_RETRIES = 2,
    LOG_DECISIONS = 4,
    LOG_REQUESTS = 6
};

void log_set_verbosity(int level);
bool log_is_enabled(int level);
PRINTF_LIKE(2, 3) void log_at(int level, const char *format, ...);
/* "Warning: ...". Each text is printed once. */
PRINTF_LIKE(1, 2) void log_warning(const char *format, ...);

/* A live display registers how to erase itself. Whoever writes to the terminal calls that first. */
void log_set_eraser(void (*erase)(void));
void log_erase_display(void);
