/* The rescue command: look, check, ask, back up, and take the steps. See rescue.h. */
#include "cmd/crdorphans/rescue.h"

#include "cmd/crdorphans/act/receipt.h"
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"
#include "common/base/file.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"

#include <openssl/rand.h>

struct edit rescue_edit(const struct object_id *id, void *context,
                        struct value *(*change)(struct arena *, const struct value *, void *))
{
    return (struct edit){&id->type, id->namespace,    id->name,          id->uid,
                         AS_RESCUE, .change = change, .context = context};
}

bool rescue_stop(struct rescue *rescue, const char *verb, struct object_ref object,
                 const struct failure *failure)
{
    if (!signal_received())
        finding_add(rescue->arena, rescue->findings,
                    failure->status ? &WRITE_REFUSED : &NO_CONNECTION, object,
                    "Could not %s this object: %s", verb, failure->err.message);
    return false;
}

bool rescue_save(struct rescue *rescue)
{
    struct run *run = rescue->run;
    if (!rescue->backup->has_news)
        return true;
    struct error err;
    const char *written = backup_save(rescue->backup, rescue->path, &err);
    if (!written)
        return run_fail(run, &BAD_INPUT, "no step is taken without a backup: %s", err.message);
    value_put_text(rescue->arena, run->report.fields, "backup", rescue->path);
    if (!run->flags.quiet)
        print_line(stderr, PLAIN, "backup: %s", written);
    return true;
}

static bool any_crd_was_terminating(const struct rescue *rescue)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        if (rescued_crd->saved && rescued_crd->saved->was_terminating)
            return true;
    return false;
}

static bool prove_all(struct rescue *rescue)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        rescue_prove(rescue, rescued_crd);
    return print_findings(&rescue->run->report, rescue->findings) && rescue_save(rescue);
}

static const struct step {
    const char *name, *done; /* a step without a name is not shown */
    bool (*take)(struct rescue *rescue);
    bool is_for_swap;
} steps[] = {
    {NULL, NULL, rescue_mark},
    {"retain", "volumes will outlive their claims", rescue_retain},
    {"detach", "nothing depends on the old owners", rescue_detach},
    {"orphan", "the garbage collector was told to let go", rescue_orphan},
    {"swap", "the CRDs are alive", rescue_swap},
    {NULL, NULL, rescue_mark, .is_for_swap = true},
    {"settle", "the old cleanup has ended", rescue_settle, .is_for_swap = true},
    {"prove", "every resource can be created", prove_all, .is_for_swap = true},
    {"re-create", "the resources are alive", rescue_recreate},
    {"re-adopt", "dependents have their owners again", rescue_readopt},
    {"managers", "fields belong to who wrote them", rescue_restore_managers},
    {"verify", "all was read again", rescue_verify},
    {NULL, NULL, rescue_unmark},
};

static bool take_steps(struct rescue *rescue)
{
    bool swaps = any_crd_was_terminating(rescue);
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        swaps |= rescued_crd->saved && rescued_crd->saved->seen == SEEN_ABSENT;
    FOR_EACH_IN (step, steps) {
        if (step->is_for_swap && !swaps)
            continue;
        if (step->name && progress_is_live())
            progress_set(step->name, PROGRESS_WAITING, "...");
        if (!step->take(rescue) || signal_received())
            return false;
        if (step->name)
            progress_set(step->name, PROGRESS_DONE, "%s", step->done);
    }
    return true;
}

static void report_unfinished(struct rescue *rescue)
{
    struct finding *finding = finding_add(
        rescue->arena, rescue->findings, &RESCUE_STOPPED, (struct object_ref){0},
        "The rescue is not finished, so do not start the operator. The backup holds all that is "
        "needed to go on.");
    finding->command =
        shell_command(rescue->arena, "kubectl crdorphans rescue --resume %s", rescue->path);
}

static void plan_saved_objects(const struct rescue *rescue, struct plan *plan, bool crds)
{
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        if (saved_object_is_crd(saved) != crds || saved->is_left_out ||
            (saved->seen == SEEN_ALIVE && (crds || saved->was_terminating)))
            continue;
        plan_add(rescue->arena, plan, "recreate", object_id_ref(rescue->arena, &saved->id),
                 saved->seen == SEEN_ALIVE ? "if it is deleted meanwhile, create again"
                                           : "create again");
    }
}

