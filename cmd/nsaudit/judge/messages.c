/* Puts a problem into words: what will break, where the target really is, and what to change. */
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/sample.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/base/buf.h"

enum {
    NAMES_SHOWN = 4
};

/* A finding that is being written, and what it is about. */
struct draft {
    struct arena *arena;
    const struct object_index *index;
    const struct problem *problem;
    const struct reference *reference;
    const char *home; /* the install namespace */
    struct finding *finding;
};

#define SAY(draft, ...) text_format((draft)->arena, __VA_ARGS__)

static const char *object_name(const struct draft *draft, const struct object *object)
{
    return SAY(draft, "%s %s", object->id.kind, text_or(object->id.name, "without a name"));
}

/* "Service web", or "pods with app=web". */
static const char *target_name(const struct draft *draft)
{
    const struct reference *reference = draft->reference;
    if (!reference->selector)
        return SAY(draft, "%s %s", text_or(reference->kind, "object"), reference->name);
    return SAY(draft, "%s with %s", text_equal(reference->kind, "Pod") ? "pods" : "Services",
               selector_format(draft->arena, reference->selector));
}

static const char *looks_in(const struct draft *draft)
{
    return strings_summary(draft->arena, &draft->reference->namespaces, NAMES_SHOWN);
}

/* If `elsewhere` may be only a sample, the summary gives no count. */
static const char *summary_of_elsewhere(const struct draft *draft, struct strings names)
{
    if (draft->problem->elsewhere.count < SAMPLE_SIZE || names.count <= NAMES_SHOWN)
        return strings_summary(draft->arena, &names, NAMES_SHOWN);
    names.count = NAMES_SHOWN;
    return SAY(draft, "%s and more", strings_join(draft->arena, &names, ", "));
}

static const char *elsewhere_namespaces(const struct draft *draft)
{
    struct strings namespaces = {0};
    FOR_EACH (object, &draft->problem->elsewhere)
        strings_add_once(draft->arena, &namespaces, (*object)->id.namespace);
    return summary_of_elsewhere(draft, namespaces);
}

static const char *elsewhere_names(const struct draft *draft)
{
    struct strings names = {0};
    FOR_EACH (object, &draft->problem->elsewhere)
        VEC_ADD(draft->arena, &names, object_ref_format(draft->arena, (*object)->id));
    return summary_of_elsewhere(draft, names);
}

/* "that is in shop", or "they are in shop". */
static const char *where_target_is(const struct draft *draft)
{
    if (draft->problem->is_made_at_run_time)
        return SAY(draft, "%s uses it in %s",
                   object_name(draft, draft->problem->elsewhere.items[0]),
                   draft->problem->elsewhere.items[0]->id.namespace);
    return SAY(draft, "%s in %s", draft->reference->selector ? "they are" : "that is",
               elsewhere_namespaces(draft));
}

static void add_detail(const struct draft *draft, const char *detail)
{
    VEC_ADD(draft->arena, &draft->finding->details, detail);
}

static bool can_follow_release(const struct object_index *index, const struct object *object,
                               const char *namespace)
{
    return object->file.template && !object_is_under_crds(object) &&
           text_equal(namespace, install_namespace_of(index, object));
}

const char *namespace_to_write(const struct object_index *index, const struct object *object,
                               const char *namespace)
{
    return can_follow_release(index, object, namespace) ? "{{ .Release.Namespace }}" : namespace;
}

