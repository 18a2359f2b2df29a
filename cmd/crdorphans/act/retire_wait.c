/* Waiting for resources, CRDs or a namespace to go. */
#include "cmd/crdorphans/act/retire.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/signals.h"
#include "common/cli/progress.h"
#include "common/kube/watch_cache.h"

/* After this long, the next round looks for whatever the alarm does not watch. */
#define SHORTEST_WAIT (5 * SECOND)

enum {
    WAITS_PER_READ = 5,
    OBJECTS_NAMED = 10
};

static void *keep_uid(struct arena *arena, const struct value *object, void *unused)
{
    (void)unused;
    return text_copy(arena, text_or(value_text(object, "metadata.uid"), ""));
}

/* A watch_cache by kind. */
static struct map watch_kinds(const struct retire_run *retire, const struct retire_steps *steps)
{
    struct arena *arena = retire->round->arena;
    struct map caches = {0};
    FOR_EACH (step, steps) {
        const struct resource *type = &step->object->kind->resource;
        const char *name = resource_name(arena, type);
        struct query query = {
            .resource = type, .namespace = retire->retirement->namespace, .metadata_only = true};
        if (!map_has(&caches, name))
            map_set(arena, &caches, name,
                    watch_cache_start(retire->client, &query, keep_uid, NULL));
    }
    return caches;
}

static bool is_gone(struct arena *arena, const struct map *caches, const struct object *object)
{
    const struct watch_cache *cache =
        map_get(caches, resource_name(arena, &object->kind->resource));
    /* A CRD that was terminating takes its type along, which only the next round can tell. */
    if (cache->status == 404)
        return true;
    return cache->loaded &&
           !text_equal(watch_cache_get(cache, object->namespace, object->name), object->uid);
}

static const char *holder_of(struct arena *arena, const struct object *object)
{
    const char *name = object_ref_format(arena, object_ref(arena, object));
    if (!object->finalizers.count)
        return name;
    return text_format(arena, "%s (%s)", name, strings_join(arena, &object->finalizers, ", "));
}

/* Each round starts a new display, and a log needs a line only for news, or each minute. */
static void say_what_is_awaited(const struct retire_run *retire, const struct retire_steps *steps,
                                struct patience *patience)
{
    struct arena *arena = retire->round->arena;
    const char *text = holder_of(arena, steps->items[0].object);
    if (steps->count > 1)
        text = text_format(arena, "%s and %zu more", text, steps->count - 1);
    bool is_news = !text_equal(text, patience->said) || clock_now() - patience->said_at >= MINUTE;
    if (!is_news && !progress_is_live())
        return;
    progress_set("Waiting", PROGRESS_WAITING, "%s", text);
    patience->said = text_copy(retire->run->arena, text);
    patience->said_at = clock_now();
}

static void add_timed_out(const struct retire_run *retire, const struct retire_steps *steps)
{
    struct round *round = retire->round;
    struct arena *arena = round->arena;
    if (object_is(steps->items[0].object, &NAMESPACES)) {
        add_namespace_held(round, "Its custom resources are gone, but this namespace is still "
                                  "terminating.");
        return;
    }
    struct finding *finding = finding_add(
        arena, &round->findings, &RETIRE_STOPPED, (struct object_ref){0},
        "After %s, the deletion of %s has not finished.", duration_format(arena, retire->timeout),
        text_count(arena, steps->count, "object"));
    for (size_t i = 0; i < steps->count && i < OBJECTS_NAMED; i++)
        VEC_ADD(arena, &finding->details, holder_of(arena, steps->items[i].object));
    finding->advice = "See the log of whatever answers those finalizers, or raise --timeout.";
}

static millis deadline_of(const struct retire_run *retire, const struct retire_steps *steps,
                          struct patience *patience)
{
    if (!patience->since || steps->count < patience->remaining)
        patience->since = clock_now();
    patience->remaining = steps->count;
    bool is_hopeless =
        object_is(steps->items[0].object, &NAMESPACES) && namespace_has_other_holder(retire->round);
    return patience->since + (is_hopeless ? MIN(SHORTEST_WAIT, retire->timeout) : retire->timeout);
}

bool retire_await(const struct retire_run *retire, const struct retire_steps *steps,
                  struct patience *patience)
{
    millis deadline = deadline_of(retire, steps, patience);
    if (clock_now() >= deadline) {
        add_timed_out(retire, steps);
        return false;
    }
    say_what_is_awaited(retire, steps, patience);
    millis length = MAX(SHORTEST_WAIT, WAITS_PER_READ * retire->round->read_for);
    millis until = MIN(deadline, clock_now() + length);
    struct map caches = watch_kinds(retire, steps);
    struct arena *scratch = arena_new();
    size_t gone = 0;
    while (gone < steps->count && clock_now() < until && !signal_received()) {
        if (retire->alarm.has_rung || retire->alarm.saw_adoption)
            break;
        arena_reset(scratch);
        if (is_gone(scratch, &caches, steps->items[gone].object))
            gone++;
        else
            loop_step(until);
    }
    arena_free(scratch);
    FOR_EACH (entry, &caches)
        watch_cache_free(entry->value);
    progress_remove("Waiting");
    return true;
}
