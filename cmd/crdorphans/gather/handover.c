/* Reads what a handover decides on. */
#include "cmd/crdorphans/gather/gather.h"

bool handover_open(struct run *run, struct cluster *cluster, struct handover *handover)
{
    struct protection *protection = &handover->protection;
    if (!protection_open(run, cluster, protection))
        return false;
    if (!protection_load_release(run, cluster, protection, handover->from.name, &handover->named))
        return false;
    if (handover->named.release)
        handover->from.namespace = handover->named.release->namespace;

    const char *from = release_key(run->arena, handover->from);
    if (!protection->crds.count)
        return run_fail(run, &USAGE, "the release %s has no CRDs to hand over", from);
    if (text_equal(from, release_key(run->arena, handover->to)))
        return run_fail(run, &USAGE, "--to names the release itself; protect is enough for that");
    return true;
}

bool handover_load(struct run *run, struct cluster *cluster, struct handover *handover,
                   struct findings *findings)
{
    const struct helm_revision *revision = handover->named.revision;
    if (revision && !helm_revision_is_uninstalled(revision)) {
        handover->graph = list_all_objects(run, cluster, NULL, findings);
        if (!handover->graph)
            return false;
    }
    protection_load_installers(cluster, &handover->protection, findings);
    return true;
}
