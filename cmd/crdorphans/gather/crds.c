/* Reads the cluster's CRDs, and the Argo CD Applications that install them. */
#include "cmd/crdorphans/gather/gather.h"

enum {
    /* One CRD can be a megabyte. */
    SPECS_PAGE = 50
};

static void on_crd(void *crd_list, const struct value *crd)
{
    crd_list_add(crd_list, crd);
}

const struct listing *crd_list_start(struct cluster *cluster, bool with_specs,
                                     struct crd_list *crd_list)
{
    static const char *const skip[] = {
        SKIP_SCHEMAS, "annotations.kubectl.kubernetes.io/last-applied-configuration", NULL};
    *crd_list = (struct crd_list){.arena = cluster->arena, .discovery = cluster->discovery};
    struct query query = {
        .resource = &CRDS,
        .metadata_only = !with_specs,
        .skip = skip,
        .page_size = with_specs ? SPECS_PAGE : 0,
    };
    return list_start(cluster->arena, cluster->client, &query, on_crd, crd_list);
}

bool crd_list_await(struct run *run, struct cluster *cluster, const struct listing *listing)
{
    kube_wait(cluster->client);
    if (listing->failure)
        return run_fail_request(run, listing->status, listing->failure, "list the CRDs");
    return true;
}

struct crd_list *crd_list_load(struct run *run, struct cluster *cluster)
{
    struct crd_list *crd_list = NEW(cluster->arena, struct crd_list);
    const struct listing *listing = crd_list_start(cluster, false, crd_list);
    if (!crd_list_await(run, cluster, listing))
        return NULL;
    return crd_list;
}

static void on_application(void *crd_list, const struct value *application)
{
    crd_list_add_application(crd_list, application);
}

const struct listing *crd_list_add_argo(struct cluster *cluster, struct crd_list *crd_list)
{
    struct query query = {
        .resource = discovery_find_kind(cluster->discovery, "argoproj.io", NULL, "Application"),
    };
    if (!query.resource)
        return NULL;
    const struct listing *listing =
        list_start(cluster->arena, cluster->client, &query, on_application, crd_list);
    kube_wait(cluster->client);
    return listing;
}

static bool expand(struct run *run, const struct crd_list *crd_list,
                   const struct crd_choice *choice, struct strings *names)
{
    struct error err;
    if (!crd_choice_expand(choice, crd_list, names, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    if (choice->selector && !names->count && !choice->may_be_none)
        return run_fail(run, &USAGE, "no CRD%s has the labels '%s'",
                        choice->groups.count ? " of that group" : "", choice->selector);
    return true;
}

bool crd_choice_names(struct run *run, const struct crd_list *crd_list,
                      const struct crd_choice *choice, struct strings *names)
{
    *names = (struct strings){0};
    FOR_EACH (typed, &run->arguments)
        VEC_ADD(run->arena, names, *typed);
    return expand(run, crd_list, choice, names);
}

static bool find_crds(struct run *run, const struct crd_list *crd_list, const struct strings *names,
                      struct crd_entries *chosen)
{
    FOR_EACH (typed, names) {
        struct error err;
        bool ambiguous;
        struct crd_entry *entry = crd_list_find(crd_list, *typed, &ambiguous, &err);
        if (!entry)
            return run_fail(run, &USAGE, "%s", err.message);
        crd_entries_add_once(crd_list->arena, chosen, entry);
    }
    return true;
}

bool crd_list_choose(struct run *run, const struct crd_list *crd_list,
                     const struct crd_choice *choice, struct crd_entries *chosen)
{
    struct strings names;
    if (!crd_choice_names(run, crd_list, choice, &names))
        return false;
    return find_crds(run, crd_list, &names, chosen);
}

bool crd_list_choose_or_objects(struct run *run, const struct crd_list *crd_list,
                                const struct crd_choice *choice, struct crd_entries *chosen,
                                struct named_objects *objects)
{
    struct strings names = {0};
    struct error err;
    if (!arguments_sort(crd_list, &run->arguments, &names, objects, &err))
        return run_fail(run, &USAGE, "%s", err.message);
    if (objects->count && choice->selector)
        return run_fail(run, &USAGE,
                        "-l chooses CRDs, so it does not go with the name of an object");
    if (!expand(run, crd_list, choice, &names))
        return false;
    return find_crds(run, crd_list, &names, chosen);
}
