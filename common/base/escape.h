/* Outside text stays text: one escape for each place where it can go. */
#pragma once

#include "common/base/buf.h"

/* Spells out control characters, direction overrides and invalid UTF-8, as in "\x1b". */
void buf_add_printable(struct buf *buf, const char *text);
/* With its quotes. Invalid UTF-8 becomes U+FFFD. */
void buf_add_json_string(struct buf *buf, const char *text);
/* For one segment of a path or one value of a query. */
void buf_add_url_part(struct buf *buf, const char *text);
/* One shell word, quoted only if it has to be. */
void buf_add_shell_word(struct buf *buf, const char *text);

/*
 * A command to suggest. Each %s is quoted as one shell word; the only other conversions are %d and
 * %zu. To put a piece of a command in front, use shell_command_add.
 *
 *     shell_command(arena, "kubectl describe pod %s -n %s", pod->name, pod->namespace)
 */
PRINTF_LIKE(2, 3) const char *shell_command(struct arena *arena, const char *format, ...);
PRINTF_LIKE(2, 3) void shell_command_add(struct buf *command, const char *format, ...);
