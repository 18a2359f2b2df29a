#include "common/kube/poll.h"

enum {
    LONGEST_BACKOFF = 3
};

bool kube_poll(struct client *client, const struct kube_request *request, millis deadline,
               poll_callback *is_final, void *context)
{
    for (unsigned tries = 0;; tries++) {
        struct arena *scratch = arena_new();
        struct kube_reply reply = kube_fetch(scratch, client, request);
        bool has_ended = is_final(context, &reply);
        arena_free(scratch);
        if (has_ended)
            return true;
        if (clock_now() >= deadline || client_is_stopped(client))
            return false;
        millis next_try = clock_now() + backoff(MIN(tries, LONGEST_BACKOFF));
        loop_sleep(MIN(next_try, deadline));
    }
}
