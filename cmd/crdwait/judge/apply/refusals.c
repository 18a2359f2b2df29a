/* What stops an apply before its first write. */
#include "cmd/crdwait/judge/apply/operators.h"

#include "common/base/escape.h"
#include "common/base/suggest.h"

static void report_unserved(struct judge_context *judge, const struct step *step,
                            struct findings *findings)
{
    struct arena *arena = judge->arena;
    struct strings versions = {0};
    struct strings kinds = {0};
    FOR_EACH (each, &judge->cache->discovery->resources) {
        VEC_ADD(arena, &kinds, (*each)->kind);
        if (text_equal((*each)->kind, step->ref.kind))
            VEC_ADD(arena, &versions, resource_api_version(arena, *each));
    }
    const char *hint = text_or(did_you_mean(arena, step->ref.kind, &kinds), ".");
    if (versions.count)
        hint = text_format(arena, "; it has %s.", strings_join(arena, &versions, ", "));
    struct finding *finding =
        step_finding(arena, findings, &VERSION_NOT_SERVED, step, "The cluster has no %s in %s%s",
                     step->ref.kind, step->ref.api_version, hint);
    finding->group_key = finding->message;
    finding->advice = "Correct the kind or the apiVersion in the file.";
}

static void check_type(struct judge_context *judge, const struct step *step,
                       struct findings *findings)
{
    if (!step->is_custom) {
        if (!step->resource.plural && !discovery_is_stale(judge->cache->discovery, step->group))
            report_unserved(judge, step, findings);
        return;
    }
    if (!step->crd || strings_contain(&step->crd->served_versions, step->resource.version))
        return;
    struct finding *finding = step_finding(judge->arena, findings, &VERSION_NOT_SERVED, step,
                                           "The bundle's crd/%s does not serve version %s.",
                                           step->crd->name, step->resource.version);
    finding->group_key = finding->message;
    finding->advice = "Use a version that the CRD serves.";
}

static void check_namespace(struct judge_context *judge, const struct bundle *bundle,
                            const struct step *step, struct findings *findings)
{
    const char *name = step->ref.namespace;
    if (!name || bundle_find(bundle, NAMESPACES.kind, NULL, name))
        return;
    const struct collection *live = cache_namespaces(judge->cache, name);
    if (!collection_is_known(live) || collection_only(live))
        return;
    struct finding *finding =
        step_finding(judge->arena, findings, &NAMESPACE_MISSING, step,
                     "Namespace %s is neither in the cluster nor in the bundle.", name);
    finding->group_key = name;
    finding->command = shell_command(judge->arena, "kubectl create namespace %s", name);
}

void check_destinations(struct judge_context *judge, const struct bundle *bundle,
                        struct findings *findings)
{
    /* An operator may create a namespace, as it starts or for a cluster-wide custom resource. */
    bool may_create_namespaces = false;
    FOR_EACH (step, &bundle->steps)
        if ((*step)->is_custom && !(*step)->ref.namespace)
            may_create_namespaces = true;

    FOR_EACH (step, &bundle->steps) {
        check_type(judge, *step, findings);
        if ((*step)->is_early || !may_create_namespaces)
            check_namespace(judge, bundle, *step, findings);
    }
}

static struct finding *report_terminating(struct arena *arena, const char *name,
                                          const char *message, struct findings *findings)
{
    struct finding *finding = finding_add(arena, findings, &CRD_TERMINATING,
                                          resource_ref(arena, &CRDS, NULL, name), "%s", message);
    finding->advice = "Keep its operator stopped until you have seen what the deletion would take.";
    finding->command = shell_command(arena, "kubectl crdorphans scan %s", name);
    return finding;
}

static bool has_crd_of_group(const struct bundle *bundle, const char *group)
{
    FOR_EACH (step, &bundle->steps)
        if (step_is(*step, &CRDS) && text_equal((*step)->crd->resource.group, group))
            return true;
    return false;
}

