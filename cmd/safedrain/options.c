/* The flags, and how they become a drain_config. */
#include "cmd/safedrain/safedrain.h"
#include "common/base/escape.h"

#include <string.h>

#define FIELD(name) offsetof(struct drain_flags, name)

/* The value of --wait-for-jobs that sets no limit. */
#define UNTIL_DONE "true"

enum {
    LONGEST_ENDPOINT_WAIT = 5 * SECOND,
    LONGEST_REASON = 500 /* an Event's message should stay within 1 kB */
};

/* clang-format off */
const struct option drain_option_table[] = {
    {"dry-run", 0, OPTION_TEXT, FIELD(dry_run), "MODE", "Only show the plan", .heading = "Drain a node",
     .bare = "client", .choices = CHOICES("none", "client", "server", "true", "false")},
    {"surge", 0, OPTION_BOOL, FIELD(surge), NULL, "Start a Deployment's new pod before the eviction"},
    {"selector", 'l', OPTION_TEXT, FIELD(selector), "SELECTOR", "Take the nodes with these labels"},
    {"reason", 0, OPTION_TEXT, FIELD(reason), "TEXT", "Store why the node is cordoned"},
    {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION", "Give up on a node after this long; 0 is never"},

    {"undo", 0, OPTION_BOOL, FIELD(undo), NULL, "Lift safedrain's cordon, and revert open surges",
     .heading = "Bring it back"},
    {"wait", 0, OPTION_BOOL, FIELD(wait), NULL, "With --undo, wait for the node and its pods"},
    {"wait-reboot", 0, OPTION_BOOL, FIELD(wait_reboot), NULL, "Wait for a reboot too, also under --rolling"},

    {"check", 0, OPTION_BOOL, FIELD(check), NULL, "Say which nodes could be drained, and why not",
     .heading = "Find blockers ahead"},
    {"group-by", 0, OPTION_TEXT, FIELD(group_by), "LABEL", "Sort the blockers by this label"},

    {"rolling", 0, OPTION_BOOL, FIELD(rolling), NULL, "Drain and bring back each node in turn",
     .heading = "Patch a pool"},
    {"exec", 0, OPTION_TEXT, FIELD(exec), "COMMAND", "Run this for each drained node, with $NODE set"},
    {"no-reboot", 0, OPTION_BOOL, FIELD(no_reboot), NULL, "The command does not reboot; see --wait-reboot"},
    {"max-nodes", 0, OPTION_INT, FIELD(max_nodes), "COUNT", "Take this many nodes of a zone at once", .initial = "1"},
    {"stop-after", 0, OPTION_DURATION, FIELD(stop_after), "DURATION", "Start no node after this time"},

    {"make-room", 0, OPTION_BOOL, FIELD(make_room), NULL, "Move small pods aside if a pod fits nowhere",
     .heading = "Get past a refusal"},
    {"wait-for-jobs", 0, OPTION_TEXT, FIELD(wait_for_jobs), "DURATION",
     "Let running Jobs finish first", .bare = UNTIL_DONE},
    {"force", 0, OPTION_BOOL, FIELD(force), NULL, "Also remove pods that nothing recreates"},
    {"delete-emptydir-data", 0, OPTION_BOOL, FIELD(delete_emptydir_data), NULL,
     "Also remove pods with emptyDir volumes"},
    {"allow-owner", 0, OPTION_CSV, FIELD(allowed_owners), "KIND.GROUP",
     "Trust this kind to recreate its pods"},
    {"disable-eviction", 0, OPTION_BOOL, FIELD(disable_eviction), NULL,
     "Delete pods, whatever their budgets allow"},
    {"like-kubectl", 0, OPTION_BOOL, FIELD(like_kubectl), NULL,
     "Evict all at once, and await no replacement"},

    {"replacement-timeout", 0, OPTION_DURATION, FIELD(replacement_timeout), "DURATION",
     "Wait this long for each new pod", .initial = "10m", .heading = "Tune the drain"},
    {"max-moves", 0, OPTION_INT, FIELD(max_moves), "COUNT", "Move this many workloads at once; 0 is all"},
    {"endpoint-wait", 0, OPTION_DURATION, FIELD(endpoint_wait), "DURATION",
     "Take a pod out of its Services this long before its eviction; 0 is off", .initial = "2s"},
    {"pod-selector", 0, OPTION_TEXT, FIELD(pod_selector), "SELECTOR",
     "Move only the pods with these labels"},
    {"grace-period", 0, OPTION_INT, FIELD(grace_period), "SECONDS",
     "Time for a pod to stop; -1 is its own", .initial = "-1"},
    {"skip-wait-for-delete-timeout", 0, OPTION_INT, FIELD(skip_wait_seconds), "SECONDS",
     "Skip pods that are this late to terminate"},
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
    bool takes_all = flags->check && !has_names && !has_selector;
    if (has_names == has_selector && !takes_all)
        return run_fail(run, &USAGE, "name the nodes, or select them with -l%s; see --help",
                        has_names ? ", but not both" : "");
    struct selector labels;
    struct error err;
    if (!selector_parse(run->arena, text_or(flags->selector, ""), &labels, &err))
        return run_fail(run, &USAGE, "-l: %s", err.message);
    if (!has_names && flags->selector && !labels.count)
        return run_fail(run, &USAGE, "-l is blank; is a shell variable unset?");
    if (!selector_parse(run->arena, text_or(flags->pod_selector, ""), &config->pod_selector, &err))
        return run_fail(run, &USAGE, "--pod-selector: %s", err.message);
    *nodes = (struct node_selection){.labels = flags->selector, .selector = labels};
    FOR_EACH (word, &run->arguments)
        if (!add_node(run, nodes, *word))
            return false;
    return true;
}

static bool check_values(struct run *run, const struct drain_flags *flags)
{
    if (flags->replacement_timeout <= 0)
        return run_fail(run, &USAGE, "--replacement-timeout must be above 0");
    if (flags->endpoint_wait < 0 || flags->endpoint_wait > LONGEST_ENDPOINT_WAIT)
        return run_fail(run, &USAGE,
                        "--endpoint-wait takes 0 to 5s, since the kubelet makes the pod Ready "
                        "again within 10s; for a longer wait, give the pod a preStop hook");
    if (strlen(text_or(flags->reason, "")) > LONGEST_REASON)
        return run_fail(run, &USAGE, "--reason takes at most %d bytes", LONGEST_REASON);
    if (flags->surge && flags->like_kubectl)
        return run_fail(run, &USAGE, "--surge waits for replacements, and --like-kubectl does not");
    if (flags->make_room && flags->like_kubectl)
        return run_fail(run, &USAGE, "--make-room needs the forecast, and --like-kubectl has none");
    FOR_EACH (owner, &flags->allowed_owners)
        if (!**owner || strchr(*owner, '/'))
            return run_fail(run, &USAGE,
                            "--allow-owner takes KIND.GROUP, such as Widget.example.com, not '%s'",
                            *owner);
    return true;
}

static bool check_pace(struct run *run, const struct drain_flags *flags,
                       struct drain_config *config)
{
    if (flags->max_moves < 0)
        return run_fail(run, &USAGE, "--max-moves cannot be negative");
    if (flags->max_moves && flags->like_kubectl)
        return run_fail(run, &USAGE, "--max-moves paces the drain, and --like-kubectl does not");
    config->max_moves = (size_t)flags->max_moves;
    if (!flags->wait_for_jobs || text_equal(flags->wait_for_jobs, "false"))
        return true;
    if (text_equal(flags->wait_for_jobs, UNTIL_DONE))
        config->job_wait = NEVER;
    else if (!duration_parse(flags->wait_for_jobs, &config->job_wait) || config->job_wait < 0)
        return run_fail(run, &USAGE, "--wait-for-jobs takes a duration such as 30m, not '%s'",
                        flags->wait_for_jobs);
    return true;
}

static bool check_roll(struct run *run, const struct drain_flags *flags)
{
    bool shapes_roll = flags->exec || flags->max_nodes != 1 || flags->stop_after;
    if (shapes_roll && (!flags->rolling || flags->undo))
        return run_fail(run, &USAGE,
                        "--exec, --max-nodes and --stop-after need --rolling, without --undo");
    if (flags->max_nodes < 1 || flags->stop_after < 0)
        return run_fail(run, &USAGE,
                        "--max-nodes must be at least 1, and --stop-after cannot be negative");
    if (flags->exec && !*text_trim(run->arena, flags->exec))
        return run_fail(run, &USAGE, "--exec is blank; is a shell variable unset?");
    if (flags->exec && !flags->wait_reboot && !flags->no_reboot)
        return run_fail(run, &USAGE,
                        "say whether the command reboots the node, with --wait-reboot or "
                        "--no-reboot: a node that reboots still looks Ready for about 40s");
    return true;
}

static bool check_return(struct run *run, const struct drain_flags *flags)
{
    if (flags->wait_reboot && flags->no_reboot)
        return run_fail(run, &USAGE, "give --wait-reboot or --no-reboot, but not both");
    if (flags->wait && (!flags->undo || flags->rolling))
        return run_fail(run, &USAGE, "--wait goes with --undo; a drain and a roll always wait");
    if ((flags->wait_reboot || flags->no_reboot) && flags->rolling == flags->undo)
        return run_fail(run, &USAGE,
                        "--wait-reboot and --no-reboot go with --rolling, or with --undo --wait");
    return true;
}

static bool is_label_key(struct arena *arena, const char *text)
{
    struct selector selector;
    struct error ignored;
    if (!selector_parse(arena, text, &selector, &ignored) || selector.count != 1)
        return false;
    return text_equal(selector.items->key, text);
}

/* A check is always a dry run. It judges each node as a roll would, with nobody there to help. */
static bool configure_check(struct run *run, const struct drain_flags *flags,
                            struct drain_config *config)
{
    if (flags->group_by && !flags->check)
        return run_fail(run, &USAGE, "--group-by goes with --check");
    if (!flags->check)
        return true;
    if (flags->undo || flags->rolling)
        return run_fail(run, &USAGE,
                        "--check goes with neither --undo nor --rolling; to play a whole roll, use "
                        "--rolling --dry-run");
    if (flags->group_by && !is_label_key(run->arena, flags->group_by))
        return run_fail(run, &USAGE,
                        "--group-by takes the key of one label, such as team, not '%s'",
                        flags->group_by);
    config->is_unattended = true;
    config->is_dry = config->is_server_dry = false;
    return true;
}

static const char *format_command(struct arena *arena, struct drain_flags flags,
                                  const struct drain_config *config)
{
    static const char *const left_out[] = {"selector", "dry-run", NULL};
    /* What a plain --undo suggests is a drain. */
    flags.undo = config->waits_for_return;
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
        .makes_room = flags->make_room,
        .like_kubectl = flags->like_kubectl,
        .disable_eviction = flags->disable_eviction,
        .is_dry = !TEXT_IS(flags->dry_run, "", "none"),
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
        .reason = text_or(flags->reason, NULL),
        .waits_for_return = flags->undo && (flags->wait || flags->wait_reboot),
        .waits_for_reboot = flags->wait_reboot,
        .is_unattended = flags->rolling,
        .exec = flags->exec,
        .max_nodes = (size_t)flags->max_nodes,
        .stop_after = flags->stop_after,
        .page_size = flags->chunk_size > 0 ? flags->chunk_size : -1,
    };
    if (!check_selection(run, flags, config, nodes))
        return false;
    if (!check_values(run, flags) || !check_roll(run, flags) || !check_return(run, flags))
        return false;
    if (!configure_check(run, flags, config))
        return false;
    if (!check_pace(run, flags, config))
        return false;
    config->bare_command = node_selection_command(run->arena, nodes);
    config->command = format_command(run->arena, *flags, config);
    return true;
}
