/* Which dry runs a restore makes before it writes, and what a refusal means. */
#include "cmd/crdorphans/judge/restore.h"
#include "cmd/crdorphans/model/backup_patches.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/restore_patches.h"
#include "common/model/admission.h"
#include "common/model/shared_codes.h"

/* The server refuses even a dry run of an object whose CRD or namespace is missing. */
static bool can_be_tried(const struct restore *restore, const struct restored_object *object)
{
    if (object->crd && !object->crd->spec.established.holds)
        return false;
    const char *namespace = object->id.namespace;
    return !namespace || owner_graph_find(restore->graph, &NAMESPACES, NULL, namespace);
}

static void add_probe(struct arena *arena, struct probes *probes, enum probe_verb verb,
                      const struct restored_object *object, const struct value *body)
{
    VEC_ADD(arena, probes, (struct probe){.verb = verb, .id = &object->id, .body = body});
}

struct probes restore_probes(const struct restore *restore)
{
    struct arena *arena = restore->arena;
    const struct value *no_change = value_new(arena, VALUE_OBJECT);
    struct probes probes = {0};
    FOR_EACH (entry, &restore->objects) {
        const struct restored_object *object = entry->value;
        if (is_to_be_created(object)) {
            if (can_be_tried(restore, object))
                add_probe(arena, &probes, PROBE_CREATE, object, restored_body(arena, object));
        } else if (is_to_be_written(object) || object->awaits_adoption || object->dangling.count) {
            if (object->live)
                add_probe(arena, &probes, PROBE_CHANGE, object, no_change);
        }
    }
    FOR_EACH (binding, &restore->bindings)
        if (binding->reserves)
            add_probe(arena, &probes, PROBE_CHANGE, binding->volume, retain_patch(arena));
    return probes;
}

static bool is_about_content(enum admission_outcome outcome)
{
    switch (outcome) {
    case ADMISSION_INVALID:
    case ADMISSION_UNDECODABLE:
    case ADMISSION_DENIED:
    case ADMISSION_POLICY_DENIED:
        return true;
    default:
        return false;
    }
}

static struct finding *add_invalid(const struct restore *restore, struct restored_object *object,
                                   const char *message, struct findings *findings)
{
    struct arena *arena = restore->arena;
    struct object_ref ref = object_id_ref(arena, &object->id);
    struct finding *finding;
    if (text_contains(message, "strict decoding error")) {
        finding = finding_add(arena, findings, &FIELD_PRUNED, ref,
                              "The backup has a field that the cluster's CRD would drop.");
        finding->advice = "Put the field back in the CRD's schema.";
        offer_to_accept(restore, finding, "the field is lost");
        return finding;
    }
    finding = finding_add(arena, findings, &RESOURCE_INVALID, ref,
                          "The server refuses to create this resource as the backup has it.");
    finding->advice = text_format(
        arena, "Relax the rule that refuses it, or correct a copy from %s and create that by hand.",
        restore->path);
    offer_to_accept(restore, finding, "these resources stay missing");
    object->is_left_out = true;
    return finding;
}

bool add_restore_refused(const struct restore *restore, struct restored_object *object,
                         const char *verb, int status, const char *message,
                         struct findings *findings)
{
    struct arena *arena = restore->arena;
    message = text_copy(arena, without_quoted_objects(arena, message));
    struct admission admission = admission_classify(arena, status, message);
    if (admission.outcome == ADMISSION_WEBHOOK_FAILED) {
        if (add_failed_webhook(&restore->writes, admission.name, admission.detail, findings))
            return false;
    }
    bool is_own_fault =
        object->crd && text_equal(verb, "create") && is_about_content(admission.outcome);
    struct finding *finding;
    if (is_own_fault) {
        finding = add_invalid(restore, object, message, findings);
    } else {
        finding = finding_add(arena, findings, status ? &WRITE_REFUSED : &NO_CONNECTION,
                              object_id_ref(arena, &object->id), "Could not %s this object.", verb);
        finding->advice = "Remove the cause that the server names.";
        if (admission.outcome == ADMISSION_CONVERSION_FAILED)
            finding->advice = "Bring the CRD's conversion webhook back. Never set the conversion "
                              "strategy to None: that drops fields.";
    }
    VEC_ADD(arena, &finding->details, message);
    finding->group_key =
        text_format(arena, "%s %s %d", verb, object->id.type.kind, admission.outcome);
    return is_own_fault;
}

void check_restore_probes(struct restore *restore, const struct probes *probes,
                          struct findings *findings)
{
    FOR_EACH (probe, probes) {
        const struct probe_reply *reply = &probe->reply;
        /* The real write copes with an object that has come or gone since. */
        if (!reply->message || reply->says_absent || reply->status == 409)
            continue;
        add_restore_refused(restore, restore_find(restore, probe->id),
                            probe->verb == PROBE_CREATE ? "create" : "change", reply->status,
                            reply->message, findings);
    }
}

void note_writes(struct restore *restore)
{
    struct arena *arena = restore->arena;
    struct rescue_state *writes = &restore->writes;
    *writes = (struct rescue_state){.arena = arena, .graph = restore->graph, .task = "restore"};
    /* A dry run is the better test of a CRD's webhooks, if each of its resources can have one. */
    struct map untried = {0};
    FOR_EACH (each, &restore->resources) {
        if (!is_to_be_created(*each))
            continue;
        struct rescued_object *resource = NEW(arena, struct rescued_object);
        const char *key = object_id_key(arena, &(*each)->id);
        resource->saved = map_get(&restore->backup->objects, key);
        map_set(arena, &writes->objects, key, resource);
        if (!can_be_tried(restore, *each))
            map_add_key(arena, &untried, (*each)->crd->id.name);
    }
    FOR_EACH (each, &restore->crds) {
        if (!(*each)->spec.name)
            continue;
        struct rescued_crd crd = {
            .name = (*each)->id.name,
            .object = NEW(arena, struct rescued_object),
            .spec = (*each)->spec,
        };
        crd.object->live.seen = map_has(&untried, crd.name) ? SEEN_ABSENT : SEEN_ALIVE;
        VEC_ADD(arena, &writes->crds, crd);
    }
}
