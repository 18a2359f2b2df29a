/* All that must hold before a rescue's first write. One that is cut short is worse than none. */
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/rescue.h"
#include "common/base/escape.h"
#include "common/kube/access.h"
#include "common/model/admission.h"

#define DRY_RUN "?dryRun=All"

static void judge_runner(struct rescue *rescue, const struct runner *runner, const char *crd)
{
    struct arena *arena = rescue->arena;
    struct findings *findings = &rescue->cluster->findings;
    if (!runner_is_up(runner)) {
        if (runner->reconciler)
            finding_add(arena, findings, &OPERATOR_MAY_RETURN, runner->ref,
                        "The operator is stopped, but %s may start it again.", runner->reconciler)
                ->advice = "Suspend that until the rescue has ended.";
        return;
    }
    bool is_stopping = !runner->desired && !text_equal(runner->ref.kind, PODS.kind);
    struct finding *finding = finding_add(
        arena, findings, &OPERATOR_RUNNING, runner->ref,
        "This looks like the operator of %s, and %s. It would finish the deletion.", crd,
        is_stopping    ? "its pods have not ended yet"
        : runner->pods ? "it runs"
                       : "it is about to run");
    VEC_ADD(
        arena, &finding->details,
        text_format(arena, "its ServiceAccount, %s, may update those resources", runner->account));
    if (runner->reconciler)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "suspend %s first, or it starts again", runner->reconciler));
    finding->advice = "Stop it, and run the rescue again once its pods are gone. If it is not the "
                      "operator, pass --allow operator-running.";
    finding->command = runner_stop_command(arena, runner);
}

static void judge_operators(struct rescue *rescue, const struct workforce *workforce,
                            const struct target *target, struct map *judged)
{
    struct arena *arena = rescue->arena;
    struct finalized finalized = {0};
    FOR_EACH (entry, &rescue->backup->originals) {
        const struct original *original = entry->value;
        if (original_belongs_to(original, target))
            finalized_add(arena, &finalized, original->id.namespace, original->managed_fields);
    }
    struct operators operators =
        operators_of(workforce, &target->crd.resource, &finalized, &rescue->operands);
    FOR_EACH (runner, &operators.named)
        if (map_add_key(arena, judged, text_or((*runner)->uid, "")))
            judge_runner(rescue, *runner, target->name);
    if (operators.named.count)
        return;
    struct finding *finding = finding_add(
        arena, &rescue->cluster->findings, &OPERATOR_UNKNOWN, crd_ref(arena, target->name),
        "No operator of this CRD could be identified. If one runs, in the cluster or "
        "outside it, stop it first.");
    operators_describe(arena, &operators, clock_wall(), &finding->details);
    finding->group_key = strings_join(arena, &finding->details, " ");
}

static void check_operators(struct rescue *rescue)
{
    struct resources types = {0};
    FOR_EACH (target, &rescue->targets)
        if (target->original)
            VEC_ADD(rescue->arena, &types, &target->crd.resource);
    const struct workforce *workforce = workforce_load(rescue->cluster, &types);
    struct map judged = {0};
    FOR_EACH (target, &rescue->targets)
        if (target->original)
            judge_operators(rescue, workforce, target, &judged);
}

static void need(struct rescue *rescue, struct map *needed, const char *verbs,
                 const struct object_id *id, const char *subresource)
{
    struct strings list = strings_split(rescue->arena, verbs, ' ');
    FOR_EACH (verb, &list) {
        /* A right on CRDs may be granted by name; no right to create can be. */
        bool by_name = text_equal(id->type.group, CRDS.group) && !text_equal(*verb, "create");
        struct access *access = NEW(rescue->arena, struct access);
        *access = (struct access){*verb, &id->type, subresource, id->namespace,
                                  by_name ? id->name : NULL};
        const char *words = access_describe(rescue->arena, access);
        if (!map_has(needed, words)) {
            map_set(rescue->arena, needed, words, access);
            access_review(rescue->cluster->client, access);
        }
    }
}

