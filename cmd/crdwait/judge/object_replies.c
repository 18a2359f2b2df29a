/* What the reply to a dry run says of the user's own object. */
#include "cmd/crdwait/judge/exchange.h"
#include "cmd/crdwait/model/secrets.h"
#include "cmd/crdwait/model/synthetic.h"
#include "common/base/allowance.h"
#include "common/base/suggest.h"
#include "common/data/json.h"

static const char *reason_given(const struct exchange *exchange)
{
    return without_secrets(exchange->arena, exchange->probe->user_object->object,
                           exchange->reply->admission.detail);
}

static void report_not_denied(const struct exchange *exchange)
{
    struct finding *finding = add_for_object(
        exchange, &OBJECT_NOT_DENIED,
        "It is accepted, so the webhook or policy that should refuse it is not at work.");
    finding->advice = "Check that the webhook or policy is registered, that its pod is up, and "
                      "that its rules and selectors match this object.";
}

static void report_denied_by_schema(const struct exchange *exchange)
{
    const char *message = text_format(
        exchange->arena, "The schema refuses it before any validating webhook sees it: %s",
        reason_given(exchange));
    struct finding *finding = add_for_object(exchange, &DENIED_BY_SCHEMA, message);
    finding->advice = text_format(
        exchange->arena, "Use an object that only the webhook refuses, or pass %s to accept this.",
        allow_flag(exchange->arena, finding->type, finding->object));
    if (finding_blocks(exchange->judge->cache->spec, finding))
        exchange->verdict->permanent_errors++;
}

static const char *describe_denial(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const struct admission *admission = &exchange->reply->admission;
    const char *reason = reason_given(exchange);
    if (!admission->name)
        return text_format(arena, "A webhook's matchConditions refuse it: %s", reason);
    const char *denier = admission->outcome == ADMISSION_DENIED ? "webhook" : "admission policy";
    return text_format(arena, "The %s '%s' refuses it: %s", denier, admission->name, reason);
}

static void report_denied(const struct exchange *exchange)
{
    const char *message = describe_denial(exchange);
    struct finding *finding = add_for_object(exchange, &OBJECT_DENIED, message);
    finding->advice = "Change the object as the message says.";
    if (finding_blocks(exchange->judge->cache->spec, finding))
        exchange->verdict->ends_wait = true;
}

static void report_terminating(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    struct finding *finding = add_for_object(
        exchange, &OBJECT_TERMINATING,
        "The stored object is being deleted, so what is applied now would go with it.");
    finding->advice = "Wait until it has gone. Its finalizers say what it waits for.";
    finding->command =
        text_format(arena, "%s -o yaml", object_ref_command(arena, "get", finding->object));
}

static void report_update_untried(const struct exchange *exchange)
{
    const char *message = text_format(
        exchange->arena,
        "It is stored already, and its update cannot be tried: you lack the permission %s.",
        describe_permission(exchange, "patch"));
    add_for_object(exchange, &FORBIDDEN, message);
}

static const char *last_part(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot ? dot + 1 : path;
}

/* The live schema's field that is nearest to the last part of "spec.nodes[0].szie", or NULL. */
static const char *field_meant(const struct exchange *exchange, const char *path)
{
    struct arena *arena = exchange->arena;
    const struct live_crd *live = exchange->verdict->target.live_crd;
    const char *text = live ? map_get(&live->schemas, exchange->probe->attributes.version) : NULL;
    if (!text || text_is_empty(path))
        return NULL;
    const struct value *schema = json_or_null(arena, text);
    struct strings parts = strings_split(arena, path, '.');
    for (size_t i = 0; i + 1 < parts.count; i++) {
        schema = schema_child(schema, text_before(arena, parts.items[i], "["));
        if (text_contains(parts.items[i], "["))
            schema = schema_child(schema, NULL);
    }
    struct strings fields = {0};
    FOR_EACH_MEMBER (property, value_get(schema, "properties"))
        VEC_ADD(arena, &fields, property->key);
    return nearest_name(last_part(path), &fields);
}

