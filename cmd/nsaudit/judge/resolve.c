/*
 * A reference that finds nothing where it looks is an error only if its target is plainly
 * somewhere else. Wherever there is an innocent reading, it gets a `doubt` and is a warning.
 */
#include "cmd/nsaudit/judge/resolve.h"

#include "cmd/nsaudit/judge/candidates.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/model/resource.h"

#include <string.h>

static const char ANY_INSTALL[] = "/";
static const char OTHER_DOMAIN[] = "The domain may be outside this cluster.";
static const char FILLED_IN_LATER[] =
    "The namespace looks like a variable that is filled in later.";
static const char NOT_CONVERTED[] =
    "The CRD serves only its stored version, so nothing is converted yet.";

struct judge {
    const struct inventory *inventory;
    struct arena *arena;
    struct map served;           /* by purpose_of: what some sound reference already achieves */
    struct map blamed;           /* objects whose placement has been reported */
    struct map domains;          /* of the host names that resolve */
    struct map services;         /* samples, by install; under ANY_INSTALL, of all */
    struct map webhook_installs; /* those of these keys that have a Service for webhooks */
    struct map prefixed;         /* samples, by kind and name_after_release */
    struct map running, running_as_default; /* samples of workloads, by namespace */
    bool guess_has_support; /* something finds an object where an inferred home has put it */
    struct problems *problems;
};

/* Two references have one purpose if either makes the other needless. */
static const char *purpose_of(const struct judge *judge, const struct reference *reference,
                              const char *namespace)
{
    const struct object *from = reference->from;
    if (has_trait(reference, GRANTS))
        return text_format(judge->arena, "%s %s %s/%s", text_or(from->id.namespace, ""),
                           text_or(from->role, ""), namespace, reference->name);
    return text_format(judge->arena, "%p %s %s %s", (const void *)from,
                       has_trait(reference, ONE_OF_MANY) ? "" : reference->site.field,
                       site_phrase_with(judge->arena, &reference->site, namespace),
                       reference->name);
}

/* "-web-admin" of "shop-web-admin" in the release shop, or NULL. One word would say too little. */
static const char *name_after_release(const struct object *object)
{
    const char *release = labels_get(&object->labels, "app.kubernetes.io/instance");
    if (!release || !text_starts_with(object->id.name, release))
        return NULL;
    const char *stem = object->id.name + strlen(release);
    return *stem == '-' && text_contains(stem + 1, "-") ? stem : NULL;
}

/* What follows ".svc." in a host name, without a final dot; otherwise NULL. */
static const char *domain_of(const struct judge *judge, const struct reference *reference)
{
    const struct site *site = &reference->site;
    if (!has_trait(reference, IN_TEXT))
        return NULL;
    size_t start = site->namespace.start + site->namespace.length,
           end = site->phrase.start + site->phrase.length;
    end -= site->text[end - 1] == '.';
    return start < end
               ? text_after(text_copy_bytes(judge->arena, site->text + start, end - start), ".svc.")
               : NULL;
}

/* The cluster's domain varies, so one under which the input's own Services are named counts too. */
static bool may_leave_cluster(const struct judge *judge, const struct reference *reference)
{
    const char *domain = domain_of(judge, reference);
    return domain && !TEXT_IS(domain, "cluster", "cluster.local") &&
           !map_has(&judge->domains, domain);
}

static bool is_placed_by_guess(const struct judge *judge, const struct object *object)
{
    return judge->inventory->home_is_inferred && object->id.namespace &&
           text_is_empty(object->namespace_site.text);
}

/* Whether the guess decides where it looks or where its target is, but not both. */
static bool depends_on_guess(const struct judge *judge, const struct reference *reference,
                             const struct object *target)
{
    return is_placed_by_guess(judge, target) !=
           (reference->implicit && is_placed_by_guess(judge, reference->from));
}

static void note_service(struct judge *judge, const char *install, struct object *service)
{
    samples_add(judge->arena, &judge->services, install, service);
    if (text_contains(service->id.name, "webhook"))
        map_add_key(judge->arena, &judge->webhook_installs, install);
}

static void take_samples(struct judge *judge, struct object *object)
{
    struct arena *arena = judge->arena;
    const char *namespace = object->id.namespace, *stem = name_after_release(object);
    if (!namespace)
        return;
    if (object_is(object, "Service"))
        note_service(judge, ANY_INSTALL, object);
    if (object_is(object, "Service") && object->install)
        note_service(judge, object->install, object);
    if (stem)
        samples_add(arena, &judge->prefixed, object_key(arena, object->id.kind, stem + 1), object);
    if (object->runs_pods)
        samples_add(arena, &judge->running, namespace, object);
    if (object->uses_default_account)
        samples_add(arena, &judge->running_as_default, namespace, object);
}

