/* Makes the new release the owner of what the old one leaves behind. */
#include "cmd/crdorphans/act/act.h"
#include "common/kube/edit.h"

static struct value *change_owner(struct arena *arena, const struct value *live, void *context)
{
    const struct release_name *to = context;
    return keep_annotations_hand_over(arena, live, to->namespace, to->name);
}

bool transfers_apply(struct run *run, struct cluster *cluster, const struct handover *handover,
                     const struct transfers *transfers)
{
    struct release_name to = handover->to;
    FOR_EACH (transfer, transfers) {
        struct edit edit = {
            .resource = transfer->resource,
            .namespace = transfer->namespace,
            .name = transfer->name,
            .suffix = AS_PLUGIN,
            .metadata_only = true,
            .must_hold = true,
            .change = change_owner,
            .context = &to,
        };
        struct failure failure;
        if (!edit_apply(cluster->client, &edit, &failure))
            return run_fail_request(run, failure.status, failure.err.message,
                                    text_format(run->arena, "hand over %s", transfer->name));
    }
    return true;
}
