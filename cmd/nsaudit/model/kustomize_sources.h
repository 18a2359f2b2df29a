/* The objects of a kustomization as they are written, before Kustomize changes them. */
#pragma once

#include "cmd/nsaudit/model/object.h"

/* What the kustomizations above a file do to its objects. */
struct overlay {
    const char *prefix, *suffix;
    const char *namespace; /* of the outermost `namespace:`, or NULL */
    struct location namespace_location;
};

struct written_object {
    struct document document;
    struct overlay overlay;
    bool is_patch;
};

struct written_objects {
    VEC(struct written_object);
};

/* Set `arena`, and leave the rest zeroed. */
struct kustomize_sources {
    struct arena *arena;
    struct map by_name; /* the `struct written_objects` that are built as "Kind/name" */
};

/* Add an outer patch before an inner one, and both before the object that they change. */
void kustomize_sources_add(struct kustomize_sources *sources, struct written_object written);
/* The object that was built into `object`. NULL if there is none, or if several may be. */
const struct written_object *written_form_of(const struct kustomize_sources *sources,
                                             const struct object *object);
/* The patch or object that has the field as it was built, and the value there; or NULL. */
const struct written_object *writer_of_field(const struct kustomize_sources *sources,
                                             const struct object *object,
                                             const struct field_location *field,
                                             const struct value **value);
/* Whether the object is where a kustomization's `namespace:` has put it. */
bool is_placed_by_overlay(const struct written_object *written, const struct object *object);
/* The namespace that a kustomization's `namespace:` took the object out of, or NULL. */
const char *moved_from(const struct kustomize_sources *sources, const struct object *object);
