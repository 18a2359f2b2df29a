#include "cmd/crdorphans/gather/releases.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_manifest.h"
#include "common/base/signals.h"

static const char *const unneeded[] = {SKIP_SCHEMAS, NULL};

struct reading {
    struct cluster *cluster;
    const struct helm_revision *revision;
    struct findings *findings;
    struct release_crds found;
};

const char *revision_key(struct arena *arena, const struct helm_revision *revision)
{
    return object_key(arena, revision->namespace, revision->name);
}

struct object_ref revision_ref(struct arena *arena, const struct helm_revision *revision)
{
    return resource_ref(arena, revision->storage, revision->namespace, revision->storage_name);
}

bool revision_is_pending(const struct helm_revision *revision)
{
    return text_starts_with(revision->status, "pending-");
}

bool revision_is_uninstalled(const struct helm_revision *revision)
{
    return text_equal(revision->status, "uninstalled");
}

static bool find_release_crds(struct reading *reading, const struct kube_reply *reply,
                              struct error *err)
{
    if (!kube_ok(reply))
        return reply_says_absent(reply) || error_set(err, "%s", reply->message);
    /* Most releases have no CRD, and their YAML need not be read. */
    const struct helm_release *release =
        helm_release_decode(reply->arena, reply->body, 0, NULL, err);
    if (!release || !text_contains(release->manifest, CRDS.kind))
        return release != NULL;
    release = helm_release_decode(reply->arena, reply->body, HELM_MANIFEST, unneeded, err);
    for (size_t i = 0; release && i < release->objects.count; i++) {
        const struct document *document = &release->objects.items[i];
        struct arena *arena = reading->cluster->arena;
        if (document_crd_name(document))
            VEC_ADD(arena, &reading->found,
                    (struct release_crd){text_copy(arena, document_crd_name(document)),
                                         reading->revision, keep_is_stored(document),
                                         keep_is_ours(document)});
    }
    return release != NULL;
}

static void on_record(void *context, const struct kube_reply *reply)
{
    struct reading *reading = context;
    struct arena *arena = reading->cluster->arena;
    struct error err;
    if (find_release_crds(reading, reply, &err) || signal_received())
        return;
    struct finding *finding = finding_add(
        arena, reading->findings, &RELEASE_UNREADABLE, revision_ref(arena, reading->revision),
        "The Helm release %s could not be read, so it may hold CRDs that it would delete.",
        revision_key(arena, reading->revision));
    VEC_ADD(arena, &finding->details, text_copy(arena, err.message));
    finding->group_key = reply->status == 403 ? "forbidden" : NULL;
    finding->advice = "Mend that, or pass --allow release-unreadable if the release has no CRDs.";
}

/* The highest revision of each release, in each driver's storage. */
static struct map latest_revisions(struct arena *arena, struct helm_history *history)
{
    struct map latest = {0};
    FOR_EACH (revision, history) {
        const char *key =
            text_format(arena, "%s %s", revision->storage->kind, revision_key(arena, revision));
        const struct helm_revision *known = map_get(&latest, key);
        if (!known || revision->number > known->number)
            map_set(arena, &latest, key, revision);
    }
    return latest;
}

struct release_crds release_crds_load(struct cluster *cluster, const char *fallback,
                                      struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct helm_history *history = helm_history_start(arena, cluster->client, NULL, NULL);
    kube_wait(cluster->client);
    bool is_whole = check_listed(arena, history->secrets, findings);
    is_whole &= check_listed(arena, history->config_maps, findings);
    if (!is_whole && fallback) {
        history = helm_history_start(arena, cluster->client, fallback, NULL);
        kube_wait(cluster->client);
    }

    struct map latest = latest_revisions(arena, history);
    struct reading *readings = NEW_ARRAY(arena, struct reading, latest.count);
    for (size_t i = 0; i < latest.count; i++) {
        const struct helm_revision *revision = latest.items[i].value;
        readings[i] = (struct reading){cluster, revision, findings};
        struct kube_request request = {
            .path = object_path(arena, revision->storage, revision->namespace,
                                revision->storage_name, NULL),
        };
        if (!revision_is_uninstalled(revision))
            kube_send(cluster->client, &request, on_record, &readings[i]);
    }
    kube_wait(cluster->client);

    struct release_crds release_crds = {0};
    for (size_t i = 0; i < latest.count; i++)
        FOR_EACH (release_crd, &readings[i].found)
            VEC_ADD(arena, &release_crds, *release_crd);
    return release_crds;
}

bool release_load(struct run *run, struct cluster *cluster, const char *name,
                  enum revision_choice choice, bool absence_is_allowed, struct named_release *named)
{
    struct arena *arena = cluster->arena;
    const char *namespace = cluster->client->connection->namespace;
    const char *doing = text_format(arena, "read the Helm release '%s'", name);
    struct error err;
    int status;
    const struct helm_history *history =
        helm_history_load(arena, cluster->client, namespace, name, &status, &err);
    *named = (struct named_release){.is_absent = !history && status == 404};
    if (named->is_absent)
        return absence_is_allowed || run_fail(run, &USAGE, "%s", err.message);
    if (!history)
        return run_fail_request(run, status, err.message, doing);

    named->revision = helm_latest(history, namespace, name, NULL);
    if (choice == AS_UPGRADE_DOES && helm_latest(history, namespace, name, "deployed"))
        named->revision = helm_latest(history, namespace, name, "deployed");
    named->release = helm_release_load(arena, cluster->client, named->revision,
                                       HELM_MANIFEST | HELM_HOOKS, unneeded, &status, &err);
    if (!named->release)
        return status == 200 ? run_fail(run, &BAD_INPUT, "%s", err.message)
                             : run_fail_request(run, status, err.message, doing);

    /* Helm deletes nothing of crds/, so a file there that cannot be read does no harm. */
    const struct helm_release *files = helm_release_load(arena, cluster->client, named->revision,
                                                         HELM_CRD_FILES, unneeded, &status, &err);
    if (files)
        named->release->crds = files->crds;
    return status == 200 || run_fail_request(run, status, err.message, doing);
}
