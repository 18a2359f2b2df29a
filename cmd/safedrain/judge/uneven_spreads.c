#include "cmd/safedrain/judge/uneven_spreads.h"

#include "cmd/safedrain/judge/scheduler/spread.h"
#include "cmd/safedrain/model/codes.h"

#include <inttypes.h>

struct spread_workload {
    struct object_ref ref;
    struct pod_constraints constraints;
    bool has_data;
};

/* A restart would bring such a pod back to its volume, or lose its emptyDir. */
static bool has_data(const struct value *pod)
{
    FOR_EACH_ITEM (volume, value_at(pod, "spec.volumes"))
        if (value_get(volume, "persistentVolumeClaim") || value_get(volume, "emptyDir"))
            return true;
    return false;
}

void spread_survey_add_pod(struct spread_survey *survey, const struct value *object)
{
    struct arena *arena = survey->cluster.arena;
    cluster_nodes_add_pod(&survey->cluster, object);
    if (!value_count(value_at(object, "spec.topologySpreadConstraints")))
        return;
    struct arena *scratch = arena_new();
    const struct pod *pod = pod_from(scratch, object);
    if (pod->workload_key && pod_is_active(pod) &&
        !map_has(&survey->workloads, pod->workload_key)) {
        struct spread_workload *workload = NEW(arena, struct spread_workload);
        *workload = (struct spread_workload){
            .ref = object_ref_copy(arena, pod_workload_ref(pod)),
            .constraints = constraints_from(arena, object),
            .has_data = has_data(object),
        };
        workload->constraints.node_name = NULL;
        constraints_add_spreads(arena, &workload->constraints, object, "ScheduleAnyway");
        map_set(arena, &survey->workloads, text_copy(arena, pod->workload_key), workload);
    }
    arena_free(scratch);
}

static bool may_run_on_any(const struct spread_survey *survey,
                           const struct spread_workload *workload, const struct strings *nodes)
{
    FOR_EACH (name, nodes) {
        const struct node_info *node = map_get(&survey->cluster.by_name, *name);
        if (node && constraints_suit(&workload->constraints, node))
            return true;
    }
    return false;
}

static void report_uneven(struct arena *arena, const struct spread_workload *workload,
                          const struct skew *skew, const char *domain, struct findings *findings)
{
    int64_t most = skew->least + skew->spread->max_skew - skew_headroom(skew, domain);
    struct finding *finding =
        finding_add(arena, findings, &SPREAD_UNEVEN, workload->ref,
                    "It has %s in %s and %" PRId64 " in the emptiest domain, which breaks %s.",
                    text_count(arena, (size_t)most, "pod"), domain, skew->least, skew->rule);
    finding->stays_warning = true;
    if (!workload->has_data && TEXT_IS(workload->ref.kind, "Deployment", "StatefulSet")) {
        finding->advice = "The scheduler never moves a running pod. A restart places them anew, "
                          "but with the strategy Recreate it takes them all down first.";
        finding->command = object_ref_command(arena, "rollout restart", workload->ref);
    }
}

static void check_workload(const struct spread_survey *survey,
                           const struct spread_workload *workload, struct findings *findings)
{
    struct arena *arena = survey->cluster.arena;
    struct scheduling_context context = {
        .cluster = &survey->cluster,
        .constraints = &workload->constraints,
    };
    FOR_EACH (each, &workload->constraints.spreads) {
        /* A node that the pods cannot use is no place that they should have gone to. */
        struct spread *spread = NEW(arena, struct spread);
        *spread = *each;
        spread->honours_taints = true;
        struct skew skew = skew_measure(arena, &context, spread);
        FOR_EACH (domain, &skew.tallies) {
            if (skew_headroom(&skew, domain->key) < 0) {
                report_uneven(arena, workload, &skew, domain->key, findings);
                return;
            }
        }
    }
}

void check_spreads_even(const struct spread_survey *survey, const struct strings *nodes,
                        struct findings *findings)
{
    FOR_EACH (entry, &survey->workloads)
        if (may_run_on_any(survey, entry->value, nodes))
            check_workload(survey, entry->value, findings);
}