static void take_stock(struct judge *judge, struct object *object)
{
    take_samples(judge, object);
    FOR_EACH (each, &object->references) {
        const struct reference *reference = *each;
        const char *domain = reference->targets.count ? domain_of(judge, reference) : NULL;
        if (domain && !text_equal(domain, "clusterset.local"))
            map_add_key(judge->arena, &judge->domains, domain);
        FOR_EACH (target, &reference->targets)
            judge->guess_has_support |= depends_on_guess(judge, reference, *target);
        /* Clients ignore a certificate's common name. */
        if (reference->name && reference->namespace &&
            has_trait(reference, ONE_OF_MANY | IN_TEXT) &&
            !text_equal(reference->site.field, "spec.commonName"))
            map_set(judge->arena, &judge->served,
                    purpose_of(judge, reference, reference->namespace), NULL);
    }
}

static struct problem *report(struct judge *judge, const struct finding_type *type,
                              const struct reference *reference)
{
    VEC_ADD(judge->arena, judge->problems,
            (struct problem){type, reference->from, &reference->site, reference});
    return VEC_LAST(judge->problems);
}

static void suspect(struct judge *judge, const struct reference *reference,
                    struct objects elsewhere, const char *doubt)
{
    struct problem *problem = report(judge, &SUSPECT_REFERENCE, reference);
    problem->elsewhere = elsewhere;
    problem->doubt = doubt;
}

/* Nothing fills in what Helm has rendered, nor a template in a chart's crds/. */
static bool is_filled_in_later(const struct object *object, const char *namespace)
{
    if (object->install || !looks_like_placeholder(namespace))
        return false;
    return !text_contains(namespace, "{{") || !object_is_from_crds_file(object);
}

static const char *doubt_about(const struct judge *judge, const struct reference *reference,
                               const struct objects *targets)
{
    if (has_trait(reference, GUESSED))
        return "The kind of the target is a guess.";
    if (has_trait(reference, BARE_PAIR))
        return "Only the name of the setting says what it means.";
    if (has_trait(reference, OPTIONAL))
        return "The reference is optional.";
    if (is_filled_in_later(reference->from, reference->namespace))
        return FILLED_IN_LATER;
    if (may_leave_cluster(judge, reference))
        return OTHER_DOMAIN;
    if (would_call_itself(reference, targets) &&
        speaks_of_forwarding(judge->arena, site_context(judge->arena, &reference->site)))
        return "That Service leads back to these pods, which may forward to another install.";
    FOR_EACH (target, targets) {
        if (!reference->from->install && !judge->guess_has_support &&
            depends_on_guess(judge, reference, *target))
            return "One end has no namespace, and was placed by a guess; -n settles it.";
        if (is_filled_in_later(*target, (*target)->id.namespace))
            return FILLED_IN_LATER;
        if ((*target)->is_copied)
            return "The target asks to be copied into other namespaces.";
        if (reference->name && has_trait(reference, ONE_OF_MANY | IN_TEXT) &&
            map_has(&judge->served, purpose_of(judge, reference, (*target)->id.namespace)))
            return "The right namespace is named too, so this may mean another install.";
    }
    return NULL;
}

static void report_broken(struct judge *judge, const struct reference *reference,
                          struct objects targets)
{
    struct object *stray = stray_end(judge->inventory, reference, &targets);
    if (stray && !map_add_key(judge->arena, &judge->blamed, address_key(judge->arena, stray)))
        return;
    struct problem *problem = report(judge, &WRONG_NAMESPACE, reference);
    problem->elsewhere = targets;
    problem->namespace = only_namespace(&targets);
    if (stray) {
        problem->type = &PINNED_NAMESPACE;
        problem->object = stray;
        problem->site = &stray->namespace_site;
        if (stray != reference->from)
            problem->namespace = reference->namespace;
    }
}

/* Returns false if none of `candidates` is worth a word. */
static bool judge_namesakes(struct judge *judge, const struct reference *reference,
                            struct objects candidates)
{
    struct objects related = {0}, siblings = {0};
    FOR_EACH (candidate, &candidates) {
        if (is_related(judge->inventory, reference, *candidate))
            VEC_ADD(judge->arena, &related, *candidate);
        if (same_install(reference->from, *candidate))
            VEC_ADD(judge->arena, &siblings, *candidate);
    }
    if (siblings.count)
        related = siblings;
    const char *doubt = doubt_about(judge, reference, &related);
    /* In a cluster, only Helm's records can say which of several namesakes is meant. */
    if (judge->inventory->is_live && related.count && !siblings.count && !reference->selector) {
        related = namesakes_anywhere(judge->inventory, reference);
        if (!doubt && related.count > 1 && has_trait(reference, GRANTS))
            doubt = "Several namespaces have an account of that name.";
    }
    if (!doubt && !siblings.count && !reference->implicit &&
        targets_have_twin(judge->inventory, reference, &related))
        doubt = "That namespace has its own copy of this object, so it may be another install.";
    if (related.count && !doubt)
        report_broken(judge, reference, related);
    else if (related.count && reference->kind)
        suspect(judge, reference, related, doubt);
    else if (candidates.count && reference->kind && !judge->inventory->is_live)
        suspect(judge, reference, candidates, "That one seems to belong to another install.");
    else
        return false;
    return true;
}

