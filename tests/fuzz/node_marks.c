/* Whatever safedrain can read from a node's annotations, it writes back with the same meaning. */
#include "cmd/safedrain/model/roll_mark.h"
#include "common/model/patch.h"
#include "tests/fuzz/fuzz.h"

static const struct value *node_with(struct arena *arena, const char *key, const char *text)
{
    struct value *node = value_new(arena, VALUE_OBJECT);
    patch_annotation(arena, node, key, text);
    value_put_bool(arena, value_ensure(arena, node, "spec"), "unschedulable", true);
    return node;
}

static bool is_same(const char *one, const char *other)
{
    return text_equal(text_or(one, ""), text_or(other, ""));
}

static void check_cordon_mark(struct arena *arena, const char *text)
{
    struct cordon_mark mark = cordon_mark_from(arena, node_with(arena, CORDON_MARK, text));
    struct cordon_mark again = cordon_mark_from(arena, cordon_patch(arena, &mark));
    assert(is_same(mark.reason, again.reason));
    assert(is_same(mark.roll, again.roll));
    assert(mark.room_for.count == again.room_for.count);
    assert(mark.baseline.unready.count == again.baseline.unready.count);
    cordon_mark_describe(arena, &mark, DAY);
}

static void check_roll_mark(struct arena *arena, const char *text)
{
    struct roll_mark mark = roll_mark_from(arena, node_with(arena, ROLL_MARK, text));
    const char *written = roll_mark_format(arena, &mark);
    struct roll_mark again = roll_mark_from(arena, node_with(arena, ROLL_MARK, written));
    assert(is_same(mark.id, again.id));
    assert(is_same(mark.selector, again.selector));
    assert(mark.step == again.step);
    assert(mark.has_command == again.has_command);
}

static void check_heartbeat(struct arena *arena, const char *text)
{
    struct heartbeat beat = heartbeat_from(arena, node_with(arena, ROLL_HEARTBEAT, text));
    const char *written = heartbeat_format(arena, &beat);
    struct heartbeat again = heartbeat_from(arena, node_with(arena, ROLL_HEARTBEAT, written));
    assert(is_same(beat.holder, again.holder));
    assert(beat.working.count == again.working.count);
    assert(!heartbeat_is_alive(&beat, beat.at + HEARTBEAT_LIFE));
}

FUZZ(arena, text, length)
{
    /* The API server sends only valid UTF-8. */
    struct error err;
    const struct source *source = source_decode(arena, "fuzz", text, length, &err);
    if (!source)
        return;
    check_cordon_mark(arena, source->text);
    check_roll_mark(arena, source->text);
    check_heartbeat(arena, source->text);
}
