#include "cmd/nsaudit/judge/evidence.h"

#include "cmd/nsaudit/judge/candidates.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/model/resource.h"

#include <string.h>

const char DOUBT_OTHER_DOMAIN[] = "The domain may be outside this cluster.";
const char DOUBT_PLACEHOLDER[] = "The namespace looks like a variable that is filled in later.";
const char DOUBT_SETTING_NAME[] = "Only the name of the setting says what it means.";
const char DOUBT_GUESS[] = "One end has no namespace, and was placed by a guess; -n settles it.";

/* The key for the Services of all installs of a root together. No install has such a name. */
static const char *root_key(const struct evidence *evidence, const struct object *object)
{
    return text_format(evidence->index->arena, "/%p", (const void *)object->file.root);
}

/* Two references have the same purpose if either makes the other needless. */
static const char *purpose_of(struct arena *arena, const struct reference *reference,
                              const char *namespace)
{
    const struct object *from = reference->from;
    if (has_trait(reference, GRANTS))
        return text_format(arena, "%s %s %s/%s", text_or(from->id.namespace, ""),
                           text_or(from->role, ""), namespace, reference->name);
    return text_format(arena, "%p %s %s %s", (const void *)from,
                       has_trait(reference, ONE_OF_MANY) ? "" : reference->field.path,
                       field_phrase_with(arena, &reference->field, namespace), reference->name);
}

/* "web-admin" of "shop-web-admin" in the release shop. NULL if it is a single, common word. */
static const char *name_after_release(const struct object *object)
{
    const char *release = labels_get(&object->labels, "app.kubernetes.io/instance");
    if (!release || !text_starts_with(object->id.name, release))
        return NULL;
    const char *rest = object->id.name + strlen(release);
    if (*rest != '-' || !text_contains(rest + 1, "-"))
        return NULL;
    return rest + 1;
}

/* What follows ".svc." in a host name, without a final dot; otherwise NULL. */
static const char *domain_of(struct arena *arena, const struct reference *reference)
{
    if (!has_trait(reference, IN_TEXT))
        return NULL;
    const struct field_location *field = &reference->field;
    size_t start = field->namespace.start + field->namespace.length;
    size_t end = field->phrase.start + field->phrase.length;
    if (field->text[end - 1] == '.')
        end--;
    if (start >= end)
        return NULL;
    return text_after(text_copy_bytes(arena, field->text + start, end - start), ".svc.");
}

bool is_placed_by_guess(const struct object_index *index, const struct object *object)
{
    return install_namespace_is_inferred(index, object) && object->id.namespace &&
           text_is_empty(object->namespace_field.text);
}

/* Whether the guess decides where the reference looks or where its target is, but not both. */
static bool depends_on_guess(const struct object_index *index, const struct reference *reference,
                             const struct object *target)
{
    bool looks_by_guess = reference->implicit && is_placed_by_guess(index, reference->from);
    return looks_by_guess != is_placed_by_guess(index, target);
}

static void note_service(struct evidence *evidence, const char *install, struct object *service)
{
    struct arena *arena = evidence->index->arena;
    samples_add(arena, &evidence->services, install, service);
    if (text_contains(service->id.name, "webhook"))
        map_add_key(arena, &evidence->webhook_installs, install);
}

static const char *census_key(struct arena *arena, const struct object *object,
                              const char *namespace)
{
    return text_format(arena, "%p %s %s", (const void *)object->file.root,
                       text_or(object->install, ""), text_or(namespace, ""));
}

static const char *kind_census_key(struct arena *arena, const struct object *object,
                                   const char *namespace)
{
    return text_format(arena, "%s %s", census_key(arena, object, namespace), object->id.kind);
}

static void count_under(struct evidence *evidence, const char *key, const struct object *object)
{
    struct census *census =
        MAP_ENSURE(evidence->index->arena, &evidence->censuses, key, struct census);
    census->objects++;
    if (object->runs_pods)
        census->workloads++;
}

static const char *use_key(struct arena *arena, const char *kind, const char *name,
                           const char *namespace)
{
    return text_format(arena, "%s/%s/%s", kind, name, namespace);
}

static void note_use(struct evidence *evidence, struct object *workload, struct named_object used)
{
    struct arena *arena = evidence->index->arena;
    const char *namespace = text_or(used.namespace, workload->id.namespace);
    map_add_key(arena, &evidence->used, use_key(arena, used.kind, used.name, namespace));
    if (text_equal(namespace, workload->id.namespace))
        samples_add(arena, &evidence->users,
                    use_key(arena, used.kind, used.name, root_key(evidence, workload)), workload);
}

