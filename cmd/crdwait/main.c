/* kubectl crdwait: exit 0 means that the next apply works. With --apply, it makes that apply. */
#include "cmd/crdwait/apply.h"
#include "cmd/crdwait/contexts.h"
#include "cmd/crdwait/inputs.h"
#include "cmd/crdwait/model/codes.h"
#include "cmd/crdwait/options.h"
#include "common/cli/plugin.h"

static void apply(struct run *run, struct wait_spec *spec, const struct documents *documents)
{
    struct apply_flags flags = apply_flags_of(run);
    if (add_denied_and_names(run, spec))
        apply_bundle(run, spec, &flags, documents);
}

static void wait_for(struct run *run, struct wait_spec *spec, struct documents *documents)
{
    const struct options *options = run->options;
    struct client *client = NULL;
    if (options->release) {
        client = run_connect(run);
        if (!client || !read_release(run, client, documents))
            return;
    }
    if (!add_wanted(run, spec, documents))
        return;
    if (client)
        wait_with_client(run, spec, client);
    else
        wait_in_contexts(run, spec);
}

static void crdwait(struct run *run)
{
    const struct options *options = run->options;
    struct wait_spec spec;
    struct documents documents = {0};
    if (!read_flags(run, &spec) || !read_files(run, &documents))
        return;
    if (options->apply)
        apply(run, &spec, &documents);
    else
        wait_for(run, &spec, &documents);
}

static const struct command command = {
    .usage = CHOICES("(NAME... | -l SELECTOR | --group GROUP | --all)",
                     "(-f FILE | -k DIR | --release NAME)", "(-f FILE | -k DIR) --apply[=crds]"),
    .examples =
        (const struct example[]){
            {"Install operators and their resources, in whatever order the file has them",
             "kubectl crdwait -f bundle.yaml --apply --timeout 5m"},
            {"After an install, wait for its CRDs, webhooks and controller",
             "kubectl crdwait -f operator.yaml --timeout 3m"},
            {"Wait until this very object would be accepted",
             "kubectl crdwait -f widget.yaml && kubectl apply -f widget.yaml"},
            {"Say at once why a type is not usable",
             "kubectl crdwait widgets.example.com --timeout 0"},
            {0},
        },
    .options = options_table,
    .options_size = sizeof(struct options),
    .arguments = COMPLETE_CRDS,
    .run = crdwait,
};

static const struct plugin plugin = {
    .name = "crdwait",
    .summary = "Wait until CRDs and their webhooks are ready, or apply a bundle in a safe order.",
    .commands = (const struct command *const[]){&command, NULL},
    .finding_types = finding_types,
    .exit_codes = {"the next apply works", "not ready, with the cause", "could not tell"},
};

int main(int argc, char **argv)
{
    return plugin_main(&plugin, argc, argv);
}
