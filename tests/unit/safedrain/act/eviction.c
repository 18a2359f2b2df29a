#include "cmd/safedrain/act/eviction.h"
#include "tests/unit/safedrain/fixtures.h"

Test(eviction, each_answer_has_its_meaning)
{
    static const struct {
        int status;
        const char *message, *cause;
        enum eviction_outcome outcome;
    } cases[] = {
        {201, NULL, "", ANSWER_ACCEPTED},
        {404, "pods \"p\" not found", "", ANSWER_GONE},
        {404, "404 page not found", "", ANSWER_UNSURE},
        {409, "the UID in the precondition (1) does not match", "", ANSWER_GONE},
        {409, "the object has been modified", "", ANSWER_UNSURE},
        {403, "unable to create new content", "NamespaceTerminating", ANSWER_GONE},
        {429, "Cannot evict pod", "DisruptionBudget", ANSWER_BLOCKED},
        {403, "pdb disruptions allowed is negative", "", ANSWER_BLOCKED},
        {429, "Too many requests", "", ANSWER_UNSURE},
        {404, "admission webhook \"w\" denied the request: no", "", ANSWER_DENIED},
        {500, "Internal error occurred: failed calling webhook \"w\": EOF", "", ANSWER_DENIED},
        {500, "This pod has more than one PodDisruptionBudget", "", ANSWER_REFUSED},
        {403, "cannot create resource \"pods/eviction\"", "", ANSWER_REFUSED},
    };
    FOR_EACH_IN (row, cases) {
        struct kube_reply reply = {
            .arena = scratch(),
            .status = row->status,
            .body =
                parse(text_format(scratch(), "details: {causes: [{reason: '%s'}]}", row->cause)),
            .message = row->message,
        };
        if (text_starts_with(row->message, "pods \"p\"")) {
            reply.reason = "NotFound";
            value_put_text(scratch(), value_get(reply.body, "details"), "name", "p");
        }
        expect_number(text_or(row->message, "success"), eviction_classify(&reply).outcome,
                      row->outcome);
    }
}
