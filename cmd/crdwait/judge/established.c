/* The first stage: the CRD itself. Also its opposite, --for deleted. */
#include "cmd/crdwait/judge/readiness.h"

#include "cmd/crdwait/judge/service_trace.h"
#include "common/base/escape.h"
#include "common/cli/report.h"

enum {
    HOLDERS_SHOWN = 5
};

static bool judge_lookup(struct judge_context *judge, struct verdict *verdict)
{
    struct arena *arena = judge->arena;
    const struct target *target = &verdict->target;
    if (target->ambiguous_matches.count) {
        struct finding *finding =
            verdict_add(judge, verdict, &NAME_AMBIGUOUS, "'%s' could mean any of %s.", target->name,
                        strings_join(arena, &target->ambiguous_matches, ", "));
        finding->command =
            shell_command(arena, "kubectl crdwait %s", target->ambiguous_matches.items[0]);
        verdict->ends_wait = true;
        return false;
    }
    /* Discovery needs no rights, and shows a CRD that is served. It cannot show an absence. */
    const struct collection *lookup =
        target->lookup ? target->lookup : cache_crd_index(judge->cache);
    if (lookup->state != COLLECTION_UNREADABLE || target->is_known)
        return true;
    judge->cache->wants_discovery = true;
    verdict_add(judge, verdict, lookup->status == 403 ? &FORBIDDEN : &REQUEST_FAILED, "%s, and %s.",
                target->is_unmatched_selection
                    ? "The CRDs that match cannot be listed"
                    : "The type is not served, but whether its CRD exists is unknown",
                collection_problem(arena, lookup))
        ->advice = "Grant get, list and watch on customresourcedefinitions.";
    return false;
}

/* An aggregated API that is down lists no types, so the name may still be one of its own. */
static bool judge_stale_group(struct judge_context *judge, struct verdict *verdict)
{
    const struct target *target = &verdict->target;
    const char *wanted =
        target->is_unmatched_selection ? target->unmatched_group : text_after(target->name, ".");
    FOR_EACH (api, &judge->cache->discovery->stale) {
        const char *group = text_before(judge->arena, *api, "/");
        if (text_equal(group, wanted) &&
            check_api_service(judge, verdict, group, text_after(*api, "/")))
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

/* The name may be no CRD's because it was meant for a flag. */
static const char *flag_meant(struct judge_context *judge, const char *typed)
{
    struct arena *arena = judge->arena;
    FOR_EACH (entry, &cache_crd_index(judge->cache)->objects)
        if (text_equal(text_after(entry->key, "."), typed))
            return text_format(arena, "it is a group; for all its CRDs, write --group %s", typed);
    if (strings_contain(&judge->cache->spec->required_webhooks, "") &&
        names_a_webhook(judge, typed))
        return text_format(arena, "it is a webhook; write --require-webhook=%s, with the '='",
                           typed);
    return NULL;
}

static void judge_missing(struct judge_context *judge, struct verdict *verdict)
{
    struct arena *arena = judge->arena;
    struct cache *cache = judge->cache;
    const struct target *target = &verdict->target;
    cache->wants_discovery |= !target->wanted->crd_document;
    if (judge_stale_group(judge, verdict))
        return;

    const char *nearest =
        target->wanted->crd_document ? NULL : target_nearest_name(arena, cache, target);
    struct finding *finding =
        verdict_add(judge, verdict, &CRD_MISSING, "No %s%s in %s%s",
                    target->is_unmatched_selection ? "CRD matches " : "such CRD",
                    target->is_unmatched_selection ? target->name : "", cache->description,
                    nearest ? text_format(arena, "; did you mean '%s'?", nearest) : ".");
    finding->command = target->wanted->apply;
    if (!target->wanted->crd_document && target->wanted->user_objects.count)
        finding->location = target->wanted->user_objects.items[0].location;
    const char *hint = target->wanted->typed ? flag_meant(judge, target->wanted->typed) : NULL;
    if (hint) {
        VEC_ADD(arena, &finding->details, hint);
        finding->group_key = hint;
    }
    verdict->is_missing = true;
}

static void add_holders(struct judge_context *judge, const struct crd *crd, struct finding *finding)
{
    struct arena *arena = judge->arena;
    const struct collection *stored =
        cache_get(judge->cache, (struct query){&crd->resource, .metadata_only = true});
    size_t held = 0;
    FOR_EACH (entry, &stored->objects) {
        const struct metadata *object = entry->value;
        if (object->finalizers.count && held++ < HOLDERS_SHOWN)
            VEC_ADD(
                arena, &finding->details,
                text_format(arena, "%s is held by the finalizer %s",
                            object_ref_format(arena, resource_ref(arena, &crd->resource,
                                                                  object->namespace, object->name)),
                            strings_join(arena, &object->finalizers, ", ")));
    }
    if (held > HOLDERS_SHOWN)
        VEC_ADD(arena, &finding->details, text_format(arena, "and %zu more", held - HOLDERS_SHOWN));
    if (stored->state == COLLECTION_UNREADABLE)
        VEC_ADD(
            arena, &finding->details,
            text_format(arena, "what holds it is unknown: %s", collection_problem(arena, stored)));
    if (!held && crd->finalizers.count)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the CRD has the finalizer %s",
                            strings_join(arena, &crd->finalizers, ", ")));
    finding->group_key = NULL;
    finding->command = shell_command(arena, "kubectl crdorphans scan %s", crd->name);
}

