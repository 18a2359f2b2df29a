/* Who we are, as the API server sees us. */
#include "cmd/safedrain/gather/gather.h"

const char *gather_user_name(struct arena *arena, struct client *client)
{
    struct value *review = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, review, "apiVersion", "authentication.k8s.io/v1");
    value_put_text(arena, review, "kind", "SelfSubjectReview");
    struct kube_request request = {
        .method = "POST",
        .path = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
        .body = review,
        .no_retry = true,
    };
    struct kube_reply reply = kube_fetch(arena, client, &request);
    return value_text(reply.body, "status.userInfo.username");
}
