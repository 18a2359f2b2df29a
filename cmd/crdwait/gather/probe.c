#include "cmd/crdwait/gather/probe.h"

#include "cmd/crdwait/model/synthetic.h"
#include "common/base/escape.h"
#include "common/data/json.h"

void trial_cancel(struct trial *trial)
{
    kube_cancel(trial->call);
    arena_free(trial->repair.arena);
    trial->call = NULL;
    trial->repair.arena = NULL;
}

static void finish(struct trial *trial, const struct kube_reply *reply, const char *operation)
{
    struct arena *arena = trial->arena;
    *trial->reply = (struct probe_reply){0};
    if (reply) {
        trial->reply->admission = admission_classify(arena, reply->status, reply->message);
        trial->reply->message = text_copy(arena, reply->message);
        trial->reply->operation = operation;
        trial->reply->is_beyond_repair = trial->reply->admission.outcome == ADMISSION_INVALID;
        trial->reply->lacks_patch = trial->may_not_patch && reply->status == 409;
        trial->reply->is_terminating = trial->is_terminating;
        trial->reply->labels = labels_from(arena, value_at(reply->body, "metadata.labels"));
        trial->reply->object =
            trial->probe.kind == PROBE_MADE_UP ? value_copy(arena, trial->object) : NULL;
        FOR_EACH (warning, &reply->warnings)
            VEC_ADD(arena, &trial->reply->warnings, text_copy(arena, *warning));
    }
    trial_cancel(trial);
    trial->on_done(trial->context);
}

static struct value *parse_text(struct arena *arena, const char *text)
{
    struct error err;
    return json_parse(arena, text, strlen(text), NULL, &err);
}

static bool repair(struct trial *trial, const struct kube_reply *reply)
{
    if (!trial->repair.arena) {
        trial->repair.arena = arena_new();
        trial->repair.schema = parse_text(trial->repair.arena, trial->schema);
    }
    struct value *next =
        repair_next(&trial->repair, trial->object, value_at(reply->body, "details.causes"));
    trial->object = next ? next : trial->object;
    return next != NULL;
}

static const char *operation_of(const struct trial *trial, const struct kube_reply *reply)
{
    if (trial->verb != DRY_APPLY)
        return trial->verb == DRY_CREATE ? "CREATE" : "UPDATE";
    if (kube_ok(reply))
        return reply->status == 201 ? "CREATE" : "UPDATE";
    return trial->probe.kind == PROBE_MADE_UP ? "CREATE" : NULL;
}

static void on_reply(void *context, const struct kube_reply *reply);

static void send_object(struct trial *trial, enum dry_verb verb)
{
    trial->verb = verb;
    if (verb == DRY_CREATE)
        trial->object =
            object_as_new(trial->arena, trial->object, trial->probe.situation.namespace);
    trial->call =
        dry_run_send(trial->client, verb, &trial->resource, trial->object, on_reply, trial);
}

static void on_reply(void *context, const struct kube_reply *reply)
{
    struct trial *trial = context;
    enum admission_outcome outcome =
        admission_classify(reply->arena, reply->status, reply->message).outcome;
    trial->call = NULL;
    /* An apply also needs the right to patch, and is stricter than kubectl's about repeated keys.
     */
    bool patches = trial->verb == DRY_APPLY || trial->verb == DRY_MERGE;
    trial->may_not_patch |= patches && outcome == ADMISSION_FORBIDDEN;
    if ((patches && outcome == ADMISSION_FORBIDDEN) ||
        (trial->verb == DRY_APPLY && outcome == ADMISSION_UNDECODABLE))
        send_object(trial, DRY_CREATE);
    else if (outcome == ADMISSION_INVALID && trial->may_repair && repair(trial, reply))
        send_object(trial, trial->verb);
    else
        finish(trial, reply, operation_of(trial, reply));
}

static void make_up(struct trial *trial)
{
    struct arena *arena = trial->arena, *scratch = arena_new();
    const struct situation *situation = &trial->probe.situation;
    const char *name = unused_name(arena);
    if (trial->probe.sample) {
        trial->object = object_as_new(arena, trial->probe.sample->object, situation->namespace);
        value_put_text(arena, value_ensure(arena, trial->object, "metadata"), "name", name);
        drop_nulls(trial->object);
    } else {
        const struct value *made =
            made_up_object(scratch, &trial->resource, parse_text(scratch, trial->schema), name);
        trial->object = object_as_new(arena, made, situation->namespace);
        trial->may_repair = true;
    }
    /* A hook may patch into the annotations, which an applied object always has. */
    value_put_text(arena, value_ensure(arena, trial->object, "metadata.annotations"),
                   "crdwait-probe", "true");
    FOR_EACH (label, &situation->labels)
        value_put_text(arena, value_ensure(arena, trial->object, "metadata.labels"), label->key,
                       label->value);
    arena_free(scratch);
    send_object(trial, DRY_APPLY);
}

