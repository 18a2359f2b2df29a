/* Where references live, in Kubernetes and in the projects around it. */
#pragma once

#include "cmd/nsaudit/model/object.h"

enum form {
    FORM_OBJECT,         /* {name, namespace}, and perhaps a kind */
    FORM_NAME,           /* a name, in the object's own namespace */
    FORM_PATH,           /* "namespace/name", or a name */
    FORM_HOST,           /* text that is known to be a host name or URL */
    FORM_LABELS,         /* a plain mapping that selects pods */
    FORM_LABEL_SELECTOR, /* {matchLabels, matchExpressions} */
    FORM_MONITOR,        /* {selector, namespaceSelector} */
    FORM_NAMESPACE,      /* a namespace, and nothing in it */
    FORM_NAMESPACE_SELECTOR,
};

struct reference_field {
    /* Kinds between spaces. ANY_POD starts at a pod's spec, wherever the kind keeps it. */
    const char *kinds;
    /* Keys joined by dots. "[]" takes every item, and a '*' is a wildcard within a key. */
    const char *path;
    enum form form;
    const char *target; /* "Kind" or "Kind.group"; a `kind` beside the name overrides it */
    unsigned traits;
    const char *effect;
    const char *name_key, *namespace_key; /* for FORM_OBJECT, if not "name" and "namespace" */
};

#define ANY_POD "(pod)"

/* Both end with a zeroed row. In the second, `path` is the key of an annotation on any kind. */
extern const struct reference_field reference_fields[], reference_annotations[];

bool field_applies_to(const struct reference_field *field, const char *kind);
/* Whether the kind has a field that can name another namespace. */
bool kind_refers_across(const char *kind);

/* The path of the kind's pod template; "" for a Pod, and NULL if it has none. */
const char *pod_template_path(const char *kind, const struct value *body);

/* An object that a controller makes beside the one that asks for it. */
struct product {
    const char *maker, *kind;
    const char *path; /* of its name */
    const char *name; /* if that is absent; NULL for the maker's own name */
};
const struct product *product_of(const char *kind);
/* Whether the annotation has a controller copy its object into other namespaces. */
bool asks_for_copies(const char *annotation);

/* The kind that a key or flag such as "tlsSecretRef" or "--publish-service" names, or NULL. */
const char *kind_named_by(const char *key);
/* Whether what is under this key is prose, a pattern or a record, and so refers to nothing. */
bool is_inert_key(const char *key);
/* Whether a {name, namespace} under this key says what to make, copy or match, not what to use. */
bool is_descriptive_key(const char *key);
