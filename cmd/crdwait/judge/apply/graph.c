#include "cmd/crdwait/judge/apply/graph.h"

#include "cmd/crdwait/model/codes.h"

/* How the last search that came to a step got there. */
struct visit {
    unsigned search;
    const struct step *from;
    const char *why;
};

struct graph graph_new(struct arena *arena, const struct bundle *bundle, struct findings *findings)
{
    return (struct graph){
        .arena = arena,
        .findings = findings,
        .visits = NEW_ARRAY(arena, struct visit, bundle->steps.count),
    };
}

static bool was_reached(const struct graph *graph, const struct step *step)
{
    return graph->visits[step->index].search == graph->search;
}

static void visit(struct graph *graph, struct step *step, const struct step *from, const char *why)
{
    if (was_reached(graph, step))
        return;
    graph->visits[step->index] = (struct visit){.search = graph->search, .from = from, .why = why};
    VEC_ADD(graph->arena, &graph->reached, step);
}

/* Breadth first, so that a cycle is named by its shortest way. */
const struct steps *graph_reach(struct graph *graph, struct step *step)
{
    graph->search++;
    graph->reached.count = 0;
    visit(graph, step, NULL, NULL);
    for (size_t i = 0; i < graph->reached.count; i++) {
        const struct step *from = graph->reached.items[i];
        FOR_EACH (need, &from->needs)
            visit(graph, need->step, from, need->why);
    }
    return &graph->reached;
}

static bool add_unless_cycle(struct graph *graph, struct step *step, struct need need)
{
    graph_reach(graph, need.step);
    if (was_reached(graph, step))
        return false;
    VEC_ADD(graph->arena, &step->needs, need);
    return true;
}

static const char *describe_link(struct arena *arena, const struct step *from, const char *why,
                                 const struct step *to)
{
    return text_format(arena, "%s %s %s", object_ref_format(arena, from->ref), why,
                       object_ref_format(arena, to->ref));
}

/* The last search has led from the need back to the step. */
static void report_cycle(const struct graph *graph, const struct step *step, struct need need)
{
    struct arena *arena = graph->arena;
    struct strings backwards = {0};
    for (const struct step *to = step; to != need.step; to = graph->visits[to->index].from) {
        const struct visit *way = &graph->visits[to->index];
        VEC_ADD(arena, &backwards, describe_link(arena, way->from, way->why, to));
    }
    struct finding *finding =
        step_finding(arena, graph->findings, &DEPENDENCY_CYCLE, step,
                     "These objects need each other in a cycle, so none of them can go first.");
    VEC_ADD(arena, &finding->details, describe_link(arena, step, need.why, need.step));
    for (size_t i = backwards.count; i > 0; i--)
        VEC_ADD(arena, &finding->details, backwards.items[i - 1]);
    finding->advice =
        "Break the cycle: create the Secret by hand for the first start, mount it "
        "with 'optional: true', or make the webhook's selectors leave the object out.";
}

void graph_require(struct graph *graph, struct step *step, struct need need)
{
    if (!add_unless_cycle(graph, step, need))
        report_cycle(graph, step, need);
}

void graph_prefer(struct graph *graph, struct step *step, struct need need)
{
    if (need.step)
        add_unless_cycle(graph, step, need);
}
