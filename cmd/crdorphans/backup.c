/* The backup command: it only reads, and streams what it reads into a new file. */
#include "cmd/crdorphans/gather/backup.h"

#include "cmd/crdorphans/act/backup_file.h"
#include "cmd/crdorphans/act/backup_stream.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/gather/rescue.h"
#include "cmd/crdorphans/judge/backup.h"
#include "cmd/crdorphans/report/backup.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/log.h"

struct backup_options {
    struct crd_choice choice;
    const char *release, *file;
    bool all;
};

static bool choose_crds(struct run *run, struct cluster *cluster, struct strings *names)
{
    const struct backup_options *options = run->options;
    struct protection chosen = {.arena = run->arena, .crd_list = crd_list_load(run, cluster)};
    if (!chosen.crd_list)
        return false;
    struct named_release named;
    if (options->all) {
        protection_choose_all(&chosen);
    } else if (options->release) {
        if (!protection_load_release(run, cluster, &chosen, options->release, &named))
            return false;
    } else if (!crd_list_choose(run, chosen.crd_list, &options->choice, &chosen.crds)) {
        return false;
    }
    FOR_EACH (entry, &chosen.crds)
        VEC_ADD(run->arena, names, (*entry)->crd.name);
    if (!names->count)
        return run_fail(run, &USAGE, "%s has no CRD, so there is nothing to back up",
                        options->all ? "the cluster" : "the release");
    return true;
}

static void add_to_stream(void *stream, const struct resource *type, const struct value *live)
{
    backup_stream_add(stream, type, live);
}

/* NULL unless the file is in its place. */
static const struct owner_graph *read_and_write(struct run *run, struct cluster *cluster,
                                                struct backup *backup, struct backup_stream *stream,
                                                struct findings *findings)
{
    struct backup_sink sink = {add_to_stream, stream};
    const struct owner_graph *graph = gather_backup(run, cluster, backup, NULL, &sink, findings);
    if (graph)
        weigh_backup_gaps(backup, graph, findings);
    if (!print_findings(&run->report, findings) || !graph)
        return NULL;
    struct error err;
    if (backup_stream_publish(stream, &err))
        return graph;
    run_fail(run, &BAD_INPUT, "%s", err.message);
    return NULL;
}

static void back_up(struct run *run, struct cluster *cluster, struct findings *findings)
{
    const struct backup_options *options = run->options;
    const char *cluster_uid = read_cluster_uid(run, cluster);
    if (!cluster_uid)
        return;
    struct backup *backup =
        backup_new(run->arena, cluster_uid, cluster->client->connection->server);
    backup->command = BACKUP.name;
    backup->format = BACKUP_WITH_CLAIMS;
    if (!choose_crds(run, cluster, &backup->crds))
        return;
    value_put_strings(run->arena, run->report.fields, "crds", &backup->crds);

    const char *path = options->file ? options->file : backup_default_path(backup);
    struct error err;
    struct backup_stream *stream = backup_stream_open(backup, path, &err);
    if (!stream) {
        run_fail(run, &BAD_INPUT, "%s", err.message);
        return;
    }
    const struct owner_graph *graph = read_and_write(run, cluster, backup, stream, findings);
    backup_stream_close(stream);
    if (!graph) {
        print_refusal(&run->report, "No backup was written.");
        return;
    }
    check_backup(backup, graph, findings);
    print_findings(&run->report, findings);
    print_backed_up(run, backup, graph, path);
}

static bool check_options(struct run *run, const struct backup_options *options)
{
    if (!is_exactly_one(names_crds(run, &options->choice), options->release != NULL, options->all))
        return run_fail(run, &USAGE,
                        "say what to back up, in one way: CRDs, --release NAME, or --all");
    if (run->connection_flags.namespace && !options->release)
        log_warning("-n has no effect without --release: a backup covers all namespaces, and "
                    "restore -n takes one of them out");
    return check_backup_path(run, "--file", options->file);
}

static void run_backup(struct run *run)
{
    if (check_options(run, run->options))
        cluster_run(run, back_up);
}

#define FIELD(name) offsetof(struct backup_options, name)

/* clang-format off */
const struct command BACKUP = {
    .name = "backup",
    .summary = "Save CRDs, their resources, and which claim has which volume, in a new file",
    .usage = CHOICES("CRD... [--file FILE]", "--release NAME -n NS [--file FILE]",
                     "--all [--file FILE]"),
    .examples = (const struct example[]){
        {"Back up an operator's resources before its upgrade",
         "kubectl crdorphans backup --release druid-operator -n druid --file before.json"},
        {"Back up every CRD, to a file that is named for the time", "kubectl crdorphans backup --all"},
        {0},
    },
    .options = (const struct option[]){
        CRD_CHOICE_OPTIONS(FIELD(choice)),
        {"release", 0, OPTION_TEXT, FIELD(release), "NAME", "The CRDs of this Helm release",
         .completes = COMPLETE_RELEASES},
        {"all", 0, OPTION_BOOL, FIELD(all), NULL, "Every CRD of the cluster"},
        {"file", 0, OPTION_TEXT, FIELD(file), "FILE",
         "Where to write the backup; by default a new file in this directory",
         .completes = COMPLETE_FILES},
        {0},
    },
    .options_size = sizeof(struct backup_options),
    .arguments = COMPLETE_CRDS,
    .run = run_backup,
};
/* clang-format on */