static void note_uses(struct evidence *evidence, struct object *workload)
{
    FOR_EACH (named, &workload->settings.objects)
        note_use(evidence, workload, *named);
    FOR_EACH (each, &workload->references) {
        const struct reference *reference = *each;
        if (reference->implicit && TEXT_IS(reference->kind, "Secret", "ConfigMap"))
            note_use(evidence, workload,
                     (struct named_object){.kind = reference->kind, .name = reference->name});
    }
}

static void note_object(struct evidence *evidence, struct object *object)
{
    struct arena *arena = evidence->index->arena;
    const char *namespace = object->id.namespace;
    if (!namespace)
        return;
    if (object->install || !evidence->index->is_live)
        count_under(evidence, census_key(arena, object, namespace), object);
    if (object->install && is_collected_elsewhere(object))
        count_under(evidence, kind_census_key(arena, object, namespace), object);
    if (object->runs_pods && !evidence->index->is_live)
        note_uses(evidence, object);
    if (object_is(object, "Service")) {
        note_service(evidence, root_key(evidence, object), object);
        if (object->install)
            note_service(evidence, object->install, object);
    }
    const char *stem = name_after_release(object);
    if (stem)
        samples_add(arena, &evidence->prefixed, object_key(arena, object->id.kind, stem), object);
    if (object->runs_pods)
        samples_add(arena, &evidence->workloads, namespace, object);
    if (text_equal(object->account, "default"))
        samples_add(arena, &evidence->default_account_users, namespace, object);
}

/* In a list or in text, another entry with the same name may point to the correct namespace. */
static bool can_have_siblings(const struct reference *reference)
{
    return reference->name && has_trait(reference, ONE_OF_MANY | IN_TEXT);
}

static void note_reference(struct evidence *evidence, const struct reference *reference)
{
    struct arena *arena = evidence->index->arena;
    const char *domain = reference->targets.count ? domain_of(arena, reference) : NULL;
    if (domain && !text_equal(domain, "clusterset.local"))
        map_add_key(arena, &evidence->domains, domain);

    if (!can_have_siblings(reference) || !reference->namespace)
        return;
    /* Clients ignore a certificate's common name. */
    if (text_equal(reference->field.path, "spec.commonName"))
        return;
    map_set(arena, &evidence->purposes, purpose_of(arena, reference, reference->namespace), NULL);
}

/* Services can share their targets, and `seen` saves going through those again. */
static void note_targets(struct evidence *evidence, const struct reference *reference,
                         struct map *seen)
{
    struct arena *arena = evidence->index->arena;
    if (reference->targets.count > 1) {
        const char *key = text_format(arena, "%p %d", (void *)reference->targets.items,
                                      is_placed_by_guess(evidence->index, reference->from));
        if (!map_add_key(arena, seen, key))
            return;
    }
    FOR_EACH (target, &reference->targets)
        if (depends_on_guess(evidence->index, reference, *target))
            map_add_key(arena, &evidence->supported_guesses, reference->namespace);
}

struct evidence evidence_of(const struct object_index *index)
{
    struct evidence evidence = {.index = index, .grants = grants_of(index)};
    struct map seen = {0};
    FOR_EACH (object, &index->objects) {
        note_object(&evidence, *object);
        FOR_EACH (reference, &(*object)->references) {
            note_reference(&evidence, *reference);
            note_targets(&evidence, *reference, &seen);
        }
    }
    return evidence;
}

struct census census_beside(const struct evidence *evidence, const struct object *object,
                            const char *namespace)
{
    const struct census *census =
        map_get(&evidence->censuses, census_key(evidence->index->arena, object, namespace));
    return census ? *census : (struct census){0};
}

size_t count_alike(const struct evidence *evidence, const struct object *object,
                   const char *namespace)
{
    const struct census *census =
        map_get(&evidence->censuses, kind_census_key(evidence->index->arena, object, namespace));
    return census ? census->objects : 0;
}

struct objects users_elsewhere(const struct evidence *evidence, const struct reference *reference)
{
    struct arena *arena = evidence->index->arena;
    const struct object *from = reference->from;
    struct objects found = {0};
    if (!reference->kind || !reference->name)
        return found;
    if (map_has(&evidence->used,
                use_key(arena, reference->kind, reference->name, reference->namespace)))
        return found;
    struct objects users =
        samples_get(&evidence->users,
                    use_key(arena, reference->kind, reference->name, root_key(evidence, from)));
    FOR_EACH (user, &users)
        if (!from->install || !(*user)->install || same_install(from, *user))
            VEC_ADD(arena, &found, *user);
    return found;
}

/* The cluster's domain varies, so a domain under which the input names its own Services counts. */
bool may_leave_cluster(const struct evidence *evidence, const struct reference *reference)
{
    const char *domain = domain_of(evidence->index->arena, reference);
    return domain && !TEXT_IS(domain, "cluster", "cluster.local") &&
           !map_has(&evidence->domains, domain);
}

