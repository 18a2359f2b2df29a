/* CRDs and resources that are being deleted, and what would go with them. */
#include "cmd/crdorphans/judge/dead_hooks.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/judge/rescue_command.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"

/* Whether more goes than the object itself. */
static bool takes_others(const struct cascade *cascade)
{
    size_t count = 0;
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        if (node->fate >= FATE_AT_RISK)
            count++;
    }
    return count > 1;
}

/* What would refuse a rescue of one CRD's resources. */
struct obstacles {
    const char *resume; /* the command that finishes an earlier rescue, or NULL */
    const struct operator_workload *running;
    const struct configured_hooks *dead_hooks;
    /* What was advised for one hook. That takes a walk over the graph, so resources share it. */
    const struct configured_hook *advised_hook;
    const char *hook_advice, *hook_command;
};

static const struct configured_hook *hook_in_the_way(const struct scan *scan,
                                                     const struct configured_hooks *hooks,
                                                     const struct object *resource)
{
    static const char *const operations[] = {"CREATE", "UPDATE", "DELETE"};
    FOR_EACH_IN (operation, operations) {
        const struct configured_hook *hook =
            hook_refusing(hooks, scan->graph, *operation, resource);
        if (hook)
            return hook;
    }
    return NULL;
}

/* Of one resource, or of any of the CRD's if `resource` is NULL. */
static const struct configured_hook *first_hook_in_the_way(const struct scan *scan,
                                                           const struct crd_entry *crd,
                                                           const struct object *resource,
                                                           const struct configured_hooks *hooks)
{
    if (resource)
        return hook_in_the_way(scan, hooks, resource);
    FOR_EACH (each, scan_resources(scan, crd)) {
        const struct configured_hook *hook = hook_in_the_way(scan, hooks, *each);
        if (hook)
            return hook;
    }
    return NULL;
}

static void advise_past_hook(const struct scan *scan, const struct configured_hook *hook,
                             struct obstacles *obstacles, struct finding *finding)
{
    if (hook == obstacles->advised_hook) {
        finding->advice = obstacles->hook_advice;
        finding->command = obstacles->hook_command;
        return;
    }
    finding->advice = text_format(
        scan->arena,
        "Keep the operator stopped. A rescue is refused while the hook %s is down, so let that "
        "fail open and scan again. Set it to Fail again after the rescue.",
        hook->webhook->name);
    suggest_failing_open(scan->arena, scan->graph, *hook, finding);
    obstacles->advised_hook = hook;
    obstacles->hook_advice = finding->advice;
    obstacles->hook_command = finding->command;
}

/* The rescue, or else what must come first. The advice's first sentence may end the output. */
static void advise(const struct scan *scan, const struct crd_entry *crd,
                   const struct object *resource, struct obstacles *obstacles,
                   struct finding *finding)
{
    struct arena *arena = scan->arena;
    const struct configured_hook *hook =
        first_hook_in_the_way(scan, crd, resource, obstacles->dead_hooks);
    if (obstacles->running) {
        finding->advice = text_format(arena,
                                      "Unless the deletion is meant, stop the operator now. A "
                                      "rescue is refused while %s runs, so stop "
                                      "that and scan again.",
                                      object_ref_format(arena, obstacles->running->ref));
        /* A deletion that takes nothing with it is no reason to stop an operator. */
        if (finding->severity == SEVERITY_ERROR)
            finding->command = operator_workload_stop_command(arena, obstacles->running);
    } else if (hook) {
        advise_past_hook(scan, hook, obstacles, finding);
    } else if (obstacles->resume) {
        finding->advice = "Keep the operator stopped. Finish the rescue that has begun.";
        finding->command = obstacles->resume;
    } else {
        finding->advice =
            "Keep the operator stopped. A rescue undoes the deletion while the pods keep running.";
        suggest_rescue(arena, scan->graph, crd->crd.name, resource, finding);
    }
}

static void add_terminating_crd(const struct scan *scan, const struct crd_entry *entry,
                                struct obstacles *obstacles, struct findings *findings)
{
    struct arena *arena = scan->arena;
    const struct crd *crd = &entry->crd;
    const struct object *object = owner_graph_find(scan->graph, &CRDS, NULL, crd->name);
    struct cascade cascade = cascade_from(arena, scan->graph, object);
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, crd->name);
    bool saw_all = kind && kind->listed && !scan->namespace;
    const char *age = scan_age(scan, crd->deleted_at);
    struct object_ref ref = crd_ref(arena, crd->name);
    struct finding *finding;
    if (saw_all && !takes_others(&cascade)) {
        finding =
            finding_add(arena, findings, &CRD_TERMINATING, ref,
                        "This CRD has been terminating for %s, and has no resources left.", age);
        finding->severity = SEVERITY_WARNING;
    } else {
        finding = finding_add(arena, findings, &CRD_TERMINATING, ref,
                              "Do not start the operator. This CRD has been terminating for %s, "
                              "and only finalizers hold its resources: the operator would finish "
                              "the deletion, and this is what it would delete%s%s.",
                              age, scan->namespace ? " in the namespace " : "",
                              text_or(scan->namespace, ""));
        losses_describe(arena, &cascade, &finding->details);
    }
    if (crd->cleanup.reason)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "the server's cleanup is at %s", crd->cleanup.reason));
    installers_describe(arena, &entry->installers, &finding->details);
    advise(scan, entry, NULL, obstacles, finding);
    offer_retirement(arena, shell_command(arena, "kubectl crdorphans retire %s", crd->name),
                     finding);
}

