#include "cmd/safedrain/model/cordon_mark.h"

#include "common/base/buf.h"
#include "common/data/json.h"
#include "common/model/patch.h"

const char *baseline_key(struct arena *arena, const struct pod *pod)
{
    /* All of a node's static pods have one owner, but each keeps its name. */
    bool is_static = owner_is(owner_refs_controller(&pod->owners), "Node", "");
    if (pod->workload_key && !is_static)
        return text_copy(arena, pod->workload_key);
    return object_key(arena, pod->namespace, pod->name);
}

struct baseline baseline_from(struct arena *arena, const struct value *record)
{
    return (struct baseline){
        .at = value_time(record, "at"),
        .boot_id = value_text_copy(arena, record, "bootID"),
        .unready = value_strings(arena, record, "unready"),
    };
}

void baseline_put(struct arena *arena, struct value *record, const struct baseline *baseline)
{
    value_put_text(arena, record, "at", timestamp_format(arena, baseline->at));
    value_put_text(arena, record, "bootID", baseline->boot_id);
    if (baseline->unready.count)
        value_put_strings(arena, record, "unready", &baseline->unready);
}

struct cordon_mark cordon_mark_from(struct arena *arena, const struct value *node)
{
    if (!value_is_true(node, "spec.unschedulable"))
        return (struct cordon_mark){0};
    const struct value *record = record_parse(arena, object_annotation(node, CORDON_MARK));
    return (struct cordon_mark){
        .by = value_text(record, "by"),
        .reason = value_text(record, "reason"),
        .roll = value_text(record, "roll"),
        .room_for = value_strings(arena, record, "roomFor"),
        .baseline = baseline_from(arena, record),
    };
}

const char *user_in_words(const char *by)
{
    return text_or(by, "an unknown user");
}

const char *cordon_mark_describe(struct arena *arena, const struct cordon_mark *mark, millis wall)
{
    struct buf text = buf_new(arena);
    buf_format(&text, "by %s", user_in_words(mark->by));
    if (mark->baseline.at) {
        millis age = MAX(wall - mark->baseline.at, SECOND);
        buf_format(&text, " %s ago", duration_format(arena, age - age % SECOND));
    }
    if (mark->room_for.count)
        buf_format(&text, ", to make room for %s", strings_join(arena, &mark->room_for, ", "));
    if (mark->reason)
        buf_format(&text, ": %s", mark->reason);
    return buf_text(&text);
}

struct value *cordon_mark_patch(struct arena *arena, const struct cordon_mark *mark)
{
    struct value *record = record_new(arena, mark->baseline.at);
    value_put_text(arena, record, "by", mark->by);
    value_put_text(arena, record, "reason", mark->reason);
    value_put_text(arena, record, "roll", mark->roll);
    if (mark->room_for.count)
        value_put_strings(arena, record, "roomFor", &mark->room_for);
    baseline_put(arena, record, &mark->baseline);
    struct value *patch = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, patch, CORDON_MARK, json_format(arena, record));
    return patch;
}

struct value *cordon_patch(struct arena *arena, const struct cordon_mark *mark)
{
    struct value *patch = cordon_mark_patch(arena, mark);
    patch_annotation(arena, patch, OWED_RECORD, NULL);
    value_put_bool(arena, value_ensure(arena, patch, "spec"), "unschedulable", true);
    return patch;
}

struct value *uncordon_patch(struct arena *arena)
{
    struct value *patch = owed_patch(arena, NULL);
    patch_annotation(arena, patch, CORDON_MARK, NULL);
    value_put_bool(arena, value_ensure(arena, patch, "spec"), "unschedulable", false);
    return patch;
}
