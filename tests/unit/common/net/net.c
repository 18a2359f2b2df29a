#include "common/kube/request.h"
#include "common/net/attempt.h"
#include "common/net/proxy.h"
#include "common/net/retry.h"
#include "tests/unit/common/check.h"

#define STATUS(message) "{\"kind\":\"Status\",\"message\":\"" message "\"}"

static struct url url_of(const char *text)
{
    struct url url = {0};
    cr_assert(url_parse(scratch(), text, &url), "%s", text);
    return url;
}

Test(net, no_proxy_follows_go)
{
    static const struct {
        const char *server, *no_proxy;
        bool direct;
    } cases[] = {
        {"localhost", "", true},
        {"127.9.9.9", "", true},
        {"[::1]", "", true},
        {"api.corp.test", "", false},
        {"api.corp.test", "x, * ,y", true},
        {"API.corp.test", "CORP.test", true},
        {"api.corp.test", "*.corp.test", true},
        {"api.corp.test", ".corp.test", true},
        {"api.corp.test", "other.test,,corp.test", true},
        {"corp.test", "corp.test", true},
        {"corp.test", "api.corp.test", false},
        {"corp.test", "*.corp.test", false},
        {"corp.test", ".corp.test", false},
        {"notcorp.test", "corp.test", false},
        {"https://corp.test", "corp.test:443", true},
        {"https://corp.test:6443", "corp.test:443", false},
        {"10.1.2.3", "10.0.0.0/15", true},
        {"10.1.2.3", "a.test,10.0.0.0/8", true},
        {"10.2.2.3", "10.0.0.0/15", false},
        {"10.1.2.3", "1.2.3,10.0.0.0/99", false},
        {"10.1.2.3:1", "10.1.2.3:1", true},
        {"[fd00::1]", "fd00::/8", true},
        {"[fd00::1]:1", "[fd00:0::1]:1", true},
    };
    FOR_EACH_IN (row, cases) {
        struct url url = url_of(row->server);
        cr_expect_eq(proxy_is_bypassed(scratch(), &url, row->no_proxy), row->direct, "%s with %s",
                     row->server, row->no_proxy);
    }
}

Test(net, the_proxy_is_chosen_as_in_go)
{
    static const char *const variables[] = {"HTTPS_PROXY", "https_proxy", "HTTP_PROXY",
                                            "http_proxy",  "NO_PROXY",    "no_proxy"};
    static const struct {
        const char *server, *environment, *configured, *chosen;
    } cases[] = {
        {"https://a.test", "ALL_PROXY=p:1 HTTP_PROXY=p:1", NULL, ""},
        {"http://a.test", "HTTP_PROXY=p:1", NULL, "http://p:1"},
        {"https://a.test", "HTTPS_PROXY=p:1 https_proxy=q:1", NULL, "http://p:1"},
        {"https://a.test", "https_proxy=u:pw@p NO_PROXY=b no_proxy=*", NULL, "http://u:pw@p:80"},
        {"https://a.test", "HTTPS_PROXY=p:1 no_proxy=A.test", NULL, ""},
        {"https://localhost", "HTTPS_PROXY=p:1", NULL, ""},
        {"https://localhost", "NO_PROXY=*", "socks5://p:1", "socks5h://p:1"},
    };
    FOR_EACH_IN (row, cases) {
        FOR_EACH_IN (name, variables)
            unsetenv(*name);
        struct strings settings = strings_split(scratch(), row->environment, ' ');
        FOR_EACH (setting, &settings)
            putenv(text_copy(scratch(), *setting));
        struct url url = url_of(row->server);
        expect_text(row->environment, proxy_choose(scratch(), &url, row->configured), row->chosen);
    }
}

Test(net, only_warnings_with_code_299_count)
{
    static const char *const cases[][2] = {
        {"299 - \"a, b\"", "a, b"},
        {"299 - \"say \\\"x\\\"\", 199 - \"no\", 299 - \"c\" \"a date\"", "say \"x\"|c"},
        {"299 - \"cut\\", ""},
    };
    FOR_EACH_IN (row, cases) {
        struct strings warnings = {0};
        warnings_parse(scratch(), (*row)[0], &warnings);
        expect_text((*row)[0], joined(warnings), (*row)[1]);
    }
}

