#include "tests/unit/safedrain/fixtures.h"

#include "cmd/safedrain/model/replacement.h"

struct value *parse(const char *yaml)
{
    struct cursor cursor = cursor_over("fixture", yaml, strlen(yaml));
    struct error err = {""};
    uint32_t next_line;
    struct value *value =
        yaml_read(scratch(), &cursor, &(struct read_options){0}, &next_line, &err);
    cr_assert(value, "%s in %s", err.message, yaml);
    return value;
}

static struct reading *reading_for(struct survey *survey, struct subject subject)
{
    survey_open(survey, subject);
    return (struct reading *)survey_get(survey, subject);
}

static void add_object(struct survey *survey, struct value *object)
{
    const char *kind = value_text(object, "kind"), *name = value_text(object, "metadata.name");
    if (text_equal(kind, "Node")) {
        fleet_add_node(&survey->fleet, object);
        if (text_equal(name, "a"))
            VEC_ADD(scratch(), &survey->nodes, object);
    } else if (text_equal(kind, "CSINode")) {
        fleet_add_csi_node(&survey->fleet, object);
    } else if (text_equal(kind, "Pod")) {
        survey_add_pod(survey, object);
        if (text_equal(value_text(object, "spec.nodeName"), "a"))
            survey_add_resident(survey, object);
    } else {
        struct subject subject = {api_version_group(scratch(), value_text(object, "apiVersion")),
                                  kind, value_text(object, "metadata.namespace"), name};
        reading_for(survey, subject)->object = object;
        subject.name = NULL;
        struct reading *list = reading_for(survey, subject);
        VEC_ADD(scratch(), &list->items, object);
    }
}

struct plan *plan_of(const char *yaml, const struct drain_options *options)
{
    struct drain_options *own = NEW(scratch(), struct drain_options);
    *own = options ? *options : *own;
    own->command = "kubectl safedrain a";
    struct survey *survey = survey_new(scratch(), 1000 * DAY);
    const struct value *objects = parse(yaml);
    FOR_EACH_ITEM (object, objects)
        add_object(survey, object);

    const struct resource *lists[] = {&DISRUPTION_BUDGETS, &SERVICES, &NETWORK_POLICIES};
    FOR_EACH_IN (list, lists)
        survey_open(survey, subject_of(*list, "ns", NULL));
    survey_open(survey, subject_of(&CSI_NODES, NULL, NULL));
    FOR_EACH (resident, &survey->residents) {
        FOR_EACH (owner, &resident->pod->owners)
            survey_open(survey, owner_subject(owner, "ns"));
        survey_open(survey, trial_subject(replacement_for(scratch(), survey, resident).origin));
    }
    return plan_drain(scratch(), own, survey);
}

const char *verdicts_of(const struct plan *plan)
{
    struct buf text = buf_new(scratch());
    FOR_EACH (finding, &plan->findings) {
        if (finding->severity == SEVERITY_NOTE)
            continue;
        buf_separate(&text, "; ");
        buf_format(&text, "%s %s %s", severity_name(finding->severity), finding->type->code,
                   text_or(finding->object.name, "-"));
    }
    return buf_text(&text);
}

const char *messages_of(const struct plan *plan)
{
    struct buf text = buf_new(scratch());
    FOR_EACH (finding, &plan->findings)
        buf_format(&text, "%s\n", finding->message);
    return buf_text(&text);
}
