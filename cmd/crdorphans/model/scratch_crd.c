#include "cmd/crdorphans/model/scratch_crd.h"

#include "common/model/pruning.h"
#include "common/model/validation.h"

#include <string.h>

/* RFC 2606 keeps .invalid from ever being anyone's domain. */
#define SCRATCH_GROUP "scratch.crdorphans.invalid"

static const char *version_to_read(const struct crd_change *change, const char *version)
{
    if (crd_serves(&change->before, version))
        return version;
    return change->after.converts ? NULL : change->before.resource.version;
}

static bool tightens(struct arena *arena, const struct crd_upgrade *crd, const char *version)
{
    const struct value *old = crd_schema(crd->live, version);
    if (!old || !crd_serves(&crd->change.after, version))
        return false;
    return tightened_rules(arena, old, crd_schema(crd->patch, version)).count > 0;
}

struct trials trials_of(struct arena *arena, const struct crd_upgrade *crd)
{
    const struct crd_change *change = &crd->change;
    struct trials trials = {0};
    if (!crd->resources)
        return trials;
    FOR_EACH (version, &change->after.versions) {
        struct trial trial = {version_to_read(change, version->name), version->name};
        /* Without a webhook, the storage version shows the most of an object. */
        if (version->storage && !change->after.converts)
            trial.read_at = change->before.resource.version;
        bool matters = version->storage || tightens(arena, crd, version->name);
        if (matters && trial.read_at)
            VEC_ADD(arena, &trials, trial);
    }
    return trials;
}

/* With no status subresource, a create validates the status too. */
static void put_version(struct arena *arena, struct value *versions, const struct value *original)
{
    struct value *version = value_put(arena, versions, NULL, VALUE_OBJECT);
    value_put_text(arena, version, "name", value_text(original, "name"));
    value_put_bool(arena, version, "served", true);
    value_put_bool(arena, version, "storage", value_is_true(original, "storage"));
    value_put_copy(arena, version, "schema", value_get(original, "schema"));
    /* A schema may insist on the original's group and kind. */
    struct value *properties = value_at(version, "schema.openAPIV3Schema.properties");
    value_remove(properties, "apiVersion");
    value_remove(properties, "kind");
}

struct value *scratch_crd_of(struct arena *arena, const struct crd_upgrade *crd, const char *id)
{
    const char *plural = text_format(arena, "scratch%ss", id);
    struct value *copy = value_new(arena, VALUE_OBJECT);
    value_put_text(arena, copy, "apiVersion", resource_api_version(arena, &CRDS));
    value_put_text(arena, copy, "kind", CRDS.kind);
    struct value *metadata = value_ensure(arena, copy, "metadata");
    value_put_text(arena, metadata, "name", text_format(arena, "%s." SCRATCH_GROUP, plural));
    value_put_text(arena, value_ensure(arena, metadata, "annotations"), SCRATCH_ANNOTATION,
                   crd->name);

    struct value *spec = value_ensure(arena, copy, "spec");
    value_put_text(arena, spec, "group", SCRATCH_GROUP);
    /* So no namespace's quota or deletion gets in the way. No rule can read the namespace. */
    value_put_text(arena, spec, "scope", "Cluster");
    struct value *names = value_ensure(arena, spec, "names");
    value_put_text(arena, names, "plural", plural);
    value_put_text(arena, names, "kind", text_format(arena, "Scratch%s", id));
    value_put_text(arena, value_ensure(arena, spec, "conversion"), "strategy", "None");
    struct value *versions = value_put(arena, spec, "versions", VALUE_ARRAY);
    FOR_EACH_ITEM (version, value_at(crd->patch, "spec.versions"))
        put_version(arena, versions, version);
    return copy;
}

struct value *scratch_object_of(struct arena *arena, const struct resource *type,
                                const struct value *stored)
{
    struct value *object = value_copy(arena, stored);
    value_put_text(arena, object, "apiVersion", resource_api_version(arena, type));
    value_put_text(arena, object, "kind", type->kind);
    /* A schema can see no more of the metadata than these. */
    struct value *metadata = value_put(arena, object, "metadata", VALUE_OBJECT);
    value_put_text(arena, metadata, "name", value_text(stored, "metadata.name"));
    value_put_text(arena, metadata, "generateName", value_text(stored, "metadata.generateName"));
    return object;
}

const char *scratch_crd_original(const char *name, const struct value *object)
{
    if (!text_ends_with(name, "." SCRATCH_GROUP))
        return NULL;
    return object_annotation(object, SCRATCH_ANNOTATION);
}

/* What follows a value in Go's or JSON's notation, and the ": " after it. NULL if nothing does. */
static const char *after_value(const char *text)
{
    bool is_quoted = false;
    int depth = 0;
    for (const char *c = text; *c; c++) {
        if (is_quoted && *c == '\\' && c[1])
            c++;
        else if (*c == '"')
            is_quoted = !is_quoted;
        else if (is_quoted)
            continue;
        else if (*c == '{' || *c == '[')
            depth++;
        else if (*c == '}' || *c == ']')
            depth--;
        else if (!depth && text_starts_with(c, ": "))
            return c + strlen(": ");
    }
    return NULL;
}

/* The server quotes the value that it refuses, and that may be a password. */
static const char *without_value(struct arena *arena, const char *message)
{
    const char *kind = text_before(arena, message, ": ");
    if (!TEXT_IS(kind, "Invalid value", "Unsupported value", "Duplicate value"))
        return message;
    const char *rule = text_or(after_value(text_or(text_after(message, ": "), "")), kind);
    rule = text_or(text_after(rule, " in body "), rule);
    return text_starts_with(rule, "must be of type") ? text_before(arena, rule, ": ") : rule;
}

void crd_upgrade_add_refusal(struct arena *scratch, struct crd_upgrade *crd,
                             const struct value *stored, const struct value *status)
{
    FOR_EACH_ITEM (cause, value_at(status, "details.causes")) {
        const char *message = text_or(value_text(cause, "message"), "");
        const char *field = value_text(cause, "field");
        if (text_contains(message, "some validation rules were not checked"))
            continue;
        if (TEXT_IS(field, "", "<nil>"))
            field = NULL;
        const char *place = field ? path_without_indexes(scratch, field) : "the object";
        hits_add(&crd->invalid,
                 text_format(scratch, "%s: %s", place, without_value(scratch, message)), stored,
                 field, NULL);
    }
}
