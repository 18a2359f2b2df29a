/* The live objects that a hook's kubectl delete commands reach. */
#include "cmd/crdorphans/judge/deletions.h"
#include "cmd/crdorphans/model/hook_script.h"
#include "common/model/api_types.h"
#include "common/model/built_in.h"

static bool is_shipped(const struct documents *files, const struct object *crd)
{
    FOR_EACH (file, files)
        if (text_equal(document_crd_name(file), crd->name))
            return true;
    return false;
}

static bool may_select_claim(const struct cascade *cascade, const char *text,
                             const struct object *claim)
{
    struct selector selector = {0};
    struct error ignored;
    if (text_contains(text, "$") || !selector_parse(cascade->arena, text, &selector, &ignored))
        return true;
    FOR_EACH (requirement, &selector) {
        if (requirement->operation != SELECT_IN)
            continue;
        bool has_value = false;
        FOR_EACH (value, &requirement->values)
            if (owner_graph_claim_has_label(cascade->graph, claim, *value))
                has_value = true;
        if (!has_value)
            return false;
    }
    return true;
}

/*
 * The graph has few labels, and no variables. Where those choose, any custom resource of the type
 * may be meant, but among CRDs only the chart's own, and no built-in object but a claim.
 */
static bool may_be_chosen(const struct cascade *cascade, const struct scripted_delete *deletion,
                          const struct documents *files, const struct object *object)
{
    if (object->kind->crd)
        return true;
    if (object_is(object, &CRDS))
        return is_shipped(files, object);
    if (!object_is(object, &VOLUME_CLAIMS))
        return false;
    return deletion->selector && may_select_claim(cascade, deletion->selector, object);
}

static bool is_in_reach(const struct scripted_delete *deletion, const struct object *object)
{
    if (deletion->name && !text_equal(deletion->name, object->name))
        return false;
    return !deletion->namespace || !object->namespace ||
           text_equal(deletion->namespace, object->namespace);
}

static void follow_delete(struct cascade *cascade, const struct scripted_delete *deletion,
                          const struct documents *files, const char *hook)
{
    const char *reason =
        text_format(cascade->arena, "the hook %s runs kubectl delete %s", hook, deletion->type);
    FOR_EACH (entry, &cascade->graph->kinds) {
        const struct kind *kind = entry->value;
        bool has_version;
        if (!resource_is_named(&kind->resource, deletion->type, &has_version))
            continue;
        /* That is how a chart changes a workload's fixed fields. Its pods and claims stay. */
        if (deletion->orphans && kind_has_pod_template(kind))
            continue;
        FOR_EACH (object, &kind->objects) {
            if (!is_in_reach(deletion, *object))
                continue;
            struct cascade_node *node = NULL;
            if (!deletion->is_uncertain)
                node = cascade_delete(cascade, *object, reason);
            else if (deletion->name || may_be_chosen(cascade, deletion, files, *object))
                node = cascade_endanger(cascade, *object, reason);
            if (node)
                node->is_deleted_by_hook = true;
        }
    }
}

void deletions_of_hook(struct cascade *cascade, const struct value *hook,
                       const struct documents *files, const char *namespace)
{
    struct scripted_deletes deletes = hook_deletes(cascade->arena, hook, files, namespace);
    FOR_EACH (deletion, &deletes)
        follow_delete(cascade, deletion, files, text_or(value_text(hook, "metadata.name"), ""));
}
