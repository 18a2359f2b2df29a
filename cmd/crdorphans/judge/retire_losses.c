/* What a retirement loses that its backup does not hold, and what would undo it or break. */
#include "cmd/crdorphans/judge/retire.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"

static bool is_own_record(const struct round *round, const struct object *secret)
{
    const char *release = round->retirement->release;
    return release &&
           text_starts_with(secret->name,
                            text_format(round->arena, "sh.helm.release.v1.%s.", release));
}

static void check_secret(struct round *round, const struct cascade_node *node)
{
    struct arena *arena = round->arena;
    if (is_own_record(round, node->object))
        return;
    const char *cause = node->object->owners.count ? "its owner" : "helm uninstall";
    if (node->parent)
        cause = object_ref_format(arena, object_ref(arena, node->parent->object));
    struct finding *finding =
        finding_add(arena, &round->findings, &SECRET_LOST, object_ref(arena, node->object),
                    "This Secret goes with %s, and no backup holds a Secret.", cause);
    finding->group_key = cause;
    finding->advice = "If you need what it holds, copy it first.";
    /* A chart makes its own again, and what is being deleted goes whatever retire does. */
    if (!node->parent || node->object->deleted_at || round->retirement->frees_namespace)
        finding->severity = SEVERITY_WARNING;
    else
        finding->advice = text_format(arena, "%s Then pass %s.", finding->advice,
                                      allow_flag(arena, finding->type, finding->object));
}

static void check_other_crd(struct round *round, const struct cascade_node *node)
{
    struct arena *arena = round->arena;
    const struct kind *kind = owner_graph_kind_defined_by(round->graph, node->object);
    if (!kind || !kind->objects.count)
        return;
    struct finding *finding =
        finding_add(arena, &round->findings, &RESOURCE_LOST, object_ref(arena, node->object),
                    "This CRD was not named, but would go too, and with it %s.",
                    kind_count(arena, kind, kind->objects.count));
    finding->advice = text_format(arena, "Retire it first, or pass %s.",
                                  allow_flag(arena, finding->type, finding->object));
}

static void check_node(struct round *round, const struct cascade_node *node)
{
    const struct object *object = node->object;
    if (node->fate < FATE_AT_RISK)
        return;
    if (object_is(object, &SECRETS))
        check_secret(round, node);
    else if (is_other_crd(round, object))
        check_other_crd(round, node);
    else if (object->volume && !round->retirement->deletes_volumes)
        finding_add(round->arena, &round->findings, &VOLUME_LOST, object_ref(round->arena, object),
                    "This volume would itself be deleted. Its data stays, but no restore could "
                    "bind it again.");
    if (object->inventory && object->inventory->failure)
        finding_add(round->arena, &round->findings, &RELEASE_UNREADABLE,
                    object_ref(round->arena, object),
                    "Flux would uninstall its release, whose record could not be read: %s",
                    object->inventory->failure);
}

static void add_reconcilers(struct round *round, const struct installers *installers,
                            const struct object *object)
{
    FOR_EACH (installer, installers) {
        if (!installer->reconciles)
            continue;
        struct finding *finding = finding_add(round->arena, &round->findings, &MAY_BE_PUT_BACK,
                                              object_ref(round->arena, object),
                                              "%s would put this back.", installer->name);
        finding->group_key = installer->name;
        finding->advice = "Suspend that first, and take this out of its source afterwards.";
    }
}

static void check_reconcilers(struct round *round)
{
    if (round->retirement->namespace)
        return;
    FOR_EACH (name, &round->retirement->crds) {
        const struct crd_entry *entry = map_get(&round->crd_list->by_name, *name);
        if (entry && round_crd(round, *name))
            add_reconcilers(round, &entry->installers, round_crd(round, *name));
    }
    FOR_EACH (resource, &round->resources) {
        const struct saved_object *saved = retirement_saved(round->retirement, *resource);
        struct installers installers = installers_of(round->arena, saved ? saved->body : NULL);
        add_reconcilers(round, &installers, *resource);
    }
}

