/* The first stage: the CRD exists and is established. Also its opposite, --for deleted. */
#include "cmd/crdwait/judge/judge.h"

#include "cmd/crdwait/model/crd_fix.h"
#include "common/base/escape.h"

enum {
    HOLDERS_SHOWN = 5
};

/* The read that says whether the target's CRD exists. */
static const struct collection *lookup_of(struct judge_context *judge, const struct target *target)
{
    return target->lookup ? target->lookup : cache_crd_index(judge->cache);
}

static void report_ambiguous(struct arena *arena, struct verdict *verdict)
{
    const struct strings *matches = &verdict->target.ambiguous_matches;
    struct finding *finding =
        verdict_add(arena, verdict, &NAME_AMBIGUOUS, "'%s' could mean any of %s.",
                    verdict->target.name, strings_join(arena, matches, ", "));
    finding->command = shell_command(arena, "kubectl crdwait %s", matches->items[0]);
    verdict->ends_wait = true;
}

static void report_unreadable(struct judge_context *judge, struct verdict *verdict,
                              const struct collection *lookup)
{
    const struct finding_type *type = code_of_failed_read(&lookup->read);
    const char *consequence = "The type is not served, but whether its CRD exists is unknown";
    if (verdict->target.is_unmatched_selection)
        consequence = "The CRDs that match cannot be listed";
    struct finding *finding = verdict_add(judge->arena, verdict, type, "%s, and %s.", consequence,
                                          read_problem(judge->arena, &lookup->read));
    finding->advice = "Grant get, list and watch on customresourcedefinitions.";
    judge->cache->wants_discovery = true;
}

/* Returns whether it is clear which CRD is meant, and whether that CRD exists. */
static bool check_lookup(struct judge_context *judge, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    if (target->ambiguous_matches.count) {
        report_ambiguous(judge->arena, verdict);
        return false;
    }
    /* Discovery needs no permission, and shows a CRD that is served. It cannot show an absence. */
    const struct collection *lookup = lookup_of(judge, target);
    if (lookup->read.failure && !target->is_known) {
        report_unreadable(judge, verdict, lookup);
        return false;
    }
    return true;
}

/* An aggregated API that is down lists no types, so it may still serve the missing type. */
static bool blame_stale_group(struct judge_context *judge, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    const char *group =
        target->is_unmatched_selection ? target->unmatched_group : text_after(target->name, ".");
    FOR_EACH (api, &judge->cache->discovery->stale) {
        const char *stale_group = text_before(judge->arena, *api, "/");
        if (!text_equal(stale_group, group))
            continue;
        if (blame_api_service(judge, verdict, stale_group, text_after(*api, "/")))
            return true;
    }
    return false;
}

static bool names_a_webhook(struct judge_context *judge, const char *name)
{
    struct live_configs configs = live_configs(judge->arena, judge->cache);
    FOR_EACH (entry, &configs)
        FOR_EACH (hook, &(*entry)->config.hooks)
            if (TEXT_IS(name, hook->name, (*entry)->config.name))
                return true;
    return false;
}

/* A name may match no CRD because it was meant as the value of a flag. Returns a hint, or NULL. */
static const char *flag_meant(struct judge_context *judge, const char *typed)
{
    struct arena *arena = judge->arena;
    if (!typed)
        return NULL;
    const struct collection *index = cache_crd_index(judge->cache);
    FOR_EACH (entry, &index->objects)
        if (text_equal(text_after(entry->key, "."), typed))
            return text_format(arena, "it is a group; for all its CRDs, write --group %s", typed);
    bool flag_lacks_value = strings_contain(&judge->cache->spec->required_webhooks, "");
    if (flag_lacks_value && names_a_webhook(judge, typed))
        return text_format(arena, "it is a webhook; write --require-webhook=%s, with the '='",
                           typed);
    return NULL;
}

/* The name that the user probably meant, or NULL. A CRD from a file is not misspelt. */
static const char *name_meant(struct judge_context *judge, const struct target *target)
{
    if (target->wanted->crd_document)
        return NULL;
    return target_nearest_name(judge->arena, judge->cache, target);
}

static const char *describe_missing(struct judge_context *judge, const struct target *target)
{
    struct buf message = buf_new(judge->arena);
    if (target->is_unmatched_selection)
        buf_format(&message, "No CRD matches %s in %s", target->name, judge->cache->description);
    else
        buf_format(&message, "No such CRD in %s", judge->cache->description);
    const char *nearest = name_meant(judge, target);
    if (nearest)
        buf_format(&message, "; did you mean '%s'?", nearest);
    else
        buf_add(&message, ".");
    return buf_text(&message);
}

void suggest_crd_fix(struct judge_context *judge, const struct target *target,
                     struct finding *finding)
{
    FOR_EACH (other, judge->targets) {
        if (!other->live_crd || !other->live_crd->crd.deleted_at)
            continue;
        finding->advice = text_format(judge->arena,
                                      "Apply nothing while crd/%s is terminating: its operator "
                                      "would finish the deletion.",
                                      other->name);
        return;
    }
    crd_fix_suggest(judge->arena, target->wanted->crd_document, target->live_crd != NULL, finding);
}

