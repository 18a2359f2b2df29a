#include "cmd/crdwait/gather/other_contexts.h"

#include "cmd/crdwait/model/targets.h"
#include "common/base/escape.h"

#define SEARCH_TIMEOUT (5 * SECOND)

static struct client *open_context(struct run *run, const char *name, millis deadline,
                                   struct error *err)
{
    /* --token, --server and the like were meant for one cluster, and must reach no other. */
    const struct connection_flags flags = {.kuberc = run->connection_flags.kuberc};
    struct connection *connection = NEW(run->arena, struct connection);
    if (!connection_resolve(run->arena, run->kubeconfig, &flags, name, connection, err))
        return NULL;
    struct client *client = client_new(connection);
    client->retry_for = 0;
    client->quiet = client->credentials.stdin_is_taken = true;
    /* A credential plugin blocks, so it runs before any server's time has started. */
    return credentials_update(&client->credentials, MIN(deadline, clock_now() + SEARCH_TIMEOUT),
                              err)
               ? client
               : NULL;
}

void search_start(struct search *search, struct run *run, const struct strings *awaited,
                  millis deadline)
{
    search->started = true;
    FOR_EACH (entry, &run->kubeconfig->contexts) {
        if (awaited->count == 1 && strings_contain(awaited, entry->key))
            continue;
        struct error err;
        struct client *client = open_context(run, entry->key, deadline, &err);
        struct searched_context context = {entry->key};
        if (client)
            context.discovery = discovery_start(run->arena, client);
        else
            context.failure = text_copy(run->arena, err.message);
        VEC_ADD(run->arena, search, context);
    }
    FOR_EACH (context, search)
        if (context->discovery)
            context->discovery->client->deadline = MIN(deadline, clock_now() + SEARCH_TIMEOUT);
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
    FOR_EACH (context, search)
        if (context->discovery && !text_equal(context->name, own) &&
            serves(arena, context->discovery, sought))
            VEC_ADD(arena, &found, context->name);
    return found;
}

void search_explain(struct arena *arena, const struct search *search, struct sought sought,
                    const char *own, struct finding *finding)
{
    if (!sought.name && !sought.group) {
        finding->advice = "Check that this is the right cluster. The other contexts can be "
                          "searched only for a name or a --group.";
        return;
    }
    struct strings found = search_find(arena, search, sought, own);
    size_t asked = 0;
    FOR_EACH (context, search) {
        const struct discovery *discovery = context->discovery;
        const char *failure = !discovery        ? context->failure
                              : discovery->done ? discovery->failure
                                                : "no answer before the timeout";
        asked += !failure && !text_equal(context->name, own);
        if (failure)
            VEC_ADD(arena, &finding->details,
                    text_format(arena, "context '%s' could not be searched: %s", context->name,
                                failure));
    }
    if (found.count) {
        finding->message = finding->group_key =
            text_format(arena, "It is not in '%s'; it is in '%s'.", text_or(own, "this cluster"),
                        strings_join(arena, &found, "', '"));
        finding->advice = "Install the CRD in this cluster, or point this command and the "
                          "controller at that one.";
        finding->command = sought.name
                               ? shell_command(arena, "kubectl crdwait %s --context %s",
                                               sought.name, found.items[0])
                               : shell_command(arena, "kubectl crdwait --group %s --context %s",
                                               sought.group, found.items[0]);
    } else {
        VEC_ADD(arena, &finding->details,
                asked ? text_format(arena, "nor is it in the %s that answered",
                                    text_count(arena, asked, "other context"))
                      : "there is no other context that could be searched");
    }
}
