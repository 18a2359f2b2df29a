/* Reads the cluster into the backup. On a resume, it adds what is new and keeps what is gone. */
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/rescue.h"

static const char *const nothing[] = {NULL};

bool rescue_look(struct rescue *rescue)
{
    rescue->crd_list = crd_list_load(rescue->run, rescue->cluster);
    rescue->graph = rescue->crd_list
                        ? list_all_objects(rescue->run, rescue->cluster, NULL, rescue->findings)
                        : NULL;
    return rescue->graph != NULL;
}

/* A reference has only the kind, so take "KIND.GROUP", and the plurals that English makes of it. */
static bool names_kind(struct arena *arena, const char *crd, const char *group, const char *kind)
{
    const char *typed = text_lower(arena, text_before(arena, crd, "."));
    const char *singular = text_lower(arena, kind);
    size_t stem = strlen(singular) - text_ends_with(singular, "y");
    return text_equal(text_after(crd, "."), group) && *group &&
           strncmp(typed, singular, stem) == 0 &&
           TEXT_IS(typed + stem, singular + stem, "s", "es", "ys", "ies");
}

static bool is_unserved_owner_of(struct arena *arena, const struct owner *owner, const char *crd)
{
    return owner->state == OWNER_UNSERVED &&
           names_kind(arena, crd, api_version_group(arena, owner->api_version), owner->kind);
}

static void add_unserved_owners(const struct rescue *rescue, const char *crd, struct map *uids)
{
    FOR_EACH (entry, &rescue->graph->by_uid)
        FOR_EACH (owner, &((const struct object *)entry->value)->owners)
            if (is_unserved_owner_of(rescue->arena, owner, crd))
                map_add_key(rescue->arena, uids, owner->uid);
}

bool rescue_has_unserved_owners(const struct rescue *rescue, const char *crd)
{
    struct map uids = {0};
    add_unserved_owners(rescue, crd, &uids);
    return uids.count > 0;
}

bool saved_object_belongs_to(const struct saved_object *saved,
                             const struct rescued_crd *rescued_crd)
{
    return rescued_crd->saved &&
           text_equal(saved->id.type.plural, rescued_crd->crd.resource.plural) &&
           text_equal(saved->id.type.group, rescued_crd->crd.resource.group);
}

static struct saved_object *find_saved_object(const struct rescue *rescue,
                                              const struct resource *type, const char *namespace,
                                              const char *name)
{
    struct arena *scratch = arena_new();
    struct saved_object *saved =
        map_get(&rescue->backup->saved_objects,
                backup_key(scratch, type, type->namespaced ? namespace : NULL, text_or(name, "")));
    arena_free(scratch);
    return saved;
}

struct saved_object *rescue_saved_object_of(const struct rescue *rescue,
                                            const struct dependent *dependent)
{
    return find_saved_object(rescue, &dependent->id.type, dependent->id.namespace,
                             dependent->id.name);
}

struct saved_object *rescue_owner(const struct rescue *rescue, const struct dependent *dependent,
                                  const struct value *reference)
{
    const char *kind = value_text(reference, "kind"), *name = value_text(reference, "name");
    const char *group =
        text_before(rescue->arena, text_or(value_text(reference, "apiVersion"), ""), "/");
    if (!strings_contain(&dependent->detached, value_text(reference, "uid")))
        return NULL;
    if (text_equal(group, CRDS.group))
        return find_saved_object(rescue, &CRDS, NULL, name);
    FOR_EACH (rescued_crd, &rescue->rescued_crds) {
        const struct resource *type = &rescued_crd->crd.resource;
        if (rescued_crd->saved && text_equal(type->group, group) &&
            text_equal_ignoring_case(type->kind, kind) &&
            (dependent->id.namespace || !type->namespaced))
            return find_saved_object(rescue, type, dependent->id.namespace, name);
    }
    /* A cluster-wide dependent does not say which namespace its owner is in. */
    FOR_EACH (entry, &rescue->backup->saved_objects)
        if (text_equal(((struct saved_object *)entry->value)->id.uid, value_text(reference, "uid")))
            return entry->value;
    return NULL;
}

