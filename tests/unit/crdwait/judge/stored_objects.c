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
    bool has_finding = check_stored_reply(check, &reply);
    expect_findings(row, &check->findings, codes, parts);
    expect_number(row, has_finding, check->findings.count > 0);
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
