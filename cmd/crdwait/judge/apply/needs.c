/*
 * Works out the order of a bundle. Needs go into the graph from the surest to the least sure, and
 * one that would close a cycle is left out. That one rule settles both traps: a webhook that would
 * block its own operator is registered after that operator, and the Certificate that an operator
 * mounts goes before it. Only the first needs are vital, and a cycle among those is reported.
 */
#include "cmd/crdwait/judge/apply/guards.h"
#include "cmd/crdwait/judge/apply/operators.h"
#include "cmd/crdwait/judge/apply/references.h"

struct planned_config {
    struct step *step;
    struct webhook_config config;
};

/* An address that the API server calls, or will once `caller` is applied. That may be NULL. */
struct call {
    const struct webhook_address *address;
    struct step *caller;
};

struct planner {
    struct arena *arena;
    struct judge_context *judge;
    struct bundle *bundle;
    struct graph graph;
    struct operators operators;
    struct references references;
    struct live_configs live;
    struct {
        VEC(struct planned_config);
    } configs;
    struct {
        VEC(struct call);
    } calls;
    struct steps all_operators;
    struct steps unannounced; /* stubs, and operators that register webhooks by themselves */
    struct step *guess;       /* the operator, where nothing but its being there says so */
};

static struct guard_question about(const struct planner *planner, const struct step *step)
{
    return (struct guard_question){
        .judge = planner->judge, .bundle = planner->bundle, .step = step};
}

static bool steps_contain(const struct steps *steps, const struct step *step)
{
    FOR_EACH (each, steps)
        if (*each == step)
            return true;
    return false;
}

static void add_operators(struct planner *planner, const struct steps *found)
{
    FOR_EACH (step, found)
        if (!steps_contain(&planner->all_operators, *step))
            VEC_ADD(planner->arena, &planner->all_operators, *step);
}

static struct step *service_at(const struct planner *planner, const struct webhook_address *address)
{
    return bundle_find(planner->bundle, SERVICES.kind, address->namespace, address->service);
}

static void add_address(struct planner *planner, const struct webhook_address *address,
                        struct step *caller)
{
    VEC_ADD(planner->arena, &planner->calls, (struct call){.address = address, .caller = caller});
    add_operators(planner, operators_behind(&planner->operators, address));
}

static void add_config(struct planner *planner, struct step *step)
{
    struct webhook_config config = webhook_config_from(planner->arena, step->document->object,
                                                       step_is(step, &MUTATING_WEBHOOKS));
    VEC_ADD(planner->arena, &planner->configs,
            (struct planned_config){.step = step, .config = config});
    FOR_EACH (webhook, &config.hooks)
        add_address(planner, &webhook->address, step);
    if (config_is_stub(&config))
        VEC_ADD(planner->arena, &planner->unannounced, step);
}

static void find_servers(struct planner *planner)
{
    FOR_EACH (each, &planner->bundle->steps) {
        struct step *step = *each;
        if (step_is_webhook_config(step))
            add_config(planner, step);
        if (step_is(step, &CRDS))
            add_address(planner, &step->crd->conversion, NULL);
        if (step_is(step, &API_SERVICES)) {
            struct webhook_address *address = NEW(planner->arena, struct webhook_address);
            *address =
                webhook_address_from(planner->arena, value_get(step->document->object, "spec"));
            add_address(planner, address, step);
        }
    }
}

static bool awaits_controllers(const struct planner *planner)
{
    return planner->judge->cache->spec->stage == STAGE_READY;
}

/* Those that may write webhook configurations, which takes in whoever injects a caBundle. */
static void find_registrars(struct planner *planner)
{
    static const char *const create[] = {"create", NULL};
    static const char *const change[] = {"update", "patch", NULL};
    const struct resource *const types[] = {&MUTATING_WEBHOOKS, &VALIDATING_WEBHOOKS};
    struct operators *operators = &planner->operators;
    FOR_EACH_IN (type, types) {
        struct steps creators =
            operators_permitted(operators, *type, NULL, create, GRANT_NAMES_GROUP);
        /* One that serves a webhook of the bundle has shown what it registers. */
        FOR_EACH (step, &creators)
            if (!steps_contain(&planner->all_operators, *step) && awaits_controllers(planner))
                VEC_ADD(planner->arena, &planner->unannounced, *step);
        add_operators(planner, &creators);
    }
    FOR_EACH_IN (type, types) {
        struct steps editors =
            operators_permitted(operators, *type, NULL, change, GRANT_NAMES_GROUP);
        add_operators(planner, &editors);
    }
}

static const struct steps *controllers_of(struct planner *planner, const struct step *step)
{
    const struct resource *type = step->crd ? &step->crd->resource : &step->resource;
    return operators_of_type(&planner->operators, type, step->crd != NULL);
}

