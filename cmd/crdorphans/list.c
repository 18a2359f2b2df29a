/* Which API groups does the cluster have, and which of them has no operator? It only reads. */
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/log.h"

struct list_options {
    struct crd_choice choice;
    struct census_view view;
    bool all_namespaces;
};

/* As with kubectl get, labels that nothing has give an empty list and no error. */
static bool choose_crds(struct run *run, const struct crd_list *crd_list,
                        struct crd_entries *chosen)
{
    const struct list_options *options = run->options;
    if (!names_crds(run, &options->choice)) {
        *chosen = crd_list->all;
        return true;
    }
    struct crd_choice choice = options->choice;
    choice.may_be_none = true;
    return crd_list_choose(run, crd_list, &choice, chosen);
}

static void list_groups(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct list_options *options = run->options;
    struct crd_list *crd_list = crd_list_load(run, cluster);
    struct crd_entries chosen = {0};
    if (!crd_list || !choose_crds(run, crd_list, &chosen))
        return;
    struct census census;
    if (gather_census(cluster, crd_list, &chosen, &census, findings))
        print_census(run, &census, options->view, findings);
}

static void run_list(struct run *run)
{
    struct list_options *options = run->options;
    options->view.is_wide = text_equal(run->flags.output, "wide");
    if (options->view.is_wide)
        run->flags.output = "text";
    if (report_is_text(&run->report))
        run->report.stream = stderr;
    if (run->connection_flags.namespace && !options->all_namespaces)
        log_warning("-n has no effect: a CRD belongs to the whole cluster, so list counts the "
                    "resources of all namespaces");
    cluster_run(run, list_groups);
}

#define FIELD(name) offsetof(struct list_options, name)

/* clang-format off */
const struct command LIST = {
    .name = "list",
    .summary = "Show each API group with its resources, operator, installer and protection",
    .usage = CHOICES("[CRD...] [--orphaned] [-o wide]"),
    .examples = (const struct example[]){
        {"Which CRDs have no operator left?", "kubectl crdorphans list --orphaned"},
        {"Show each CRD of a group, with the evidence for its operator",
         "kubectl crdorphans list --group cert-manager.io -o wide"},
        {0},
    },
    .options = (const struct option[]){
        {"orphaned", 0, OPTION_BOOL, FIELD(view.only_orphans), NULL,
         "Only the groups for which no operator is found, running or stopped"},
        CRD_CHOICE_OPTIONS(FIELD(choice)),
        {"no-headers", 0, OPTION_BOOL, FIELD(view.hides_headers), NULL, "Leave out the table's heading"},
        {"all-namespaces", 'A', OPTION_BOOL, FIELD(all_namespaces), NULL,
         "Count in every namespace, which list always does"},
        {0},
    },
    .options_size = sizeof(struct list_options),
    .formats = CHOICES("wide"),
    .arguments = COMPLETE_CRDS,
    .run = run_list,
};
/* clang-format on */
