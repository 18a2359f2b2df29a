/*
 * An empty dry-run patch calls the UPDATE hooks on an object as it is stored. Hooks for CREATE
 * alone need the object sent again: under its own name to hear a refusal, since a copy could be
 * refused just for being a duplicate, and under a new one to get the mutated object back.
 */
#include "cmd/crdwait/gather/stored_objects.h"

#include "cmd/crdwait/gather/dry_run.h"
#include "common/base/escape.h"
#include "common/data/json.h"

enum {
    MOST_FIELDS = 20
};
enum step {
    STEP_UPDATE,
    STEP_SAME_NAME,
    STEP_NEW_NAME,
    STEP_END
};

struct check {
    struct arena *arena;
    struct stored_check *stored_check;
    struct value *stored;
    enum step step;
};

static struct value *comparable(struct arena *arena, const struct value *object)
{
    struct value *copy = value_copy(arena, object),
                 *metadata = value_ensure(arena, copy, "metadata");
    value_remove(copy, "status");
    FOR_EACH_MEMBER (member, metadata)
        if (!TEXT_IS(member->key, "labels", "annotations", "finalizers"))
            value_remove_child(metadata, member);
    /* So that a difference is named by its own key. */
    value_ensure(arena, metadata, "labels");
    value_ensure(arena, metadata, "annotations");
    if (!value_get(copy, "spec"))
        value_ensure(arena, copy, "spec");
    return copy;
}

/* A hook may derive a value from the object's name, which is not the same for a copy. */
static void rename_in(struct arena *arena, struct value *value, const char *from, const char *to)
{
    while (value->type == VALUE_STRING && text_contains(value->text, from) &&
           !text_contains(to, from))
        value->text = text_format(arena, "%s%s%s", text_before(arena, value->text, from), to,
                                  text_after(value->text, from));
    for (struct value *child = value->first; child; child = child->next)
        rename_in(arena, child, from, to);
}

/* What a hook sets at creation, such as the creator's name, is not expected to come out the same.
 */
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
        item = item ? item->next : NULL;
    }
    FOR_EACH_MEMBER (member, stored)
        if (after->type == VALUE_OBJECT && !value_get(after, member->key))
            value_put_copy(arena, after, member->key, member);
}

struct strings mutated_fields(struct arena *arena, const struct value *stored,
                              const struct value *admitted, bool only_added)
{
    struct value *after = comparable(arena, admitted);
    struct strings paths = {0};
    rename_in(arena, after, text_or(value_text(admitted, "metadata.name"), ""),
              text_or(value_text(stored, "metadata.name"), ""));
    stored = comparable(arena, stored);
    if (only_added)
        keep_stored_values(arena, after, stored);
    value_differences(arena, stored, after, MOST_FIELDS, &paths);
    return paths;
}

static void report_mutation(const struct check *check, const struct strings *fields)
{
    struct stored_check *stored_check = check->stored_check;
    struct arena *arena = stored_check->arena;
    struct object_ref ref = object_ref_of(arena, &stored_check->resource, check->stored);
    const char *named = strings_join(arena, fields, ", ");
    struct finding *finding = finding_add(
        arena, &stored_check->findings, &STORED_OBJECT_UNMUTATED, ref,
        "It was stored without passing its mutating webhooks, which would set %s.", named);
    finding->group_key = finding->message;
    finding->field = text_copy(arena, fields->items[0]);
    if (check->step == STEP_UPDATE) {
        finding->advice = "An empty patch runs them, and changes the object for real.";
        finding->command =
            text_format(arena, "%s --type merge -p '{}'", object_ref_command(arena, "patch", ref));
    } else {
        finding->advice = "That webhook acts only on a create, so set those fields by hand.";
        finding->command = object_ref_command(arena, "edit", ref);
    }
}

