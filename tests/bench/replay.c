/*
 * The floor of a run on a cluster: sends the requests in a JSON file, and throws the replies away.
 * The file is a list of chains. Chains go side by side, and the requests of one in turn, as the
 * pages of a list must.
 */
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/json.h"
#include "common/kube/request.h"

#include <stdio.h>

struct chain {
    struct client *client;
    const struct value *request;
    bool *failed;
};

static void send_request(struct chain *chain);

static void on_reply(void *context, const struct http_reply *reply)
{
    struct chain *chain = context;
    if (reply->status != value_int(chain->request, "status", 0)) {
        fprintf(stderr, "replay: %s got %d\n", value_text(chain->request, "path"), reply->status);
        *chain->failed = true;
    }
    chain->request = chain->request->next;
    if (chain->request)
        send_request(chain);
}

static void send_request(struct chain *chain)
{
    struct http_request request = {
        .method = value_text(chain->request, "method"),
        .path = value_text(chain->request, "path"),
        .accept = value_text(chain->request, "accept"),
        .content_type = value_text(chain->request, "contentType"),
        .body = value_text(chain->request, "body"),
        .on_reply = on_reply,
        .context = chain,
    };
    http_send(chain->client, &request);
}

static const struct value *read_chains(struct arena *arena, const char *path, struct error *err)
{
    struct buf text;
    if (!file_read(arena, path, MAX_INPUT_BYTES, &text, err))
        return NULL;
    return json_parse(arena, buf_text(&text), text.length, NULL, err);
}

static struct client *open_client(struct arena *arena, struct error *err)
{
    struct kubeconfig config;
    struct connection *connection = NEW(arena, struct connection);
    if (!kubeconfig_load(arena, NULL, &config, err))
        return NULL;
    if (!connection_resolve(arena, &config, &(struct connection_flags){0}, NULL, connection, err))
        return NULL;
    return client_new(connection);
}

static int fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return fail("usage: replay FILE");
    struct arena *arena = arena_new();
    struct error err;
    const struct value *chains = read_chains(arena, argv[1], &err);
    if (!chains)
        return fail(err.message);
    struct client *client = open_client(arena, &err);
    if (!client)
        return fail(err.message);

    bool failed = false;
    FOR_EACH_ITEM (requests, chains) {
        struct chain *chain = NEW(arena, struct chain);
        *chain = (struct chain){.client = client, .request = requests->first, .failed = &failed};
        send_request(chain);
    }
    kube_wait(client);
    return failed;
}
