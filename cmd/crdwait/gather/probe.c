#include "cmd/crdwait/gather/probe.h"

#include "cmd/crdwait/model/call_errors.h"
#include "cmd/crdwait/model/samples.h"
#include "cmd/crdwait/model/synthetic.h"
#include "common/base/escape.h"
#include "common/data/json.h"
#include "common/kube/list.h"
#include "common/model/patch.h"

#define LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"

void probe_run_cancel(struct probe_run *run)
{
    kube_cancel(run->call);
    arena_free(run->repair.arena);
    run->call = NULL;
    run->repair.arena = NULL;
}

static struct probe_reply keep_reply(const struct probe_run *run, const struct kube_reply *reply,
                                     const char *operation)
{
    struct arena *arena = run->arena;
    struct admission admission = admission_classify(arena, reply->status, reply->message);
    struct probe_reply kept = {
        .admission = admission,
        .message = without_quoted_objects(arena, reply->message),
        .operation = operation,
        .lacks_patch = run->may_not_patch && reply->status == 409,
        .is_stored = run->is_stored,
        .is_terminating = run->is_terminating,
        .labels = labels_from(arena, value_at(reply->body, "metadata.labels")),
        .is_beyond_repair = admission.outcome == ADMISSION_INVALID,
        .is_stored_copy = run->source == SOURCE_STORED,
        .managed_versions = run->managed_versions,
    };
    if (run->probe.kind == PROBE_SYNTHETIC && !is_webhook_crash(&admission))
        kept.object = value_copy(arena, run->object);
    FOR_EACH (warning, &reply->warnings)
        VEC_ADD(arena, &kept.warnings, text_copy(arena, *warning));
    return kept;
}

static void finish(struct probe_run *run, struct probe_reply reply)
{
    *run->reply = reply;
    probe_run_cancel(run);
    run->on_done(run->context);
}

/* The next object to try after the schema has refused this one, or NULL. */
static struct value *repaired_object(struct probe_run *run, const struct kube_reply *reply)
{
    if (!run->may_repair)
        return NULL;
    if (!run->repair.arena) {
        run->repair.arena = arena_new();
        run->repair.schema = json_or_null(run->repair.arena, run->schema);
    }
    return cel_repair_next(&run->repair, run->object, value_at(reply->body, "details.causes"));
}

static const char *operation_of(const struct probe_run *run, const struct kube_reply *reply)
{
    if (run->verb != DRY_APPLY)
        return run->verb == DRY_CREATE ? "CREATE" : "UPDATE";
    if (kube_ok(reply))
        return reply->status == 201 ? "CREATE" : "UPDATE";
    return run->probe.kind == PROBE_SYNTHETIC ? "CREATE" : NULL;
}

static void on_reply(void *context, const struct kube_reply *reply);
static void send_from_schema(struct probe_run *run, enum probe_source source);

static void send_object(struct probe_run *run, enum dry_verb verb)
{
    run->verb = verb;
    if (verb == DRY_CREATE)
        run->object = object_as_new(run->arena, run->object, run->probe.attributes.namespace);
    run->call = dry_run_send(run->client, verb, &run->resource, run->object, on_reply, run);
}

/* How much the reply to a synthetic object shows of the webhooks, least first. */
enum reply_worth {
    WORTH_NOTHING, /* the object did not get as far as the webhooks */
    WORTH_CRASH,
    WORTH_ANSWER,
    WORTH_ALL, /* another object would show no more */
};

static enum reply_worth worth_of(const struct probe_run *run, const struct admission *admission)
{
    if (is_webhook_crash(admission))
        return WORTH_CRASH;
    switch (admission->outcome) {
    case ADMISSION_INVALID:
    case ADMISSION_UNDECODABLE:
    case ADMISSION_POLICY_DENIED:
    case ADMISSION_CONDITION_ERROR:
    case ADMISSION_REFUSED:
    case ADMISSION_OTHER:
        return WORTH_NOTHING;
    case ADMISSION_DENIED:
        return text_equal(admission->name, run->last_webhook) ? WORTH_ALL : WORTH_ANSWER;
    default:
        return WORTH_ALL;
    }
}

/* Of two crashes the first is kept, since a crash on a real object says more. */
static bool is_better(const struct probe_run *run, enum reply_worth worth)
{
    if (!run->best.message)
        return true;
    enum reply_worth best = worth_of(run, &run->best.admission);
    return worth == WORTH_CRASH ? worth > best : worth >= best;
}

/* A webhook that fails on one object of ours may be healthy, so it gets a chance with another. */
static void finish_or_vary(struct probe_run *run, struct probe_reply reply)
{
    enum reply_worth worth = worth_of(run, &reply.admission);
    if (is_better(run, worth))
        run->best = reply;
    bool lacks_a_field = worth == WORTH_CRASH || reply.admission.is_mutating;
    if (run->source == SOURCE_STORED && worth != WORTH_ALL)
        send_from_schema(run, SOURCE_SCHEMA);
    else if (run->source == SOURCE_SCHEMA && lacks_a_field && run->calls_webhooks)
        send_from_schema(run, SOURCE_FULL_SCHEMA);
    else
        finish(run, run->best);
}

