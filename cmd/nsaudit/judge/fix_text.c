#include "cmd/nsaudit/judge/fix_text.h"

#include "common/data/yaml_scalar.h"

/* A round mends all that it can see. Another is needed only where one repair uncovers a fault. */
enum {
    MOST_ROUNDS = 8
};

struct edits {
    VEC(struct source_edit);
};

struct round {
    struct arena *arena;
    struct rewrite *rewrite;
    struct map edits; /* `struct edits` by the address of their source */
    struct map taken; /* places that have an edit */
};

bool sources_parse(struct arena *arena, const struct sources *sources, struct documents *documents,
                   struct error *err)
{
    FOR_EACH (source, sources)
        if (!manifests_parse(arena, *source, UNREAD_FIELDS, documents, err))
            return false;
    return true;
}

static size_t count_uses(const struct value *value, const struct span *span)
{
    size_t uses = value->span && value->span->start == span->start && value->span->end == span->end;
    for (const struct value *child = value->first; child; child = child->next)
        uses += count_uses(child, span);
    return uses;
}

/* Keyed by where a change lands, each with the fields that want it there. */
static const char *place_of(struct arena *arena, const struct change *change)
{
    return text_format(arena, "%p %u %zu %s", (const void *)change->object->document->source,
                       change->site->span ? change->site->span->start : 0,
                       change->site->namespace.start, change->namespace);
}

static void note_wish(struct arena *arena, struct map *wishes, const struct change *change)
{
    const char *place = place_of(arena, change);
    if (!map_has(wishes, place))
        map_set(arena, wishes, place, NEW(arena, struct map));
    map_add_key(arena, map_get(wishes, place),
                text_format(arena, "%p %s", (void *)change->object, change->site->pointer));
}

/* Through an alias, one scalar can be the value of several fields, also of a List's other items. */
static bool changes_other_fields(const struct round *round, const struct map *wishes,
                                 const struct change *change)
{
    const struct document *own = change->object->document;
    if (!memchr(own->source->text + own->start, '&', own->end - own->start))
        return false;
    size_t uses = 0;
    FOR_EACH (object, &round->rewrite->inventory->objects) {
        const struct document *document = (*object)->document;
        if (document->source == own->source && document->start == own->start)
            uses += count_uses(document->object, change->site->span);
    }
    const struct map *fields = map_get(wishes, place_of(round->arena, change));
    return uses > fields->count;
}

static const char *text_obstacle(const struct round *round, const struct map *wishes,
                                 const struct change *change)
{
    const struct source *source = change->object->document->source;
    size_t offset;
    if (text_equal(source->name, round->rewrite->read_only))
        return "With --in-place, stdin is only read.";
    if (!site_find(change->site, source, &offset))
        return "The name is written with escapes or across lines, or its key has no colon.";
    if (changes_other_fields(round, wishes, change))
        return "A YAML alias shares the value with a field that must not change.";
    return NULL;
}

static struct source_edit edit_for(struct arena *arena, const struct change *change)
{
    const struct site *site = change->site;
    const struct source *source = change->object->document->source;
    struct source_edit edit = {.length = site->namespace.length, .text = change->namespace};
    site_find(site, source, &edit.start);
    if (site->span->style != STYLE_PLAIN || !site_is_whole(site))
        return edit;

    /* Unquoted, a namespace such as 123 or "no" would not be a string. JSON has only its null. */
    struct value read = {.type = VALUE_STRING};
    if (!yaml_resolve_plain(arena, edit.text, &read) || read.type != VALUE_STRING ||
        text_starts_with(source->text + site->span->start, "null"))
        edit.text = text_format(arena, "\"%s\"", edit.text);
    edit.length = site->span->end - edit.start;
    if (!edit.length)
        edit.text = text_format(arena, " %s", edit.text);
    return edit;
}

