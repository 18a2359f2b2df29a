#include "common/model/admission.h"

#include "common/base/text.h"

#include <string.h>

/*
 * A webhook picks the status of its denial and writes the rest of the message, so the status says
 * little, and of these phrases the one that comes first in the message wins.
 */
static const struct phrase {
    enum admission_outcome outcome;
    const char *marker, *also;
    const char *name_end; /* the name runs from the marker to this */
    const char *detail_start;
} phrases[] = {
    {ADMISSION_DENIED, "admission webhook \"", "\" denied the request", "\"",
     "denied the request: "},
    {ADMISSION_NO_DRY_RUN, "admission webhook \"", "does not support dry run", "\""},
    {ADMISSION_WEBHOOK_FAILED, "failed calling webhook \"", NULL, "\"", "\": "},
    {ADMISSION_CONVERSION_FAILED, "conversion webhook for ", NULL, NULL, " failed: "},
    {ADMISSION_POLICY_DENIED, "ValidatingAdmissionPolicy '", NULL, "'", "denied request: "},
    {ADMISSION_QUOTA_EXCEEDED, "exceeded quota: ", NULL, ","},
    {ADMISSION_QUOTA_EXCEEDED, "status unknown for quota: ", NULL, ","},
    {ADMISSION_QUOTA_EXCEEDED, "failed quota: ", NULL, ":"},
    {ADMISSION_CONDITION_ERROR, "is forbidden: expression '", "resulted in error"},
    {ADMISSION_CONDITION_ERROR, "is forbidden: [expression '", "resulted in error"},
    {ADMISSION_FORBIDDEN, "is forbidden: User \"", " cannot "},
    {ADMISSION_NAMESPACE_TERMINATING, "unable to create new content in namespace "},
    {ADMISSION_CRD_TERMINATING, "while custom resource definition is terminating"},
    {ADMISSION_UNDECODABLE, "strict decoding error", NULL, NULL, "strict decoding error: "},
    {ADMISSION_UNDECODABLE, "failed to create typed patch object", NULL, NULL, "): "},
    {ADMISSION_INVALID, " is invalid: ", NULL, NULL, " is invalid: "},
};

static enum admission_outcome outcome_by_status(int status, const char *message)
{
    if (status == 409 && text_contains(message, "already exists"))
        return ADMISSION_PASSED;
    if (status == 404)
        return text_starts_with(message, "namespaces \"") ? ADMISSION_NAMESPACE_MISSING
                                                          : ADMISSION_NOT_SERVED;

    if (status == 403 && !text_contains(message, "not yet ready to handle request"))
        return ADMISSION_REFUSED;
    if (status == 422)
        return ADMISSION_INVALID;
    return status == 503 ? ADMISSION_API_UNAVAILABLE : ADMISSION_OTHER;
}

struct admission admission_classify(struct arena *arena, int status, const char *message)
{
    if (!message)
        return (struct admission){.outcome = ADMISSION_PASSED};
    message = text_copy(arena, message);
    if (!status)
        return (struct admission){.outcome = ADMISSION_NO_ANSWER, .detail = message};

    const struct phrase *first = NULL;
    const char *first_at = NULL;
    FOR_EACH_IN (phrase, phrases) {
        const char *at = strstr(message, phrase->marker);
        if (!at)
            continue;
        if (phrase->also && !strstr(at, phrase->also))
            continue;
        if (!first || at < first_at) {
            first = phrase;
            first_at = at;
        }
    }
    if (!first)
        return (struct admission){.outcome = outcome_by_status(status, message), .detail = message};

    struct admission admission = {.outcome = first->outcome, .detail = message};
    if (first->name_end)
        admission.name = text_before(arena, first_at + strlen(first->marker), first->name_end);
    if (first->detail_start)
        admission.detail = text_or(text_after(first_at, first->detail_start), message);
    return admission;
}
