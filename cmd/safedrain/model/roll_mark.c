#include "cmd/safedrain/model/roll_mark.h"

#include "common/data/json.h"

static const char *const step_names[] = {
    [STEP_PENDING] = "pending",
    [STEP_RUNNING] = "running",
    [STEP_DISCONNECTED] = "disconnected",
    [STEP_RETURNING] = "returning",
    [STEP_DONE] = "done",
};

struct roll_mark roll_mark_from(struct arena *arena, const struct value *node)
{
    const struct value *record = record_parse(arena, object_annotation(node, ROLL_MARK));
    struct roll_mark mark = {
        .selector = value_text(record, "selector"),
        .names = value_text(record, "names"),
        .by = value_text(record, "by"),
        .has_command = value_is_true(record, "exec"),
        .started_at = value_time(record, "at"),
        .baseline = baseline_from(arena, value_get(record, "before")),
        .replaces = value_text(record, "replaces"),
    };
    for (enum roll_step step = STEP_PENDING; step <= STEP_DONE; step++) {
        if (text_equal(value_text(record, "step"), step_names[step])) {
            mark.step = step;
            mark.id = text_or(value_text(record, "id"), NULL);
        }
    }
    return mark;
}

const char *roll_mark_format(struct arena *arena, const struct roll_mark *mark)
{
    struct value *record = record_new(arena, mark->started_at);
    value_put_text(arena, record, "id", mark->id);
    value_put_text(arena, record, "selector", mark->selector);
    value_put_text(arena, record, "names", mark->names);
    value_put_text(arena, record, "by", mark->by);
    value_put_bool(arena, record, "exec", mark->has_command);
    value_put_text(arena, record, "step", step_names[mark->step]);
    value_put_text(arena, record, "replaces", mark->replaces);
    if (mark->baseline.at)
        baseline_put(arena, value_ensure(arena, record, "before"), &mark->baseline);
    return json_format(arena, record);
}

struct heartbeat heartbeat_from(struct arena *arena, const struct value *node)
{
    const struct value *record = record_parse(arena, object_annotation(node, ROLL_HEARTBEAT));
    return (struct heartbeat){
        .roll = text_or(value_text(record, "roll"), NULL),
        .holder = text_or(value_text(record, "holder"), NULL),
        .by = value_text(record, "by"),
        .at = value_time(record, "at"),
        .working = value_strings(arena, record, "working"),
    };
}

const char *heartbeat_format(struct arena *arena, const struct heartbeat *heartbeat)
{
    struct value *record = record_new(arena, heartbeat->at);
    value_put_text(arena, record, "roll", heartbeat->roll);
    value_put_text(arena, record, "holder", heartbeat->holder);
    value_put_text(arena, record, "by", heartbeat->by);
    value_put_strings(arena, record, "working", &heartbeat->working);
    return json_format(arena, record);
}

bool heartbeat_is_alive(const struct heartbeat *heartbeat, millis wall)
{
    return heartbeat->holder && wall - heartbeat->at < HEARTBEAT_LIFE;
}
