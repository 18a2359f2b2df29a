/* Which replies are worth another try, and how many requests the server can take at once. */
#pragma once

#include "common/net/http.h"

enum {
    WIDEST_WINDOW = 32
};

enum retry {
    RETRY_NEVER,
    RETRY_BRIEFLY,   /* it is probably the answer, but could be a hiccup */
    RETRY_PATIENTLY, /* the server or the way to it is down, busy or restarting */
};

/* `after_outage`: the server was out of reach a moment ago, so it may still be starting. */
enum retry retry_judge(const struct http_request *request, const struct http_reply *reply,
                       bool after_outage);
/* Whether an error's body came from Kubernetes, and not from a load balancer or a login portal. */
bool reply_is_from_kubernetes(const struct http_reply *reply);
/* How many requests may be in flight after this reply, if `window` could be before it. */
size_t window_after(size_t window, const struct http_reply *reply, bool is_retrying);
