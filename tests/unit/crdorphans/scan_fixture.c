#include "tests/unit/crdorphans/scan_fixture.h"

#include "common/model/webhook_health.h"

struct read_result *scan_read(struct scan *scan, struct query query)
{
    snapshot_open(&scan->snapshot, read_key_of(&query));
    struct read_result *read =
        (struct read_result *)snapshot_find(&scan->snapshot, read_key_of(&query));
    read->permission.resource = query.resource;
    return read;
}

static void add_list(struct scan *scan, const char *yaml, struct query query)
{
    struct read_result *read = scan_read(scan, query);
    read->items = objects_in(yaml, query.resource);
    if (query.name && read->items.count)
        read->object = read->items.items[0];
}

/* Every webhook's Service is ns/hook. */
static void fill_snapshot(struct scan *scan, const char *yaml)
{
    static const struct resource *const types[] = {&MUTATING_WEBHOOKS, &VALIDATING_WEBHOOKS,
                                                   &API_SERVICES, &NAMESPACES};
    FOR_EACH_IN (type, types)
        add_list(scan, yaml, (struct query){.resource = *type});
    struct webhook_address address = {.namespace = "ns", .service = "hook"};
    add_list(scan, yaml, webhook_service_query(&address));
    add_list(scan, yaml, webhook_slices_query(scratch(), &address));
}

static struct operator_index *operators_in(const char *yaml)
{
    static const struct resource *const types[] = {&CLUSTER_ROLES, &CLUSTER_ROLE_BINDINGS,
                                                   &DEPLOYMENTS, &DAEMON_SETS, &PODS};
    struct operator_index *index = NEW(scratch(), struct operator_index);
    *index = (struct operator_index){.arena = scratch(), .is_whole = true};
    FOR_EACH_IN (type, types) {
        struct values objects = objects_in(yaml, *type);
        FOR_EACH (object, &objects)
            operator_index_add(index, *type, *object);
    }
    return index;
}

static struct value *read_again(const char *yaml, const struct object *object)
{
    struct values objects = objects_in(yaml, &object->kind->resource);
    FOR_EACH (item, &objects)
        if (text_equal(value_text(*item, "metadata.name"), object->name))
            return *item;
    return NULL;
}

struct scan *scan_of(const char *yaml)
{
    struct scan *scan = NEW(scratch(), struct scan);
    const struct crd_list *crd_list = crd_list_in(yaml);
    *scan = (struct scan){
        .arena = scratch(),
        .crd_list = crd_list,
        .crds = crd_list->all,
        .graph = owner_graph_of(yaml),
        .now = value_time(from_yaml(DELETED_AT_NOON), "deletionTimestamp") + MINUTE,
        .operators = operators_in(yaml),
        .operators_of_unused = operators_in(yaml),
        .snapshot = {.arena = scratch()},
    };
    scan->samples = scan_pick_samples(scan);
    FOR_EACH (sample, &scan->samples)
        sample->read.object = read_again(yaml, sample->held);
    scan->broken_references = scan_find_broken_references(scan);
    FOR_EACH (reference, &scan->broken_references)
        reference->object_read.object = read_again(yaml, reference->object);
    fill_snapshot(scan, yaml);
    return scan;
}

void expect_scan(const char *row, const struct scan *scan, scan_check *check, const char *codes,
                 const char *words)
{
    struct findings findings = {0};
    check(scan, &findings);
    expect_findings_are(row, &findings, codes, words);
}
