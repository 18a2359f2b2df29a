/* Passes a release's CRDs to another release, so that an operator can move and lose nothing. */
#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/deletions.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/judge/protection.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_annotations.h"
#include "cmd/crdorphans/model/keep_manifest.h"
#include "cmd/crdorphans/report/report.h"
#include "common/base/escape.h"

struct handover_options {
    struct consent consent;
    const char *release, *to;
    millis timeout;

    const char *to_namespace, *to_name;
};

struct handover {
    struct cluster *cluster;
    struct handover_options *options;
    struct named_release named;
    struct protection protection;
    struct edits {
        VEC(struct edit);
    } transfers;
};

/* Flux can store a release's record outside the release's namespace. */
static const char *old_namespace(const struct handover *handover)
{
    const struct helm_release *release = handover->named.release;
    return release ? release->namespace : handover->cluster->client->connection->namespace;
}

/* NAMESPACE/NAME */
static const char *old_release(const struct handover *handover)
{
    return object_key(handover->cluster->arena, old_namespace(handover),
                      handover->options->release);
}

static struct value *change_owner(struct arena *arena, const struct value *live, void *context)
{
    const struct handover_options *options = context;
    return keep_annotations_hand_over(arena, live, options->to_namespace, options->to_name);
}

static void add_transfer(struct handover *handover, const struct resource *resource,
                         const char *namespace, const char *name)
{
    VEC_ADD(handover->cluster->arena, &handover->transfers,
            (struct edit){resource, namespace, name, .metadata_only = true, .must_hold = true,
                          .change = change_owner, .context = handover->options});
}

static bool choose_crds(struct handover *handover)
{
    struct protection *protection = &handover->protection;
    return protection_choose_release(protection, handover->options->release, &handover->named) &&
           (protection->crds.count ||
            run_fail(handover->protection.run, &USAGE, "the release %s has no CRDs to hand over",
                     old_release(handover)));
}

static bool is_in_manifest(const struct handover *handover, const char *crd)
{
    const struct helm_release *release = handover->named.release;
    for (size_t i = 0; release && i < release->objects.count; i++)
        if (text_equal(document_crd_name(&release->objects.items[i]), crd))
            return true;
    return false;
}

static void plan_crd(struct handover *handover, const struct crd_entry *crd)
{
    struct arena *arena = handover->cluster->arena;
    const char *owner = crd_entry_release(arena, crd), *name = crd->crd.name;
    bool is_ours = text_equal(owner, old_release(handover));
    /* Helm installs over a CRD in crds/ without asking whose it is. */
    if ((!is_ours && !is_in_manifest(handover, name)) ||
        !change_owner(arena, crd->object, handover->options))
        return;
    if (owner && !is_ours && !text_equal(owner, handover->options->to))
        finding_add(arena, handover->protection.findings, &OWNED_ELSEWHERE, crd_ref(arena, name),
                    "This CRD belongs to the release %s, and not to %s.", owner,
                    old_release(handover))
            ->advice = "Pass --allow owned-elsewhere to take it from that release.";
    add_transfer(handover, &CRDS, NULL, name);
}

/* Whatever else the uninstall leaves behind would stop the install too. */
static void plan_kept_objects(struct handover *handover, const struct cascade *cascade)
{
    FOR_EACH (root, &cascade->roots) {
        const struct object *object = (*root)->object;
        /* What is in the release's own namespace is made anew in the next one. */
        bool moves = text_equal(object->namespace, old_namespace(handover)) &&
                     !text_equal(object->namespace, handover->options->to_namespace);
        if ((*root)->fate == FATE_STAYS && !object_is(object, &CRDS) && !moves)
            add_transfer(handover, &object->kind->resource, object->namespace, object->name);
    }
}

/* A handover promises a harmless uninstall, so the release must hold nothing else of value. */
static bool check_uninstall(struct handover *handover)
{
    struct cluster *cluster = handover->cluster;
    const struct helm_revision *revision = handover->named.revision;
    if (!revision || revision_is_uninstalled(revision))
        return true;
    if (revision_is_pending(revision)) {
        struct finding *finding =
            finding_add(cluster->arena, handover->protection.findings, &RELEASE_PENDING,
                        revision_ref(cluster->arena, revision),
                        "Helm is at work on this release (%s), so it cannot be handed over yet.",
                        revision->status);
        finding->severity = SEVERITY_ERROR;
        finding->command = shell_command(cluster->arena, "helm status %s -n %s", revision->name,
                                         revision->namespace);
    }
    struct cascade cascade = {
        cluster->arena,
        list_all_objects(handover->protection.run, cluster, NULL, handover->protection.findings)};
    if (!cascade.graph)
        return false;
    deletions_of_uninstall(&cascade, handover->named.release, &handover->protection.names);
    check_uninstall_hooks(cluster->arena, handover->named.release, handover->protection.findings);
    cascade_run(&cascade);
    check_losses(cluster->arena, &cascade, handover->protection.findings);
    plan_kept_objects(handover, &cascade);
    return true;
}

