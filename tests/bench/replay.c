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

int main(int argc, char **argv)
{
    struct arena *arena = arena_new();
    struct error err = {"usage: replay FILE"};
    struct kubeconfig config;
    struct connection connection;
    struct buf text;
    const struct value *chains = NULL;
    if (argc == 2 && file_read(arena, argv[1], MAX_INPUT_BYTES, &text, &err))
        chains = json_parse(arena, buf_text(&text), text.length, NULL, &err);
    if (!chains || !kubeconfig_load(arena, NULL, &config, &err) ||
        !connection_resolve(arena, &config, &(struct connection_flags){0}, NULL, &connection,
                            &err)) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    struct client *client = client_new(&connection);
    bool failed = false;
    FOR_EACH_ITEM (requests, chains) {
        struct chain *chain = NEW(arena, struct chain);
        *chain = (struct chain){client, requests->first, &failed};
        send_request(chain);
    }
    kube_wait(client);
    return failed;
}
