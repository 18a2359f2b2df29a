#include "cmd/safedrain/model/scale.h"

struct read_key scale_key(const struct owner_ref *owner, const char *namespace)
{
    struct read_key key = owner_key(owner, namespace);
    key.labels = "scale";
    return key;
}

/* A selector is text in a Scale, and a LabelSelector or a plain mapping in a spec. */
static struct selector find_selector(struct arena *arena, const struct value *subresource,
                                     const struct value *owner)
{
    struct selector selector = {0};
    struct error err;
    const char *text = value_text(subresource, "status.selector");
    if (!text_is_empty(text) && selector_parse(arena, text, &selector, &err))
        return selector;
    const struct value *field = value_at(owner, "spec.selector");
    if (value_get(field, "matchLabels") || value_get(field, "matchExpressions"))
        return selector_from(arena, field);
    return selector_from_labels(arena, field);
}

struct scale scale_of(struct arena *arena, const struct cluster_state *state, struct owner owner,
                      const char *namespace)
{
    const struct value *subresource =
        snapshot_find(&state->snapshot, scale_key(owner.ref, namespace))->object;
    int64_t in_spec = value_int(owner.object, "spec.replicas", -1);
    /* A Scale leaves out a 0. */
    int64_t replicas = subresource ? value_int(subresource, "spec.replicas", 0) : in_spec;
    if (replicas < 0 || replicas > INT32_MAX)
        return (struct scale){0};
    struct selector selector = find_selector(arena, subresource, owner.object);
    return (struct scale){
        .is_known = true,
        .replicas = replicas,
        .is_subresource = subresource != NULL,
        .is_in_spec = replicas == in_spec,
        .has_selector = selector.count > 0,
        .selector = selector,
    };
}
