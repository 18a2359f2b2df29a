#include "tests/unit/crdwait/judge/apply/bundles.h"

#define NOW HOUR
#define CONFIG "MutatingWebhookConfiguration/"
#define SETTINGS IN_OP("v1", "ConfigMap", "settings", "")
#define WIDGET_W RESOURCE_OF("Widget", "w", "")
#define OPERATOR TYPE("widgets", "Widget") RUNS("m", "", "") CONTROLS("m", "widgets")
#define OPERATOR_APPLIED                                                                           \
    "CustomResourceDefinition/widgets.example.com|Role/m|RoleBinding/m|Deployment/m"
#define UP(name) RUNS(name, "", "availableReplicas: 1")
#define HOOK_IS_UP SERVICE_OF("hook") READY_ENDPOINT

static struct turn turn_of(struct planned *planned, const struct world *world, millis now)
{
    struct cache *cache = planned->judge.cache;
    struct turn turn;
    do {
        load_what_was_asked(cache, world);
        cache->incomplete = false;
        turn = take_turn(&planned->judge, &planned->bundle, now);
    } while (cache->incomplete);
    return turn;
}

static const char *names_at_gates(const struct turn *turn)
{
    struct strings gates = {0};
    FOR_EACH (entry, &turn->to_gate) {
        const struct gate_request *request = entry->value;
        VEC_ADD(scratch(), &gates, names_of(&request->steps));
    }
    return strings_join(scratch(), &gates, " ");
}

/* clang-format off */
static const struct {
    const char *about, *bundle, *live, *applied;
    const char *written, *gated, *causes;
    millis cleared_for; /* how long ago every step passed a gate, if it did */
} turns[] = {
    {"the first wave", OPERATOR WIDGET_W, "", "", "CustomResourceDefinition/widgets.example.com"},
    {"a controller that is not up", OPERATOR WIDGET_W, RUNS("m", "", ""), OPERATOR_APPLIED, "", "", "controller-unavailable"},
    {"a controller that is up", OPERATOR WIDGET_W, UP("m"), OPERATOR_APPLIED, "", "Widget/w"},
    {"a resource that has passed its gate", OPERATOR WIDGET_W, UP("m"), OPERATOR_APPLIED, "Widget/w", .cleared_for = MINUTE},
    {"a stub with no rules", OPERATOR WIDGET_W STUB("m"), UP("m") STUB("m"), OPERATOR_APPLIED "|" CONFIG "m", "", "", "webhook-missing"},
    {"a webhook that fails closed", SETTINGS, GUARD("hook", "''", "configmaps", ""), "", "ConfigMap/settings"},
    {"one that fails open, and has no Service", SETTINGS IN_OP("v1", "Secret", "free", ""),
     GUARD("hook", "''", "configmaps", FAILS_OPEN), "", "Secret/free", "", "webhook-service-missing"},
    {"one that selects only the stored object", SETTINGS IN_OP("v1", "ConfigMap", "free", ""),
     GUARD("hook", "''", "configmaps", FAILS_OPEN "objectSelector: {matchLabels: {a: b}}")
     DOCUMENT("v1", "ConfigMap", "metadata: {name: settings, namespace: op, labels: {a: b}}"), "", "ConfigMap/free", "", "webhook-service-missing"},
    {"one that looks up", SETTINGS, GUARD("hook", "''", "configmaps", FAILS_OPEN) HOOK_IS_UP, "", "", "ConfigMap/settings"},
    {"one that was proved just now", SETTINGS, GUARD("hook", "''", "configmaps", FAILS_OPEN) HOOK_IS_UP, "", "ConfigMap/settings", .cleared_for = 1},
    {"one that was proved a while ago", SETTINGS, GUARD("hook", "''", "configmaps", FAILS_OPEN) HOOK_IS_UP, "", "", "ConfigMap/settings", .cleared_for = MINUTE},
    {"one that has lost its pod since", SETTINGS, GUARD("hook", "''", "configmaps", FAILS_OPEN) SERVICE_OF("hook"), "", "", "", "webhook-no-endpoints", 1},
    {"one on a workload's pods", RUNS("app", "", ""), GUARD("hook", "''", "pods", FAILS_OPEN), "", "", "", "webhook-service-missing"},
    {"one on its own Deployment", RUNS("hook", "", ""), GUARD("hook", "apps", "deployments", FAILS_OPEN) SERVICE_OF("hook"), "", "Deployment/hook"},
    {"a webhook before its own pods", SERVER("hook", "") GUARD("hook", "''", "pods", ""), RUNS("hook", "", ""),
     "Service/hook|Deployment/hook", "", "", "controller-unavailable"},
    {"a webhook after them, though they are not ready", SERVER("hook", "") GUARD("hook", "''", "pods", ""), RUNS("hook", "", "") POD("p", ""),
     "Service/hook|Deployment/hook", CONFIG "hook"},
    {"a type that does not exist yet", WIDGET_W RESOURCE_OF("Widget", "x", "") RESOURCE_OF("Gadget", "g", ""), TYPE("widgets", "Widget"), "",
     "", "Gadget/g Widget/w|Widget/x"},
};
/* clang-format on */

