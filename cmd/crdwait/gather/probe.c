#include "cmd/crdwait/gather/probe.h"

#include "cmd/crdwait/model/synthetic.h"
#include "common/base/escape.h"
#include "common/data/json.h"
#include "common/kube/list.h"
#include "common/model/patch.h"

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
        .message = text_copy(arena, reply->message),
        .operation = operation,
        .lacks_patch = run->may_not_patch && reply->status == 409,
        .is_terminating = run->is_terminating,
        .labels = labels_from(arena, value_at(reply->body, "metadata.labels")),
        .is_beyond_repair = admission.outcome == ADMISSION_INVALID,
    };
    if (run->probe.kind == PROBE_SYNTHETIC)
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

static struct value *parse_text(struct arena *arena, const char *text)
{
    struct error err;
    return json_parse(arena, text, strlen(text), NULL, &err);
}

/* The next object to try after the schema has refused this one, or NULL. */
static struct value *repaired_object(struct probe_run *run, const struct kube_reply *reply)
{
    if (!run->may_repair)
        return NULL;
    if (!run->repair.arena) {
        run->repair.arena = arena_new();
        run->repair.schema = parse_text(run->repair.arena, run->schema);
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

static void send_object(struct probe_run *run, enum dry_verb verb)
{
    run->verb = verb;
    if (verb == DRY_CREATE)
        run->object = object_as_new(run->arena, run->object, run->probe.attributes.namespace);
    run->call = dry_run_send(run->client, verb, &run->resource, run->object, on_reply, run);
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
    finish(run, keep_reply(run, reply, operation_of(run, reply)));
}

static void send_new_synthetic(struct probe_run *run)
{
    struct arena *arena = run->arena;
    struct arena *scratch = arena_new();
    const struct request_attributes *attributes = &run->probe.attributes;
    const char *name = unused_name(arena);
    if (run->probe.user_object) {
        run->object = object_as_new(arena, run->probe.user_object->object, attributes->namespace);
        value_put_text(arena, value_ensure(arena, run->object, "metadata"), "name", name);
        drop_nulls(run->object);
    } else {
        const struct value *made =
            synthetic_object(scratch, &run->resource, parse_text(scratch, run->schema), name);
        run->object = object_as_new(arena, made, attributes->namespace);
        run->may_repair = true;
    }
    /* A webhook may patch into the annotations, which an applied object always has. */
    value_put_text(arena, value_ensure(arena, run->object, "metadata.annotations"), "crdwait-probe",
                   "true");
    FOR_EACH (label, &attributes->labels)
        value_put_text(arena, value_ensure(arena, run->object, "metadata.labels"), label->key,
                       label->value);
    arena_free(scratch);
    send_object(run, DRY_APPLY);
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
    send_new_synthetic(run);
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

static void on_listed(void *context, const struct kube_reply *reply)
{
    struct probe_run *run = context;
    const struct value *first = value_first(value_get(reply->body, "items"), VALUE_ARRAY);
    run->call = NULL;
    if (run->probe.kind == PROBE_READ || !kube_ok(reply)) {
        finish(run, keep_reply(run, reply, NULL));
    } else if (!first) {
        finish(run, (struct probe_reply){0});
    } else {
        run->object = value_copy(run->arena, first);
        send_object(run, DRY_TOUCH);
    }
}

static void list_one(struct probe_run *run)
{
    struct query query = {.resource = &run->resource,
                          .namespace = run->probe.attributes.namespace,
                          .labels = run->probe.selector};
    struct kube_request request = {.path = query_path(run->arena, &query, "limit=1"),
                                   .keep_warnings = true};
    run->call = kube_send(run->client, &request, on_listed, run);
}

/* A client-side apply removes the fields that the last apply had and this object lacks. */
static void on_stored_metadata(void *context, const struct kube_reply *reply)
{
    struct probe_run *run = context;
    const char *applied =
        object_annotation(reply->body, "kubectl.kubernetes.io/last-applied-configuration");
    const struct value *last = applied ? parse_text(reply->arena, applied) : NULL;
    run->is_terminating = object_is_terminating(reply->body);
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
    if (text_is_empty(name)) {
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
        run->may_repair = run->schema && !run->probe.user_object && !earlier->is_beyond_repair;
        send_object(run, DRY_APPLY);
    } else if (run->schema || run->probe.user_object) {
        send_new_synthetic(run);
    } else {
        ask_openapi(run);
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
        list_one(run);
        break;
    }
}
