/* All that must hold before a rescue's first write. One that is cut short is worse than none. */
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/rescue.h"
#include "common/base/escape.h"
#include "common/kube/access.h"
#include "common/model/admission.h"

#define DRY_RUN "?dryRun=All"

static void judge_operator_workload(struct rescue *rescue, const struct operator_workload *workload,
                                    const char *crd)
{
    struct arena *arena = rescue->arena;
    struct findings *findings = rescue->findings;
    if (!operator_workload_is_up(workload)) {
        if (workload->reconciler)
            finding_add(arena, findings, &OPERATOR_MAY_RETURN, workload->ref,
                        "The operator is stopped, but %s may start it again.", workload->reconciler)
                ->advice = "Suspend that until the rescue has ended.";
        return;
    }
    bool is_stopping = !workload->desired && !text_equal(workload->ref.kind, PODS.kind);
    struct finding *finding = finding_add(
        arena, findings, &OPERATOR_RUNNING, workload->ref,
        "This looks like the operator of %s, and %s. It would finish the deletion.", crd,
        is_stopping      ? "its pods have not ended yet"
        : workload->pods ? "it runs"
                         : "it is about to run");
    VEC_ADD(arena, &finding->details,
            text_format(arena, "its ServiceAccount, %s, may update those resources",
                        workload->account));
    if (workload->reconciler)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "suspend %s first, or it starts again", workload->reconciler));
    finding->advice = "Stop it, and run the rescue again once its pods are gone. If it is not the "
                      "operator, pass --allow operator-running.";
    finding->command = operator_workload_stop_command(arena, workload);
}

static void judge_operators(struct rescue *rescue, const struct operator_index *operator_index,
                            const struct rescued_crd *rescued_crd, struct map *judged)
{
    struct arena *arena = rescue->arena;
    struct finalizer_evidence evidence = {0};
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        if (saved_object_belongs_to(saved, rescued_crd))
            finalizer_evidence_add(arena, &evidence, saved->id.namespace, saved->managed_fields);
    }
    struct operators operators =
        operators_of(operator_index, &rescued_crd->crd.resource, &evidence, &rescue->operands);
    FOR_EACH (workload, &operators.named)
        if (map_add_key(arena, judged, text_or((*workload)->uid, "")))
            judge_operator_workload(rescue, *workload, rescued_crd->name);
    if (operators.named.count)
        return;
    struct finding *finding =
        finding_add(arena, rescue->findings, &OPERATOR_UNKNOWN, crd_ref(arena, rescued_crd->name),
                    "No operator of this CRD could be identified. If one runs, in the cluster or "
                    "outside it, stop it first.");
    operators_describe(arena, &operators, clock_wall(), &finding->details);
    finding->group_key = strings_join(arena, &finding->details, " ");
}

