/* The flags, and how they become a drain_config. */
#include "cmd/safedrain/safedrain.h"
#include "common/base/escape.h"

#include <string.h>

#define FIELD(name) offsetof(struct drain_flags, name)

enum {
    LONGEST_ENDPOINT_WAIT = 5 * SECOND
};

/* clang-format off */
const struct option drain_option_table[] = {
    {"selector", 'l', OPTION_TEXT, FIELD(selector), "SELECTOR", "Drain the nodes with these labels"},
    {"pod-selector", 0, OPTION_TEXT, FIELD(pod_selector), "SELECTOR",
     "Move only the pods with these labels"},
    {"dry-run", 0, OPTION_TEXT, FIELD(dry_run), "MODE", "Only show the plan",
     .bare = "client", .choices = CHOICES("none", "client", "server", "true", "false")},
    {"surge", 0, OPTION_BOOL, FIELD(surge), NULL, "Start a Deployment's replacement first"},
    {"undo", 0, OPTION_BOOL, FIELD(undo), NULL, "Lift our cordon, and revert open surges"},
    {"force", 0, OPTION_BOOL, FIELD(force), NULL, "Also remove pods that nothing recreates"},
    {"delete-emptydir-data", 0, OPTION_BOOL, FIELD(delete_emptydir_data), NULL,
     "Also remove pods with emptyDir volumes"},
    {"allow-owner", 0, OPTION_CSV, FIELD(allowed_owners), "KIND.GROUP",
     "Trust this kind to recreate its pods"},
    {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION", "For each node; 0 is never"},
    {"replacement-timeout", 0, OPTION_DURATION, FIELD(replacement_timeout), "DURATION",
     "For each replacement", .initial = "10m"},
    {"endpoint-wait", 0, OPTION_DURATION, FIELD(endpoint_wait), "DURATION",
     "Out of Services first; 0 is off", .initial = "2s"},
    {"grace-period", 0, OPTION_INT, FIELD(grace_period), "SECONDS",
     "Negative is each pod's own", .initial = "-1"},
    {"skip-wait-for-delete-timeout", 0, OPTION_INT, FIELD(skip_wait_seconds), "SECONDS",
     "Skip pods overdue by this much"},
    {"disable-eviction", 0, OPTION_BOOL, FIELD(disable_eviction), NULL,
     "Delete pods, past their budgets"},
    {"like-kubectl", 0, OPTION_BOOL, FIELD(like_kubectl), NULL,
     "No forecast, pacing or replacement wait"},
    {"ignore-daemonsets", 0, OPTION_BOOL, FIELD(ignore_daemonsets), NULL,
     "Not needed: DaemonSet pods always stay"},
    {"chunk-size", 0, OPTION_INT, FIELD(chunk_size), "COUNT", "Page size of lists",
     .initial = "500"},
    {0},
};
/* clang-format on */

/* `word` is NAME or node/NAME. */
static bool add_node(struct run *run, struct node_selection *nodes, const char *word)
{
    const char *name = word;
    if (text_contains(word, "/")) {
        const char *type = text_lower(run->arena, text_before(run->arena, word, "/"));
        if (!TEXT_IS(type, "node", "nodes", "no"))
            return run_fail(run, &USAGE, "'%s' is not a node; write NAME or node/NAME", word);
        name = text_after(word, "/");
    }
    if (!object_path(run->arena, &NODES, NULL, name, NULL))
        return run_fail(run, &USAGE, "'%s' is not a node's name%s", word,
                        *name ? "" : "; is a shell variable unset?");
    strings_add_once(run->arena, &nodes->names, name);
    return true;
}

static bool check_selection(struct run *run, const struct drain_flags *flags,
                            struct drain_config *config, struct node_selection *nodes)
{
    bool has_names = run->arguments.count > 0;
    bool has_selector = !text_is_empty(flags->selector);
    if (has_names == has_selector)
        return run_fail(run, &USAGE, "name the nodes, or select them with -l%s; see --help",
                        has_names ? ", but not both" : "");
    struct selector labels;
    struct error err;
    if (!selector_parse(run->arena, text_or(flags->selector, ""), &labels, &err))
        return run_fail(run, &USAGE, "-l: %s", err.message);
    if (has_selector && !labels.count)
        return run_fail(run, &USAGE, "-l is blank; is a shell variable unset?");
    if (!selector_parse(run->arena, text_or(flags->pod_selector, ""), &config->pod_selector, &err))
        return run_fail(run, &USAGE, "--pod-selector: %s", err.message);
    *nodes = (struct node_selection){.labels = flags->selector};
    FOR_EACH (word, &run->arguments)
        if (!add_node(run, nodes, *word))
            return false;
    return true;
}

static bool check_values(struct run *run, const struct drain_flags *flags)
{
    if (flags->timeout < 0 || flags->replacement_timeout <= 0)
        return run_fail(run, &USAGE,
                        "--timeout cannot be negative, and --replacement-timeout must be above 0");
    if (flags->endpoint_wait < 0 || flags->endpoint_wait > LONGEST_ENDPOINT_WAIT)
        return run_fail(run, &USAGE,
                        "--endpoint-wait takes 0 to 5s, since the kubelet makes the pod Ready "
                        "again within 10s; for a longer wait, give the pod a preStop hook");
    if (flags->surge && flags->like_kubectl)
        return run_fail(run, &USAGE, "--surge waits for replacements, and --like-kubectl does not");
    FOR_EACH (owner, &flags->allowed_owners)
        if (!**owner || strchr(*owner, '/'))
            return run_fail(run, &USAGE,
                            "--allow-owner takes KIND.GROUP, such as Widget.example.com, not '%s'",
                            *owner);
    return true;
}

static const char *format_bare_command(struct arena *arena, const struct node_selection *nodes)
{
    struct buf command = buf_new(arena);
    buf_add(&command, "kubectl safedrain");
    FOR_EACH (name, &nodes->names)
        shell_command_add(&command, " %s", *name);
    if (!nodes->names.count)
        shell_command_add(&command, " -l %s", nodes->labels);
    return buf_text(&command);
}

static const char *format_command(struct arena *arena, struct drain_flags flags,
                                  const struct drain_config *config)
{
    static const char *const left_out[] = {"selector", "dry-run", "undo", NULL};
    struct option_group group = {drain_option_table, &flags};
    struct buf command = buf_new(arena);
    buf_add(&command, config->bare_command);
    buf_add(&command, command_line_format(arena, group, left_out));
    FOR_EACH (code, &config->allowed_codes)
        shell_command_add(&command, " --allow %s", *code);
    if (config->strict)
        buf_add(&command, " --strict");
    return buf_text(&command);
}

bool drain_flags_check(struct run *run, const struct drain_flags *flags,
                       struct drain_config *config, struct node_selection *nodes)
{
    *config = (struct drain_config){
        .surge = flags->surge,
        .like_kubectl = flags->like_kubectl,
        .disable_eviction = flags->disable_eviction,
        .is_dry = !TEXT_IS(flags->dry_run, "", "none", "false"),
        .is_server_dry = text_equal(flags->dry_run, "server"),
        .force = flags->force,
        .delete_emptydir_data = flags->delete_emptydir_data,
        .strict = run->flags.strict,
        .allowed_owners = flags->allowed_owners,
        .allowed_codes = run->flags.allow,
        .timeout = flags->timeout,
        .replacement_timeout = flags->replacement_timeout,
        .endpoint_wait = flags->like_kubectl ? 0 : flags->endpoint_wait,
        .grace_period = flags->grace_period,
        .skip_wait_seconds = flags->skip_wait_seconds,
        .page_size = flags->chunk_size > 0 ? flags->chunk_size : -1,
    };
    if (!check_selection(run, flags, config, nodes))
        return false;
    if (!check_values(run, flags))
        return false;
    config->bare_command = format_bare_command(run->arena, nodes);
    config->command = format_command(run->arena, *flags, config);
    return true;
}
