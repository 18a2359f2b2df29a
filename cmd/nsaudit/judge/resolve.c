/*
 * Decides whether each reference is broken, and which end is to blame. A reference that finds
 * nothing where it looks is an error only if its target is plainly somewhere else. If it could be
 * as its author meant it, the problem gets a `doubt` and is a warning.
 */
#include "cmd/nsaudit/judge/candidates.h"
#include "cmd/nsaudit/judge/evidence.h"
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/model.h"
#include "cmd/nsaudit/model/well_known.h"

static const char DOUBT_NOT_CONVERTED[] =
    "The CRD serves only its stored version, so nothing is converted yet.";

struct checker {
    struct arena *arena;
    const struct object_index *index;
    const struct evidence *evidence;
    struct map misplaced; /* the addresses of the objects that have been reported as misplaced */
    struct problems *problems;
};

/* The result is for filling in the other fields, and is valid until the next addition. */
static struct problem *add_problem(struct checker *checker, const struct finding_type *type,
                                   const struct reference *reference)
{
    struct problem problem = {
        .type = type,
        .object = reference->from,
        .field = &reference->field,
        .reference = reference,
        .may_be_healthy = has_trait(reference, LENIENT),
    };
    VEC_ADD(checker->arena, checker->problems, problem);
    return VEC_LAST(checker->problems);
}

static void add_suspect(struct checker *checker, const struct reference *reference,
                        struct objects elsewhere, const char *doubt)
{
    struct problem *problem = add_problem(checker, &SUSPECT_REFERENCE, reference);
    problem->elsewhere = elsewhere;
    problem->doubt = doubt;
}

/* Blames the reference, or else the misplaced object at one of its ends, but each object once. */
static void add_broken(struct checker *checker, const struct reference *reference,
                       struct objects targets)
{
    struct object *misplaced = misplaced_object(checker->evidence, reference, &targets);
    if (misplaced) {
        const char *key = address_key(checker->arena, misplaced);
        if (!map_add_key(checker->arena, &checker->misplaced, key))
            return;
    }
    struct problem *problem = add_problem(checker, &WRONG_NAMESPACE, reference);
    problem->elsewhere = targets;
    problem->namespace = only_namespace(&targets);
    if (!misplaced)
        return;
    problem->type = &PINNED_NAMESPACE;
    problem->object = misplaced;
    problem->field = &misplaced->namespace_field;
    if (misplaced != reference->from)
        problem->namespace = reference->namespace;
    problem->stayed_behind =
        problem->namespace && is_in_install_namespace(checker->index, misplaced) &&
        census_beside(checker->evidence, misplaced, problem->namespace).workloads;
}

/* The candidates that a reference may mean, and why that is not certain. */
struct likely_targets {
    struct objects objects;
    const char *doubt;
};

static struct likely_targets likely_targets(const struct checker *checker,
                                            const struct reference *reference,
                                            const struct objects *candidates)
{
    const struct object_index *index = checker->index;
    struct objects in_own_install = {0};
    struct objects related = {0};
    struct objects in_own_root = {0};
    FOR_EACH (candidate, candidates) {
        if (same_install(reference->from, *candidate))
            VEC_ADD(checker->arena, &in_own_install, *candidate);
        if (!is_related(index, reference, *candidate))
            continue;
        VEC_ADD(checker->arena, &related, *candidate);
        if (same_root(reference->from, *candidate))
            VEC_ADD(checker->arena, &in_own_root, *candidate);
    }
    if (in_own_root.count)
        related = in_own_root;
    struct likely_targets likely = {.objects = in_own_install.count ? in_own_install : related};
    if (!likely.objects.count)
        return likely;
    likely.doubt = doubt_about_reference(checker->evidence, reference, &likely.objects);
    if (in_own_install.count)
        return likely;

    /* In a cluster, only Helm's records can say which of several objects of one name is meant. */
    if (index->is_live && !reference->selector) {
        likely.objects = same_name_anywhere(index, reference);
        if (!likely.doubt && likely.objects.count > 1 && has_trait(reference, GRANTS))
            likely.doubt = "Several namespaces have an account of that name.";
    }
    if (likely.doubt || reference->implicit)
        return likely;
    if (!in_own_root.count && !only_namespace(&related))
        likely.doubt = "Several namespaces have an object of that name.";
    if (targets_have_own_copy(index, reference, &likely.objects))
        likely.doubt =
            "That namespace has its own copy of this object, so it may be another install.";
    return likely;
}

