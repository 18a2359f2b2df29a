#include "cmd/crdwait/judge/apply/crd_losses.h"

#include "cmd/crdwait/model/codes.h"
#include "common/base/allowance.h"
#include "common/base/escape.h"
#include "common/model/pruning.h"

enum {
    FIELDS_SHOWN = 5,
    OBJECTS_SHOWN = 3
};

static bool has_applied_conversion(const struct value *live, const char *manager)
{
    FOR_EACH_ITEM (entry, value_at(live, "metadata.managedFields")) {
        bool is_ours = text_equal(value_text(entry, "manager"), manager) &&
                       text_equal(value_text(entry, "operation"), "Apply");
        if (is_ours && value_at(entry, "fieldsV1.f:spec.f:conversion.f:strategy"))
            return true;
    }
    return false;
}

/* An apply removes what the same manager has set before, and keeps what others have set. */
void crd_losses_compare(struct crd_losses *losses, const struct value *live, const char *manager)
{
    struct arena *arena = losses->arena;
    struct value *wanted = losses->step->document->object;
    if (!value_at(wanted, "spec.conversion") && has_applied_conversion(live, manager)) {
        wanted = value_copy(arena, wanted);
        struct value *conversion = value_ensure(arena, value_get(wanted, "spec"), "conversion");
        value_put_text(arena, conversion, "strategy", "None");
    }
    losses->change = crd_change_of(arena, live, wanted);
}

void crd_losses_add(struct crd_losses *losses, const struct pruning_check *check,
                    const struct value *object)
{
    losses->objects_seen++;
    if (!check)
        return;
    struct arena *scratch = arena_new();
    const char *name = object_key(scratch, value_text(object, "metadata.namespace"),
                                  value_text(object, "metadata.name"));
    struct strings lost = pruned_by_check(scratch, check, object);
    FOR_EACH (path, &lost) {
        const char *field = path_without_indexes(scratch, *path);
        struct map *objects = MAP_ENSURE(losses->arena, &losses->fields, field, struct map);
        map_add_key(losses->arena, objects, name);
    }
    arena_free(scratch);
}

static const char *describe_field(struct arena *arena, const struct map_entry *field)
{
    const struct map *objects = field->value;
    struct strings names = {0};
    FOR_EACH (entry, objects)
        VEC_ADD(arena, &names, entry->key);
    return text_format(arena, "%s is set in %s: %s", field->key,
                       text_count(arena, names.count, "object"),
                       strings_summary(arena, &names, OBJECTS_SHOWN));
}

static void report_hidden(struct arena *arena, const struct crd_losses *losses,
                          const struct apply_flags *flags, struct findings *findings)
{
    struct finding *finding = step_finding(
        arena, findings, &CRD_HIDES_FIELDS, losses->step,
        "Its new schema lacks fields that stored objects have. They would be hidden at once, and "
        "lost when each object is next written.");
    const struct map *fields = &losses->fields;
    for (size_t i = 0; i < MIN(fields->count, FIELDS_SHOWN); i++)
        VEC_ADD(arena, &finding->details, describe_field(arena, &fields->items[i]));
    if (fields->count > FIELDS_SHOWN)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "and %zu more fields", fields->count - FIELDS_SHOWN));
    finding->advice = "Check that the file is not the older one. Keep the fields in the schema, or "
                      "move their data first.";
    if (flags->command)
        finding->accept = (struct acceptance){
            .damage = "those fields are lost",
            .command = text_format(arena, "%s %s", flags->command,
                                   allow_flag(arena, finding->type, finding->object)),
        };
}

static void report_dropped_version(struct arena *arena, const struct crd_losses *losses,
                                   struct findings *findings)
{
    struct finding *finding = step_finding(
        arena, findings, &STORED_VERSION_DROPPED, losses->step,
        "It drops %s, in which objects may still be stored, so the server would refuse it.",
        strings_join(arena, &losses->change.dropped_stored, ", "));
    if (strings_contain(&losses->change.dropped, losses->change.before.storage_version)) {
        finding->advice = "First apply a CRD that has both versions and stores the new one, and "
                          "then run 'kubectl crdorphans migrate'.";
        return;
    }
    finding->advice = "Store the objects in a version that stays, first.";
    finding->command =
        shell_command(arena, "kubectl crdorphans migrate %s", losses->step->ref.name);
}

void check_crd_losses(struct arena *arena, const struct crd_losses *losses,
                      const struct apply_flags *flags, struct findings *findings)
{
    if (losses->change.dropped_stored.count)
        report_dropped_version(arena, losses, findings);
    if (losses->fields.count)
        report_hidden(arena, losses, flags, findings);
    if (losses->problem) {
        struct finding *finding =
            step_finding(arena, findings, &CRD_CHANGE_UNCHECKED, losses->step,
                         "Whether it would hide stored fields is unknown: %s.", losses->problem);
        finding->advice = text_format(arena, "Put that right, or pass %s to accept this.",
                                      allow_flag(arena, finding->type, finding->object));
    } else if (losses->change.unreadable.count && losses->objects_seen) {
        /* This is how a new version usually arrives, and no read can show more beforehand. */
        struct finding *finding =
            step_finding(arena, findings, &CRD_CHANGE_UNCHECKED, losses->step,
                         "Its objects cannot be read in %s yet, so whether they keep all their "
                         "fields is unknown.",
                         strings_join(arena, &losses->change.unreadable, ", "));
        finding->severity = SEVERITY_WARNING;
    }
}
