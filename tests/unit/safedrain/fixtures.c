#include "tests/unit/safedrain/fixtures.h"

#include "cmd/safedrain/judge/replicas.h"
#include "cmd/safedrain/model/capacity.h"
#include "cmd/safedrain/model/dependencies.h"
#include "cmd/safedrain/model/replacement.h"
#include "cmd/safedrain/model/scale.h"
#include "common/model/operator.h"

struct value *parse(const char *yaml)
{
    struct cursor cursor = cursor_over("fixture", yaml, strlen(yaml));
    struct error err = {""};
    uint32_t next_line;
    struct value *value =
        yaml_read(scratch(), &cursor, &(struct read_options){0}, &next_line, &err);
    cr_assert(value, "%s in %s", err.message, yaml);
    return value;
}

struct strings allowing(const char *codes)
{
    return strings_split(scratch(), codes, ',');
}

static struct read_result *result_for(struct cluster_state *state, struct read_key key)
{
    snapshot_open(&state->snapshot, key);
    return (struct read_result *)snapshot_find(&state->snapshot, key);
}

static void add_to_list(struct cluster_state *state, struct read_key key, struct value *object)
{
    key.name = NULL;
    struct read_result *list = result_for(state, key);
    VEC_ADD(scratch(), &list->items, object);
}

/* Its plural is its kind in lower case, with an "s". */
static const struct resource *type_of(struct read_key key)
{
    struct resource *type = NEW(scratch(), struct resource);
    type->group = key.group;
    type->kind = key.kind;
    type->plural = text_format(scratch(), "%ss", text_lower(scratch(), key.kind));
    return type;
}

/* It can be found by its name, and in the lists of its kind. Its `scale` is the subresource. */
static void add_to_snapshot(struct cluster_state *state, struct value *object)
{
    struct read_key key = {
        .group = api_version_group(scratch(), value_text(object, "apiVersion")),
        .kind = value_text(object, "kind"),
        .namespace = value_text(object, "metadata.namespace"),
        .name = value_text(object, "metadata.name"),
    };
    struct read_result *single = result_for(state, key);
    single->object = object;
    single->permission.resource = type_of(key);
    struct owner_ref as_owner = {.group = key.group, .kind = key.kind, .name = key.name};
    struct read_result *scale = result_for(state, scale_key(&as_owner, key.namespace));
    scale->object = value_get(object, "scale");
    add_to_list(state, key, object);
    if (key.namespace) {
        key.namespace = NULL;
        add_to_list(state, key, object);
    }
}

static void add_object(struct cluster_state *state, struct value *object)
{
    const char *kind = value_text(object, "kind");
    if (text_equal(kind, "Node")) {
        if (text_starts_with(value_text(object, "metadata.name"), "a"))
            VEC_ADD(scratch(), &state->nodes, object);
        cluster_state_add_node(state, object);
    } else if (text_equal(kind, "CSINode")) {
        cluster_nodes_add_csi_node(&state->cluster, object);
    } else if (text_equal(kind, "Pod") && !value_get(object, "apiVersion")) {
        cluster_state_add_pod(state, object);
        cluster_state_add_other_pod(state, object);
        if (text_starts_with(value_text(object, "spec.nodeName"), "a"))
            cluster_state_add_node_pod(state, object);
    } else if (!TEXT_IS(kind, "DryRun", "Forbidden")) {
        add_to_snapshot(state, object);
    }
}

static void forbid(struct read_result *result, const char *verb, const struct resource *type)
{
    *result = (struct read_result){
        .permission = {.verb = verb, .resource = type},
        .status = 403,
        .failure = "it is forbidden: User \"u\" cannot get resource \"r\" in API group \"\"",
    };
}

static void add_dependencies(struct cluster_state *state, const struct node_pod *node_pod,
                             const struct value *objects)
{
    struct dependencies needed = dependencies_of(scratch(), state, node_pod->pod, node_pod->object);
    FOR_EACH (dependency, &needed) {
        const struct resource *type = dependency->resource;
        const struct value *object =
            snapshot_get(&state->snapshot, type, "ns", dependency->name)->object;
        struct read_result *result = result_for(state, dependency_key(dependency));
        if (value_find(objects, "of", type->kind))
            forbid(result, "get", type);
        else if (object && dependency->key)
            result->object = dependency_summary(scratch(), object);
    }
}

static void add_cluster_list(struct cluster_state *state, const struct resource *type,
                             const struct value *objects)
{
    struct read_result *result = result_for(state, read_key_of(&(struct query){.resource = type}));
    if (value_find(objects, "of", type->kind))
        forbid(result, "list", type);
}

/* `dry_run` may be NULL. */
static void add_reads_for(struct cluster_state *state, const struct node_pod *node_pod,
                          const struct value *dry_run)
{
    FOR_EACH (owner, &node_pod->pod->owners)
        result_for(state, owner_key(owner, "ns"));
    struct replacement replacement =
        replacement_for(scratch(), state, node_pod->pod, node_pod->object);
    struct read_result *result = result_for(state, dry_run_key(replacement.origin));
    result->permission = (struct access){.verb = "create", .resource = &PODS};
    result->status = (int)value_int(dry_run, "status", 0);
    result->failure = value_text(dry_run, "message");
}

