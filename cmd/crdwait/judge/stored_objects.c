#include "cmd/crdwait/judge/stored_objects.h"

#include "cmd/crdwait/model/call_errors.h"
#include "cmd/crdwait/model/codes.h"
#include "cmd/crdwait/model/webhooks.h"
#include "common/model/admission.h"

enum {
    MOST_FIELDS = 20
};

/* Selectors are left to the server, since each object has its own labels and namespace. */
static enum stored_step step_for(const struct webhook *webhook, bool mutating,
                                 const struct target *target)
{
    struct admission_request request = {
        .operation = "UPDATE", .resource = &target->resource, .versions = &target->all_versions};
    if (webhook_matching_rule(webhook, &request))
        return STEP_UPDATE;
    request.operation = "CREATE";
    if (!webhook_matching_rule(webhook, &request))
        return STEP_END;
    return mutating ? STEP_NEW_NAME : STEP_SAME_NAME;
}

struct stored_check *stored_check_new(struct arena *arena, struct cache *cache,
                                      const struct target *target)
{
    if (target->kind != TARGET_TYPE || target->has_no_crd || !target->is_known)
        return NULL;
    struct stored_check *check = NEW(arena, struct stored_check);
    check->arena = arena;
    check->resource = resource_copy(arena, &target->resource);
    FOR_EACH (version, &target->versions)
        VEC_ADD(arena, &check->versions, text_copy(arena, *version));

    struct live_configs configs = live_configs(arena, cache);
    /* A configuration that cannot be read may hold any kind of webhook. */
    if (configs.problem)
        FOR_EACH_IN (is_needed, check->needs_step)
            *is_needed = true;
    FOR_EACH (entry, &configs) {
        const struct webhook_config *config = &(*entry)->config;
        FOR_EACH (webhook, &config->hooks) {
            enum stored_step step = step_for(webhook, config->mutating, target);
            if (step != STEP_END)
                check->needs_step[step] = true;
        }
    }
    return check;
}

enum stored_step stored_check_next(const struct stored_check *check, enum stored_step step)
{
    while (step < STEP_END && step != STEP_SAME_NAME && !check->needs_step[step])
        step++;
    return step;
}

static bool has_webhooks(const struct stored_check *check)
{
    FOR_EACH_IN (is_needed, check->needs_step)
        if (*is_needed)
            return true;
    return false;
}

const char *stored_check_version(const struct stored_check *check, const struct value *stored)
{
    const char *other = NULL;
    FOR_EACH_ITEM (entry, value_at(stored, "metadata.managedFields")) {
        if (!value_get(value_get(entry, "fieldsV1"), "f:spec"))
            continue;
        const char *version = api_version_version(text_or(value_text(entry, "apiVersion"), ""));
        if (text_equal(version, check->resource.version))
            return check->resource.version;
        if (strings_contain(&check->versions, version))
            other = version;
    }
    return text_or(other, check->resource.version);
}

/* A copy without what the server sets itself. */
static struct value *comparable(struct arena *arena, const struct value *object)
{
    struct value *copy = value_copy(arena, object);
    struct value *metadata = value_ensure(arena, copy, "metadata");
    value_remove(copy, "status");
    FOR_EACH_MEMBER (member, metadata)
        if (!TEXT_IS(member->key, "labels", "annotations", "finalizers"))
            value_remove_child(metadata, member);
    /* With these on both sides, a difference is named by its own key and not by its parent's. */
    value_ensure(arena, metadata, "labels");
    value_ensure(arena, metadata, "annotations");
    if (!value_get(copy, "spec"))
        value_ensure(arena, copy, "spec");
    return copy;
}

/* A webhook may derive a value from the object's name, and a copy has another name. */
static void rename_in(struct arena *arena, struct value *value, const char *from, const char *to)
{
    if (text_contains(to, from))
        return;
    while (value->type == VALUE_STRING && text_contains(value->text, from))
        value->text = text_format(arena, "%s%s%s", text_before(arena, value->text, from), to,
                                  text_after(value->text, from));
    for (struct value *child = value->first; child; child = child->next)
        rename_in(arena, child, from, to);
}

