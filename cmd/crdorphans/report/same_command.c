/* The command line of this run, for a suggestion to run it again. */
#include "cmd/crdorphans/report/report.h"
#include "common/base/escape.h"

const char *same_command(const struct run *run, const struct command *command,
                         const char *namespace, const char *const *except)
{
    struct buf line = buf_new(run->arena);
    buf_format(&line, "kubectl crdorphans %s", command->name);
    FOR_EACH (argument, &run->arguments)
        shell_command_add(&line, " %s", *argument);
    struct option_group flags = {command->options, run->options};
    buf_add(&line, command_line_format(run->arena, flags, except));
    if (!text_is_empty(namespace))
        shell_command_add(&line, " -n %s", namespace);
    FOR_EACH (code, &run->flags.allow)
        shell_command_add(&line, " --allow %s", *code);
    return buf_text(&line);
}
