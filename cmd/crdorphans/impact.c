/* What would this destroy? */
#include "cmd/crdorphans/judge/impact.h"
#include "cmd/crdorphans/act/prove.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/upgrade.h"
#include "cmd/crdorphans/judge/upgrade.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/signals.h"
#include "common/cli/input.h"
#include "common/model/built_in.h"

struct impact_options {
    struct crd_choice choice;
    struct strings files;
    const char *release, *upgrade_to, *rollback_to, *manifest;
    bool recursive, show_all, no_hooks, prove;
    struct consent consent;

    struct documents deleted, rendered, stored; /* what the three kinds of file hold */
    int64_t revision;                           /* of `rollback_to` */
};

static bool check_rollback(struct run *run, struct impact_options *options)
{
    if (!options->release || options->upgrade_to || options->manifest)
        return run_fail(run, &USAGE,
                        "--rollback-to needs --release, and takes no --upgrade-to or --manifest");
    if (!text_to_int(options->rollback_to, &options->revision) || options->revision < 0)
        return run_fail(run, &USAGE,
                        "--rollback-to takes a revision's number from helm history, not '%s'",
                        options->rollback_to);
    return true;
}

static bool check_options(struct run *run, struct impact_options *options)
{
    if (options->rollback_to && !check_rollback(run, options))
        return false;
    bool is_installer = options->release || options->upgrade_to;
    if (!is_exactly_one(names_crds(run, &options->choice), options->files.count > 0, is_installer))
        return run_fail(
            run, &USAGE,
            "say in one way what is to be deleted: CRDs, TYPE/NAME, namespace/NAME, -f FILE or "
            "--release NAME; for an upgrade, pass --upgrade-to FILE, with or without --release");
    if (options->manifest && !options->release)
        return run_fail(run, &USAGE, "--manifest needs --release");
    if (options->prove && !options->upgrade_to && !options->rollback_to)
        return run_fail(run, &USAGE, "--prove needs --upgrade-to or --rollback-to");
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
        const char *const *skip;
    } files[] = {
        {options->files, &options->deleted, without_schemas},
        {path_list(run->arena, options->upgrade_to), &options->rendered, NULL},
        {path_list(run->arena, options->manifest), &options->stored, without_schemas},
    };
    FOR_EACH_IN (file, files) {
        struct input input = {
            .paths = file->paths, .recursive = options->recursive, .skip = file->skip};
        if (!input_read(run, &input, file->documents))
            return false;
    }
    return true;
}

/* Without a release, nothing but the CRDs is judged, so a file without any must not pass. */
static bool check_holds_crds(struct run *run, const struct impact_options *options)
{
    if (options->release || !options->upgrade_to)
        return true;
    FOR_EACH (document, &options->rendered)
        if (document_crd_name(document))
            return true;
    return run_fail(run, &BAD_INPUT,
                    "%s holds no CRD, so there is nothing to check; for a chart, render it with "
                    "helm template --include-crds, and pass --release too",
                    options->upgrade_to);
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
    if (options->release && !find_release(run, cluster, options, &deletion->named))
        return false;
    if (options->rollback_to) {
        deletion->rollback_to =
            release_load_rollback_target(run, cluster, deletion->named.revision, options->revision);
        return deletion->rollback_to != NULL;
    }
    if (!names_crds(run, &options->choice))
        return true;
    const struct crd_list *crd_list = crd_list_load(run, cluster);
    if (!crd_list)
        return false;
    return crd_list_choose_or_objects(run, crd_list, &options->choice, &deletion->crds,
                                      &deletion->objects);
}

static bool follow_deletion(struct run *run, struct cluster *cluster,
                            const struct deletion *deletion, struct cascade *cascade,
                            struct findings *findings)
{
    const struct owner_graph *graph = list_all_objects(run, cluster, NULL, findings);
    if (!graph)
        return false;
    struct error err;
    FOR_EACH (named, &deletion->objects)
        if (!named_object_check(graph, named, deletion->namespace, &err))
            return run_fail(run, &USAGE, "%s", err.message);
    /* The guard changes no fate, so an unreadable one only costs a note. */
    struct guard guard;
    struct failure ignored;
    guard_read(cluster, &guard, &ignored);

    *cascade = check_deletion(run->arena, deletion, graph, findings);
    struct strings crds = endangered_crds(cascade);
    FOR_EACH (crd, &crds)
        check_crd_is_served(cluster, graph, *crd, findings);
    check_guarded(deletion, &guard, cascade, findings);
    return true;
}

static void prove_upgrade(struct run *run, struct client *client, const struct upgrade *upgrade,
                          struct findings *findings)
{
    const struct impact_options *options = run->options;
    struct proofs proofs = proofs_of(upgrade);
    if (!proofs.count)
        return;
    struct plan plan = proofs_plan(run->arena, &proofs);
    plan_show(run, &plan, options->consent);
    if (!plan_is_approved(run, options->consent, "Go ahead?"))
        return;
    FOR_EACH (proof, &proofs)
        if (!signal_received())
            prove(run->arena, client, proof, findings);
}