static void note_seen(struct arena *arena, struct saved_object *saved, const struct value *live)
{
    saved->seen = object_is_terminating(live) ? SEEN_TERMINATING : SEEN_ALIVE;
    if (!text_equal(saved->live_uid, value_text(live, "metadata.uid")))
        saved->live_uid = value_text_copy(arena, live, "metadata.uid");
}

/* What a resumed rescue finds terminating under its old UID is still to do. */
static void note_work(struct rescue *rescue, const struct saved_object *known,
                      const struct value *live)
{
    rescue->has_work |= object_is_terminating(live) &&
                        (!known || (known->was_terminating &&
                                    text_equal(known->id.uid, value_text(live, "metadata.uid"))));
}

struct listing_context {
    struct rescue *rescue;
    const struct rescued_crd *rescued_crd;
    struct resource type;
};

static bool is_chosen(const struct listing_context *context, const struct value *live)
{
    const struct rescue *rescue = context->rescue;
    const struct strings *names = &rescue->options->names;
    const char *namespace = rescue->run->connection_flags.namespace;
    if (rescue->backup->revision)
        return context->rescued_crd->was_missing;
    return (!namespace || !context->type.namespaced ||
            text_equal(namespace, value_text(live, "metadata.namespace"))) &&
           (!names->count || strings_contain(names, value_text(live, "metadata.name")));
}

static void take_resource(void *argument, const struct value *live)
{
    const struct listing_context *context = argument;
    struct rescue *rescue = context->rescue;
    struct saved_object *known =
        find_saved_object(rescue, &context->type, value_text(live, "metadata.namespace"),
                          value_text(live, "metadata.name"));
    bool is_wanted = context->rescued_crd->saved->seen == SEEN_TERMINATING ||
                     (object_is_terminating(live) && (known || is_chosen(context, live)));
    if (is_wanted) {
        if (context->rescued_crd->saved->seen != SEEN_TERMINATING)
            note_work(rescue, known, live);
        known = record_saved_object(rescue->backup, &context->type, live, rescue->graph);
    }
    if (known)
        note_seen(rescue->arena, known, live);
}

bool rescue_list(struct rescue *rescue, const struct rescued_crd *rescued_crd,
                 struct failure *failure)
{
    struct arena *scratch = arena_new();
    struct listing_context context = {rescue, rescued_crd};

    FOR_EACH (entry, &rescue->backup->saved_objects)
        if (saved_object_belongs_to(entry->value, rescued_crd))
            ((struct saved_object *)entry->value)->seen = SEEN_ABSENT;

    /* The storage version needs no conversion, unless the resources are still in an older one. */
    struct strings versions = {0};
    VEC_ADD(scratch, &versions, rescued_crd->crd.resource.version);
    FOR_EACH (version, &rescued_crd->crd.served_versions)
        strings_add_once(scratch, &versions, *version);
    bool listed = false;
    for (size_t i = 0; i < versions.count && !listed && (!i || failure->status >= 500); i++) {
        context.type = crd_resource(&rescued_crd->crd, versions.items[i]);
        const struct listing *listing =
            list_start(scratch, rescue->cluster->client,
                       &(struct query){&context.type, .skip = nothing}, take_resource, &context);
        kube_wait(rescue->cluster->client);
        listed = !listing->failure;
        failure->status = listing->status;
        error_format(&failure->err, "%s", text_or(listing->failure, ""));
    }
    arena_free(scratch);
    return listed;
}

/* A CRD that was gone is known only by what the user typed, until it is installed again. */
static const char *current_name(const struct rescue *rescue, const char *name)
{
    if (find_saved_object(rescue, &CRDS, NULL, name) || map_has(&rescue->crd_list->by_name, name))
        return name;
    FOR_EACH (entry, &rescue->graph->kinds) {
        const struct kind *kind = entry->value;
        if (kind->crd && names_kind(rescue->arena, name, kind->resource.group, kind->resource.kind))
            return kind->crd->name;
    }
    return name;
}

bool rescue_is_rival(const struct rescue *rescue, const char *mark)
{
    return mark && !text_starts_with(mark, rescue->backup->id);
}

