#include "cmd/safedrain/judge/quotas.h"

#include "common/data/quantity.h"

struct usage {
    const char *quota;
    struct amounts hard, used, requested;
};

/* What a pod takes of one line of a quota, such as "limits.cpu". */
static int64_t share_of(struct arena *arena, const struct value *pod, const char *line)
{
    bool is_limit = text_starts_with(line, "limits.");
    struct amounts amounts = is_limit ? pod_limits(arena, pod) : pod_requests(arena, pod);
    if (is_limit || text_starts_with(line, "requests."))
        return amounts_get(&amounts, text_after(line, "."));
    return amounts_get(&amounts, text_equal(line, "count/pods") ? "pods" : line);
}

/* From "cpu=1,pods=2". */
static struct amounts parse_amounts(struct arena *arena, const char *text)
{
    struct amounts amounts = {0};
    struct strings parts = strings_split(arena, text_or(text, ""), ',');
    FOR_EACH (part, &parts) {
        struct amount amount = {text_before(arena, *part, "=")};
        if (quantity_parse(text_after(*part, "="), &amount.thousandths))
            VEC_ADD(arena, &amounts, amount);
    }
    return amounts;
}

static void weigh(struct arena *arena, const struct usage *usage, const struct value *old,
                  struct quota_verdict *verdict)
{
    FOR_EACH (request, &usage->requested) {
        const char *line = request->resource;
        int64_t hard = amounts_get(&usage->hard, line), used = amounts_get(&usage->used, line);
        if (!request->thousandths || request->thousandths <= hard - used || verdict->shortfall)
            continue;
        verdict->quota = usage->quota;
        int64_t others = MAX(used - share_of(arena, old, line), 0);
        if (request->thousandths > hard - others)
            verdict->shortfall =
                text_format(arena, "it needs %s of %s, and other pods use %s of the %s allowed",
                            amount_format(arena, line, request->thousandths), line,
                            amount_format(arena, line, others), amount_format(arena, line, hard));
    }
}

struct quota_verdict quotas_judge(struct arena *arena, const struct objects *quotas,
                                  const char *refusal, const struct value *old,
                                  const struct value *new)
{
    struct quota_verdict verdict = {0};
    const char *said = text_after(refusal, "exceeded quota: ");
    if (said) {
        struct usage usage = {
            .quota = text_before(arena, said, ","),
            .hard = parse_amounts(arena, text_after(said, "limited: ")),
            .used = parse_amounts(arena, text_between(arena, said, "used: ", ", limited")),
            .requested = parse_amounts(arena, text_between(arena, said, "requested: ", ", used")),
        };
        weigh(arena, &usage, old, &verdict);
    }
    FOR_EACH (quota, quotas) {
        if (value_count(value_at(*quota, "spec.scopes")) || value_at(*quota, "spec.scopeSelector"))
            continue;
        struct usage usage = {
            .quota = text_or(value_text(*quota, "metadata.name"), "?"),
            .hard = amounts_from(arena, value_at(*quota, "status.hard")),
            .used = amounts_from(arena, value_at(*quota, "status.used")),
        };
        FOR_EACH (line, &usage.hard)
            VEC_ADD(arena, &usage.requested,
                    (struct amount){line->resource, share_of(arena, new, line->resource)});
        weigh(arena, &usage, old, &verdict);
    }
    return verdict;
}
