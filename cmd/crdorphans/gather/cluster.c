#include "cmd/crdorphans/gather/cluster.h"

#include "cmd/crdorphans/model/codes.h"
#include "common/base/signals.h"

void cluster_run(struct run *run, void (*command)(struct cluster *cluster))
{
    struct cluster cluster = {run, run->arena, run_connect(run)};
    if (cluster.client && cluster_discover(&cluster))
        command(&cluster);
    report_add(&run->report, &cluster.findings);
}

bool cluster_discover(struct cluster *cluster)
{
    const struct discovery *discovery = discovery_start(cluster->arena, cluster->client);
    kube_wait(cluster->client);
    cluster->discovery = discovery;
    return !discovery->failure || run_fail_request(cluster->run, discovery->status,
                                                   discovery->failure, "read the server's types");
}

bool cluster_report(struct cluster *cluster)
{
    struct report *report = &cluster->run->report;
    report_add(report, &cluster->findings);
    cluster->findings.count = 0;
    report_flush(report);
    return report_exit_code(report) == EXIT_HOLDS && !signal_received();
}

bool cluster_listed(struct cluster *cluster, const struct listing *listing)
{
    if (!listing->failure || signal_received())
        return !listing->failure;
    struct arena *arena = cluster->arena;
    const struct query *query = &listing->query;
    const char *name = resource_name(arena, query->resource);
    struct object_ref type = {.name = name};
    FOR_EACH (earlier, &cluster->findings)
        if (earlier->type == &NOT_LISTED && text_equal(earlier->object.name, name))
            return false;
    struct finding *finding =
        finding_add(arena, &cluster->findings, &NOT_LISTED, type,
                    "This type could not be listed, so the answer is incomplete.");
    VEC_ADD(arena, &finding->details, listing->failure);
    finding->group_key = text_format(arena, "%d", listing->status);
    finding->advice = listing->status == 403
                          ? "Use an account that may list it in all namespaces."
                          : "Mend what the message names, and run the command again.";
    return false;
}

static struct kube_request get_request(struct arena *arena, const struct resource *resource,
                                       const char *namespace, const char *name, const char *accept)
{
    return (struct kube_request){.path = object_path(arena, resource, namespace, name, NULL),
                                 .accept = accept,
                                 .keep_warnings = true};
}

struct kube_reply cluster_get(struct arena *arena, struct cluster *cluster,
                              const struct resource *resource, const char *namespace,
                              const char *name, const char *accept)
{
    struct kube_request request = get_request(arena, resource, namespace, name, accept);
    return kube_fetch(arena, cluster->client, &request);
}

const struct kube_reply *cluster_get_later(struct arena *arena, struct cluster *cluster,
                                           const struct resource *resource, const char *namespace,
                                           const char *name, const char *accept)
{
    struct kube_request request = get_request(arena, resource, namespace, name, accept);
    return kube_fetch_later(arena, cluster->client, &request);
}

bool reply_says_absent(const struct kube_reply *reply)
{
    return reply->status == 404 && !text_is_empty(value_text(reply->body, "details.name"));
}