/* Charts put the release's name in front; a hard-coded name has another release's, or none. */
static struct objects renamed(const struct judge *judge, const struct reference *reference)
{
    struct objects found = {0};
    for (const char *stem = reference->name; stem && reference->kind;
         stem = text_after(stem, "-")) {
        struct objects sample =
            samples_get(&judge->prefixed, object_key(judge->arena, reference->kind, stem));
        FOR_EACH (object, &sample)
            if (!text_equal((*object)->id.namespace, reference->namespace))
                VEC_ADD(judge->arena, &found, *object);
    }
    return found;
}

static void judge_missing_service(struct judge *judge, const struct reference *reference)
{
    struct problem *problem = report(judge, &MISSING_SERVICE, reference);
    const char *install = text_or(reference->from->install, ANY_INSTALL);
    problem->elsewhere = samples_get(&judge->services, install);
    if (may_leave_cluster(judge, reference))
        problem->doubt = OTHER_DOMAIN;
    else if (!problem->elsewhere.count)
        problem->doubt = "The input has no Service, so another install may bring this one.";
    else if (has_trait(reference, DORMANT) && !map_has(&judge->webhook_installs, install))
        problem->doubt = NOT_CONVERTED;
}

static void judge_unshipped(struct judge *judge, const struct reference *reference)
{
    bool foreign =
        !reference->implicit && !text_equal(reference->namespace, judge->inventory->home);
    struct objects similar = foreign ? renamed(judge, reference) : (struct objects){0};
    if (foreign && has_trait(reference, CALLED) && !map_has(&judge->running, reference->namespace))
        judge_missing_service(judge, reference);
    else if (similar.count && has_trait(reference, INJECTS_CA) && similar.items[0]->install)
        report(judge, &WRONG_NAMESPACE, reference)->elsewhere = similar;
    else if (similar.count)
        suspect(judge, reference, similar, "The names differ only in the release's name.");
    else if (reference->kind && !has_trait(reference, AMBIGUOUS) &&
             (reference->name || !reference->implicit))
        report(judge, &EXTERNAL_REFERENCE, reference);
}

static void judge_missing(struct judge *judge, const struct reference *reference,
                          struct objects candidates)
{
    if ((!reference->from->in_scope && !candidates.count) || may_leave_cluster(judge, reference))
        return;
    if (reference->selector ? reference->implicit : has_trait(reference, AMBIGUOUS | OPTIONAL))
        return;
    bool matters = has_trait(reference, INJECTS_CA) || candidates.count;
    const struct finding_type *type = matters ? &MISSING_TARGET : &EXTERNAL_REFERENCE;
    report(judge, has_trait(reference, CALLED) ? &MISSING_SERVICE : type, reference)->elsewhere =
        candidates;
    if (has_trait(reference, DORMANT))
        VEC_LAST(judge->problems)->doubt = NOT_CONVERTED;
}

/* Every namespace has this account, so only the workloads can show that the wrong one is bound. */
static void judge_default_account(struct judge *judge, const struct reference *reference)
{
    const char *home = judge->inventory->home;
    if (judge->inventory->is_live || !has_trait(reference, GRANTS) ||
        text_equal(reference->namespace, home) ||
        map_has(&judge->running_as_default, reference->namespace))
        return;
    struct objects users = samples_get(&judge->running_as_default, home);
    if (users.count && !map_has(&judge->served, purpose_of(judge, reference, home)))
        suspect(judge, reference, users, "Only pods in the other namespace run as 'default'.");
}

/* Returns whether that settles it. */
static bool judge_well_known(struct judge *judge, const struct reference *reference)
{
    const struct well_known *known = well_known_find(reference->kind, reference->name);
    if (reference->selector)
        return selects_control_plane(reference);
    if (known && !known->namespace)
        judge_default_account(judge, reference);
    if (!known || !known->namespace || text_equal(known->namespace, reference->namespace))
        return known != NULL;
    if (!known->only_there || has_trait(reference, AMBIGUOUS | GUESSED | OPTIONAL) ||
        may_leave_cluster(judge, reference))
        return false;
    if (!reference->from->in_scope)
        return true;
    struct problem *problem = report(judge, &WELL_KNOWN_NAMESPACE, reference);
    problem->namespace = known->namespace;
    if (reference->implicit)
        problem->site = &reference->from->namespace_site;
    return true;
}