static bool claims_name(const struct resource *resource, const char *name)
{
    return TEXT_IS(name, resource->plural, resource->singular, resource->kind) ||
           strings_contain(&resource->short_names, name);
}

static const char *name_holder(struct judge_context *judge, const struct crd *crd, const char *name)
{
    FOR_EACH (entry, &cache_crd_index(judge->cache)->objects) {
        if (!text_equal(text_after(entry->key, "."), crd->resource.group) ||
            text_equal(entry->key, crd->name))
            continue;
        const struct live_crd *other =
            collection_only(cache_get(judge->cache, (struct query){&CRDS, .name = entry->key}));
        if (other && other->crd.names_accepted.holds &&
            (claims_name(&other->crd.resource, name) || text_equal(other->crd.list_kind, name)))
            return other->crd.name;
    }
    return NULL;
}

static void judge_conflict(struct judge_context *judge, struct verdict *verdict,
                           const struct crd *crd)
{
    struct arena *arena = judge->arena;
    const struct crd_condition *names = &crd->names_accepted;
    const char *holder =
        name_holder(judge, crd, text_or(text_between(arena, names->message, "\"", "\""), "?"));
    struct finding *finding = verdict_add(
        judge, verdict, &NAME_CONFLICT, "Its names are not accepted (%s): %s%s%s.", names->reason,
        text_or(names->message, ""), holder ? " by crd/" : "", text_or(holder, ""));
    finding->advice =
        holder ? "Rename one of the two. Before you delete the other, see what that would destroy."
               : "Rename it, or remove the CRD of this group that holds the name.";
    finding->command = holder ? shell_command(arena, "kubectl crdorphans impact %s", holder) : NULL;
}

