#include "cmd/crdorphans/act/prove.h"

#include "cmd/crdorphans/gather/pages.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/crds.h"
#include "cmd/crdorphans/model/scratch_crd.h"
#include "common/base/escape.h"
#include "common/base/random.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/kube/poll.h"
#include "common/model/admission.h"
#include "common/model/patch.h"

#define TIME_TO_BE_SERVED MINUTE
#define LONGEST_HOLD (30 * SECOND)

static const char *const without_schemas[] = {SKIP_SCHEMAS, NULL};

struct proofs proofs_of(const struct upgrade *upgrade)
{
    struct arena *arena = upgrade->arena;
    struct proofs proofs = {0};
    FOR_EACH (crd, &upgrade->crds) {
        if (!trials_of(arena, *crd).count)
            continue;
        const char *id = random_id(arena, 8);
        VEC_ADD(arena, &proofs, (struct proof){*crd, scratch_crd_of(arena, *crd, id)});
    }
    return proofs;
}

struct plan proofs_plan(struct arena *arena, const struct proofs *proofs)
{
    struct plan plan = {0};
    FOR_EACH (proof, proofs) {
        struct plan_step *step =
            plan_add(arena, &plan, "prove", object_ref_of(arena, &CRDS, proof->copy),
                     "create, and then delete,");
        VEC_ADD(arena, &step->details,
                text_format(arena, "a copy of the new %s, for dry runs of %s", proof->crd->name,
                            text_count(arena, proof->crd->resources, "resource")));
    }
    return plan;
}

/* One proof under way. */
struct proving {
    struct arena *arena;
    struct client *client;
    struct crd_upgrade *crd;
    struct crd copy;
    bool may_exist;
    size_t tried;
    struct failure failure;
};

static void hold_signals(struct client *client, bool holds)
{
    client->ignores_signal = holds;
    client->deadline = holds ? clock_now() + LONGEST_HOLD : NEVER;
}

static bool create_copy(struct proving *proving, const struct value *copy)
{
    struct kube_request request = {
        .method = "POST",
        .path = collection_path(proving->arena, &CRDS, NULL, AS_PLUGIN),
        .body = copy,
        .skip = without_schemas,
        .keep_warnings = true,
    };
    /* A create that is cut short could still arrive, after the delete. */
    hold_signals(proving->client, true);
    struct kube_reply reply = kube_fetch(proving->arena, proving->client, &request);
    hold_signals(proving->client, false);
    bool was_created = kube_ok(&reply) || (reply.status == 409 && reply.repeated);
    bool was_refused = reply.status >= 400 && reply.status < 500 && !reply.repeated;
    proving->may_exist = !was_refused;
    proving->copy.uid = value_text(reply.body, "metadata.uid");
    if (!was_created)
        return failure_from(&proving->failure, &reply);
    return true;
}

static bool is_served(void *context, const struct kube_reply *reply)
{
    failure_from(context, reply);
    return !kube_says_unserved(reply);
}

static bool wait_until_served(struct proving *proving, const struct resource *type)
{
    struct kube_request request = {.path = collection_path(proving->arena, type, NULL, "?limit=1")};
    return kube_poll(proving->client, &request, clock_now() + TIME_TO_BE_SERVED, is_served,
                     &proving->failure);
}

struct attempt {
    struct proving *proving;
    const struct value *stored;
    bool *has_failed;
};

static void on_dry_run(void *context, const struct kube_reply *reply)
{
    struct attempt *attempt = context;
    struct proving *proving = attempt->proving;
    proving->tried++;
    progress_headline("Tried %zu resources", proving->tried);
    if (kube_ok(reply))
        return;
    struct admission admission = admission_classify(reply->arena, reply->status, reply->message);
    if (admission.outcome == ADMISSION_INVALID && value_at(reply->body, "details.causes")) {
        crd_upgrade_add_refusal(reply->arena, proving->crd, attempt->stored, reply->body);
        return;
    }
    *attempt->has_failed = true;
    failure_from(&proving->failure, reply);
}

