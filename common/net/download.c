#include "common/net/download.h"

#include "common/base/limits.h"
#include "common/base/signals.h"
#include "common/base/url_text.h"
#include "common/net/transport.h"

enum {
    MAX_REDIRECTS = 10,
    SILENT_SECONDS = 30
};

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    struct buf *body = context;
    buf_add_bytes(body, bytes, size * count);
    return body->overflowed ? 0 : size * count;
}

static int on_progress(UNUSED void *context, UNUSED curl_off_t down_total, UNUSED curl_off_t down,
                       UNUSED curl_off_t up_total, UNUSED curl_off_t up)
{
    return signal_received() != 0;
}

bool http_download(struct arena *arena, const char *url, struct buf *body, struct error *err)
{
    const struct connection anonymous = {.server = url_for_libcurl(arena, url)};
    const struct credentials none = {0};
    struct transport transport;
    struct curl_slist *no_headers = NULL;
    char detail[CURL_ERROR_SIZE] = "";

    transport_init(arena, &anonymous, &transport);
    transport.is_download = true;
    CURL *handle = transport_open(arena, &transport, &none, "", &no_headers);
    curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    curl_easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, detail);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, body);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    CURLcode code = curl_easy_perform(handle);
    /* What libcurl names as the host may be a part of the password. */
    if (url_is_ambiguous(url) && code != CURLE_HTTP_RETURNED_ERROR)
        detail[0] = '\0';
    if (body->overflowed)
        error_format(err, "it is larger than the limit of %zu MiB", body->limit / MIB);
    else if (code != CURLE_OK)
        error_format(err, "%s", transport_explain(arena, &transport, handle, code, detail));
    curl_easy_cleanup(handle);
    transport_free(&transport);
    return code == CURLE_OK;
}
