#include "cmd/crdorphans/model/protection.h"

#include "common/model/built_in.h"

static void choose(struct protection *protection, struct crd_entry *crd)
{
    crd_entries_add_once(protection->arena, &protection->crds, crd);
    strings_add_once(protection->arena, &protection->names, crd->crd.name);
}

void protection_choose_all(struct protection *protection)
{
    FOR_EACH (crd, &protection->crd_list->all)
        choose(protection, *crd);
    if (protection->removes)
        FOR_EACH (name, &protection->guard.crds)
            strings_add_once(protection->arena, &protection->names, *name);
}

bool protection_choose_named(struct protection *protection, const struct strings *typed,
                             struct error *err)
{
    FOR_EACH (name, typed) {
        bool ambiguous;
        struct crd_entry *crd = crd_list_find(protection->crd_list, *name, &ambiguous, err);
        if (crd)
            choose(protection, crd);
        else if (protection->removes && strings_contain(&protection->guard.crds, *name))
            strings_add_once(protection->arena, &protection->names, *name);
        else
            return false;
    }
    return true;
}

static void choose_documents(struct protection *protection, const struct documents *documents)
{
    FOR_EACH (document, documents) {
        struct crd_entry *crd =
            map_get(&protection->crd_list->by_name, document_crd_name(document));
        if (crd)
            choose(protection, crd);
    }
}

bool protection_choose_release(struct protection *protection, const struct named_release *named,
                               const char *namespace, const char *name, struct error *err)
{
    if (named->release) {
        choose_documents(protection, &named->release->objects);
        choose_documents(protection, &named->release->crds);
        /* Annotations name the release's own namespace, which with Flux may not hold its record. */
        namespace = named->release->namespace;
    }
    const char *key = object_key(protection->arena, namespace, name);
    FOR_EACH (crd, &protection->crd_list->all)
        if (text_equal(helm_owner_key(protection->arena, (*crd)->object), key))
            choose(protection, *crd);
    if (named->absence && !protection->crds.count)
        return error_set(err, "%s", named->absence);
    return true;
}
