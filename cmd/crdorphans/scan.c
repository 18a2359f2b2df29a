/* What is being lost, what could be, and what is left over. It only reads. */
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/report/report.h"

struct scan_options {
    struct crd_choice choice;
    bool all_namespaces;
};

/* NULL for all. As in kubectl, -A wins over -n. */
static const char *chosen_namespace(const struct run *run)
{
    const struct scan_options *options = run->options;
    return options->all_namespaces ? NULL : text_or(run->connection_flags.namespace, NULL);
}

static void scan_cluster(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct scan_options *options = run->options;
    struct scan scan;
    if (!gather_scan(run, cluster, &options->choice, chosen_namespace(run), &scan, findings))
        return;
    check_terminating(&scan, findings);
    check_terminating_dependents(&scan, findings);
    check_finalizers(&scan, findings);
    check_stored_versions(&scan, findings);
    check_conversion_webhooks(&scan, findings);
    check_unfinished_restores(&scan, findings);
    check_scratch_crds(&scan, findings);
    check_exposure(&scan, findings);
    check_marks(&scan, findings);
    check_owners(&scan, findings);
    check_admission_webhooks(&scan, findings);
    check_api_services(&scan, findings);
    check_namespaces(&scan, findings);
    check_released_volumes(&scan, findings);
    advise_saving_first(&scan, findings);
    put_worst_first(&scan, findings);
    print_scan(&run->report, &scan, findings);
}

static void run_scan(struct run *run)
{
    cluster_run(run, scan_cluster);
}

/* clang-format off */
const struct command SCAN = {
    .name = "scan",
    .summary = "Find CRDs and resources that are being deleted or are exposed, and what operators "
               "have left behind (the default)",
    .usage = CHOICES("[CRD...] [-n NS]"),
    .examples = (const struct example[]){
        {"Is anything being deleted, or in danger?", "kubectl crdorphans"},
        {"Look at one CRD in one namespace", "kubectl crdorphans scan druids -n db"},
        {"Look at one API group", "kubectl crdorphans scan --group druid.apache.org"},
        {0},
    },
    .options = (const struct option[]){
        CRD_CHOICE_OPTIONS(offsetof(struct scan_options, choice)),
        {"all-namespaces", 'A', OPTION_BOOL, offsetof(struct scan_options, all_namespaces), NULL,
         "Scan every namespace, which is the default; it wins over -n"},
        {0},
    },
    .options_size = sizeof(struct scan_options),
    .arguments = COMPLETE_CRDS,
    .run = run_scan,
};
/* clang-format on */
