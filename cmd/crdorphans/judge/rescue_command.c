#include "cmd/crdorphans/judge/rescue_command.h"

#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"

enum {
    NAMES_SHOWN = 3
};

static struct strings terminating_namespaces(struct arena *arena, const struct owner_graph *graph,
                                             const char *crd, const struct object *resource)
{
    struct strings namespaces = {0};
    if (resource) {
        if (object_is_in_terminating_namespace(graph, resource))
            VEC_ADD(arena, &namespaces, resource->namespace);
        return namespaces;
    }
    const struct kind *kind = map_get(&graph->kinds_by_crd, crd);
    if (kind)
        FOR_EACH (each, &kind->objects)
            if (object_is_in_terminating_namespace(graph, *each))
                strings_add_once(arena, &namespaces, (*each)->namespace);
    return namespaces;
}

void suggest_rescue(struct arena *arena, const struct owner_graph *graph, const char *crd,
                    const struct object *resource, struct finding *finding)
{
    struct buf command = buf_new(arena);
    shell_command_add(&command, "kubectl crdorphans rescue %s", crd);
    if (resource && resource->namespace)
        shell_command_add(&command, " -n %s", resource->namespace);
    if (resource)
        shell_command_add(&command, " --name %s", resource->name);

    struct strings damage = {0};
    struct strings namespaces = terminating_namespaces(arena, graph, crd, resource);
    FOR_EACH (namespace, &namespaces) {
        struct object_ref accepted = {.namespace = *namespace,
                                      .name = resource ? resource->name : "*"};
        buf_format(&command, " %s", allow_flag(arena, &NAMESPACE_TERMINATING, accepted));
    }
    if (namespaces.count) {
        VEC_ADD(arena, &damage,
                text_format(arena, "only a backup and the volumes are saved of what is in %s",
                            strings_summary(arena, &namespaces, NAMES_SHOWN)));
    }
    FOR_EACH (group, &graph->stale_groups) {
        struct object_ref versions = {.name = text_format(arena, "*.%s", *group)};
        buf_format(&command, " %s", allow_flag(arena, &API_UNAVAILABLE, versions));
    }
    if (graph->stale_groups.count) {
        VEC_ADD(arena, &damage,
                text_format(arena, "any dependents in the API %s are missed",
                            strings_summary(arena, &graph->stale_groups, NAMES_SHOWN)));
    }
    finding->command = damage.count ? NULL : buf_text(&command);
    if (damage.count)
        finding->accept =
            (struct acceptance){strings_join(arena, &damage, ", and "), buf_text(&command)};
}

void offer_retirement(struct arena *arena, const char *command, struct finding *finding)
{
    /* Without a repair beside it, an acceptance would be shown as the one thing to type. */
    if (finding->command && !finding->accept.command)
        finding->accept = (struct acceptance){"the deletion is finished", command};
    else
        finding->advice = text_format(
            arena, "%s If the deletion is meant, crdorphans retire finishes it.", finding->advice);
}

const char *retire_terminating_command(struct arena *arena, const char *namespace)
{
    return shell_command(arena, "kubectl crdorphans retire --terminating -n %s", namespace);
}