/* What to write in the field, so that it names the problem's namespace. */
static const char *advise_change(const struct draft *draft)
{
    const struct problem *problem = draft->problem;
    const char *namespace = problem->namespace;
    if (!namespace && !problem->elsewhere.count)
        return "Name the namespace that is meant.";
    if (!namespace)
        return SAY(draft, "Name the namespace that is meant, one of %s.",
                   elsewhere_namespaces(draft));
    const struct reference *reference = draft->reference;
    if (reference->implicit && has_trait(reference, MAY_CROSS))
        return SAY(draft, "Add 'namespace: %s' beside the name.", namespace);
    if (reference->implicit && has_trait(reference, LENIENT))
        return SAY(draft, "Create it in %s: this field cannot name another namespace.",
                   reference->namespace);
    if (object_is_under_crds(problem->object)) {
        if (draft->index->is_live)
            return SAY(draft, "Change it to %s, and fix the chart's file too.",
                       field_phrase_with(draft->arena, problem->field, namespace));
        if (text_equal(namespace, draft->home))
            return "Move the CRD to templates/, where it can follow the release. Or fix this file "
                   "for one namespace, with 'kubectl nsaudit --chart CHART -n NS --fix "
                   "--in-place'.";
    }
    const char *text = namespace_to_write(draft->index, problem->object, namespace);
    return SAY(draft, "Change it to %s.", field_phrase_with(draft->arena, problem->field, text));
}

static void describe_wrong_namespace(const struct draft *draft)
{
    const struct reference *reference = draft->reference;
    draft->finding->message =
        SAY(draft, "It looks for %s in %s, but %s, so %s.", target_name(draft), looks_in(draft),
            where_target_is(draft), reference->effect);
    const struct object *target = draft->problem->elsewhere.items[0];
    bool has_other_name = reference->name && object_is(target, reference->kind) &&
                          !text_equal(target->id.name, reference->name);
    if (has_other_name)
        draft->finding->advice =
            SAY(draft, "Change the name too: it is %s.", elsewhere_names(draft));
    else
        draft->finding->advice = advise_change(draft);
}

static const char *advise_move(const struct draft *draft)
{
    const struct object *object = draft->problem->object;
    const char *namespace =
        text_or(draft->problem->namespace, SAY(draft, "one of %s", elsewhere_namespaces(draft)));
    if (object->live.is_helm_managed)
        return SAY(draft, "Put it in %s in the chart or its values, and upgrade release %s.",
                   namespace, object->install);
    if (draft->index->is_live)
        return SAY(draft, "Create it again in %s; an object cannot move.", namespace);
    if (draft->problem->stayed_behind)
        return SAY(draft, "Put it in %s, in the same way as most of this install.", namespace);
    if (can_follow_release(draft->index, object, namespace))
        return "Change it to {{ .Release.Namespace }}, here and in every reference to this object.";
    return SAY(draft, "Move it to %s, with every reference to it.", namespace);
}

static void describe_pinned_namespace(const struct draft *draft)
{
    const struct reference *reference = draft->reference;
    const struct object *object = draft->problem->object;
    const char *referrer = object_name(draft, reference->from);
    struct finding *finding = draft->finding;
    add_detail(draft, SAY(draft, "The reference is %s of %s.", reference->field.path, referrer));
    finding->advice = advise_move(draft);

    if (object != reference->from) {
        finding->message =
            SAY(draft, "It is in %s, but %s looks for %s in %s, so %s.", object->id.namespace,
                referrer, text_equal(reference->kind, "Pod") ? "its pods" : "it", looks_in(draft),
                reference->effect);
        return;
    }
    finding->message =
        SAY(draft, "It is in %s and looks for %s there, but %s, so %s.", object->id.namespace,
            target_name(draft), where_target_is(draft), reference->effect);
    bool is_monitor = reference->selector && has_trait(reference, FIXABLE);
    if (is_monitor)
        finding->advice =
            SAY(draft, "%s Or add spec.namespaceSelector.matchNames.", finding->advice);
}

static void describe_empty_namespace(const struct draft *draft)
{
    const struct reference *reference = draft->reference;
    bool is_annotation = has_trait(reference, INJECTS_CA);
    bool is_invalid = has_trait(reference, REQUIRED) && !is_annotation;
    draft->finding->message =
        SAY(draft, "It names %s without a namespace, so %s.", target_name(draft),
            is_invalid ? "the API server will reject it" : reference->effect);
    if (draft->problem->elsewhere.count)
        add_detail(draft, SAY(draft, "That is in %s.", elsewhere_namespaces(draft)));
    if (is_annotation && !text_contains(draft->problem->field->text, "/"))
        draft->finding->advice = SAY(draft, "Write it as NAMESPACE/%s.", reference->name);
    else
        draft->finding->advice = advise_change(draft);
}

