#include "tests/unit/crdorphans/fixture.h"

static const struct resource WS = RESOURCE("x.io", "ws", "W", true);
static const struct resource CONTROLLERS =
    RESOURCE("", "replicationcontrollers", "ReplicationController", true);
static const struct resource KUSTOMIZATIONS =
    RESOURCE("kustomize.toolkit.fluxcd.io", "kustomizations", "Kustomization", true);
static const struct resource HELM_RELEASES =
    RESOURCE(FLUX_HELM_GROUP, "helmreleases", FLUX_HELM_KIND, true);
static const struct resource APPLICATIONS =
    RESOURCE("argoproj.io", "applications", "Application", true);
static const struct resource *const types[] = {
    &CRDS,
    &WS,
    &NAMESPACES,
    &CONFIG_MAPS,
    &SECRETS,
    &STATEFUL_SETS,
    &PODS,
    &VOLUME_CLAIMS,
    &VOLUMES,
    &CLUSTER_ROLES,
    &DEPLOYMENTS,
    &REPLICA_SETS,
    &DAEMON_SETS,
    &JOBS,
    &CRON_JOBS,
    &CONTROLLERS,
    &CLUSTER_ROLE_BINDINGS,
    &SERVICES,
    &ENDPOINT_SLICES,
    &API_SERVICES,
    &MUTATING_WEBHOOKS,
    &VALIDATING_WEBHOOKS,
    &KUSTOMIZATIONS,
    &HELM_RELEASES,
    &APPLICATIONS,
};

static const char *api_version_of(const char *kind)
{
    FOR_EACH_IN (type, types)
        if (text_equal((*type)->kind, kind))
            return resource_api_version(scratch(), *type);
    return "gone.io/v1";
}

static void fill_metadata(const struct resource *type, struct value *item)
{
    struct arena *arena = scratch();
    struct value *metadata = value_ensure(arena, item, "metadata");
    value_put_text(arena, metadata, "name", text_after(item->key, "/"));
    value_put_text(arena, metadata, "uid", text_after(item->key, "/"));
    if (type->namespaced && !value_get(metadata, "namespace"))
        value_put_text(arena, metadata, "namespace", "ns");
    if (value_get(metadata, "ownerReferences"))
        return;
    struct value *references = value_put(arena, metadata, "ownerReferences", VALUE_ARRAY);
    FOR_EACH_ITEM (owner, value_get(item, "owners")) {
        struct value *reference = value_put(arena, references, NULL, VALUE_OBJECT);
        const char *kind = text_before(arena, owner->text, "/");
        value_put_text(arena, reference, "apiVersion", api_version_of(kind));
        value_put_text(arena, reference, "kind", kind);
        value_put_text(arena, reference, "name", text_after(owner->text, "/"));
        value_put_text(arena, reference, "uid", text_after(owner->text, "/"));
    }
}

struct values objects_in(const char *yaml, const struct resource *type)
{
    struct value *items =
        from_yaml(text_format(scratch(), "{CustomResourceDefinition/ws.x.io: {}, %s}", yaml));
    struct values objects = {0};
    FOR_EACH_MEMBER (item, items) {
        if (text_equal(text_before(scratch(), item->key, "/"), type->kind)) {
            fill_metadata(type, item);
            VEC_ADD(scratch(), &objects, item);
        }
    }
    return objects;
}

struct owner_graph *owner_graph_of(const char *yaml)
{
    struct owner_graph *graph = NEW(scratch(), struct owner_graph);
    graph->arena = scratch();
    FOR_EACH_IN (type, types) {
        struct kind *kind = owner_graph_add_kind(graph, *type);
        kind->listed = true;
        struct values objects = objects_in(yaml, *type);
        FOR_EACH (object, &objects)
            owner_graph_add(graph, kind, *object);
    }
    owner_graph_link(graph);
    return graph;
}

struct crd_list *crd_list_in(const char *yaml)
{
    struct discovery *discovery = NEW(scratch(), struct discovery);
    discovery->arena = scratch();
    struct crd_list *crd_list = NEW(scratch(), struct crd_list);
    *crd_list = (struct crd_list){.arena = scratch(), .discovery = discovery};
    struct values crds = objects_in(yaml, &CRDS);
    FOR_EACH (crd, &crds) {
        if (!value_at(*crd, "spec.names"))
            value_put_text(scratch(), value_ensure(scratch(), *crd, "spec.names"), "kind", WS.kind);
        crd_list_add(crd_list, *crd);
        discovery_add(discovery, &(*VEC_LAST(&crd_list->all))->crd.resource);
    }
    return crd_list;
}

struct release_crds release_crds_in(const char *status, const char *manifest)
{
    struct helm_revision *revision = NEW(scratch(), struct helm_revision);
    *revision = (struct helm_revision){
        .name = "op",
        .namespace = "ns",
        .number = 4,
        .status = status,
        .storage = &SECRETS,
        .storage_name = "record",
    };
    struct release_crds release_crds = {0};
    struct documents objects = documents_of(manifest);
    release_crds_add(scratch(), &release_crds, revision, &objects);
    return release_crds;
}

struct guard guard_over(const char *crds)
{
    struct guard guard = {.is_supported = true};
    struct strings names = strings_split(scratch(), crds, ',');
    if (names.count) {
        guard.policy = guard_new_policy(scratch(), &guard, &names);
        guard.binding = guard_new_binding(scratch(), &guard);
    }
    struct error err = {""};
    cr_assert(guard_parse(scratch(), &guard, &err), "%s", err.message);
    return guard;
}

void expect_findings_are(const char *row, const struct findings *findings, const char *codes,
                         const char *words)
{
    struct strings got = {0};
    struct buf text = buf_new(scratch());
    FOR_EACH (finding, findings) {
        VEC_ADD(
            scratch(), &got,
            text_format(scratch(), "%s:%s", finding->type->code, severity_name(finding->severity)));
        buf_format(&text, "%s\n%s\n%s\n%s\n", finding->message, joined(finding->details),
                   text_or(finding->advice, ""), text_or(finding->command, ""));
        if (finding->accept.command)
            buf_format(&text, "accept: %s\n", finding->accept.command);
    }
    expect_text(row, strings_join(scratch(), &got, " "), codes);
    if (words)
        expect_part(row, buf_text(&text), words);
}

struct documents documents_of(const char *yaml)
{
    struct documents documents = {0};
    struct error err = {""};
    const struct source *source = source_decode(scratch(), "f", yaml, strlen(yaml), &err);
    cr_assert(source, "%s", err.message);
    cr_assert(manifests_parse(scratch(), source, NULL, &documents, &err), "%s", err.message);
    return documents;
}

const char *fates_of(struct cascade *cascade)
{
    struct strings fates = {0};
    cascade_run(cascade);
    FOR_EACH (entry, &cascade->by_uid)
        VEC_ADD(scratch(), &fates,
                text_format(scratch(), "%s=%s", entry->key,
                            fate_name(cascade_fate(cascade, entry->key))));
    strings_sort(&fates);
    return strings_join(scratch(), &fates, " ");
}
