#include "cmd/crdorphans/report/upgrade.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/report/report.h"

enum {
    NAMES_SHOWN = 3
};

static const char *summary_of(struct arena *arena, const struct crd_upgrade *crd)
{
    if (!crd->live)
        return "is new";
    return text_or(crd_change_summary(arena, &crd->change), "drops no field and no version");
}

static void put_change(struct arena *arena, struct value *list, const struct crd_upgrade *crd)
{
    struct value *item = value_put(arena, list, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "name", crd->name);
    value_put_text(arena, item, "summary", summary_of(arena, crd));
    value_put_int(arena, item, "resources", (int64_t)crd->resources);
    value_put_int(arena, item, "losingFields", (int64_t)crd->pruned.objects.count);
    value_put_bool(arena, item, "proved", crd->was_tried);
}

static void print_change(struct report *report, const struct crd_upgrade *crd)
{
    struct arena *arena = report->arena;
    const char *subject = crd->name;
    if (crd->live)
        subject =
            text_format(arena, "%s (%s)", subject, text_count(arena, crd->resources, "resource"));
    const char *line = text_format(arena, "%s: %s", subject, summary_of(arena, crd));
    print_part(report->stream, PLAIN, "  ");
    print_wrapped(report->stream, PLAIN, strlen("  "), terminal_columns(report->stream), line);
}

void print_crd_changes(struct report *report, const struct upgrade *upgrade)
{
    struct value *list = value_put(report->arena, report->fields, "crdChanges", VALUE_ARRAY);
    FOR_EACH (crd, &upgrade->crds)
        put_change(report->arena, list, *crd);
    if (!report_is_text(report) || report->flags->quiet || !upgrade->crds.count)
        return;
    report_say(report, BOLD, "CRDs that change:");
    FOR_EACH (crd, &upgrade->crds)
        print_change(report, *crd);
    print_end(report->stream);
}

static const char *action_of(const struct upgrade *upgrade)
{
    return upgrade->is_rollback ? "rollback" : "upgrade";
}

static const char *lost_fields(struct arena *arena, const struct upgrade *upgrade)
{
    struct strings fields = {0};
    size_t resources = 0;
    FOR_EACH (crd, &upgrade->crds) {
        resources += (*crd)->pruned.objects.count;
        FOR_EACH (entry, &(*crd)->pruned.groups)
            strings_add_once(arena, &fields, entry->key);
    }
    return text_format(arena, "erase %s from %s", strings_summary(arena, &fields, NAMES_SHOWN),
                       text_count(arena, resources, "resource"));
}

/* Worst first. The objects of the code's errors follow its words. */
static const struct {
    const struct finding_type *type;
    const char *words;
} damages[] = {
    {&FIELD_PRUNED, NULL},
    {&RELEASE_STRANDED, "stop serving a version that is still used in"},
    {&MANAGER_STRANDED, "break server-side apply for"},
    {&RESOURCE_INVALID, "make the schema refuse"},
    {&STORED_VERSION_DROPPED, "be refused, since it drops a stored version of"},
    {&CRD_REFUSED, "be refused at"},
};

static const char *named_objects(struct arena *arena, const struct findings *errors)
{
    struct map seen = {0};
    struct strings names = {0};
    FOR_EACH (error, errors) {
        const char *name = object_ref_format(arena, error->object);
        const char *release = text_between(arena, error->message, "The Helm release ", " ");
        if (release)
            name = text_format(arena, "the Helm release %s", release);
        if (map_add_key(arena, &seen, name))
            VEC_ADD(arena, &names, name);
    }
    if (names.count >= MOST_HITS_NAMED)
        return text_format(arena, "%s and many more", names.items[0]);
    return strings_summary(arena, &names, 1);
}

bool print_upgrade_damage(struct report *report, const struct upgrade *upgrade)
{
    struct arena *arena = report->arena;
    FOR_EACH_IN (damage, damages) {
        struct findings errors = {0};
        FOR_EACH (finding, &report->findings)
            if (finding->type == damage->type && finding->severity == SEVERITY_ERROR)
                VEC_ADD(arena, &errors, *finding);
        if (!errors.count)
            continue;
        const char *effect = lost_fields(arena, upgrade);
        if (damage->words)
            effect = text_format(arena, "%s %s", damage->words, named_objects(arena, &errors));
        const char *verdict =
            text_format(arena, "Do not go ahead: this %s would %s.", action_of(upgrade), effect);
        print_last_line(report, verdict, &errors.items[0]);
        return true;
    }
    return false;
}

void print_upgrade_passed(struct report *report, const struct upgrade *upgrade)
{
    struct arena *arena = report->arena;
    size_t resources = 0;
    FOR_EACH (crd, &upgrade->crds)
        resources += (*crd)->resources;
    const char *checked =
        text_format(arena, "Checked %s against %s", text_count(arena, resources, "stored resource"),
                    text_count(arena, upgrade->crds.count, "changed CRD"));
    if (!upgrade->crds.count)
        checked = text_format(arena, "The %s changes no CRD", action_of(upgrade));

    enum colour colour = YELLOW;
    const char *outcome = ". Nothing above is an error, but read it before you go on.";
    if (text_equal(report_result(report), "incomplete")) {
        outcome = ". No error was found, but not everything could be checked; see above.";
    } else if (!report->findings.count) {
        colour = GREEN;
        outcome = upgrade->crds.count ? ": no field would be lost." : ".";
    }
    report_conclude(report, colour, text_format(arena, "%s%s", checked, outcome));
}
