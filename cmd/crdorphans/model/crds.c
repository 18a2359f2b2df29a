#include "cmd/crdorphans/model/crds.h"

#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"
#include "common/base/suggest.h"

enum {
    /* One CRD can be a megabyte. */
    SPECS_PAGE = 50
};

static void catalogue_add(void *context, const struct value *crd)
{
    struct catalogue *catalogue = context;
    struct arena *arena = catalogue->arena;
    struct definition *definition = NEW(arena, struct definition);
    definition->crd = crd_from(arena, crd);
    definition->crd.resource.group = text_or(text_after(definition->crd.name, "."), "");
    definition->crd.resource.plural = text_before(arena, definition->crd.name, ".");
    definition->installers = installers_of(arena, crd);
    definition->object = value_new(arena, VALUE_OBJECT);
    struct value *metadata = value_ensure(arena, definition->object, "metadata");
    value_put_copy(arena, metadata, "labels", value_at(crd, "metadata.labels"));
    value_put_copy(arena, metadata, "annotations", value_at(crd, "metadata.annotations"));
    VEC_ADD(arena, &catalogue->all, definition);
    map_set(arena, &catalogue->by_name, definition->crd.name, definition);
}

struct catalogue *catalogue_start(struct cluster *cluster, bool with_specs)
{
    static const char *const skip[] = {
        SKIP_SCHEMAS, "annotations.kubectl.kubernetes.io/last-applied-configuration", NULL};
    struct catalogue *catalogue = NEW(cluster->arena, struct catalogue);
    catalogue->arena = cluster->arena;
    struct query query = {&CRDS, .metadata_only = !with_specs, .skip = skip,
                          .page_size = with_specs ? SPECS_PAGE : 0};
    catalogue->listing =
        list_start(cluster->arena, cluster->client, &query, catalogue_add, catalogue);
    return catalogue;
}

bool catalogue_await(struct cluster *cluster, const struct catalogue *catalogue)
{
    const struct listing *listing = catalogue->listing;
    kube_wait(cluster->client);
    return !listing->failure ||
           run_fail_request(cluster->run, listing->status, listing->failure, "list the CRDs");
}

struct catalogue *catalogue_load(struct cluster *cluster)
{
    struct catalogue *catalogue = catalogue_start(cluster, false);
    return catalogue_await(cluster, catalogue) ? catalogue : NULL;
}

static void add_application(void *context, const struct value *application)
{
    struct catalogue *catalogue = context;
    FOR_EACH_ITEM (resource, value_at(application, "status.resources")) {
        struct definition *definition = map_get(&catalogue->by_name, value_text(resource, "name"));
        if (definition && text_equal(value_text(resource, "kind"), CRDS.kind))
            VEC_ADD(catalogue->arena, &definition->installers,
                    installer_of_application(catalogue->arena, application));
    }
}

const struct listing *catalogue_ask_argo(struct cluster *cluster, struct catalogue *catalogue)
{
    struct query query = {
        discovery_find_kind(cluster->discovery, "argoproj.io", NULL, "Application")};
    if (!query.resource)
        return NULL;
    const struct listing *listing =
        list_start(cluster->arena, cluster->client, &query, add_application, catalogue);
    kube_wait(cluster->client);
    return listing;
}

struct definition *catalogue_find(const struct catalogue *catalogue,
                                  const struct discovery *discovery, const char *typed,
                                  bool *ambiguous, struct error *err)
{
    struct arena *arena = catalogue->arena;
    if (text_starts_with(typed, "crd/") || text_starts_with(typed, "crds/") ||
        (text_starts_with(typed, "customresourcedefinition") && text_contains(typed, "/")))
        typed = text_after(typed, "/");
    *ambiguous = false;
    if (map_has(&catalogue->by_name, typed))
        return map_get(&catalogue->by_name, typed);

    struct strings matches = {0}, names = {0};
    FOR_EACH (resource, &discovery->resources) {
        bool has_version;
        if (resource_is_named(*resource, typed, &has_version) &&
            map_has(&catalogue->by_name, resource_name(arena, *resource)))
            strings_add_once(arena, &matches, resource_name(arena, *resource));
    }
    if (matches.count == 1)
        return map_get(&catalogue->by_name, matches.items[0]);
    FOR_EACH (entry, &catalogue->by_name)
        VEC_ADD(arena, &names,
                text_contains(typed, ".") ? entry->key : text_before(arena, entry->key, "."));
    *ambiguous = matches.count > 1;
    if (*ambiguous)
        error_format(err, "'%s' can mean %s; give the full name", typed,
                     strings_join(arena, &matches, " or "));
    else
        error_format(err, "there is no CRD '%s'%s", typed, did_you_mean(arena, typed, &names));
    return NULL;
}

bool catalogue_choose(struct cluster *cluster, const struct catalogue *catalogue,
                      struct definitions *chosen)
{
    FOR_EACH (typed, &cluster->run->arguments) {
        struct error err;
        bool ambiguous;
        struct definition *definition =
            catalogue_find(catalogue, cluster->discovery, *typed, &ambiguous, &err);
        if (!definition)
            return run_fail(cluster->run, &USAGE, "%s", err.message);
        definitions_add_once(cluster->arena, chosen, definition);
    }
    return true;
}

void definitions_add_once(struct arena *arena, struct definitions *definitions,
                          struct definition *definition)
{
    FOR_EACH (other, definitions)
        if (*other == definition)
            return;
    VEC_ADD(arena, definitions, definition);
}

struct object_ref crd_ref(struct arena *arena, const char *name)
{
    return resource_ref(arena, &CRDS, NULL, name);
}

const char *definition_release(struct arena *arena, const struct definition *definition)
{
    const char *name = object_annotation(definition->object, RELEASE_NAME_ANNOTATION);
    const char *namespace = object_annotation(definition->object, RELEASE_NAMESPACE_ANNOTATION);
    return name ? object_key(arena, namespace, name) : NULL;
}

void rescue_mark_judge(struct arena *arena, const char *crd, const char *mark,
                       struct findings *findings)
{
    const char *backup = text_after(mark, " ");
    if (!backup)
        return;
    struct finding *finding =
        finding_add(arena, findings, &RESCUE_UNFINISHED, crd_ref(arena, crd),
                    "A rescue of this CRD has not ended, and only its backup knows who owned what. "
                    "Keep the operator stopped.");
    finding->advice =
        "Unless it still runs, finish it where the backup is. If that is lost, pass --allow "
        "rescue-unfinished.";
    finding->command = shell_command(arena, "kubectl crdorphans rescue --resume %s", backup);
}
