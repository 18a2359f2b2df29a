#include "cmd/safedrain/judge/check.h"

#include "cmd/safedrain/judge/survey.h"
#include "tests/unit/safedrain/fixtures.h"

#define NAMED_POD(name, node, labels)                                                              \
    POD(name, node, "labels: {" labels "}, " OWNER("apps/v1", "ReplicaSet", "web", "true"), SCRATCH)
#define SCRATCH "volumes: [{name: tmp, emptyDir: {}}]"
#define CLOSED                                                                                     \
    OBJECT(                                                                                        \
        "policy/v1", "PodDisruptionBudget", "all",                                                 \
        "spec: {selector: {}}, status: {currentHealthy: 2, desiredHealthy: 2, expectedPods: 2}")

static struct check check_survey(struct survey *survey, const char *group_label)
{
    static const struct drain_config config = {.command = "kubectl safedrain --check",
                                               .is_unattended = true};
    struct check check = {.arena = scratch(), .config = &config, .group_label = group_label};
    FOR_EACH (node, &survey->nodes) {
        struct strings names = {.items = &(*node)->name, .count = 1};
        check_add_node(&check, survey_plan(survey, &config, &names));
    }
    check_note_under_way(&check, survey);
    check_finish(&check);
    survey_free(survey);
    return check;
}

Test(check, a_node_is_blocked_unless_flags_get_past_every_error)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster, *verdict, *flags, *blockers;
    } cases[] = {
        {"healthy", NODES_AB APP("web", ""), "ok", "", ""},
        {"a warning", NODES_AB DEPLOYMENT("web", "1", "", ""), "ok", "", ""},
        {"a bare pod with data", NODES_AB POD("x", "a", "", SCRATCH), "needs-flags", "--delete-emptydir-data|--force", ""},
        {"a budget that a surge passes", NODES_AB DEPLOYMENT("web", "2", "", "") CLOSED, "needs-flags", "--surge", ""},
        {"one that it does not", NODES_AB APP("web", "") CLOSED, "blocked", "", "budget-closed"},
        {"a pod that returns with the node", NODES_AB APP("web", "nodeSelector: {kubernetes.io/hostname: a}"),
         "needs-flags", "--allow pod-pinned", ""},
        {"one that would stay down", NODES_AB APP("web", CPU("9")), "blocked", "", "no-room"},
        {"both", NODES_AB APP("web", CPU("9")) POD("x", "a", "", ""), "blocked", "--force", "no-room"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct check check = check_survey(survey_of(row->cluster), NULL);
        const struct checked_node *a = &check.nodes.items[0];
        expect_text(row->name, node_verdict_name(a->verdict), row->verdict);
        cr_expect(text_starts_with(joined(a->flags), row->flags), "%s", row->name);
        expect_number(row->name, a->flags.count > 0, *row->flags != 0);
        expect_text(row->name, joined(a->blockers), row->blockers);
        expect_text(row->name, node_verdict_name(check.nodes.items[1].verdict), "ok");
    }
}

Test(check, a_finding_has_its_node_and_workload_and_the_damage_on_all_nodes)
{
    struct check check = check_survey(
        survey_of(NODES_AB SET("web", "") NAMED_POD("p", "a", "") NAMED_POD("q", "b", "")), NULL);
    cr_assert_eq(check.total.findings.count, 2);
    const struct finding *last = VEC_LAST(&check.total.findings);
    expect_text("node", last->node, "b");
    expect_text("workload", object_ref_format(scratch(), last->workload), "replicaset/web -n ns");
    expect_text("damage", last->accept.damage, "p, q lose their emptyDir data");
}

Test(check, what_could_not_be_checked_is_said_once_and_marks_every_node)
{
    struct check check = check_survey(
        survey_of(NODES_AB APP("web", "") MEMBER("web", "web-2", "b") DRY_RUN(
            "403", "pods is forbidden: User \"u\" cannot create resource \"pods\" in API group")),
        NULL);
    expect_text("findings", verdicts_of(&check.total), "warning not-checked -");
    FOR_EACH (node, &check.nodes)
        expect_text(node->name, joined(node->warnings), "not-checked");
}

Test(check, the_group_comes_from_the_workload_or_its_pod_or_its_namespace)
{
#define LABELLED_SET                                                                               \
    "- {apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web, uid: web, namespace: ns, "    \
    "labels: {team: own}}, spec: {replicas: 2}, status: {readyReplicas: 2}}\n"
    static const struct {
        const char *cluster, *label, *group;
    } cases[] = {
        {NODES_AB LABELLED_SET NAMED_POD("p", "a", "team: pod"), "team", "own"},
        {NODES_AB SET("web", "") NAMED_POD("p", "a", "team: pod"), "team", "pod"},
        {NODES_AB SET("web", "") NAMED_POD("p", "a", ""), "team", "home"},
        {NODES_AB SET("web", "") NAMED_POD("p", "a", ""), "owner", NULL},
    };
    FOR_EACH_IN (row, cases) {
        struct survey *survey = survey_of(row->cluster);
        cluster_nodes_add_namespace(&survey->state->cluster,
                                    parse("metadata: {name: ns, labels: {team: home}}"));
        struct check check = check_survey(survey, row->label);
        expect_text(row->cluster, check.total.findings.items->group, row->group);
    }
}
