#include "common/model/admission.h"

#include "common/base/buf.h"
#include "common/base/text.h"

#include <string.h>

#define MUTATING_POLICY "policy '"
#define INVALID_VALUE "Invalid value: "

enum {
    LONGEST_QUOTED_VALUE = 80
};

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
    {ADMISSION_POLICY_DENIED, MUTATING_POLICY, "denied request: ", "'", "denied request: "},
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
    {ADMISSION_UNDECODABLE, " cannot be handled as a ", NULL, NULL, ": "},
    {ADMISSION_UNDECODABLE, " is invalid: patch: ", "strict decoding error", NULL,
     "strict decoding error: "},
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

/* The length of the value at `text`, in JSON or in Go's syntax, up to the colon that follows it. */
static size_t value_length(const char *text)
{
    int depth = 0;
    bool is_quoted = false;
    const char *at = text;
    for (; *at; at++) {
        if (is_quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && strchr("{[(", *at))
            depth++;
        else if (!is_quoted && strchr("}])", *at))
            depth--;
        else if (!is_quoted && depth <= 0 && *at == ':')
            break;
    }
    return (size_t)(at - text);
}

static bool is_whole_object(const char *value, size_t length)
{
    if (length > LONGEST_QUOTED_VALUE)
        return true;
    return text_starts_with(value, "\"{") || text_starts_with(value, "\"map[");
}

const char *without_quoted_objects(struct arena *arena, const char *message)
{
    if (!message)
        return NULL;
    struct buf kept = buf_new(arena);
    for (const char *value; (value = text_after(message, INVALID_VALUE));) {
        size_t length = value_length(value);
        buf_add_bytes(&kept, message, (size_t)(value - message));
        if (is_whole_object(value, length))
            buf_add(&kept, "(left out)");
        else
            buf_add_bytes(&kept, value, length);
        message = value + length;
    }
    buf_add(&kept, message);
    return buf_text(&kept);
}

struct admission admission_classify(struct arena *arena, int status, const char *message)
{
    if (!message)
        return (struct admission){.outcome = ADMISSION_PASSED};
    message = without_quoted_objects(arena, message);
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
    admission.is_mutating = text_equal(first->marker, MUTATING_POLICY);
    if (first->name_end)
        admission.name = text_before(arena, first_at + strlen(first->marker), first->name_end);
    if (first->detail_start)
        admission.detail = text_or(text_after(first_at, first->detail_start), message);
    return admission;
}