static void add_edit(struct round *round, const struct change *change)
{
    struct arena *arena = round->arena;
    struct source_edit edit = edit_for(arena, change);
    const char *key = address_key(arena, change->object->document->source);
    if (!map_add_key(arena, &round->taken, text_format(arena, "%s %zu", key, edit.start)))
        return;
    if (!map_has(&round->edits, key))
        map_set(arena, &round->edits, key, NEW(arena, struct edits));
    struct edits *edits = map_get(&round->edits, key);
    VEC_ADD(arena, edits, edit);
    VEC_ADD(arena, &round->rewrite->made, *change);
}

struct plan {
    struct problem *problem;
    struct changes changes;
    const char *refusal;
};

/* Moves go first and alone, since they change what the right namespace for a reference is. */
static void plan_round(struct round *round, bool moves)
{
    struct rewrite *rewrite = round->rewrite;
    struct map wishes = {0};
    struct {
        VEC(struct plan);
    } plans = {0};
    FOR_EACH (problem, &rewrite->problems) {
        if (problem_is_placement(problem) != moves || !rewrite->wants(rewrite->context, problem))
            continue;
        struct plan plan = {problem};
        plan.refusal = repair_plan(rewrite->inventory, problem, &plan.changes);
        for (size_t i = 0; !plan.refusal && i < plan.changes.count; i++)
            note_wish(round->arena, &wishes, &plan.changes.items[i]);
        VEC_ADD(round->arena, &plans, plan);
    }
    FOR_EACH (plan, &plans) {
        for (size_t i = 0; !plan->refusal && i < plan->changes.count; i++)
            plan->refusal = text_obstacle(round, &wishes, &plan->changes.items[i]);
        for (size_t i = 0; !plan->refusal && i < plan->changes.count; i++)
            add_edit(round, &plan->changes.items[i]);
        if (plan->refusal)
            problem_refuse(round->arena, plan->problem, plan->refusal);
    }
}

static int by_start(const void *a, const void *b)
{
    const struct source_edit *first = a, *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

static bool apply_round(struct round *round, struct error *err)
{
    FOR_EACH (source, &round->rewrite->sources) {
        struct edits *edits = map_get(&round->edits, address_key(round->arena, *source));
        if (!edits)
            continue;
        VEC_SORT(edits, by_start);
        *source = source_edited(round->arena, *source, edits->items, edits->count, err);
        if (!*source)
            return false;
    }
    return true;
}

bool rewrite_run(struct arena *arena, struct rewrite *rewrite, struct error *err)
{
    for (size_t count = 0; count < MOST_ROUNDS; count++) {
        struct documents documents = {0};
        if (!sources_parse(arena, &rewrite->sources, &documents, err))
            return count ? error_wrap(err, "the mended text would not be valid") : false;
        rewrite->inventory = inventory_of_documents(arena, &documents, rewrite->home);
        rewrite->problems = problems_find(rewrite->inventory);

        struct round round = {arena, rewrite};
        plan_round(&round, true);
        if (!round.edits.count)
            plan_round(&round, false);
        if (!round.edits.count)
            return true;
        if (!apply_round(&round, err))
            return false;
    }
    return error_set(err, "the repairs undo each other, so nothing was changed");
}

/* The same before and after an edit. */
static const char *identity_of(struct arena *arena, const struct problem *problem)
{
    const struct object *object = problem->object;
    return text_format(arena, "%s %s %s %s", object->document->source->name,
                       object_ref_format(arena, object->id), problem->site->pointer,
                       problem->reference ? text_or(problem->reference->name, "") : "");
}

void rewrite_rewind(struct arena *arena, struct rewrite *rewrite, const struct documents *original)
{
    struct map refused = {0};
    FOR_EACH (problem, &rewrite->problems)
        if (problem->refusal)
            map_set(arena, &refused, identity_of(arena, problem), problem);
    rewrite->inventory = inventory_of_documents(arena, original, rewrite->home);
    rewrite->problems = problems_find(rewrite->inventory);
    FOR_EACH (problem, &rewrite->problems) {
        const struct problem *left = map_get(&refused, identity_of(arena, problem));
        if (left)
            problem_refuse(arena, problem, left->refusal);
    }
}
