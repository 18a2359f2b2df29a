/* The audit of a whole repository. It needs no cluster, and fetches nothing. */
#include "cmd/nsaudit/judge/repository.h"
#include "cmd/nsaudit/audit.h"
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/render.h"
#include "cmd/nsaudit/gather/tree.h"
#include "cmd/nsaudit/report/report.h"
#include "common/base/signals.h"

/* Clusters share roots, and roots share bases. Each is reported and counted once. */
struct seen {
    struct map roots, findings;
};

static const char *finding_key(struct arena *arena, const struct finding *finding)
{
    return text_format(arena, "%s %d %s %s %s %s", finding->type->code, (int)finding->severity,
                       object_ref_format(arena, finding->object), text_or(finding->field, ""),
                       location_format(arena, finding->location), finding->message);
}

static struct location locate_root(struct arena *arena, const struct tree *tree,
                                   const struct found_root *found)
{
    const char *file = root_file(arena, &found->root);
    if (file)
        return (struct location){.file = file};
    if (found->delivery)
        return found->delivered_at;
    return (struct location){.file = tree_open_path(arena, tree, found->path)};
}

static void count_root(struct audit *audit, const struct tree *tree, const struct found_root *found)
{
    struct arena *arena = audit->run->arena;
    struct coverage *coverage = &audit->coverage;
    if (found->state == ROOT_READ) {
        coverage->roots++;
        coverage->objects += found->root.documents.count;
    }
    if (!found->why)
        return;
    if (found->state == ROOT_FAILED)
        coverage->failed_roots++;
    else if (found->root.chart || (found->delivery && found->delivery->chart))
        coverage->unopened_charts++;
    else
        coverage->unopened_roots++;
    struct findings findings = {0};
    check_root_state(arena, found, locate_root(arena, tree, found), &findings);
    audit_add_findings(audit, &findings);
}

static void check_cluster(struct audit *audit, const struct tree *tree,
                          const struct cluster *cluster, struct seen *seen)
{
    struct arena *arena = audit->run->arena;
    FOR_EACH (found, &cluster->roots)
        if (map_add_key(arena, &seen->roots, address_key(arena, *found)))
            count_root(audit, tree, *found);

    const struct object_index *index = index_of_cluster(arena, cluster);
    struct problems problems = cluster_problems(index, cluster);
    locate_problems(index, &problems);
    struct problems unseen = {0};
    FOR_EACH (problem, &problems)
        if (map_add_key(arena, &seen->findings, finding_key(arena, &problem->finding)))
            VEC_ADD(arena, &unseen, *problem);
    audit_add_problems(audit, &unseen);
    audit_note_objects(audit, index);
}

/* An audit that has read nothing must not pass. The notes say what was in the way. */
static void refuse_empty_audit(struct run *run, const struct tree *tree)
{
    run->report.hides_notes = false;
    if (!findings_count(&run->report.findings, SEVERITY_ERROR))
        run_fail(run, &BAD_INPUT, "no root in %s gave an object, so nothing was checked",
                 tree->top);
}

static void check_repository(struct audit *audit, const struct repository *repository)
{
    struct clusters clusters = clusters_of(audit->run->arena, &repository->entries);
    struct seen seen = {0};
    FOR_EACH (cluster, &clusters) {
        check_cluster(audit, &repository->tree, *cluster, &seen);
        if (signal_received())
            return;
    }
    if (!audit->coverage.objects)
        refuse_empty_audit(audit->run, &repository->tree);
    audit->coverage.is_of_repository = true;
    audit->coverage.skipped_files = repository->skipped_files;
    audit->coverage.paths_left_out = repository->tree.left_out.count;
    audit_finish(audit);
    summarize_files(&audit->run->report, &audit->coverage);
}

void audit_repository(struct audit *audit)
{
    struct scratch scratch = {0};
    struct repository repository = {0};
    if (read_repository(audit->run, audit->options, &scratch, &repository))
        check_repository(audit, &repository);
    scratch_remove(&scratch);
}
