#include "common/kube/access.h"

#include "common/base/map.h"

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct access *access = context;
    if (kube_ok(reply))
        access->answer =
            value_is_true(reply->body, "status.allowed") ? ACCESS_ALLOWED : ACCESS_DENIED;
}

static void access_review(struct client *client, struct access *access)
{
    struct arena *scratch = arena_new();
    struct value *review = value_new(scratch, VALUE_OBJECT);
    value_put_text(scratch, review, "apiVersion", "authorization.k8s.io/v1");
    value_put_text(scratch, review, "kind", "SelfSubjectAccessReview");
    struct value *asked = value_ensure(scratch, review, "spec.resourceAttributes");
    value_put_text(scratch, asked, "verb", access->verb);
    value_put_text(scratch, asked, "group", access->resource->group);
    value_put_text(scratch, asked, "resource", access->resource->plural);
    value_put_text(scratch, asked, "subresource", access->subresource);
    value_put_text(scratch, asked, "namespace",
                   access->resource->namespaced ? access->namespace : NULL);
    value_put_text(scratch, asked, "name", access->name);

    struct kube_request request = {
        .method = "POST",
        .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
        .body = review,
    };
    access->answer = ACCESS_UNKNOWN;
    kube_send(client, &request, on_reply, access);
    arena_free(scratch);
}

struct strings access_check(struct arena *arena, struct client *client, struct accesses *needed)
{
    struct map asked = {0};
    FOR_EACH (access, needed) {
        const char *words = access_describe(arena, access);
        if (map_has(&asked, words))
            continue;
        map_set(arena, &asked, words, access);
        access_review(client, access);
    }
    kube_wait(client);

    struct strings denied = {0};
    FOR_EACH (entry, &asked) {
        const struct access *access = entry->value;
        if (access->answer == ACCESS_DENIED)
            VEC_ADD(arena, &denied, entry->key);
    }
    return denied;
}
