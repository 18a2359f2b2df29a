/* What the answer to an apply means: done, to be tried again, or the user's to put right. */
#include "cmd/crdwait/judge/apply/apply.h"

#include "cmd/crdwait/model/secrets.h"
#include "common/base/encoding.h"
#include "common/base/escape.h"

enum {
    CONFLICTS_SHOWN = 5,
    LONGEST_QUOTE = 400, /* the server may print a whole object into its message */
};

/* The reason stands at the end, after the value that it is about. */
static const char *quotable(struct arena *arena, const struct step *step, const char *message)
{
    message =
        without_secrets(arena, step->document->object, without_quoted_objects(arena, message));
    size_t length = strlen(message);
    if (length <= LONGEST_QUOTE)
        return message;
    const char *end = message + length - LONGEST_QUOTE / 4;
    size_t kept = LONGEST_QUOTE / 2;
    while (kept && !utf8_starts_character(message[kept]))
        kept--;
    while (*end && !utf8_starts_character(*end))
        end++;
    return text_format(arena, "%.*s ... %s", (int)kept, message, end);
}

static bool is_field_conflict(const struct write_reply *reply)
{
    return value_find(value_at(reply->body, "details.causes"), "reason", "FieldManagerConflict");
}

/* Where an install leaves "" for its operator to fill in. Returns whether it dropped such a key. */
static bool drop_placeholder(struct step *step, const char *field)
{
    const char *path = step_is(step, &SECRETS) ? ".data." : ".metadata.annotations.";
    bool has_placeholders = step_is(step, &SECRETS) || step_is_webhook_config(step);
    if (!has_placeholders || !text_starts_with(field, path))
        return false;
    struct value *object = step->document->object;
    struct value *map = step_is(step, &SECRETS) ? value_get(object, "data")
                                                : value_at(object, "metadata.annotations");
    const struct value *entry = value_get(map, field + strlen(path));
    if (!value_is(entry, VALUE_STRING) || *entry->text)
        return false;
    step->progress.kept_key = entry->key;
    value_remove(map, entry->key);
    return true;
}

static bool drop_placeholders(struct step *step, const struct write_reply *reply)
{
    bool has_dropped = false;
    FOR_EACH_ITEM (cause, value_at(reply->body, "details.causes"))
        if (drop_placeholder(step, value_text(cause, "field")))
            has_dropped = true;
    return has_dropped;
}

void note_kept_placeholder(struct arena *arena, const struct step *step, struct findings *findings)
{
    if (!step->progress.kept_key)
        return;
    struct finding *note =
        step_finding(arena, findings, &PLACEHOLDER_KEPT, step,
                     "'%s' is empty in the file and has been filled in since, so its value stays.",
                     step->progress.kept_key);
    note->group_key = note->message;
}

static void report_conflict(struct arena *arena, struct step *step, const struct write_reply *reply,
                            const struct apply_flags *flags)
{
    struct strings managers = {0};
    struct strings fields = {0};
    FOR_EACH_ITEM (cause, value_at(reply->body, "details.causes")) {
        const char *manager = text_between(arena, value_text(cause, "message"), "\"", "\"");
        strings_add_once(arena, &managers, text_or(manager, "another manager"));
        VEC_ADD(arena, &fields, text_copy(arena, text_or(value_text(cause, "field"), "a field")));
    }
    const char *owners = strings_join(arena, &managers, "', '");
    struct finding *finding =
        step_finding(arena, &step->progress.failure, &APPLY_CONFLICT, step,
                     "It was not applied, since '%s' has set other values.", owners);
    VEC_ADD(arena, &finding->details, strings_summary(arena, &fields, CONFLICTS_SHOWN));
    finding->group_key = owners;
    finding->advice = "Take those fields out of the file, or pass --force-conflicts.";
    if (flags->command)
        finding->accept = (struct acceptance){
            .damage = "the file's values replace them",
            .command = text_format(arena, "%s --force-conflicts", flags->command),
        };
}