static void describe_well_known_namespace(const struct draft *draft)
{
    const char *namespace = draft->problem->namespace;
    draft->finding->message =
        SAY(draft, "It looks for %s in %s, but Kubernetes has that only in %s, so %s.",
            target_name(draft), looks_in(draft), namespace, draft->reference->effect);
    if (problem_is_own_namespace(draft->problem))
        draft->finding->advice =
            SAY(draft, "Put this object in %s, wherever the rest is installed.", namespace);
    else
        draft->finding->advice = advise_change(draft);
}

static void describe_missing_service(const struct draft *draft)
{
    bool is_live = draft->index->is_live;
    draft->finding->message =
        SAY(draft, "It calls %s in %s, which %s, so %s.", target_name(draft), looks_in(draft),
            is_live ? "does not exist" : "the input does not create", draft->reference->effect);
    if (draft->problem->elsewhere.count)
        add_detail(draft, SAY(draft, "%s %s.", is_live ? "There is" : "The input has",
                              elsewhere_names(draft)));
    draft->finding->advice = "Give the name and namespace of the Service that serves it.";
}

static void describe_suspect_reference(const struct draft *draft)
{
    const char *meant = elsewhere_names(draft);
    if (draft->problem->is_made_at_run_time)
        meant = SAY(draft, "the one that %s uses", meant);
    draft->finding->message =
        SAY(draft, "It looks for %s in %s, but may mean %s; if so, %s.", target_name(draft),
            looks_in(draft), meant, draft->reference->effect);
    draft->finding->advice = "Check which is meant, and change it or add it to the ignore file.";
}

static void describe_missing_target(const struct draft *draft)
{
    draft->finding->message = SAY(draft, "It looks for %s in %s and finds nothing, so %s.",
                                  target_name(draft), looks_in(draft), draft->reference->effect);
    if (draft->problem->elsewhere.count)
        add_detail(draft, SAY(draft, "It may mean one in %s.", elsewhere_namespaces(draft)));
    else
        add_detail(draft, "No other namespace is known to have one.");
    if (has_trait(draft->reference, GRANTS))
        add_detail(draft, "Whoever creates that account gets these permissions at once.");
    draft->finding->advice = "Create the target, or change or remove the reference.";
}

static const char *why_external(const struct draft *draft)
{
    if (!draft->index->is_live)
        return "the input does not create";
    return draft->reference->targets.count ? "is outside this audit" : "does not exist";
}

static void describe_external_reference(const struct draft *draft)
{
    draft->finding->message = SAY(draft, "It looks for %s in %s, which %s.", target_name(draft),
                                  looks_in(draft), why_external(draft));
    /* A repository seeks one source or store from many namespaces. */
    draft->finding->group_key = SAY(draft, "%s %s", target_name(draft), why_external(draft));
}

static void describe_namespace_setting(const struct draft *draft)
{
    const struct reference *reference = draft->reference;
    const char *written = SAY(draft, "It names the namespace %s", reference->namespace);
    if (reference->setting)
        written = SAY(draft, "%s=%s", reference->setting, reference->namespace);
    draft->finding->message = SAY(draft, "%s, but the install is in %s.", written, draft->home);
}

static void describe_foreign_namespace(const struct draft *draft)
{
    const struct object *object = draft->problem->object;
    draft->finding->message =
        SAY(draft, "Its namespace is hard-coded as %s, so it will not be installed in %s.",
            object->id.namespace, draft->home);
    draft->finding->advice =
        "Unless that is meant, remove metadata.namespace, and change every reference to match.";
    draft->finding->group_key = object->id.namespace;
    if (!draft->problem->ignores_install_namespace)
        return;
    add_detail(draft, SAY(draft, "Nothing in the input follows -n %s.", draft->home));
    if (!is_in_every_cluster(object->id.namespace))
        add_detail(draft, SAY(draft,
                              "The input does not create %s, so the install fails unless "
                              "that exists.",
                              object->id.namespace));
}

