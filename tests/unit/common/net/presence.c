#include "common/kube/request.h"
#include "tests/unit/common/check.h"

#define STATUS(reason, details)                                                                    \
    "{\"kind\": \"Status\", \"message\": \"no\", \"reason\": \"" reason                            \
    "\", \"details\": " details "}"
#define NAMED "{\"name\": \"a\"}"

Test(presence, only_a_not_found_that_names_the_object_is_absence)
{
    static const struct {
        int status;
        const char *body;
        enum presence presence;
    } cases[] = {
        {200, "{}", PRESENCE_FOUND},
        {404, STATUS("NotFound", NAMED), PRESENCE_ABSENT},
        {404, STATUS("NotFound", "{}"), PRESENCE_UNKNOWN},
        {404, STATUS("", NAMED), PRESENCE_UNKNOWN},
        {404, "404 page not found\n", PRESENCE_UNKNOWN},
        {404, "<html>Not Found", PRESENCE_UNKNOWN},
        {403, STATUS("Forbidden", NAMED), PRESENCE_UNKNOWN},
        {200, "<html>Sign in", PRESENCE_UNKNOWN},
    };
    FOR_EACH_IN (row, cases) {
        struct http_reply http = {
            .status = row->status, .body = row->body, .length = strlen(row->body)};
        struct kube_reply reply = kube_reply_from(scratch(), &http, NULL, false);
        expect_number(row->body, kube_presence(&reply), row->presence);
    }
}
