#include "cmd/safedrain/judge/owed.h"

#include "common/data/json.h"

/* What tells one cordon from the next. Our own removes the record, and so needs no time. */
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

/* The taint is the better witness: a manager's time also moves when it changes something else. */
static bool is_same_cordon(const struct value *then, const struct value *now)
{
    if (value_get(then, "taintedAt") && value_get(now, "taintedAt"))
        return agree_on(then, now, "taintedAt");
    return agree_on(then, now, "manager") && agree_on(then, now, "managedAt");
}

static bool read_debt(struct arena *arena, const struct value *item, struct debts *debts)
{
    const char *api_version = text_or(value_text(item, "apiVersion"), "");
    struct debt debt = {
        .owner = {api_version, api_version_group(arena, api_version), value_text(item, "kind"),
                  value_text(item, "name"), value_text(item, "uid"), true},
        .namespace = value_text(item, "namespace"),
        .family = value_text(item, "family"),
        .available = value_int(item, "available", 0),
        .pods = value_strings(arena, item, "pods"),
        .is_inherited = true,
    };
    if (text_is_empty(debt.owner.kind) || text_is_empty(debt.family) || debt.available < 1 ||
        text_is_empty(debt.namespace) || text_is_empty(debt.owner.name) ||
        !object_path(arena, &PODS, debt.namespace, debt.owner.name, NULL))
        return false;
    VEC_ADD(arena, debts, debt);
    return true;
}

bool debts_read(struct arena *arena, const struct value *node, struct debts *debts)
{
    const char *text = object_annotation(node, OWED_RECORD);
    if (!text || !value_is_true(node, "spec.unschedulable"))
        return true;
    const struct value *record = record_parse(arena, text);
    if (!value_get(record, "cordon") || !value_is(value_get(record, "workloads"), VALUE_ARRAY))
        return false;
    if (!is_same_cordon(value_get(record, "cordon"), describe_cordon(arena, node)))
        return true;
    FOR_EACH_ITEM (item, value_get(record, "workloads"))
        if (!read_debt(arena, item, debts))
            return false;
    return true;
}

const char *debts_format(struct arena *arena, const struct debts *debts, const struct value *node,
                         millis wall)
{
    struct value *record = record_new(arena, wall);
    value_put_copy(arena, record, "cordon", describe_cordon(arena, node));
    struct value *list = value_put(arena, record, "workloads", VALUE_ARRAY);
    FOR_EACH (debt, debts) {
        struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
        value_put_text(arena, item, "apiVersion", debt->owner.api_version);
        value_put_text(arena, item, "kind", debt->owner.kind);
        value_put_text(arena, item, "namespace", debt->namespace);
        value_put_text(arena, item, "name", debt->owner.name);
        value_put_text(arena, item, "uid", debt->owner.uid);
        value_put_text(arena, item, "family", debt->family);
        value_put_int(arena, item, "available", debt->available);
        value_put_strings(arena, item, "pods", &debt->pods);
    }
    return json_format(arena, record);
}

void debts_inherit(struct debts *debts, const struct plan *plan)
{
    struct debts kept = {0};
    FOR_EACH (debt, debts) {
        struct strings taken = {0};
        FOR_EACH (uid, &debt->pods) {
            const struct move *move = map_get(&plan->by_uid, *uid);
            bool blocks_successor = move && move->fate == FATE_SKIP && move->family->stateful;
            if (!move || (move->resident.pod->deleted_at && !blocks_successor))
                VEC_ADD(plan->arena, &taken, *uid);
            else if (move->fate == FATE_REMOVE || blocks_successor)
                debt->available--;
        }
        debt->pods = taken;
        if (taken.count && debt->available > 0)
            VEC_ADD(plan->arena, &kept, *debt);
    }
    *debts = kept;
}

/* Pods that were down before, or that go without a replacement, are not owed. */
static int64_t available_afterwards(const struct plan *plan, const struct family *family)
{
    int64_t count = 0;
    FOR_EACH (pod, &family->members) {
        const struct move *move = map_get(&plan->by_uid, (*pod)->uid);
        count += (*pod)->ready && !(*pod)->deleted_at && (!move || move->fate == FATE_STAY);
    }
    FOR_EACH (move, &family->moves)
        count += move_is_awaited(*move);
    return MIN(count, family->desired);
}

static struct debt *debt_to(struct arena *arena, struct debts *debts, const struct family *family)
{
    struct debt *found = NULL;
    FOR_EACH (debt, debts)
        if (text_equal(debt->family, family->key))
            found = debt;
    if (!found) {
        VEC_ADD(arena, debts,
                (struct debt){.namespace = family->ref.namespace, .family = family->key});
        found = &debts->items[debts->count - 1];
    }
    found->owner = *family->owner.ref;
    return found;
}

bool debts_incur(struct debts *debts, const struct plan *plan, const char *node)
{
    bool owes = false;
    FOR_EACH (each, &plan->moves) {
        const struct move *move = *each;
        const struct family *family = move->family;
        if (!move_is_awaited(move) || !family->owner.ref || family->desired < 1 ||
            !text_equal(move->resident.pod->node, node))
            continue;
        struct debt *debt = debt_to(plan->arena, debts, family);
        int64_t available = available_afterwards(plan, family);
        debt->available = MAX(debt->available, available);
        strings_add_once(plan->arena, &debt->pods, move->resident.pod->uid);
        owes = true;
    }
    return owes;
}
