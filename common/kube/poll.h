/* Waiting for what cannot be watched, such as the answer to a dry run. */
#pragma once

#include "common/kube/request.h"

/* Whether this reply ends the wait, for better or worse. The reply is gone when it returns. */
typedef bool poll_callback(void *context, const struct kube_reply *reply);

/*
 * Sends the request until `is_final` says so, with a growing pause. It sends at least once, and
 * returns false if the deadline came first, or the client was stopped. It steps the loop.
 */
bool kube_poll(struct client *client, const struct kube_request *request, millis deadline,
               poll_callback *is_final, void *context);
