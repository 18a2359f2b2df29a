#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/summary.h"
#include "cmd/safedrain/safedrain.h"
#include "common/cli/plugin.h"

#define SUMMARY "Drain nodes, and end with every workload running elsewhere."

static void put_result(struct run *run, const struct drain_config *config,
                       struct drain_result *result)
{
    if (result->nodes.count)
        summary_put_fields(&run->report, config, result);
    drain_result_free(result);
}

static void run_safedrain(struct run *run)
{
    const struct drain_flags *flags = run->options;
    struct drain_config config;
    struct node_selection nodes;
    /* stdout keeps to the lines of kubectl drain, for the scripts that read them. */
    run->report.stream = stderr;
    if (!drain_flags_check(run, flags, &config, &nodes))
        return;
    struct client *client = run_connect(run);
    if (!client)
        return;
    if (flags->check) {
        check_nodes(run, client, &config, &nodes, flags->group_by);
        return;
    }

    if (flags->rolling && flags->undo)
        forget_roll(run, client, &config, &nodes);
    else if (flags->rolling)
        roll_nodes(run, client, &config, &nodes);
    else if (flags->undo)
        put_result(run, &config, undo_drain(run, client, &config, &nodes));
    else
        put_result(run, &config, drain_nodes(run, client, &config, &nodes));
}

static const struct command safedrain = {
    .summary = SUMMARY,
    .usage = (const char *const[]){"(NODE... | -l SELECTOR) [flags]",
                                   "--check [NODE... | -l SELECTOR] [flags]", NULL},
    .examples =
        (const struct example[]){
            {"See what a drain would do", "kubectl safedrain node-3 --dry-run"},
            {"See what blocks the drain of any node", "kubectl safedrain --check"},
            {"Drain with no gap for single replicas", "kubectl safedrain node-3 --surge"},
            {"Afterwards, or to back out", "kubectl safedrain node-3 --undo"},
            {"Patch and reboot a pool, one node after another",
             "kubectl safedrain -l pool=a --rolling --exec './patch \"$NODE\"' --wait-reboot"},
            {0},
        },
    .options = drain_option_table,
    .options_size = sizeof(struct drain_flags),
    .arguments = COMPLETE_NODES,
    .run = run_safedrain,
};

static const struct plugin plugin = {
    .name = "safedrain",
    .summary = SUMMARY,
    .commands = (const struct command *const[]){&safedrain, NULL},
    .finding_types = finding_types,
    .exit_codes = {"drained", "refused or unfinished", "could not tell"},
};

int main(int argc, char **argv)
{
    return plugin_main(&plugin, argc, argv);
}
