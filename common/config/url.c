#include "common/config/url.h"

#include "common/base/text.h"
#include "common/base/url_text.h"

#include <curl/curl.h>
#include <string.h>

static char *part(struct arena *arena, CURLU *parsed, CURLUPart which, unsigned flags)
{
    char *text = NULL;
    curl_url_get(parsed, which, &text, flags);
    char *copy = text_copy(arena, text);
    curl_free(text);
    return copy;
}

static void take_parts(struct arena *arena, CURLU *parsed, struct url *url)
{
    const char *written_port = part(arena, parsed, CURLUPART_PORT, 0);
    url->scheme = part(arena, parsed, CURLUPART_SCHEME, 0);
    url->host = part(arena, parsed, CURLUPART_HOST, 0);
    url->port = part(arena, parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    url->authority =
        written_port ? text_format(arena, "%s:%s", url->host, written_port) : url->host;

    const char *path = text_or(part(arena, parsed, CURLUPART_PATH, 0), "");
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    url->path = text_copy_bytes(arena, path, length);
}

bool url_parse(struct arena *arena, const char *text, struct url *url)
{
    if (!text_contains(text, "://"))
        text = text_format(arena, "http://%s", text);
    text = url_for_libcurl(arena, text);
    CURLU *parsed = must_exist(curl_url());
    bool valid = curl_url_set(parsed, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    if (valid)
        take_parts(arena, parsed, url);
    curl_url_cleanup(parsed);
    return valid && url->host;
}
