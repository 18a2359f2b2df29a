/* Shows what common/ reads, with no plugin's judgement in between. Only the tests run it. */
#include "common/cli/plugin.h"
#include "common/data/json.h"
#include "common/data/manifest.h"
#include "common/kube/discovery.h"
#include "common/kube/watch_cache.h"
#include "common/net/download.h"

struct options {
    bool recursive;
    int64_t page_size;
    millis timeout, retry_for;
};

#define FIELD(name) offsetof(struct options, name)

static const struct option options[] = {
    {"recursive", 'R', OPTION_BOOL, FIELD(recursive), NULL, "Read subdirectories too"},
    {"page-size", 0, OPTION_INT, FIELD(page_size), "N", "Objects in each page"},
    {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION", "Limit on the run", "1h"},
    {"retry-for", 0, OPTION_DURATION, FIELD(retry_for), "DURATION", "Limit on retries", "1m"},
    {0},
};

static struct client *connect_with_limits(struct run *run)
{
    const struct options *given = run->options;
    struct client *client = run_connect(run);
    if (client) {
        client->deadline = clock_now() + given->timeout;
        client->retry_for = given->retry_for;
    }
    return client;
}

static struct query config_maps(const struct run *run, const struct client *client)
{
    const struct options *given = run->options;
    return (struct query){
        .resource = &CONFIG_MAPS,
        .namespace = client->connection->namespace,
        .page_size = given->page_size,
    };
}

static void print_manifests(struct run *run)
{
    const struct options *given = run->options;
    struct manifest_options how = {.recursive = given->recursive, .download = http_download};
    struct documents documents = {0};
    struct error err;
    if (!manifests_read(run->arena, &run->arguments, &how, &documents, &err)) {
        run_fail(run, &BAD_INPUT, "%s", err.message);
        return;
    }
    FOR_EACH (document, &documents)
        puts(json_format(run->arena, document->object));
}

static void print_types(struct run *run)
{
    struct client *client = connect_with_limits(run);
    if (!client)
        return;
    const struct discovery *discovery = discovery_start(run->arena, client);
    kube_wait(client);
    if (discovery->failure)
        run_fail_request(run, discovery->status, discovery->failure, "discover the types");
    FOR_EACH (type, &discovery->resources)
        if ((*type)->preferred)
            puts(resource_name(run->arena, *type));
    FOR_EACH (api, &discovery->stale)
        printf("stale %s\n", *api);
}

static void print_name(void *context, const struct value *item)
{
    (void)context;
    puts(value_text(item, "metadata.name"));
}

static void print_names(struct run *run, struct client *client)
{
    struct query query = config_maps(run, client);
    const struct listing *listing = list_start(run->arena, client, &query, print_name, NULL);
    kube_wait(client);
    if (listing->failure)
        run_fail_request(run, listing->status, listing->failure, "list configmaps");
}

static void list(struct run *run)
{
    struct client *client = connect_with_limits(run);
    if (client)
        print_names(run, client);
}

/* As if its own work on the first list had taken all the time. */
static void list_past_deadline(struct run *run)
{
    struct client *client = connect_with_limits(run);
    if (!client)
        return;
    print_names(run, client);
    client->deadline = clock_now();
    print_names(run, client);
}

static void print_change(void *context, const void *old, const void *new)
{
    (void)context;
    if (!old)
        printf("added %s\n", value_text(new, "metadata.name"));
    else if (!new)
        printf("removed %s\n", value_text(old, "metadata.name"));
    fflush(stdout);
}

static void follow(struct run *run)
{
    struct client *client = connect_with_limits(run);
    if (!client)
        return;
    struct query query = config_maps(run, client);
    struct watch_cache *cache = watch_cache_start(client, &query, NULL, NULL);
    cache->on_change = print_change;
    while (!watch_cache_get(cache, query.namespace, "last") && !client_is_stopped(client))
        loop_step(client->deadline);
    if (client_is_stopped(client))
        run_fail_request(run, cache->status, text_or(cache->failure.message, "timed out"),
                         "follow configmaps");
    watch_cache_free(cache);
}

static void print_reply(void *context, const struct kube_reply *reply)
{
    printf("%d%s\n", reply->status, reply->repeated ? " repeated" : "");
    if (!kube_ok(reply))
        run_fail_request(context, reply->status, reply->message, "create a configmap");
}

/* The first goes alone, so that the others find a connection open. */
static void create(struct run *run)
{
    struct client *client = connect_with_limits(run);
    if (!client)
        return;
    FOR_EACH (name, &run->arguments) {
        struct value *body = value_new(run->arena, VALUE_OBJECT);
        value_put_text(run->arena, value_ensure(run->arena, body, "metadata"), "name", *name);
        struct kube_request request = {
            .method = "POST",
            .path = collection_path(run->arena, &CONFIG_MAPS, client->connection->namespace, NULL),
            .body = body,
        };
        kube_send(client, &request, print_reply, run);
        if (name == run->arguments.items)
            kube_wait(client);
    }
    kube_wait(client);
}

#define COMMAND(word, purpose, function)                                                           \
    &(const struct command)                                                                        \
    {                                                                                              \
        .name = (word), .summary = (purpose), .options = options,                                  \
        .options_size = sizeof(struct options), .run = (function)                                  \
    }

int main(int argc, char **argv)
{
    const struct command *const commands[] = {
        COMMAND("manifests", "Print the objects in each PATH as JSON", print_manifests),
        COMMAND("types", "Print the types that the server has", print_types),
        COMMAND("list", "Print the names of the ConfigMaps", list),
        COMMAND("list-late", "List them again when the time is up", list_past_deadline),
        COMMAND("follow", "Print ConfigMaps as they come and go, until one is 'last'", follow),
        COMMAND("create", "Create ConfigMaps with these names", create),
        NULL,
    };
    const struct finding_type *const no_types[] = {NULL};
    const struct plugin plugin = {
        .name = "probe",
        .summary = "Try the client library",
        .commands = commands,
        .finding_types = no_types,
    };
    return plugin_main(&plugin, argc, argv);
}
