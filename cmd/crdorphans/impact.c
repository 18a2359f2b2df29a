/* What would this destroy? */
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/releases.h"
#include "cmd/crdorphans/judge/deletions.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/guard.h"
#include "cmd/crdorphans/report/report.h"
#include "cmd/crdorphans/report/tree.h"
#include "common/base/escape.h"
#include "common/net/download.h"

struct impact_options {
    struct strings files;
    const char *release, *upgrade_to, *manifest;
    bool recursive, show_all;

    struct documents deleted, rendered, stored; /* what the three kinds of file hold */
};

static bool read_files(struct run *run, const struct strings *paths, struct documents *documents)
{
    const struct impact_options *options = run->options;
    struct manifest_options how = {(const char *const[]){SKIP_SCHEMAS, NULL}, options->recursive,
                                   http_download};
    struct error err;
    run->stdin_is_taken |= strings_contain(paths, "-");
    if (!manifests_read(run->arena, paths, &how, documents, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    return documents->count ||
           run_fail(run, &BAD_INPUT, "%s holds no objects; did the command that made it fail?",
                    strings_contain(paths, "-") ? "stdin" : strings_join(run->arena, paths, ", "));
}

static bool read_file(struct run *run, const char *path, struct documents *documents)
{
    return !path || read_files(run, &(struct strings){&path, 1}, documents);
}

static bool read_input(struct run *run)
{
    struct impact_options *options = run->options;
    if ((run->arguments.count > 0) + (options->files.count > 0) + (options->release != NULL) != 1)
        return run_fail(run, &USAGE,
                        "say what is to be deleted: CRDs, -f FILE or --release NAME, "
                        "and only one of these");
    if (!options->release && (options->upgrade_to || options->manifest))
        return run_fail(run, &USAGE, "--upgrade-to and --manifest need --release");
    return (!options->files.count || read_files(run, &options->files, &options->deleted)) &&
           read_file(run, options->upgrade_to, &options->rendered) &&
           read_file(run, options->manifest, &options->stored);
}

static bool find_release(struct run *run, struct cluster *cluster, struct named_release *named)
{
    const struct impact_options *options = run->options;
    if (!options->manifest)
        return release_load(run, cluster, options->release,
                            options->upgrade_to ? AS_UPGRADE_DOES : AS_UNINSTALL_DOES, false,
                            named);
    named->release = NEW(cluster->arena, struct helm_release);
    *named->release = (struct helm_release){
        options->release, cluster->client->connection->namespace, .objects = options->stored};
    return true;
}

static bool find_crds(struct run *run, struct cluster *cluster, struct crd_entries *crds)
{
    const struct crd_list *crd_list = crd_list_load(run, cluster);
    return crd_list && crd_list_choose(run, crd_list, crds);
}

static void start_cascade(struct run *run, struct cluster *cluster, struct findings *findings,
                          struct cascade *cascade, const struct crd_entries *crds,
                          const struct named_release *named)
{
    const struct impact_options *options = run->options;
    FOR_EACH (crd, crds)
        cascade_delete(cascade, owner_graph_find(cascade->graph, &CRDS, NULL, (*crd)->crd.name),
                       NULL);
    deletions_of_files(cascade, &options->deleted, cluster->client->connection->namespace);
    if (!named->release || (named->revision && revision_is_uninstalled(named->revision)))
        return;
    if (options->upgrade_to) {
        deletions_of_upgrade(cascade, named->release, &options->rendered, findings);
    } else {
        deletions_of_uninstall(cascade, named->release, NULL);
        check_uninstall_hooks(cluster->arena, named->release, findings);
    }
}

static void note_guarded(struct run *run, struct cluster *cluster, struct findings *findings,
                         const struct object *crd)
{
    struct arena *arena = cluster->arena;
    const struct impact_options *options = run->options;
    bool uninstalls = options->release && !options->upgrade_to;
    struct finding *finding = finding_add(
        arena, findings, &CRD_GUARDED, crd_ref(arena, crd->name),
        "The guard refuses this deletion for as long as it stands.%s",
        uninstalls ? " Helm would delete all else, fail, and be stuck until a helm rollback." : "");
    finding->group_key = "guarded";
    if (uninstalls && !options->manifest) {
        finding->advice = "Mark it as kept first, or unprotect it if it should go.";
        finding->command = shell_command(arena, "kubectl crdorphans protect --release %s -n %s",
                                         options->release, cluster->client->connection->namespace);
    }
}

static void check_doomed_crds(struct run *run, struct cluster *cluster, struct findings *findings,
                              const struct cascade *cascade)
{
    struct guard guard;
    struct failure unreadable;
    guard_read(cluster, &guard, &unreadable);
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        const struct object *crd = node->object;
        if (node->fate < FATE_AT_RISK || !object_is(crd, &CRDS))
            continue;
        check_crd_is_served(cluster, cascade->graph, crd->name, findings);
        if (guard_covers(&guard, crd->name) && !crd->deleted_at)
            note_guarded(run, cluster, findings, crd);
    }
}

static void show(struct run *run, struct cluster *cluster, struct findings *findings,
                 const struct cascade *cascade)
{
    const struct impact_options *options = run->options;
    struct report *report = &run->report;
    bool is_dot = text_equal(report->flags->output, "dot");
    if (is_dot) {
        tree_print_dot(cascade, !options->show_all);
        /* The graph has stdout, so the findings go to stderr as text. */
        report->stream = stderr;
        run->flags.output = "text";
    } else if (report_is_text(report)) {
        tree_print(report, cascade, !options->show_all);
    } else {
        tree_put(report, cascade);
    }
    if (!print_findings(&run->report, findings) || is_dot)
        return;
    if (report->findings.count)
        report_say(report, YELLOW, "Nothing above is an error, but read it before you go on.");
    else if (cascade_tally(cluster->arena, cascade, FATE_DELETED).count)
        report_say(report, GREEN, "No custom resource and no volume would be lost.");
    else
        report_say(report, GREEN, "Nothing that exists would be deleted.");
}

static void impact(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct impact_options *options = run->options;
    struct crd_entries crds = {0};
    struct named_release named = {0};
    if ((run->arguments.count && !find_crds(run, cluster, &crds)) ||
        (options->release && !find_release(run, cluster, &named)))
        return;
    struct cascade cascade = {cluster->arena, list_all_objects(run, cluster, NULL, findings)};
    if (!cascade.graph)
        return;
    start_cascade(run, cluster, findings, &cascade, &crds, &named);
    cascade_run(&cascade);
    check_losses(cluster->arena, &cascade, findings);
    check_doomed_crds(run, cluster, findings, &cascade);
    show(run, cluster, findings, &cascade);
}

static void run_impact(struct run *run)
{
    if (read_input(run))
        cluster_run(run, impact);
}

#define FIELD(name) offsetof(struct impact_options, name)

/* clang-format off */
const struct command IMPACT = {
    .name = "impact",
    .summary = "Show what deleting CRDs, files or a Helm release would destroy",
    .usage = CHOICES("CRD...", "-f FILE", "--release NAME -n NS [--upgrade-to FILE]"),
    .examples = (const struct example[]){
        {"Uninstall only if no custom resource or volume would be lost",
         "kubectl crdorphans impact --release db -n ops && helm uninstall db -n ops"},
        {"See what an upgrade would delete",
         "kubectl crdorphans impact --release db -n ops --upgrade-to rendered.yaml"},
        {"Draw what hangs on a CRD",
         "kubectl crdorphans impact druids.druid.apache.org -o dot | dot -Tsvg"},
        {0},
    },
    .options = (const struct option[]){
        {"filename", 'f', OPTION_CSV, FIELD(files), "FILE",
         "What kubectl delete -f would be given", .completes = COMPLETE_FILES},
        {"recursive", 'R', OPTION_BOOL, FIELD(recursive), NULL, "Read directories recursively"},
        {"release", 0, OPTION_TEXT, FIELD(release), "NAME", "The Helm release to be uninstalled",
         .completes = COMPLETE_RELEASES},
        {"upgrade-to", 0, OPTION_TEXT, FIELD(upgrade_to), "FILE",
         "Upgrade the release to this output of helm template", .completes = COMPLETE_FILES},
        {"manifest", 0, OPTION_TEXT, FIELD(manifest), "FILE",
         "The output of helm get manifest, for a release that is stored outside the cluster",
         .completes = COMPLETE_FILES},
        {"show-all", 0, OPTION_BOOL, FIELD(show_all), NULL, "Fold nothing into counts"},
        {0},
    },
    .options_size = sizeof(struct impact_options),
    .formats = CHOICES("dot"),
    .arguments = COMPLETE_CRDS,
    .run = run_impact,
};
/* clang-format on */
