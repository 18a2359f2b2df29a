/* Whether a ResourceQuota lets a replacement in, once the old pod no longer counts. */
#include "cmd/safedrain/judge/judge.h"
#include "common/data/quantity.h"

struct usage {
    const char *quota;
    struct resource_list hard, used, requested;
};

/* What a pod takes of one line of a quota, such as "limits.cpu". */
static int64_t share_of(struct arena *arena, const struct value *pod, const char *line)
{
    bool is_limit = text_starts_with(line, "limits.");
    struct resource_list list = is_limit ? pod_limits(arena, pod) : pod_requests(arena, pod);
    if (is_limit || text_starts_with(line, "requests."))
        return resource_list_get(&list, text_after(line, "."));
    return resource_list_get(&list, text_equal(line, "count/pods") ? "pods" : line);
}

/* From "cpu=1,pods=2". */
static struct resource_list parse_resource_list(struct arena *arena, const char *text)
{
    struct resource_list list = {0};
    struct strings parts = strings_split(arena, text_or(text, ""), ',');
    FOR_EACH (part, &parts) {
        struct amount amount = {.resource = text_before(arena, *part, "=")};
        if (quantity_parse(text_after(*part, "="), &amount.thousandths))
            VEC_ADD(arena, &list, amount);
    }
    return list;
}

/* The first shortfall stands. */
static void check_usage(struct arena *arena, const struct usage *usage, const struct value *old,
                        struct quota_fit *fit)
{
    FOR_EACH (request, &usage->requested) {
        if (fit->shortfall)
            return;
        const char *line = request->resource;
        int64_t hard = resource_list_get(&usage->hard, line);
        int64_t used = resource_list_get(&usage->used, line);
        if (!request->thousandths || request->thousandths <= hard - used)
            continue;
        fit->quota = usage->quota;
        int64_t others = MAX(used - share_of(arena, old, line), 0);
        if (request->thousandths > hard - others)
            fit->shortfall =
                text_format(arena, "it needs %s of %s, and other pods use %s of the %s allowed",
                            amount_format(arena, line, request->thousandths), line,
                            amount_format(arena, line, others), amount_format(arena, line, hard));
    }
}

/* From "NAME, requested: cpu=1, used: cpu=2, limited: cpu=2". */
static struct usage usage_from_refusal(struct arena *arena, const char *text)
{
    return (struct usage){
        .quota = text_before(arena, text, ","),
        .hard = parse_resource_list(arena, text_after(text, "limited: ")),
        .used = parse_resource_list(arena, text_between(arena, text, "used: ", ", limited")),
        .requested = parse_resource_list(arena, text_between(arena, text, "requested: ", ", used")),
    };
}

static struct usage usage_from_quota(struct arena *arena, const struct value *quota,
                                     const struct value *new)
{
    struct usage usage = {
        .quota = text_or(value_text(quota, "metadata.name"), "?"),
        .hard = resource_list_from(arena, value_at(quota, "status.hard")),
        .used = resource_list_from(arena, value_at(quota, "status.used")),
    };
    FOR_EACH (line, &usage.hard)
        VEC_ADD(arena, &usage.requested,
                (struct amount){line->resource, share_of(arena, new, line->resource)});
    return usage;
}

struct quota_fit check_quota_fit(struct arena *arena, const struct values *quotas,
                                 const char *refusal, const struct value *old,
                                 const struct value *new)
{
    struct quota_fit fit = {0};
    const char *figures = text_after(refusal, "exceeded quota: ");
    if (figures) {
        struct usage usage = usage_from_refusal(arena, figures);
        check_usage(arena, &usage, old, &fit);
    }
    FOR_EACH (quota, quotas) {
        if (value_count(value_at(*quota, "spec.scopes")) || value_at(*quota, "spec.scopeSelector"))
            continue;
        struct usage usage = usage_from_quota(arena, *quota, new);
        check_usage(arena, &usage, old, &fit);
    }
    return fit;
}
