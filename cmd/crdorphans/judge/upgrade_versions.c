/* Who still stores or uses a version that an upgrade drops, or stops serving. */
#include "cmd/crdorphans/judge/upgrade.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/crds.h"
#include "common/base/escape.h"

enum {
    OBJECTS_SHOWN = 3
};

static const char *migrate_command(struct arena *arena, const struct crd *live, const char *version)
{
    if (strings_contain(&live->stored_versions, version))
        return shell_command(arena, "kubectl crdorphans migrate %s", live->name);
    return shell_command(arena, "kubectl crdorphans migrate %s --from %s", live->name, version);
}

/* migrate moves everything into the live storage version, so it cannot help to leave that one. */
static void advise_migration(struct arena *arena, const struct crd_change *change,
                             const char *version, struct finding *finding)
{
    const char *command = migrate_command(arena, &change->before, version);
    if (!text_equal(version, change->before.storage_version)) {
        finding->command = command;
        return;
    }
    finding->advice = text_format(arena,
                                  "Go in two steps. First install a CRD that still has %s and "
                                  "stores as %s. Then run `%s`, and then make this change.",
                                  version, text_or(change->after.storage_version, "?"), command);
}

static void check_stored(struct arena *arena, const struct crd_upgrade *crd,
                         struct findings *findings)
{
    FOR_EACH (version, &crd->change.dropped_stored) {
        struct finding *finding = finding_add(
            arena, findings, &STORED_VERSION_DROPPED, crd_ref(arena, crd->name),
            "The new CRD lacks %s, in which resources may be stored, so the server will refuse it.",
            *version);
        finding->field = "status.storedVersions";
        advise_migration(arena, &crd->change, *version, finding);
    }
}

static void add_stranded_manager(struct arena *arena, const struct crd_upgrade *crd,
                                 const struct hit_group *group, struct findings *findings)
{
    const char *version = group->cause;
    const char *count = text_count(arena, group->objects, "resource");
    struct finding *finding = finding_add(
        arena, findings, &MANAGER_STRANDED, (struct object_ref){0},
        "The new CRD %s lacks %s, which the managedFields of %s name. Every server-side apply of "
        "such a resource would fail.",
        crd->name, version, count);
    if (crd_has_version(&crd->change.after, version)) {
        finding->severity = SEVERITY_WARNING;
        finding->stays_warning = true;
        finding->message =
            text_format(arena,
                        "The new CRD %s stops serving %s, in which a client has written %s. If "
                        "that client still uses %s, its requests will fail.",
                        crd->name, version, count, version);
        finding->advice = "Move the client to a version that stays. Run migrate before a later "
                          "upgrade removes the version.";
    } else {
        finding->advice = "Move the client to a version that stays, and then migrate.";
        advise_migration(arena, &crd->change, version, finding);
    }
    hits_spread_finding(arena, group, findings);
}

static void check_managers(struct arena *arena, const struct crd_upgrade *crd,
                           struct findings *findings)
{
    /* The same migration mends both, and the server refuses the CRD until it has run. */
    FOR_EACH (entry, &crd->stranded.groups)
        if (!strings_contain(&crd->change.dropped_stored, entry->key))
            add_stranded_manager(arena, crd, entry->value, findings);
}

static bool is_unserved(struct arena *arena, const struct crd_change *change,
                        const char *api_version, const char *kind)
{
    const struct resource *type = &change->before.resource;
    if (!text_equal(kind, type->kind))
        return false;
    return text_equal(api_version_group(arena, api_version), type->group) &&
           strings_contain(&change->unserved, api_version_version(api_version));
}

/* One that is served before and after the change, or NULL. */
static const char *lasting_version(const struct crd_change *change)
{
    if (crd_serves(&change->before, change->after.resource.version))
        return change->after.resource.version;
    FOR_EACH (version, &change->after.served_versions)
        if (crd_serves(&change->before, *version))
            return *version;
    return NULL;
}

static bool is_own_release(const struct upgrade *upgrade, const struct helm_revision *revision)
{
    const struct helm_revision *own = upgrade->named ? upgrade->named->revision : NULL;
    if (!own)
        return false;
    return text_equal(own->name, revision->name) && text_equal(own->namespace, revision->namespace);
}

/* The objects of one release that use a version which stops being served. */
struct stranded_release {
    const struct release_resource *first;
    struct strings objects;
};