static void judge_conditions(struct judge_context *judge, struct verdict *verdict,
                             const struct crd *crd)
{
    const struct crd_condition *established = &crd->established;
    if (crd->deleted_at) {
        struct finding *finding = verdict_add(judge, verdict, &CRD_TERMINATING,
                                              "It is terminating, so nothing can be created, and "
                                              "applying it again does not undo that.");
        add_holders(judge, crd, finding);
        finding->advice = "Do not start its operator or remove finalizers until you have seen what "
                          "that would delete.";
    } else if (!crd->names_accepted.holds && crd->names_accepted.reason) {
        judge_conflict(judge, verdict, crd);
    } else if (!established->holds && text_equal(established->reason, "InvalidCABundle")) {
        struct hook conversion = conversion_hook(judge->arena, crd);
        report_hook_down(judge, verdict, &conversion, &WEBHOOK_CA_WRONG, NULL);
        struct finding *finding = VEC_LAST(&verdict->findings);
        finding->type = &CRD_NOT_ESTABLISHED;
        finding->message = "It is not established (InvalidCABundle): the caBundle of its "
                           "conversion webhook holds no certificate yet.";
    } else if (!established->holds || !crd->names_accepted.holds) {
        verdict_add(judge, verdict, &CRD_NOT_ESTABLISHED, "It is not established yet (%s).",
                    text_or(established->message, "the server has not looked at it"))
            ->command = shell_command(judge->arena, "kubectl describe crd %s", crd->name);
    }
}

/*
 * A type that is in discovery with no CRD in sight is built in, or aggregated, or its CRD is hidden
 * from us, or has just gone and discovery lags. The group's APIService tells which.
 */
static void find_who_serves(struct judge_context *judge, struct target *target)
{
    const struct resource *resource = &target->resource;
    if (is_builtin_group(resource->group))
        return;
    const char *name =
        text_format(judge->arena, "%s.%s", target->versions.items[0], resource->group);
    const struct collection *found =
        cache_get(judge->cache, (struct query){&API_SERVICES, .name = name});
    const struct api_service *api = collection_only(found);
    bool is_absent = target->has_no_crd;
    if (found->state == COLLECTION_UNREADABLE) /* every CRD offers this verb */
        target->has_no_crd |= !strings_contain(&resource->verbs, "deletecollection");
    else
        target->has_no_crd = api && api->address.service;
    if (is_absent && (!target->has_no_crd || target->wanted->crd_document))
        target->has_no_crd = target->is_known = false;
}

void check_established(struct judge_context *judge, struct verdict *verdict)
{
    struct target *target = &verdict->target;
    if (!judge_lookup(judge, verdict))
        return;
    if (target->is_known && !target->live_crd)
        find_who_serves(judge, target);

    if (target->live_crd) {
        judge_conditions(judge, verdict, &target->live_crd->crd);
    } else if (!target->is_known) {
        judge_missing(judge, verdict);
    } else if (!target->has_no_crd && !strings_contain(&target->resource.verbs, "create")) {
        judge->cache->wants_discovery = true;
        verdict_add(judge, verdict, &CRD_TERMINATING,
                    "Discovery does not offer 'create' for it, which means that it is terminating.")
            ->command = shell_command(judge->arena, "kubectl crdorphans scan %s", target->name);
    }
}

void check_deleted(struct judge_context *judge, struct verdict *verdict)
{
    struct arena *arena = judge->arena;
    const struct target *target = &verdict->target;
    if (!judge_lookup(judge, verdict))
        return;
    if (target->live_crd && target->live_crd->crd.deleted_at) {
        add_holders(judge, &target->live_crd->crd,
                    verdict_add(judge, verdict, &CRD_STILL_PRESENT,
                                "It is terminating, but has not gone yet."));
    } else if (target->live_crd) {
        struct finding *finding = verdict_add(judge, verdict, &CRD_STILL_PRESENT,
                                              "It exists, and nobody has deleted it.");
        finding->advice = "Before you delete it, see what that would destroy.";
        finding->command = shell_command(arena, "kubectl crdorphans impact %s", target->name);
    } else if (target->is_known) {
        judge->cache->wants_discovery = true;
        verdict_add(judge, verdict, &CRD_STILL_PRESENT,
                    "The server still offers the type in discovery.");
    } else if (!target->wanted->crd_document) {
        const char *nearest = target_nearest_name(arena, judge->cache, target);
        if (nearest)
            verdict_add(judge, verdict, &NEVER_SEEN,
                        "Nothing has this name, but '%s' exists; did you mean that?", nearest);
    }
}
