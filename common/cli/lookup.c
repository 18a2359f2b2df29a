#include "common/cli/lookup.h"

#include "common/kube/discovery.h"
#include "common/kube/helm.h"

#include <fcntl.h>
#include <unistd.h>

/* Enough for a cloud's credential plugin and one list. --request-timeout replaces it. */
#define LOOKUP_LIMIT (3 * SECOND)

struct names {
    struct arena *arena;
    struct strings list;
};

/* A credential plugin may print a login link, or open /dev/tty to ask for a password. */
static void leave_terminal(void)
{
    int nowhere = open("/dev/null", O_WRONLY);
    if (nowhere >= 0) {
        dup2(nowhere, STDERR_FILENO);
        close(nowhere);
    }
    setsid();
}

static struct client *connect_briefly(struct run *run)
{
    const struct strings *contexts = &run->connection_flags.contexts;
    struct error ignored;
    leave_terminal();
    run->stdin_is_taken = true;
    struct client *client =
        run_client_for(run, contexts->count ? *VEC_LAST(contexts) : NULL, &ignored);
    if (client) {
        millis asked = client->connection->request_timeout;
        client->deadline = clock_now() + (asked ? asked : LOOKUP_LIMIT);
        client->retry_for = 0;
    }
    return client;
}

static void keep_name(void *context, const struct value *item)
{
    struct names *names = context;
    const char *name = value_text_copy(names->arena, item, "metadata.name");
    if (name)
        VEC_ADD(names->arena, &names->list, name);
}

static struct strings list_names(struct arena *arena, struct client *client,
                                 const struct resource *resource)
{
    struct names names = {.arena = arena};
    struct query query = {
        .resource = resource,
        .namespace = client->connection->namespace,
        .metadata_only = true,
    };
    list_start(arena, client, &query, keep_name, &names);
    kube_wait(client);
    return names.list;
}

static struct strings object_names(struct run *run, const struct resource *resource)
{
    struct client *client = connect_briefly(run);
    return client ? list_names(run->arena, client, resource) : (struct strings){0};
}

struct strings lookup_objects(struct run *run, const char *typed)
{
    struct client *client = connect_briefly(run);
    if (!client)
        return (struct strings){0};
    const struct discovery *discovery = discovery_start(run->arena, client);
    kube_wait(client);
    struct strings types = discovery_names_for(run->arena, discovery, typed);
    FOR_EACH (resource, &discovery->resources)
        if (strings_contain(&types, resource_name(run->arena, *resource)))
            return list_names(run->arena, client, *resource);
    return (struct strings){0};
}

static struct strings group_names(struct run *run)
{
    struct strings crds = object_names(run, &CRDS);
    struct strings groups = {0};
    FOR_EACH (crd, &crds)
        strings_add_once(run->arena, &groups, text_or(text_after(*crd, "."), *crd));
    return groups;
}

static struct strings release_names(struct run *run)
{
    struct strings names = {0};
    struct client *client = connect_briefly(run);
    if (client) {
        struct helm_history *history =
            helm_history_start(run->arena, client, client->connection->namespace, NULL);
        kube_wait(client);
        FOR_EACH (revision, history)
            strings_add_once(run->arena, &names, revision->name);
    }
    return names;
}

static struct strings entry_names(struct run *run, enum completion kind)
{
    struct kubeconfig config = {0};
    struct error ignored;
    if (!kubeconfig_load(run->arena, run->connection_flags.kubeconfig, &config, &ignored))
        return (struct strings){0};
    if (kind == COMPLETE_CONTEXTS)
        return kubeconfig_names(run->arena, &config.contexts);
    if (kind == COMPLETE_CLUSTERS)
        return kubeconfig_names(run->arena, &config.clusters);
    return kubeconfig_names(run->arena, &config.users);
}

struct strings lookup_names(struct run *run, enum completion kind)
{
    struct strings names = {0};
    switch (kind) {
    case COMPLETE_CONTEXTS:
    case COMPLETE_CLUSTERS:
    case COMPLETE_USERS:
        names = entry_names(run, kind);
        break;
    case COMPLETE_NAMESPACES:
        names = object_names(run, &NAMESPACES);
        break;
    case COMPLETE_NODES:
        names = object_names(run, &NODES);
        break;
    case COMPLETE_CRDS:
    case COMPLETE_CRDS_OR_OBJECTS:
        names = object_names(run, &CRDS);
        break;
    case COMPLETE_GROUPS:
        names = group_names(run);
        break;
    case COMPLETE_RELEASES:
        names = release_names(run);
        break;
    default:
        break;
    }
    strings_sort(&names);
    return names;
}
