/* Reads what protect, unprotect and handover decide on. */
#include "cmd/crdorphans/gather/gather.h"

bool protection_open(struct run *run, struct cluster *cluster, struct protection *protection)
{
    protection->crd_list = crd_list_load(run, cluster);
    if (!protection->crd_list)
        return false;
    struct failure failure;
    if (!guard_read(cluster, &protection->guard, &failure))
        return run_fail_request(run, failure.status, failure.err.message, "read the guard");
    return true;
}

bool protection_load_release(struct run *run, struct cluster *cluster,
                             struct protection *protection, const char *name,
                             struct named_release *named)
{
    if (!release_load(run, cluster, name, AS_UNINSTALL_DOES, named))
        return false;
    const char *namespace = cluster->client->connection->namespace;
    struct error err;
    if (!protection_choose_release(protection, named, namespace, name, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    return true;
}

void protection_load_installers(struct cluster *cluster, struct protection *protection,
                                struct findings *findings)
{
    const char *namespace = cluster->client->connection->namespace;
    protection->release_crds = release_crds_load(cluster, namespace, findings);
    const struct listing *applications = crd_list_add_argo(cluster, protection->crd_list);
    if (applications && !protection->removes)
        check_listed(cluster->arena, applications, findings);
    crd_list_add_flux(cluster, protection->crd_list);
}

bool protection_load_owners(struct run *run, struct cluster *cluster, struct protection *protection)
{
    bool may_be_collected = false;
    FOR_EACH (crd, &protection->crds)
        if ((*crd)->has_owners && guard_covers(&protection->guard, (*crd)->crd.name))
            may_be_collected = true;
    if (!protection->removes || !may_be_collected)
        return true;
    /* The graph shows what could not be listed, and the judge says so where it matters. */
    protection->graph = list_all_objects(run, cluster, NULL, &(struct findings){0});
    return protection->graph != NULL;
}