static bool any_in_root_of(const struct object *object, const struct objects *others)
{
    FOR_EACH (other, others)
        if (same_root(object, *other))
            return true;
    return false;
}

/* A repository shows a whole cluster, so there a field called "...Ref" may go by the name alone. */
static bool check_kindless(struct checker *checker, const struct reference *reference,
                           struct likely_targets likely)
{
    const char *path = reference->field.path;
    if (!checker->index->has_many_roots || !only_namespace(&likely.objects))
        return false;
    if (!text_contains(path, "Ref.") && !text_contains(path, "Refs["))
        return false;
    if (map_has(&checker->index->unopened, reference->namespace))
        return false;
    add_suspect(checker, reference, likely.objects, likely.doubt);
    VEC_LAST(checker->problems)->may_be_healthy = true;
    return true;
}

/* Returns false if none of `candidates` is worth reporting. */
static bool check_candidates(struct checker *checker, const struct reference *reference,
                             struct objects candidates)
{
    struct likely_targets likely = likely_targets(checker, reference, &candidates);
    if (likely.objects.count && !likely.doubt) {
        add_broken(checker, reference, likely.objects);
        return true;
    }
    if (!reference->kind)
        return check_kindless(checker, reference, likely);
    /* Flux fills in ${VARIABLES} as it applies a root. */
    if (likely.doubt == DOUBT_PLACEHOLDER && checker->index->has_many_roots)
        return true;
    if (likely.objects.count) {
        add_suspect(checker, reference, likely.objects, likely.doubt);
        return true;
    }
    if (!candidates.count || checker->index->is_live)
        return false;
    /* Across a repository, names such as "tls" and "config" repeat by chance. */
    if (checker->index->has_many_roots && !any_in_root_of(reference->from, &candidates))
        return false;
    add_suspect(checker, reference, candidates, "That object seems to belong to another install.");
    return true;
}

static void add_missing_service(struct checker *checker, const struct reference *reference)
{
    const struct evidence *evidence = checker->evidence;
    struct problem *problem = add_problem(checker, &MISSING_SERVICE, reference);
    problem->elsewhere = services_beside(evidence, reference->from);
    if (may_leave_cluster(evidence, reference))
        problem->doubt = DOUBT_OTHER_DOMAIN;
    else if (!problem->elsewhere.count)
        problem->doubt = "The input has no Service, so another install may bring this one.";
    else if (has_trait(reference, DORMANT) && !has_webhook_service(evidence, reference->from))
        problem->doubt = DOUBT_NOT_CONVERTED;
}

/* The input does not ship the target, but its pods show where that will be. */
static bool check_made_at_run_time(struct checker *checker, const struct reference *reference)
{
    struct objects users = users_elsewhere(checker->evidence, reference);
    if (!users.count || reference->implicit)
        return false;
    const char *doubt = doubt_about_reference(checker->evidence, reference, &users);
    bool has_rival = map_has(&checker->evidence->workloads, reference->namespace);
    if (!doubt && (has_rival || !has_trait(reference, INJECTS_CA) || !only_namespace(&users)))
        doubt = "Each namespace may have its own.";
    struct problem *problem =
        add_problem(checker, doubt ? &SUSPECT_REFERENCE : &WRONG_NAMESPACE, reference);
    problem->elsewhere = users;
    problem->namespace = only_namespace(&users);
    problem->doubt = doubt;
    problem->is_made_at_run_time = true;
    problem->may_be_healthy = true;
    return true;
}