/* Its CRD went without it, and has been installed again. Timestamps count whole seconds. */
static bool came_back_with_crd(const struct object *resource)
{
    const struct object *crd = resource->kind->crd;
    return crd && resource->created_at < crd->created_at && resource->deleted_at <= crd->created_at;
}

/* Nothing can be created in such a namespace, and its claims go whatever the operator does. */
static void advise_in_terminating_namespace(const struct scan *scan, const struct object *resource,
                                            struct finding *finding)
{
    struct arena *arena = scan->arena;
    struct cascade cascade = cascade_from(arena, scan->graph, resource);
    finding->command = retain_command(arena, &cascade);
    finding->advice = finding->command
                          ? "Retain its volumes now. Its namespace is being deleted, so no rescue "
                            "can bring it back."
                          : "Its namespace is being deleted, so no rescue can bring it back.";
}

bool has_terminating_owner_of_its_kind(const struct object *resource)
{
    FOR_EACH (owner, &resource->owners)
        if (owner->object && owner->object->kind == resource->kind && owner->object->deleted_at)
            return true;
    return false;
}

/*
 * By UID, the terminating resource at the top of each chain of one kind. Its finding counts all
 * that is below it, and to count that again for each link would take quadratic time.
 */
static struct map tops_of_chains(const struct scan *scan, const struct crd_entry *crd)
{
    struct map tops = {0};
    FOR_EACH (top, scan_resources(scan, crd)) {
        if (!(*top)->deleted_at || has_terminating_owner_of_its_kind(*top))
            continue;
        struct arena *scratch = arena_new();
        struct cascade cascade = cascade_from(scratch, scan->graph, *top);
        FOR_EACH (entry, &cascade.by_uid) {
            const struct cascade_node *node = entry->value;
            bool is_link = node->object->kind == (*top)->kind && node->children.count;
            if (is_link && node->parent && node->fate == FATE_DELETED)
                map_set(scan->arena, &tops, node->object->uid, *top);
        }
        arena_free(scratch);
    }
    return tops;
}

/* `top` is the resource whose finding counts what goes with this one, or is NULL. */
static void add_terminating_resource(const struct scan *scan, const struct crd_entry *crd,
                                     const struct object *object, const struct object *top,
                                     struct obstacles *obstacles, struct findings *findings)
{
    struct arena *arena = scan->arena;
    struct cascade cascade = cascade_from(arena, scan->graph, top ? NULL : object);
    const char *age = scan_age(scan, object->deleted_at);
    struct object_ref ref = object_ref(arena, object);
    struct finding *finding;
    if (top || takes_others(&cascade)) {
        finding = finding_add(arena, findings, &RESOURCE_TERMINATING, ref,
                              "Unless you mean it to go, do not start the operator. This resource "
                              "has been terminating for %s: the operator would finish the "
                              "deletion, and this is what it would delete.",
                              age);
        losses_describe(arena, &cascade, &finding->details);
        if (top)
            VEC_ADD(arena, &finding->details,
                    text_format(arena, "a part of what is counted for %s, which is terminating too",
                                top->name));
    } else if (came_back_with_crd(object)) {
        finding =
            finding_add(arena, findings, &RESOURCE_TERMINATING, ref,
                        "Do not start the operator. This resource came back terminating when its "
                        "CRD was installed again, and the operator would delete whatever it "
                        "stands for outside the cluster.");
    } else {
        finding = finding_add(
            arena, findings, &RESOURCE_TERMINATING, ref,
            "This resource has been terminating for %s. It owns nothing in the cluster.", age);
        finding->severity = SEVERITY_WARNING;
    }
    VEC_ADD(arena, &finding->details,
            text_format(arena, "held by %s", strings_join(arena, &object->finalizers, ", ")));
    installers_describe(arena, &crd->installers, &finding->details);
    advise(scan, crd, object, obstacles, finding);
    if (object_is_in_terminating_namespace(scan->graph, object))
        advise_in_terminating_namespace(scan, object, finding);
    if (object->namespace && !obstacles->running)
        offer_retirement(arena, retire_terminating_command(arena, object->namespace), finding);
    finding->group_key = text_format(arena, "%s %s", crd->crd.name, finding->advice);
}

static void check_crd(const struct scan *scan, const struct crd_entry *crd,
                      const struct configured_hooks *dead_hooks, struct findings *findings)
{
    const char *lock = object_annotation(crd->object, RESCUE_ANNOTATION);
    check_unfinished_rescue(scan->arena, crd->crd.name, lock, findings);
    if (!crd->crd.deleted_at && !objects_any_terminating(scan_resources(scan, crd)))
        return;
    struct obstacles obstacles = {
        .resume = resume_command(scan->arena, text_after(lock, " ")),
        .running = running_operator(scan, crd),
        .dead_hooks = dead_hooks,
    };
    if (crd->crd.deleted_at) {
        add_terminating_crd(scan, crd, &obstacles, findings);
        return;
    }
    struct map tops = tops_of_chains(scan, crd);
    FOR_EACH (object, scan_resources(scan, crd))
        if ((*object)->deleted_at)
            add_terminating_resource(scan, crd, *object, map_get(&tops, (*object)->uid), &obstacles,
                                     findings);
}

void check_terminating(const struct scan *scan, struct findings *findings)
{
    struct configured_hooks dead_hooks = scan_dead_hooks(scan);
    FOR_EACH (crd, &scan->crds)
        check_crd(scan, *crd, &dead_hooks, findings);
}
