#include "cmd/safedrain/model/drain.h"

#include "cmd/safedrain/gather/preflight.h"
#include "cmd/safedrain/model/codes.h"

bool drain_open(struct run *run, struct drain *drain)
{
    const struct drain_options *options = run->options;
    *drain = (struct drain){run, run->arena, run_connect(run), options, clock_now(), NEVER};
    if (!drain->client)
        return false;
    if (options->timeout)
        drain->deadline = drain->started_at + options->timeout;
    drain->client->deadline = drain->deadline;
    drain->client->retry_for = MAX(options->timeout, MAX(options->replacement_timeout, MINUTE));
    if (!gather_nodes(run, drain->client, &drain->nodes))
        return false;
    FOR_EACH (node, &drain->nodes) {
        struct target target = {text_or(value_text(*node, "metadata.name"), "?"), *node};
        target.cordon = cordon_state_of(*node);
        target.has_record = object_annotation(*node, OWED_RECORD) != NULL;
        VEC_ADD(run->arena, &drain->targets, target);
    }
    return true;
}

struct target *drain_target(const struct drain *drain, const char *name)
{
    FOR_EACH (target, &drain->targets)
        if (text_equal(target->name, name))
            return target;
    return NULL;
}

millis drain_patience(const struct drain *drain)
{
    const struct drain_options *options = drain->options;
    return options->timeout ? NEVER : options->replacement_timeout;
}

bool drain_has_failed(const struct drain *drain)
{
    return report_exit_code(&drain->run->report) != EXIT_HOLDS;
}

bool drain_is_talkative(const struct drain *drain)
{
    return report_is_text(&drain->run->report) && !drain->run->flags.quiet;
}

void drain_say(const struct drain *drain, const char *format, ...)
{
    if (!drain_is_talkative(drain))
        return;
    va_list arguments;
    va_start(arguments, format);
    print_vline(stdout, PLAIN, format, arguments);
    va_end(arguments);
}

void drain_tell(struct drain *drain, struct findings *findings)
{
    struct arena *scratch = arena_new();
    struct findings news = {0};
    FOR_EACH (finding, findings) {
        /* A budget's numbers change as the drain goes on, and it is still the same news. */
        const char *key = text_format(scratch, "%s %s %s", finding->type->code,
                                      object_ref_format(scratch, finding->object),
                                      finding->type == &BUDGET_CLOSED ? "" : finding->message);
        if (map_add_key(drain->arena, &drain->told, key))
            VEC_ADD(scratch, &news, *finding);
    }
    report_add(&drain->run->report, &news);
    report_flush(&drain->run->report);
    *findings = (struct findings){0};
    arena_free(scratch);
}

void drain_tell_delay(struct drain *drain, struct findings *findings)
{
    FOR_EACH (finding, findings)
        if (drain->options->strict && finding->severity == SEVERITY_WARNING)
            finding->severity = SEVERITY_NOTE;
    drain_tell(drain, findings);
}