static void show_plan(struct rescue *rescue)
{
    struct arena *arena = rescue->arena;
    const struct backup *backup = rescue->backup;
    struct plan plan = {0};
    if (backup->has_news)
        plan_add(arena, &plan, "back-up", (struct object_ref){.name = rescue->path},
                 backup->revision ? "back up what is new beside" : "back up to");
    FOR_EACH (entry, &backup->volumes)
        plan_add(arena, &plan, "retain", resource_ref(arena, &VOLUMES, NULL, entry->key),
                 "set the reclaim policy Retain on");
    FOR_EACH (entry, &backup->dependents)
        plan_add(arena, &plan, "relink",
                 object_id_ref(arena, &((const struct dependent *)entry->value)->id),
                 "detach, and later adopt again,");
    plan_saved_objects(rescue, &plan, true);
    plan_saved_objects(rescue, &plan, false);
    plan_show(rescue->run, &plan, rescue->options->consent);
}

static const char *fresh_path(struct arena *arena, const char *created_at)
{
    struct buf stem = buf_new(arena);
    buf_add(&stem, "crdorphans-rescue-");
    for (const char *c = created_at; *c; c++)
        if (*c != '-' && *c != ':')
            buf_add_char(&stem, *c);
    const char *path = text_format(arena, "%s.json", buf_text(&stem));
    for (unsigned number = 2; file_exists(path); number++)
        path = text_format(arena, "%s-%u.json", buf_text(&stem), number);
    return path;
}

static void start_backup(struct rescue *rescue, const char *cluster_uid)
{
    struct arena *arena = rescue->arena;
    uint64_t id = (uint64_t)clock_wall();
    RAND_bytes((unsigned char *)&id, sizeof id);
    rescue->backup = NEW(arena, struct backup);
    *rescue->backup = (struct backup){
        .arena = arena,
        .id = text_format(arena, "%016llx", (unsigned long long)id),
        .cluster = cluster_uid,
        .server = rescue->cluster->client->connection->server,
        .created_at = timestamp_format(arena, clock_wall()),
    };
    rescue->path = rescue->options->backup ? rescue->options->backup
                                           : fresh_path(arena, rescue->backup->created_at);
}

static bool open_backup(struct rescue *rescue)
{
    struct run *run = rescue->run;
    struct kube_reply reply = cluster_get(rescue->arena, rescue->cluster, &NAMESPACES, NULL,
                                          "kube-system", ACCEPT_METADATA);
    if (!kube_ok(&reply))
        return run_fail_request(run, reply.status, reply.message,
                                "read the namespace kube-system, which tells clusters apart");
    const char *uid = value_text(reply.body, "metadata.uid");
    if (!rescue->options->resume) {
        start_backup(rescue, uid);
        return true;
    }
    rescue->backup = rescue->options->loaded;
    rescue->path = rescue->options->resume;
    value_put_text(rescue->arena, run->report.fields, "backup", rescue->path);
    return text_equal(rescue->backup->cluster, uid) ||
           run_fail(run, &BAD_INPUT,
                    "%s is the backup of another cluster, then at %s; check --context",
                    rescue->path, text_or(rescue->backup->server, "an unknown address"));
}

/* `receipt` is given if all that looks like work came about after the rescue had finished. */
static void report_no_work(struct rescue *rescue, const char *receipt)
{
    rescue->has_work = false;
    /* What could not be listed does not matter where nothing is to be done. */
    rescue->findings->count = 0;
    if (rescue->options->resume)
        rescue_verify(rescue);
    bool is_well = print_findings(&rescue->run->report, rescue->findings);
    if (receipt)
        report_say(&rescue->run->report, YELLOW,
                   "This rescue had finished, so nothing was changed. To undo what was deleted or "
                   "detached since, resume after: %s",
                   shell_command(rescue->arena, "rm %s", receipt));
    else if (is_well)
        report_say(&rescue->run->report, GREEN, "%s",
                   rescue->options->resume ? "This rescue is finished; nothing was changed."
                                           : "Nothing there is terminating; nothing was changed.");
}

/* A name that matches nothing is more likely a typing mistake than good news. */
static bool check_names(struct rescue *rescue)
{
    const char *namespace = rescue->run->connection_flags.namespace;
    if (!check_namespace_exists(rescue->run, rescue->graph))
        return false;
    FOR_EACH (name, &rescue->options->names) {
        bool exists = false;
        FOR_EACH (rescued_crd, &rescue->rescued_crds) {
            const struct kind *kind = map_get(&rescue->graph->kinds_by_crd, rescued_crd->name);
            for (size_t i = 0; kind && i < kind->objects.count; i++)
                exists |= text_equal(kind->objects.items[i]->name, *name) &&
                          (!namespace || !kind->resource.namespaced ||
                           text_equal(kind->objects.items[i]->namespace, namespace));
        }
        if (!exists)
            return run_fail(rescue->run, &USAGE, "--name: there is no resource '%s'%s%s", *name,
                            namespace ? " in the namespace " : "", text_or(namespace, ""));
    }
    return true;
}