static bool check_rights(struct rescue *rescue)
{
    struct map needed = {0};
    FOR_EACH (entry, &rescue->backup->originals) {
        const struct original *original = entry->value;
        if (original->is_left_out)
            continue;
        need(rescue, &needed, "get patch", &original->id, NULL);
        if (original_is_crd(original) && original->was_terminating) {
            need(rescue, &needed, "create", &original->id, NULL);
            need(rescue, &needed, "patch", &original->id, "status");
        } else if (!original_is_crd(original)) {
            need(rescue, &needed, "create delete", &original->id, NULL);
            if (value_get(original->object, "status"))
                need(rescue, &needed, "update", &original->id, "status");
        }
    }
    FOR_EACH (entry, &rescue->backup->dependents)
        need(rescue, &needed, "get patch", &((const struct dependent *)entry->value)->id, NULL);
    const struct object_id volumes = {VOLUMES};
    if (rescue->backup->volumes.count)
        need(rescue, &needed, "get patch", &volumes, NULL);
    kube_wait(rescue->cluster->client);

    struct strings missing = {0};
    FOR_EACH (entry, &needed) {
        const struct access *access = entry->value;
        if (access->answer != ACCESS_ALLOWED)
            VEC_ADD(
                rescue->arena, &missing,
                text_format(rescue->arena, "%s%s", entry->key,
                            access->answer == ACCESS_DENIED ? "" : " (the server would not say)"));
    }
    if (!missing.count)
        return true;
    struct finding *finding = finding_add(
        rescue->arena, &rescue->cluster->findings, &RIGHT_MISSING, (struct object_ref){0},
        "The rescue would be cut short, because you lack these rights.");
    finding->details = missing;
    finding->advice = "Grant them, or use another account.";
    return false;
}

static void report_hook(struct rescue *rescue, const struct webhook_config *config,
                        const struct webhook *hook, const char *problem)
{
    struct arena *arena = rescue->arena;
    /* Hooks of different configurations may share a name. */
    const char *command = webhook_fail_open_command(arena, config, hook);
    FOR_EACH (earlier, &rescue->cluster->findings)
        if (text_equal(earlier->command, command))
            return;
    struct finding *finding = finding_add(
        arena, &rescue->cluster->findings, &WEBHOOK_IN_THE_WAY, webhook_config_ref(arena, config),
        "The hook %s is down, and would refuse the rescue's writes.", hook->name);
    VEC_ADD(arena, &finding->details, text_copy(arena, problem));
    finding->advice = "Do not start the operator to bring it back. Let the hook fail open, and set "
                      "it to Fail again after the rescue.";
    finding->command = command;
}

struct probe {
    struct rescue *rescue;
    struct object_ref object;
    const char *verb;
    const char *field; /* that a patch sets */
    const struct value *patch;
};

/* A mutating webhook can undo a patch, which the server then reports as a success. */
static void judge_effect(const struct probe *probe, const struct value *result)
{
    const struct value *wanted = value_at(probe->patch, probe->field);
    const struct value *got = value_at(result, probe->field);
    if (got ? value_equal(got, wanted) : !value_count(wanted))
        return;
    struct rescue *rescue = probe->rescue;
    struct finding *finding =
        finding_add(rescue->arena, &rescue->cluster->findings, &WRITE_REFUSED, probe->object,
                    "In a dry run, a mutating webhook or policy undid the rescue's change to %s.",
                    probe->field);
    finding->field = probe->field;
    finding->group_key = probe->field;
    finding->advice = "Find it, and exempt this object from it until the rescue has ended.";
    finding->command = "kubectl get mutatingwebhookconfigurations";
}

