#include "cmd/nsaudit/judge/messages.h"

#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/sample.h"

enum {
    NAMES_SHOWN = 4
};

struct words {
    struct arena *arena;
    const struct inventory *inventory;
    const struct problem *problem;
    const struct reference *reference;
    struct finding *finding;
};

#define SAY(words, ...) text_format((words)->arena, __VA_ARGS__)

static const char *object_name(const struct words *words, const struct object *object)
{
    return SAY(words, "%s %s", object->id.kind, text_or(object->id.name, "without a name"));
}

/* "Service web", or "pods with app=web". */
static const char *sought(const struct words *words)
{
    const struct reference *reference = words->reference;
    if (!reference->selector)
        return SAY(words, "%s %s", text_or(reference->kind, "object"), reference->name);
    return SAY(words, "%s with %s", text_equal(reference->kind, "Pod") ? "pods" : "Services",
               selector_format(words->arena, reference->selector));
}

static const char *looks_in(const struct words *words)
{
    return strings_summary(words->arena, &words->reference->namespaces, NAMES_SHOWN);
}

/* What may be only a sample cannot be counted. */
static const char *summary_of_elsewhere(const struct words *words, struct strings names)
{
    if (words->problem->elsewhere.count < SAMPLE_SIZE || names.count <= NAMES_SHOWN)
        return strings_summary(words->arena, &names, NAMES_SHOWN);
    names.count = NAMES_SHOWN;
    return SAY(words, "%s and more", strings_join(words->arena, &names, ", "));
}

static const char *really_in(const struct words *words)
{
    struct strings namespaces = {0};
    FOR_EACH (object, &words->problem->elsewhere)
        strings_add_once(words->arena, &namespaces, (*object)->id.namespace);
    return summary_of_elsewhere(words, namespaces);
}

static const char *elsewhere_names(const struct words *words)
{
    struct strings names = {0};
    FOR_EACH (object, &words->problem->elsewhere)
        VEC_ADD(words->arena, &names, object_ref_format(words->arena, (*object)->id));
    return summary_of_elsewhere(words, names);
}

static void add_detail(const struct words *words, const char *detail)
{
    VEC_ADD(words->arena, &words->finding->details, detail);
}

static bool is_template(const struct object *object)
{
    return object->template && !object_is_under_crds(object);
}

/* What to write at the site, so that it names `namespace`. */
static const char *advise_change(const struct words *words, const char *namespace)
{
    const struct problem *problem = words->problem;
    const char *home = words->inventory->home;
    if (!namespace)
        return SAY(words, "Name the namespace that is meant%s%s.",
                   problem->elsewhere.count ? ", one of " : "", really_in(words));
    if (object_is_under_crds(problem->object) && words->inventory->is_live)
        return SAY(words, "Change it to %s, and mend the chart's file too.",
                   site_phrase_with(words->arena, problem->site, namespace));
    if (object_is_under_crds(problem->object) && text_equal(namespace, home))
        return "Move the CRD to templates/, where it can follow the release. To install the "
               "chart as it is, mend this file first with --fix --in-place.";
    bool follows_release = is_template(problem->object) && text_equal(namespace, home);
    return SAY(words, "Change it to %s.",
               site_phrase_with(words->arena, problem->site,
                                follows_release ? "{{ .Release.Namespace }}" : namespace));
}

static void word_wrong(const struct words *words)
{
    words->finding->message =
        SAY(words, "It looks for %s in %s, but %s in %s, so %s.", sought(words), looks_in(words),
            words->reference->selector ? "they are" : "that is", really_in(words),
            words->reference->effect);
    words->finding->advice = advise_change(words, words->problem->namespace);
    const struct object *target = words->problem->elsewhere.items[0];
    if (words->reference->name && object_is(target, words->reference->kind) &&
        !text_equal(target->id.name, words->reference->name))
        words->finding->advice =
            SAY(words, "Change the name too: it is %s.", elsewhere_names(words));
}

static void word_pinned(const struct words *words)
{
    const struct problem *problem = words->problem;
    const struct object *object = problem->object, *from = words->reference->from;
    if (object == from)
        words->finding->message = SAY(
            words, "It is in %s and looks for %s there, but %s in %s, so %s.", object->id.namespace,
            sought(words), words->reference->selector ? "they are" : "that is", really_in(words),
            words->reference->effect);
    else
        words->finding->message = SAY(words, "It is in %s, but %s looks for %s in %s, so %s.",
                                      object->id.namespace, object_name(words, from),
                                      text_equal(words->reference->kind, "Pod") ? "its pods" : "it",
                                      looks_in(words), words->reference->effect);
    add_detail(words, SAY(words, "The reference is %s of %s.", words->reference->site.field,
                          object_name(words, from)));

    const char *namespace = text_or(problem->namespace, SAY(words, "one of %s", really_in(words)));
    if (words->inventory->is_live && object->is_helm_managed)
        words->finding->advice =
            SAY(words, "Put it in %s in the chart or its values, and upgrade release %s.",
                namespace, object->install);
    else if (words->inventory->is_live)
        words->finding->advice =
            SAY(words, "Create it again in %s; an object cannot move.", namespace);
    else if (is_template(object) && text_equal(namespace, words->inventory->home))
        words->finding->advice = "Change it to {{ .Release.Namespace }}, here and in every "
                                 "reference to this object.";
    else
        words->finding->advice =
            SAY(words, "Move it to %s, with every reference to it.", namespace);
    if (object == from && words->reference->selector && has_trait(words->reference, MENDABLE))
        words->finding->advice =
            SAY(words, "%s Or add spec.namespaceSelector.matchNames.", words->finding->advice);
}