static void on_openapi(void *context, const struct kube_reply *reply)
{
    struct trial *trial = context;
    trial->schema = "{}";
    FOR_EACH_MEMBER (schema, value_at(reply->body, "components.schemas")) {
        const struct value *named = value_find(value_get(schema, "x-kubernetes-group-version-kind"),
                                               "kind", trial->resource.kind);
        if (text_equal(value_text(named, "group"), trial->resource.group))
            trial->schema = schema_outline(trial->arena, schema);
    }
    make_up(trial);
}

/* Anyone may read this, so it serves a user who may not read the CRD. */
static void ask_openapi(struct trial *trial)
{
    struct buf path = buf_new(trial->arena);
    buf_add(&path, "/openapi/v3/apis/");
    buf_add_url_part(&path, trial->resource.group);
    buf_add_char(&path, '/');
    buf_add_url_part(&path, trial->resource.version);
    trial->call = kube_send(trial->client, &(struct kube_request){.path = buf_text(&path)},
                            on_openapi, trial);
}

static void on_listed(void *context, const struct kube_reply *reply)
{
    struct trial *trial = context;
    const struct value *first = value_first(value_get(reply->body, "items"), VALUE_ARRAY);
    trial->call = NULL;
    if (trial->probe.kind == PROBE_READ || !kube_ok(reply)) {
        finish(trial, reply, NULL);
    } else if (!first) {
        finish(trial, NULL, NULL);
    } else {
        trial->object = value_copy(trial->arena, first);
        send_object(trial, DRY_TOUCH);
    }
}

static void list_one(struct trial *trial)
{
    struct query query = {&trial->resource, trial->probe.situation.namespace,
                          .labels = trial->probe.selector};
    struct kube_request request = {.path = query_path(trial->arena, &query, "limit=1"),
                                   .keep_warnings = true};
    trial->call = kube_send(trial->client, &request, on_listed, trial);
}

/* A client-side apply removes what the last one had and this one lacks. */
static void on_stored_sample(void *context, const struct kube_reply *reply)
{
    struct trial *trial = context;
    const char *applied =
        object_annotation(reply->body, "kubectl.kubernetes.io/last-applied-configuration");
    const struct value *last = applied ? parse_text(reply->arena, applied) : NULL;
    trial->is_terminating = object_is_terminating(reply->body);
    if (kube_ok(reply))
        keep_preconditions(trial->arena, trial->object, trial->probe.sample->object);
    if (last) {
        struct value *old = object_as_new(reply->arena, last, NULL);
        keep_preconditions(reply->arena, old, last);
        value_remove(value_get(old, "metadata"), "annotations");
        add_removals(trial->arena, trial->object, old);
    } else {
        drop_nulls(trial->object);
    }
    send_object(trial, last ? DRY_MERGE : DRY_APPLY);
}

static void try_sample(struct trial *trial)
{
    const char *namespace = trial->probe.situation.namespace;
    trial->object = object_as_new(trial->arena, trial->probe.sample->object, namespace);
    const char *name = value_text(trial->object, "metadata.name");
    if (text_is_empty(name)) {
        send_object(trial, DRY_CREATE);
        return;
    }
    struct kube_request request = {
        .path = object_path(trial->arena, &trial->resource, namespace, name, NULL),
        .accept = ACCEPT_METADATA,
        .keep_warnings = true,
    };
    trial->call = kube_send(trial->client, &request, on_stored_sample, trial);
}

void trial_start(struct trial *trial)
{
    const struct probe *probe = &trial->probe;
    if (probe->kind == PROBE_SAMPLE) {
        try_sample(trial);
    } else if (probe->kind != PROBE_MADE_UP) {
        list_one(trial);
    } else if (trial->reply->object) {
        trial->object = value_copy(trial->arena, trial->reply->object);
        trial->may_repair = trial->schema && !probe->sample && !trial->reply->is_beyond_repair;
        send_object(trial, DRY_APPLY);
    } else if (trial->schema || probe->sample) {
        make_up(trial);
    } else {
        ask_openapi(trial);
    }
}