bool is_also_named(const struct evidence *evidence, const struct reference *reference,
                   const char *namespace)
{
    return map_has(&evidence->purposes, purpose_of(evidence->index->arena, reference, namespace));
}

struct objects services_beside(const struct evidence *evidence, const struct object *object)
{
    return samples_get(&evidence->services, text_or(object->install, root_key(evidence, object)));
}

bool has_webhook_service(const struct evidence *evidence, const struct object *object)
{
    return map_has(&evidence->webhook_installs,
                   text_or(object->install, root_key(evidence, object)));
}

/* Charts put the release's name in front; a hard-coded name has another release's, or none. */
struct objects same_name_but_for_release(const struct evidence *evidence,
                                         const struct reference *reference)
{
    struct arena *arena = evidence->index->arena;
    struct objects found = {0};
    if (!reference->kind)
        return found;
    for (const char *stem = reference->name; stem; stem = text_after(stem, "-")) {
        struct objects sample =
            samples_get(&evidence->prefixed, object_key(arena, reference->kind, stem));
        FOR_EACH (object, &sample)
            if (!text_equal((*object)->id.namespace, reference->namespace))
                VEC_ADD(arena, &found, *object);
    }
    return found;
}

/* A placeholder stays as it is in Helm's output, and so does a {{ }} in a chart's crds/. */
static bool is_filled_in_later(const struct object *object, const char *namespace)
{
    if (object->install || !looks_like_placeholder(namespace))
        return false;
    if (object_is_from_crds_file(object))
        return !text_contains(namespace, "{{");
    return true;
}

static bool rests_on_weak_guess(const struct evidence *evidence, const struct reference *reference,
                                const struct object *target)
{
    const struct object_index *index = evidence->index;
    if (reference->from->install || !depends_on_guess(index, reference, target))
        return false;
    const struct object *guessed = is_placed_by_guess(index, target) ? target : reference->from;
    return !map_has(&evidence->supported_guesses, guessed->id.namespace);
}

/* A chart makes Services, Secrets and the like, but hardly Flux's sources or a secret store. */
static bool may_come_from_unopened_chart(const struct evidence *evidence,
                                         const struct reference *reference,
                                         const struct object *target)
{
    if (has_trait(reference, LENIENT) || same_install(reference->from, target))
        return false;
    return map_has(&evidence->index->unopened, reference->namespace);
}

static bool may_be_made_by_hand(const struct reference *reference, const struct object *target)
{
    if (!has_trait(reference, LENIENT) || !text_equal(reference->kind, "Secret"))
        return false;
    return reference->implicit || is_in_use(target);
}

static const char *doubt_about_target(const struct evidence *evidence,
                                      const struct reference *reference,
                                      const struct object *target)
{
    if (rests_on_weak_guess(evidence, reference, target))
        return DOUBT_GUESS;
    if (is_filled_in_later(target, target->id.namespace))
        return DOUBT_PLACEHOLDER;
    if (target->is_copied)
        return "The target asks to be copied into other namespaces.";
    if (can_have_siblings(reference) && is_also_named(evidence, reference, target->id.namespace))
        return "The target's namespace is named too, so this may mean another install.";
    if (may_be_made_by_hand(reference, target))
        return "A Secret of that name may be made there by hand.";
    if (evidence->index->is_live)
        return NULL;
    if (may_come_from_unopened_chart(evidence, reference, target))
        return "A chart that was not opened is installed there, and may bring the target.";
    if (!same_root(reference->from, target) && reference->implicit &&
        !has_trait(reference, MAY_CROSS))
        return "That object is installed apart from this one, and may only share the name.";
    return NULL;
}

const char *doubt_about_reference(const struct evidence *evidence,
                                  const struct reference *reference, const struct objects *targets)
{
    struct arena *arena = evidence->index->arena;
    if (has_trait(reference, GUESSED))
        return "The kind of the target is a guess.";
    if (has_trait(reference, BARE_PAIR))
        return DOUBT_SETTING_NAME;
    if (has_trait(reference, IN_QUERY))
        return "The query may be meant for another install.";
    if (has_trait(reference, OPTIONAL))
        return "The reference is optional.";
    if (is_filled_in_later(reference->from, reference->namespace))
        return DOUBT_PLACEHOLDER;
    if (may_leave_cluster(evidence, reference))
        return DOUBT_OTHER_DOMAIN;
    if (would_call_itself(reference, targets) &&
        speaks_of_forwarding(arena, field_context(arena, &reference->field)))
        return "That Service leads back to these pods, which may forward to another install.";
    FOR_EACH (target, targets) {
        const char *doubt = doubt_about_target(evidence, reference, *target);
        if (doubt)
            return doubt;
    }
    return NULL;
}
