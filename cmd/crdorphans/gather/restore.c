#include "cmd/crdorphans/gather/restore.h"

#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/restore.h"
#include "common/kube/access.h"
#include "common/kube/loader.h"

static void load_bodies(const struct loader *loader, const struct restored_objects *objects)
{
    static const char *const skip[] = {SKIP_SCHEMAS, SKIP_MANAGED_FIELDS, NULL};
    FOR_EACH (object, objects) {
        const struct object_id *id = &(*object)->id;
        load_object(loader, (struct query){.resource = &id->type, .name = id->name, .skip = skip});
    }
}

/* The graph has too little of these. */
static bool read_bodies(struct run *run, struct client *client, struct restore *restore)
{
    restore->snapshot = (struct snapshot){.arena = restore->arena};
    struct loader loader = {.client = client, .snapshot = &restore->snapshot};
    load_bodies(&loader, &restore->crds);
    load_bodies(&loader, &restore->removals);
    if (backup_has_claims(restore->backup))
        load_list(&loader, (struct query){.resource = &VOLUMES});
    kube_wait(client);
    FOR_EACH (entry, &restore->snapshot.results) {
        const struct read_result *result = entry->value;
        if (!result->failure)
            continue;
        const char *type = resource_name(run->arena, result->permission.resource);
        return run_fail_request(run, result->status, result->failure,
                                text_format(run->arena, "read %s", type));
    }
    return true;
}

bool restore_read(struct run *run, struct cluster *cluster, struct restore *restore,
                  struct findings *findings)
{
    restore->graph = list_all_objects(run, cluster, NULL, findings);
    if (!restore->graph)
        return false;
    struct error err;
    if (!restore_choose(restore, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    if (!read_bodies(run, cluster->client, restore))
        return false;
    judge_restore(restore, findings);
    weigh_unlisted(restore, findings);
    return true;
}

static void check_operators(struct cluster *cluster, const struct restore *restore,
                            struct findings *findings)
{
    struct restored_objects raced = raced_crds(restore);
    if (!raced.count)
        return;
    struct resources types = {0};
    FOR_EACH (crd, &raced)
        VEC_ADD(restore->arena, &types, &(*crd)->spec.resource);
    check_no_race(restore, &raced, operator_index_load_wide(cluster, &types, findings), findings);
}

static void probe_writes(struct client *client, struct restore *restore, struct findings *findings)
{
    note_writes(restore);
    rescue_read_webhooks(client, &restore->writes, findings);
    struct probes probes = restore_probes(restore);
    send_probes(restore->arena, client, &probes);
    check_restore_probes(restore, &probes, findings);
    FOR_EACH (crd, &restore->writes.crds)
        rescue_check_unprobed_hooks(client, &restore->writes, crd, findings);
}

void restore_preflight(struct cluster *cluster, struct restore *restore, struct findings *findings)
{
    check_operators(cluster, restore, findings);
    struct accesses needed = restore_permissions(restore);
    access_check(restore->arena, cluster->client, &needed);
    /* Without a permission, its dry runs would only say the same again. */
    if (check_permissions(restore->arena, &needed, "restore", findings))
        probe_writes(cluster->client, restore, findings);
    check_restore_gaps(restore, findings);
}
