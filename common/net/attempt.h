/* One try of one request: a libcurl handle and what has arrived on it. Private to net/. */
#pragma once

#include "common/net/http.h"
#include "common/net/transport.h"

struct attempt {
    struct arena *arena;
    const struct transport *transport;
    CURL *handle;
    struct curl_slist *headers;
    char detail[CURL_ERROR_SIZE];
    millis started_at, heard_at; /* heard_at is 0 until the first byte */
    int status;                  /* 0 until the headers are complete */
    unsigned sends;              /* libcurl sends again by itself when a reused connection closes */
    struct buf body;
    struct http_reply reply;
};

struct attempt *attempt_new(const struct transport *transport,
                            const struct credentials *credentials,
                            const struct http_request *request, const char *user_agent);
/* The reply to an attempt that libcurl has ended with `code`. */
struct http_reply attempt_reply(struct attempt *attempt, CURLcode code);
void attempt_free(struct attempt *attempt);

/* Adds the texts of the 299 warnings in one Warning header. */
void warnings_parse(struct arena *arena, const char *header, struct strings *warnings);