static void check_operators(struct rescue *rescue)
{
    struct resources types = {0};
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        if (rescued_crd->saved)
            VEC_ADD(rescue->arena, &types, &rescued_crd->crd.resource);
    const struct operator_index *operator_index =
        operator_index_load(rescue->cluster, &types, rescue->findings);
    struct map judged = {0};
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        if (rescued_crd->saved)
            judge_operators(rescue, operator_index, rescued_crd, &judged);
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
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        if (saved->is_left_out)
            continue;
        need(rescue, &needed, "get patch", &saved->id, NULL);
        if (saved_object_is_crd(saved) && saved->was_terminating) {
            need(rescue, &needed, "create", &saved->id, NULL);
            need(rescue, &needed, "patch", &saved->id, "status");
        } else if (!saved_object_is_crd(saved)) {
            need(rescue, &needed, "create delete", &saved->id, NULL);
            if (value_get(saved->object, "status"))
                need(rescue, &needed, "update", &saved->id, "status");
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
    struct finding *finding =
        finding_add(rescue->arena, rescue->findings, &RIGHT_MISSING, (struct object_ref){0},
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
    FOR_EACH (earlier, rescue->findings)
        if (text_equal(earlier->command, command))
            return;
    struct finding *finding =
        finding_add(arena, rescue->findings, &WEBHOOK_IN_THE_WAY, webhook_config_ref(arena, config),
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
        finding_add(rescue->arena, rescue->findings, &WRITE_REFUSED, probe->object,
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
    struct finding *finding = finding_add(arena, rescue->findings, type, probe->object,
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

static void probe_create(struct rescue *rescue, const struct saved_object *saved)
{
    const struct object_id *id = &saved->id;
    probe(rescue, id, "create",
          (struct kube_request){"POST",
                                collection_path(rescue->arena, &id->type, id->namespace,
                                                DRY_RUN "&fieldValidation=Strict"),
                                saved->object});
}

void rescue_prove(struct rescue *rescue, const struct rescued_crd *rescued_crd)
{
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        if (saved_object_belongs_to(saved, rescued_crd) && saved->seen != SEEN_ALIVE &&
            !saved->is_left_out)
            probe_create(rescue, saved);
    }
    kube_wait(rescue->cluster->client);
}

static void probe_dependent(struct rescue *rescue, const struct dependent *dependent)
{
    struct arena *arena = rescue->arena;
    if (!map_has(&rescue->graph->by_uid, dependent->id.uid))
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
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        if (saved->is_left_out)
            continue;
        if (saved->seen == SEEN_TERMINATING)
            probe_patch(rescue, &saved->id, clear_finalizers_patch(arena), "metadata.finalizers");
        else if (saved->seen == SEEN_ALIVE)
            probe_patch(rescue, &saved->id, value_new(arena, VALUE_OBJECT), NULL);
        if (saved_object_is_crd(saved) && saved->seen != SEEN_ALIVE)
            probe_create(rescue, saved);
        if (!saved_object_is_crd(saved) && saved->seen == SEEN_TERMINATING)
            probe(rescue, &saved->id, "delete",
                  (struct kube_request){"DELETE",
                                        .body = orphan_options(arena, saved->id.uid, true)});
    }
    FOR_EACH (entry, &rescue->backup->dependents)
        probe_dependent(rescue, entry->value);
    FOR_EACH (entry, &rescue->backup->volumes)
        probe_patch(rescue, &(struct object_id){VOLUMES, .name = entry->key}, retain_patch(arena),
                    "spec.persistentVolumeReclaimPolicy");
    kube_wait(rescue->cluster->client);
}

static bool selects_a_saved_object(struct rescue *rescue, const struct webhook *hook,
                                   const struct rescued_crd *rescued_crd)
{
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        if (!saved_object_belongs_to(saved, rescued_crd) || saved->is_left_out)
            continue;
        struct labels labels =
            labels_from(rescue->arena, value_at(saved->object, "metadata.labels"));
        if (!selector_matches(&hook->object_selector, &labels))
            continue;
        if (!saved->id.namespace || !hook->namespace_selector.count)
            return true;
        struct kube_reply namespace = cluster_get(rescue->arena, rescue->cluster, &NAMESPACES, NULL,
                                                  saved->id.namespace, ACCEPT_METADATA);
        labels = labels_from(rescue->arena, value_at(namespace.body, "metadata.labels"));
        if (!kube_ok(&namespace) || selector_matches(&hook->namespace_selector, &labels))
            return true;
    }
    return false;
}

static bool has_met_dead_hook(const struct rescue *rescue)
{
    FOR_EACH (finding, rescue->findings)
        if (finding->type == &WEBHOOK_IN_THE_WAY)
            return true;
    return false;
}

/* A dry run ends at the first dead hook, and under a terminating CRD before any is asked. */
static void check_hooks_on_create(struct rescue *rescue, const struct rescued_crd *rescued_crd)
{
    struct admission_request create = {"CREATE", &rescued_crd->crd.resource,
                                       .versions = &rescued_crd->crd.served_versions};
    FOR_EACH (config, &rescue->backends.configs) {
        FOR_EACH (hook, &config->hooks) {
            if (hook->fails_open || !webhook_matching_rule(hook, &create))
                continue;
            const char *problem = backends_check(&rescue->backends, &hook->address).problem;
            if (problem && selects_a_saved_object(rescue, hook, rescued_crd))
                report_hook(rescue, config, hook, problem);
        }
    }
}

static void check_namespaces(struct rescue *rescue)
{
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        if (!saved->is_left_out)
            continue;
        struct finding *finding =
            finding_add(rescue->arena, rescue->findings, &NAMESPACE_TERMINATING,
                        object_id_ref(rescue->arena, &saved->id),
                        "Its namespace is being deleted, so it cannot be created again, and its "
                        "claims will go.");
        finding->group_key = saved->id.namespace;
        finding->advice = "Pass --allow namespace-terminating now: that backs it up, retains its "
                          "volumes, and rescues the others.";
    }
}

void rescue_check(struct rescue *rescue)
{
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        if (rescue_is_rival(rescue, rescued_crd->mark))
            check_unfinished_rescue(rescue->arena, rescued_crd->name, rescued_crd->mark,
                                    rescue->findings);
    check_operators(rescue);
    check_namespaces(rescue);
    if (!check_rights(rescue))
        return;
    rescue->backends = (struct backends){rescue->cluster, rescue->findings};
    backends_load_webhooks(&rescue->backends);
    probe_writes(rescue);
    FOR_EACH (rescued_crd, &rescue->rescued_crds) {
        bool is_alive = rescued_crd->saved && rescued_crd->saved->seen == SEEN_ALIVE;
        if (is_alive)
            rescue_prove(rescue, rescued_crd);
        if (rescued_crd->saved && (!is_alive || has_met_dead_hook(rescue)))
            check_hooks_on_create(rescue, rescued_crd);
    }
}
