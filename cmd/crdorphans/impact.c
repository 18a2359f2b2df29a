/* What would this destroy? */
#include "cmd/crdorphans/judge/impact.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/report/report.h"
#include "common/cli/input.h"

struct impact_options {
    struct strings files;
    const char *release, *upgrade_to, *manifest;
    bool recursive, show_all, no_hooks;

    struct documents deleted, rendered, stored; /* what the three kinds of file hold */
};

static bool check_options(struct run *run, const struct impact_options *options)
{
    if (!is_exactly_one(run->arguments.count > 0, options->files.count > 0,
                        options->release != NULL))
        return run_fail(run, &USAGE,
                        "say what is to be deleted: CRDs, -f FILE or --release NAME, "
                        "and only one of these");
    bool needs_release = options->upgrade_to || options->manifest;
    if (needs_release && !options->release)
        return run_fail(run, &USAGE, "--upgrade-to and --manifest need --release");
    return true;
}

static struct strings path_list(struct arena *arena, const char *path)
{
    struct strings paths = {0};
    if (path)
        VEC_ADD(arena, &paths, path);
    return paths;
}

static bool read_files(struct run *run, struct impact_options *options)
{
    static const char *const without_schemas[] = {SKIP_SCHEMAS, NULL};
    const struct {
        struct strings paths;
        struct documents *documents;
    } files[] = {
        {options->files, &options->deleted},
        {path_list(run->arena, options->upgrade_to), &options->rendered},
        {path_list(run->arena, options->manifest), &options->stored},
    };
    FOR_EACH_IN (file, files) {
        struct input input = {
            .paths = file->paths, .recursive = options->recursive, .skip = without_schemas};
        if (!input_read(run, &input, file->documents))
            return false;
    }
    return true;
}

static bool find_release(struct run *run, struct cluster *cluster,
                         const struct impact_options *options, struct named_release *named)
{
    if (options->manifest) {
        named->release = NEW(run->arena, struct helm_release);
        named->release->name = options->release;
        named->release->namespace = cluster->client->connection->namespace;
        named->release->objects = options->stored;
        return true;
    }
    enum revision_choice choice = options->upgrade_to ? AS_UPGRADE_DOES : AS_UNINSTALL_DOES;
    if (!release_load(run, cluster, options->release, choice, named))
        return false;
    if (named->absence)
        return run_fail(run, &USAGE, "%s", named->absence);
    return true;
}

static bool find_deletion(struct run *run, struct cluster *cluster,
                          const struct impact_options *options, struct deletion *deletion)
{
    *deletion = (struct deletion){
        .namespace = cluster->client->connection->namespace,
        .files = options->deleted,
        .upgrade_to = options->rendered,
        .skips_hooks = options->no_hooks,
    };
    if (options->release)
        return find_release(run, cluster, options, &deletion->named);
    if (!run->arguments.count)
        return true;
    const struct crd_list *crd_list = crd_list_load(run, cluster);
    if (!crd_list)
        return false;
    return crd_list_choose(run, crd_list, &deletion->crds);
}

static void impact(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct impact_options *options = run->options;
    struct deletion deletion;
    if (!find_deletion(run, cluster, options, &deletion))
        return;
    const struct owner_graph *graph = list_all_objects(run, cluster, NULL, findings);
    if (!graph)
        return;
    /* The guard changes no fate, so an unreadable one only costs a note. */
    struct guard guard;
    struct failure ignored;
    guard_read(cluster, &guard, &ignored);

    struct cascade cascade = check_deletion(run->arena, &deletion, graph, findings);
    struct strings crds = endangered_crds(&cascade);
    FOR_EACH (crd, &crds)
        check_crd_is_served(cluster, graph, *crd, findings);
    check_guarded(&deletion, &guard, &cascade, findings);
    print_impact(run, &cascade, !options->show_all, findings);
}

static void run_impact(struct run *run)
{
    if (!check_options(run, run->options))
        return;
    if (read_files(run, run->options))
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
        {"no-hooks", 0, OPTION_BOOL, FIELD(no_hooks), NULL, "Helm will be run with --no-hooks"},
        {"show-all", 0, OPTION_BOOL, FIELD(show_all), NULL, "Fold nothing into counts"},
        {0},
    },
    .options_size = sizeof(struct impact_options),
    .formats = CHOICES("dot"),
    .arguments = COMPLETE_CRDS,
    .run = run_impact,
};
/* clang-format on */
