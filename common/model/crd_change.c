#include "common/model/crd_change.h"

#include "common/base/buf.h"
#include "common/base/map.h"
#include "common/model/pruning.h"
#include "common/model/validation.h"

enum {
    FIELDS_SHOWN = 3
};

struct comparison {
    struct arena *arena;
    const struct value *live, *wanted;
    struct crd_change *change;
    struct map seen; /* of the lines of at_risk and tightened */
};

static void add_new(struct comparison *comparison, struct strings *list, struct strings more)
{
    FOR_EACH (line, &more)
        if (map_add_key(comparison->arena, &comparison->seen, *line))
            VEC_ADD(comparison->arena, list, *line);
}

static void compare_versions(struct arena *arena, struct crd_change *change)
{
    FOR_EACH (version, &change->after.served_versions)
        if (!crd_serves(&change->before, *version))
            VEC_ADD(arena, &change->added, *version);
    FOR_EACH (version, &change->before.served_versions)
        if (!crd_serves(&change->after, *version))
            VEC_ADD(arena, &change->unserved, *version);
    FOR_EACH (version, &change->before.versions)
        if (!crd_has_version(&change->after, version->name))
            VEC_ADD(arena, &change->dropped, version->name);
    FOR_EACH (version, &change->before.stored_versions)
        if (!crd_has_version(&change->after, *version))
            VEC_ADD(arena, &change->dropped_stored, *version);
}

/* Without a webhook, any served version shows an object, as far as its own schema allows. */
static const char *version_to_read(const struct crd *crd, const char *held_in)
{
    if (crd_serves(crd, held_in))
        return held_in;
    if (crd->converts || !crd->served_versions.count)
        return NULL;
    return crd->resource.version;
}

/* Plans to try the fields that `held_in` holds today on the new schema of `pruned_by`. */
static void add_check(struct comparison *comparison, const char *held_in, const char *pruned_by)
{
    struct arena *arena = comparison->arena;
    struct crd_change *change = comparison->change;
    const struct value *old_schema = crd_schema(comparison->live, held_in);
    struct pruning_check check = {
        .read_at = version_to_read(&change->before, held_in),
        .pruned_by = pruned_by,
        .schema = crd_schema(comparison->wanted, pruned_by),
    };
    if (!check.schema)
        return;
    struct strings at_risk = pruned_between(arena, old_schema, check.schema);
    if (!at_risk.count)
        return;
    add_new(comparison, &change->at_risk, at_risk);

    bool is_seen_whole = check.read_at != NULL;
    if (check.read_at && !text_equal(check.read_at, held_in)) {
        const struct value *window = crd_schema(comparison->live, check.read_at);
        is_seen_whole = !pruned_between(arena, old_schema, window).count;
        check.old_schema = old_schema;
    }
    if (!is_seen_whole)
        strings_add_once(arena, &change->unreadable, held_in);
    if (check.read_at)
        VEC_ADD(arena, &change->checks, check);
}

/* Each object goes into the new storage version when it is next written. */
static void check_new_storage(struct comparison *comparison)
{
    struct crd_change *change = comparison->change;
    const struct crd *before = &change->before;
    const char *storage = change->after.storage_version;
    bool moves = !text_equal(storage, before->storage_version);
    bool loses_webhook = before->converts && !change->after.converts;
    if (!storage || (!moves && !loses_webhook))
        return;
    if (!change->after.converts) {
        FOR_EACH (version, &before->stored_versions)
            if (!text_equal(*version, storage))
                add_check(comparison, *version, storage);
    } else if (!before->converts || !crd_serves(before, storage)) {
        strings_add_once(comparison->arena, &change->unreadable, storage);
    } else if (!strings_contain(&before->stored_versions, storage)) {
        add_check(comparison, storage, storage);
    }
}

/* A version that is new is compared with the one that the objects are written in today. */
static void compare_rules(struct comparison *comparison, const char *version)
{
    struct crd_change *change = comparison->change;
    const struct value *old = crd_schema(comparison->live, version);
    bool takes_over = text_equal(version, change->after.storage_version) &&
                      !text_equal(version, change->before.storage_version);
    if (takes_over && !change->after.converts)
        old = crd_schema(comparison->live, change->before.storage_version);
    if (old)
        add_new(comparison, &change->tightened,
                tightened_rules(comparison->arena, old, crd_schema(comparison->wanted, version)));
}

struct crd_change crd_change_of(struct arena *arena, const struct value *live,
                                const struct value *wanted)
{
    struct crd_change change = {.before = crd_from(arena, live), .after = crd_from(arena, wanted)};
    if (!value_at(wanted, "spec.conversion"))
        change.after.converts = change.before.converts;
    compare_versions(arena, &change);

    struct comparison comparison = {
        .arena = arena, .live = live, .wanted = wanted, .change = &change};
    FOR_EACH (version, &change.after.served_versions)
        compare_rules(&comparison, *version);
    bool never_prunes = value_is_true(live, "spec.preserveUnknownFields") &&
                        !value_at(wanted, "spec.preserveUnknownFields");
    if (never_prunes)
        return change;
    FOR_EACH (version, &change.before.stored_versions)
        add_check(&comparison, *version, *version);
    check_new_storage(&comparison);
    return change;
}

struct strings pruned_by_check(struct arena *arena, const struct pruning_check *check,
                               const struct value *object)
{
    /* An object that shows a field which a version drops today is not stored in that version. */
    if (check->old_schema && pruned_fields(arena, check->old_schema, object).count)
        return (struct strings){0};
    return pruned_fields(arena, check->schema, object);
}

enum crd_harm crd_change_harm(const struct crd_change *change)
{
    if (change->dropped_stored.count)
        return HARM_DROPS_STORED_VERSION;
    if (change->at_risk.count)
        return HARM_MAY_PRUNE;
    if (change->unserved.count || change->dropped.count)
        return HARM_STOPS_SERVING;
    return change->tightened.count ? HARM_TIGHTENS : HARM_NONE;
}

static void add_clause(struct buf *summary, const char *words, const struct strings *list)
{
    if (!list->count)
        return;
    buf_separate(summary, ", ");
    buf_format(summary, "%s %s", words, strings_summary(summary->arena, list, FIELDS_SHOWN));
}

const char *crd_change_summary(struct arena *arena, const struct crd_change *change)
{
    struct strings unserved = {0};
    struct strings removed = {0};
    FOR_EACH (version, &change->unserved)
        if (!strings_contain(&change->dropped_stored, *version))
            VEC_ADD(arena, &unserved, *version);
    FOR_EACH (version, &change->dropped)
        if (!strings_contain(&change->dropped_stored, *version) &&
            !strings_contain(&unserved, *version))
            VEC_ADD(arena, &removed, *version);

    struct buf summary = buf_new(arena);
    add_clause(&summary, "drops the stored version", &change->dropped_stored);
    add_clause(&summary, "drops", &change->at_risk);
    add_clause(&summary, "stops serving", &unserved);
    add_clause(&summary, "removes", &removed);
    if (change->tightened.count) {
        buf_separate(&summary, ", ");
        buf_format(&summary, "tightens %s", text_count(arena, change->tightened.count, "rule"));
    }
    add_clause(&summary, "adds", &change->added);
    if (!text_equal(change->before.storage_version, change->after.storage_version)) {
        buf_separate(&summary, ", ");
        buf_format(&summary, "stores as %s", text_or(change->after.storage_version, "no version"));
    }
    return buf_text(&summary);
}
