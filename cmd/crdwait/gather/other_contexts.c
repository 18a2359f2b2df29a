#include "cmd/crdwait/gather/other_contexts.h"

#define SEARCH_TIMEOUT (5 * SECOND)

static millis search_deadline(millis run_deadline)
{
    millis own_deadline = clock_now() + SEARCH_TIMEOUT;
    return MIN(run_deadline, own_deadline);
}

static struct client *client_of_other(struct run *run, const char *name, struct error *err)
{
    /* --token, --server and the like were meant for one cluster, and must reach no other. */
    const struct connection_flags flags = {.kuberc = run->connection_flags.kuberc};
    struct connection *connection = NEW(run->arena, struct connection);
    if (!connection_resolve(run->arena, run->kubeconfig, &flags, name, connection, err))
        return NULL;
    return client_new(connection);
}

bool connect_to_controller(struct run *run, const struct wait_spec *spec, struct client **client)
{
    *client = NULL;
    if (!spec->controller_context)
        return true;
    struct error err;
    *client = client_of_other(run, spec->controller_context, &err);
    if (!*client)
        return run_fail(run, &BAD_INPUT, "--controller-context: %s", err.message);
    return true;
}

static struct client *open_context(struct run *run, const char *name, millis deadline,
                                   struct error *err)
{
    struct client *client = client_of_other(run, name, err);
    if (!client)
        return NULL;
    client->retry_for = 0;
    client->quiet = true;
    client->credentials.stdin_is_taken = true;
    /* A credential plugin blocks, so it runs before any server's time has started. */
    if (!credentials_update(&client->credentials, search_deadline(deadline), err))
        return NULL;
    return client;
}

void search_start(struct search *search, struct run *run, const struct strings *awaited,
                  millis deadline)
{
    search->started = true;
    FOR_EACH (entry, &run->kubeconfig->contexts) {
        if (awaited->count == 1 && strings_contain(awaited, entry->key))
            continue;
        struct error err;
        struct searched_context context = {.name = entry->key};
        context.client = open_context(run, entry->key, deadline, &err);
        if (context.client)
            context.discovery = discovery_start(run->arena, context.client);
        else
            context.failure = text_copy(run->arena, err.message);
        VEC_ADD(run->arena, search, context);
    }
    FOR_EACH (context, search)
        if (context->client)
            context->client->deadline = search_deadline(deadline);
}

bool search_is_running(const struct search *search)
{
    FOR_EACH (context, search)
        if (context->discovery && !context->discovery->done)
            return true;
    return false;
}

static bool serves(struct arena *arena, const struct discovery *discovery, struct sought sought)
{
    if (sought.name)
        return type_is_served(arena, sought.name, discovery);
    FOR_EACH (entry, &discovery->resources)
        if (sought.group && text_equal((*entry)->group, sought.group))
            return true;
    return false;
}

struct strings search_find(struct arena *arena, const struct search *search, struct sought sought,
                           const char *own)
{
    struct strings found = {0};
    FOR_EACH (context, search) {
        if (!context->discovery || text_equal(context->name, own))
            continue;
        if (serves(arena, context->discovery, sought))
            VEC_ADD(arena, &found, context->name);
    }
    return found;
}

const char *searched_context_failure(const struct searched_context *context)
{
    if (!context->discovery)
        return context->failure;
    if (!context->discovery->done)
        return "no answer before the timeout";
    return context->discovery->failure;
}
