/* Reads Helm's records: of every release, or of the one that the user names. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/signals.h"
#include "common/kube/helm.h"

static const char *const without_schemas[] = {SKIP_SCHEMAS, NULL};

struct record_read {
    struct arena *arena;
    const struct helm_revision *revision;
    const struct strings *api_versions; /* of the objects that are wanted; NULL for CRDs */
    struct findings *findings;
    struct release_crds crds;
    struct release_resources resources;
};

struct record_reads {
    VEC(struct record_read);
};

/* Most releases hold nothing that is wanted, and their YAML need not be parsed. */
static bool may_hold_any(const struct record_read *read, const char *manifest)
{
    if (!read->api_versions)
        return text_contains(manifest, CRDS.kind);
    FOR_EACH (api_version, read->api_versions)
        if (text_contains(manifest, *api_version))
            return true;
    return false;
}

static bool find_objects(struct record_read *read, const struct kube_reply *reply,
                         struct error *err)
{
    if (kube_says_absent(reply))
        return true;
    if (!kube_ok(reply))
        return error_set(err, "%s", reply->message);
    const struct helm_release *release =
        helm_release_decode(reply->arena, reply->body, 0, NULL, err);
    if (!release)
        return false;
    if (!may_hold_any(read, release->manifest))
        return true;
    release = helm_release_decode(reply->arena, reply->body, HELM_MANIFEST, without_schemas, err);
    if (!release)
        return false;
    if (read->api_versions)
        release_resources_add(read->arena, &read->resources, read->revision, &release->objects,
                              read->api_versions);
    else
        release_crds_add(read->arena, &read->crds, read->revision, &release->objects);
    return true;
}

static void on_record(void *context, const struct kube_reply *reply)
{
    struct record_read *read = context;
    struct arena *arena = read->arena;
    struct error err;
    if (find_objects(read, reply, &err))
        return;
    if (signal_received())
        return;
    const char *release = helm_revision_key(arena, read->revision);
    struct finding *finding = finding_add(
        arena, read->findings, &RELEASE_UNREADABLE, helm_revision_ref(arena, read->revision),
        "The Helm release %s could not be read, so it may hold CRDs that it would delete.",
        release);
    VEC_ADD(arena, &finding->details, text_copy(arena, err.message));
    finding->group_key = reply->status == 403 ? "forbidden" : NULL;
    finding->advice = text_format(arena, "Fix that, or pass %s if the release has no CRDs.",
                                  allow_flag(arena, finding->type, finding->object));
    if (!read->api_versions)
        return;
    finding->type = &UPGRADE_UNCHECKED;
    finding->severity = UPGRADE_UNCHECKED.severity;
    finding->message =
        text_format(arena, "The Helm release %s could not be read, so it may use %s.", release,
                    strings_join(arena, read->api_versions, " or "));
    finding->advice = "Fix that, or look at the release with helm get manifest.";
}

static const struct helm_history *list_revisions(struct cluster *cluster, const char *fallback,
                                                 struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct helm_history *history = helm_history_start(arena, cluster->client, NULL, NULL);
    kube_wait(cluster->client);
    bool has_secrets = check_listed(arena, history->secrets, findings);
    bool has_config_maps = check_listed(arena, history->config_maps, findings);
    bool is_whole = has_secrets && has_config_maps;
    if (!is_whole && fallback) {
        history = helm_history_start(arena, cluster->client, fallback, NULL);
        kube_wait(cluster->client);
    }
    return history;
}

/* The reads are in the order of the list, whichever reply came first. */
static struct record_reads read_records(struct cluster *cluster,
                                        const struct helm_revisions *revisions,
                                        const struct strings *api_versions,
                                        struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct record_read read = {.arena = arena, .api_versions = api_versions, .findings = findings};
    struct record_reads reads = {0};
    FOR_EACH (revision, revisions) {
        read.revision = *revision;
        if (!helm_revision_is_uninstalled(*revision))
            VEC_ADD(arena, &reads, read);
    }
    FOR_EACH (each, &reads) {
        const struct helm_revision *revision = each->revision;
        struct kube_request request = {
            .path = object_path(arena, revision->storage, revision->namespace,
                                revision->storage_name, NULL),
        };
        kube_send(cluster->client, &request, on_record, each);
    }
    kube_wait(cluster->client);
    return reads;
}

struct release_crds release_crds_load(struct cluster *cluster, const char *fallback,
                                      struct findings *findings)
{
    struct arena *arena = cluster->arena;
    const struct helm_history *history = list_revisions(cluster, fallback, findings);
    struct helm_revisions latest = helm_latest_revisions(arena, history);
    struct record_reads reads = read_records(cluster, &latest, NULL, findings);
    struct release_crds release_crds = {0};
    FOR_EACH (read, &reads)
        FOR_EACH (release_crd, &read->crds)
            VEC_ADD(arena, &release_crds, *release_crd);
    return release_crds;
}