/* For files, and a reference to another namespace. Returns whether it added a problem. */
static bool check_foreign_target(struct checker *checker, const struct reference *reference)
{
    bool has_workloads = map_has(&checker->evidence->workloads, reference->namespace);
    bool may_be_served = has_workloads || map_has(&checker->index->unopened, reference->namespace);
    if (has_trait(reference, CALLED) && !may_be_served) {
        add_missing_service(checker, reference);
        return true;
    }
    struct objects similar = same_name_but_for_release(checker->evidence, reference);
    if (!any_in_root_of(reference->from, &similar))
        return false;
    if (has_trait(reference, INJECTS_CA) && similar.items[0]->install) {
        struct problem *problem = add_problem(checker, &WRONG_NAMESPACE, reference);
        problem->elsewhere = similar;
    } else {
        add_suspect(checker, reference, similar, "The names differ only in the release's name.");
    }
    return true;
}

/* A Service or a budget may be waiting for pods in its own namespace that come later. */
static bool is_local_selector(const struct reference *reference)
{
    return reference->selector && reference->implicit;
}

static void check_absent_from_files(struct checker *checker, const struct reference *reference)
{
    bool is_foreign =
        !reference->implicit &&
        !text_equal(reference->namespace, install_namespace_of(checker->index, reference->from));
    if (is_foreign && !has_trait(reference, IN_QUERY)) {
        if (check_foreign_target(checker, reference))
            return;
    }
    if (check_made_at_run_time(checker, reference))
        return;
    if (reference->kind && !has_trait(reference, AMBIGUOUS) && !is_local_selector(reference))
        add_problem(checker, &EXTERNAL_REFERENCE, reference);
}

static const struct finding_type *type_when_absent(const struct reference *reference,
                                                   const struct objects *candidates)
{
    if (has_trait(reference, CALLED))
        return &MISSING_SERVICE;
    if (has_trait(reference, INJECTS_CA) || candidates->count)
        return &MISSING_TARGET;
    return &EXTERNAL_REFERENCE;
}

static void check_served_crd(struct checker *checker, const struct reference *reference)
{
    if (!has_trait(reference, CALLED))
        return;
    enum service_tie tie = tie_to_scope(checker->evidence, reference->from);
    if (tie == TIE_NONE)
        return;
    struct problem *problem = add_problem(checker, &MISSING_SERVICE, reference);
    const struct objects *beside = index_in(checker->index, checker->index->install_namespace);
    FOR_EACH (object, beside)
        if (object_is(*object, "Service") && (*object)->in_scope)
            sample_add(checker->arena, &problem->elsewhere, *object);
    problem->may_be_healthy = true;
    if (has_trait(reference, DORMANT))
        problem->doubt = DOUBT_NOT_CONVERTED;
    else if (tie == TIE_LIKELY)
        problem->doubt = "This install works with the CRD's objects, but another may serve it.";
}

static void check_absent_from_cluster(struct checker *checker, const struct reference *reference,
                                      struct objects candidates)
{
    if (!reference->from->in_scope && !candidates.count) {
        check_served_crd(checker, reference);
        return;
    }
    if (may_leave_cluster(checker->evidence, reference) || is_local_selector(reference))
        return;
    if (!reference->selector && has_trait(reference, AMBIGUOUS | OPTIONAL))
        return;
    struct problem *problem =
        add_problem(checker, type_when_absent(reference, &candidates), reference);
    problem->elsewhere = candidates;
    if (has_trait(reference, DORMANT))
        problem->doubt = DOUBT_NOT_CONVERTED;
}