static bool try_page(struct proving *proving, const struct resource *type, struct pages *pages)
{
    struct arena *arena = pages->arena;
    bool has_failed = false;
    FOR_EACH_ITEM (stored, pages->items) {
        struct attempt *attempt = NEW(arena, struct attempt);
        *attempt =
            (struct attempt){.proving = proving, .stored = stored, .has_failed = &has_failed};
        struct kube_request request = {
            .method = "POST",
            .path = collection_path(arena, type, NULL, "?dryRun=All&fieldValidation=Ignore"),
            .body = scratch_object_of(arena, type, stored),
            .keep_warnings = true,
        };
        kube_send(proving->client, &request, on_dry_run, attempt);
    }
    kube_wait(proving->client);
    return !has_failed;
}

static bool try_resources(struct proving *proving, const struct trial *trial)
{
    struct resource stored_type = crd_resource(&proving->crd->change.before, trial->read_at);
    struct resource scratch_type = crd_resource(&proving->copy, trial->tried_at);
    if (!wait_until_served(proving, &scratch_type))
        return false;
    struct pages pages = pages_open(proving->client, (struct query){.resource = &stored_type});
    bool is_well = true;
    while (is_well && pages_next(&pages))
        is_well = try_page(proving, &scratch_type, &pages);
    if (pages.has_failed)
        proving->failure = pages.failure;
    pages_close(&pages);
    return is_well && !pages.has_failed;
}

static bool try_all(struct proving *proving, const struct value *copy)
{
    if (!create_copy(proving, copy))
        return false;
    struct trials trials = trials_of(proving->arena, proving->crd);
    FOR_EACH (trial, &trials)
        if (!try_resources(proving, trial))
            return false;
    return true;
}

static bool is_gone(void *context, const struct kube_reply *reply)
{
    (void)context;
    return kube_says_absent(reply);
}

/* The copy is deleted again and again until the server says that it is gone. */
static bool remove_copy(struct proving *proving)
{
    struct client *client = proving->client;
    struct kube_request request = {
        .method = "DELETE",
        .path = object_path(proving->arena, &CRDS, NULL, proving->copy.name, NULL),
        .body = delete_options(proving->arena, proving->copy.uid, false),
        .skip = without_schemas,
    };
    hold_signals(client, true);
    struct kube_reply reply = kube_fetch(proving->arena, client, &request);
    bool is_removed = kube_says_absent(&reply);
    if (kube_ok(&reply))
        is_removed = kube_poll(client, &request, client->deadline, is_gone, NULL);
    hold_signals(client, false);
    return is_removed;
}

void prove(struct arena *arena, struct client *client, const struct proof *proof,
           struct findings *findings)
{
    struct proving proving = {
        .arena = arena, .client = client, .crd = proof->crd, .copy = crd_from(arena, proof->copy)};
    progress_set(proof->crd->name, PROGRESS_WAITING, "trying %s on a scratch copy",
                 text_count(arena, proof->crd->resources, "resource"));
    proof->crd->was_tried = try_all(&proving, proof->copy);
    progress_end();
    if (!proof->crd->was_tried && !signal_received()) {
        struct finding *finding =
            finding_add(arena, findings, &PROOF_FAILED, crd_ref(arena, proof->crd->name),
                        "Not every resource could be tried on a copy of the new CRD.");
        VEC_ADD(arena, &finding->details, text_copy(arena, proving.failure.err.message));
        finding->advice = "Remove that cause. --prove must create, use and delete a CRD.";
    }
    if (!proving.may_exist || remove_copy(&proving))
        return;
    struct finding *finding =
        finding_add(arena, findings, &SCRATCH_CRD_LEFT, crd_ref(arena, proving.copy.name),
                    "This scratch copy could not be removed. It holds nothing.");
    finding->command = shell_command(arena, "kubectl delete crd %s", proving.copy.name);
}
