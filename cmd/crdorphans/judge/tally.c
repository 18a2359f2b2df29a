/* Counts objects by kind, for the summaries of a cascade. */
#include "cmd/crdorphans/judge/cascade.h"
#include "common/base/buf.h"
#include "common/data/quantity.h"

#include <ctype.h>

struct kind_tally {
    const struct kind *kind;
    size_t count;
};

void tally_add(struct arena *arena, struct tally *tally, const struct object *object)
{
    struct kind_tally *row = map_get(&tally->by_kind, object->kind->resource.kind);
    if (!row) {
        row = NEW(arena, struct kind_tally);
        row->kind = object->kind;
        map_set(arena, &tally->by_kind, object->kind->resource.kind, row);
    }
    row->count++;
    tally->count++;
    if (object->volume)
        tally->size = quantity_add(tally->size, object->volume->size);
}

struct tally cascade_tally(struct arena *arena, const struct cascade *cascade, enum fate fate)
{
    struct tally tally = {0};
    FOR_EACH (entry, &cascade->by_uid) {
        const struct cascade_node *node = entry->value;
        if (node->fate == fate)
            tally_add(arena, &tally, node->object);
    }
    return tally;
}

const char *kind_count(struct arena *arena, const struct kind *kind, size_t count)
{
    const char *name = kind->resource.kind;
    if (count == 1)
        return text_format(arena, "1 %s", name);
    /* The plural, with the capitals of the kind. */
    char *plural = text_copy(arena, kind->resource.plural);
    for (size_t i = 0; plural[i] && tolower((unsigned char)name[i]) == plural[i]; i++)
        plural[i] = name[i];
    return text_format(arena, "%zu %s", count, plural);
}

const char *tally_format(struct arena *arena, const struct tally *tally)
{
    struct buf text = buf_new(arena);
    FOR_EACH (entry, &tally->by_kind) {
        const struct kind_tally *row = entry->value;
        buf_separate(&text, ", ");
        buf_add(&text, kind_count(arena, row->kind, row->count));
        if (tally->size && text_equal(entry->key, VOLUMES.kind))
            buf_format(&text, " (%s)", quantity_format_bytes(arena, tally->size));
    }
    return buf_text(&text);
}

void stake_add(struct stake *stake, const struct cascade_node *node)
{
    const struct object *object = node->object;
    if (node->fate < FATE_AT_RISK)
        return;
    if (object->volume) {
        stake->volumes++;
        stake->size = quantity_add(stake->size, object->volume->size);
    } else if (object->volume_name) {
        stake->claims++;
    } else if (object->kind->crd) {
        stake->resources++;
    }
}

struct stake cascade_stake(const struct cascade *cascade)
{
    struct stake stake = {0};
    FOR_EACH (entry, &cascade->by_uid)
        stake_add(&stake, entry->value);
    return stake;
}

bool stake_is_empty(struct stake stake)
{
    return !stake.volumes && !stake.claims && !stake.resources;
}

int stake_compare(struct stake a, struct stake b)
{
    if (a.size != b.size)
        return a.size > b.size ? 1 : -1;
    if (a.claims != b.claims)
        return a.claims > b.claims ? 1 : -1;
    if (a.resources != b.resources)
        return a.resources > b.resources ? 1 : -1;
    return 0;
}

const char *stake_format(struct arena *arena, struct stake stake)
{
    if (stake.size)
        return quantity_format_bytes(arena, stake.size);
    if (stake.volumes)
        return text_count(arena, stake.volumes, "volume");
    if (stake.claims)
        return text_count(arena, stake.claims, "claim");
    return text_count(arena, stake.resources, "custom resource");
}