static void check_releases(struct round *round)
{
    struct arena *arena = round->arena;
    struct map named = {0};
    if (round_has_uninstall(round))
        map_add_key(arena, &named, helm_revision_key(arena, round->named.revision));
    FOR_EACH (resource, &round->release_resources) {
        struct object_ref object = resource->object;
        const struct kind *kind = owner_graph_kind(
            round->graph, api_version_group(arena, object.api_version), object.kind);
        if (!kind || !kind->crd || !strings_contain(&round->retirement->crds, kind->crd->name))
            continue;
        const char *release = helm_revision_key(arena, resource->revision);
        if (!map_add_key(arena, &named, release))
            continue;
        struct finding *finding = finding_add(
            arena, &round->findings, &RELEASE_STRANDED,
            helm_revision_ref(arena, resource->revision),
            "The Helm release %s has %s. Without the CRD, Helm could neither upgrade nor uninstall "
            "that release.",
            release, object_ref_format(arena, object));
        finding->advice = text_format(arena,
                                      "If the CRD is that release's own, retire with --release. "
                                      "Otherwise take the resource out of the release, or pass %s.",
                                      allow_flag(arena, finding->type, finding->object));
    }
}

static struct finding *add_shared_crd(struct round *round, const struct kind *kind,
                                      const char *user)
{
    struct arena *arena = round->arena;
    struct finding *finding =
        finding_add(arena, &round->findings, &RESOURCE_LOST, object_ref(arena, kind->crd),
                    "%s. The CRD would go all the same, and with it %s.", user,
                    kind_count(arena, kind, kind->objects.count));
    finding->group_key = user;
    finding->advice = "If it should stay, name the other CRDs instead of --release, and run impact "
                      "--release before you uninstall.";
    return finding;
}

/* --release chooses each CRD of the chart, also one that is shared or has been handed over. */
static void check_shared_crd(struct round *round, const struct crd_entry *crd,
                             const struct kind *kind)
{
    struct arena *arena = round->arena;
    const char *release =
        object_key(arena, round->named.release->namespace, round->retirement->release);
    const char *owner = helm_owner_key(arena, crd->object);
    if (owner && !text_equal(owner, release)) {
        struct finding *finding = add_shared_crd(
            round, kind, text_format(arena, "This CRD now belongs to the Helm release %s", owner));
        finding->advice = text_format(arena, "%s Otherwise pass %s.", finding->advice,
                                      allow_flag(arena, finding->type, finding->object));
        return;
    }
    struct operator_verdict verdict = judge_operator(
        round->operators, &kind->resource, &(struct finalizer_evidence){0}, &round->cascade);
    if (verdict.state != OPERATOR_IS_RUNNING || !kind->objects.count)
        return;
    const char *user = text_format(arena, "%s uses this CRD, and is not part of the release",
                                   object_ref_format(arena, verdict.workloads.items[0]->ref));
    struct finding *finding = add_shared_crd(round, kind, user);
    finding->severity = SEVERITY_WARNING;
}

static void check_shared_crds(struct round *round)
{
    FOR_EACH (name, &round->retirement->crds) {
        const struct crd_entry *crd = map_get(&round->crd_list->by_name, *name);
        const struct kind *kind = map_get(&round->graph->kinds_by_crd, *name);
        if (crd && kind && kind->crd)
            check_shared_crd(round, crd, kind);
    }
}

void check_retirement_losses(struct round *round)
{
    FOR_EACH (entry, &round->cascade.by_uid)
        check_node(round, entry->value);
    if (round->named.release)
        check_shared_crds(round);
    check_reconcilers(round);
    check_releases(round);
}

static void check_kept_volume(struct round *round, const struct retained_volume *volume)
{
    struct arena *arena = round->arena;
    struct object_ref ref = resource_ref(arena, &VOLUMES, NULL, volume->name);
    if (!map_has(&round->graph->by_uid, volume->uid)) {
        finding_add(arena, &round->findings, &VOLUME_LOST, ref,
                    "This volume of the claim %s was to stay, but is gone.", volume->claim);
        return;
    }
    struct finding *finding =
        finding_add(arena, &round->findings, &VOLUME_RETAINED, ref,
                    "This volume of the claim %s keeps its data. Its reclaim policy was %s.",
                    volume->claim, volume->reclaim_policy);
    finding->group_key = volume->reclaim_policy;
    finding->advice = "Nothing needs doing. To destroy the data, put that policy back.";
}

void check_kept(struct round *round)
{
    const struct backup *backup = round->retirement->backup;
    FOR_EACH (entry, &backup->volumes)
        check_kept_volume(round, entry->value);
    FOR_EACH (entry, &backup->dependents) {
        const struct object_id *id = &((const struct dependent *)entry->value)->id;
        if (!text_equal(id->type.kind, SECRETS.kind) || map_has(&round->graph->by_uid, id->uid))
            continue;
        struct finding *finding = finding_add(
            round->arena, &round->findings, &SECRET_LOST, object_id_ref(round->arena, id),
            "This Secret is gone all the same, perhaps by the operator's hand.");
        finding->severity = SEVERITY_WARNING;
        finding->group_key = "gone";
    }
}