/*
 * An apply also needs the permission to patch, and is stricter than kubectl's about repeated keys.
 * A create has neither problem.
 */
static void on_reply(void *context, const struct kube_reply *reply)
{
    struct probe_run *run = context;
    enum admission_outcome outcome =
        admission_classify(reply->arena, reply->status, reply->message).outcome;
    run->call = NULL;

    bool is_patch = run->verb == DRY_APPLY || run->verb == DRY_MERGE;
    if (is_patch && outcome == ADMISSION_FORBIDDEN) {
        run->may_not_patch = true;
        send_object(run, DRY_CREATE);
        return;
    }
    if (run->verb == DRY_APPLY && outcome == ADMISSION_UNDECODABLE) {
        send_object(run, DRY_CREATE);
        return;
    }
    if (outcome == ADMISSION_INVALID) {
        struct value *repaired = repaired_object(run, reply);
        if (repaired) {
            run->object = repaired;
            send_object(run, run->verb);
            return;
        }
    }
    finish_or_vary(run, keep_reply(run, reply, operation_of(run, reply)));
}

static void send_as_synthetic(struct probe_run *run, const struct value *object)
{
    struct arena *arena = run->arena;
    const struct request_attributes *attributes = &run->probe.attributes;
    run->object = object_as_new(arena, object, attributes->namespace);
    drop_nulls(run->object);
    /* A webhook may patch into the annotations, which an applied object always has. */
    value_put_text(arena, value_ensure(arena, run->object, "metadata.annotations"), "crdwait-probe",
                   "true");
    FOR_EACH (label, &attributes->labels)
        value_put_text(arena, value_ensure(arena, run->object, "metadata.labels"), label->key,
                       label->value);
    send_object(run, DRY_APPLY);
}

static void send_user_copy(struct probe_run *run)
{
    struct arena *arena = run->arena;
    struct value *copy = value_copy(arena, run->probe.user_object->object);
    value_put_text(arena, value_ensure(arena, copy, "metadata"), "name", unused_name(arena));
    send_as_synthetic(run, copy);
}

/* Its labels go with the rest of its metadata, since the plan has said which webhooks are called.
 */
static void send_stored_copy(struct probe_run *run, const struct value *stored)
{
    struct arena *arena = run->arena;
    struct value *copy = value_copy(arena, stored);
    value_remove(copy, "status");
    value_put_text(arena, value_put(arena, copy, "metadata", VALUE_OBJECT), "name",
                   unused_name(arena));
    run->source = SOURCE_STORED;
    send_as_synthetic(run, copy);
}

static void send_made_up(struct probe_run *run)
{
    struct arena *scratch = arena_new();
    const struct value *schema = json_or_null(scratch, run->schema);
    struct value *made = synthetic_object(scratch, &run->resource, schema, unused_name(scratch));
    if (run->source == SOURCE_FULL_SCHEMA)
        synthetic_fill(scratch, made, schema);
    arena_free(run->repair.arena);
    run->repair = (struct cel_repair){0};
    run->may_repair = true;
    send_as_synthetic(run, made);
    arena_free(scratch);
}

static void on_openapi(void *context, const struct kube_reply *reply)
{
    struct probe_run *run = context;
    run->schema = "{}";
    FOR_EACH_MEMBER (schema, value_at(reply->body, "components.schemas")) {
        const struct value *named = value_find(value_get(schema, "x-kubernetes-group-version-kind"),
                                               "kind", run->resource.kind);
        if (text_equal(value_text(named, "group"), run->resource.group))
            run->schema = schema_outline(run->arena, schema);
    }
    send_made_up(run);
}

/* Anyone may read the OpenAPI document, so it serves a user who may not read the CRD. */
static void ask_openapi(struct probe_run *run)
{
    struct buf path = buf_new(run->arena);
    buf_add(&path, "/openapi/v3/apis/");
    buf_add_url_part(&path, run->resource.group);
    buf_add_char(&path, '/');
    buf_add_url_part(&path, run->resource.version);
    run->call =
        kube_send(run->client, &(struct kube_request){.path = buf_text(&path)}, on_openapi, run);
}

static void send_from_schema(struct probe_run *run, enum probe_source source)
{
    run->source = source;
    if (run->schema)
        send_made_up(run);
    else
        ask_openapi(run);
}

static void on_converted(void *context, const struct kube_reply *reply)
{
    struct probe_run *run = context;
    run->call = NULL;
    finish(run, keep_reply(run, reply, NULL));
}

/* A list may come from the server's cache, but a get is converted there and then. */
static void get_converted(struct probe_run *run, const struct value *stored)
{
    struct kube_request request =
        kube_get_request(run->arena, &run->resource, value_text(stored, "metadata.namespace"),
                         value_text(stored, "metadata.name"), NULL);
    run->call = kube_send(run->client, &request, on_converted, run);
}

