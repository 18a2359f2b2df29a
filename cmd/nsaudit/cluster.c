/* The audit of a live cluster. */
#include "cmd/nsaudit/act/act.h"
#include "cmd/nsaudit/audit.h"
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/report/report.h"
#include "common/base/signals.h"
#include "common/cli/plan.h"

static bool is_approved(const struct audit *audit, const struct patches *patches)
{
    if (!patches->count)
        return false;
    struct arena *arena = audit->run->arena;
    struct consent consent = {.yes = audit->options->yes, .dry_run = audit->options->dry_run};
    const char *objects = text_count(arena, patches->count, "object");
    return plan_is_approved(audit->run, consent, text_format(arena, "Patch %s?", objects));
}

static void fix_cluster(struct audit *audit, struct client *client, struct patches *patches)
{
    struct run *run = audit->run;
    show_patches(run, patches);
    struct findings warnings = {0};
    check_helm_ownership(run->arena, patches, &warnings);
    audit_add_findings(audit, &warnings);
    report_flush(&run->report);

    if (is_approved(audit, patches))
        apply_patches(run, client, patches);
    report_patches(&run->report, patches);
}

void audit_cluster(struct audit *audit)
{
    struct run *run = audit->run;
    struct client *client = run_connect(run);
    if (!client)
        return;
    struct audit_scope scope = {
        .namespace = audit->options->all_namespaces ? NULL : client->connection->namespace,
        .release = audit->options->release,
    };
    struct list_requests requests = {0};
    const struct object_index *index = read_cluster(run, client, scope, &requests);
    if (!index || signal_received())
        return;

    struct problems problems = problems_find(index);
    struct findings others = {0};
    check_unlisted(index, &requests, &others);
    check_traces_of_code(index, &others);
    struct patch_options patch_options = {
        .accepted = &audit->accepted,
        .fix_command = fix_command(audit, scope),
        .explains_refusals = audit->options->fix,
    };
    struct patches patches = plan_patches(index, &problems, &patch_options);

    if (audit->options->fix) {
        fix_cluster(audit, client, &patches);
        problems_drop_patched(run->arena, &problems, &patches);
    }

    audit_add_problems(audit, &problems);
    audit_add_findings(audit, &others);
    audit_note_objects(audit, index);
    audit_finish(audit);
    if (audit->options->notes && !audit->options->sources.count)
        report_conclude(&run->report, DIM,
                        "A program's reads leave no trace in a cluster, so a namespace that is "
                        "fixed in its code can go unseen; --source DIR searches the code.");
    summarize_cluster(&run->report, index, scope, &audit->coverage);
}