/* `unknown` is the path of a field that the server does not know, and `meant` is from field_meant.
 */
static bool crd_change_may_come(const struct target *target, const char *unknown, const char *meant)
{
    if (!unknown || target->has_no_crd || text_starts_with(unknown, "metadata."))
        return false;
    /* If the CRD has this very field, the server has yet to take that CRD up. */
    if (meant)
        return text_equal(meant, last_part(unknown));
    return !target->wanted->crd_document;
}

static void report_invalid(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const struct wait_spec *spec = exchange->judge->cache->spec;
    const struct target *target = &exchange->verdict->target;
    const char *detail = reason_given(exchange);
    const char *message = text_format(arena, "It does not fit %s: %s",
                                      target->has_no_crd ? "its type" : "the live CRD", detail);
    struct finding *finding = add_for_object(exchange, &OBJECT_INVALID, message);

    const char *unknown = text_between(arena, detail, "unknown field \"", "\"");
    const char *meant = field_meant(exchange, unknown);
    bool may_be_cured = crd_change_may_come(target, unknown, meant);
    if (text_starts_with(detail, "metadata.resourceVersion"))
        finding->advice = "Its last apply had a resourceVersion. Clear that with 'kubectl apply "
                          "set-last-applied -f FILE'.";
    else if (may_be_cured)
        finding->advice = "Correct the object, or upgrade the CRD if the field is new.";
    else if (meant)
        finding->advice = text_format(arena, "Correct the object; did you mean '%s'?", meant);
    else
        finding->advice = "Correct the object.";

    /* An install is awaited after its apply, and an operator may have changed its objects since. */
    bool is_installed = exchange->reply->is_stored && spec_has_crd_document(spec);
    if (is_installed && target_is_incidental(spec, target))
        finding_soften(finding);
    if (finding_blocks(spec, finding) && !may_be_cured)
        exchange->verdict->ends_wait = true;
}

static bool is_denial(enum admission_outcome outcome)
{
    return outcome == ADMISSION_DENIED || outcome == ADMISSION_POLICY_DENIED ||
           outcome == ADMISSION_CONDITION_ERROR;
}

static bool is_invalid(enum admission_outcome outcome)
{
    return outcome == ADMISSION_INVALID || outcome == ADMISSION_UNDECODABLE;
}

/* An object of --expect-denied. */
static void check_is_denied(const struct exchange *exchange)
{
    enum admission_outcome outcome = exchange->reply->admission.outcome;
    if (outcome == ADMISSION_PASSED)
        report_not_denied(exchange);
    else if (is_invalid(outcome))
        report_denied_by_schema(exchange);
    else if (exchange->reply->lacks_patch)
        report_update_untried(exchange);
}

/* An object of -f. */
static void check_is_accepted(const struct exchange *exchange)
{
    enum admission_outcome outcome = exchange->reply->admission.outcome;
    if (is_denial(outcome))
        report_denied(exchange);
    else if (exchange->reply->is_terminating)
        report_terminating(exchange);
    else if (exchange->reply->lacks_patch)
        report_update_untried(exchange);
    else if (is_invalid(outcome))
        report_invalid(exchange);
}

void check_user_object(const struct exchange *exchange)
{
    const struct admission *admission = &exchange->reply->admission;
    if (admission->outcome == ADMISSION_NO_DRY_RUN) {
        const char *message =
            text_format(exchange->arena,
                        "Your object cannot be tried: the webhook '%s' does not support dry runs.",
                        admission->name);
        add_once(exchange, &WEBHOOK_UNCHECKED, message, NULL);
    } else if (exchange->probe->user_object->must_be_denied) {
        check_is_denied(exchange);
    } else {
        check_is_accepted(exchange);
    }
}
