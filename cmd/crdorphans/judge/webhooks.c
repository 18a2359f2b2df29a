/* Conversion and admission webhooks that the API server cannot call. */
#include "cmd/crdorphans/judge/dead_hooks.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/model/webhook_health.h"

/* Also adds a finding if the Service or its EndpointSlices could not be read. */
static struct webhook_health
health_of(const struct scan *scan, const struct webhook_address *address, struct findings *findings)
{
    struct webhook_backend backend = webhook_backend_in(scan->arena, &scan->snapshot, address);
    check_backend_read(scan->arena, &backend, findings);
    return webhook_health(address, &backend, scan->now);
}

/*
 * Many CRDs keep a placeholder for a caBundle and never convert. Where one does convert, the probes
 * show a bad caBundle, so only the Service is judged.
 */
static struct webhook_health conversion_health(const struct scan *scan, const struct crd *crd,
                                               struct findings *findings)
{
    struct webhook_address address = crd->conversion;
    address.ca = CA_PRESENT;
    address.ca_expires_at = NEVER;
    return health_of(scan, &address, findings);
}

struct failed_conversions {
    struct strings versions;
    const char *message; /* of the last one */
};

static struct failed_conversions failed_conversions(const struct scan *scan,
                                                    const struct crd_entry *crd)
{
    struct failed_conversions failed = {0};
    FOR_EACH (probe, &scan->conversion_probes) {
        if (probe->crd == crd && text_contains(probe->failure, "conversion webhook")) {
            VEC_ADD(scan->arena, &failed.versions, probe->version);
            failed.message = probe->failure;
        }
    }
    return failed;
}

static void add_conversion_down(struct arena *arena, const struct crd_entry *crd,
                                enum webhook_fault fault, const struct failed_conversions *failed,
                                struct findings *findings)
{
    struct object_ref ref = crd_ref(arena, crd->crd.name);
    struct finding *finding;
    if (failed->versions.count) {
        finding =
            finding_add(arena, findings, &CONVERSION_WEBHOOK_DOWN, ref,
                        "The conversion webhook fails, so these resources cannot be read as %s.",
                        strings_join(arena, &failed->versions, " or "));
    } else {
        finding = finding_add(arena, findings, &CONVERSION_WEBHOOK_DOWN, ref,
                              "The conversion webhook is down. No read needs it now, but a read in "
                              "another version will fail.");
        finding->severity = SEVERITY_WARNING;
    }
    if (fault != WEBHOOK_FAULT_NONE)
        VEC_ADD(arena, &finding->details,
                webhook_fault_describe(arena, &crd->crd.conversion, fault));
    if (failed->message)
        VEC_ADD(arena, &finding->details, failed->message);
    installers_describe(arena, &crd->installers, &finding->details);
    finding->advice = "Bring the webhook back. Never set the conversion strategy to None: that "
                      "drops the fields that the other version lacks.";
    if (fault == WEBHOOK_FAULT_NONE && says_tunnel_is_broken(failed->message))
        finding->advice =
            "Repair the API server's konnectivity tunnel. The webhook itself may be well.";
}

static void check_conversion(const struct scan *scan, const struct crd_entry *crd,
                             struct findings *findings)
{
    struct arena *arena = scan->arena;
    struct webhook_health health = conversion_health(scan, &crd->crd, findings);
    struct failed_conversions failed = failed_conversions(scan, crd);
    if (failed.versions.count || health.certain_fault != WEBHOOK_FAULT_NONE) {
        add_conversion_down(arena, crd, health.certain_fault, &failed, findings);
    } else if (health.state == WEBHOOK_STATE_UNKNOWN && !scan_resources(scan, crd)->count) {
        struct finding *finding =
            finding_add(arena, findings, &WEBHOOK_UNCHECKED, crd_ref(arena, crd->crd.name),
                        "This conversion webhook has no endpoints to read, so it was not checked.");
        finding->group_key = "conversion";
    }
}

void check_conversion_webhooks(const struct scan *scan, struct findings *findings)
{
    FOR_EACH (crd, &scan->crds)
        if ((*crd)->crd.converts && scan_covers_versions(scan, *crd))
            check_conversion(scan, *crd, findings);
}

static const char *fix_for(enum webhook_fault fault)
{
    switch (fault) {
    case WEBHOOK_FAULT_HEADLESS:
        return "Give the Service a cluster IP, unless the API server runs with "
               "--enable-aggregator-routing, which lets it call a headless Service.";
    case WEBHOOK_FAULT_CA_EMPTY:
        return "Put the hook's CA certificate in the caBundle, unless the API server's own trust "
               "roots hold it.";
    case WEBHOOK_FAULT_CA_UNREADABLE:
    case WEBHOOK_FAULT_CA_EXPIRED:
        return "Put a valid CA certificate in the caBundle. If the hook's operator is gone for "
               "good, remove the hook.";
    default:
        return "Bring the Service back. If its operator is gone for good, remove the hook.";
    }
}

static void add_hook_down(const struct scan *scan, const struct webhook_config *config,
                          const struct webhook *hook, const struct webhook_health *health,
                          struct findings *findings)
{
    struct arena *arena = scan->arena;
    bool is_certain = health->certain_fault != WEBHOOK_FAULT_NONE;
    enum webhook_fault fault = is_certain ? health->certain_fault : health->fault;
    const char *problem = webhook_fault_describe(arena, &hook->address, fault);
    const char *effect = hook->fails_open ? "The writes that it matches go unchecked."
                                          : "Every write that it matches fails.";

    struct object_ref ref = webhook_config_ref(arena, config);
    struct finding *finding = finding_add(
        arena, findings, &ADMISSION_WEBHOOK_DOWN, ref, "The hook %s is down%s, because %s. %s",
        hook->name, is_certain ? "" : " on most API servers", problem, effect);
    if (hook->fails_open || !is_certain)
        finding->severity = SEVERITY_WARNING;
    /* Some API servers can call such a hook, and a healthy cluster must pass --strict. */
    finding->stays_warning = !is_certain;
    finding->field = text_format(arena, "webhooks[%td].clientConfig", hook - config->hooks.items);
    finding->group_key = problem;
    finding->advice = fix_for(fault);
    finding->command = object_ref_command(arena, "edit", ref);
    if (!hook->fails_open)
        warn_of_held_deletion(arena, scan->graph, hook, finding);
}

static void check_hook(const struct scan *scan, const struct webhook_config *config,
                       const struct webhook *hook, struct findings *findings)
{
    struct arena *arena = scan->arena;
    struct webhook_health health = health_of(scan, &hook->address, findings);
    if (health.state == WEBHOOK_STATE_DOWN) {
        add_hook_down(scan, config, hook, &health, findings);
    } else if (health.state == WEBHOOK_STATE_UNKNOWN) {
        struct finding *finding =
            finding_add(arena, findings, &WEBHOOK_UNCHECKED, webhook_config_ref(arena, config),
                        "The hook %s has no endpoints to read, so it was not checked.", hook->name);
        finding->group_key = "admission";
    }
}

void check_admission_webhooks(const struct scan *scan, struct findings *findings)
{
    struct webhook_configs configs = webhook_configs_in(scan->arena, &scan->snapshot);
    check_read(scan->arena, configs.mutating_read, findings);
    check_read(scan->arena, configs.validating_read, findings);
    FOR_EACH (config, &configs)
        FOR_EACH (hook, &config->hooks)
            if (scan_covers_hook(scan, hook))
                check_hook(scan, config, hook, findings);
}
