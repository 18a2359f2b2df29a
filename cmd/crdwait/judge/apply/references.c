#include "cmd/crdwait/judge/apply/references.h"

#include "common/model/pod_template.h"

/* Custom resources for which a controller writes a Secret. docs/reference/apply.md lists them. */
static const struct {
    const char *kind, *secret_name;
} secret_makers[] = {
    {"Certificate", "spec.secretName"},
    {"ExternalSecret", "spec.target.name"},
    {"SealedSecret", "spec.template.metadata.name"},
    {"VaultStaticSecret", "spec.destination.name"},
    {"VaultPKISecret", "spec.destination.name"},
};

/* The keys, anywhere in a pod, under which it names what it uses. */
static const struct pod_use {
    const char *key, *kind, *name;
} pod_uses[] = {
    {"secret", "Secret", "secretName"},
    {"secret", "Secret", "name"},
    {"secretRef", "Secret", "name"},
    {"secretKeyRef", "Secret", "name"},
    {"imagePullSecrets", "Secret", "name"},
    {"configMap", "ConfigMap", "name"},
    {"configMapRef", "ConfigMap", "name"},
    {"configMapKeyRef", "ConfigMap", "name"},
    {"persistentVolumeClaim", "PersistentVolumeClaim", "claimName"},
};

static void prefer(struct references *references, struct step *step, struct step *other,
                   const char *why)
{
    graph_prefer(references->graph, step, (struct need){.step = other, .why = why});
}

static void prefer_built_in(struct references *references, struct step *step, const char *kind,
                            const char *name)
{
    prefer(references, step, bundle_find(references->bundle, kind, step->ref.namespace, name),
           "uses");
}

static void index_maker(struct references *references, struct step *step)
{
    struct arena *arena = references->judge->arena;
    FOR_EACH_IN (row, secret_makers) {
        if (!step->is_custom || !text_equal(row->kind, step->ref.kind))
            continue;
        const char *name =
            text_or(value_text(step->document->object, row->secret_name), step->ref.name);
        const char *namespace = text_or(step->ref.namespace, references->bundle->namespace);
        map_set(arena, &references->makers, object_key(arena, namespace, name), step);
    }
}

static void index_binding(struct references *references, struct step *step)
{
    struct arena *arena = references->judge->arena;
    if (!step_is(step, &ROLE_BINDINGS) && !step_is(step, &CLUSTER_ROLE_BINDINGS))
        return;
    struct role_binding binding =
        role_binding_from(arena, step->document->object, step->ref.namespace);
    FOR_EACH (account, &binding.accounts) {
        const char *key = object_key(arena, account->namespace, account->name);
        struct steps *bindings = MAP_ENSURE(arena, &references->bindings, key, struct steps);
        VEC_ADD(arena, bindings, step);
    }
}

struct references references_in(struct operators *operators, struct graph *graph)
{
    static const char *const create[] = {"create", NULL};
    struct references references = {
        .judge = operators->judge,
        .bundle = operators->bundle,
        .graph = graph,
        .operators = operators,
        .secret_writers = operators_permitted(operators, &SECRETS, NULL, create, GRANT_NAMES_GROUP),
    };
    FOR_EACH (step, &references.bundle->steps) {
        index_maker(&references, *step);
        index_binding(&references, *step);
    }
    return references;
}

static struct step *maker_of(const struct references *references, const struct step *user,
                             const char *secret)
{
    return map_get(&references->makers,
                   object_key(references->judge->arena, user->ref.namespace, secret));
}

static bool secret_is_at_hand(const struct references *references, const struct step *user,
                              const char *name)
{
    if (bundle_find(references->bundle, SECRETS.kind, user->ref.namespace, name))
        return true;
    struct query query = {.resource = &SECRETS,
                          .namespace = user->ref.namespace,
                          .name = name,
                          .metadata_only = true};
    return collection_only(cache_get(references->judge->cache, query)) != NULL;
}

/* Many installs have a Job that makes the certificate of their webhook. */
static void need_jobs(struct references *references, struct step *step, const char *secret)
{
    if (maker_of(references, step, secret) ||
        bundle_find(references->bundle, SECRETS.kind, step->ref.namespace, secret))
        return;
    FOR_EACH (writer, &references->secret_writers)
        if (step_is(*writer, &JOBS) && text_equal((*writer)->ref.namespace, step->ref.namespace))
            prefer(references, step, *writer, "may get a Secret from");
}

static void need_maker(struct references *references, struct step *step, const char *secret,
                       bool is_vital)
{
    struct need need = {.step = maker_of(references, step, secret)};
    if (!need.step)
        return;
    need.why = text_format(references->judge->arena, "needs the Secret '%s' of", secret);
    FOR_EACH (earlier, &step->needs)
        if (earlier->step == need.step)
            return;
    if (is_vital && !secret_is_at_hand(references, step, secret))
        graph_require(references->graph, step, need);
    else
        graph_prefer(references->graph, step, need);
}

/* `key` is that of the value, or of the list that it is in. */
static void need_uses(struct references *references, struct step *step, const struct value *value,
                      const char *key, bool is_operator)
{
    FOR_EACH_IN (use, pod_uses) {
        const char *name = text_equal(use->key, key) ? value_text(value, use->name) : NULL;
        if (!name)
            continue;
        prefer_built_in(references, step, use->kind, name);
        if (!text_equal(use->kind, SECRETS.kind))
            continue;
        need_maker(references, step, name, is_operator && !value_is_true(value, "optional"));
        if (is_operator)
            need_jobs(references, step, name);
    }
    FOR_EACH_ITEM (item, value)
        need_uses(references, step, item, key, is_operator);
    FOR_EACH_MEMBER (member, value)
        need_uses(references, step, member, member->key, is_operator);
}

