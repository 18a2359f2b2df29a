#include "cmd/crdwait/judge/stored_objects.h"
#include "tests/unit/crdwait/fixture.h"

static struct stored_check *check_for(const struct world *world)
{
    struct verdict verdict = judge_world(STAGE_SERVED, world);
    return stored_check_new(scratch(), cache_of(world), &verdict.target);
}

static const char *steps_of(const struct stored_check *check)
{
    static const char *const names[] = {"update", "same name", "new name"};
    struct strings steps = {0};
    for (enum stored_step step = STEP_UPDATE; check && step < STEP_END; step++)
        if (check->needs_step[step])
            VEC_ADD(scratch(), &steps, names[step]);
    return joined(steps);
}

#define ON(operation) RULE(operation, "v1", "widgets", "")

Test(stored_objects, get_the_steps_that_their_webhooks_need)
{
    static const struct {
        struct world world;
        const char *steps;
    } cases[] = {
        {{.live = WIDGET_CRD}, ""},
        {{.live = WIDGET_CRD HOOK("Mutating", "m", ON("DELETE"))}, ""},
        {{.live = WIDGET_CRD HOOK("Mutating", "m", "")}, "update"},
        {{.live = WIDGET_CRD HOOK("Validating", "v", ON("CREATE"))}, "same name"},
        {{.live = WIDGET_CRD HOOK("Mutating", "m", ON("CREATE"))}, "new name"},
        {{.live = WIDGET_CRD, .forbidden = "mutatingwebhookconfigurations"},
         "update|same name|new name"},
    };
    FOR_EACH_IN (row, cases)
        expect_text(row->world.live, steps_of(check_for(&row->world)), row->steps);
}

static void expect_outcome(struct stored_reply reply, const char *row, const char *codes,
                           const char *parts)
{
    struct world world = {.live = WIDGET_CRD HOOK("Mutating", "m", "")};
    struct stored_check *check = check_for(&world);
    reply.scratch = scratch();
    struct stored_object object = {.arena = scratch(), .step = reply.step};
    check->needs_step[reply.step] = true;
    check_stored_reply(check, &object, &reply);
    /* A refused update is followed by a copy, which meets the same refusal. */
    if (object.refusal.detail)
        check_stored_reply(check, &object, &reply);
    expect_findings(row, &check->findings, codes, parts);
    if (check->findings.count)
        expect_number(row, object.step, STEP_END);
}

Test(stored_objects, name_what_a_webhook_changed_and_not_what_the_server_sets)
{
    static const struct {
        enum stored_step step;
        const char *stored, *admitted, *parts;
    } cases[] = {
        {STEP_UPDATE, "{metadata: {name: w, generation: 1}, status: {x: 1}}",
         "{metadata: {name: w, generation: 2}}", NULL},
        {STEP_UPDATE, "{metadata: {name: w}, spec: {size: 1}}",
         "{metadata: {name: w, labels: {tier: x}}, spec: {size: 3}}",
         "would set metadata.labels.tier, spec.size.|fix: kubectl patch widget.example.com/w"},
        {STEP_UPDATE, "{metadata: {name: w, resourceVersion: '1'}}",
         "{metadata: {name: w, resourceVersion: '2'}, spec: {size: 3}}", NULL},
        {STEP_SAME_NAME, "{metadata: {name: web}, spec: {service: web-svc}}",
         "{metadata: {name: crdwait-1}, spec: {service: crdwait-1-svc}}", NULL},
        {STEP_NEW_NAME,
         "{metadata: {name: w}, spec: {user: ann, groups: [x], extra: {k: v}, ports: [{n: 1}]}}",
         "{metadata: {name: copy}, spec: {user: bob, groups: [p, q], ports: [{n: 1, tls: true}]}}",
         "would set spec.ports[0].tls.|fix: kubectl edit widget.example.com/w"},
    };
    FOR_EACH_IN (row, cases) {
        struct stored_reply reply = {
            .step = row->step,
            .stored = from_yaml(row->stored),
            .status = 200,
            .body = from_yaml(row->admitted),
        };
        expect_outcome(reply, row->admitted, row->parts ? "stored-object-unmutated" : "",
                       row->parts);
    }
}

#define OVER_QUOTA "403 w is forbidden: exceeded quota: none, requested: 1"

