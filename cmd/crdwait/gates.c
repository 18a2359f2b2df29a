#include "cmd/crdwait/gates.h"

#include "cmd/crdwait/wait.h"

struct gate {
    struct arena *arena;
    struct wait_spec spec;
    struct waiter wait;
    struct steps steps;
};

/* These are about one object, which must not hold the others. Its own write will meet them. */
static const struct finding_type *const left_to_the_write[] = {
    &OBJECT_DENIED,  &OBJECT_INVALID,       &OBJECT_TERMINATING,
    &QUOTA_EXCEEDED, &NAMESPACE_MISSING,    &NAMESPACE_TERMINATING,
    &DRY_RUN_FAILED, &MANAGED_FIELDS_STALE, &STORED_VERSION_DROPPED,
};

static bool is_left_to_the_write(const struct finding *finding)
{
    FOR_EACH_IN (type, left_to_the_write)
        if (finding->type == *type)
            return true;
    return false;
}

static void fill_spec(struct gate *gate, const struct wait_spec *user,
                      const struct gate_request *request)
{
    struct arena *arena = gate->arena;
    struct wait_spec *spec = &gate->spec;
    *spec = (struct wait_spec){
        .stage = request->stage,
        .timeout = user->timeout,
        .passes_wanted = user->passes_wanted,
        .is_strict = user->is_strict,
        .given_namespace = user->given_namespace,
        .controller_context = request->stage == STAGE_READY ? user->controller_context : NULL,
        .awaits_objects_only = true,
    };
    FOR_EACH (code, &user->allowed)
        VEC_ADD(arena, &spec->allowed, *code);
    FOR_EACH_IN (type, left_to_the_write)
        VEC_ADD(arena, &spec->allowed, (*type)->code);
    FOR_EACH (service, &request->excused)
        VEC_ADD(arena, &spec->excused_services, text_copy(arena, *service));
    FOR_EACH (step, &request->samples)
        spec_add_object(arena, spec, (*step)->document);
    FOR_EACH (step, &request->pod_samples)
        spec_add_object(arena, spec, step_sample_pod(arena, *step));
    if (!request->takes_flags)
        return;
    spec->controllers = user->controllers;
    if (strings_contain(&user->required_webhooks, ""))
        VEC_ADD(arena, &spec->required_webhooks, "");
}

void gates_open(struct gates *gates, const struct gate_request *request)
{
    struct arena *arena = arena_new();
    struct gate *gate = NEW(arena, struct gate);
    gate->arena = arena;
    fill_spec(gate, gates->spec, request);
    FOR_EACH (step, &request->steps) {
        (*step)->progress.stage = STEP_AT_GATE;
        VEC_ADD(arena, &gate->steps, *step);
    }
    wait_init(&gate->wait, gates->client, &gate->spec);
    if (gate->spec.controller_context)
        wait_seek_controller_in(&gate->wait, gates->controller_client);
    VEC_ADD(gates->run->arena, gates, gate);
}

/* The user knows the workload, and not the pod that was made up for it. */
static struct object_ref object_meant(const struct gate *gate, struct arena *arena,
                                      struct object_ref object)
{
    if (!text_equal(object.kind, PODS.kind))
        return object;
    FOR_EACH (step, &gate->steps)
        if (text_equal(object.name, text_format(arena, "%s" SAMPLE_POD_SUFFIX, (*step)->ref.name)))
            return (*step)->ref;
    return object;
}

/* Under --strict, a webhook that is only inferred holds its objects too. */
static void add_errors(const struct gates *gates, const struct gate *gate, struct arena *arena,
                       struct findings *errors)
{
    const struct wait_state *state = &gate->wait.state;
    if (state->fatal.message[0])
        finding_add(arena, errors, failure_type(state->fatal_status), (struct object_ref){0}, "%s",
                    state->fatal.message);
    if (!state->status)
        return;
    FOR_EACH (target, &state->status->targets) {
        FOR_EACH (finding, &target->findings) {
            struct finding weighed = *finding;
            report_weigh(&gates->run->report, &(struct findings){.items = &weighed, .count = 1});
            if (weighed.severity != SEVERITY_ERROR || is_left_to_the_write(finding))
                continue;
            struct finding *error = finding_copy(arena, errors, finding);
            error->object = object_meant(gate, arena, error->object);
        }
    }
}

static void hand_back(const struct gates *gates, struct gate *gate)
{
    struct findings errors = {0};
    add_errors(gates, gate, gate->arena, &errors);
    if (wait_has_passed(&gate->wait) && !errors.count) {
        FOR_EACH (step, &gate->steps) {
            (*step)->progress.stage = STEP_WAITING;
            (*step)->progress.cleared_at = clock_now();
        }
        return;
    }
    FOR_EACH (step, &gate->steps)
        (*step)->progress.stage = STEP_FAILED;
    struct step *first = gate->steps.items[0];
    findings_copy(step_clear_failure(first), &first->progress.failure, &errors);
}

static void gate_free(struct gate *gate)
{
    wait_free(&gate->wait);
    arena_free(gate->arena);
}

bool gates_advance(struct gates *gates, millis *due)
{
    size_t open = 0;
    FOR_EACH (each, gates) {
        struct gate *gate = *each;
        millis next = wait_advance(&gate->wait);
        if (gate->wait.state.done) {
            hand_back(gates, gate);
            gate_free(gate);
            continue;
        }
        *due = MIN(*due, next);
        gates->items[open] = gate;
        open++;
    }
    bool any_has_ended = open < gates->count;
    gates->count = open;
    return any_has_ended;
}

void gates_add_causes(const struct gates *gates, struct arena *arena, struct findings *causes)
{
    FOR_EACH (gate, gates)
        add_errors(gates, *gate, arena, causes);
}

void gates_free(struct gates *gates)
{
    FOR_EACH (gate, gates)
        gate_free(*gate);
    gates->count = 0;
}