static void find_controllers(struct planner *planner)
{
    FOR_EACH (each, &planner->bundle->steps) {
        const struct step *step = *each;
        if (step->crd || (step->is_custom && step->resource.plural))
            add_operators(planner, controllers_of(planner, step));
    }
    FOR_EACH (named, &planner->judge->cache->spec->controllers)
        FOR_EACH (step, bundle_named(planner->bundle, named->name))
            if (step_is(*step, named->resource))
                add_operators(planner, &(struct steps){.items = step, .count = 1});
}

/* A bundle that has CRDs and one Deployment, and gives no other clue, is that operator's install.
 */
static void guess_operator(struct planner *planner)
{
    struct steps deployments = {0};
    bool has_crds = false;
    FOR_EACH (step, &planner->bundle->steps) {
        if (step_is(*step, &DEPLOYMENTS))
            VEC_ADD(planner->arena, &deployments, *step);
        if (step_is(*step, &CRDS))
            has_crds = true;
    }
    if (planner->all_operators.count || !has_crds || deployments.count != 1)
        return;
    add_operators(planner, &deployments);
    planner->guess = deployments.items[0];
}

static void find_operators(struct planner *planner)
{
    find_servers(planner);
    find_registrars(planner);
    FOR_EACH (live, &planner->live)
        FOR_EACH (webhook, &(*live)->config.hooks)
            add_address(planner, &webhook->address, NULL);
    find_controllers(planner);
    guess_operator(planner);
}

static void need_ready(struct planner *planner, struct step *step, struct step *other,
                       const char *why)
{
    graph_prefer(&planner->graph, step,
                 (struct need){.step = other, .until = UNTIL_READY, .why = why});
}

static void need_backends(struct planner *planner, struct step *step,
                          const struct webhook_address *address, const char *why)
{
    FOR_EACH (backend, operators_behind(&planner->operators, address))
        need_ready(planner, step, *backend, why);
}

static void need_webhook(struct planner *planner, struct step *step, struct step *config,
                         const struct webhook *webhook)
{
    const char *why = text_format(planner->arena, "must pass the webhook '%s' of", webhook->name);
    need_ready(planner, step, config, why);
    need_backends(planner, step, &webhook->address, why);
}

static void need_own_webhooks(struct planner *planner, struct step *step)
{
    struct guard_question question = about(planner, step);
    FOR_EACH (planned, &planner->configs)
        FOR_EACH (webhook, &planned->config.hooks)
            if (guards_by_name(step, webhook) && guards_object(&question, webhook))
                need_webhook(planner, step, planned->step, webhook);
    if (step->crd && step->crd->converts)
        need_backends(planner, step, &step->crd->conversion, "is converted by");
}

/* Where several workloads look like its controller, a cycle through one of them proves nothing. */
static void need_controllers(struct planner *planner, struct step *step, bool only_if_sure)
{
    const struct wait_spec *spec = planner->judge->cache->spec;
    if (!awaits_controllers(planner) || spec->controllers.count)
        return;
    if (!step->is_custom || !step->resource.plural || step->has_controller)
        return;
    const struct steps *controllers = controllers_of(planner, step);
    if (only_if_sure && controllers->count != 1)
        return;
    FOR_EACH (controller, controllers)
        need_ready(planner, step, *controller, "is reconciled by");
    if (step->crd)
        need_ready(planner, step, planner->guess, "may be reconciled by");
    step->has_controller = controllers->count > 0;
}

static void order_call(struct planner *planner, const struct call *call)
{
    struct need service = {.step = service_at(planner, call->address), .why = "needs"};
    FOR_EACH (backend, operators_behind(&planner->operators, call->address)) {
        graph_prefer(&planner->graph, *backend, service);
        if (call->caller)
            graph_prefer(&planner->graph, call->caller,
                         (struct need){.step = *backend, .why = "calls"});
    }
    if (call->caller)
        graph_prefer(&planner->graph, call->caller, service);
}

static void mark_early(struct planner *planner, struct step *step)
{
    FOR_EACH (reached, graph_reach(&planner->graph, step))
        (*reached)->is_early = true;
}

static void mark_all_early(struct planner *planner)
{
    FOR_EACH (step, &planner->all_operators)
        mark_early(planner, *step);
    FOR_EACH (step, &planner->bundle->steps)
        if (step_is_webhook_config(*step) || step_is(*step, &API_SERVICES))
            mark_early(planner, *step);
}

/*
 * An operator may not start until its configuration exists, to write its CA into. So the webhook
 * waits only until the pods are created, unless it would also keep its own pods from serving.
 */
static void register_after(struct planner *planner, struct step *config,
                           const struct webhook *webhook, struct step *step)
{
    struct guard_question question = about(planner, step);
    struct need need = {.step = step, .why = "would block"};
    bool is_own = steps_contain(operators_behind(&planner->operators, &webhook->address), step);
    if (is_own && !webhook->fails_open && guards_pod_start(&question, webhook)) {
        need.until = UNTIL_READY;
        graph_prefer(&planner->graph, config, need);
        need.step = service_at(planner, &webhook->address);
    } else if (guards_pod_creation(&question, webhook)) {
        need.until = UNTIL_STARTED;
    } else if (!guards_object(&question, webhook)) {
        return;
    }
    graph_prefer(&planner->graph, config, need);
}

