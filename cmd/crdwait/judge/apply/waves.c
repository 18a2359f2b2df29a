/* A step's wave is one more than that of anything it needs, and no earlier than its part's. */
#include "cmd/crdwait/judge/apply/apply.h"

enum part {
    PART_FOUNDATION, /* Namespaces and CRDs */
    PART_OPERATORS,
    PART_POLICIES, /* they might refuse an operator, and are meant for the rest */
    PART_REST,
    PART_COUNT
};

static enum part part_of(const struct step *step)
{
    if (step_is_in_first_wave(step))
        return PART_FOUNDATION;
    if (step->is_early)
        return PART_OPERATORS;
    bool is_policy = text_equal(step->group, MUTATING_WEBHOOKS.group) ||
                     TEXT_IS(step->ref.kind, "LimitRange", "ResourceQuota");
    return is_policy ? PART_POLICIES : PART_REST;
}

/* Returns whether the step has moved. */
static bool move_after_needs(struct step *step, unsigned first_wave)
{
    unsigned before = step->wave;
    step->wave = MAX(step->wave, first_wave);
    FOR_EACH (need, &step->needs)
        step->wave = MAX(step->wave, need->step->wave + 1);
    return step->wave != before;
}

/* Returns the part's last wave, which is `after` if the part is empty. */
static unsigned number_part(struct bundle *bundle, enum part part, unsigned after)
{
    unsigned last = after;
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        FOR_EACH (step, &bundle->steps) {
            if (part_of(*step) != part)
                continue;
            if (move_after_needs(*step, after + 1))
                has_moved = true;
            last = MAX(last, (*step)->wave);
        }
    }
    return last;
}

/* By name within a wave, so that the order of the files makes no difference at all. */
static int compare_steps(const void *a, const void *b)
{
    const struct step *left = *(struct step *const *)a;
    const struct step *right = *(struct step *const *)b;
    if (left->wave != right->wave)
        return left->wave < right->wave ? -1 : 1;
    int order = text_compare(left->group, right->group);
    if (!order)
        order = text_compare(left->ref.kind, right->ref.kind);
    if (!order)
        order = text_compare(left->ref.namespace, right->ref.namespace);
    return order ? order : text_compare(left->ref.name, right->ref.name);
}

void plan_waves(struct bundle *bundle)
{
    unsigned last = 0;
    for (enum part part = PART_FOUNDATION; part < PART_COUNT; part++)
        last = number_part(bundle, part, last);
    VEC_SORT(&bundle->steps, compare_steps);
}