/* Answers all that would be read for the state's node_pods. */
static void add_reads(struct cluster_state *state, const struct value *objects)
{
    const struct resource *lists[] = {&DISRUPTION_BUDGETS, &SERVICES, &NETWORK_POLICIES};
    FOR_EACH_IN (list, lists)
        result_for(state, read_key_of(&(struct query){.resource = *list, .namespace = "ns"}));
    add_cluster_list(state, &CSI_NODES, objects);
    FOR_EACH_IN (type, rbac_resources)
        add_cluster_list(state, *type, objects);
    FOR_EACH_IN (type, workload_resources)
        add_cluster_list(state, *type, objects);
    FOR_EACH (node_pod, &state->node_pods) {
        add_reads_for(state, node_pod, value_find(objects, "kind", "DryRun"));
        add_dependencies(state, node_pod, objects);
    }
    if (has_autoscaler_status(&state->snapshot))
        state->cluster.autoscaled = true;
}

struct drain_plan *plan_of(const char *yaml, const struct drain_config *config)
{
    struct drain_config *own = NEW(scratch(), struct drain_config);
    if (config)
        *own = *config;
    own->command = "kubectl safedrain a";
    struct cluster_state *state = cluster_state_new(scratch(), 1000 * DAY);
    const struct value *objects = parse(yaml);
    FOR_EACH_ITEM (object, objects)
        add_object(state, object);
    add_reads(state, objects);
    return plan_drain(scratch(), own, state);
}

struct survey *survey_of(const char *yaml)
{
    struct survey *survey = survey_new(1000 * DAY);
    const struct value *objects = parse(yaml);
    FOR_EACH_ITEM (object, objects) {
        const char *kind = value_text(object, "kind");
        if (text_equal(kind, "Node"))
            survey_add_node(survey, object, true);
        else if (text_equal(kind, "Pod"))
            survey_add_pod(survey, object);
        else
            add_object(survey->state, object);
    }
    FOR_EACH (node, &survey->nodes)
        survey_unpack(survey, *node, DISTINCT_PODS);
    add_reads(survey->state, objects);
    survey_put_away(survey);
    return survey;
}

struct drain_progress *progress_of(const char *yaml, const struct drain_config *config)
{
    return drain_progress_new(plan_of(yaml, config));
}

void look(struct drain_progress *progress, const char *cluster, millis now)
{
    struct pods pods = {0};
    FOR_EACH_ITEM (object, parse(cluster))
        if (text_equal(value_text(object, "kind"), "Pod"))
            VEC_ADD(scratch(), &pods, pod_from(scratch(), object));
    replicas_update(progress, &pods, now);
    FOR_EACH (workload, &progress->workloads)
        replicas_match(progress, *workload, now);
}

const char *first_wave(struct drain_progress *progress, millis now)
{
    struct strings names = {0};
    FOR_EACH (workload, &progress->workloads) {
        FOR_EACH (pod, &(*workload)->pods) {
            if ((*pod)->stage == STAGE_WAITING &&
                pacing_before_eviction(progress, *pod, now) == WAIT_NONE) {
                (*pod)->stage = STAGE_EVICTING;
                VEC_ADD(scratch(), &names, (*pod)->plan->pod->name);
            }
        }
    }
    return strings_join(scratch(), &names, " ");
}

const char *verdicts_of(const struct drain_plan *plan)
{
    struct buf text = buf_new(scratch());
    FOR_EACH (finding, &plan->findings) {
        if (finding->severity == SEVERITY_NOTE)
            continue;
        buf_separate(&text, "; ");
        buf_format(&text, "%s %s %s", severity_name(finding->severity), finding->type->code,
                   text_or(finding->object.name, "-"));
    }
    return buf_text(&text);
}

const char *messages_of(const struct drain_plan *plan)
{
    struct buf text = buf_new(scratch());
    FOR_EACH (finding, &plan->findings) {
        buf_format(&text, "%s %s %s fix: %s\n", finding->message, joined(finding->details),
                   text_or(finding->advice, ""), text_or(finding->command, ""));
        if (finding->accept.command)
            buf_format(&text, "accept that %s: %s\n", finding->accept.damage,
                       finding->accept.command);
    }
    return buf_text(&text);
}

void expect_plan(const struct plan_case *row, const struct drain_config *config)
{
    const struct drain_plan *plan = plan_of(row->cluster, config);
    expect_text(row->name, verdicts_of(plan), row->verdicts);
    if (!row->words)
        return;
    struct strings words = strings_split(scratch(), row->words, '|');
    FOR_EACH (word, &words)
        expect_part(row->name, messages_of(plan), *word);
}
