#include "cmd/safedrain/gather/preflight.h"

#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/model/conventions.h"
#include "cmd/safedrain/model/replacement.h"
#include "common/base/suggest.h"
#include "common/kube/discovery.h"
#include "common/model/admission.h"

static const char *const skip_nothing[] = {NULL};
static const char *const skip_managed[] = {SKIP_MANAGED_FIELDS, NULL};
static const char *const skip_unscheduled[] = {SKIP_MANAGED_FIELDS, "status.images",
                                               "containers.env",    "containers.volumeMounts",
                                               "spec.volumes",      NULL};

/* Owners that need no discovery. */
static const struct resource *const usual_owners[] = {&REPLICA_SETS, &STATEFUL_SETS, &DAEMON_SETS,
                                                      &DEPLOYMENTS,  &JOBS,          &NODES};

struct gatherer {
    struct client *client;
    const struct drain_options *options;
    struct survey *survey;
    struct discovery *discovery;
};

/* A list on its way into a reading. */
struct intake {
    struct survey *survey;
    struct reading *reading;
};

static const char *right_to(struct arena *arena, const char *verb, const struct resource *resource)
{
    return text_format(arena, "%s on %s", verb, resource_name(arena, resource));
}

static void on_object(void *context, const struct kube_reply *reply)
{
    struct reading *reading = context;
    reading->status = reply->status;
    if (kube_ok(reply))
        reading->object = value_copy(reading->arena, reply->body);
    else if (reply->status != 404)
        reading->failure = text_copy(reading->arena, reply->message);
}

static void get_into(struct client *client, struct reading *reading,
                     const struct resource *resource, const char *namespace, const char *name)
{
    reading->right = right_to(reading->arena, "get", resource);
    reading->path = object_path(reading->arena, resource, namespace, name, NULL);
    struct kube_request request = {.path = reading->path,
                                   .skip = resource == &NODES ? skip_nothing : skip_managed};
    kube_send(client, &request, on_object, reading);
}

static void get_once(const struct gatherer *gatherer, const struct resource *resource,
                     const char *namespace, const char *name)
{
    struct reading *reading = survey_open(gatherer->survey, subject_of(resource, namespace, name));
    if (reading)
        get_into(gatherer->client, reading, resource, namespace, name);
}

static void keep_item(void *context, const struct value *item)
{
    struct reading *reading = ((struct intake *)context)->reading;
    VEC_ADD(reading->arena, &reading->items, value_copy(reading->arena, item));
}

static void keep_resident(void *context, const struct value *item)
{
    survey_add_resident(((struct intake *)context)->survey, item);
}

static void keep_pod(void *context, const struct value *item)
{
    survey_add_pod(((struct intake *)context)->survey, item);
}

static void keep_node(void *context, const struct value *item)
{
    fleet_add_node(&((struct intake *)context)->survey->fleet, item);
}

static void keep_csi_node(void *context, const struct value *item)
{
    fleet_add_csi_node(&((struct intake *)context)->survey->fleet, item);
}

static void keep_namespace(void *context, const struct value *item)
{
    fleet_add_namespace(&((struct intake *)context)->survey->fleet, item);
}

static void on_listed(void *context, struct listing *listing)
{
    struct reading *reading = ((struct intake *)context)->reading;
    reading->status = listing->status;
    reading->failure = listing->failure;
}

static void list_into(const struct gatherer *gatherer, struct reading *reading, struct query query,
                      item_callback *keep)
{
    struct intake *intake = NEW(reading->arena, struct intake);
    *intake = (struct intake){gatherer->survey, reading};
    reading->right = right_to(reading->arena, "list", query.resource);
    query.page_size = gatherer->options->page_size;
    list_start(reading->arena, gatherer->client, &query, keep, intake)->on_done = on_listed;
}

static void list_once(const struct gatherer *gatherer, struct query query, item_callback *keep)
{
    struct reading *reading =
        survey_open(gatherer->survey, subject_of(query.resource, query.namespace, NULL));
    if (reading)
        list_into(gatherer, reading, query, keep);
}

