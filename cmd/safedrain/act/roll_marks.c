#include "cmd/safedrain/act/roll_marks.h"

#include "cmd/safedrain/model/codes.h"
#include "cmd/safedrain/report/output.h"
#include "common/base/signals.h"
#include "common/model/patch.h"

#define TIME_FOR_LAST_WRITES (5 * SECOND)

void roll_allow_last_writes(const struct drain *drain)
{
    if (!signal_received())
        return;
    drain->client->ignores_signal = true;
    drain->client->deadline = clock_now() + TIME_FOR_LAST_WRITES;
}

enum write_outcome roll_edit_node(struct drain *drain, struct edit *edit)
{
    edit->resource = &NODES;
    edit->suffix = text_or(edit->suffix, AS_OUR_MANAGER);
    edit->metadata_only = true;
    struct failure failure;
    if (edit_apply(drain->client, edit, &failure))
        return edit->is_absent ? WRITE_NODE_ABSENT : WRITE_DONE;
    run_fail_request(drain->run, failure.status, failure.err.message,
                     text_format(drain->arena, "store the roll's progress on node %s", edit->name));
    return WRITE_FAILED;
}

void roll_report_rival(struct drain *drain, const char *node)
{
    struct findings findings = {0};
    struct finding *finding = finding_add(
        drain->arena, &findings, &ROLL_RUNNING, resource_ref(drain->arena, &NODES, NULL, node),
        "Another run has changed the roll's marks on it, so this run stops.");
    finding->advice = "See who is rolling:";
    finding->command = "kubectl safedrain --check";
    drain_tell(drain, &findings);
}

struct marking {
    const struct roll *roll;
    const struct roll_node *node;
    bool is_taken; /* by another roll */
};

static bool is_marked_for(struct arena *arena, const struct roll *roll, const struct value *node)
{
    return text_equal(roll_mark_from(arena, node).id, roll->mark.id);
}

static struct value *mark_patch(struct arena *arena, const struct value *live, void *context)
{
    struct marking *marking = context;
    const char *stored = object_annotation(live, ROLL_MARK);
    bool is_as_read = text_equal(stored, marking->node->stored_mark);
    marking->is_taken = !is_as_read && !is_marked_for(arena, marking->roll, live);
    struct roll_mark mark = roll_mark_of(marking->roll, marking->node);
    const char *wanted = roll_mark_format(arena, &mark);
    if (marking->is_taken || text_equal(stored, wanted))
        return NULL;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, ROLL_MARK, wanted);
    return patch;
}

bool roll_advance(struct drain *drain, const struct roll *roll, struct roll_node *node,
                  enum roll_step step)
{
    node->step = step;
    if (node->is_deleted)
        return true;
    struct marking marking = {.roll = roll, .node = node};
    struct edit edit = {
        .name = node->name,
        .uid = node->uid,
        .change = mark_patch,
        .context = &marking,
    };
    enum write_outcome outcome = roll_edit_node(drain, &edit);
    node->is_deleted = outcome == WRITE_NODE_ABSENT;
    if (marking.is_taken)
        roll_report_rival(drain, node->name);
    return outcome != WRITE_FAILED && !marking.is_taken;
}

bool roll_mark_all(struct drain *drain, struct roll *roll)
{
    FOR_EACH (node, &roll->nodes)
        if (!roll_advance(drain, roll, *node, STEP_PENDING))
            return false;
    return true;
}

static struct value *unmark_patch(struct arena *arena, const struct value *live, void *context)
{
    const struct marking *marking = context;
    struct value *patch = value_new(arena, VALUE_OBJECT);
    if (is_marked_for(arena, marking->roll, live))
        patch_annotation(arena, patch, ROLL_MARK, NULL);
    if (text_equal(heartbeat_from(arena, live).roll, marking->roll->mark.id))
        patch_annotation(arena, patch, ROLL_HEARTBEAT, NULL);
    return patch->count ? patch : NULL;
}

static bool unmark(struct drain *drain, const struct roll *roll, const struct roll_node *node)
{
    struct marking marking = {.roll = roll, .node = node};
    struct edit edit = {.name = node->name, .change = unmark_patch, .context = &marking};
    return node->is_deleted || roll_edit_node(drain, &edit) != WRITE_FAILED;
}

bool roll_unmark_all(struct drain *drain, const struct roll *roll)
{
    /* The heartbeat goes last, so that no second run starts among the marks that are left. */
    const struct roll_node *keeper = NULL;
    FOR_EACH (node, &roll->nodes) {
        if (text_equal((*node)->name, roll->keeper))
            keeper = *node;
        else if (!unmark(drain, roll, *node))
            return false;
    }
    return !keeper || unmark(drain, roll, keeper);
}
