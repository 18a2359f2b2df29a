#include "cmd/safedrain/act/roll_command.h"

#include "cmd/safedrain/act/act.h"
#include "common/base/limits.h"
#include "common/base/log.h"
#include "common/base/signals.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define GRACE_AFTER_SIGNAL (5 * SECOND)
/* A progress bar may never end its line. */
#define LONGEST_LINE ((size_t)4096)

void command_start(const struct drain *drain, struct node_commands *commands,
                   struct roll_node *node)
{
    struct arena *arena = commands->arena;
    struct node_command *command = NEW(arena, struct node_command);
    *command = (struct node_command){
        .node = node,
        .process = {.collect_stderr = true, .output_limit = MIB},
    };
    struct process *process = &command->process;
    VEC_ADD(arena, &process->arguments, "/bin/sh");
    VEC_ADD(arena, &process->arguments, "-c");
    VEC_ADD(arena, &process->arguments, drain->config->exec);
    VEC_ADD(arena, &process->environment, text_format(arena, "NODE=%s", node->name));
    command->child = child_start(arena, process);
    VEC_ADD(arena, commands, command);
}

static void show_lines(const struct drain *drain, const char *node, struct buf *output, bool is_all)
{
    size_t shown = 0;
    while (shown < output->length) {
        const char *line = output->bytes + shown;
        size_t left = output->length - shown;
        size_t length = MIN(strcspn(line, "\r\n"), LONGEST_LINE);
        if (length == left && !is_all)
            break;
        if (length && !drain->run->flags.quiet)
            print_line(stderr, PLAIN, "%s| %.*s", node, (int)length, line);
        shown += length == LONGEST_LINE ? length : MIN(length + 1, left);
    }
    buf_drop_front(output, shown);
}

static void follow(const struct drain *drain, struct node_commands *commands,
                   struct node_command *command)
{
    if (child_has_exited(commands->arena, command->child, TICK / (millis)commands->count))
        command->child = NULL;
    show_lines(drain, command->node->name, &command->process.output, !command->child);
    show_lines(drain, command->node->name, &command->process.complaints, !command->child);
}

/* Ctrl-C goes to the command too, and programs such as terraform abort at a second one. */
static bool came_from_terminal(int signal)
{
    return signal == SIGINT && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* Returns whether to wait any longer. A patch that is killed halfway can wreck a machine. */
static bool heed_signal(struct node_commands *commands)
{
    if (!signal_received())
        return true;
    if (!commands->signalled_at) {
        commands->signalled_at = clock_now();
        FOR_EACH (command, commands)
            if ((*command)->child && !came_from_terminal(signal_received()))
                child_signal((*command)->child, signal_received());
    }
    if (clock_now() < commands->signalled_at + GRACE_AFTER_SIGNAL)
        return true;
    FOR_EACH (command, commands)
        if ((*command)->child)
            log_warning("the command for %s is still running", (*command)->node->name);
    return false;
}

const struct node_command *commands_next_ended(const struct drain *drain,
                                               struct node_commands *commands)
{
    for (;;) {
        bool is_any_running = false;
        FOR_EACH (each, commands) {
            struct node_command *command = *each;
            if (command->child)
                follow(drain, commands, command);
            if (command->child) {
                is_any_running = true;
            } else if (!command->is_handled) {
                command->is_handled = true;
                return command;
            }
        }
        if (!is_any_running || !heed_signal(commands))
            return NULL;
        loop_step(clock_now());
    }
}