static const struct outcome {
    enum admission_outcome outcome;
    const struct finding_type *type;
    enum {
        AFTER_PAUSE,
        AFTER_GATE,
        AFTER_OTHERS /* only while other objects go in, since it may need one of them */
    } retry;
    const char *message, *advice;
} outcomes[] = {
    {ADMISSION_DENIED, &OBJECT_DENIED, AFTER_OTHERS, "A webhook refuses it.",
     "Change the object as the message says."},
    {ADMISSION_POLICY_DENIED, &OBJECT_DENIED, AFTER_OTHERS, "An admission policy refuses it.",
     "Change the object as the message says."},
    {ADMISSION_CONDITION_ERROR, &OBJECT_DENIED, AFTER_OTHERS,
     "A webhook's matchConditions refuse it.", "Change the object as the message says."},
    {ADMISSION_REFUSED, &OBJECT_DENIED, AFTER_OTHERS, "The server refuses it.",
     "Change the object as the message says."},
    {ADMISSION_UNDECODABLE, &OBJECT_INVALID, AFTER_OTHERS, "It does not fit its type.",
     "Correct the object."},
    {ADMISSION_INVALID, &OBJECT_INVALID, AFTER_OTHERS, "It is not valid.", "Correct the object."},
    {ADMISSION_FORBIDDEN, &FORBIDDEN, AFTER_OTHERS, "You may not apply it.",
     "Grant the permission. An apply needs both create and patch."},
    {ADMISSION_QUOTA_EXCEEDED, &QUOTA_EXCEEDED, AFTER_PAUSE, "A quota has no room for it.",
     "Raise the quota."},
    {ADMISSION_NAMESPACE_MISSING, &NAMESPACE_MISSING, AFTER_PAUSE, "Its namespace does not exist.",
     "Create the namespace, or add it to the bundle."},
    {ADMISSION_NAMESPACE_TERMINATING, &NAMESPACE_TERMINATING, AFTER_PAUSE,
     "Its namespace is being deleted.", "Wait until the namespace has gone, and create it again."},
    {ADMISSION_NO_ANSWER, &NO_CONNECTION, AFTER_PAUSE,
     "Its apply got no answer, so it may or may not be stored."},
    {ADMISSION_WEBHOOK_FAILED, &APPLY_FAILED, AFTER_GATE, "A webhook that guards it is down."},
    {ADMISSION_CONVERSION_FAILED, &APPLY_FAILED, AFTER_GATE, "Its conversion webhook is down."},
    {ADMISSION_NOT_SERVED, &APPLY_FAILED, AFTER_GATE, "Its type is not served."},
    {ADMISSION_API_UNAVAILABLE, &APPLY_FAILED, AFTER_GATE, "The API that serves it is down."},
    {ADMISSION_OTHER, &APPLY_FAILED, AFTER_OTHERS, "The server does not store it.",
     "Change the object as the message says."},
};

static const struct outcome *outcome_of(enum admission_outcome outcome)
{
    FOR_EACH_IN (row, outcomes)
        if (row->outcome == outcome)
            return row;
    return &outcomes[COUNT_OF(outcomes) - 1];
}

static void report_failure(struct arena *arena, struct step *step, const struct write_reply *reply)
{
    struct step_progress *progress = &step->progress;
    const struct outcome *row =
        outcome_of(admission_classify(arena, reply->status, reply->message).outcome);
    struct finding *finding =
        step_finding(arena, &progress->failure, row->type, step, "%s", row->message);
    const char *said = quotable(arena, step, reply->message);
    VEC_ADD(arena, &finding->details, text_format(arena, QUOTED "%s", said));
    finding->group_key = text_copy(arena, said);
    finding->advice = row->advice;
    if (text_starts_with(reply->message, "Operation cannot be fulfilled"))
        finding->advice = "Remove metadata.resourceVersion and metadata.uid from the file.";
    progress->is_refused = row->retry == AFTER_OTHERS;
    progress->needs_gate = row->retry == AFTER_GATE;
}

static void report_terminating(struct arena *arena, struct step *step)
{
    struct finding *finding = step_finding(
        arena, &step->progress.failure, &OBJECT_TERMINATING, step,
        "The stored object is being deleted, and can be created only when it has gone.");
    finding->advice = "Its finalizers say what it waits for.";
    finding->command = object_ref_command(arena, "describe", step->ref);
}

void take_write_reply(struct step *step, const struct write_reply *reply,
                      const struct apply_flags *flags)
{
    struct step_progress *progress = &step->progress;
    struct arena *arena = step_clear_failure(step);
    progress->tries++;
    progress->stage = STEP_WAITING;
    progress->cleared_at = 0;
    progress->is_refused = false;
    if (is_field_conflict(reply)) {
        if (drop_placeholders(step, reply)) {
            progress->tries = 0;
            return;
        }
        progress->stage = STEP_FAILED;
        report_conflict(arena, step, reply, flags);
    } else if (reply->message) {
        report_failure(arena, step, reply);
    } else if (object_is_terminating(reply->body)) {
        report_terminating(arena, step);
    } else {
        progress->stage = STEP_APPLIED;
        progress->was_created = reply->status == 201;
    }
}
