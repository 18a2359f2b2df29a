#include "tests/unit/safedrain/fixtures.h"

#include "cmd/safedrain/model/replacement.h"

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

/* It can be found by its name, and in the list of its kind. */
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
    key.name = NULL;
    struct read_result *list = result_for(state, key);
    VEC_ADD(scratch(), &list->items, object);
}

static void add_object(struct cluster_state *state, struct value *object)
{
    const char *kind = value_text(object, "kind");
    if (text_equal(kind, "Node")) {
        cluster_nodes_add_node(&state->cluster, object);
        if (text_equal(value_text(object, "metadata.name"), "a"))
            VEC_ADD(scratch(), &state->nodes, object);
    } else if (text_equal(kind, "CSINode")) {
        cluster_nodes_add_csi_node(&state->cluster, object);
    } else if (text_equal(kind, "Pod")) {
        cluster_state_add_pod(state, object);
        if (text_equal(value_text(object, "spec.nodeName"), "a"))
            cluster_state_add_node_pod(state, object);
    } else if (!text_equal(kind, "DryRun")) {
        add_to_snapshot(state, object);
    }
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

    const struct resource *lists[] = {&DISRUPTION_BUDGETS, &SERVICES, &NETWORK_POLICIES};
    FOR_EACH_IN (list, lists)
        result_for(state, read_key_of(&(struct query){.resource = *list, .namespace = "ns"}));
    result_for(state, read_key_of(&(struct query){.resource = &CSI_NODES}));
    FOR_EACH (node_pod, &state->node_pods)
        add_reads_for(state, node_pod, value_find(objects, "kind", "DryRun"));
    return plan_drain(scratch(), own, state);
}

struct drain_progress *progress_of(const char *yaml, const struct drain_config *config)
{
    return drain_progress_new(plan_of(yaml, config));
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
    FOR_EACH (finding, &plan->findings)
        buf_format(&text, "%s %s %s %s\n", finding->message, joined(finding->details),
                   text_or(finding->advice, ""), text_or(finding->command, ""));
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
