#include "cmd/safedrain/model/cluster_state.h"

#include "common/model/admission.h"
#include "common/model/pod.h"

const struct resource CSI_NODES = {"storage.k8s.io", "v1", "csinodes", "CSINode", false};
const struct resource NETWORK_POLICIES = {"networking.k8s.io", "v1", "networkpolicies",
                                          "NetworkPolicy", true};
const struct resource VOLUME_ATTACHMENTS = {"storage.k8s.io", "v1", "volumeattachments",
                                            "VolumeAttachment", false};

bool reading_lacks_right(struct arena *arena, const struct reading *reading)
{
    return admission_classify(arena, reading->status, reading->failure).outcome ==
           ADMISSION_FORBIDDEN;
}

struct survey *survey_new(struct arena *arena, millis wall)
{
    struct survey *survey = NEW(arena, struct survey);
    *survey = (struct survey){.arena = arena, .wall = wall, .fleet.arena = arena};
    return survey;
}

void survey_add_resident(struct survey *survey, const struct value *pod)
{
    struct pod *known = pod_from(survey->arena, pod);
    /* One that served until an earlier run evicted it still deserves its replacement. */
    millis grace = value_int(pod, "metadata.deletionGracePeriodSeconds", 0) * SECOND;
    known->ready |= grace && !known->pending && known->ready_since > known->deleted_at - grace;
    VEC_ADD(survey->arena, &survey->residents,
            (struct resident){known, value_copy(survey->arena, pod)});
}

void survey_add_pod(struct survey *survey, const struct value *pod)
{
    fleet_add_pod(&survey->fleet, pod);
    if (!pod_is_ready(pod) && !pod_is_finished(pod))
        VEC_ADD(survey->arena, &survey->unready, pod_from(survey->arena, pod));
    if (surge_record_from(survey->arena, pod) && !object_is_terminating(pod))
        VEC_ADD(survey->arena, &survey->surged, pod_from(survey->arena, pod));
}

struct subject subject_of(const struct resource *resource, const char *namespace, const char *name)
{
    return (struct subject){resource->group, resource->kind, namespace, name};
}

struct subject owner_subject(const struct owner_ref *owner, const char *namespace)
{
    return (struct subject){owner->group, owner->kind, namespace, owner->name};
}

struct subject trial_subject(const char *origin)
{
    return (struct subject){.name = origin};
}

static const char *key_of(struct arena *arena, struct subject subject)
{
    return text_format(arena, "%s.%s/%s/%s", text_or(subject.kind, ""), text_or(subject.group, ""),
                       text_or(subject.namespace, ""), text_or(subject.name, ""));
}

struct reading *survey_open(struct survey *survey, struct subject subject)
{
    const char *key = key_of(survey->arena, subject);
    if (map_has(&survey->readings, key))
        return NULL;
    struct reading *reading = NEW(survey->arena, struct reading);
    reading->arena = survey->arena;
    map_set(survey->arena, &survey->readings, key, reading);
    return reading;
}

const struct reading *survey_get(const struct survey *survey, struct subject subject)
{
    static const struct reading unread = {.failure = "it was not read"};
    struct arena *scratch = arena_new();
    const struct reading *reading = map_get(&survey->readings, key_of(scratch, subject));
    arena_free(scratch);
    return reading ? reading : &unread;
}

struct owner survey_owner(const struct survey *survey, const struct owner_ref *ref,
                          const char *namespace)
{
    struct owner owner = {ref, OWNER_UNKNOWN, survey_get(survey, owner_subject(ref, namespace))};
    const struct value *object = owner.reading->object;
    if (owner.reading->failure)
        return owner;
    bool is_same = !ref->uid || text_equal(value_text(object, "metadata.uid"), ref->uid);
    owner.object = is_same && !object_is_terminating(object) ? object : NULL;
    owner.standing = owner.object ? OWNER_PRESENT : OWNER_GONE;
    return owner;
}

struct owner survey_deployment(const struct survey *survey, const struct pod *pod)
{
    const struct owner_ref *controller = owner_refs_controller(&pod->owners);
    if (!owner_is(controller, "ReplicaSet", "apps"))
        return (struct owner){0};
    if (pod->surge) {
        struct owner_ref *ref = NEW(survey->arena, struct owner_ref);
        *ref = (struct owner_ref){"apps/v1", "apps", "Deployment", pod->surge->deployment};
        return survey_owner(survey, ref, pod->namespace);
    }
    struct owner_refs owners =
        owner_refs_from(survey->arena, survey_owner(survey, controller, pod->namespace).object);
    const struct owner_ref *ref = owner_refs_controller(&owners);
    return owner_is(ref, "Deployment", "apps") ? survey_owner(survey, ref, pod->namespace)
                                               : (struct owner){0};
}

struct strings pod_claims(struct arena *arena, const struct value *pod, bool ephemeral)
{
    struct strings claims = {0};
    FOR_EACH_ITEM (volume, value_at(pod, "spec.volumes")) {
        const char *claim = value_text_copy(arena, volume, "persistentVolumeClaim.claimName");
        if (ephemeral && value_get(volume, "ephemeral"))
            claim = text_format(arena, "%s-%s", text_or(value_text(pod, "metadata.name"), ""),
                                text_or(value_text(volume, "name"), ""));
        if (claim)
            VEC_ADD(arena, &claims, claim);
    }
    return claims;
}

const char *survey_volume_name(const struct survey *survey, const char *namespace,
                               const char *claim)
{
    const struct reading *reading =
        survey_get(survey, subject_of(&VOLUME_CLAIMS, namespace, claim));
    return text_or(value_text(reading->object, "spec.volumeName"), NULL);
}
