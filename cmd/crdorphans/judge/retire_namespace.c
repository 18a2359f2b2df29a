/* What holds a terminating namespace, beside its custom resources. */
#include "cmd/crdorphans/judge/retire.h"
#include "cmd/crdorphans/model/codes.h"

enum {
    HOLDERS_NAMED = 20
};

struct holders {
    struct strings lasting; /* each needs someone to act */
    struct strings passing; /* Kubernetes is at work on these */
};

static bool is_answered_by_kubernetes(const char *finalizer)
{
    return finalizer_is_builtin(finalizer) || text_contains(finalizer, "kubernetes.io/") ||
           text_equal(finalizer, "kubernetes");
}

static void add_finalizers(struct arena *arena, struct holders *holders, struct object_ref object,
                           const struct strings *finalizers)
{
    FOR_EACH (finalizer, finalizers) {
        struct strings *lines =
            is_answered_by_kubernetes(*finalizer) ? &holders->passing : &holders->lasting;
        VEC_ADD(arena, lines,
                text_format(arena, "%s has the finalizer %s", object_ref_format(arena, object),
                            *finalizer));
    }
}

static const struct value *live_namespace(const struct round *round)
{
    return snapshot_get(&round->snapshot, &NAMESPACES, NULL, round->retirement->namespace)->object;
}

static void add_own_finalizers(const struct round *round, struct holders *holders)
{
    static const char *const paths[] = {"metadata.finalizers", "spec.finalizers"};
    struct arena *arena = round->arena;
    struct object_ref ref = resource_ref(arena, &NAMESPACES, NULL, round->retirement->namespace);
    FOR_EACH_IN (path, paths) {
        struct strings all = value_strings(arena, live_namespace(round), *path);
        struct strings names = operator_finalizers(arena, &all);
        add_finalizers(arena, holders, ref, &names);
    }
}

static struct holders holders_of(const struct round *round)
{
    struct arena *arena = round->arena;
    struct holders holders = {0};
    add_own_finalizers(round, &holders);
    FOR_EACH (api, &snapshot_get(&round->snapshot, &API_SERVICES, NULL, NULL)->items) {
        const struct value *available = object_condition(*api, "Available");
        if (text_equal(value_text(available, "status"), "False"))
            VEC_ADD(arena, &holders.lasting,
                    text_format(arena, "apiservice/%s is not available: %s",
                                text_or(value_text(*api, "metadata.name"), ""),
                                text_or(value_text(available, "reason"), "no reason")));
    }
    FOR_EACH (entry, &round->graph->by_uid) {
        const struct object *object = entry->value;
        if (!text_equal(object->namespace, round->retirement->namespace))
            continue;
        if (retirement_covers(round->retirement, object))
            continue;
        add_finalizers(arena, &holders, object_ref(arena, object), &object->finalizers);
        if (object_is(object, &PODS) && !object->finalizers.count)
            VEC_ADD(arena, &holders.passing,
                    text_format(arena, "pod/%s has not ended; its node may be down", object->name));
    }
    return holders;
}

bool namespace_has_other_holder(const struct round *round)
{
    return holders_of(round).lasting.count > 0;
}

struct finding *add_namespace_held(struct round *round, const char *message)
{
    struct arena *arena = round->arena;
    struct finding *finding = finding_add(
        arena, &round->findings, &NAMESPACE_STUCK,
        resource_ref(arena, &NAMESPACES, NULL, round->retirement->namespace), "%s", message);
    struct holders holders = holders_of(round);
    struct strings lines = holders.lasting;
    FOR_EACH (line, &holders.passing)
        VEC_ADD(arena, &lines, *line);
    for (size_t i = 0; i < lines.count && i < HOLDERS_NAMED; i++)
        VEC_ADD(arena, &finding->details, lines.items[i]);
    if (lines.count > HOLDERS_NAMED)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "and %zu more", lines.count - HOLDERS_NAMED));
    FOR_EACH_ITEM (condition, value_at(live_namespace(round), "status.conditions")) {
        bool is_failure = text_ends_with(value_text(condition, "type"), "Failure");
        if (is_failure && text_equal(value_text(condition, "status"), "True"))
            VEC_ADD(arena, &finding->details, text_or(value_text(condition, "message"), ""));
    }
    finding->advice = "Bring back what should answer for these. Only the finalizers of custom "
                      "resources are ever stripped.";
    if (!finding->details.count)
        finding->advice = "Nothing is seen to hold it, so Kubernetes should remove it soon.";
    return finding;
}

void check_other_holders(struct round *round)
{
    if (!round->retirement->frees_namespace || !namespace_has_other_holder(round))
        return;
    struct finding *finding =
        add_namespace_held(round, "More than custom resources holds this namespace.");
    /* The backup and the volumes are worth the run all the same. */
    FOR_EACH (step, &round->steps)
        if (step->action < RETIRE_AWAIT_END)
            finding->severity = SEVERITY_WARNING;
}