/* A hint if the CRD was installed beside its controller, or NULL. */
static const char *seen_by_controller(struct judge_context *judge, const struct target *target)
{
    const struct cache *other = judge->controller_cache;
    if (!other || !other->discovery)
        return NULL;
    if (!type_is_served(judge->arena, target->name, other->discovery))
        return NULL;
    return text_format(judge->arena,
                       "it is in '%s', where the controller runs, but belongs in the cluster that "
                       "the controller manages",
                       other->spec->controller_context);
}

static void report_missing(struct judge_context *judge, struct verdict *verdict)
{
    struct arena *arena = judge->arena;
    const struct wanted_type *wanted = verdict->target.wanted;
    if (!wanted->crd_document)
        judge->cache->wants_discovery = true;
    if (blame_stale_group(judge, verdict))
        return;

    const char *message = describe_missing(judge, &verdict->target);
    struct finding *finding = verdict_add(arena, verdict, &CRD_MISSING, "%s", message);
    if (wanted->crd_document)
        suggest_crd_fix(judge, &verdict->target, finding);
    if (!wanted->crd_document && wanted->user_objects.count)
        finding->location = wanted->user_objects.items[0].location;
    const char *hint =
        text_or(flag_meant(judge, wanted->typed), seen_by_controller(judge, &verdict->target));
    if (hint) {
        VEC_ADD(arena, &finding->details, hint);
        finding->group_key = hint;
    }
    verdict->is_missing = true;
}

/* Adds the objects whose finalizers keep a terminating CRD from going. */
static void add_holders(struct judge_context *judge, const struct crd *crd, struct finding *finding)
{
    struct arena *arena = judge->arena;
    const struct collection *stored =
        cache_get(judge->cache, (struct query){.resource = &crd->resource, .metadata_only = true});
    size_t held = 0;
    FOR_EACH (entry, &stored->objects) {
        const struct metadata *object = entry->value;
        if (!object->finalizers.count)
            continue;
        held++;
        if (held > HOLDERS_SHOWN)
            continue;
        struct object_ref ref =
            resource_ref(arena, &crd->resource, object->namespace, object->name);
        VEC_ADD(arena, &finding->details,
                text_format(arena, "%s is held by the finalizer %s", object_ref_format(arena, ref),
                            strings_join(arena, &object->finalizers, ", ")));
    }
    if (held > HOLDERS_SHOWN)
        VEC_ADD(arena, &finding->details, text_format(arena, "and %zu more", held - HOLDERS_SHOWN));
    if (stored->read.failure)
        VEC_ADD(
            arena, &finding->details,
            text_format(arena, "what holds it is unknown: %s", read_problem(arena, &stored->read)));
    if (!held && crd->finalizers.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the CRD has the finalizer %s",
                            strings_join(arena, &crd->finalizers, ", ")));
    finding->group_key = NULL;
    finding->command = shell_command(arena, "kubectl crdorphans scan %s", crd->name);
}

static void report_terminating(struct judge_context *judge, struct verdict *verdict,
                               const struct crd *crd)
{
    struct finding *finding = verdict_add(
        judge->arena, verdict, &CRD_TERMINATING,
        "It is terminating, so nothing can be created, and applying it again does not undo that.");
    add_holders(judge, crd, finding);
    finding->advice = "Do not start its operator or remove finalizers until you have seen what "
                      "that would delete.";
}

static bool holds_name(const struct crd *crd, const char *name)
{
    const struct resource *names = &crd->resource;
    if (!crd->names_accepted.holds)
        return false;
    return TEXT_IS(name, names->plural, names->singular, names->kind) ||
           text_equal(name, crd->list_kind) || strings_contain(&names->short_names, name);
}

/* The other CRD of the group that holds `name`, or NULL. */
static const char *name_holder(struct judge_context *judge, const struct crd *crd, const char *name)
{
    const struct collection *index = cache_crd_index(judge->cache);
    FOR_EACH (entry, &index->objects) {
        if (!text_equal(text_after(entry->key, "."), crd->resource.group))
            continue;
        if (text_equal(entry->key, crd->name))
            continue;
        const struct live_crd *other = collection_only(cache_crd(judge->cache, entry->key));
        if (other && holds_name(&other->crd, name))
            return other->crd.name;
    }
    return NULL;
}

static void report_name_conflict(struct judge_context *judge, struct verdict *verdict,
                                 const struct crd *crd)
{
    struct arena *arena = judge->arena;
    const struct crd_condition *names = &crd->names_accepted;
    const char *name = text_or(text_between(arena, names->message, "\"", "\""), "?");
    const char *holder = name_holder(judge, crd, name);
    const char *by_holder = holder ? text_format(arena, " by crd/%s", holder) : "";
    struct finding *finding =
        verdict_add(arena, verdict, &NAME_CONFLICT, "Its names are not accepted (%s): %s%s.",
                    names->reason, text_or(names->message, ""), by_holder);
    if (!holder) {
        finding->advice = "Rename it, or remove the CRD of this group that holds the name.";
        return;
    }
    finding->advice =
        "Rename one of the two CRDs. Before you delete the other, see what that would destroy.";
    finding->command = shell_command(arena, "kubectl crdorphans impact %s", holder);
}

