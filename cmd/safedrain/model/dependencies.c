#include "cmd/safedrain/model/dependencies.h"

#include "cmd/safedrain/model/conventions.h"
#include "cmd/safedrain/model/replacement.h"

enum place {
    IN_ENV,
    IN_ENV_FROM,
    IN_VOLUME,
    IN_PROJECTION
};

/* Each may have `optional`, and either a `key` or `items` with keys. */
static const struct reference {
    enum place place;
    const char *path, *name_field;
    const struct resource *resource;
} references[] = {
    {IN_ENV, "valueFrom.configMapKeyRef", "name", &CONFIG_MAPS},
    {IN_ENV, "valueFrom.secretKeyRef", "name", &SECRETS},
    {IN_ENV_FROM, "configMapRef", "name", &CONFIG_MAPS},
    {IN_ENV_FROM, "secretRef", "name", &SECRETS},
    {IN_VOLUME, "configMap", "name", &CONFIG_MAPS},
    {IN_VOLUME, "secret", "secretName", &SECRETS},
    {IN_VOLUME, "csi.nodePublishSecretRef", "name", &SECRETS},
    {IN_VOLUME, "azureFile", "secretName", &SECRETS},
    {IN_VOLUME, "flexVolume.secretRef", "name", &SECRETS},
    {IN_VOLUME, "iscsi.secretRef", "name", &SECRETS},
    {IN_PROJECTION, "configMap", "name", &CONFIG_MAPS},
    {IN_PROJECTION, "secret", "name", &SECRETS},
};

static const char *const container_lists[] = {"spec.initContainers", "spec.containers"};

struct search {
    struct arena *arena;
    const char *namespace;
    struct dependencies found;
};

static void add_reference(struct search *search, const struct reference *reference,
                          const struct value *source)
{
    struct dependency dependency = {
        .resource = reference->resource,
        .namespace = search->namespace,
        .name = value_text(source, reference->name_field),
        .key = value_text(source, "key"),
    };
    if (text_is_empty(dependency.name) || value_is_true(source, "optional"))
        return;
    const struct value *items = value_get(source, "items");
    if (!value_count(items))
        VEC_ADD(search->arena, &search->found, dependency);
    FOR_EACH_ITEM (item, items) {
        dependency.key = value_text(item, "key");
        VEC_ADD(search->arena, &search->found, dependency);
    }
}

static void add_from(struct search *search, enum place place, const struct value *entry)
{
    FOR_EACH_IN (reference, references)
        if (reference->place == place)
            add_reference(search, reference, value_at(entry, reference->path));
}

static void add_environment(struct search *search, const struct value *container)
{
    FOR_EACH_ITEM (entry, value_get(container, "env"))
        add_from(search, IN_ENV, entry);
    FOR_EACH_ITEM (entry, value_get(container, "envFrom"))
        add_from(search, IN_ENV_FROM, entry);
}

static bool mounts(const struct value *pod, const char *volume)
{
    FOR_EACH_IN (list, container_lists)
        FOR_EACH_ITEM (container, value_at(pod, *list))
            if (value_find(value_get(container, "volumeMounts"), "name", volume))
                return true;
    return false;
}

static void add_mounted(struct search *search, const struct value *volume)
{
    add_from(search, IN_VOLUME, volume);
    FOR_EACH_ITEM (source, value_at(volume, "projected.sources"))
        add_from(search, IN_PROJECTION, source);
}

static void add_claim(struct search *search, const struct value *volume, bool is_recreated)
{
    struct dependency claim = {
        .resource = &VOLUME_CLAIMS,
        .namespace = search->namespace,
        .name = value_text(volume, "persistentVolumeClaim.claimName"),
        .is_recreated = is_recreated,
    };
    if (claim.name)
        VEC_ADD(search->arena, &search->found, claim);
}

struct dependencies dependencies_of(struct arena *arena, const struct cluster_state *state,
                                    const struct pod *old, const struct value *object)
{
    const struct value *owner = replacement_template_owner(state, old);
    const struct value *pod = owner ? value_at(owner, "spec.template") : object;
    const struct value *own_claims = value_at(owner, "spec.volumeClaimTemplates");
    struct search search = {.arena = arena, .namespace = old->namespace};
    search.found.are_guessed = !owner;

    FOR_EACH_IN (list, container_lists)
        FOR_EACH_ITEM (container, value_at(pod, *list))
            add_environment(&search, container);
    FOR_EACH_ITEM (volume, value_at(pod, "spec.volumes")) {
        const char *name = value_text(volume, "name");
        if (text_starts_with(name, TOKEN_VOLUME_PREFIX) ||
            value_find(own_claims, "metadata.name", name))
            continue;
        /* The scheduler needs every claim, but the kubelet only the volumes that are mounted. */
        add_claim(&search, volume, false);
        if (mounts(pod, name) || mounts(object, name))
            add_mounted(&search, volume);
    }
    FOR_EACH_ITEM (volume, value_at(object, "spec.volumes"))
        if (value_find(own_claims, "metadata.name", value_text(volume, "name")))
            add_claim(&search, volume, true);
    return search.found;
}

struct read_key dependency_key(const struct dependency *dependency)
{
    struct query query = {
        .resource = dependency->resource,
        .namespace = dependency->namespace,
        .name = dependency->name,
        /* Only a read for a key fetches the data, so it is kept apart from the others. */
        .labels = dependency->key ? "keys" : NULL,
    };
    return read_key_of(&query);
}

struct value *dependency_summary(struct arena *arena, const struct value *object)
{
    static const char *const fields[] = {"data", "binaryData"};
    struct value *summary = value_new(arena, VALUE_OBJECT);
    struct value *keys = value_put(arena, summary, "keys", VALUE_ARRAY);
    FOR_EACH_IN (field, fields)
        FOR_EACH_MEMBER (entry, value_get(object, *field))
            value_put_text(arena, keys, NULL, entry->key);
    return summary;
}

bool dependency_has_key(const struct value *summary, const char *key)
{
    return value_has_string(value_get(summary, "keys"), key);
}
