#include "cmd/safedrain/options.h"

#include "common/base/escape.h"

#include <string.h>

#define FIELD(name) offsetof(struct drain_options, name)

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

static bool add_node(struct run *run, struct drain_options *options, const char *word)
{
    const char *name = text_after(word, "/");
    if (name &&
        !TEXT_IS(text_lower(run->arena, text_before(run->arena, word, "/")), "node", "nodes", "no"))
        return run_fail(run, &USAGE, "'%s' is not a node; write NAME or node/NAME", word);
    name = name ? name : word;
    if (!object_path(run->arena, &NODES, NULL, name, NULL))
        return run_fail(run, &USAGE, "'%s' is not a node's name%s", word,
                        *name ? "" : "; is a shell variable unset?");
    strings_add_once(run->arena, &options->nodes, name);
    return true;
}

static bool check_targets(struct run *run, struct drain_options *options)
{
    struct selector nodes;
    struct error err;
    if (text_is_empty(options->selector) == (run->arguments.count == 0))
        return run_fail(run, &USAGE, "name the nodes, or select them with -l%s; see --help",
                        run->arguments.count ? ", but not both" : "");
    if (!selector_parse(run->arena, text_or(options->selector, ""), &nodes, &err))
        return run_fail(run, &USAGE, "-l: %s", err.message);
    if (!run->arguments.count && !nodes.count)
        return run_fail(run, &USAGE, "-l is blank; is a shell variable unset?");
    if (!selector_parse(run->arena, text_or(options->pod_selector, ""), &options->pods, &err))
        return run_fail(run, &USAGE, "--pod-selector: %s", err.message);
    FOR_EACH (word, &run->arguments)
        if (!add_node(run, options, *word))
            return false;
    return true;
}

static bool check_values(struct run *run, const struct drain_options *options)
{
    if (options->timeout < 0 || options->replacement_timeout <= 0)
        return run_fail(run, &USAGE,
                        "--timeout cannot be negative, and --replacement-timeout must be above 0");
    if (options->surge && options->like_kubectl)
        return run_fail(run, &USAGE, "--surge waits for replacements, and --like-kubectl does not");
    FOR_EACH (owner, &options->allowed_owners)
        if (!**owner || strchr(*owner, '/'))
            return run_fail(run, &USAGE,
                            "--allow-owner takes KIND.GROUP, such as Widget.example.com, not '%s'",
                            *owner);
    return true;
}

/* The option's value as it would be typed: "" for a bare flag, and NULL if it is not set. */
static const char *typed_value(struct arena *arena, const struct option *option, const void *field)
{
    int64_t initial = 0;
    switch (option->kind) {
    case OPTION_BOOL:
        return *(const bool *)field ? "" : NULL;
    case OPTION_CSV:
        return text_or(strings_join(arena, field, ","), NULL);
    case OPTION_INT:
        text_to_int(text_or(option->initial, "0"), &initial);
        return *(const int64_t *)field == initial
                   ? NULL
                   : text_format(arena, "%lld", (long long)*(const int64_t *)field);
    case OPTION_DURATION: {
        millis duration = *(const millis *)field;
        duration_parse(text_or(option->initial, "0"), &initial);
        millis unit = duration % MINUTE == 0 ? MINUTE : duration % SECOND == 0 ? SECOND : 1;
        return duration == initial ? NULL
                                   : text_format(arena, "%lld%s", (long long)(duration / unit),
                                                 unit == MINUTE   ? "m"
                                                 : unit == SECOND ? "s"
                                                                  : "ms");
    }
    default:
        return text_or(*(const char *const *)field, NULL);
    }
}

static void spell_out(struct arena *arena, struct drain_options *options)
{
    struct buf command = buf_new(arena);
    buf_add(&command, "kubectl safedrain");
    FOR_EACH (node, &options->nodes)
        shell_command_add(&command, " %s", *node);
    if (!options->nodes.count)
        shell_command_add(&command, " -l %s", options->selector);
    options->target = text_copy(arena, buf_text(&command));

    for (const struct option *option = drain_option_table; option->name; option++) {
        const char *value = typed_value(arena, option, (const char *)options + option->offset);
        if (!value || TEXT_IS(option->name, "selector", "dry-run", "undo"))
            continue;
        buf_format(&command, " --%s", option->name);
        if (*value)
            shell_command_add(&command, "=%s", value);
    }
    FOR_EACH (code, &options->allowed_codes)
        shell_command_add(&command, " --allow %s", *code);
    buf_add(&command, options->strict ? " --strict" : "");
    options->command = buf_text(&command);
}

bool drain_options_check(struct run *run, struct drain_options *options)
{
    if (!check_targets(run, options) || !check_values(run, options))
        return false;
    options->is_dry = !TEXT_IS(options->dry_run, "", "none", "false");
    options->is_server_dry = text_equal(options->dry_run, "server");
    options->page_size = options->chunk_size > 0 ? options->chunk_size : -1;
    options->allowed_codes = run->flags.allow;
    options->strict = run->flags.strict;
    spell_out(run->arena, options);
    return true;
}

const char *drain_command_with(struct arena *arena, const struct drain_options *options,
                               const char *flags)
{
    return text_format(arena, "%s %s%s", options->command, flags,
                       options->is_dry ? " --dry-run" : "");
}

const char *drain_command_allowing(struct arena *arena, const struct drain_options *options,
                                   const struct finding_type *type)
{
    return drain_command_with(arena, options, text_format(arena, "--allow %s", type->code));
}

const char *drain_line_suffix(const struct drain_options *options)
{
    return options->is_server_dry ? " (server dry run)" : options->is_dry ? " (dry run)" : "";
}