static void judge_probe(void *context, const struct kube_reply *reply)
{
    const struct probe *probe = context;
    struct rescue *rescue = probe->rescue;
    struct arena *arena = rescue->arena;
    bool creates = text_equal(probe->verb, "create");
    if (kube_ok(reply) && probe->field)
        judge_effect(probe, reply->body);
    if (kube_ok(reply) || (creates ? text_equal(reply->reason, "AlreadyExists")
                                   : reply_says_absent(reply) || reply->status == 409))
        return;
    const char *message = text_copy(arena, reply->message);
    struct admission admission = admission_classify(arena, reply->status, message);
    FOR_EACH (config, &rescue->backends.configs) {
        FOR_EACH (hook, &config->hooks) {
            if (admission.outcome == ADMISSION_WEBHOOK_FAILED && !hook->fails_open &&
                text_equal(hook->name, admission.name)) {
                report_hook(rescue, config, hook, admission.detail);
                return;
            }
        }
    }
    bool is_quota = admission.outcome == ADMISSION_QUOTA_EXCEEDED;
    const struct finding_type *type = is_quota        ? &QUOTA_EXCEEDED
                                      : reply->status ? &WRITE_REFUSED
                                                      : &NO_CONNECTION;
    struct finding *finding = finding_add(arena, &rescue->cluster->findings, type, probe->object,
                                          "A dry run failed to %s this object.", probe->verb);
    VEC_ADD(arena, &finding->details, message);
    finding->group_key =
        text_format(arena, "%s %s %d", probe->verb, probe->object.kind, admission.outcome);
    finding->advice = is_quota
                          ? "Its old self may be what fills the quota: raise the quota by one, "
                            "or pass --allow quota-exceeded."
                      : admission.outcome == ADMISSION_INVALID
                          ? "Edit the object, which works while it terminates, or relax the schema."
                          : "Remove the cause that the server names.";
}

static struct probe *probe(struct rescue *rescue, const struct object_id *id, const char *verb,
                           struct kube_request request)
{
    struct probe *probe = NEW(rescue->arena, struct probe);
    *probe = (struct probe){rescue, object_id_ref(rescue->arena, id), verb, .patch = request.body};
    if (!request.path)
        request.path = object_path(rescue->arena, &id->type, id->namespace, id->name, DRY_RUN);
    request.keep_warnings = true;
    kube_send(rescue->cluster->client, &request, judge_probe, probe);
    return probe;
}

static void probe_patch(struct rescue *rescue, const struct object_id *id,
                        const struct value *patch, const char *field)
{
    const char *accept = text_starts_with(field, "spec.") ? NULL : ACCEPT_METADATA;
    struct kube_request request = {"PATCH", .body = patch, .content_type = MERGE_PATCH,
                                   .accept = accept};
    probe(rescue, id, "change", request)->field = field;
}

static void probe_create(struct rescue *rescue, const struct original *original)
{
    const struct object_id *id = &original->id;
    probe(rescue, id, "create",
          (struct kube_request){"POST",
                                collection_path(rescue->arena, &id->type, id->namespace,
                                                DRY_RUN "&fieldValidation=Strict"),
                                original->object});
}

void rescue_prove(struct rescue *rescue, const struct target *target)
{
    FOR_EACH (entry, &rescue->backup->originals) {
        const struct original *original = entry->value;
        if (original_belongs_to(original, target) && original->seen != SEEN_ALIVE &&
            !original->is_left_out)
            probe_create(rescue, original);
    }
    kube_wait(rescue->cluster->client);
}

static void probe_dependent(struct rescue *rescue, const struct dependent *dependent)
{
    struct arena *arena = rescue->arena;
    if (!map_has(&rescue->inventory->by_uid, dependent->id.uid))
        return;
    struct value *recorded = metadata_patch(arena, "ownerReferences", dependent->owners);
    probe_patch(rescue, &dependent->id,
                metadata_patch(arena, "ownerReferences",
                               owners_detached(arena, recorded, &dependent->detached)),
                "metadata.ownerReferences");
}