struct release_resources release_resources_load(struct cluster *cluster,
                                                const struct strings *api_versions,
                                                struct findings *findings)
{
    struct arena *arena = cluster->arena;
    const char *fallback = cluster->client->connection->namespace;
    const struct helm_history *history = list_revisions(cluster, fallback, findings);
    /* After a failed upgrade, the next one starts from the revision that is deployed. */
    struct helm_revisions latest = helm_latest_revisions(arena, history);
    struct helm_revisions in_use = {0};
    FOR_EACH (last, &latest) {
        const struct helm_revision *deployed =
            helm_latest(history, (*last)->namespace, (*last)->name, "deployed");
        VEC_ADD(arena, &in_use, *last);
        if (deployed && deployed != *last && !helm_revision_is_uninstalled(*last))
            VEC_ADD(arena, &in_use, deployed);
    }
    struct record_reads reads = read_records(cluster, &in_use, api_versions, findings);
    struct release_resources resources = {0};
    FOR_EACH (read, &reads)
        FOR_EACH (resource, &read->resources)
            VEC_ADD(arena, &resources, *resource);
    return resources;
}

static const struct helm_revision *choose_revision(const struct helm_history *history,
                                                   const char *namespace, const char *name,
                                                   enum revision_choice choice)
{
    const struct helm_revision *deployed = helm_latest(history, namespace, name, "deployed");
    if (choice == AS_UPGRADE_DOES && deployed)
        return deployed;
    return helm_latest(history, namespace, name, NULL);
}

bool release_load(struct run *run, struct cluster *cluster, const char *name,
                  enum revision_choice choice, struct named_release *named)
{
    struct arena *arena = cluster->arena;
    const char *namespace = cluster->client->connection->namespace;
    const char *doing = text_format(arena, "read the Helm release '%s'", name);
    struct error err;
    int status;
    *named = (struct named_release){0};
    const struct helm_history *history =
        helm_history_load(arena, cluster->client, namespace, name, &status, &err);
    if (!history && status == 200) {
        named->absence = text_copy(arena, err.message);
        return true;
    }
    if (!history)
        return run_fail_request(run, status, err.message, doing);

    named->revision = choose_revision(history, namespace, name, choice);
    named->release = helm_release_load(arena, cluster->client, named->revision,
                                       HELM_MANIFEST | HELM_HOOKS, without_schemas, &status, &err);
    if (status != 200)
        return run_fail_request(run, status, err.message, doing);
    if (!named->release)
        return run_fail(run, &BAD_INPUT, "%s", err.message);

    const struct helm_release *files = helm_release_load(
        arena, cluster->client, named->revision, HELM_CRD_FILES, without_schemas, &status, &err);
    if (status != 200)
        return run_fail_request(run, status, err.message, doing);
    /* Helm deletes nothing of crds/, so a file there that cannot be parsed does no harm. */
    if (files)
        named->release->crds = files->crds;
    return true;
}

/* The revision that `helm rollback` would take, where 0 means the one before the last. */
static const struct helm_revision *find_rollback_target(struct run *run,
                                                        const struct helm_history *history,
                                                        const struct helm_revision *last,
                                                        int64_t number)
{
    int64_t wanted = number ? number : last->number - 1;
    int64_t oldest = last->number;
    FOR_EACH (revision, history) {
        if (revision->storage != last->storage || !text_equal(revision->name, last->name))
            continue;
        if (revision->number == wanted)
            return revision;
        oldest = MIN(oldest, revision->number);
    }
    run_fail(run, &USAGE,
             "the Helm release '%s' has no revision %lld; its oldest is %lld, and its last is %lld",
             last->name, (long long)wanted, (long long)oldest, (long long)last->number);
    return NULL;
}

const struct helm_release *release_load_rollback_target(struct run *run, struct cluster *cluster,
                                                        const struct helm_revision *last,
                                                        int64_t number)
{
    struct arena *arena = cluster->arena;
    const char *doing = text_format(arena, "read the history of the Helm release '%s'", last->name);
    struct error err;
    int status;
    const struct helm_history *history =
        helm_history_load(arena, cluster->client, last->namespace, last->name, &status, &err);
    if (!history) {
        run_fail_request(run, status, err.message, doing);
        return NULL;
    }
    const struct helm_revision *target = find_rollback_target(run, history, last, number);
    if (!target)
        return NULL;
    const struct helm_release *release = helm_release_load(
        arena, cluster->client, target, HELM_MANIFEST | HELM_HOOKS, NULL, &status, &err);
    if (status != 200)
        run_fail_request(run, status, err.message, doing);
    else if (!release)
        run_fail(run, &BAD_INPUT, "%s", err.message);
    return release;
}
