#include "common/net/attempt.h"

#include "common/base/limits.h"

#include <string.h>

/* Returns what follows the closing quote, or NULL if there is none. */
static const char *read_quoted(const char *opening, struct buf *text)
{
    for (const char *at = opening + 1; *at; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && at[1])
            at++;
        buf_add_char(text, *at);
    }
    return NULL;
}

void warnings_parse(struct arena *arena, const char *header, struct strings *warnings)
{
    for (const char *quote; (quote = strchr(header, '"'));) {
        bool has_code_299 = text_starts_with(header + strspn(header, " ,"), "299 ");
        struct buf text = buf_new(arena);
        header = read_quoted(quote, &text);
        if (!header)
            return;
        if (has_code_299 && text.length)
            VEC_ADD(arena, warnings, buf_text(&text));
    }
}

/* The headers of an interim reply, such as 100 Continue, are followed by more. */
static void note_end_of_headers(struct attempt *attempt)
{
    long status = 0;
    if (curl_easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK)
        attempt->status = status >= 200 ? (int)status : 0;
}

static void note_retry_after(struct attempt *attempt, const char *value)
{
    int64_t seconds;
    if (text_to_int(value, &seconds))
        attempt->reply.retry_after = MAX(MIN(seconds, 3600) * SECOND, 1);
}

static size_t on_header(char *bytes, size_t size, size_t count, void *context)
{
    struct attempt *attempt = context;
    struct arena *arena = attempt->arena;
    const char *line = text_trim(arena, text_copy_bytes(arena, bytes, size * count));
    const char *name = text_before(arena, line, ":");
    const char *value = text_trim(arena, text_after(line, ":"));

    attempt->heard_at = clock_now();
    if (!*line)
        note_end_of_headers(attempt);
    else if (text_equal_ignoring_case(name, "Content-Type"))
        attempt->reply.content_type = value;
    else if (text_equal_ignoring_case(name, "Warning"))
        warnings_parse(arena, value, &attempt->reply.warnings);
    else if (text_equal_ignoring_case(name, "Retry-After"))
        note_retry_after(attempt, value);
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
    /* An empty value removes the header, which would cost a round trip before a large body. */
    add_header(attempt, "Expect", "");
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
        if (code == CURLE_OK)
            code = CURLE_GOT_NOTHING;
        reply.failure = transport_explain(attempt->arena, attempt->transport, attempt->handle, code,
                                          attempt->detail);
        reply.is_transient = transport_failure_is_transient(attempt->handle, code);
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