/* Returns whether the object has a finding now. */
static bool judge_reply(const struct check *check, const struct kube_reply *reply)
{
    struct stored_check *stored_check = check->stored_check;
    struct admission admission = admission_classify(reply->arena, reply->status, reply->message);
    bool refused = admission.outcome == ADMISSION_DENIED ||
                   admission.outcome == ADMISSION_POLICY_DENIED ||
                   admission.outcome == ADMISSION_INVALID;
    /* An object that has changed since it was listed has passed the UPDATE hooks anyway. */
    bool is_same = check->step != STEP_UPDATE ||
                   text_equal(value_text(reply->body, "metadata.resourceVersion"),
                              value_text(check->stored, "metadata.resourceVersion"));
    if (kube_ok(reply) && is_same) {
        struct strings fields =
            mutated_fields(reply->arena, check->stored, reply->body, check->step == STEP_NEW_NAME);
        if (fields.count)
            report_mutation(check, &fields);
        return fields.count > 0;
    }
    if (admission.outcome == ADMISSION_PASSED || admission.outcome == ADMISSION_NOT_SERVED ||
        (check->step == STEP_SAME_NAME && admission.outcome == ADMISSION_QUOTA_EXCEEDED))
        return false;

    struct object_ref ref = object_ref_of(reply->arena, &stored_check->resource, check->stored);
    struct finding *finding;
    if (refused && check->step != STEP_NEW_NAME) {
        finding = finding_add(stored_check->arena, &stored_check->findings, &STORED_OBJECT_REFUSED,
                              ref, "It is stored, but %s would refuse it now: %s",
                              admission.name ? text_format(reply->arena, "'%s'", admission.name)
                                             : "the schema",
                              admission.detail);
        finding->command = object_ref_command(stored_check->arena, "edit", ref);
    } else {
        finding =
            finding_add(stored_check->arena, &stored_check->findings, &STORED_OBJECT_UNCHECKED, ref,
                        "It could not be tried: %s", reply->message);
    }
    finding->group_key = finding->type == &STORED_OBJECT_REFUSED
                             ? finding->message
                             : text_format(stored_check->arena, "%d", admission.outcome);
    return true;
}

static void on_reply(void *context, const struct kube_reply *reply);

static void go_on(struct check *check)
{
    struct stored_check *stored_check = check->stored_check;
    const bool wanted[] = {stored_check->updates, stored_check->validates_creates,
                           stored_check->mutates_creates, true};
    while (!wanted[check->step])
        check->step++;
    if (check->step == STEP_END) {
        arena_free(check->arena);
        return;
    }
    struct value *object = check->stored;
    if (check->step != STEP_UPDATE) {
        object = object_as_new(check->arena, object, value_text(object, "metadata.namespace"));
        if (check->step == STEP_NEW_NAME)
            value_put_text(check->arena, value_get(object, "metadata"), "name",
                           unused_name(check->arena));
    }
    dry_run_send(stored_check->client, check->step == STEP_UPDATE ? DRY_TOUCH : DRY_CREATE,
                 &stored_check->resource, object, on_reply, check);
}

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct check *check = context;
    check->step = judge_reply(check, reply) ? STEP_END : check->step + 1;
    go_on(check);
}

static void on_item(void *context, const struct value *item)
{
    if (object_is_terminating(item))
        return;
    struct arena *arena = arena_new();
    struct check *check = NEW(arena, struct check);
    *check = (struct check){arena, context, value_copy(arena, item)};
    check->stored_check->checked++;
    go_on(check);
}

static void on_listed(void *context, struct listing *listing)
{
    struct stored_check *stored_check = context;
    if (listing->failure)
        finding_add(stored_check->arena, &stored_check->findings, &STORED_OBJECT_UNCHECKED,
                    resource_ref(stored_check->arena, &CRDS, NULL,
                                 resource_name(stored_check->arena, &stored_check->resource)),
                    "Its objects could not be listed: %s", listing->failure);
}

/* Selectors are left to the server, since each object has its own labels and namespace. */
static void note_hooks(struct stored_check *stored_check, struct cache *cache,
                       const struct target *target)
{
    struct live_configs configs = live_configs(stored_check->arena, cache);
    struct admission_request create = {"CREATE", &target->resource, NULL, &target->versions},
                             update = create;
    update.operation = "UPDATE";
    stored_check->updates = stored_check->validates_creates = stored_check->mutates_creates =
        configs.problem != NULL;
    FOR_EACH (entry, &configs) {
        FOR_EACH (webhook, &(*entry)->config.hooks) {
            if (webhook_matching_rule(webhook, &update))
                stored_check->updates = true;
            else if (webhook_matching_rule(webhook, &create))
                *((*entry)->config.mutating ? &stored_check->mutates_creates
                                            : &stored_check->validates_creates) = true;
        }
    }
}

struct stored_check *stored_check_start(struct arena *arena, struct client *client,
                                        struct cache *cache, const struct target *target,
                                        const char *namespace)
{
    struct stored_check *stored_check = NEW(arena, struct stored_check);
    *stored_check = (struct stored_check){arena, client, resource_copy(arena, &target->resource)};
    note_hooks(stored_check, cache, target);
    if (target->has_no_crd || !(stored_check->updates || stored_check->validates_creates ||
                                stored_check->mutates_creates))
        return NULL;
    stored_check->listing = list_start(
        arena, client, &(struct query){&stored_check->resource, namespace}, on_item, stored_check);
    stored_check->listing->on_done = on_listed;
    return stored_check;
}