static bool survey_crd(struct rescue *rescue, struct rescued_crd *rescued_crd)
{
    struct arena *arena = rescue->arena;
    struct run *run = rescue->run;
    struct kube_reply reply =
        cluster_get(arena, rescue->cluster, &CRDS, NULL, rescued_crd->name, NULL);
    rescued_crd->saved = find_saved_object(rescue, &CRDS, NULL, rescued_crd->name);
    if (reply_says_absent(&reply)) {
        rescue->has_work = true;
        if (rescued_crd->saved) {
            rescued_crd->saved->seen = SEEN_ABSENT;
            rescued_crd->crd = crd_from(arena, rescued_crd->saved->object);
        }
        return true;
    }
    if (!kube_ok(&reply))
        return run_fail_request(run, reply.status, reply.message, "read the CRD");

    rescued_crd->crd = crd_from(arena, reply.body);
    /* A new rescue, if it is allowed to, also takes over the mark of one whose backup is lost. */
    rescued_crd->mark = object_annotation(reply.body, RESCUE_ANNOTATION);
    rescue->has_work |= rescued_crd->mark &&
                        !(rescue->options->resume && rescue_is_rival(rescue, rescued_crd->mark));
    note_work(rescue, rescued_crd->saved, reply.body);
    if (!rescued_crd->saved || rescued_crd->crd.deleted_at)
        rescued_crd->saved = record_saved_object(rescue->backup, &CRDS, reply.body, rescue->graph);
    note_seen(arena, rescued_crd->saved, reply.body);

    struct failure failure = {0};
    return rescue_list(rescue, rescued_crd, &failure) ||
           run_fail_request(run, failure.status, failure.err.message,
                            text_format(arena, "list the resources of %s", rescued_crd->name));
}

static bool is_in_terminating_namespace(const struct rescue *rescue,
                                        const struct saved_object *saved)
{
    const struct kind *namespaces = owner_graph_kind(rescue->graph, "", NAMESPACES.kind);
    if (!saved->id.namespace || !namespaces || !namespaces->listed)
        return false;
    const struct object *namespace =
        owner_graph_find(rescue->graph, &NAMESPACES, NULL, saved->id.namespace);
    return !namespace || namespace->deleted_at;
}

/*
 * A resource without a finalizer went as soon as its CRD was deleted. What it owned may still be
 * there, as a claim is until its pod has ended, and then its volume can be saved.
 */
static void add_lost_owners(const struct rescue *rescue, const struct resource *type,
                            struct map *uids)
{
    FOR_EACH (entry, &rescue->graph->by_uid)
        FOR_EACH (owner, &((const struct object *)entry->value)->owners)
            if (owner->state == OWNER_ABSENT && text_equal_ignoring_case(owner->kind, type->kind) &&
                text_equal(api_version_group(rescue->arena, owner->api_version), type->group))
                map_add_key(rescue->arena, uids, owner->uid);
}

/* The UIDs that are about to stop existing, or may. */
static struct map rescued_uids(struct rescue *rescue)
{
    struct map uids = {0};
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        struct saved_object *saved = entry->value;
        saved->is_left_out = is_in_terminating_namespace(rescue, saved);
        if (!saved->is_left_out && (saved->was_terminating || !saved_object_is_crd(saved)))
            map_add_key(rescue->arena, &uids, saved->id.uid);
    }
    FOR_EACH (entry, &rescue->backup->dependents)
        FOR_EACH (uid, &((const struct dependent *)entry->value)->detached)
            map_add_key(rescue->arena, &uids, *uid);
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        if (!rescued_crd->saved || rescued_crd->saved->seen == SEEN_ABSENT)
            add_unserved_owners(rescue, rescued_crd->name, &uids);
        else if (rescued_crd->saved->seen == SEEN_TERMINATING)
            add_lost_owners(rescue, &rescued_crd->crd.resource, &uids);
    return uids;
}

struct dependent_reading {
    struct rescue *rescue;
    const struct map *rescued;
    const struct object *object;
    struct failure *failure;
};

