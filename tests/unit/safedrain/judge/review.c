#include "cmd/safedrain/judge/review.h"
#include "tests/unit/safedrain/fixtures.h"

#define WEB NODES_AB APP("web", CPU("1"))
#define BUDGET(name)                                                                               \
    OBJECT("policy/v1", "PodDisruptionBudget", name, "spec: {selector: {}}, status: {}")
#define CORDONED_B                                                                                 \
    NODE("a", "8", "", "") NODE("b", "8", "", "unschedulable: true") NODE("c", "0", "", "")
#define BARE NODES_AB POD("web-1", "a", "", "")
#define LABELLED(label)                                                                            \
    NODES_AB SET("web", "") POD(                                                                   \
        "web-1", "a", "labels: {" label "}, " OWNER("apps/v1", "ReplicaSet", "web", "true"), "")
#define NEEDS_SECRET "containers: [{envFrom: [{secretRef: {name: gone}}]}]"

static const char *refusal_of(const struct pod_progress *pod)
{
    return pod->refusal ? pod->refusal->type->code : NULL;
}

static struct findings review(struct drain_progress *progress, const char *cluster)
{
    struct findings news = {0};
    review_apply(progress, plan_of(cluster, progress->plan->config), &news);
    return news;
}

Test(review, what_would_have_refused_a_pod_holds_it_until_that_clears)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster, *refusal;
    } cases[] = {
        {"nothing has changed", WEB, NULL},
        {"orphaned", BARE, "pod-not-recreated"},
        {"its owner has gone", NODES_AB MEMBER("web", "web-1", "a"), "pod-not-recreated"},
        {"the room is taken", WEB POD("x", "b", "", CPU("8")), "no-room"},
        {"the other node is cordoned", CORDONED_B APP("web", CPU("1")), "no-room"},
        {"a second budget", WEB BUDGET("one") BUDGET("two"), "budgets-overlap"},
        {"a Secret has gone", NODES_AB APP("web", NEEDS_SECRET), "dependency-missing"},
        {"a new policy", WEB REJECTED, "replacement-rejected"},
        {"a closed budget is for the server", WEB BUDGET("one"), NULL},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct drain_progress *progress = progress_of(WEB, NULL);
        const struct pod_progress *pod = progress->pods.items[0];
        review(progress, row->cluster);
        expect_text(row->name, refusal_of(pod), row->refusal);
        expect_number(row->name, pod->action, ACTION_MOVE);
        review(progress, WEB);
        expect_text(row->name, refusal_of(pod), NULL);
    }
}

Test(review, an_offer_covers_the_pods_that_are_not_under_review)
{
    struct drain_progress *progress = progress_of(WEB MEMBER("web", "web-2", "a"), NULL);
    review(progress, BARE);
    expect_text("damage", progress->pods.items[0]->refusal->accept.damage,
                "all such pods are lost");
}

Test(review, a_flag_accepts_later_what_it_would_have_accepted_at_the_start)
{
    const struct drain_config configs[] = {
        {.force = true},
        {.allowed_codes = allowing("pod-not-recreated")},
    };
    FOR_EACH_IN (config, configs) {
        struct drain_progress *progress = progress_of(WEB, config);
        const struct pod_progress *pod = progress->pods.items[0];
        cr_expect(review(progress, BARE).count > 0);
        expect_text("refusal", refusal_of(pod), NULL);
        expect_number("action", pod->action, ACTION_REMOVE);
        expect_number("it is said once", (int64_t)review(progress, BARE).count, 0);
    }
}

Test(review, a_warning_holds_a_pod_only_under_strict)
{
    const char *protected = NODES_AB SET("web", "") POD(
        "web-1", "a",
        "annotations: {" DO_NOT_DISRUPT ": 'true'}, " OWNER("apps/v1", "ReplicaSet", "web", "true"),
        "");
    struct drain_progress *lax = progress_of(WEB, NULL);
    expect_number("news", (int64_t)review(lax, protected).count, 1);
    expect_text("lax", refusal_of(lax->pods.items[0]), NULL);

    struct drain_progress *strict = progress_of(WEB, &(struct drain_config){.strict = true});
    review(strict, protected);
    expect_text("strict", refusal_of(strict->pods.items[0]), "pod-protected");
}

Test(review, a_pod_follows_its_labels)
{
    struct drain_progress *progress = progress_of(WEB BUDGET("one"), NULL);
    const struct pod_progress *pod = progress->pods.items[0];
    review(progress, WEB BUDGET("two"));
    expect_text("another budget", pod->budget->name, "two");
    review(progress, LABELLED(DRAIN_LABEL ": skip"));
    cr_expect_null(pod->budget);
    expect_number("action", pod->action, ACTION_STAY);
}

Test(review, one_is_void_if_the_pod_has_changed_meanwhile)
{
    static const struct {
        const char *name, *live;
        bool is_current;
    } cases[] = {
        {"the same", LABELLED("role: primary"), true},
        {"a label has changed", LABELLED("role: replica"), false},
        {"a label has gone", LABELLED(""), false},
        {"a label has come", LABELLED("role: primary, x: y"), false},
        {"orphaned", NODES_AB POD("web-1", "a", "labels: {role: primary}", ""), false},
    };
    const struct pod *reviewed = plan_of(LABELLED("role: primary"), NULL)->pods.items[0]->pod;
    FOR_EACH_IN (row, cases) {
        const struct pod *live = plan_of(row->live, NULL)->pods.items[0]->pod;
        expect_number(row->name, review_is_current(reviewed, live), row->is_current);
    }
}

Test(review, a_pod_that_was_to_surge_is_not_evicted_in_its_place)
{
    const char *web = NODES_AB DEPLOYMENT("web", "1", "", "");
    const char *pinning =
        OBJECT("v1", "Service", "web", "spec: {selector: {pod-template-hash: h}}");
    struct drain_progress *progress = progress_of(web, &(struct drain_config){.surge = true});
    review(progress, text_format(scratch(), "%s%s", web, pinning));
    expect_text("refusal", refusal_of(progress->pods.items[0]), "surge-unsafe");
    expect_part("message", progress->pods.items[0]->refusal->message,
                "no longer surge: the Service web selects");
    expect_number("action", progress->pods.items[0]->action, ACTION_SURGE);
}
