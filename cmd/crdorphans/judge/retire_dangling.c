/* The webhook rules and APIServices that a retirement would leave dangling. */
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/retire.h"
#include "cmd/crdorphans/model/dangling_rules.h"

#define AUTOMANAGED_LABEL "kube-aggregator.kubernetes.io/automanaged"

static const struct resource *const config_types[] = {&MUTATING_WEBHOOKS, &VALIDATING_WEBHOOKS};

static struct departure departure_of(const struct round *round, const struct retire_step *step)
{
    const struct retirement *retirement = round->retirement;
    struct departure departure = {.graph = round->graph, .crds = &retirement->crds};
    if (step->action == RETIRE_REMOVE_DEAD_RULES)
        departure.hooks = &retirement->dead_hooks;
    /* What goes along with its Service is not left dangling. */
    else if (cascade_fate(&round->cascade, step->object->uid) != FATE_DELETED)
        departure.services = &round->lost_services;
    return departure;
}

/* NULL if the graph lacks it, or it is on its way out. */
static const struct object *in_graph(const struct round *round, const struct value *live)
{
    const struct object *object = map_get(&round->graph->by_uid, value_text(live, "metadata.uid"));
    return object && !object->deleted_at ? object : NULL;
}

static void plan_config(struct round *round, enum retire_action action, const struct value *config)
{
    struct retire_step step = {.action = action, .object = in_graph(round, config), .live = config};
    if (!step.object)
        return;
    struct departure departure = departure_of(round, &step);
    const struct value *hooks =
        without_dangling_rules(round->arena, &departure, config, &step.names);
    if (!hooks)
        return;
    step.hooks_left = hooks->count ? hooks : NULL;
    VEC_ADD(round->arena, &round->steps, step);
}

static bool is_within_retired_group(const struct round *round, const char *group)
{
    FOR_EACH (crd, &round->retirement->crds) {
        const char *retired = text_or(text_after(*crd, "."), "");
        if (text_equal(group, retired) ||
            text_ends_with(group, text_format(round->arena, ".%s", retired)))
            return true;
    }
    return false;
}

static bool api_dangles(const struct round *round, const struct retire_step *step,
                        const struct value *api)
{
    struct departure departure = departure_of(round, step);
    const char *group = value_text(api, "spec.group");
    const struct value *service = value_at(api, "spec.service");
    /* The server removes those that it has made for a CRD. */
    if (!service)
        return !object_label(api, AUTOMANAGED_LABEL) &&
               departure_empties_group(round->arena, &departure, group);
    if (departure_takes_service(round->arena, &departure, service))
        return true;
    const char *reason = value_text(object_condition(api, "Available"), "reason");
    return text_equal(reason, "ServiceNotFound") && is_within_retired_group(round, group);
}

static void doom_service(struct retirement *retirement, const struct value *service)
{
    struct arena *arena = retirement->arena;
    const char *name = value_text(service, "name");
    if (name)
        map_add_key(arena, &retirement->doomed_services,
                    object_key(arena, value_text(service, "namespace"), name));
}

/* A run that was cut short may have lost a Service, and only its backup says what that served. */
static void recall_doomed_services(struct retirement *retirement)
{
    FOR_EACH (entry, &retirement->backup->removals) {
        const struct saved_object *saved = entry->value;
        doom_service(retirement, value_at(saved->body, "spec.service"));
        FOR_EACH_ITEM (hook, value_get(saved->body, "webhooks"))
            if (!value_find(saved->hooks_left, "name", value_text(hook, "name")))
                doom_service(retirement, value_at(hook, "clientConfig.service"));
    }
}

/* A Service that was to go may stay after all, or be made again, and then its hooks still work. */
static void note_lost_services(struct round *round)
{
    struct retirement *retirement = round->retirement;
    if (retirement->backup->revision && !retirement->mark)
        recall_doomed_services(retirement);
    struct map staying = {0};
    FOR_EACH (service, owner_graph_objects(round->graph, &SERVICES)) {
        const char *key = object_key(round->arena, (*service)->namespace, (*service)->name);
        if (cascade_fate(&round->cascade, (*service)->uid) == FATE_DELETED)
            map_add_key(retirement->arena, &retirement->doomed_services, key);
        else if (!(*service)->deleted_at && !object_is_doomed(*service))
            map_add_key(round->arena, &staying, key);
    }
    FOR_EACH (entry, &retirement->doomed_services)
        if (!map_has(&staying, entry->key))
            map_add_key(round->arena, &round->lost_services, entry->key);
}

static const struct values *listed(struct round *round, const struct resource *type)
{
    const struct read_result *read = snapshot_get(&round->snapshot, type, NULL, NULL);
    check_read(round->arena, read, &round->findings);
    return &read->items;
}

void plan_dangling(struct round *round)
{
    note_lost_services(round);
    FOR_EACH_IN (type, config_types) {
        const struct values *configs = listed(round, *type);
        FOR_EACH (config, configs) {
            plan_config(round, RETIRE_REMOVE_DEAD_RULES, *config);
            plan_config(round, RETIRE_REMOVE_RULES, *config);
        }
    }
    const struct values *apis = listed(round, &API_SERVICES);
    FOR_EACH (api, apis) {
        struct retire_step step = {
            .action = RETIRE_DELETE_API, .object = in_graph(round, *api), .live = *api};
        if (step.object && api_dangles(round, &step, *api))
            VEC_ADD(round->arena, &round->steps, step);
    }
}
