/* Reads the live CRDs, and then the objects of those whose new schema could drop a field. */
#include "cmd/crdwait/gather/apply.h"

#include "cmd/crdwait/judge/apply/crd_losses.h"
#include "common/kube/loader.h"

/* One list of a CRD's objects. */
struct reading {
    struct crd_losses *losses;
    const struct pruning_check *check;
    struct resource resource;
    struct read_result result;
};

struct readings {
    VEC(struct reading *);
};

static void on_object(void *context, const struct value *object)
{
    struct reading *reading = context;
    crd_losses_add(reading->losses, reading->check, object);
}

static void start_reading(struct client *client, struct crd_losses *losses,
                          const struct pruning_check *check, struct readings *readings)
{
    const struct crd *live = &losses->change.before;
    struct reading *reading = NEW(losses->arena, struct reading);
    *reading = (struct reading){
        .losses = losses,
        .check = check,
        .resource = check ? crd_resource(live, check->read_at) : live->resource,
    };
    struct query query = {.resource = &reading->resource, .metadata_only = !check};
    read_list(losses->arena, client, query, on_object, reading, &reading->result);
    VEC_ADD(losses->arena, readings, reading);
}

static void compare(struct client *client, const struct read_result *live, const char *manager,
                    struct crd_losses *losses, struct readings *readings)
{
    if (live->failure)
        losses->problem = read_problem(losses->arena, live);
    if (!live->object)
        return;
    crd_losses_compare(losses, live->object, manager);
    const struct crd_change *change = &losses->change;
    if (!change->before.established.holds)
        return;
    FOR_EACH (check, &change->checks)
        start_reading(client, losses, check, readings);
    if (change->unreadable.count && !change->checks.count && change->before.served_versions.count)
        start_reading(client, losses, NULL, readings);
}

void check_crd_changes(struct arena *arena, struct client *client, const struct steps *crds,
                       const struct apply_flags *flags, struct findings *findings)
{
    static const char *const nothing[] = {NULL};
    struct arena *scratch = arena_new();
    struct read_result *live = NEW_ARRAY(scratch, struct read_result, crds->count);
    struct crd_losses *losses = NEW_ARRAY(scratch, struct crd_losses, crds->count);
    struct readings readings = {0};
    for (size_t i = 0; i < crds->count; i++) {
        struct query query = {.resource = &CRDS, .name = crds->items[i]->ref.name, .skip = nothing};
        losses[i] = (struct crd_losses){.arena = scratch, .step = crds->items[i]};
        read_object(scratch, client, query, &live[i]);
    }
    kube_wait(client);
    for (size_t i = 0; i < crds->count; i++)
        compare(client, &live[i], flags->field_manager, &losses[i], &readings);
    kube_wait(client);

    FOR_EACH (each, &readings) {
        struct reading *reading = *each;
        if (reading->result.failure)
            reading->losses->problem = read_problem(scratch, &reading->result);
    }
    struct findings found = {0};
    for (size_t i = 0; i < crds->count; i++)
        check_crd_losses(scratch, &losses[i], flags, &found);
    findings_copy(arena, findings, &found);
    arena_free(scratch);
}