Test(net, retries_what_is_transient)
{
    static const struct {
        int status;
        const char *body;
        enum retry retry;
        bool no_retry, after_outage;
    } cases[] = {
        {200, "{}", RETRY_NEVER},
        {403, STATUS("forbidden"), RETRY_NEVER},
        {403, STATUS("forbidden"), RETRY_PATIENTLY, .after_outage = true},
        {429, "Too many requests, please try again later.", RETRY_PATIENTLY},
        {429, STATUS("Cannot evict pod"), RETRY_NEVER, .no_retry = true},
        {502, "<html>", RETRY_PATIENTLY, .no_retry = true},
        {503, STATUS("shutting down"), RETRY_PATIENTLY},
        {503, "service unavailable", RETRY_BRIEFLY},
        {503, "error trying to reach service: EOF", RETRY_BRIEFLY},
        {500, STATUS("oops"), RETRY_BRIEFLY},
        {500, STATUS("etcdserver: leader changed"), RETRY_PATIENTLY},
        {500, STATUS("failed calling webhook \\\"a\\\": EOF"), RETRY_NEVER},
        {500, STATUS("conversion webhook for a/v1, Kind=A failed"), RETRY_NEVER},
        {429, STATUS("admission webhook \\\"a\\\" denied the request"), RETRY_NEVER},
        {504, STATUS("timeout (get validatingwebhookconfigurations)"), RETRY_PATIENTLY},
    };
    FOR_EACH_IN (row, cases) {
        struct http_reply reply = {.status = row->status, .body = row->body};
        struct http_request request = {.no_retry = row->no_retry};
        expect_number(row->body, retry_judge(&request, &reply, row->after_outage), row->retry);
    }
}

Test(net, overload_narrows_the_window_and_answers_widen_it)
{
    static const struct {
        size_t before, after;
        int status;
        const char *body;
        bool is_retrying;
    } cases[] = {
        {32, 16, 429, "Too many requests, please try again later."},
        {32, 16, 429, "<html>Slow down"},
        {1, 1, 429, "Too many requests, please try again later."},
        {8, 8, 0, ""},
        {8, 9, 200, "{}"},
        {8, 8, 200, "{}", .is_retrying = true},
        {8, 9, 429, STATUS("storage is (re)initializing")},
        {32, 32, 200, "{}"},
    };
    FOR_EACH_IN (row, cases) {
        struct http_reply reply = {.status = row->status, .body = row->body};
        size_t after = window_after(row->before, &reply, row->is_retrying);
        expect_number(row->body, (int64_t)after, (int64_t)row->after);
    }
}

Test(net, a_reply_from_something_else_has_no_status)
{
    static const struct {
        int sent;
        const char *body;
        int status;
        const char *message;
    } cases[] = {
        {404, STATUS("pods \\\"a\\\" not found"), 404, "pods \"a\" not found"},
        {404, "404 page not found\n", 404, "404 page not found"},
        {404, "<html>Not Found", 0, "HTTP 404 with a web page"},
        {403, "blocked by policy", 0, "HTTP 403 with 'blocked by policy'"},
        {200, "<html>Sign in", 0, "HTTP 200 with a web page"},
        {200, "{\"items\": [", 0, "the JSON ends too early"},
        {302, "", 0, "redirects"},
        {401, "", 401, "log in again"},
        {401, STATUS("admission webhook \\\"a.b\\\" denied the request: who?"), 403, "who?"},
        {429, "", 429, "limits the rate"},
    };
    FOR_EACH_IN (row, cases) {
        struct http_reply http = {
            .status = row->sent, .body = row->body, .length = strlen(row->body)};
        struct kube_reply reply = kube_reply_from(scratch(), &http, NULL, false);
        expect_number(row->body, reply.status, row->status);
        expect_part(row->body, reply.message, row->message);
    }
}