static const struct steps *bindings_of(const struct references *references, const struct step *step)
{
    static const struct steps none;
    const char *account = pod_service_account(step_pod(step));
    const struct steps *bindings = map_get(
        &references->bindings, object_key(references->judge->arena, step->ref.namespace, account));
    return bindings ? bindings : &none;
}

static struct step *role_of(const struct references *references, const struct step *binding)
{
    const struct value *role = value_get(binding->document->object, "roleRef");
    return bundle_find(references->bundle, value_text(role, "kind"), binding->ref.namespace,
                       value_text(role, "name"));
}

void need_what_pods_use(struct references *references, struct step *step, bool is_operator)
{
    const struct value *pod = step_pod(step);
    need_uses(references, step, value_get(pod, "spec"), "spec", is_operator);
    prefer_built_in(references, step, "ServiceAccount", pod_service_account(pod));
    prefer_built_in(references, step, "PriorityClass", value_text(pod, "spec.priorityClassName"));
    prefer_built_in(references, step, "RuntimeClass", value_text(pod, "spec.runtimeClassName"));
    FOR_EACH (binding, bindings_of(references, step)) {
        prefer(references, step, *binding, "gets permissions from");
        prefer(references, step, role_of(references, *binding), "gets permissions from");
    }
}

static bool is_within_sight(const struct step *step, const struct step *other)
{
    return !other->ref.namespace || text_equal(other->ref.namespace, step->ref.namespace);
}

/* As in "redis:6379" or "redis.system.svc". */
static void need_host(struct references *references, struct step *step, const char *host)
{
    struct strings labels = strings_split(references->judge->arena, host, '.');
    struct webhook_address address = {
        .service = labels.items[0],
        .namespace = labels.count > 1 ? labels.items[1] : step->ref.namespace,
    };
    struct step *service =
        bundle_find(references->bundle, SERVICES.kind, address.namespace, address.service);
    if (!service)
        return;
    prefer(references, step, service, "calls");
    FOR_EACH (backend, operators_behind(references->operators, &address))
        prefer(references, step, *backend, "calls");
}

/* Any word of the text may be a name, as in "--config=system/settings". */
static void need_words(struct references *references, struct step *step, const char *text)
{
    static const char name_characters[] = "abcdefghijklmnopqrstuvwxyz0123456789-.";
    while (!text_is_empty(text)) {
        size_t length = strspn(text, name_characters);
        const char *word = text_copy_bytes(references->judge->arena, text, length);
        FOR_EACH (other, bundle_named(references->bundle, word)) {
            bool is_data =
                (*other)->is_custom || TEXT_IS((*other)->ref.kind, "Secret", "ConfigMap");
            if (is_data && is_within_sight(step, *other) && !step_pod(*other))
                prefer(references, step, *other, "names");
        }
        if (length && (text[length] == ':' || text_contains(word, ".svc")))
            need_host(references, step, word);
        text += MAX(length, 1);
    }
}

static void need_named(struct references *references, struct step *step, const struct value *value,
                       bool counts)
{
    if (counts && value_is(value, VALUE_STRING))
        need_words(references, step, value->text);
    FOR_EACH_ITEM (item, value)
        need_named(references, step, item, counts);
    FOR_EACH_MEMBER (member, value) {
        bool holds_names =
            TEXT_IS(member->key, "command", "args", "value", "volumeAttributes", "resourceNames");
        need_named(references, step, member, counts || holds_names);
    }
}

void need_what_operator_names(struct references *references, struct step *step)
{
    need_named(references, step, value_get(step_pod(step), "spec"), false);
    FOR_EACH (binding, bindings_of(references, step)) {
        const struct step *role = role_of(references, *binding);
        if (role)
            need_named(references, step, value_get(role->document->object, "rules"), false);
    }
}

/* A reference such as issuerRef or scaleTargetRef, whose kind may be left out. */
static void need_referent(struct references *references, struct step *step, const struct value *ref)
{
    const char *kind = value_text(ref, "kind");
    FOR_EACH (other, bundle_named(references->bundle, value_text(ref, "name"))) {
        bool kind_fits = !kind || text_equal(kind, (*other)->ref.kind);
        if (kind_fits && is_within_sight(step, *other))
            prefer(references, step, *other, "refers to");
    }
}

static void need_referents(struct references *references, struct step *step,
                           const struct value *value, const char *key)
{
    if (text_ends_with(key, "Ref") || text_ends_with(key, "Refs"))
        need_referent(references, step, value);
    if (text_equal(key, "secretName") && value_is(value, VALUE_STRING)) {
        prefer_built_in(references, step, SECRETS.kind, value->text);
        need_maker(references, step, value->text, false);
    }
    FOR_EACH_ITEM (item, value)
        need_referents(references, step, item, key);
    FOR_EACH_MEMBER (member, value)
        need_referents(references, step, member, member->key);
}

void need_what_fields_name(struct references *references, struct step *step)
{
    const struct value *object = step->document->object;
    prefer_built_in(references, step, NAMESPACES.kind, step->ref.namespace);
    if (step->is_custom)
        need_referents(references, step, value_get(object, "spec"), "spec");
    /* The token controller deletes a token whose ServiceAccount does not exist. */
    if (step_is(step, &SECRETS))
        prefer_built_in(references, step, "ServiceAccount",
                        object_annotation(object, "kubernetes.io/service-account.name"));
    if (step_is(step, &VOLUME_CLAIMS))
        prefer_built_in(references, step, "StorageClass",
                        value_text(object, "spec.storageClassName"));
}
