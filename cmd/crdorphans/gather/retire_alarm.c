/* An object rings the alarm when it gains a text here, or its text changes. */
#include "cmd/crdorphans/gather/retire.h"
#include "common/kube/watch_cache.h"

static void *any_new(struct arena *arena, const struct value *object, void *unused)
{
    (void)unused;
    return text_copy(arena, value_text(object, "metadata.uid"));
}

static void *any_change(struct arena *arena, const struct value *object, void *unused)
{
    (void)unused;
    return text_copy(arena, value_text(object, "metadata.resourceVersion"));
}

static void *any_start(struct arena *arena, const struct value *workload, void *unused)
{
    return value_int(workload, "spec.replicas", 1) ? any_new(arena, workload, unused) : NULL;
}

/* The pods of workloads come and go all the time. */
static void *any_bare(struct arena *arena, const struct value *pod, void *unused)
{
    return value_at(pod, "metadata.ownerReferences") ? NULL : any_new(arena, pod, unused);
}

static void *doomed_owner(struct arena *arena, const struct value *secret, void *context)
{
    const struct alarm *alarm = context;
    FOR_EACH_ITEM (owner, value_at(secret, "metadata.ownerReferences"))
        if (map_has(&alarm->doomed, value_text(owner, "uid")))
            return text_copy(arena, value_text(owner, "uid"));
    return NULL;
}

enum occasion {
    ALWAYS,
    IF_GUARDABLE,
    IF_STRIPPING
};

static const struct watched {
    const struct resource *type;
    watch_cache_convert *text_of;
    enum occasion occasion;
} watched[] = {
    {&VOLUME_CLAIMS, any_new, ALWAYS},
    {&VOLUMES, any_new, ALWAYS},
    {&SECRETS, doomed_owner, ALWAYS},
    {&GUARD_POLICIES, any_change, IF_GUARDABLE},
    {&GUARD_BINDINGS, any_change, IF_GUARDABLE},
    {&ROLE_BINDINGS, any_change, IF_STRIPPING},
    {&CLUSTER_ROLE_BINDINGS, any_change, IF_STRIPPING},
    {&DEPLOYMENTS, any_start, IF_STRIPPING},
    {&STATEFUL_SETS, any_start, IF_STRIPPING},
    {&DAEMON_SETS, any_new, IF_STRIPPING},
    {&PODS, any_bare, IF_STRIPPING},
};

static bool is_needed(const struct watched *row, const struct round *round)
{
    if (row->occasion == IF_GUARDABLE)
        return round->guard.is_supported;
    return row->occasion == ALWAYS || round->retirement->finalizers == FINALIZERS_STRIP;
}

static void on_change(void *context, const void *old, const void *new)
{
    struct alarm *alarm = context;
    if (new && !text_equal(old, new))
        alarm->has_rung = true;
}

static void on_secret_change(void *context, const void *old, const void *new)
{
    struct alarm *alarm = context;
    if (new && !text_equal(old, new))
        alarm->saw_adoption = true;
}

void alarm_start(struct alarm *alarm, struct client *client, const struct round *round)
{
    FOR_EACH (entry, &round->cascade.by_uid)
        if (cascade_fate(&round->cascade, entry->key) >= FATE_AT_RISK)
            map_add_key(round->retirement->arena, &alarm->doomed, entry->key);
    FOR_EACH_IN (row, watched) {
        if (!is_needed(row, round))
            continue;
        struct query query = {.resource = row->type, .metadata_only = row->text_of != any_start};
        struct watch_cache *cache = watch_cache_start(client, &query, row->text_of, alarm);
        cache->on_change = row->type == &SECRETS ? on_secret_change : on_change;
        VEC_ADD(round->retirement->arena, &alarm->caches, cache);
    }
    FOR_EACH (cache, &alarm->caches)
        while (!watch_cache_has_answer(*cache) && !client_is_stopped(client))
            loop_step(clock_now() + SECOND);
}

void alarm_stop(struct alarm *alarm)
{
    FOR_EACH (cache, &alarm->caches)
        watch_cache_free(*cache);
}