/* The finding has the details of a webhook that is down, under the code of this stage. */
static void report_invalid_ca(struct judge_context *judge, struct verdict *verdict,
                              const struct crd *crd)
{
    struct hook conversion = conversion_hook(judge->arena, crd);
    report_hook_down(judge, verdict, &conversion, &WEBHOOK_CA_WRONG, NULL);
    struct finding *finding = VEC_LAST(&verdict->findings);
    finding->type = &CRD_NOT_ESTABLISHED;
    finding->message = "It is not established (InvalidCABundle): the caBundle of its conversion "
                       "webhook holds no certificate yet.";
}

static void report_not_established(struct arena *arena, struct verdict *verdict,
                                   const struct crd *crd)
{
    struct finding *finding =
        verdict_add(arena, verdict, &CRD_NOT_ESTABLISHED, "It is not established yet (%s).",
                    text_or(crd->established.message, "the server has not looked at it"));
    finding->command = shell_command(arena, "kubectl describe crd %s", crd->name);
}

static void check_conditions(struct judge_context *judge, struct verdict *verdict,
                             const struct crd *crd)
{
    const struct crd_condition *established = &crd->established;
    if (crd->deleted_at)
        report_terminating(judge, verdict, crd);
    else if (!crd->names_accepted.holds && crd->names_accepted.reason)
        report_name_conflict(judge, verdict, crd);
    else if (!established->holds && text_equal(established->reason, "InvalidCABundle"))
        report_invalid_ca(judge, verdict, crd);
    else if (!established->holds || !crd->names_accepted.holds)
        report_not_established(judge->arena, verdict, crd);
}

static bool is_aggregated(struct judge_context *judge, const struct target *target)
{
    const struct resource *resource = &target->resource;
    const struct collection *found =
        cache_api_service(judge->arena, judge->cache, resource->group, target->versions.items[0]);
    /* The type of a CRD always offers deletecollection. */
    if (found->read.failure)
        return target->has_no_crd || !strings_contain(&resource->verbs, "deletecollection");
    const struct api_service *api = collection_only(found);
    return api && api->address.service;
}

/*
 * A type may be in discovery with no CRD in sight. Then it is built in, or aggregated, or its CRD
 * is hidden from us, or its CRD has just gone and discovery lags. The group's APIService tells
 * which.
 */
static void find_who_serves(struct judge_context *judge, struct target *target)
{
    if (group_is_built_in(target->resource.group))
        return;
    bool crd_is_absent = target->has_no_crd;
    target->has_no_crd = is_aggregated(judge, target);
    bool needs_crd = !target->has_no_crd || target->wanted->crd_document;
    if (crd_is_absent && needs_crd) {
        target->has_no_crd = false;
        target->is_known = false;
    }
}

/* For a user who may not read the CRD. */
static void check_offers_create(struct judge_context *judge, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    if (strings_contain(&target->resource.verbs, "create"))
        return;
    struct finding *finding = verdict_add(
        judge->arena, verdict, &CRD_TERMINATING,
        "Discovery does not offer 'create' for it, which means that it is terminating.");
    finding->command = shell_command(judge->arena, "kubectl crdorphans scan %s", target->name);
    judge->cache->wants_discovery = true;
}

void check_established(struct judge_context *judge, struct verdict *verdict)
{
    struct target *target = &verdict->target;
    if (!check_lookup(judge, verdict))
        return;
    if (target->is_known && !target->live_crd)
        find_who_serves(judge, target);

    if (target->live_crd)
        check_conditions(judge, verdict, &target->live_crd->crd);
    else if (!target->is_known)
        report_missing(judge, verdict);
    else if (!target->has_no_crd)
        check_offers_create(judge, verdict);
}

static void report_still_present(struct judge_context *judge, struct verdict *verdict,
                                 const struct crd *crd)
{
    struct arena *arena = judge->arena;
    if (crd->deleted_at) {
        struct finding *finding = verdict_add(arena, verdict, &CRD_STILL_PRESENT,
                                              "It is terminating, but has not gone yet.");
        add_holders(judge, crd, finding);
        return;
    }
    struct finding *finding =
        verdict_add(arena, verdict, &CRD_STILL_PRESENT, "It exists, and nobody has deleted it.");
    finding->advice = "Before you delete it, see what that would destroy.";
    finding->command = shell_command(arena, "kubectl crdorphans impact %s", verdict->target.name);
}

void check_deleted(struct judge_context *judge, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    if (!check_lookup(judge, verdict))
        return;
    if (target->live_crd) {
        report_still_present(judge, verdict, &target->live_crd->crd);
        return;
    }
    if (target->is_known) {
        verdict_add(judge->arena, verdict, &CRD_STILL_PRESENT,
                    "The server still offers the type in discovery.");
        judge->cache->wants_discovery = true;
        return;
    }
    const char *nearest = name_meant(judge, target);
    if (nearest)
        verdict_add(judge->arena, verdict, &NEVER_SEEN,
                    "Nothing has this name, but '%s' exists; did you mean that?", nearest);
}