static void list_one(struct probe_run *run);

static void on_listed(void *context, const struct kube_reply *reply)
{
    struct probe_run *run = context;
    enum probe_kind kind = run->probe.kind;
    const struct value *first = value_first(value_get(reply->body, "items"), VALUE_ARRAY);
    run->call = NULL;
    if (reply->status == 403 && !run->lists_own_namespace && run->resource.namespaced) {
        run->lists_own_namespace = true;
        list_one(run);
    } else if (kind == PROBE_SYNTHETIC && first) {
        send_stored_copy(run, first);
    } else if (kind == PROBE_SYNTHETIC) {
        send_from_schema(run, SOURCE_SCHEMA);
    } else if (kind == PROBE_READ || !kube_ok(reply)) {
        finish(run, keep_reply(run, reply, NULL));
    } else if (!first) {
        finish(run, (struct probe_reply){0});
    } else if (kind == PROBE_CONVERT) {
        get_converted(run, first);
    } else {
        run->object = value_copy(run->arena, first);
        send_object(run, DRY_TOUCH);
    }
}

static void list_one(struct probe_run *run)
{
    struct query query = {.resource = &run->resource};
    if (run->lists_own_namespace)
        query.namespace = run->probe.attributes.namespace;
    if (run->probe.kind == PROBE_STORED)
        query.labels = run->probe.selector;
    struct kube_request request = {.path = query_path(run->arena, &query, "limit=1"),
                                   .keep_warnings = true};
    run->call = kube_send(run->client, &request, on_listed, run);
}

/* A client-side apply removes the fields that the last apply had and this object lacks. */
static void on_stored_metadata(void *context, const struct kube_reply *reply)
{
    struct probe_run *run = context;
    const char *applied = object_annotation(reply->body, LAST_APPLIED);
    /* A merge patch replaces lists, and so would drop what the server has added to a pod's. */
    if (text_equal(run->resource.kind, PODS.kind))
        applied = NULL;
    const struct value *last = json_or_null(reply->arena, applied);
    run->is_stored = kube_ok(reply);
    run->is_terminating = object_is_terminating(reply->body);
    FOR_EACH_ITEM (entry, value_at(reply->body, "metadata.managedFields"))
        VEC_ADD(run->arena, &run->managed_versions,
                value_text_copy(run->arena, entry, "apiVersion"));
    if (kube_ok(reply))
        keep_preconditions(run->arena, run->object, run->probe.user_object->object);
    if (last) {
        struct value *old = object_as_new(reply->arena, last, NULL);
        keep_preconditions(reply->arena, old, last);
        value_remove(value_get(old, "metadata"), "annotations");
        add_removals(run->arena, run->object, old);
    } else {
        drop_nulls(run->object);
    }
    send_object(run, last ? DRY_MERGE : DRY_APPLY);
}

static void send_user_object(struct probe_run *run)
{
    const char *namespace = run->probe.attributes.namespace;
    run->object = object_as_new(run->arena, run->probe.user_object->object, namespace);
    const char *name = value_text(run->object, "metadata.name");
    bool is_built_in = group_is_built_in(run->resource.group);
    if (text_is_empty(name) || (run->is_in_stand_in && is_built_in)) {
        drop_nulls(run->object);
        send_object(run, DRY_CREATE);
        return;
    }
    struct kube_request request = {
        .path = object_path(run->arena, &run->resource, namespace, name, NULL),
        .accept = ACCEPT_METADATA,
        .keep_warnings = true,
    };
    run->call = kube_send(run->client, &request, on_stored_metadata, run);
}

static void send_synthetic(struct probe_run *run)
{
    const struct probe_reply *earlier = run->reply;
    if (earlier->object) {
        run->object = value_copy(run->arena, earlier->object);
        if (!run->probe.user_object)
            run->source = earlier->is_stored_copy ? SOURCE_STORED : SOURCE_SCHEMA;
        run->may_repair = run->schema && run->source == SOURCE_SCHEMA && !earlier->is_beyond_repair;
        send_object(run, DRY_APPLY);
    } else if (run->probe.user_object) {
        send_user_copy(run);
    } else if (group_is_built_in(run->resource.group)) {
        send_as_synthetic(run, sample_object(run->arena, &run->resource, unused_name(run->arena)));
    } else if (run->calls_webhooks) {
        list_one(run);
    } else {
        send_from_schema(run, SOURCE_SCHEMA);
    }
}

void probe_run_start(struct probe_run *run)
{
    switch (run->probe.kind) {
    case PROBE_USER_OBJECT:
        send_user_object(run);
        break;
    case PROBE_SYNTHETIC:
        send_synthetic(run);
        break;
    case PROBE_STORED:
    case PROBE_READ:
        run->lists_own_namespace = true;
        list_one(run);
        break;
    case PROBE_CONVERT:
        list_one(run);
        break;
    }
}
