/*
 * Keeps --apply=crds off the CRDs that Helm owns or is about to create. A "# Source:" comment alone
 * does not show that, since many plain install manifests are renders of a chart.
 */
#include "cmd/crdwait/gather/apply.h"

#include "cmd/crdwait/model/codes.h"
#include "cmd/crdwait/model/crd_fix.h"
#include "common/model/helm.h"

/* The first object of each of these kinds is asked whether a release owns it. */
static const struct resource *const witnesses[] = {&DEPLOYMENTS, &SERVICES, &CLUSTER_ROLES,
                                                   &CONFIG_MAPS};

static const struct kube_reply *fetch_metadata(struct arena *arena, struct client *client,
                                               const struct resource *resource,
                                               const struct document *document)
{
    struct object_ref ref = object_ref_of(arena, NULL, document->object);
    const char *namespace = text_or(ref.namespace, client->connection->namespace);
    struct kube_request request =
        kube_get_request(arena, resource, namespace, ref.name, ACCEPT_METADATA);
    return kube_fetch_later(arena, client, &request);
}

static bool is_owned_by_helm(const struct kube_reply *reply)
{
    return kube_ok(reply) && object_annotation(reply->body, HELM_RELEASE_NAME_ANNOTATION);
}

static const struct document *first_of(const struct documents *input, const struct resource *kind)
{
    FOR_EACH (document, input)
        if (document_is(document, kind))
            return document;
    return NULL;
}

struct survey {
    const struct kube_reply **crds; /* NULL for a CRD that is not under templates/ */
    bool uses_helm;
};

static struct survey survey_release(struct arena *arena, struct client *client,
                                    const struct documents *input, const struct documents *crds)
{
    struct survey survey = {.crds = NEW_ARRAY(arena, const struct kube_reply *, crds->count)};
    struct {
        VEC(const struct kube_reply *);
    } replies = {0};
    for (size_t i = 0; i < crds->count; i++) {
        enum chart_part part = chart_part_of(arena, &crds->items[i]);
        if (part == CHART_CRDS)
            survey.uses_helm = true;
        if (part != CHART_TEMPLATES)
            continue;
        survey.crds[i] = fetch_metadata(arena, client, &CRDS, &crds->items[i]);
        VEC_ADD(arena, &replies, survey.crds[i]);
    }
    FOR_EACH_IN (kind, witnesses) {
        const struct document *witness = first_of(input, *kind);
        if (witness && replies.count)
            VEC_ADD(arena, &replies, fetch_metadata(arena, client, *kind, witness));
    }
    kube_wait(client);
    FOR_EACH (reply, &replies)
        if (is_owned_by_helm(*reply))
            survey.uses_helm = true;
    return survey;
}

static void add_for_crd(struct arena *arena, struct findings *findings,
                        const struct finding_type *type, const struct document *crd,
                        const char *message)
{
    struct finding *finding =
        finding_add(arena, findings, type, object_ref_of(arena, NULL, crd->object), "%s", message);
    finding->location = document_location(crd, NULL);
    finding->group_key = message;
    finding->advice = type->remedy;
    finding->stays_warning = true;
}

struct documents without_crds_of_helm(struct arena *arena, struct client *client,
                                      const struct documents *input, const struct documents *crds,
                                      struct findings *findings)
{
    struct survey survey = survey_release(arena, client, input, crds);
    struct documents kept = {0};
    for (size_t i = 0; i < crds->count; i++) {
        const struct document *crd = &crds->items[i];
        const struct kube_reply *live = survey.crds[i];
        bool may_be_new = live && !kube_ok(live);
        if ((live && is_owned_by_helm(live)) || (may_be_new && survey.uses_helm)) {
            add_for_crd(arena, findings, &LEFT_TO_HELM, crd,
                        "It is under the chart's templates/, where Helm manages it, so it is not "
                        "applied.");
            continue;
        }
        if (may_be_new)
            add_for_crd(arena, findings, &CRD_FROM_TEMPLATES, crd,
                        "It comes from a chart's templates/. Once it is applied, 'helm install' "
                        "refuses that chart.");
        VEC_ADD(arena, &kept, *crd);
    }
    return kept;
}
