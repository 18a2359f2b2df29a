#include "cmd/safedrain/model/replacement.h"

#include "cmd/safedrain/model/conventions.h"

/* What the server sets, and refuses from a client. */
static const char *const assigned_fields[] = {"nodeName", "ephemeralContainers", "priority",
                                              "preemptionPolicy", "overhead"};

/* Below its partition, a StatefulSet's pod comes back as it was. */
static bool keeps_old_revision(const struct value *owner, const struct pod *pod)
{
    return name_ordinal(pod->name) <
           value_int(owner, "spec.updateStrategy.rollingUpdate.partition", -1);
}

static struct value *ensure_array(struct arena *arena, struct value *parent, const char *key)
{
    struct value *array = value_get(parent, key);
    return array ? array : value_put(arena, parent, key, VALUE_ARRAY);
}

static void add_claims(struct arena *arena, struct value *spec, const struct value *stateful_set,
                       const struct value *old)
{
    struct value *volumes = ensure_array(arena, spec, "volumes");
    FOR_EACH_ITEM (claim, value_at(stateful_set, "spec.volumeClaimTemplates")) {
        const char *name = value_text(claim, "metadata.name");
        value_remove_child(volumes, value_find(volumes, "name", name));
        value_put_copy(arena, volumes, NULL,
                       value_find(value_at(old, "spec.volumes"), "name", name));
    }
}

/* Controllers add labels of their own, such as the pod's index, which rules may select on. */
static void add_controller_labels(struct arena *arena, struct value *pod, const struct value *old)
{
    struct value *labels = value_ensure(arena, pod, "metadata.labels");
    FOR_EACH_MEMBER (label, value_at(old, "metadata.labels"))
        if (TEXT_IS(label->key, "controller-revision-hash", "statefulset.kubernetes.io/pod-name",
                    "apps.kubernetes.io/pod-index"))
            value_put_copy(arena, labels, label->key, label);
}

static void add_owner(struct arena *arena, struct value *metadata, const struct owner_ref *owner)
{
    struct value *owners = value_put(arena, metadata, "ownerReferences", VALUE_ARRAY);
    struct value *item = value_put(arena, owners, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "apiVersion", owner->api_version);
    value_put_text(arena, item, "kind", owner->kind);
    value_put_text(arena, item, "name", owner->name);
    value_put_text(arena, item, "uid", owner->uid);
    value_put_bool(arena, item, "controller", owner->controls);
}

/* An operator may make something else of a field with that name, unless it has these too. */
static bool has_usual_fields(const struct value *owner)
{
    return value_at(owner, "spec.replicas") && value_at(owner, "spec.template.spec.containers");
}

const struct value *replacement_template_owner(const struct cluster_state *state,
                                               const struct pod *pod)
{
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (!controller)
        return NULL;
    const struct value *owner = cluster_state_owner(state, controller, pod->namespace).object;
    enum owner_behavior behavior = owner_behavior_of(controller);
    if (behavior != OWNER_REPLICATES && behavior != OWNER_RUNS_JOB && !has_usual_fields(owner))
        return NULL;
    if (text_equal(controller->kind, "StatefulSet") && keeps_old_revision(owner, pod))
        return NULL;
    return value_at(owner, "spec.template") ? owner : NULL;
}

/* A Job's template cannot change, and a Deployment makes a new ReplicaSet for each. */
static bool has_current_template(const struct pod *pod, const struct value *owner)
{
    const char *revision = labels_get(&pod->labels, "controller-revision-hash");
    if (revision)
        return text_equal(revision, value_text(owner, "status.updateRevision"));
    return labels_get(&pod->labels, HASH_LABEL) ||
           owner_is(owner_refs_controller(&pod->owners), "Job", "batch");
}

/* `source` is a template, or the old pod itself. */
static struct value *new_pod(struct arena *arena, const struct pod *old, const struct value *object,
                             const struct value *source)
{
    struct value *pod = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, pod, "apiVersion", "v1");
    value_put_text(arena, pod, "kind", "Pod");
    struct value *metadata = value_ensure(arena, pod, "metadata");
    value_put_text(arena, metadata, "namespace", old->namespace);
    value_put_text(arena, metadata, "generateName",
                   text_or(value_text(object, "metadata.generateName"), old->name));
    value_put_copy(arena, metadata, "labels", value_at(source, "metadata.labels"));
    value_put_copy(arena, metadata, "annotations", value_at(source, "metadata.annotations"));
    const struct owner_ref *controller = owner_refs_controller(&old->owners);
    if (old->owners.count)
        add_owner(arena, metadata, controller ? controller : old->owners.items);
    value_put_copy(arena, pod, "spec", value_get(source, "spec"));
    value_ensure(arena, pod, "spec");
    return pod;
}

struct replacement replacement_for(struct arena *arena, const struct cluster_state *state,
                                   const struct pod *old, const struct value *object)
{
    const struct owner_ref *controller = owner_refs_controller(&old->owners);
    const struct value *owner = replacement_template_owner(state, old);
    /* An operator adds to its template in ways of its own, which only the old pod shows. */
    if (!owner || owner_is_custom(controller)) {
        struct value *copy = new_pod(arena, old, object, object);
        FOR_EACH_IN (field, assigned_fields)
            value_remove(value_get(copy, "spec"), *field);
        return (struct replacement){.origin = old->uid, .pod = copy, .old = object};
    }
    struct value *pod = new_pod(arena, old, object, value_at(owner, "spec.template"));
    if (owner_is(controller, "StatefulSet", "apps")) {
        add_claims(arena, value_get(pod, "spec"), owner, object);
        add_controller_labels(arena, pod, object);
    }
    bool is_unchanged = has_current_template(old, owner);
    return (struct replacement){
        .origin = controller->uid,
        .from_template = true,
        .is_unchanged = is_unchanged,
        .is_revised = !is_unchanged && labels_get(&old->labels, "controller-revision-hash"),
        .pod = pod,
        .old = object,
    };
}

const struct value *replacement_admitted(struct arena *arena, const struct cluster_state *state,
                                         const struct replacement *replacement)
{
    /* Admission adds default requests, sidecars and the selectors of a RuntimeClass. */
    static const char *const completed[] = {"containers", "initContainers", "nodeSelector"};
    static const char *const inherited[] = {"priority", "preemptionPolicy", "overhead"};

    const struct read_result *dry_run =
        snapshot_find(&state->snapshot, dry_run_key(replacement->origin));
    if (dry_run->object && replacement->from_template)
        return dry_run->object;

    struct value *pod = value_copy(arena, replacement->pod);
    struct value *spec = value_get(pod, "spec");
    const struct value *old = value_get(replacement->old, "spec");
    if (replacement->is_unchanged)
        FOR_EACH_IN (field, completed)
            value_put_copy(arena, spec, *field, value_get(old, *field));
    FOR_EACH_IN (field, inherited)
        value_put_copy(arena, spec, *field, value_get(old, *field));
    struct value *tolerations = ensure_array(arena, spec, "tolerations");
    FOR_EACH_ITEM (toleration, value_get(old, "tolerations"))
        value_put_copy(arena, tolerations, NULL, toleration);
    return pod;
}
