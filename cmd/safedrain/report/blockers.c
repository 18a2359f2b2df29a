/* The errors of --check as text. A workload has pods on many nodes, and is one person's to repair.
 */
#include "cmd/safedrain/report/check.h"
#include "common/cli/finding_text.h"

enum {
    NODES_SHOWN = 6
};

struct blocker {
    const struct finding *first, *last;
    struct strings nodes;
};

struct blockers {
    VEC(struct blocker *);
};

static bool is_about_a_pod(const struct finding *finding)
{
    return text_equal(finding->object.kind, "Pod");
}

static struct object_ref subject_of(const struct finding *finding)
{
    return is_about_a_pod(finding) ? finding->workload : finding->object;
}

/* The message is that of the first pod, so each node comes with a pod's name. */
static void add_node(struct arena *arena, struct blocker *blocker, const struct finding *finding)
{
    if (blocker->last && text_equal(blocker->last->node, finding->node))
        return;
    blocker->last = finding;
    const char *node = finding->node;
    if (is_about_a_pod(finding) && !text_equal(finding->workload.kind, "Pod"))
        node = text_format(arena, "%s (%s)", node, finding->object.name);
    VEC_ADD(arena, &blocker->nodes, node);
}

/* By group, with those that have none last; then by namespace, workload and code. */
static int by_owner(const void *a, const void *b)
{
    const struct finding *left = (*(struct blocker *const *)a)->first;
    const struct finding *right = (*(struct blocker *const *)b)->first;
    if (!left->group != !right->group)
        return left->group ? -1 : 1;
    const char *const keys[][2] = {
        {left->group, right->group},
        {left->workload.namespace, right->workload.namespace},
        {left->workload.name, right->workload.name},
        {left->type->code, right->type->code},
        {left->object.name, right->object.name},
    };
    FOR_EACH_IN (key, keys)
        if (!text_equal((*key)[0], (*key)[1]))
            return text_compare((*key)[0], (*key)[1]);
    return 0;
}

static struct blockers find_blockers(struct arena *arena, const struct findings *findings)
{
    struct blockers blockers = {0};
    struct map by_subject = {0};
    FOR_EACH (finding, findings) {
        if (finding->severity != SEVERITY_ERROR || !finding->node)
            continue;
        const char *key =
            text_format(arena, "%s %s %s", finding->type->code,
                        object_ref_format(arena, subject_of(finding)), text_or(finding->group, ""));
        struct blocker *blocker = map_get(&by_subject, key);
        if (!blocker) {
            blocker = NEW(arena, struct blocker);
            blocker->first = finding;
            map_set(arena, &by_subject, key, blocker);
            VEC_ADD(arena, &blockers, blocker);
        }
        add_node(arena, blocker, finding);
    }
    VEC_SORT(&blockers, by_owner);
    return blockers;
}

static void print_blocker(FILE *stream, const struct blocker *blocker)
{
    struct arena *scratch = arena_new();
    struct findings shown = {0};
    struct finding *finding = finding_copy(scratch, &shown, blocker->first);
    const char *nodes = strings_summary(scratch, &blocker->nodes, NODES_SHOWN);
    if (text_equal(finding->object.kind, "PodDisruptionBudget"))
        VEC_ADD(scratch, &finding->details,
                text_format(scratch, "covers %s", workload_title(scratch, finding->workload)));
    if (finding->workload.name)
        VEC_ADD(scratch, &finding->details,
                text_format(scratch, "blocks %s: %s",
                            text_count(scratch, blocker->nodes.count, "node"), nodes));
    finding->object = subject_of(finding);
    findings_print(stream, &shown);
    arena_free(scratch);
}

static void print_heading(FILE *stream, const char *label, const char *group)
{
    print_end(stream);
    if (group)
        print_line(stream, BOLD, "%s=%s", label, group);
    else
        print_line(stream, BOLD, "Without the label %s", label);
}

void blockers_print(const struct report *report, const char *group_label)
{
    struct arena *scratch = arena_new();
    struct blockers blockers = find_blockers(scratch, &report->findings);
    for (size_t i = 0; i < blockers.count; i++) {
        const char *group = blockers.items[i]->first->group;
        if (group_label && (i == 0 || !text_equal(group, blockers.items[i - 1]->first->group)))
            print_heading(report->stream, group_label, group);
        print_blocker(report->stream, blockers.items[i]);
    }
    arena_free(scratch);
}