static void judge_empty(struct judge *judge, const struct reference *reference)
{
    struct objects candidates = namesakes_in_scope(judge->inventory, reference);
    if (!reference->from->in_scope || (has_trait(reference, IN_TEXT) && !candidates.count))
        return;
    struct problem *problem = report(judge, &EMPTY_NAMESPACE, reference);
    problem->elsewhere = candidates;
    problem->namespace = only_namespace(&candidates);
    if (!reference->site.text && !reference->from->install)
        problem->doubt = "Kustomize can still fill it in.";
}

/* Live, it may find what another install brought, instead of its own. */
static void judge_sound(struct judge *judge, const struct reference *reference)
{
    const struct inventory *inventory = judge->inventory;
    if (!inventory->is_live || reference->implicit ||
        well_known_find(reference->kind, reference->name))
        return;
    bool leaves_scope = reference->from->in_scope && !reference->targets.items[0]->in_scope;
    if (!leaves_scope && reference->from->id.namespace)
        return;
    struct objects candidates = namesakes_in_scope(inventory, reference), own = {0}, ousted = {0};
    FOR_EACH (candidate, &candidates) {
        if (leaves_scope && same_install(reference->from, *candidate))
            VEC_ADD(judge->arena, &own, *candidate);
        if (was_ousted(inventory, reference, *candidate))
            VEC_ADD(judge->arena, &ousted, *candidate);
    }
    if (own.count)
        suspect(judge, reference, own, "The one that it finds is not a part of this release.");
    else if (ousted.count)
        suspect(judge, reference, ousted,
                "One workload runs in both namespaces, so a second install may have taken this "
                "object over from the first.");
    else if (leaves_scope)
        report(judge, &EXTERNAL_REFERENCE, reference);
}

/* Whether "a.b" is a Service and its namespace, as "vault.vault" is and "grafana.com" is not. */
static bool ends_in_namespace(const struct judge *judge, const struct reference *reference)
{
    const char *last = reference->namespace;
    return looks_like_namespace(last) || map_has(&judge->inventory->namespaces, last) ||
           text_equal(last, reference->from->install) || text_equal(last, reference->name);
}

static bool can_be_judged(const struct judge *judge, const struct reference *reference)
{
    if (!reference->namespace || (reference->kind && kind_is_cluster_wide(reference->kind)))
        return false;
    /* The value of a setting called "secret" mostly is one, and must not be shown. */
    bool may_be_password = has_trait(reference, BARE_PAIR) && text_equal(reference->kind, "Secret");
    if ((has_trait(reference, SHORT_HOST) || may_be_password) &&
        !ends_in_namespace(judge, reference))
        return false;
    FOR_EACH (namespace, &reference->namespaces)
        if (!inventory_has_listed(judge->inventory, reference->kind, *namespace))
            return false;
    return true;
}

static void judge_reference(struct judge *judge, const struct reference *reference)
{
    if (!reference->name && !reference->selector) {
        if (reference->from->in_scope && judge->inventory->home &&
            !text_equal(reference->namespace, judge->inventory->home) &&
            !text_equal(reference->namespace, reference->from->id.namespace))
            report(judge, &NAMESPACE_SETTING, reference);
    } else if (reference->targets.count) {
        judge_sound(judge, reference);
    } else if (reference->namespace && !*reference->namespace) {
        judge_empty(judge, reference);
    } else if (can_be_judged(judge, reference) && !judge_well_known(judge, reference)) {
        struct objects candidates = namesakes_in_scope(judge->inventory, reference);
        if (judge_namesakes(judge, reference, candidates))
            return;
        if (judge->inventory->is_live)
            judge_missing(judge, reference, candidates);
        else
            judge_unshipped(judge, reference);
    }
}

/* To mend such a reference would be to send it after the object that should come back. */
static bool awaits_stray(const struct judge *judge, const struct problem *problem)
{
    if (problem->type != &WRONG_NAMESPACE ||
        !text_equal(problem->reference->namespace, judge->inventory->home))
        return false;
    FOR_EACH (target, &problem->elsewhere)
        if (!map_has(&judge->blamed, address_key(judge->arena, *target)))
            return false;
    return true;
}

void judge_references(const struct inventory *inventory, struct problems *problems)
{
    struct judge judge = {inventory, inventory->arena, .problems = problems};
    FOR_EACH (object, &inventory->objects)
        take_stock(&judge, *object);
    FOR_EACH (object, &inventory->objects)
        FOR_EACH (reference, &(*object)->references)
            judge_reference(&judge, *reference);
    size_t kept = 0;
    FOR_EACH (problem, problems)
        if (!awaits_stray(&judge, problem))
            problems->items[kept++] = *problem;
    problems->count = kept;
}
