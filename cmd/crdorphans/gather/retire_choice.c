/* Which CRDs retire is about. What is asked for and is gone is left to the caller to explain. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/gather/retire.h"
#include "cmd/crdorphans/model/codes.h"

static void choose(struct opening *opening, const struct crd_entry *crd)
{
    struct arena *arena = opening->run->arena;
    strings_add_once(arena, &opening->retirement->crds, crd->crd.name);
    const char *mark = object_annotation(crd->object, RETIRE_ANNOTATION);
    if (mark && !opening->retirement->namespace)
        strings_add_once(arena, &opening->marks, mark);
}

static bool choose_named(struct opening *opening, const struct crd_choice *choice)
{
    struct run *run = opening->run;
    struct strings names = {0};
    FOR_EACH (typed, &run->arguments)
        VEC_ADD(run->arena, &names, *typed);
    struct selector selector;
    if (!crd_choice_parse(run->arena, choice, names.count > 0, &selector, &opening->err))
        return run_fail(run, &USAGE, "%s", opening->err.message);
    opening->absent_groups = crd_choice_absent_groups(choice, opening->crd_list);
    if (crd_choice_expand(choice, opening->crd_list, &names, &opening->err) && !names.count)
        error_format(&opening->err, "no CRD has the labels '%s'", text_or(choice->selector, ""));
    FOR_EACH (name, &names) {
        bool ambiguous;
        struct error err;
        const struct crd_entry *crd = crd_list_find(opening->crd_list, *name, &ambiguous, &err);
        if (crd) {
            choose(opening, crd);
            continue;
        }
        if (ambiguous)
            return run_fail(run, &USAGE, "%s", err.message);
        opening->err = err;
        VEC_ADD(run->arena, &opening->unknown, *name);
    }
    return true;
}

static bool choose_release(struct opening *opening)
{
    struct protection protection = {.arena = opening->run->arena, .crd_list = opening->crd_list};
    struct named_release named;
    const char *name = opening->retirement->release;
    if (!release_load(opening->run, opening->cluster, name, AS_UNINSTALL_DOES, &named))
        return false;
    const char *namespace = opening->cluster->client->connection->namespace;
    protection_choose_release(&protection, &named, namespace, name, &opening->err);
    FOR_EACH (crd, &protection.crds)
        choose(opening, *crd);
    return true;
}

static void choose_types_in(struct opening *opening, const struct owner_graph *graph)
{
    const struct retirement *retirement = opening->retirement;
    FOR_EACH (crd, &opening->crd_list->all) {
        const struct kind *kind = map_get(&graph->kinds_by_crd, (*crd)->crd.name);
        if (!kind || !kind->resource.namespaced || !kind->objects.count)
            continue;
        if (retirement->frees_namespace || objects_any_terminating(&kind->objects))
            choose(opening, *crd);
    }
}

static bool choose_terminating(struct opening *opening)
{
    struct run *run = opening->run;
    struct retirement *retirement = opening->retirement;
    const char *name = retirement->namespace;
    struct kube_reply reply =
        kube_get(run->arena, opening->cluster->client, &NAMESPACES, NULL, name, ACCEPT_METADATA);
    if (kube_says_absent(&reply)) {
        retirement->frees_namespace = true;
        error_format(&opening->err, "there is no namespace '%s'", name);
        return true;
    }
    if (!kube_ok(&reply))
        return run_fail_request(run, reply.status, reply.message, "read the namespace");
    retirement->frees_namespace = object_is_terminating(reply.body);
    if (object_annotation(reply.body, RETIRE_ANNOTATION))
        VEC_ADD(run->arena, &opening->marks, object_annotation(reply.body, RETIRE_ANNOTATION));

    /* Each round reports what cannot be listed. */
    struct findings findings = {0};
    const struct owner_graph *graph = list_all_objects(run, opening->cluster, name, &findings);
    if (!graph)
        return false;
    choose_types_in(opening, graph);
    bool saw_all = !findings_find(&findings, NOT_LISTED.code);
    if (saw_all && !retirement->frees_namespace && !retirement->crds.count)
        error_format(&opening->err,
                     "neither the namespace '%s' nor a custom resource in it is terminating", name);
    return true;
}

bool retire_choose(struct opening *opening, const struct crd_choice *choice)
{
    opening->cluster_uid = read_cluster_uid(opening->run, opening->cluster);
    if (!opening->cluster_uid)
        return false;
    opening->crd_list = crd_list_load(opening->run, opening->cluster);
    if (!opening->crd_list)
        return false;
    if (opening->retirement->namespace)
        return choose_terminating(opening);
    return opening->retirement->release ? choose_release(opening) : choose_named(opening, choice);
}