static void word_empty(const struct words *words)
{
    words->finding->message =
        SAY(words, "It names %s without a namespace, so %s.", sought(words),
            has_trait(words->reference, REQUIRED) && !has_trait(words->reference, INJECTS_CA)
                ? "the API server will reject it"
                : words->reference->effect);
    if (words->problem->elsewhere.count)
        add_detail(words, SAY(words, "That is in %s.", really_in(words)));
    words->finding->advice = advise_change(words, words->problem->namespace);
    if (has_trait(words->reference, INJECTS_CA) && !text_contains(words->problem->site->text, "/"))
        words->finding->advice = SAY(words, "Write it as NAMESPACE/%s.", words->reference->name);
}

static void word_well_known(const struct words *words)
{
    const char *namespace = words->problem->namespace;
    words->finding->message =
        SAY(words, "It looks for %s in %s, but Kubernetes has that only in %s, so %s.",
            sought(words), looks_in(words), namespace, words->reference->effect);
    words->finding->advice =
        problem_is_placement(words->problem)
            ? SAY(words, "Put this object in %s, wherever the rest is installed.", namespace)
            : advise_change(words, namespace);
}

static void word_missing_service(const struct words *words)
{
    bool is_live = words->inventory->is_live;
    words->finding->message =
        SAY(words, "It calls %s in %s, which %s, so %s.", sought(words), looks_in(words),
            is_live ? "does not exist" : "the input does not create", words->reference->effect);
    if (words->problem->elsewhere.count)
        add_detail(words, SAY(words, "%s %s.", is_live ? "There is" : "The input has",
                              elsewhere_names(words)));
    words->finding->advice = "Give the name and namespace of the Service that serves it.";
}

static void word_suspect(const struct words *words)
{
    words->finding->message =
        SAY(words, "It looks for %s in %s, but may mean %s; if so, %s.", sought(words),
            looks_in(words), elsewhere_names(words), words->reference->effect);
    words->finding->advice = "Check which is meant, and change it or add it to the ignore file.";
}

static void word_missing(const struct words *words)
{
    words->finding->message = SAY(words, "It looks for %s in %s and finds nothing, so %s.",
                                  sought(words), looks_in(words), words->reference->effect);
    add_detail(words, words->problem->elsewhere.count
                          ? SAY(words, "It may mean one in %s.", really_in(words))
                          : "No other namespace is known to have one.");
    if (has_trait(words->reference, GRANTS))
        add_detail(words, "Whoever creates that account gets these rights at once.");
    words->finding->advice = "Create the target, or change or remove the reference.";
}

static void word_external(const struct words *words)
{
    const char *which = "the input does not create";
    if (words->inventory->is_live)
        which = words->reference->targets.count ? "is outside this audit" : "does not exist";
    words->finding->message =
        SAY(words, "It looks for %s in %s, which %s.", sought(words), looks_in(words), which);
}

static void word_setting(const struct words *words)
{
    words->finding->message = SAY(words, "It names the namespace %s.", words->reference->namespace);
}

static void word_foreign(const struct words *words)
{
    const struct object *object = words->problem->object;
    words->finding->message = SAY(words, "It is fixed to %s, so it will not be installed in %s.",
                                  object->id.namespace, words->inventory->home);
    words->finding->advice =
        "Unless that is meant, remove metadata.namespace, and change every reference to match.";
    words->finding->group_key = object->id.namespace;
}

void problem_put_into_words(const struct inventory *inventory, struct problem *problem)
{
    static const struct {
        const struct finding_type *type;
        void (*word)(const struct words *words);
    } wordings[] = {
        {&WRONG_NAMESPACE, word_wrong},           {&PINNED_NAMESPACE, word_pinned},
        {&EMPTY_NAMESPACE, word_empty},           {&WELL_KNOWN_NAMESPACE, word_well_known},
        {&MISSING_SERVICE, word_missing_service}, {&SUSPECT_REFERENCE, word_suspect},
        {&MISSING_TARGET, word_missing},          {&EXTERNAL_REFERENCE, word_external},
        {&NAMESPACE_SETTING, word_setting},       {&FOREIGN_NAMESPACE, word_foreign},
    };
    struct finding *finding = &problem->finding;
    struct words words = {inventory->arena, inventory, problem, problem->reference, finding};
    *finding = (struct finding){problem->type, problem->type->severity, problem->object->id,
                                problem->site->field};
    FOR_EACH_IN (row, wordings)
        if (row->type == problem->type)
            row->word(&words);

    if (problem->doubt) {
        add_detail(&words, problem->doubt);
        finding->severity = problem->type == &FOREIGN_NAMESPACE ? SEVERITY_NOTE : SEVERITY_WARNING;
    }
    if (object_is_under_crds(problem->object) && finding->severity != SEVERITY_NOTE)
        add_detail(&words, "Helm does not template crds/: it installs the file as it is, whatever "
                           "the release's namespace.");
    /* One object's fields fold together; each object keeps its own file and line. */
    if (!finding->group_key)
        finding->group_key =
            SAY(&words, "%s %s", object_ref_format(words.arena, finding->object), finding->message);
}