/* A webhook goes after what operators need, and before everything else that it guards. */
static void order_around_webhooks(struct planner *planner, struct step *step)
{
    struct guard_question question = about(planner, step);
    FOR_EACH (planned, &planner->configs) {
        FOR_EACH (webhook, &planned->config.hooks) {
            if (step->is_early)
                register_after(planner, planned->step, webhook, step);
            else if (guards_object(&question, webhook) || guards_pod_creation(&question, webhook))
                need_webhook(planner, step, planned->step, webhook);
        }
    }
}

/* A webhook that is registered already, and is down, must not hold what would bring it up. */
static void excuse_from(struct planner *planner, const struct webhook_address *address)
{
    const char *key = service_key(planner->arena, address);
    FOR_EACH (backend, operators_behind(&planner->operators, address)) {
        if (strings_contain(&(*backend)->excused, key))
            continue;
        FOR_EACH (step, graph_reach(&planner->graph, *backend))
            strings_add_once(planner->arena, &(*step)->excused, key);
        FOR_EACH (step, &planner->bundle->steps)
            if (step_is(*step, &CRDS))
                strings_add_once(planner->arena, &(*step)->excused, key);
    }
}

static bool awaits_webhook(const struct planner *planner, const struct step *step)
{
    FOR_EACH (need, &step->needs)
        if (need->until == UNTIL_READY)
            return true;
    struct guard_question question = about(planner, step);
    FOR_EACH (live, &planner->live)
        FOR_EACH (webhook, &(*live)->config.hooks)
            if (guards_object(&question, webhook))
                return true;
    return false;
}

/* An operator may read more than it names: what is beside it, and what no webhook guards. */
static void need_as_support(struct planner *planner, struct step *step)
{
    bool is_support = TEXT_IS(step->ref.kind, "ServiceAccount", "Secret", "ConfigMap", "Service",
                              "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding",
                              "NetworkPolicy", "LimitRange", "ResourceQuota");
    if (step_is_webhook_config(step))
        is_support = steps_contain(&planner->unannounced, step) && !step->needs.count;
    if (!is_support || step->is_custom || awaits_webhook(planner, step))
        return;
    FOR_EACH (each, &planner->all_operators)
        if (!step->ref.namespace || text_equal(step->ref.namespace, (*each)->ref.namespace))
            graph_prefer(&planner->graph, *each, (struct need){.step = step, .why = "may read"});
}

static void add_vital_needs(struct planner *planner, const struct steps *steps)
{
    FOR_EACH (step, steps) {
        if ((*step)->is_custom)
            need_own_webhooks(planner, *step);
        need_controllers(planner, *step, true);
    }
    FOR_EACH (step, &planner->all_operators)
        need_what_pods_use(&planner->references, *step, true);
}

static void add_named_needs(struct planner *planner, const struct steps *steps)
{
    FOR_EACH (call, &planner->calls)
        order_call(planner, call);
    FOR_EACH (step, steps)
        need_what_fields_name(&planner->references, *step);
    FOR_EACH (step, steps)
        need_controllers(planner, *step, false);
    FOR_EACH (step, &planner->all_operators)
        need_what_operator_names(&planner->references, *step);
    FOR_EACH (step, &planner->operators.runners)
        if (!steps_contain(&planner->all_operators, *step))
            need_what_pods_use(&planner->references, *step, false);
}

static void add_webhook_needs(struct planner *planner, const struct steps *steps)
{
    mark_all_early(planner);
    FOR_EACH (step, steps)
        order_around_webhooks(planner, *step);
    FOR_EACH (call, &planner->calls)
        excuse_from(planner, call->address);
}

static void add_possible_needs(struct planner *planner, const struct steps *steps)
{
    FOR_EACH (step, steps)
        need_as_support(planner, *step);
    mark_all_early(planner);
    FOR_EACH (step, steps)
        FOR_EACH (other, &planner->unannounced)
            if (!(*step)->is_early)
                need_ready(planner, *step, *other, "may have to pass a webhook of");
}

void plan_needs(struct judge_context *judge, struct bundle *bundle, struct findings *findings)
{
    struct planner planner = {
        .arena = judge->arena,
        .judge = judge,
        .bundle = bundle,
        .graph = graph_new(judge->arena, bundle, findings),
        .operators = operators_in(judge, bundle),
        .live = live_configs(judge->arena, judge->cache),
    };
    planner.references = references_in(&planner.operators, &planner.graph);
    struct steps later = {0};
    FOR_EACH (step, &bundle->steps)
        if (!step_is_in_first_wave(*step))
            VEC_ADD(judge->arena, &later, *step);

    find_operators(&planner);
    add_vital_needs(&planner, &later);
    add_named_needs(&planner, &later);
    add_webhook_needs(&planner, &later);
    add_possible_needs(&planner, &later);
}