static bool is_clear_to_start(struct rescue *rescue)
{
    rescue_check(rescue);
    if (signal_received())
        rescue->findings->count = 0;
    if (print_findings(&rescue->run->report, rescue->findings))
        return true;
    report_say(&rescue->run->report, RED, "This run changed nothing. Keep the operator stopped.");
    return false;
}

/* A person may have taken minutes to answer. Only a new error is worth printing. */
static bool look_again(struct rescue *rescue)
{
    struct cluster *cluster = rescue->cluster;
    if (!cluster_discover(rescue->run, cluster) || !rescue_look(rescue) || !rescue_survey(rescue))
        return false;
    rescue_check(rescue);
    report_weigh(&rescue->run->report, rescue->findings);
    if (!findings_count(rescue->findings, SEVERITY_ERROR))
        rescue->findings->count = 0;
    return print_findings(&rescue->run->report, rescue->findings);
}

static void carry_out(struct run *run, struct cluster *cluster, struct findings *findings)
{
    struct rescue rescue = {.run = run,
                            .cluster = cluster,
                            .findings = findings,
                            .arena = run->arena,
                            .options = run->options};
    const struct rescue_options *options = rescue.options;
    cluster->client->retry_for = MAX(options->timeout, cluster->client->retry_for);
    if (!open_backup(&rescue) || !rescue_look(&rescue) ||
        (!options->resume && !rescue_choose(&rescue)) || !rescue_survey(&rescue) ||
        (!options->resume && !check_names(&rescue)))
        return;
    value_put_strings(rescue.arena, run->report.fields, "crds", &rescue.backup->crds);
    const char *receipt = rescue.has_work ? receipt_find(rescue.backup) : NULL;
    if (!rescue.has_work || receipt) {
        report_no_work(&rescue, receipt);
        return;
    }
    if (!is_clear_to_start(&rescue))
        return;
    show_plan(&rescue);
    if (!plan_is_approved(run, options->consent, "Go ahead?") || (!options->consent.yes && !look_again(&rescue)) ||
        !rescue_save(&rescue))
        return;
    bool finished = take_steps(&rescue);
    progress_end();
    if (finished)
        rescue_conclude(&rescue);
    else
        report_unfinished(&rescue);
}

static bool check_options(struct run *run)
{
    struct rescue_options *options = run->options;
    struct error err;
    if (!options->resume == !run->arguments.count)
        return run_fail(run, &USAGE,
                        "name the CRDs to rescue, or pass --resume FILE, but not both");
    if (options->resume && (options->backup || options->names.count))
        return run_fail(run, &USAGE,
                        "--resume goes by its file, so it takes no --backup or --name");
    if (options->backup && (!*options->backup || text_equal(options->backup, "-")))
        return run_fail(run, &USAGE, "--backup takes the name of a new file");
    if (options->backup && file_exists(options->backup))
        return run_fail(run, &BAD_INPUT,
                        "%s exists, and a backup is never overwritten; pass it to "
                        "--resume, or choose another name",
                        options->backup);
    if (options->resume)
        options->loaded = backup_load(run->arena, options->resume, &err);
    return !options->resume || options->loaded || run_fail(run, &BAD_INPUT, "%s", err.message);
}

static void run_rescue(struct run *run)
{
    if (check_options(run))
        cluster_run(run, carry_out);
}

#define FIELD(name) offsetof(struct rescue_options, name)

/* clang-format off */
const struct command RESCUE = {
    .name = "rescue",
    .summary = "Bring terminating CRDs and resources back to life, while their pods keep running",
    .usage = CHOICES("CRD... [-n NS] [--name NAME] [--backup FILE]", "--resume FILE"),
    .examples = (const struct example[]){
        {"Undo a CRD's deletion, with its operator stopped",
         "kubectl crdorphans rescue druids.druid.apache.org"},
        {"Undo the deletion of one resource", "kubectl crdorphans rescue druids -n db --name main"},
        {"Finish a rescue that was cut short", "kubectl crdorphans rescue --resume backup.json"},
        {0},
    },
    .options = (const struct option[]){
        {"name", 0, OPTION_CSV, FIELD(names), "NAME",
         "Under a healthy CRD, rescue only the resources with this name"},
        {"backup", 0, OPTION_TEXT, FIELD(backup), "FILE",
         "Where to write the backup; by default a new file in this directory",
         .completes = COMPLETE_FILES},
        {"resume", 0, OPTION_TEXT, FIELD(resume), "FILE", "Finish the rescue that wrote this backup",
         .completes = COMPLETE_FILES},
        {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
         "How long each wait for the server may take", .initial = "1m"},
        CONSENT_OPTIONS(FIELD(consent)),
        {0},
    },
    .options_size = sizeof(struct rescue_options),
    .arguments = COMPLETE_CRDS,
    .run = run_rescue,
};
/* clang-format on */