Test(apply_turn, lets_a_step_go_only_when_it_is_safe)
{
    FOR_EACH_IN (row, turns) {
        struct world world = {.file = row->bundle,
                              .live = text_format(scratch(), NAMESPACES_EXIST "%s", row->live)};
        struct planned planned = plan_of(&world, 0);
        struct strings applied = strings_split(scratch(), row->applied, '|');
        FOR_EACH (name, &applied) {
            struct step *step = step_named(&planned.bundle, *name);
            step->progress.stage = STEP_APPLIED;
        }
        FOR_EACH (step, &planned.bundle.steps)
            (*step)->progress.cleared_at = row->cleared_for ? NOW - row->cleared_for : 0;
        struct turn turn = turn_of(&planned, &world, NOW);
        expect_text(row->about, names_of(&turn.to_write), row->written);
        expect_text(row->about, names_at_gates(&turn), text_or(row->gated, ""));
        expect_findings(row->about, &turn.causes, text_or(row->causes, ""), NULL);
        cr_expect(!turn.is_over, "%s", row->about);
    }
}

static void answer(struct step *step, int status, const char *message, const char *body)
{
    struct write_reply reply = {.status = status, .message = message, .body = from_yaml(body)};
    step->progress.tried_at = NOW;
    take_write_reply(step, &reply, &(struct apply_flags){.command = "kubectl crdwait --apply"});
}

Test(apply_turn, tries_a_refused_object_again_only_after_another_was_stored)
{
    struct world world = {.file = SETTINGS, .live = NAMESPACES_EXIST};
    struct planned planned = plan_of(&world, 0);
    answer(planned.bundle.steps.items[0], 400, text_after(DENIED_BY("hook"), " "), "{}");
    cr_expect(turn_of(&planned, &world, NOW + MINUTE).is_over);

    planned.bundle.last_stored_at = NOW;
    cr_expect(turn_of(&planned, &world, NOW).due > NOW);
    cr_expect_eq(turn_of(&planned, &world, NOW).to_write.count, 0);
    cr_expect_eq(turn_of(&planned, &world, NOW + MINUTE).to_write.count, 1);
    bundle_free(&planned.bundle);
}

Test(apply_turn, starts_no_operator_on_a_crd_that_was_not_applied)
{
    struct world world = {.file = OPERATOR, .live = NAMESPACES_EXIST};
    struct planned planned = plan_of(&world, 0);
    answer(planned.bundle.steps.items[0], 409, "Apply failed",
           "{details: {causes: [{reason: FieldManagerConflict, field: .spec.versions, "
           "message: 'conflict with \"helm\" using v1'}]}}");
    struct turn turn = turn_of(&planned, &world, NOW + MINUTE);
    cr_expect(turn.is_over && !turn.to_write.count);
    expect_findings("conflict", &planned.bundle.steps.items[0]->progress.failure, "apply-conflict",
                    "'helm'|.spec.versions");
    bundle_free(&planned.bundle);
}