static bool report_no_node(struct run *run, const struct gatherer *gatherer, const char *name)
{
    struct reading all = {run->arena};
    list_into(gatherer, &all, (struct query){&NODES, .metadata_only = true}, keep_item);
    kube_wait(gatherer->client);
    struct strings names = {0};
    FOR_EACH (node, &all.items)
        VEC_ADD(run->arena, &names, text_or(value_text(*node, "metadata.name"), ""));
    const char *hint = name ? did_you_mean(run->arena, name, &names) : "";

    struct findings findings = {0};
    struct object_ref node = resource_ref(run->arena, &NODES, NULL, name);
    finding_add(run->arena, &findings, &NODE_NOT_FOUND, name ? node : (struct object_ref){0},
                "Nothing was changed: %s%s",
                name ? "this node is not found"
                     : text_format(run->arena, "no node matches '%s'", gatherer->options->selector),
                text_or(hint, "."))
        ->command = name ? "kubectl get nodes" : "kubectl get nodes --show-labels";
    report_add(&run->report, &findings);
    return false;
}

bool gather_nodes(struct run *run, struct client *client, struct objects *nodes)
{
    const struct drain_options *options = run->options;
    const struct gatherer gatherer = {client, options};
    if (!options->nodes.count) {
        struct reading selected = {run->arena};
        list_into(&gatherer, &selected,
                  (struct query){&NODES, .labels = options->selector, .skip = skip_nothing},
                  keep_item);
        kube_wait(client);
        *nodes = selected.items;
        if (selected.failure)
            return run_fail_request(run, selected.status, selected.failure, "list nodes");
        return nodes->count || report_no_node(run, &gatherer, NULL);
    }
    struct reading *readings = NEW_ARRAY(run->arena, struct reading, options->nodes.count);
    for (size_t i = 0; i < options->nodes.count; i++) {
        readings[i].arena = run->arena;
        get_into(client, &readings[i], &NODES, NULL, options->nodes.items[i]);
    }
    kube_wait(client);
    for (size_t i = 0; i < options->nodes.count; i++) {
        const char *name = options->nodes.items[i];
        if (readings[i].failure)
            return run_fail_request(run, readings[i].status, readings[i].failure,
                                    text_format(run->arena, "get node %s", name));
        if (readings[i].object)
            VEC_ADD(run->arena, nodes, readings[i].object);
        else
            report_no_node(run, &gatherer, name);
    }
    return nodes->count == options->nodes.count;
}

static int by_name(const void *a, const void *b)
{
    const struct pod *left = ((const struct resident *)a)->pod;
    const struct pod *right = ((const struct resident *)b)->pod;
    int order = text_compare(left->namespace, right->namespace);
    return order ? order : text_compare(left->name, right->name);
}

struct survey *gather_residents(struct run *run, struct client *client, const struct objects *nodes)
{
    struct arena *arena = run->arena;
    struct survey *survey = survey_new(arena, clock_wall());
    const struct gatherer gatherer = {client, run->options, survey};
    survey->nodes = *nodes;
    struct reading *readings = NEW_ARRAY(arena, struct reading, nodes->count);
    for (size_t i = 0; i < nodes->count; i++) {
        const char *name = text_or(value_text(nodes->items[i], "metadata.name"), "?");
        readings[i].arena = arena;
        list_into(&gatherer, &readings[i],
                  (struct query){&PODS, .fields = text_format(arena, "spec.nodeName=%s", name)},
                  keep_resident);
    }
    kube_wait(client);
    for (size_t i = 0; i < nodes->count; i++) {
        if (readings[i].failure) {
            run_fail_request(run, readings[i].status, readings[i].failure, "list the node's pods");
            return NULL;
        }
    }
    VEC_SORT(&survey->residents, by_name);
    return survey;
}

static const struct resource *usual_resource(const struct owner_ref *owner)
{
    FOR_EACH_IN (resource, usual_owners)
        if (owner_is(owner, (*resource)->kind, (*resource)->group))
            return *resource;
    return NULL;
}

