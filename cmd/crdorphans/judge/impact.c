#include "cmd/crdorphans/judge/impact.h"

#include "cmd/crdorphans/judge/deletions.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"

static void add_helm_deletions(struct cascade *cascade, const struct deletion *deletion,
                               struct findings *findings)
{
    const struct named_release *named = &deletion->named;
    if (named->revision && helm_revision_is_uninstalled(named->revision))
        return;
    if (deletion->rollback_to) {
        deletions_of_rollback(cascade, named->release, deletion->rollback_to, findings);
    } else if (deletion->upgrade_to.count) {
        deletions_of_upgrade(cascade, named->release, &deletion->upgrade_to, findings);
    } else {
        deletions_of_uninstall(cascade, named->release, NULL);
        if (!cascade->skips_hooks)
            check_uninstall_hooks(cascade->arena, named->release, findings);
    }
}

struct cascade check_deletion(struct arena *arena, const struct deletion *deletion,
                              const struct owner_graph *graph, struct findings *findings)
{
    struct cascade cascade = {.arena = arena, .graph = graph, .skips_hooks = deletion->skips_hooks};
    FOR_EACH (crd, &deletion->crds)
        cascade_delete(&cascade, owner_graph_find(graph, &CRDS, NULL, (*crd)->crd.name), NULL);
    FOR_EACH (named, &deletion->objects)
        cascade_delete(
            &cascade, owner_graph_find(graph, named->type, deletion->namespace, named->name), NULL);
    deletions_of_files(&cascade, &deletion->files, deletion->namespace);
    if (deletion->named.release)
        add_helm_deletions(&cascade, deletion, findings);
    cascade_run(&cascade);
    check_losses(arena, &cascade, findings);
    return cascade;
}

struct strings endangered_crds(const struct cascade *cascade)
{
    struct strings crds = {0};
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        if (node->fate >= FATE_AT_RISK && object_is(node->object, &CRDS))
            VEC_ADD(cascade->arena, &crds, node->object->name);
    }
    return crds;
}

void check_guarded(const struct deletion *deletion, const struct guard *guard,
                   const struct cascade *cascade, struct findings *findings)
{
    struct arena *arena = cascade->arena;
    const struct helm_revision *revision = deletion->named.revision;
    bool replaces = deletion->upgrade_to.count || deletion->rollback_to;
    bool uninstalls = deletion->named.release && !replaces;
    const char *stuck = " Helm would delete all else, fail, and be stuck until a helm rollback.";
    struct strings names = endangered_crds(cascade);
    FOR_EACH (name, &names) {
        const struct object *crd = owner_graph_find(cascade->graph, &CRDS, NULL, *name);
        if (!guard_covers(guard, *name) || crd->deleted_at)
            continue;
        struct finding *finding = finding_add(
            arena, findings, &CRD_GUARDED, crd_ref(arena, *name),
            "The guard refuses this deletion for as long as it stands.%s", uninstalls ? stuck : "");
        finding->group_key = "guarded";
        if (uninstalls && revision) {
            finding->advice = "Mark the CRD as kept first, or unprotect it if it should go.";
            finding->command = shell_command(arena, "kubectl crdorphans protect --release %s -n %s",
                                             revision->name, deletion->namespace);
        }
    }
}