/* NULL on failure. `graph` is NULL if the cluster has not been listed. */
static const struct upgrade *follow_upgrade(struct run *run, struct cluster *cluster,
                                            const struct deletion *deletion,
                                            const struct owner_graph *graph,
                                            struct findings *findings)
{
    const struct impact_options *options = run->options;
    const struct helm_release *rollback_to = deletion->rollback_to;
    const char *namespace = options->release ? deletion->namespace : NULL;
    struct upgrade *upgrade = NEW(run->arena, struct upgrade);
    *upgrade = (struct upgrade){
        .arena = run->arena,
        .documents = rollback_to ? &rollback_to->objects : &deletion->upgrade_to,
        .named = options->release ? &deletion->named : NULL,
        .is_rollback = rollback_to != NULL,
        .names_all = options->show_all,
        .command = same_command(run, &IMPACT, namespace, CHOICES("prove", "dry-run", "yes")),
        .graph = graph,
    };
    if (!gather_upgrade(run, cluster, upgrade, findings))
        return NULL;
    if (options->prove)
        prove_upgrade(run, cluster->client, upgrade, findings);
    if (signal_received())
        return NULL;
    check_upgrade(upgrade, findings);
    return upgrade;
}

static void impact(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct impact_options *options = run->options;
    struct deletion deletion;
    if (!find_deletion(run, cluster, options, &deletion))
        return;
    struct cascade cascade = {.arena = run->arena};
    bool only_applies = options->upgrade_to && !options->release;
    if (!only_applies && !follow_deletion(run, cluster, &deletion, &cascade, findings))
        return;
    const struct upgrade *upgrade = NULL;
    if (options->upgrade_to || options->rollback_to) {
        upgrade = follow_upgrade(run, cluster, &deletion, cascade.graph, findings);
        if (!upgrade)
            return;
    }
    print_impact(run, &cascade, upgrade, !options->show_all, findings);
}

static void run_impact(struct run *run)
{
    if (!check_options(run, run->options))
        return;
    if (!read_files(run, run->options))
        return;
    if (check_holds_crds(run, run->options))
        cluster_run(run, impact);
}

#define FIELD(name) offsetof(struct impact_options, name)

/* clang-format off */
const struct command IMPACT = {
    .name = "impact",
    .summary = "Show what a deletion, an upgrade or a rollback would destroy",
    .usage = CHOICES("CRD...", "TYPE/NAME... [-n NS]", "-f FILE", "--release NAME -n NS",
                     "--upgrade-to FILE [--release NAME -n NS] [--prove]",
                     "--release NAME -n NS --rollback-to REVISION [--prove]"),
    .examples = (const struct example[]){
        {"Uninstall only if no custom resource or volume would be lost",
         "kubectl crdorphans impact --release db -n ops && helm uninstall db -n ops"},
        {"See what would go with a namespace", "kubectl crdorphans impact namespace/db"},
        {"The same for one object", "kubectl crdorphans impact druid/main -n db"},
        {"Apply new CRDs only if no stored resource would lose a field",
         "kubectl crdorphans impact --upgrade-to crds.yaml && kubectl apply -f crds.yaml"},
        {"See what a Helm upgrade would delete, drop or break",
         "kubectl crdorphans impact --release db -n ops --upgrade-to rendered.yaml"},
        {"Check a helm rollback", "kubectl crdorphans impact --release db -n ops --rollback-to 3"},
        {"Draw what hangs on a CRD",
         "kubectl crdorphans impact druids.druid.apache.org -o dot | dot -Tsvg"},
        {0},
    },
    .options = (const struct option[]){
        {"filename", 'f', OPTION_CSV, FIELD(files), "FILE",
         "What kubectl delete -f would be given", .completes = COMPLETE_FILES,
         .heading = "Before a deletion"},
        {"recursive", 'R', OPTION_BOOL, FIELD(recursive), NULL, "Read directories recursively"},
        CRD_CHOICE_OPTIONS(FIELD(choice)),
        {"show-all", 0, OPTION_BOOL, FIELD(show_all), NULL, "Show every object, and fold none into a count"},
        {"release", 0, OPTION_TEXT, FIELD(release), "NAME",
         "The Helm release to be uninstalled, upgraded or rolled back", .completes = COMPLETE_RELEASES,
         .heading = "Before a Helm command"},
        {"rollback-to", 0, OPTION_TEXT, FIELD(rollback_to), "REVISION",
         "The revision that helm rollback would be given; 0 is the previous one"},
        {"no-hooks", 0, OPTION_BOOL, FIELD(no_hooks), NULL, "Helm will be run with --no-hooks"},
        {"manifest", 0, OPTION_TEXT, FIELD(manifest), "FILE",
         "The output of helm get manifest, for a release that is stored outside the cluster",
         .completes = COMPLETE_FILES},
        {"upgrade-to", 0, OPTION_TEXT, FIELD(upgrade_to), "FILE",
         "The manifests to be applied; with --release, the output of helm template --include-crds",
         .completes = COMPLETE_FILES, .heading = "Before an upgrade"},
        {"prove", 0, OPTION_BOOL, FIELD(prove), NULL,
         "Try the stored resources on a scratch copy of each new CRD; only this flag writes"},
        CONSENT_OPTIONS(FIELD(consent)),
        {0},
    },
    .options_size = sizeof(struct impact_options),
    .formats = CHOICES("dot"),
    .arguments = COMPLETE_CRDS_OR_OBJECTS,
    .run = run_impact,
};
/* clang-format on */
