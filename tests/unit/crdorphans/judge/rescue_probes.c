#include "tests/unit/crdorphans/rescue_fixture.h"

static const char *in_short(const struct probes *probes)
{
    static const char *const verbs[] = {
        [PROBE_CHANGE] = "change",
        [PROBE_BLOCK] = "block",
        [PROBE_CREATE] = "create",
        [PROBE_DELETE] = "delete",
    };
    struct buf text = buf_new(scratch());
    FOR_EACH (probe, probes) {
        buf_separate(&text, "|");
        buf_format(&text, "%s %s", verbs[probe->verb], probe->id->name);
        if (probe->field)
            buf_format(&text, " %s", text_after(probe->field, "."));
    }
    return buf_text(&text);
}

Test(rescue_probes, each_write_is_tried_first)
{
    const struct {
        const struct rescue_state *state;
        const char *changes, *creation;
    } cases[] = {
        {rescue_of(DELETED_W), "change ws.x.io|change w finalizers|delete w", "create w"},
        {rescue_of(DELETED_CRD "W/w: {}"), "change ws.x.io finalizers|create ws.x.io|change w", ""},
        {rescue_of("CRD/ws.x.io: null, " DATABASE("Delete")),
         "change db ownerReferences|change data ownerReferences|"
         "change pv persistentVolumeReclaimPolicy",
         ""},
        {rescue_of(DELETED_W "Namespace/ns: {deleted: true}"), "change ws.x.io", ""},
        {resume_of(DELETED_CRD DELETED_W "Pod/p: {owners: [W/w]}", "CRD/ws.x.io: null"),
         "create ws.x.io", "create w"},
    };
    FOR_EACH_IN (row, cases) {
        struct probes changes = probes_of_changes(row->state);
        struct probes creation = probes_of_creation(row->state, &row->state->crds.items[0]);
        expect_text("changes", in_short(&changes), row->changes);
        expect_text(row->changes, in_short(&creation), row->creation);
    }
}

Test(rescue_probes, a_delete_says_in_its_body_that_it_is_a_dry_run)
{
    struct probes probes = probes_of_changes(rescue_of(DELETED_W));
    const struct value *wanted =
        from_yaml("{preconditions: {uid: w}, dryRun: [All], propagationPolicy: Orphan}");
    cr_expect(value_equal(VEC_LAST(&probes)->body, wanted));
}

Test(rescue_probes, a_dependent_that_has_lost_its_reference_meanwhile_needs_no_dry_run)
{
    struct rescue_state *state = rescue_of(DELETED_CRD "ConfigMap/c: {owners: [CRD/ws.x.io]}");
    struct dependent *dependent = state->backup->dependents.items[0].value;
    dependent->owners = from_yaml("[{uid: other}]");
    dependent->detached.count = 0;
    struct probes probes = probes_of_changes(state);
    expect_text("probes", in_short(&probes), "change ws.x.io finalizers|create ws.x.io");
}

#define FAILED_CALL(hook) "Internal error occurred: failed calling webhook \"" hook "\": refused"