/* A value that a webhook sets at creation, such as the creator's name, may come out otherwise. */
static void keep_stored_values(struct arena *arena, struct value *after, const struct value *stored)
{
    const struct value *item = value_first(stored, VALUE_ARRAY);
    for (struct value *child = after->first; child; child = child->next) {
        const struct value *old = child->key ? value_get(stored, child->key) : item;
        bool has_parts = value_is(child->first, VALUE_OBJECT) || child->type == VALUE_OBJECT;
        if (old && has_parts)
            keep_stored_values(arena, child, old);
        else if (old && child->key)
            value_put_copy(arena, after, child->key, old);
        if (item)
            item = item->next;
    }
    FOR_EACH_MEMBER (member, stored)
        if (after->type == VALUE_OBJECT && !value_get(after, member->key))
            value_put_copy(arena, after, member->key, member);
}

/* The paths at which the admitted object differs from the stored one. */
static struct strings mutated_fields(const struct stored_reply *reply)
{
    struct arena *arena = reply->scratch;
    const struct value *before = comparable(arena, reply->stored);
    struct value *after = comparable(arena, reply->body);
    rename_in(arena, after, text_or(value_text(reply->body, "metadata.name"), ""),
              text_or(value_text(reply->stored, "metadata.name"), ""));
    if (reply->step == STEP_NEW_NAME)
        keep_stored_values(arena, after, before);
    struct strings paths = {0};
    value_differences(arena, before, after, MOST_FIELDS, &paths);
    return paths;
}

static void report_mutation(struct stored_check *check, const struct stored_reply *reply,
                            const struct strings *fields)
{
    struct arena *arena = check->arena;
    struct object_ref ref = object_ref_of(arena, &check->resource, reply->stored);
    struct finding *finding =
        finding_add(arena, &check->findings, &STORED_OBJECT_UNMUTATED, ref,
                    "It was stored without passing its mutating webhooks, which would set %s.",
                    strings_join(arena, fields, ", "));
    finding->group_key = finding->message;
    finding->field = text_copy(arena, fields->items[0]);
    if (reply->step == STEP_UPDATE) {
        finding->advice = "An empty patch runs the webhooks, and changes the object for real.";
        finding->command =
            text_format(arena, "%s --type merge -p '{}'", object_ref_command(arena, "patch", ref));
    } else {
        finding->advice = "That webhook acts only on a create, so set those fields by hand.";
        finding->command = object_ref_command(arena, "edit", ref);
    }
}

static bool check_mutation(struct stored_check *check, const struct stored_reply *reply)
{
    /* An object that has changed since it was listed has passed the UPDATE webhooks anyway. */
    bool has_changed = !text_equal(value_text(reply->body, "metadata.resourceVersion"),
                                   value_text(reply->stored, "metadata.resourceVersion"));
    if (reply->step == STEP_UPDATE && has_changed)
        return false;
    struct strings fields = mutated_fields(reply);
    if (!fields.count)
        return false;
    report_mutation(check, reply, &fields);
    return true;
}

static void report_refusal(struct stored_check *check, const struct stored_reply *reply,
                           const struct admission *admission)
{
    struct arena *arena = check->arena;
    struct object_ref ref = object_ref_of(arena, &check->resource, reply->stored);
    const char *who =
        admission->name ? text_format(reply->scratch, "'%s'", admission->name) : "the schema";
    struct finding *finding =
        finding_add(arena, &check->findings, &STORED_OBJECT_REFUSED, ref,
                    "It is stored, but %s would refuse it now: %s", who, admission->detail);
    finding->command = object_ref_command(arena, "edit", ref);
    finding->group_key = finding->message;
}

static void report_untried(struct stored_check *check, const struct stored_reply *reply,
                           const struct admission *admission)
{
    struct arena *arena = check->arena;
    struct object_ref ref = object_ref_of(arena, &check->resource, reply->stored);
    struct finding *finding = finding_add(arena, &check->findings, &STORED_OBJECT_UNCHECKED, ref,
                                          "It could not be tried: %s", reply->message);
    finding->group_key = text_format(arena, "%d", admission->outcome);
}

/* The name is taken, the object has gone, or only a quota is left, which comes after webhooks. */
static bool is_harmless(enum admission_outcome outcome, enum stored_step step)
{
    if (outcome == ADMISSION_PASSED || outcome == ADMISSION_NOT_SERVED)
        return true;
    return outcome == ADMISSION_QUOTA_EXCEEDED && step == STEP_SAME_NAME;
}

