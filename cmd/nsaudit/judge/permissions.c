/*
 * Permissions follow a namespace. A flag that sends a workload to one namespace is wrong if the
 * permission that goes with the flag was granted only in another. If it is granted nowhere, someone
 * else must grant it, and the input proves nothing.
 */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/sample.h"

static const char *const WRITE[] = {"create", "update", "patch", NULL};
static const char *const WATCH[] = {"list", "watch", NULL};

/* What a program does in the namespace that a setting gives it. */
struct purpose {
    const char *words[5]; /* one of them starts a word of the setting's name */
    const char *kind;     /* or else a bare --namespace stands beside the name of such an object */
    struct need needs[3]; /* each would do; the first that is granted at all is the one in use */
    const char *effect;
};

/* clang-format off */
static const struct purpose purposes[] = {
    {{"leader", "elect", "lease", "lock"}, NULL,
     {{"coordination.k8s.io", "leases", WRITE}, {"", "configmaps", WRITE}, {"", "endpoints", WRITE}},
     "it will never become the leader"},
    {{"secret"}, "Secret", {{"", "secrets"}}, "it will be refused the Secret"},
    {{"configmap", "config-map", "config_map"}, "ConfigMap", {{"", "configmaps"}},
     "it will be refused the ConfigMap"},
    {{"watch"}, NULL, {{NULL, NULL, WATCH}}, "its watches will be refused"},
};
/* clang-format on */

static const struct purpose UNKNOWN_PURPOSE = {.effect = "its requests there will be refused"};
static const struct purpose *const LEADER_ELECTION = &purposes[0];

/* One setting of one workload. */
struct errand {
    const struct evidence *evidence;
    struct object *workload;
    const struct namespace_setting *setting;
    const char *namespace; /* where it sends the workload */
    const struct purpose *purpose;
    const char *doubt;
};

/* Such a setting names a namespace to stay out of, or one that is not Kubernetes'. */
static bool needs_no_permission(const char *key)
{
    static const char *const words[] = {"ignore", "exclude", "skip",     "deny",   "block",
                                        "vault",  "consul",  "temporal", "metric", "otel"};
    FOR_EACH_IN (word, words)
        if (key_has_word(key, *word))
            return true;
    return false;
}

static void find_purpose(struct errand *errand)
{
    FOR_EACH_IN (purpose, purposes) {
        for (const char *const *word = purpose->words; *word; word++) {
            if (key_has_word(errand->setting->key, *word)) {
                errand->purpose = purpose;
                return;
            }
        }
    }
    errand->doubt = DOUBT_SETTING_NAME;
    errand->purpose = &UNKNOWN_PURPOSE;
    FOR_EACH_IN (purpose, purposes)
        if (purpose->kind && text_equal(purpose->kind, errand->setting->beside))
            errand->purpose = purpose;
}

static size_t count_needs(const struct purpose *purpose)
{
    size_t count = 1;
    while (count < COUNT_OF(purpose->needs) && purpose->needs[count].resource)
        count++;
    return count;
}

/* A Role in that very namespace counts even if it is for another kind of lock. */
static bool may_suffice(const struct errand *errand, const struct object *binding, struct need need)
{
    const struct object_index *index = errand->evidence->index;
    if (!binding->id.namespace)
        return binding_may_grant(index, binding, need);
    if (!text_equal(binding->id.namespace, errand->namespace))
        return false;
    for (size_t i = 0; i < count_needs(errand->purpose); i++)
        if (binding_may_grant(index, binding, errand->purpose->needs[i]))
            return true;
    return false;
}

static bool any_may_suffice(const struct errand *errand, const struct objects *bindings,
                            struct need need)
{
    FOR_EACH (binding, bindings)
        if (may_suffice(errand, *binding, need))
            return true;
    return false;
}

/* Scaffolds give the Role for the lock every verb, which says nothing about what else is watched.
 */
static bool is_only_for_lock(const struct object_index *index, const struct object *binding)
{
    FOR_EACH (rule, &role_of(index, binding)->rbac.rules)
        FOR_EACH (resource, &rule->resources)
            if (!TEXT_IS(*resource, "leases", "configmaps", "configmaps/status", "events"))
                return false;
    return binding_grants(index, binding, LEADER_ELECTION->needs[0]);
}

static struct objects granting(const struct errand *errand, const struct objects *bindings,
                               struct need need)
{
    const struct object_index *index = errand->evidence->index;
    struct objects found = {0};
    FOR_EACH (binding, bindings) {
        if (!binding_grants(index, *binding, need))
            continue;
        if (need.resource || !is_only_for_lock(index, *binding))
            sample_add(index->arena, &found, *binding);
    }
    return found;
}

