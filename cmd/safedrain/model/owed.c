#include "cmd/safedrain/model/owed.h"

#include "common/data/json.h"

/* What tells one cordon from the next. Our own cordon removes the record, and so needs no time. */
static struct value *describe_cordon(struct arena *arena, const struct value *node)
{
    struct value *cordon = value_new(arena, VALUE_OBJECT);
    if (!node || cordon_state_of(node) == CORDON_OURS) {
        value_put_text(arena, cordon, "manager", FIELD_MANAGER);
        return cordon;
    }
    FOR_EACH_ITEM (entry, value_at(node, "metadata.managedFields")) {
        if (value_at(entry, "fieldsV1.f:spec.f:unschedulable")) {
            value_put_text(arena, cordon, "manager", value_text(entry, "manager"));
            value_put_text(arena, cordon, "managedAt", value_text(entry, "time"));
        }
    }
    const struct value *taint = value_find(value_at(node, "spec.taints"), "key", CORDON_TAINT);
    value_put_text(arena, cordon, "taintedAt", value_text(taint, "timeAdded"));
    return cordon;
}

static bool agree_on(const struct value *then, const struct value *now, const char *key)
{
    return text_equal(text_or(value_text(then, key), ""), text_or(value_text(now, key), ""));
}

/* The taint's time is preferred, since a manager's time also moves when it changes other fields. */
static bool is_same_cordon(const struct value *then, const struct value *now)
{
    if (value_get(then, "taintedAt") && value_get(now, "taintedAt"))
        return agree_on(then, now, "taintedAt");
    return agree_on(then, now, "manager") && agree_on(then, now, "managedAt");
}

static struct owed owed_from(struct arena *arena, const struct value *item)
{
    const char *api_version = text_or(value_text(item, "apiVersion"), "");
    struct owner_ref owner = {
        .api_version = api_version,
        .group = api_version_group(arena, api_version),
        .kind = value_text(item, "kind"),
        .name = value_text(item, "name"),
        .uid = value_text(item, "uid"),
        .controls = true,
    };
    return (struct owed){
        .owner = owner,
        .namespace = value_text(item, "namespace"),
        .workload_key = value_text(item, "family"),
        .available = value_int(item, "available", 0),
        .pods = value_strings(arena, item, "pods"),
        .is_inherited = true,
    };
}

static bool is_valid(struct arena *arena, const struct owed *owed)
{
    if (text_is_empty(owed->owner.kind) || text_is_empty(owed->workload_key))
        return false;
    if (text_is_empty(owed->namespace) || text_is_empty(owed->owner.name))
        return false;
    /* The names go into a URL. */
    if (!object_path(arena, &PODS, owed->namespace, owed->owner.name, NULL))
        return false;
    return owed->available >= 1;
}

static bool add_workloads(struct arena *arena, const struct value *record, struct owed_list *list)
{
    FOR_EACH_ITEM (item, value_get(record, "workloads")) {
        struct owed owed = owed_from(arena, item);
        if (!is_valid(arena, &owed))
            return false;
        VEC_ADD(arena, list, owed);
    }
    return true;
}

bool owed_parse(struct arena *arena, const struct value *node, struct owed_list *list)
{
    const char *text = object_annotation(node, OWED_RECORD);
    if (!text || !value_is_true(node, "spec.unschedulable"))
        return true;
    const struct value *record = record_parse(arena, text);
    if (!value_get(record, "cordon") || !value_is(value_get(record, "workloads"), VALUE_ARRAY))
        return false;
    if (!is_same_cordon(value_get(record, "cordon"), describe_cordon(arena, node)))
        return true;
    return add_workloads(arena, record, list);
}

struct owed_list owed_by_other(struct arena *arena, const struct value *node)
{
    struct owed_list list = {0};
    const char *text = object_annotation(node, OWED_RECORD);
    if (text && value_is_true(node, "spec.unschedulable"))
        add_workloads(arena, record_parse(arena, text), &list);
    return list;
}

bool replacement_is_to_come(const struct pod *pod, bool is_stateful)
{
    if (pod->finished || pod->surge)
        return false;
    return !pod->deleted_at || is_stateful;
}

const char *owed_format(struct arena *arena, const struct owed_list *list, const struct value *node,
                        millis wall)
{
    struct value *record = record_new(arena, wall);
    value_put_copy(arena, record, "cordon", describe_cordon(arena, node));
    struct value *workloads = value_put(arena, record, "workloads", VALUE_ARRAY);
    FOR_EACH (owed, list) {
        struct value *item = value_put(arena, workloads, NULL, VALUE_OBJECT);
        value_put_text(arena, item, "apiVersion", owed->owner.api_version);
        value_put_text(arena, item, "kind", owed->owner.kind);
        value_put_text(arena, item, "namespace", owed->namespace);
        value_put_text(arena, item, "name", owed->owner.name);
        value_put_text(arena, item, "uid", owed->owner.uid);
        value_put_text(arena, item, "family", owed->workload_key);
        value_put_int(arena, item, "available", owed->available);
        value_put_strings(arena, item, "pods", &owed->pods);
    }
    return json_format(arena, record);
}