static const char *why_rightful(const struct draft *draft)
{
    const struct object *object = draft->problem->object;
    const char *role = text_after(object->role, "/");
    if (!role)
        return "a Service can only lead to pods in its own namespace, here the control plane's";
    if (well_known_find("Role", role))
        return SAY(draft,
                   "Kubernetes has the Role %s only there, and a binding must be beside its "
                   "Role",
                   role);
    return SAY(draft,
               "it grants %s there, and a RoleBinding has no effect outside its own "
               "namespace",
               object->role);
}

static void describe_rightful_namespace(const struct draft *draft)
{
    draft->finding->message = SAY(draft, "It belongs in %s, wherever the rest is installed: %s.",
                                  draft->problem->object->id.namespace, why_rightful(draft));
}

static const struct {
    const struct finding_type *type;
    void (*describe)(const struct draft *draft);
} describers[] = {
    {&WRONG_NAMESPACE, describe_wrong_namespace},
    {&PINNED_NAMESPACE, describe_pinned_namespace},
    {&EMPTY_NAMESPACE, describe_empty_namespace},
    {&WELL_KNOWN_NAMESPACE, describe_well_known_namespace},
    {&MISSING_SERVICE, describe_missing_service},
    {&SUSPECT_REFERENCE, describe_suspect_reference},
    {&MISSING_TARGET, describe_missing_target},
    {&EXTERNAL_REFERENCE, describe_external_reference},
    {&NAMESPACE_SETTING, describe_namespace_setting},
    {&FOREIGN_NAMESPACE, describe_foreign_namespace},
    {&RIGHTFUL_NAMESPACE, describe_rightful_namespace},
};

/* What misses one target in the same way is one finding. A live object needs a command of its own.
 */
static const char *cause_of(const struct draft *draft)
{
    const struct finding *finding = draft->finding;
    if (draft->index->is_live && finding->severity != SEVERITY_NOTE)
        return SAY(draft, "%s %s", object_ref_format(draft->arena, finding->object),
                   finding->message);
    return SAY(draft, "%s %s", finding->message, text_or(finding->advice, ""));
}

void problem_describe(const struct object_index *index, struct problem *problem)
{
    struct finding *finding = &problem->finding;
    *finding = (struct finding){
        .type = problem->type,
        .severity = problem->type->severity,
        .object = problem->object->id,
        .field = problem->field->path,
        .message = problem->message,
        .advice = problem->advice,
        .stays_warning = problem->may_be_healthy,
    };
    const struct draft draft = {
        .arena = index->arena,
        .index = index,
        .problem = problem,
        .reference = problem->reference,
        .home = install_namespace_of(index, problem->object),
        .finding = finding,
    };
    FOR_EACH_IN (row, describers)
        if (row->type == problem->type)
            row->describe(&draft);

    if (problem->doubt) {
        add_detail(&draft, problem->doubt);
        bool is_usually_a_warning = problem->type == &FOREIGN_NAMESPACE;
        finding->severity = is_usually_a_warning ? SEVERITY_NOTE : SEVERITY_WARNING;
    }
    if (problem->is_leftover) {
        finding->severity = SEVERITY_ERROR;
        finding->advice = text_or(finding->advice, SAY(&draft, "Change it to %s.", draft.home));
        add_detail(&draft, SAY(&draft, "--fix changed %s to %s in other places.",
                               field_namespace(index->arena, problem->field), draft.home));
    }
    if (object_is_under_crds(problem->object) && finding->severity != SEVERITY_NOTE)
        add_detail(&draft, "Helm does not template crds/: it installs the file as it is, whatever "
                           "the release's namespace.");
    if (!finding->group_key)
        finding->group_key = cause_of(&draft);
}
