/* The small parsers of text: --allow, URLs, bundles of CAs, and the API server's refusals. */
#include "cmd/crdwait/model/call_errors.h"
#include "common/base/allowance.h"
#include "common/base/url_text.h"
#include "common/config/ca_bundle.h"
#include "tests/fuzz/fuzz.h"

#define PASSWORD "\001"

static void check_allowance(struct arena *arena, const char *text)
{
    struct error err;
    const char *code;
    if (!allowance_parse(arena, text, &code, &err))
        return;
    struct strings allowed = {.items = &text, .count = 1};
    struct object_ref pod = {.kind = "Pod", .namespace = "shop", .name = "web-0"};
    if (is_allowed(&allowed, &(struct finding_type){.code = "no-room"}, pod))
        assert(text_equal(code, "no-room"));
}

/* Whatever else a password holds, none of it is shown. */
static void check_url(struct arena *arena, const char *text)
{
    url_for_libcurl(arena, text);
    url_without_secrets(arena, text);
    const char *url = text_format(arena, "https://me:" PASSWORD "%s" PASSWORD "@host/path", text);
    assert(!text_contains(url_without_password(arena, url), PASSWORD));
}

static void check_refusal(struct arena *arena, const char *text)
{
    static const int statuses[] = {400, 403, 404, 422, 500};
    FOR_EACH_IN (status, statuses) {
        struct admission admission = admission_classify(arena, *status, text);
        assert(admission.outcome != ADMISSION_PASSED);
        is_webhook_crash(&admission);
    }
    without_quoted_objects(arena, text);
    fault_in_error(text);
    dropped_version_in_error(arena, text);
}

FUZZ(arena, text, length)
{
    if (strlen(text) != length)
        return;
    check_allowance(arena, text);
    check_url(arena, text);
    check_refusal(arena, text);
    const char *intact = ca_bundle_intact(arena, text);
    assert(text_equal(ca_bundle_intact(arena, intact), intact));
}
