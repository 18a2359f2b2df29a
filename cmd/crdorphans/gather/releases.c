/* Reads Helm's records: of every release, or of the one that the user names. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/signals.h"
#include "common/kube/helm.h"

static const char *const without_schemas[] = {SKIP_SCHEMAS, NULL};

struct record_read {
    struct arena *arena;
    const struct helm_revision *revision;
    struct findings *findings;
    struct release_crds found;
};

static bool find_crds(struct record_read *read, const struct kube_reply *reply, struct error *err)
{
    if (kube_says_absent(reply))
        return true;
    if (!kube_ok(reply))
        return error_set(err, "%s", reply->message);
    const struct helm_release *release =
        helm_release_decode(reply->arena, reply->body, 0, NULL, err);
    if (!release)
        return false;
    /* Most releases have no CRD, and their YAML need not be parsed. */
    if (!text_contains(release->manifest, CRDS.kind))
        return true;
    release = helm_release_decode(reply->arena, reply->body, HELM_MANIFEST, without_schemas, err);
    if (!release)
        return false;
    release_crds_add(read->arena, &read->found, read->revision, &release->objects);
    return true;
}

static void on_record(void *context, const struct kube_reply *reply)
{
    struct record_read *read = context;
    struct arena *arena = read->arena;
    struct error err;
    if (find_crds(read, reply, &err))
        return;
    if (signal_received())
        return;
    struct finding *finding = finding_add(
        arena, read->findings, &RELEASE_UNREADABLE, helm_revision_ref(arena, read->revision),
        "The Helm release %s could not be read, so it may hold CRDs that it would delete.",
        helm_revision_key(arena, read->revision));
    VEC_ADD(arena, &finding->details, text_copy(arena, err.message));
    finding->group_key = reply->status == 403 ? "forbidden" : NULL;
    finding->advice = "Fix that, or pass --allow release-unreadable if the release has no CRDs.";
}

static struct helm_revisions list_latest_revisions(struct cluster *cluster, const char *fallback,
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
    return helm_latest_revisions(arena, history);
}

struct release_crds release_crds_load(struct cluster *cluster, const char *fallback,
                                      struct findings *findings)
{
    struct arena *arena = cluster->arena;
    struct helm_revisions latest = list_latest_revisions(cluster, fallback, findings);
    struct record_read *reads = NEW_ARRAY(arena, struct record_read, latest.count);
    for (size_t i = 0; i < latest.count; i++) {
        const struct helm_revision *revision = latest.items[i];
        if (helm_revision_is_uninstalled(revision))
            continue;
        reads[i] = (struct record_read){.arena = arena, .revision = revision, .findings = findings};
        struct kube_request request = {
            .path = object_path(arena, revision->storage, revision->namespace,
                                revision->storage_name, NULL),
        };
        kube_send(cluster->client, &request, on_record, &reads[i]);
    }
    kube_wait(cluster->client);

    /* In the order of the list, so that it does not depend on which reply came first. */
    struct release_crds release_crds = {0};
    for (size_t i = 0; i < latest.count; i++)
        FOR_EACH (release_crd, &reads[i].found)
            VEC_ADD(arena, &release_crds, *release_crd);
    return release_crds;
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