Test(apply_turn, names_a_registered_webhook_that_blocks_its_own_operator)
{
#define OWN_GUARD GUARD("hook", "apps", "deployments", "")
    struct world world = {.file = RUNS("hook", "", "") OWN_GUARD,
                          .live = NAMESPACES_EXIST OWN_GUARD SERVICE_OF("hook")};
    struct planned planned = plan_of(&world, 0);
    expect_text("first try", names_of((struct steps[]){turn_of(&planned, &world, NOW).to_write}),
                "Deployment/hook");
    answer(planned.bundle.steps.items[0], 500, text_after(CALL_FAILED("hook", "refused"), " "),
           "{}");
    struct turn turn = turn_of(&planned, &world, NOW + MINUTE);
    expect_findings("deadlock", &turn.causes, "dependency-cycle",
                    "webhook 'hook'|needs this very object");
    cr_expect(!turn.to_write.count && !turn.to_gate.count && !turn.is_over);
    bundle_free(&planned.bundle);
}

Test(apply_turn, leaves_out_only_an_empty_value_that_an_operator_has_filled_in)
{
    static const struct {
        const char *file, *field, *kept_key;
    } rows[] = {
        {IN_OP("v1", "Secret", "s", "data: {tls.crt: ''}"), ".data.tls.crt", "tls.crt"},
        {IN_OP("v1", "Secret", "s", "data: {tls.crt: eA==}"), ".data.tls.crt"},
        {IN_OP("v1", "ConfigMap", "c", "data: {mode: ''}"), ".data.mode"},
        {DOCUMENT("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration",
                  "metadata: {name: m, annotations: {template: ''}}"),
         ".metadata.annotations.template", "template"},
    };
    FOR_EACH_IN (row, rows) {
        struct planned planned =
            plan_of(&(struct world){.file = row->file, .live = NAMESPACES_EXIST}, 0);
        struct step *step = planned.bundle.steps.items[0];
        answer(step, 409, "Apply failed",
               text_format(scratch(),
                           "{details: {causes: [{reason: FieldManagerConflict, field: %s}]}}",
                           row->field));
        expect_text(row->file, step->progress.kept_key, row->kept_key);
        expect_number(row->file, step->progress.stage, row->kept_key ? STEP_WAITING : STEP_FAILED);
        bundle_free(&planned.bundle);
    }
}

Test(apply_turn, says_why_a_write_failed_without_a_secret_or_a_whole_object)
{
    struct world world = {
        .file = IN_OP("v1", "Secret", "s", "stringData: {a: hunter2}, data: {b: c3dvcmRmaXNo}"),
        .live = NAMESPACES_EXIST};
    struct planned planned = plan_of(&world, 0);
    struct step *step = planned.bundle.steps.items[0];
    answer(step, 400, "admission webhook \"h\" denied the request: hunter2, swordfish", "{}");
    expect_findings("denial", &step->progress.failure, "object-denied", "***, ***");
    answer(step, 422, text_format(scratch(), "%s: immutable", repeated("x", 5000)), "{}");
    expect_findings("long", &step->progress.failure, "object-invalid", "x ... x|: immutable");
    answer(step, 422, "data: Invalid value: \"map[stored:value]\": field is immutable", "{}");
    expect_findings("stored", &step->progress.failure, "object-invalid", "(left out): field is");
    answer(step, 200, NULL, "{metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}}");
    expect_findings("terminating", &step->progress.failure, "object-terminating", NULL);
    cr_expect_eq(step->progress.stage, STEP_WAITING);
    bundle_free(&planned.bundle);
}
