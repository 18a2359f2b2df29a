#include "cmd/safedrain/judge/survey.h"

#include "cmd/safedrain/judge/scheduler/candidate.h"
#include "tests/unit/safedrain/fixtures.h"

#define NODES(b, c) NODE("a", "4", "", "") NODE("b", b, "", "") NODE("c", c, "", "")
#define OWNED(app) "labels: {app: " app "}, " OWNER("apps/v1", "ReplicaSet", app, "true")
#define RUNS(app, name, node, spec) POD(name, node, OWNED(app), spec)
#define SIZED(app, node, cpu) SET(app, CPU(cpu)) RUNS(app, app "-1", node, CPU(cpu))
#define APART                                                                                      \
    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " \
    "kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}]}}"
#define PAIR_APART                                                                                 \
    SET("web", APART) RUNS("web", "web-1", "a", APART) RUNS("web", "web-2", "b", APART)
#define ON_A "nodeSelector: {kubernetes.io/hostname: a}"

static const struct drain_config plain = {.command = "kubectl safedrain a"};

static struct drain_plan *plan_nodes(struct survey *survey, const struct drain_config *config,
                                     const char *nodes)
{
    struct strings names = strings_split(scratch(), nodes, '+');
    return survey_plan(survey, config, &names);
}

Test(survey, a_plan_is_that_of_a_drain_whatever_was_planned_before)
{
    /* clang-format off */
    static const char *const clusters[] = {
        NODES("1", "2") SIZED("web", "a", "3"),
        NODES("4", "1") SIZED("web", "a", "3") SIZED("x", "b", "2"),
        NODE("a", "4", "", "") NODE("b", "4", "", "") PAIR_APART,
        NODES("4", "4") POD("bare", "a", "", "volumes: [{name: tmp, emptyDir: {}}]"),
        NODES("4", "4") DEPLOYMENT("web", "1", "", ""),
        NODES("4", "4") APP("web", "") REJECTED,
        NODES("4", "4") SET("web", "") POD_WITH("web-1", "a", OWNED("web"), "", "phase: Pending"),
        NODES("4", "4") SET("web", "") POD_WITH("web-1", "a", OWNED("web")
            ", annotations: {karpenter.sh/do-not-disrupt: 1h}", "", READY ", startTime: '1970-01-01T00:00:00Z'")
            POD("web-2", "a", OWNED("web") ", annotations: {karpenter.sh/do-not-disrupt: 'true'}", ""),
    };
    /* clang-format on */
    FOR_EACH_IN (cluster, clusters) {
        const char *wanted = messages_of(plan_of(*cluster, NULL));
        cr_assert(*wanted, "%s has no finding to compare", *cluster);
        struct survey *survey = survey_of(*cluster);
        plan_nodes(survey, &plain, "b");
        expect_text(*cluster, messages_of(plan_nodes(survey, &plain, "a")), wanted);
        survey_free(survey);
    }
}

/* Each turn as "a: web-1>b bare>-". */
static const char *play(const char *cluster, const char *turns)
{
    const struct drain_config config = {.force = true, .allowed_codes = allowing("pod-pinned")};
    struct survey *survey = survey_of(cluster);
    struct strings batches = strings_split(scratch(), turns, ' ');
    struct buf text = buf_new(scratch());
    FOR_EACH (batch, &batches) {
        const struct drain_plan *plan = plan_nodes(survey, &config, *batch);
        buf_separate(&text, "; ");
        buf_format(&text, "%s:", *batch);
        FOR_EACH (planned, &plan->pods) {
            const struct candidate *candidate = (*planned)->candidate;
            buf_format(&text, " %s>%s", (*planned)->pod->name,
                       text_or(candidate ? candidate->destination : NULL, "-"));
        }
        survey_apply(survey, plan);
    }
    survey_free(survey);
    return buf_text(&text);
}

Test(survey, a_plan_that_is_applied_changes_the_later_plans)
{
    /* clang-format off */
    static const struct {
        const char *name, *cluster, *turns, *moves;
    } cases[] = {
        {"a pod moves on, to the room that it left", NODES("4", "1") SIZED("web", "a", "3"), "a b c",
         "a: web-1>b; b: web-1>a; c:"},
        {"it takes room where it lands", NODES("4", "3") SIZED("web", "a", "4") SIZED("x", "c", "3"), "a c",
         "a: web-1>b; c: x-1>a"},
        {"and repels there", NODES("4", "4") PAIR_APART, "a b c", "a: web-1>c; b: web-2>a; c: web-1>b"},
        {"a batch", NODES("4", "4") SIZED("web", "a", "1") SIZED("x", "b", "1"), "a+b c",
         "a+b: web-1>c x-1>c; c: web-1>a x-1>b"},
        {"a bare pod is gone", NODES("4", "4") POD("bare", "a", "", ""), "a a", "a: bare>-; a:"},
        {"a pinned pod returns", NODES("4", "4") APP("web", ON_A), "a b a", "a: web-1>-; b:; a: web-1>-"},
        {"another's cordon stays", NODE("a", "4", "", "unschedulable: true") NODE("b", "4", "", "") APP("web", ""),
         "a b", "a: web-1>b; b: web-1>-"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_text(row->name, play(row->cluster, row->turns), row->moves);
}