/* Every namespace has this account, so only the workloads can show that the wrong one is bound. */
static void check_default_account(struct checker *checker, const struct reference *reference)
{
    const struct evidence *evidence = checker->evidence;
    const char *install_namespace = install_namespace_of(checker->index, reference->from);
    if (checker->index->is_live || !has_trait(reference, GRANTS))
        return;
    if (text_equal(reference->namespace, install_namespace))
        return;
    if (map_has(&evidence->default_account_users, reference->namespace))
        return;
    struct objects users = samples_get(&evidence->default_account_users, install_namespace);
    if (any_in_root_of(reference->from, &users) &&
        !is_also_named(evidence, reference, install_namespace))
        add_suspect(checker, reference, users,
                    "Only pods in the other namespace run as 'default'.");
}

/* For a target that every cluster has. Returns whether that settles the reference. */
static bool check_well_known(struct checker *checker, const struct reference *reference)
{
    if (reference->selector)
        return selects_control_plane(reference);
    const struct well_known *known = well_known_find(reference->kind, reference->name);
    if (!known)
        return false;
    if (!known->namespace) {
        check_default_account(checker, reference);
        return true;
    }
    if (text_equal(known->namespace, reference->namespace))
        return true;
    if (!known->only_there || has_trait(reference, AMBIGUOUS | GUESSED | OPTIONAL))
        return false;
    if (may_leave_cluster(checker->evidence, reference))
        return false;
    if (!reference->from->in_scope)
        return true;
    struct problem *problem = add_problem(checker, &WELL_KNOWN_NAMESPACE, reference);
    problem->namespace = known->namespace;
    if (reference->implicit)
        problem->field = &reference->from->namespace_field;
    return true;
}

/* Whether "a.b" is a Service and its namespace, as "vault.vault" is and "grafana.com" is not. */
static bool ends_in_namespace(const struct object_index *index, const struct reference *reference)
{
    const char *last = reference->namespace;
    if (looks_like_namespace(last) || map_has(&index->namespaces, last))
        return true;
    return text_equal(last, reference->from->install) || text_equal(last, reference->name);
}

static bool can_be_checked(const struct object_index *index, const struct reference *reference)
{
    if (!reference->namespace)
        return false;
    if (index->has_many_roots && text_contains(reference->namespace, "${"))
        return false;
    if (kind_is_cluster_wide(index->types, reference->group, reference->kind))
        return false;
    /* The value of a setting called "secret" is usually a password, and must not be shown. */
    bool may_be_password = has_trait(reference, BARE_PAIR) && text_equal(reference->kind, "Secret");
    if (may_be_password && !ends_in_namespace(index, reference))
        return false;
    FOR_EACH (namespace, &reference->namespaces)
        if (!index_has_listed(index, reference->kind, *namespace))
            return false;
    return true;
}

/* In "web.vendor", nothing shows that vendor is a namespace, but the install has the Service web.
 */
static void check_unknown_suffix(struct checker *checker, const struct reference *reference)
{
    if (checker->index->is_live || looks_like_suffix(reference->namespace))
        return;
    struct objects candidates = same_name_in_scope(checker->index, reference);
    struct objects own = {0};
    FOR_EACH (candidate, &candidates)
        if (same_root(reference->from, *candidate) &&
            is_related(checker->index, reference, *candidate))
            VEC_ADD(checker->arena, &own, *candidate);
    if (!own.count)
        return;
    add_suspect(checker, reference, own, DOUBT_OTHER_DOMAIN);
    VEC_LAST(checker->problems)->may_be_healthy = true;
}

static void check_unresolved(struct checker *checker, const struct reference *reference)
{
    if (has_trait(reference, SHORT_HOST) && !ends_in_namespace(checker->index, reference)) {
        check_unknown_suffix(checker, reference);
        return;
    }
    if (!can_be_checked(checker->index, reference))
        return;
    if (check_well_known(checker, reference))
        return;
    struct objects candidates = same_name_in_scope(checker->index, reference);
    if (check_candidates(checker, reference, candidates))
        return;
    if (checker->index->is_live)
        check_absent_from_cluster(checker, reference, candidates);
    else
        check_absent_from_files(checker, reference);
}