Test(rescue_probes, a_refusal_stops_the_rescue_and_names_its_cause)
{
    static const struct {
        enum probe_verb verb;
        struct probe_reply reply;
        const char *findings, *words;
    } cases[] = {
        {PROBE_CREATE, {.status = 201}, "", ""},
        {PROBE_CREATE, {.status = 409, .reason = "AlreadyExists", .message = "exists"}, "", ""},
        {PROBE_CREATE, {.status = 409, .message = "conflict"}, "write-refused:w", "to create"},
        {PROBE_DELETE, {.status = 409, .message = "conflict"}, "", ""},
        {PROBE_CHANGE, {.status = 404, .message = "gone", .says_absent = true}, "", ""},
        {PROBE_CHANGE, {.status = 404, .message = "no such type"}, "write-refused:w", "to change"},
        {PROBE_DELETE, {.message = "reset"}, "no-connection:w", "[reset]"},
        {PROBE_CREATE,
         {.status = 403, .message = "ws.x.io \"w\" is forbidden: exceeded quota: q, requested: 1"},
         "quota-exceeded:w",
         "--allow quota-exceeded:ns/w"},
        {PROBE_CREATE,
         {.status = 422, .message = "W.x.io \"w\" is invalid: spec.n: Invalid value"},
         "write-refused:w",
         "relax the schema"},
        {PROBE_CHANGE,
         {.status = 400, .message = "admission webhook \"closed\" denied the request: no"},
         "write-refused:w",
         "denied the request: no"},
        {PROBE_CHANGE,
         {.status = 500, .message = FAILED_CALL("closed")},
         "webhook-in-the-way:config",
         "{\"name\":\"closed\",\"failurePolicy\":\"Ignore\"}"},
        {PROBE_CHANGE, {.status = 500, .message = FAILED_CALL("open")}, "write-refused:w", ""},
    };
    struct rescue_state *state = rescue_of(DELETED_W);
    const struct value *config = from_yaml("{metadata: {name: config}, webhooks: [{name: closed}, "
                                           "{name: open, failurePolicy: Ignore}]}");
    VEC_ADD(scratch(), &state->webhooks, webhook_config_from(scratch(), config, false));
    const struct object_id *id = &rescued_named(state, "w")->saved->id;
    FOR_EACH_IN (row, cases) {
        struct probes probes = {0};
        VEC_ADD(scratch(), &probes,
                (struct probe){.verb = row->verb, .id = id, .reply = row->reply});
        struct findings findings = {0};
        check_probes(state, &probes, &findings);
        const char *name = text_or(row->reply.message, "success");
        expect_text(name, codes_of(&findings), row->findings);
        expect_part(name, words_of(&findings), row->words);
    }
}

Test(rescue_probes, a_patch_that_a_webhook_undoes_stops_the_rescue)
{
    static const struct {
        const char *name, *stored, *findings;
    } cases[] = {
        {"w", "{}", ""},
        {"w", "{metadata: {finalizers: [f]}}", "write-refused:w"},
        {"c", "{metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: db, uid: db}]}}",
         ""},
        {"c", "{}", "write-refused:c"},
        {"db", "{metadata: {ownerReferences: [{uid: w}]}}", "write-refused:db"},
        {"pv", "{spec: {persistentVolumeReclaimPolicy: Retain}}", ""},
        {"pv", "{spec: {persistentVolumeReclaimPolicy: Delete}}", "write-refused:pv"},
    };
    const struct rescue_state *state =
        rescue_of(DELETED_W DATABASE("Delete") "ConfigMap/c: {owners: [W/w, Pod/db]}");
    struct probes all = probes_of_changes(state);
    FOR_EACH_IN (row, cases) {
        struct probes probes = {0};
        FOR_EACH (probe, &all) {
            if (!probe->field || !text_equal(probe->id->name, row->name))
                continue;
            probe->reply.field = value_at(from_yaml(row->stored), probe->field);
            VEC_ADD(scratch(), &probes, *probe);
        }
        expect_number(row->name, (int64_t)probes.count, 1);
        struct findings findings = {0};
        check_probes(state, &probes, &findings);
        expect_text(row->stored, codes_of(&findings), row->findings);
    }
}

Test(rescue_probes, a_blocking_reference_needs_its_permission_only_where_the_server_says_so)
{
    static const char *const cases[][2] = {
        {NULL, ""},
        {"denied by a policy", ""},
        {"cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set "
         "finalizers on",
         "right-missing:c"},
    };
    const struct rescue_state *state = rescue_of(DELETED_W "ConfigMap/c: {owners: [W/w]}");
    const struct dependent *dependent = state->backup->dependents.items[0].value;
    value_put_bool(scratch(), dependent->owners->first, "blockOwnerDeletion", true);
    struct probes probes = probes_of_changes(state);
    expect_part("probes", in_short(&probes), "|block c");
    FOR_EACH_IN (row, cases) {
        VEC_LAST(&probes)->reply.message = (*row)[0];
        struct findings findings = {0};
        check_probes(state, &probes, &findings);
        expect_text((*row)[1], codes_of(&findings), (*row)[1]);
    }
}
