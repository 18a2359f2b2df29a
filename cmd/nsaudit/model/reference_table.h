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

/* One row of the table: a field that holds a reference. */
struct reference_rule {
    /* Kinds between spaces. ANY_POD starts at a pod's spec, wherever the kind keeps it. */
    const char *kinds;
    /* Keys joined by dots. "[]" takes every item, and a '*' is a wildcard within a key, and "**" is
     * any number of keys. */
    const char *path;
    enum form form;
    const char *target; /* "Kind" or "Kind.group"; a `kind` beside the name overrides it */
    unsigned traits;
    const char *effect;
    const char *name_key, *namespace_key; /* for FORM_OBJECT, if not "name" and "namespace" */
    const char *group_suffix;             /* for kinds whose names other projects use too */
};

#define ANY_POD "(pod)"

/* It ends with a zeroed row. */
extern const struct reference_rule reference_rules[];
/* The same, but `path` is the key of an annotation on any kind. */
extern const struct reference_rule annotation_rules[];

bool rule_applies_to(const struct reference_rule *rule, const char *group, const char *kind);
/* Whether the kind has a field that can name another namespace, so that it must be listed there. */
bool kind_refers_across(const char *kind);
/* Whether a rule names the kind as its target. Every such kind is namespaced. */
bool is_target_of_rule(const char *kind);
/*
 * Whether the table knows every reference in the kinds of this API group. That holds for most of
 * Kubernetes' own groups, but not for all, and for no custom group.
 */
bool rules_cover_group(const char *group);

/* An object of `kind` that a controller makes in the namespace of a `maker`. */
struct generated_object {
    const char *maker, *kind;
    const char *path; /* of its name, or of a list of {name} */
    const char *name; /* if that is absent; NULL for the maker's own name */
};
const struct generated_object *generated_object_of(const char *kind);
/* Whether the annotation has a controller copy its object into other namespaces. */
bool asks_for_copies(const char *annotation);

/* The kind that a key or flag such as "tlsSecretRef" or "--publish-service" names, or NULL. */
const char *kind_named_by(const char *key);
/* Whether what is under this key is prose, a pattern or a record, and so refers to nothing. */
bool is_inert_key(const char *key);
/* Whether a {name, namespace} under this key says what to make, copy or match, not what to use. */
bool is_descriptive_key(const char *key);