static void add_stranded_release(struct arena *arena, const struct crd_upgrade *crd,
                                 const struct stranded_release *release, struct findings *findings)
{
    const struct helm_revision *revision = release->first->revision;
    const char *version = api_version_version(release->first->object.api_version);
    struct finding *finding = finding_add(
        arena, findings, &RELEASE_STRANDED, helm_revision_ref(arena, revision),
        "The Helm release %s uses %s of %s, which would no longer be served. Helm could then "
        "neither upgrade nor uninstall that release.",
        helm_revision_key(arena, revision), version, crd->name);
    VEC_ADD(arena, &finding->details, strings_summary(arena, &release->objects, OBJECTS_SHOWN));
    const char *lasting = lasting_version(&crd->change);
    if (lasting)
        finding->advice = text_format(arena, "First upgrade %s to a chart that uses %s.",
                                      revision->name, lasting);
    else
        finding->advice = text_format(arena,
                                      "Go in two steps. First install a CRD that serves both %s "
                                      "and %s, and upgrade %s to a chart that uses the latter.",
                                      version, crd->change.after.resource.version, revision->name);
}

static void check_releases(const struct upgrade *upgrade, const struct crd_upgrade *crd,
                           struct findings *findings)
{
    struct arena *arena = upgrade->arena;
    struct map releases = {0};
    FOR_EACH (resource, &upgrade->release_resources) {
        if (!is_unserved(arena, &crd->change, resource->object.api_version, resource->object.kind))
            continue;
        /* Helm reads the old manifest before it changes the CRD, and then stores the new one. */
        if (is_own_release(upgrade, resource->revision) && !crd->is_in_crds)
            continue;
        const char *key = helm_revision_key(arena, resource->revision);
        struct stranded_release *release = map_get(&releases, key);
        if (!release) {
            release = NEW(arena, struct stranded_release);
            release->first = resource;
            map_set(arena, &releases, key, release);
        }
        strings_add_once(arena, &release->objects, object_ref_format(arena, resource->object));
    }
    FOR_EACH (entry, &releases)
        add_stranded_release(arena, crd, entry->value, findings);
}

static void check_new_manifest(const struct upgrade *upgrade, const struct crd_upgrade *crd,
                               struct findings *findings)
{
    struct arena *arena = upgrade->arena;
    FOR_EACH (document, upgrade->documents) {
        struct object_ref object = object_ref_of(arena, NULL, document->object);
        if (!is_unserved(arena, &crd->change, object.api_version, object.kind))
            continue;
        struct finding *finding = finding_add(
            arena, findings, &RELEASE_STRANDED, object,
            "The new manifest itself still uses %s of %s, which it stops serving. The manifest "
            "could then not be applied or deleted again.",
            api_version_version(object.api_version), crd->name);
        finding->location = document_location(document, NULL);
        finding->advice = text_format(arena, "Use %s there.", crd->change.after.resource.version);
        finding->group_key = finding->message;
    }
}

static void check_owner_references(const struct upgrade *upgrade, const struct crd_upgrade *crd,
                                   struct findings *findings)
{
    struct arena *arena = upgrade->arena;
    const char *served = resource_api_version(arena, &crd->change.after.resource);
    FOR_EACH (entry, &upgrade->graph->by_uid) {
        const struct object *object = entry->value;
        FOR_EACH (owner, &object->owners) {
            if (!is_unserved(arena, &crd->change, owner->api_version, owner->kind))
                continue;
            struct finding *finding = finding_add(
                arena, findings, &OWNER_STRANDED, object_ref(arena, object),
                "Its owner reference names a %s at %s, which would no longer be served. The "
                "object would stay, but would no longer be deleted with its owner.",
                owner->kind, owner->api_version);
            finding->field = "metadata.ownerReferences";
            finding->advice = text_format(
                arena, "Once %s is served, put it in the reference, unless the operator does so.",
                served);
            finding->group_key = finding->message;
        }
    }
}

void check_going_versions(const struct upgrade *upgrade, const struct crd_upgrade *crd,
                          struct findings *findings)
{
    check_stored(upgrade->arena, crd, findings);
    check_managers(upgrade->arena, crd, findings);
    if (!crd->change.unserved.count)
        return;
    check_releases(upgrade, crd, findings);
    check_new_manifest(upgrade, crd, findings);
    check_owner_references(upgrade, crd, findings);
}
