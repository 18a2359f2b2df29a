#include "common/net/attempt.h"

#include "common/base/limits.h"

#include <string.h>

void warnings_parse(struct arena *arena, const char *header, struct strings *warnings)
{
    for (const char *quote; (quote = strchr(header, '"'));) {
        bool counts = text_starts_with(header + strspn(header, " ,"), "299 ");
        struct buf text = buf_new(arena);
        for (header = quote + 1; *header && *header != '"'; header++) {
            header += *header == '\\' && header[1];
            buf_add_char(&text, *header);
        }
        if (!*header++)
            return;
        if (counts && text.length)
            VEC_ADD(arena, warnings, buf_text(&text));
    }
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct attempt *attempt = context;
    struct arena *arena = attempt->arena;
    const char *line = text_trim(arena, text_copy_bytes(arena, bytes, size * count));
    const char *name = text_before(arena, line, ":"),
               *value = text_trim(arena, text_after(line, ":"));
    int64_t seconds;
    long status = 0;

    attempt->heard_at = clock_now();
    if (!*line && curl_easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK)
        attempt->status = status >= 200 ? (int)status : 0;
    else if (text_equal_ignoring_case(name, "Content-Type"))
        attempt->reply.content_type = value;
    else if (text_equal_ignoring_case(name, "Warning"))
        warnings_parse(arena, value, &attempt->reply.warnings);
    else if (text_equal_ignoring_case(name, "Retry-After") && text_to_int(value, &seconds))
        attempt->reply.retry_after = MAX(MIN(seconds, 3600) * SECOND, 1);
    return size * count;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct attempt *attempt = context;
    attempt->heard_at = clock_now();
    buf_add_bytes(&attempt->body, bytes, size * count);
    return attempt->body.overflowed ? 0 : size * count;
}

static int on_send(void *context, UNUSED char *address, UNUSED char *own_address, UNUSED int port,
                   UNUSED int own_port)
{
    struct attempt *attempt = context;
    attempt->sends++;
    return CURL_PREREQFUNC_OK;
}

static void add_header(struct attempt *attempt, const char *name, const char *value)
{
    if (value)
        attempt->headers = must_exist(curl_slist_append(
            attempt->headers, text_format(attempt->arena, "%s: %s", name, value)));
}

struct attempt *attempt_new(const struct transport *transport,
                            const struct credentials *credentials,
                            const struct http_request *request, const char *user_agent)
{
    struct arena *arena = arena_new();
    struct attempt *attempt = NEW(arena, struct attempt);
    attempt->arena = attempt->reply.arena = arena;
    attempt->transport = transport;
    attempt->started_at = clock_now();
    attempt->body = buf_with_limit(arena, MAX_REPLY_BYTES);

    CURL *handle = transport_open(arena, transport, credentials, request->path, &attempt->headers);
    attempt->handle = handle;
    add_header(attempt, "User-Agent", user_agent);
    add_header(attempt, "Accept", request->accept);
    add_header(attempt, "Content-Type", request->content_type);
    add_header(attempt, "Expect", ""); /* removes it, and so a round trip before a large body */
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, attempt->headers);
    if (request->body)
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, request->body);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    if (!request->on_line)
        curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS,
                         (long)MAX(transport->connection->request_timeout, 0));
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, attempt->detail);
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, on_send);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, attempt);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, attempt);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, attempt);
    return attempt;
}

struct http_reply attempt_reply(struct attempt *attempt, CURLcode code)
{
    struct http_reply reply = attempt->reply;
    reply.body = "";
    if (attempt->body.overflowed) {
        reply.failure = text_format(attempt->arena, "the reply is larger than the limit of %zu MiB",
                                    MAX_REPLY_BYTES / MIB);
    } else if (code != CURLE_OK || !attempt->status) {
        code = code == CURLE_OK ? CURLE_GOT_NOTHING : code;
        reply.failure = transport_explain(attempt->arena, attempt->transport, attempt->handle, code,
                                          attempt->detail);
        reply.is_transient = transport_failure_may_pass(attempt->handle, code);
    } else {
        reply.status = attempt->status;
        reply.body = buf_text(&attempt->body);
        reply.length = attempt->body.length;
    }
    return reply;
}

void attempt_free(struct attempt *attempt)
{
    if (!attempt)
        return;
    curl_easy_cleanup(attempt->handle);
    curl_slist_free_all(attempt->headers);
    arena_free(attempt->arena);
}