static void probe_writes(struct rescue *rescue)
{
    struct arena *arena = rescue->arena;
    FOR_EACH (entry, &rescue->backup->originals) {
        const struct original *original = entry->value;
        if (original->is_left_out)
            continue;
        if (original->seen == SEEN_TERMINATING)
            probe_patch(rescue, &original->id, release_patch(arena), "metadata.finalizers");
        else if (original->seen == SEEN_ALIVE)
            probe_patch(rescue, &original->id, value_new(arena, VALUE_OBJECT), NULL);
        if (original_is_crd(original) && original->seen != SEEN_ALIVE)
            probe_create(rescue, original);
        if (!original_is_crd(original) && original->seen == SEEN_TERMINATING)
            probe(rescue, &original->id, "delete",
                  (struct kube_request){"DELETE",
                                        .body = orphan_options(arena, original->id.uid, true)});
    }
    FOR_EACH (entry, &rescue->backup->dependents)
        probe_dependent(rescue, entry->value);
    FOR_EACH (entry, &rescue->backup->volumes)
        probe_patch(rescue, &(struct object_id){VOLUMES, .name = entry->key}, retain_patch(arena),
                    "spec.persistentVolumeReclaimPolicy");
    kube_wait(rescue->cluster->client);
}

static bool selects_an_original(struct rescue *rescue, const struct webhook *hook,
                                const struct target *target)
{
    FOR_EACH (entry, &rescue->backup->originals) {
        const struct original *original = entry->value;
        if (!original_belongs_to(original, target) || original->is_left_out)
            continue;
        struct labels labels =
            labels_from(rescue->arena, value_at(original->object, "metadata.labels"));
        if (!selector_matches(&hook->object_selector, &labels))
            continue;
        if (!original->id.namespace || !hook->namespace_selector.count)
            return true;
        struct kube_reply namespace = cluster_get(rescue->arena, rescue->cluster, &NAMESPACES, NULL,
                                                  original->id.namespace, ACCEPT_METADATA);
        labels = labels_from(rescue->arena, value_at(namespace.body, "metadata.labels"));
        if (!kube_ok(&namespace) || selector_matches(&hook->namespace_selector, &labels))
            return true;
    }
    return false;
}

static bool has_met_dead_hook(const struct rescue *rescue)
{
    FOR_EACH (finding, &rescue->cluster->findings)
        if (finding->type == &WEBHOOK_IN_THE_WAY)
            return true;
    return false;
}

/* A dry run ends at the first dead hook, and under a terminating CRD before any is asked. */
static void check_hooks_on_create(struct rescue *rescue, const struct target *target)
{
    struct admission_request create = {"CREATE", &target->crd.resource,
                                       .versions = &target->crd.served_versions};
    FOR_EACH (config, &rescue->backends.configs) {
        FOR_EACH (hook, &config->hooks) {
            if (hook->fails_open || !webhook_matching_rule(hook, &create))
                continue;
            const char *problem = backends_check(&rescue->backends, &hook->address).problem;
            if (problem && selects_an_original(rescue, hook, target))
                report_hook(rescue, config, hook, problem);
        }
    }
}

static void check_namespaces(struct rescue *rescue)
{
    FOR_EACH (entry, &rescue->backup->originals) {
        const struct original *original = entry->value;
        if (!original->is_left_out)
            continue;
        struct finding *finding =
            finding_add(rescue->arena, &rescue->cluster->findings, &NAMESPACE_TERMINATING,
                        object_id_ref(rescue->arena, &original->id),
                        "Its namespace is being deleted, so it cannot be created again, and its "
                        "claims will go.");
        finding->group_key = original->id.namespace;
        finding->advice = "Pass --allow namespace-terminating now: that backs it up, retains its "
                          "volumes, and rescues the others.";
    }
}

void rescue_check(struct rescue *rescue)
{
    FOR_EACH (target, &rescue->targets)
        if (rescue_is_rival(rescue, target->mark))
            rescue_mark_judge(rescue->arena, target->name, target->mark,
                              &rescue->cluster->findings);
    check_operators(rescue);
    check_namespaces(rescue);
    if (!check_rights(rescue))
        return;
    rescue->backends = (struct backends){rescue->cluster};
    backends_load_webhooks(&rescue->backends);
    probe_writes(rescue);
    FOR_EACH (target, &rescue->targets) {
        bool is_alive = target->original && target->original->seen == SEEN_ALIVE;
        if (is_alive)
            rescue_prove(rescue, target);
        if (target->original && (!is_alive || has_met_dead_hook(rescue)))
            check_hooks_on_create(rescue, target);
    }
}