static const char *doubt_about_grant(const struct errand *errand, const struct object *binding)
{
    const struct evidence *evidence = errand->evidence;
    bool is_guessed = is_placed_by_guess(evidence->index, binding) ||
                      is_placed_by_guess(evidence->index, errand->workload);
    if (is_guessed && !map_has(&evidence->supported_guesses, errand->workload->id.namespace))
        return DOUBT_GUESS;
    if (map_has(&evidence->index->unopened, errand->namespace))
        return "A chart that was not opened is installed there, and may grant it.";
    return errand->doubt;
}

static const char *permission_name(struct arena *arena, struct need need)
{
    if (need.resource)
        return text_format(arena, "may use %s", need.resource);
    return need.verbs ? "may watch" : "has permissions";
}

/* The flag is to blame, unless it follows the pod and the binding does not. */
static void add_problem(const struct errand *errand, struct objects bindings, struct need need,
                        struct problems *problems)
{
    const struct object_index *index = errand->evidence->index;
    struct arena *arena = index->arena;
    struct object *workload = errand->workload;
    struct object *binding = bindings.items[0];
    struct problem problem = {
        .type = &PERMISSION_ELSEWHERE,
        .object = workload,
        .field = &errand->setting->field,
        .elsewhere = bindings,
        .namespace = binding->id.namespace,
        .doubt = doubt_about_grant(errand, binding),
        .may_be_healthy = true,
    };
    const char *cause = text_format(arena, "%s=%s, but the account %s %s only in %s",
                                    errand->setting->key, errand->namespace, workload->account,
                                    permission_name(arena, need), namespaces_of(arena, &bindings));
    problem.message = text_format(arena, "%s, so %s.", cause, errand->purpose->effect);
    problem.advice =
        text_format(arena, "Change it to %s, or put RoleBinding %s and its Role in %s.",
                    namespace_to_write(index, workload, binding->id.namespace),
                    text_or(binding->id.name, "without a name"), errand->namespace);
    if (text_equal(errand->namespace, workload->id.namespace)) {
        problem.object = binding;
        problem.field = &binding->namespace_field;
        problem.namespace = errand->namespace;
        problem.message = text_format(arena, "%s %s has %s, so %s.", workload->id.kind,
                                      text_or(workload->id.name, "without a name"), cause,
                                      errand->purpose->effect);
        problem.advice = text_format(arena, "Put this binding and its Role in %s, or set %s to %s.",
                                     namespace_to_write(index, binding, errand->namespace),
                                     errand->setting->key, binding->id.namespace);
    }
    VEC_ADD(arena, problems, problem);
}

static void check_errand(const struct errand *errand, struct problems *problems)
{
    const struct grants *grants = &errand->evidence->grants;
    struct objects bindings = bindings_of(grants, errand->workload);
    for (size_t i = 0; i < count_needs(errand->purpose); i++) {
        struct need need = errand->purpose->needs[i];
        if (any_may_suffice(errand, &bindings, need) ||
            any_may_suffice(errand, &grants->of_groups, need))
            return;
        struct objects elsewhere = granting(errand, &bindings, need);
        if (elsewhere.count) {
            add_problem(errand, elsewhere, need, problems);
            return;
        }
    }
}

static void check_setting(const struct evidence *evidence, struct object *workload,
                          const struct namespace_setting *setting, struct problems *problems)
{
    struct errand errand = {
        .evidence = evidence,
        .workload = workload,
        .setting = setting,
        .namespace = text_or(setting->namespace, workload->id.namespace),
    };
    if (needs_no_permission(setting->key))
        return;
    if (!index_has_listed(evidence->index, "RoleBinding", errand.namespace) ||
        !index_has_listed(evidence->index, "ClusterRoleBinding", NULL))
        return;
    find_purpose(&errand);
    if (errand.purpose == LEADER_ELECTION && workload->settings.elects_no_leader)
        return;
    /* Many programs are told where they run, and do nothing there. */
    if (errand.doubt && text_equal(errand.namespace, workload->id.namespace))
        return;
    check_errand(&errand, problems);
}

void check_permissions(const struct evidence *evidence, struct problems *problems)
{
    FOR_EACH (workload, &evidence->index->objects)
        if ((*workload)->in_scope)
            FOR_EACH (setting, &(*workload)->settings.namespaces)
                check_setting(evidence, *workload, setting, problems);
}