Test(stored_objects, tell_a_refusal_from_a_failure_to_try)
{
    static const struct {
        enum stored_step step;
        const char *reply, *codes, *parts;
    } cases[] = {
        {STEP_UPDATE, DENIED_BY("v"), "stored-object-refused", "'v' would refuse it now: no"},
        {STEP_UPDATE, "422 w is invalid: too big", "stored-object-refused", "the schema would"},
        {STEP_UPDATE, "404 widgets \"w\" not found", ""},
        {STEP_UPDATE, CALL_FAILED("v", "EOF"), "stored-object-unchecked"},
        {STEP_SAME_NAME, DENIED_BY("v"), "stored-object-refused"},
        {STEP_SAME_NAME, "409 widgets \"w\" already exists", ""},
        {STEP_SAME_NAME, OVER_QUOTA, ""},
        {STEP_NEW_NAME, OVER_QUOTA, "stored-object-unchecked"},
        {STEP_NEW_NAME, DENIED_BY("v"), "stored-object-unchecked"},
    };
    FOR_EACH_IN (row, cases) {
        struct stored_reply reply = {
            .step = row->step,
            .stored = from_yaml("{metadata: {name: w}}"),
            .status = (int)strtol(row->reply, NULL, 10),
            .message = text_after(row->reply, " "),
        };
        expect_outcome(reply, row->reply, row->codes, row->parts);
    }
}

Test(stored_objects, a_default_that_no_update_may_set_needs_the_object_created_again)
{
    struct world world = {.live = WIDGET_CRD HOOK("Mutating", "m", "")};
    struct stored_check *check = check_for(&world);
    struct stored_object object = {.arena = scratch()};
    struct stored_reply reply = {
        .scratch = scratch(),
        .stored = from_yaml("{metadata: {name: w}, spec: {}}"),
        .status = 422,
        .message = "w is invalid: spec is immutable",
    };
    check_stored_reply(check, &object, &reply);
    cr_assert_eq(object.step, STEP_NEW_NAME);

    reply.step = STEP_NEW_NAME;
    reply.message = NULL;
    reply.body = from_yaml("{metadata: {name: copy}, spec: {mode: indexed}}");
    check_stored_reply(check, &object, &reply);
    expect_findings("", &check->findings, "stored-object-unmutated",
                    "would set spec.mode|spec is immutable|created again");
    cr_expect_null(check->findings.items[0].command);
}

Test(stored_objects, are_held_to_the_schema_though_no_webhook_applies)
{
    static const struct {
        const char *reply, *codes;
    } cases[] = {
        {"422 w is invalid: spec.size: too big", "stored-object-refused"},
        {"409 widgets \"w\" already exists", ""},
        {DENIED_BY("v"), ""},
        {"403 w is forbidden: User \"u\" cannot create resource", "not-tried"},
    };
    FOR_EACH_IN (row, cases) {
        struct stored_check *check = check_for(&(struct world){.live = WIDGET_CRD});
        struct stored_object object = {.arena = scratch()};
        struct stored_reply reply = {
            .scratch = scratch(),
            .step = stored_check_next(check, STEP_UPDATE),
            .stored = from_yaml("{metadata: {name: w}}"),
            .status = (int)strtol(row->reply, NULL, 10),
            .message = text_after(row->reply, " "),
        };
        check_stored_reply(check, &object, &reply);
        expect_findings(row->reply, &check->findings, row->codes, NULL);
    }
}

#define WROTE(version, part) "{apiVersion: example.com/" version ", fieldsV1: {'f:" part "': {}}}, "

Test(stored_objects, are_tried_at_the_version_that_their_spec_was_written_in)
{
    static const struct {
        const char *entries, *version;
    } cases[] = {
        {"", "v1"},
        {WROTE("v2", "spec") WROTE("v1", "status"), "v2"},
        {WROTE("v2", "spec") WROTE("v1", "spec"), "v1"},
        {WROTE("v0", "spec"), "v1"},
    };
    struct world world = {.live = WIDGET_CRD_WITH("", WITH_V2, ESTABLISHED)};
    FOR_EACH_IN (row, cases) {
        const char *stored =
            text_format(scratch(), "{metadata: {managedFields: [%s]}}", row->entries);
        expect_text(row->entries, stored_check_version(check_for(&world), from_yaml(stored)),
                    row->version);
    }
}