static void get_owner(const struct gatherer *gatherer, const struct owner_ref *owner,
                      const char *namespace)
{
    struct reading *reading = survey_open(gatherer->survey, owner_subject(owner, namespace));
    const struct discovery *discovery = gatherer->discovery;
    if (!reading)
        return;
    const struct resource *resource = usual_resource(owner);
    if (!resource && discovery && !discovery->failure)
        resource = discovery_find_kind(discovery, owner->group, NULL, owner->kind);
    if (resource) {
        get_into(gatherer->client, reading, resource, namespace, owner->name);
    } else if (discovery && discovery->failure) {
        reading->status = discovery->status;
        reading->failure = discovery->failure;
    } else if (discovery_is_stale(discovery, owner->group)) {
        reading->status = 503;
        reading->failure = text_format(reading->arena, "the API %s is down", owner->group);
    }
}

static void discover_if_unusual(struct gatherer *gatherer, const struct owner_ref *owner)
{
    if (gatherer->discovery || usual_resource(owner))
        return;
    gatherer->discovery = discovery_start(gatherer->survey->arena, gatherer->client);
    kube_wait(gatherer->client);
}

void gather_owners(struct client *client, const struct plan *plan)
{
    struct gatherer gatherer = {client, plan->options, plan->survey};
    FOR_EACH (family, &plan->families)
        discover_if_unusual(&gatherer, (*family)->owner.ref);
    FOR_EACH (family, &plan->families)
        get_owner(&gatherer, (*family)->owner.ref, (*family)->ref.namespace);
    kube_wait(client);
}

static void read_what_pod_names(const struct gatherer *gatherer, const struct resident *resident)
{
    const struct pod *pod = resident->pod;
    struct survey *survey = gatherer->survey;
    FOR_EACH (owner, &pod->owners)
        get_owner(gatherer, owner, pod->namespace);
    struct strings claims = pod_claims(survey->arena, resident->object, true);
    FOR_EACH (claim, &claims)
        get_once(gatherer, &VOLUME_CLAIMS, pod->namespace, *claim);

    const struct resource *listed[] = {&DISRUPTION_BUDGETS, &RESOURCE_QUOTAS, &SERVICES,
                                       &NETWORK_POLICIES};
    for (size_t i = 0; i < (gatherer->options->surge ? COUNT_OF(listed) : 2); i++)
        list_once(gatherer, (struct query){listed[i], pod->namespace}, keep_item);
}

static void on_trial(void *context, const struct kube_reply *reply)
{
    struct reading *reading = context;
    on_object(reading, reply);
    reading->failure = text_copy(reading->arena, reply->message);
}

static void try_replacement(const struct gatherer *gatherer, const struct resident *resident)
{
    struct survey *survey = gatherer->survey;
    struct arena *scratch = arena_new();
    struct replacement replacement = replacement_for(scratch, survey, resident);
    struct reading *reading = survey_open(survey, trial_subject(replacement.origin));
    if (reading) {
        reading->right = "create on pods";
        struct kube_request request = {
            .method = "POST",
            .path = collection_path(scratch, &PODS, resident->pod->namespace, "?dryRun=All"),
            .body = replacement.pod,
            .skip = skip_managed,
            .keep_warnings = true,
        };
        kube_send(gatherer->client, &request, on_trial, reading);
    }
    arena_free(scratch);
}

static bool may_be_replaced(const struct gatherer *gatherer, const struct pod *pod)
{
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    return !gatherer->options->like_kubectl && pod->owners.count && pod->ready &&
           !pod->deleted_at && !owner_is(controller, "Node", "") &&
           owner_habit(controller) != HABIT_ON_EVERY_NODE &&
           selector_matches(&gatherer->options->pods, &pod->labels);
}

static void read_what_those_name(const struct gatherer *gatherer, const struct resident *resident)
{
    const struct pod *pod = resident->pod;
    struct survey *survey = gatherer->survey;
    struct owner deployment = survey_deployment(survey, pod);
    if (deployment.ref)
        get_once(gatherer, &DEPLOYMENTS, pod->namespace, deployment.ref->name);
    if (gatherer->options->like_kubectl)
        return;
    struct strings claims = pod_claims(survey->arena, resident->object, false);
    FOR_EACH (claim, &claims) {
        const char *volume = survey_volume_name(survey, pod->namespace, *claim);
        if (!volume)
            continue;
        get_once(gatherer, &VOLUMES, NULL, volume);
        list_once(gatherer, (struct query){&CSI_NODES}, keep_csi_node);
    }
    if (may_be_replaced(gatherer, pod))
        try_replacement(gatherer, resident);
}