static bool is_refusal(enum admission_outcome outcome)
{
    return outcome == ADMISSION_DENIED || outcome == ADMISSION_POLICY_DENIED ||
           outcome == ADMISSION_INVALID;
}

static void report_beyond_update(struct stored_check *check, const struct stored_reply *reply,
                                 const struct admission *refusal, const struct strings *fields)
{
    struct arena *arena = check->arena;
    report_mutation(check, reply, fields);
    struct finding *finding = VEC_LAST(&check->findings);
    VEC_ADD(arena, &finding->details,
            text_format(arena, "an update that sets them is refused: %s", refusal->detail));
    finding->group_key = text_format(arena, "%s %s", finding->message, refusal->detail);
    finding->advice = "No update can repair it. It must be saved, deleted and created again. Check "
                      "first what its operator deletes with it.";
    finding->command = NULL;
}

/* The reply is to a copy. If that passes with more fields, it is they that the update may not set.
 */
static void explain_refusal(struct stored_check *check, const struct stored_reply *reply,
                            const struct admission *refusal)
{
    struct strings fields = {0};
    if (!reply->message)
        fields = mutated_fields(reply);
    if (fields.count)
        report_beyond_update(check, reply, refusal, &fields);
    else
        report_refusal(check, reply, refusal);
}

static void note_schema_untried(struct stored_check *check, struct object_ref object,
                                const char *failure)
{
    struct finding *finding =
        finding_add(check->arena, &check->findings, &NOT_TRIED, object,
                    "Whether stored objects fit the schema is unknown: %s", failure);
    finding->group_key = NOT_TRIED.code;
}

/* For a create that no webhook needs. A webhook's denial of it says nothing of the stored object.
 */
static bool check_schema_reply(struct stored_check *check, const struct stored_reply *reply,
                               const struct admission *admission)
{
    if (admission->outcome == ADMISSION_INVALID) {
        report_refusal(check, reply, admission);
        return true;
    }
    if (admission->outcome != ADMISSION_DENIED && admission->outcome != ADMISSION_POLICY_DENIED)
        note_schema_untried(check, object_ref_of(check->arena, &check->resource, reply->stored),
                            reply->message);
    return false;
}

/* Returns whether the object is done with. */
static bool check_failure(struct stored_check *check, const struct stored_reply *reply,
                          const struct admission *admission)
{
    if (is_harmless(admission->outcome, reply->step))
        return false;
    if (!check->needs_step[reply->step])
        return check_schema_reply(check, reply, admission);
    if (is_refusal(admission->outcome) && reply->step != STEP_NEW_NAME)
        report_refusal(check, reply, admission);
    else
        report_untried(check, reply, admission);
    return true;
}

void check_stored_reply(struct stored_check *check, struct stored_object *object,
                        const struct stored_reply *reply)
{
    struct admission admission = admission_classify(object->arena, reply->status, reply->message);
    bool is_done = true;
    if (object->refusal.detail) {
        explain_refusal(check, reply, &object->refusal);
    } else if (reply->step == STEP_UPDATE && is_refusal(admission.outcome)) {
        object->refusal = admission;
        object->step = STEP_NEW_NAME;
        return;
    } else if (reply->message) {
        is_done = check_failure(check, reply, &admission);
    } else {
        is_done = check_mutation(check, reply);
    }
    object->step = is_done ? STEP_END : stored_check_next(check, reply->step + 1);
}

void report_unlisted(struct stored_check *check, int status, const char *failure)
{
    struct arena *arena = check->arena;
    struct object_ref crd =
        resource_ref(arena, &CRDS, NULL, resource_name(arena, &check->resource));
    const char *dropped = dropped_version_in_error(arena, failure);
    if (dropped)
        describe_dropped_version(
            arena, dropped,
            finding_add(arena, &check->findings, &STORED_VERSION_DROPPED, crd, "%s", failure));
    else if (status == 403 && !has_webhooks(check))
        note_schema_untried(check, crd, failure);
    else
        finding_add(arena, &check->findings, &STORED_OBJECT_UNCHECKED, crd,
                    "Its objects could not be listed: %s", failure);
}
