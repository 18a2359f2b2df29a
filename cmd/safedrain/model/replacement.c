#include "cmd/safedrain/model/replacement.h"

#include "cmd/safedrain/model/conventions.h"

/* What the server sets, and refuses from a client. */
static const char *const assigned_fields[] = {"nodeName", "ephemeralContainers", "priority",
                                              "preemptionPolicy", "overhead"};

/* Below its partition, a StatefulSet's pod comes back as it was. */
static bool keeps_old_revision(const struct value *owner, const struct pod *pod)
{
    return pod_ordinal(pod) < value_int(owner, "spec.updateStrategy.rollingUpdate.partition", -1);
}

static void add_claims(struct arena *arena, struct value *spec, const struct value *stateful_set,
                       const struct value *old)
{
    struct value *volumes = value_get(spec, "volumes");
    volumes = volumes ? volumes : value_put(arena, spec, "volumes", VALUE_ARRAY);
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

static const struct value *find_template(const struct survey *survey, const struct pod *pod,
                                         const struct value **owner)
{
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    enum habit habit = owner_habit(controller);
    if (habit != HABIT_REPLICATES && habit != HABIT_RUNS_TO_THE_END)
        return NULL;
    *owner = survey_owner(survey, controller, pod->namespace).object;
    if (owner_is(controller, "StatefulSet", "apps") && keeps_old_revision(*owner, pod))
        return NULL;
    return value_at(*owner, "spec.template");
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

struct replacement replacement_for(struct arena *arena, const struct survey *survey,
                                   const struct resident *resident)
{
    const struct pod *old = resident->pod;
    const struct owner_ref *controller = owner_refs_controller(&old->owners);
    const struct value *owner = NULL,
                       *template = controller ? find_template(survey, old, &owner) : NULL;
    const struct value *source = template ? template : resident->object;

    struct value *pod = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, pod, "apiVersion", "v1");
    value_put_text(arena, pod, "kind", "Pod");
    struct value *metadata = value_ensure(arena, pod, "metadata");
    value_put_text(arena, metadata, "namespace", old->namespace);
    value_put_text(arena, metadata, "generateName",
                   text_or(value_text(resident->object, "metadata.generateName"), old->name));
    value_put_copy(arena, metadata, "labels", value_at(source, "metadata.labels"));
    value_put_copy(arena, metadata, "annotations", value_at(source, "metadata.annotations"));
    if (old->owners.count)
        add_owner(arena, metadata, controller ? controller : old->owners.items);
    value_put_copy(arena, pod, "spec", value_get(source, "spec"));

    struct value *spec = value_ensure(arena, pod, "spec");
    if (!template) {
        FOR_EACH_IN (field, assigned_fields)
            value_remove(spec, *field);
    } else if (owner_is(controller, "StatefulSet", "apps")) {
        add_claims(arena, spec, owner, resident->object);
        add_controller_labels(arena, pod, resident->object);
    }
    return (struct replacement){template ? controller->uid : old->uid, template != NULL,
                                template && has_current_template(old, owner), pod};
}

const struct value *replacement_admitted(struct arena *arena, const struct survey *survey,
                                         const struct resident *resident,
                                         const struct replacement *replacement)
{
    const struct reading *trial = survey_get(survey, trial_subject(replacement->origin));
    if (trial->object && replacement->from_template)
        return trial->object;

    struct value *pod = value_copy(arena, replacement->pod), *spec = value_get(pod, "spec");
    const struct value *old = value_get(resident->object, "spec");
    /* Admission adds default requests, sidecars and the selectors of a RuntimeClass. */
    static const char *const completed[] = {"containers", "initContainers", "nodeSelector"};
    FOR_EACH_IN (field, completed)
        if (replacement->is_unchanged)
            value_put_copy(arena, spec, *field, value_get(old, *field));
    static const char *const inherited[] = {"priority", "preemptionPolicy", "overhead"};
    FOR_EACH_IN (field, inherited)
        value_put_copy(arena, spec, *field, value_get(old, *field));
    struct value *tolerations = value_get(spec, "tolerations");
    tolerations = tolerations ? tolerations : value_put(arena, spec, "tolerations", VALUE_ARRAY);
    FOR_EACH_ITEM (toleration, value_get(old, "tolerations"))
        value_put_copy(arena, tolerations, NULL, toleration);
    return pod;
}