static void read_webhook_services(const struct gatherer *gatherer, const struct resource *resource)
{
    const struct reading *configs = survey_get(gatherer->survey, subject_of(resource, NULL, NULL));
    FOR_EACH (config, &configs->items) {
        FOR_EACH_ITEM (hook, value_get(*config, "webhooks")) {
            const char *namespace = value_text(hook, "clientConfig.service.namespace");
            FOR_EACH (resident, &gatherer->survey->residents) {
                if (text_equal(resident->pod->namespace, namespace)) {
                    get_once(gatherer, &SERVICES, namespace,
                             value_text(hook, "clientConfig.service.name"));
                    break;
                }
            }
        }
    }
}

static void read_cluster_settings(const struct gatherer *gatherer)
{
    list_once(gatherer, (struct query){&NODES, .skip = skip_unscheduled}, keep_node);
    list_once(gatherer, (struct query){&NAMESPACES, .metadata_only = true}, keep_namespace);
    list_once(gatherer, (struct query){&MUTATING_WEBHOOKS}, keep_item);
    list_once(gatherer, (struct query){&VALIDATING_WEBHOOKS}, keep_item);
    get_once(gatherer, &CONFIG_MAPS, "kube-system", AUTOSCALER_STATUS);
}

static void read_all_pods(const struct gatherer *gatherer)
{
    if (survey_get(gatherer->survey, subject_of(&NODES, NULL, NULL))->failure)
        return;
    struct query query = {&PODS, .fields = "status.phase!=Succeeded,status.phase!=Failed",
                          .skip = skip_unscheduled};
    list_once(gatherer, query, keep_pod);
}

static void settle_fleet(struct survey *survey)
{
    const struct reading *nodes = survey_get(survey, subject_of(&NODES, NULL, NULL));
    const struct reading *pods = survey_get(survey, subject_of(&PODS, NULL, NULL));
    survey->fleet_failure = nodes->failure ? nodes : pods->failure ? pods : NULL;
    survey->fleet.autoscaled |=
        survey_get(survey, subject_of(&CONFIG_MAPS, "kube-system", AUTOSCALER_STATUS))->object !=
        NULL;
}

/* A plan may lack what was refused, but not what got no answer. */
static bool check_answers(struct run *run, const struct survey *survey)
{
    FOR_EACH (entry, &survey->readings) {
        const struct reading *reading = entry->value;
        enum admission_outcome outcome =
            admission_classify(run->arena, reading->status, reading->failure).outcome;
        if (outcome == ADMISSION_NO_ANSWER || reading->status == 401)
            return run_fail_request(run, reading->status, reading->failure, "plan the drain");
    }
    return true;
}

bool gather_surroundings(struct run *run, struct client *client, struct survey *survey)
{
    struct gatherer gatherer = {client, run->options, survey};
    bool forecasts = false;
    FOR_EACH (resident, &survey->residents) {
        forecasts |= may_be_replaced(&gatherer, resident->pod);
        FOR_EACH (owner, &resident->pod->owners)
            discover_if_unusual(&gatherer, owner);
    }
    if (forecasts)
        read_cluster_settings(&gatherer);
    FOR_EACH (resident, &survey->residents)
        read_what_pod_names(&gatherer, resident);
    kube_wait(client);

    read_all_pods(&gatherer);
    read_webhook_services(&gatherer, &MUTATING_WEBHOOKS);
    read_webhook_services(&gatherer, &VALIDATING_WEBHOOKS);
    FOR_EACH (resident, &survey->residents)
        read_what_those_name(&gatherer, resident);
    kube_wait(client);

    settle_fleet(survey);
    return check_answers(run, survey);
}