static bool has_objects_of(const struct bundle *bundle, const struct resource *type)
{
    FOR_EACH (step, &bundle->steps)
        if (text_equal((*step)->group, type->group) &&
            text_equal((*step)->resource.plural, type->plural))
            return true;
    return false;
}

/* A workload that is applied again may get its permissions from roles that are there already. */
static struct operators operators_with_live_roles(struct judge_context *judge,
                                                  const struct bundle *bundle)
{
    struct operators operators = operators_in(judge, bundle);
    if (operators.runners.count)
        cache_index_rbac(judge->arena, judge->cache, &operators.rbac);
    return operators;
}

/* For a terminating CRD that is not in the bundle. */
static void check_other_crd(struct judge_context *judge, const struct bundle *bundle,
                            const char *name, struct findings *findings)
{
    static const char *const verbs[] = {"watch", "update", "patch", NULL};
    struct arena *arena = judge->arena;
    struct resource type = {.group = text_after(name, "."),
                            .plural = text_before(arena, name, ".")};
    if (has_objects_of(bundle, &type)) {
        report_terminating(arena, name,
                           "It is being deleted, and would take the bundle's objects with it.",
                           findings);
        return;
    }
    struct operators operators = operators_with_live_roles(judge, bundle);
    struct steps starting = operators_permitted(&operators, &type, NULL, verbs, GRANT_NAMES_GROUP);
    bool is_related = has_crd_of_group(bundle, type.group);
    if (!starting.count && is_related)
        starting = operators.runners;
    if (starting.count) {
        const char *message = text_format(
            arena, "It is being deleted, and the bundle would start %s, which may finish that.",
            object_ref_format(arena, starting.items[0]->ref));
        report_terminating(arena, name, message, findings);
    } else if (is_related) {
        report_terminating(arena, name,
                           "It is being deleted, and an operator that waits for the bundle's CRDs "
                           "of the same group would start and finish that.",
                           findings);
    }
}

static void check_crd(struct judge_context *judge, const struct bundle *bundle, const char *name,
                      struct findings *findings)
{
    if (!bundle_find(bundle, CRDS.kind, NULL, name)) {
        check_other_crd(judge, bundle, name, findings);
        return;
    }
    report_terminating(judge->arena, name,
                       "It is being deleted. Applying it again does not undo that, and an operator "
                       "that starts would finish the deletion of all its objects.",
                       findings);
}

static void report_unreadable(struct arena *arena, const struct read_result *read,
                              struct findings *findings)
{
    if (!findings_find(findings, FORBIDDEN.code))
        finding_add(arena, findings, code_of_failed_read(read), (struct object_ref){0},
                    "cannot tell whether a CRD is being deleted: %s", read_problem(arena, read));
}

/* Without the list of CRDs, only a bundle that has no operator can be vouched for. */
static void check_without_index(struct judge_context *judge, const struct bundle *bundle,
                                const struct collection *index, struct findings *findings)
{
    FOR_EACH (each, &bundle->steps) {
        const struct step *step = *each;
        if (step->is_early && step_pod(step))
            report_unreadable(judge->arena, &index->read, findings);
        if (!step_is(step, &CRDS))
            continue;
        const struct collection *found = cache_crd(judge->cache, step->ref.name);
        const struct live_crd *live = collection_only(found);
        if (found->read.failure)
            report_unreadable(judge->arena, &found->read, findings);
        else if (live && live->crd.deleted_at)
            check_crd(judge, bundle, step->ref.name, findings);
    }
}

void check_terminating_crds(struct judge_context *judge, const struct bundle *bundle,
                            struct findings *findings)
{
    const struct collection *index = cache_crd_index(judge->cache);
    if (index->read.failure)
        check_without_index(judge, bundle, index, findings);
    FOR_EACH (entry, &index->objects) {
        const struct metadata *crd = entry->value;
        if (crd->terminating)
            check_crd(judge, bundle, crd->name, findings);
    }
}
