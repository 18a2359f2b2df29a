#include "cmd/nsaudit/judge/repository.h"

#include "cmd/nsaudit/judge/candidates.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/model.h"

static void add_namespaces(struct arena *arena, const struct root *root, struct map *namespaces)
{
    if (root->namespace)
        map_add_key(arena, namespaces, root->namespace);
    FOR_EACH (document, &root->documents) {
        const char *namespace = value_text(document->object, "metadata.namespace");
        if (namespace)
            map_add_key(arena, namespaces, namespace);
    }
}

struct object_index *index_of_cluster(struct arena *arena, const struct cluster *cluster)
{
    struct roots roots = {0};
    FOR_EACH (found, &cluster->roots)
        if ((*found)->state == ROOT_READ)
            VEC_ADD(arena, &roots, &(*found)->root);
    struct object_index *index = index_of_roots(arena, &roots);
    /* The index takes every chart that an object names for unopened, but some were rendered. */
    index->unopened = (struct map){0};
    FOR_EACH (found, &cluster->roots)
        if ((*found)->why)
            add_namespaces(arena, &(*found)->root, &index->unopened);
    return index;
}

static const struct found_root *root_of(const struct cluster *cluster, const struct object *object)
{
    FOR_EACH (found, &cluster->roots)
        if (&(*found)->root == object->file.root)
            return *found;
    return NULL;
}

static bool spans_roots(const struct problem *problem)
{
    const struct object *from = problem->reference ? problem->reference->from : problem->object;
    FOR_EACH (target, &problem->elsewhere)
        if (same_root(from, *target))
            return false;
    return problem->elsewhere.count > 0;
}

static const char *doubt_about(const struct cluster *cluster, const struct problem *problem)
{
    if (cluster->is_assumed && spans_roots(problem))
        return "Nothing in the repository says that both ends go to one cluster.";
    const struct delivery *delivery = root_of(cluster, problem->object)->delivery;
    return delivery ? delivery->doubt : NULL;
}

static void name_delivery(struct arena *arena, const struct found_root *found,
                          struct finding *finding)
{
    if (!found->delivery) {
        if (text_equal(found->root.namespace, MADE_UP_NAMESPACE))
            VEC_ADD(arena, &finding->details,
                    "Nothing here installs this chart, so its namespace is made up; -n gives one.");
        return;
    }
    const struct object_ref *by = &found->delivery->by;
    const char *tool = found->delivery->tool == ARGO_APPLICATION ? "Argo CD" : "Flux";
    VEC_ADD(arena, &finding->details,
            text_format(arena, "%s's %s %s installs it (%s).", tool, by->kind,
                        text_or(by->name, ""), location_format(arena, found->delivered_at)));
}

/* A chart of Applications puts them where Argo CD runs, whichever namespace it is given. */
static bool is_at_home_with_its_tool(const struct problem *problem)
{
    const char *group = problem->object->group;
    bool is_argo = text_equal(group, "argoproj.io") &&
                   TEXT_IS(problem->object->id.kind, "Application", "ApplicationSet", "AppProject");
    return problem->type == &FOREIGN_NAMESPACE &&
           (is_argo || text_ends_with(group, ".toolkit.fluxcd.io"));
}

struct problems cluster_problems(const struct object_index *index, const struct cluster *cluster)
{
    struct problems all = problems_find(index);
    struct problems problems = {0};
    FOR_EACH (problem, &all)
        if (!is_at_home_with_its_tool(problem))
            VEC_ADD(index->arena, &problems, *problem);
    FOR_EACH (problem, &problems) {
        struct finding *finding = &problem->finding;
        const char *doubt = doubt_about(cluster, problem);
        if (doubt && finding->severity == SEVERITY_ERROR) {
            finding->severity = SEVERITY_WARNING;
            VEC_ADD(index->arena, &finding->details, doubt);
        }
        if (finding->severity != SEVERITY_NOTE)
            name_delivery(index->arena, root_of(cluster, problem->object), finding);
    }
    return problems;
}

void check_root_state(struct arena *arena, const struct found_root *found, struct location at,
                      struct findings *findings)
{
    struct object_ref by = found->delivery ? found->delivery->by : (struct object_ref){0};
    struct finding *finding;
    if (found->state == ROOT_FAILED) {
        finding = finding_add(arena, findings, &RENDER_FAILED, by,
                              "%s could not be rendered or read, so its objects were not checked.",
                              found->path);
        VEC_ADD(arena, &finding->details, found->why);
        finding->advice = RENDER_FAILED.remedy;
    } else {
        const char *unchecked = found->state == ROOT_READ ? "That part was" : "Its objects were";
        finding = finding_add(arena, findings, &NOT_OPENED, by, "%s %s not checked.", found->why,
                              unchecked);
        finding->command = found->command;
        finding->group_key = found->path ? NULL : found->why;
    }
    finding->location = at;
}