static void check_empty_namespace(struct checker *checker, const struct reference *reference)
{
    if (!reference->from->in_scope)
        return;
    struct objects candidates = same_name_in_scope(checker->index, reference);
    if (has_trait(reference, IN_TEXT) && !candidates.count)
        return;
    struct problem *problem = add_problem(checker, &EMPTY_NAMESPACE, reference);
    problem->elsewhere = candidates;
    problem->namespace = only_namespace(&candidates);
    if (!reference->field.text && !reference->from->install)
        problem->doubt = "Kustomize can still fill it in.";
}

/* In a cluster, a reference may find what another install brought, instead of its own target. */
static void check_resolved(struct checker *checker, const struct reference *reference)
{
    const struct object_index *index = checker->index;
    if (!index->is_live || reference->implicit || has_trait(reference, IN_QUERY))
        return;
    if (well_known_find(reference->kind, reference->name))
        return;
    bool leaves_scope = reference->from->in_scope && !reference->targets.items[0]->in_scope;
    if (!leaves_scope && reference->from->id.namespace)
        return;

    struct objects candidates = same_name_in_scope(index, reference);
    struct objects in_own_install = {0};
    struct objects left_out = {0};
    FOR_EACH (candidate, &candidates) {
        if (leaves_scope && same_install(reference->from, *candidate))
            VEC_ADD(checker->arena, &in_own_install, *candidate);
        if (was_taken_over(index, reference, *candidate))
            VEC_ADD(checker->arena, &left_out, *candidate);
    }
    if (in_own_install.count)
        add_suspect(checker, reference, in_own_install,
                    "The object that it finds is not a part of this release.");
    else if (left_out.count)
        add_suspect(checker, reference, left_out,
                    "One workload runs in both namespaces, so a second install may have taken this "
                    "object over from the first.");
    else if (leaves_scope)
        add_problem(checker, &EXTERNAL_REFERENCE, reference);
}

static void check_namespace_setting(struct checker *checker, const struct reference *reference)
{
    const char *install_namespace = install_namespace_of(checker->index, reference->from);
    if (!reference->from->in_scope || !install_namespace)
        return;
    if (text_equal(reference->namespace, install_namespace))
        return;
    if (!text_equal(reference->namespace, reference->from->id.namespace))
        add_problem(checker, &NAMESPACE_SETTING, reference);
}

static void check_reference(struct checker *checker, const struct reference *reference)
{
    if (!reference->name && !reference->selector)
        check_namespace_setting(checker, reference);
    else if (reference->targets.count)
        check_resolved(checker, reference);
    else if (reference->namespace && !*reference->namespace)
        check_empty_namespace(checker, reference);
    else
        check_unresolved(checker, reference);
}

/* Such a reference is correct once its target is moved back, so it must not follow the target. */
static bool misses_only_misplaced(const struct checker *checker, const struct problem *problem)
{
    if (problem->type != &WRONG_NAMESPACE)
        return false;
    FOR_EACH (target, &problem->elsewhere) {
        const char *home = install_namespace_of(checker->index, *target);
        if (!text_equal(problem->reference->namespace, home))
            return false;
        if (!map_has(&checker->misplaced, address_key(checker->arena, *target)))
            return false;
    }
    return true;
}

void check_references(const struct evidence *evidence, struct problems *problems)
{
    const struct object_index *index = evidence->index;
    struct checker checker = {
        .arena = index->arena,
        .index = index,
        .evidence = evidence,
        .problems = problems,
    };
    FOR_EACH (object, &index->objects)
        FOR_EACH (reference, &(*object)->references)
            check_reference(&checker, *reference);

    size_t kept = 0;
    FOR_EACH (problem, problems)
        if (!misses_only_misplaced(&checker, problem))
            problems->items[kept++] = *problem;
    problems->count = kept;
}
