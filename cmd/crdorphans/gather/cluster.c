#include "cmd/crdorphans/gather/cluster.h"

#include "cmd/crdorphans/judge/judge.h"
#include "common/base/signals.h"

void cluster_run(struct run *run, cluster_command *command)
{
    struct cluster cluster = {.arena = run->arena, .client = run_connect(run)};
    if (!cluster.client)
        return;
    if (!cluster_discover(run, &cluster))
        return;
    struct findings findings = {0};
    command(run, &cluster, &findings);
    report_add(&run->report, &findings);
}

bool cluster_discover(struct run *run, struct cluster *cluster)
{
    const struct discovery *discovery = discovery_start(cluster->arena, cluster->client);
    kube_wait(cluster->client);
    cluster->discovery = discovery;
    if (discovery->failure)
        return run_fail_request(run, discovery->status, discovery->failure,
                                "read the server's types");
    return true;
}

bool is_discovered(struct arena *arena, struct client *client, const struct resource *type)
{
    const struct discovery *discovery = discovery_start(arena, client);
    kube_wait(client);
    if (discovery->failure || discovery_is_stale(discovery, type->group))
        return true;
    return discovery_find_plural(discovery, type->group, type->version, type->plural) != NULL;
}

bool check_listed(struct arena *arena, const struct listing *listing, struct findings *findings)
{
    if (!listing->failure)
        return true;
    if (!signal_received())
        add_not_listed(arena, listing->query.resource, listing->status, listing->failure, findings);
    return false;
}