static bool transfer(struct handover *handover)
{
    struct cluster *cluster = handover->cluster;
    FOR_EACH (edit, &handover->transfers) {
        struct failure failure;
        if (!edit_apply(cluster, edit, &failure))
            return run_fail_request(handover->protection.run, failure.status, failure.err.message,
                                    text_format(cluster->arena, "hand over %s", edit->name));
    }
    return true;
}

static void conclude(struct handover *handover)
{
    struct cluster *cluster = handover->cluster;
    struct arena *arena = cluster->arena;
    const struct handover_options *options = handover->options;
    report_say(&handover->protection.run->report, GREEN, "Protected, and handed over to %s: %s.",
               options->to, strings_summary(arena, &handover->protection.names, 3));
    if (handover->named.revision)
        plan_next(handover->protection.run, "Uninstall the old release. It leaves the CRDs behind.",
                  shell_command(arena, "helm uninstall %s -n %s", options->release,
                                handover->named.revision->namespace));
    plan_next(handover->protection.run,
              text_format(arena, "Install the chart as the release %s in the namespace %s.",
                          options->to_name, options->to_namespace),
              NULL);
    plan_next(handover->protection.run, "Then mark the CRDs as kept in the new release too.",
              shell_command(arena, "kubectl crdorphans protect --release %s -n %s",
                            options->to_name, options->to_namespace));
}

static void hand_over(struct run *run, struct cluster *cluster, struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct handover_options *options = run->options;
    struct handover handover = {cluster, options,
                                .protection = {run, cluster, findings, false, options->timeout}};
    if (!protection_open(&handover.protection) || !choose_crds(&handover))
        return;
    if (text_equal(old_release(&handover), options->to)) {
        run_fail(run, &USAGE, "--to names the release itself; protect is enough for that");
        return;
    }
    value_put_strings(arena, run->report.fields, "crds", &handover.protection.names);
    FOR_EACH (crd, &handover.protection.crds)
        plan_crd(&handover, *crd);
    if (!check_uninstall(&handover))
        return;
    struct plan plan = {0};
    protection_plan(&handover.protection, &plan);
    FOR_EACH (edit, &handover.transfers)
        plan_add(arena, &plan, "hand-over",
                 resource_ref(arena, edit->resource, edit->namespace, edit->name),
                 text_format(arena, "make %s the owner of", options->to));
    if (!print_findings(&run->report, findings)) {
        report_say(&run->report, RED, "Nothing was changed. Do not uninstall the release.");
        return;
    }
    plan_show(run, &plan);
    if (plan.count ? !plan_is_approved(run) : options->consent.dry_run)
        return;
    /* A failed install deletes what it has adopted, so the guard must work before that can be. */
    if (protection_apply(&handover.protection) && print_findings(&run->report, findings) &&
        transfer(&handover))
        conclude(&handover);
}

static bool is_dns_name(const char *name)
{
    return !text_is_empty(name) && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.")];
}

static void run_handover(struct run *run)
{
    struct handover_options *options = run->options;
    options->to_namespace = text_before(run->arena, text_or(options->to, ""), "/");
    options->to_name = text_after(options->to, "/");
    if (run->arguments.count || !options->release || !options->to)
        run_fail(run, &USAGE, "handover takes --release NAME and --to NS/NAME, and no arguments");
    else if (!is_dns_name(options->to_namespace) || !is_dns_name(options->to_name))
        run_fail(run, &USAGE, "--to takes the new release as NAMESPACE/NAME, not '%s'",
                 options->to);
    else
        cluster_run(run, hand_over);
}

#define FIELD(name) offsetof(struct handover_options, name)

/* clang-format off */
const struct command HANDOVER = {
    .name = "handover",
    .summary = "Protect a Helm release's CRDs, and pass them to another release",
    .usage = CHOICES("--release NAME -n NS --to NS/NAME"),
    .examples = (const struct example[]){
        {"Move an operator to a namespace of its own",
         "kubectl crdorphans handover --release druid-operator -n db --to ops/druid"},
        {0},
    },
    .options = (const struct option[]){
        {"release", 0, OPTION_TEXT, FIELD(release), "NAME", "The release that has the CRDs now",
         .completes = COMPLETE_RELEASES},
        {"to", 0, OPTION_TEXT, FIELD(to), "NS/NAME", "The release that is to have them"},
        {"timeout", 0, OPTION_DURATION, FIELD(timeout), "DURATION",
         "How long the guard may take to work", .initial = "1m"},
        CONSENT_OPTIONS,
        {0},
    },
    .options_size = sizeof(struct handover_options),
    .run = run_handover,
};
/* clang-format on */
