#include "common/net/retry.h"

static bool is_from_dead_aggregated_api(const struct http_reply *reply)
{
    if (text_starts_with(reply->body, "service unavailable"))
        return true;
    return reply->status == 503 && text_contains(reply->body, "error trying to reach service");
}

/* The word alone would also match the names of types and objects. */
static bool is_from_webhook(const struct http_reply *reply)
{
    return text_contains(reply->body, " webhook \\\"") ||
           text_contains(reply->body, "conversion webhook ");
}

static bool is_status_object(const struct http_reply *reply)
{
    return *reply->body == '{' && text_contains(reply->body, "\"Status\"");
}

bool reply_is_from_kubernetes(const struct http_reply *reply)
{
    /* A few errors are plain text: an unknown group, a dead aggregated API, load shedding. */
    if (text_starts_with(reply->body, "404 page not found") || is_from_dead_aggregated_api(reply) ||
        text_starts_with(reply->body, "Too many requests"))
        return true;
    return is_status_object(reply);
}

enum retry retry_judge(const struct http_request *request, const struct http_reply *reply,
                       bool after_outage)
{
    if (!reply->status)
        return reply->is_transient ? RETRY_PATIENTLY : RETRY_NEVER;
    if (reply->status >= 500 && !reply_is_from_kubernetes(reply))
        return RETRY_PATIENTLY;
    /* A server that has just started refuses everyone until it has loaded its roles. */
    bool is_refusal = reply->status == 401 || reply->status == 403;
    if (after_outage && is_refusal)
        return RETRY_PATIENTLY;
    bool is_server_trouble = reply->status == 429 || reply->status >= 500;
    if (request->no_retry || !is_server_trouble)
        return RETRY_NEVER;
    /* A webhook picks the code of its own denial, and the server has waited for a dead webhook. */
    if (is_from_webhook(reply))
        return RETRY_NEVER;
    bool is_busy = reply->status == 429 || reply->status == 504 || reply->retry_after;
    if (is_busy || text_contains(reply->body, "etcdserver:"))
        return RETRY_PATIENTLY;
    /* One aggregated API that is down must not hold up the whole run. */
    if (reply->status == 503 && !is_from_dead_aggregated_api(reply))
        return RETRY_PATIENTLY;
    return RETRY_BRIEFLY;
}

/*
 * As in TCP, overload halves the window and each answer widens it. It does not widen while requests
 * are being retried, since the same request could lose each time, and Retry-After grows to 32 s.
 */
size_t window_after(size_t window, const struct http_reply *reply, bool is_retrying)
{
    /* A 429 with a Status is about one thing: a budget, a webhook, or a type's cold cache. */
    if (reply->status == 429 && !is_status_object(reply))
        return MAX(window / 2, 1);
    if (!reply->status || is_retrying)
        return window;
    return MIN(window + 1, WIDEST_WINDOW);
}