static void take_dependent(void *context, const struct kube_reply *reply)
{
    const struct dependent_reading *reading = context;
    if (kube_ok(reply))
        record_dependent(reading->rescue->backup, &reading->object->kind->resource, reply->body,
                         reading->rescued);
    else if (!reply_says_absent(reply))
        failure_from(reading->failure, reply);
}

static bool survey_dependents(struct rescue *rescue)
{
    struct arena *arena = rescue->arena;
    struct map rescued = rescued_uids(rescue);
    struct failure failure = {0};
    FOR_EACH (entry, &rescue->graph->by_uid) {
        const struct object *object = entry->value;
        bool is_dependent = false;
        FOR_EACH (owner, &object->owners)
            is_dependent |= map_has(&rescued, owner->uid);
        if (!is_dependent)
            continue;
        struct dependent_reading *reading = NEW(arena, struct dependent_reading);
        *reading = (struct dependent_reading){rescue, &rescued, object, &failure};
        struct kube_request request = {
            .path =
                object_path(arena, &object->kind->resource, object->namespace, object->name, NULL),
            .accept = ACCEPT_METADATA,
            .keep_warnings = true,
        };
        kube_send(rescue->cluster->client, &request, take_dependent, reading);
    }
    kube_wait(rescue->cluster->client);
    return !*failure.err.message ||
           run_fail_request(rescue->run, failure.status, failure.err.message, "read a dependent");
}

static const struct object *live_object(const struct rescue *rescue, const struct object_id *id)
{
    return owner_graph_find(rescue->graph, &id->type, id->namespace, id->name);
}

/* Detached dependents no longer hang on anything, so the backup says where to start. */
static struct cascade cascade_all(const struct rescue *rescue, bool with_what_crds_own)
{
    struct cascade cascade = {rescue->arena, rescue->graph};
    FOR_EACH (entry, &rescue->backup->saved_objects) {
        const struct saved_object *saved = entry->value;
        if (!saved_object_is_crd(saved))
            cascade_delete(&cascade, live_object(rescue, &saved->id), NULL);
    }
    FOR_EACH (entry, &rescue->backup->dependents) {
        const struct dependent *dependent = entry->value;
        if (!with_what_crds_own && value_find(dependent->owners, "kind", CRDS.kind))
            continue;
        struct cascade_node *node =
            cascade_delete(&cascade, live_object(rescue, &dependent->id), NULL);
        if (node)
            node->operated = true;
    }
    cascade_run(&cascade);
    return cascade;
}

static bool lacks_a_link(const struct rescue *rescue, const struct dependent *dependent)
{
    const struct object *object = map_get(&rescue->graph->by_uid, dependent->id.uid);
    FOR_EACH_ITEM (reference, object && !object->deleted_at ? dependent->owners : NULL) {
        bool is_linked = !rescue_owner(rescue, dependent, reference);
        FOR_EACH (owner, &object->owners)
            is_linked |= text_equal(owner->kind, value_text(reference, "kind")) &&
                         text_equal(owner->name, value_text(reference, "name"));
        if (!is_linked)
            return true;
    }
    return false;
}

bool rescue_survey(struct rescue *rescue)
{
    rescue->rescued_crds.count = 0;
    rescue->has_work = false;
    FOR_EACH (name, &rescue->backup->crds)
        VEC_ADD(rescue->arena, &rescue->rescued_crds,
                (struct rescued_crd){current_name(rescue, *name),
                                     strings_contain(&rescue->backup->missing_crds, *name)});
    FOR_EACH (rescued_crd, &rescue->rescued_crds)
        if (!survey_crd(rescue, rescued_crd))
            return false;
    if (!survey_dependents(rescue))
        return false;
    FOR_EACH (entry, &rescue->backup->dependents)
        rescue->has_work |= lacks_a_link(rescue, entry->value);

    struct cascade everything = cascade_all(rescue, true);
    FOR_EACH (entry, &everything.by_uid) {
        const struct cascade_node *node = entry->value;
        if (node->object->volume && node->fate >= FATE_AT_RISK &&
            !text_equal(node->object->volume->reclaim_policy, "Retain"))
            record_volume(rescue->backup, node->object);
    }
    rescue->operands = cascade_all(rescue, false);
    return true;
}
