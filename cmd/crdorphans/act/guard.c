/* Writes the guard, and waits until the server enforces the change. */
#include "cmd/crdorphans/act/act.h"
#include "cmd/crdorphans/gather/gather.h"
#include "common/kube/poll.h"
#include "common/model/patch.h"

enum {
    MOST_RACES = 50
};

/* Creates the part, or replaces `live` if nobody else has meanwhile. */
static struct kube_reply write_part(struct cluster *cluster, const struct resource *resource,
                                    const struct value *live, const struct value *object)
{
    struct arena *arena = cluster->arena;
    struct kube_request request = {
        .method = live ? "PUT" : "POST",
        .path = live ? object_path(arena, resource, NULL, GUARD_NAME, NULL)
                     : collection_path(arena, resource, NULL, NULL),
        .body = object,
    };
    return kube_fetch(arena, cluster->client, &request);
}

static struct kube_reply write_guard(struct cluster *cluster, struct guard *guard,
                                     const struct strings *crds)
{
    const struct value *policy = guard_new_policy(cluster->arena, guard, crds);
    if (policy) {
        struct kube_reply reply = write_part(cluster, &GUARD_POLICIES, guard->policy, policy);
        if (!kube_ok(&reply))
            return reply;
        guard->policy = reply.body;
    }
    const struct value *binding = guard_new_binding(cluster->arena, guard);
    if (!binding)
        return (struct kube_reply){0};
    return write_part(cluster, &GUARD_BINDINGS, guard->binding, binding);
}

static struct kube_reply delete_part(struct cluster *cluster, const struct resource *resource,
                                     const struct value *live)
{
    if (!live)
        return (struct kube_reply){0};
    struct arena *arena = cluster->arena;
    struct value *options = delete_options(arena, value_text(live, "metadata.uid"), false);
    value_put_text(arena, value_get(options, "preconditions"), "resourceVersion",
                   value_text(live, "metadata.resourceVersion"));
    struct kube_request request = {
        .method = "DELETE",
        .path = object_path(arena, resource, NULL, GUARD_NAME, NULL),
        .body = options,
    };
    return kube_fetch(arena, cluster->client, &request);
}

static struct kube_reply delete_guard(struct cluster *cluster, const struct guard *guard)
{
    struct kube_reply reply = delete_part(cluster, &GUARD_POLICIES, guard->policy);
    if (!kube_ok(&reply))
        return reply;
    return delete_part(cluster, &GUARD_BINDINGS, guard->binding);
}

static struct strings crds_after(struct arena *arena, const struct guard *guard,
                                 const struct strings *added, const struct strings *removed)
{
    struct strings crds = {0};
    FOR_EACH (crd, &guard->crds)
        if (!strings_contain(removed, *crd))
            VEC_ADD(arena, &crds, *crd);
    FOR_EACH (crd, added)
        strings_add_once(arena, &crds, *crd);
    strings_sort(&crds);
    return crds;
}

static bool change_guard(struct cluster *cluster, const struct strings *added,
                         const struct strings *removed, struct failure *failure)
{
    for (unsigned races = 0;; races++) {
        struct guard guard;
        if (!guard_read(cluster, &guard, failure))
            return false;
        struct strings crds = crds_after(cluster->arena, &guard, added, removed);
        struct kube_reply reply;
        if (crds.count)
            reply = write_guard(cluster, &guard, &crds);
        else
            reply = delete_guard(cluster, &guard);
        if (kube_ok(&reply))
            return true;
        bool lost_a_race = reply.status == 409 || kube_says_absent(&reply);
        if (!lost_a_race || races == MOST_RACES)
            return failure_from(failure, &reply);
        loop_sleep(clock_now() + backoff(races / 8));
    }
}

bool guard_add(struct cluster *cluster, const struct strings *crds, struct failure *failure)
{
    return change_guard(cluster, crds, &(struct strings){0}, failure);
}

bool guard_remove(struct cluster *cluster, const struct strings *crds, struct failure *failure)
{
    return change_guard(cluster, &(struct strings){0}, crds, failure);
}

struct guard_wait {
    struct arena *arena;
    bool must_refuse;
    const char *problem; /* with the latest reply */
};

static bool ends_wait(void *context, const struct kube_reply *reply)
{
    struct guard_wait *wait = context;
    bool refused = text_contains(reply->message, "'" GUARD_NAME "'");
    if (reply->status && refused == wait->must_refuse) {
        wait->problem = NULL;
        return true;
    }
    wait->problem = text_copy(wait->arena, text_or(reply->message, "the delete was allowed"));
    bool may_change = kube_ok(reply) || refused || text_contains(reply->message, "denied");
    return !may_change;
}

const char *guard_await(struct cluster *cluster, const char *crd, bool refuses, millis deadline)
{
    struct kube_request request = {
        .method = "DELETE",
        .path = object_path(cluster->arena, &CRDS, NULL, crd, "?dryRun=All"),
        .body = delete_options(cluster->arena, NULL, true),
        .skip = (const char *const[]){SKIP_SCHEMAS, SKIP_MANAGED_FIELDS, NULL},
    };
    struct guard_wait wait = {.arena = cluster->arena, .must_refuse = refuses};
    kube_poll(cluster->client, &request, deadline, ends_wait, &wait);
    return wait.problem;
}
