#include "cmd/safedrain/model/options.h"

#include "common/base/escape.h"
#include "common/model/resource.h"

bool node_selection_has(const struct node_selection *selection, const struct value *node)
{
    if (selection->names.count)
        return strings_contain(&selection->names, value_text(node, "metadata.name"));
    FOR_EACH (requirement, &selection->selector)
        if (!requirement_holds(requirement, object_label(node, requirement->key)))
            return false;
    return true;
}

const char *node_selection_command(struct arena *arena, const struct node_selection *selection)
{
    struct buf command = buf_new(arena);
    buf_add(&command, "kubectl safedrain");
    FOR_EACH (name, &selection->names)
        shell_command_add(&command, " %s", *name);
    if (!selection->names.count && selection->labels)
        shell_command_add(&command, " -l %s", selection->labels);
    return buf_text(&command);
}

bool drain_is_client_dry(const struct drain_config *config)
{
    return config->is_dry && !config->is_server_dry;
}

millis drain_wait_limit(const struct drain_config *config)
{
    return config->timeout ? NEVER : config->replacement_timeout;
}

millis return_wait_limit(const struct drain_config *config)
{
    return config->timeout ? config->timeout : config->replacement_timeout;
}

millis return_retry_limit(const struct drain_config *config)
{
    return MAX(return_wait_limit(config), MINUTE);
}

const char *drain_command_with(struct arena *arena, const struct drain_config *config,
                               const char *flags)
{
    return text_format(arena, "%s %s%s", config->command, flags,
                       config->is_dry ? " --dry-run" : "");
}

void drain_suggest_flags(struct arena *arena, const struct drain_config *config,
                         struct finding *finding, const char *flags)
{
    finding->command = drain_command_with(arena, config, flags);
    finding->rerun.flags = flags;
}

struct acceptance drain_acceptance(struct arena *arena, const struct drain_config *config,
                                   const char *flags, const char *damage)
{
    return (struct acceptance){
        .damage = damage,
        .command = drain_command_with(arena, config, flags),
        .flags = flags,
    };
}

const char *drain_line_suffix(const struct drain_config *config)
{
    if (config->is_server_dry)
        return " (server dry run)";
    return config->is_dry ? " (dry run)" : "";
}
