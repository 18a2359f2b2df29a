/* What is kept of an object: its identity, its references, and where it was read. */
#pragma once

#include "cmd/nsaudit/model/exemptions.h"
#include "cmd/nsaudit/model/field_location.h"
#include "cmd/nsaudit/model/root.h"
#include "cmd/nsaudit/model/settings.h"
#include "common/data/manifest.h"
#include "common/model/rbac.h"
#include "common/model/selector.h"

/* What is known about a kind of reference. */
enum trait {
    REQUIRED = 1 << 0,    /* it must give a namespace */
    CALLED = 1 << 1,      /* the API server calls the target */
    FIXABLE = 1 << 2,     /* --fix may change its namespace */
    ONE_OF_MANY = 1 << 3, /* a wrong entry does no harm beside a correct entry */
    GRANTS = 1 << 4,      /* it gives permissions to the target */
    OPTIONAL = 1 << 5,    /* the object may work without the target */
    GUESSED = 1 << 6,     /* the target's kind is a guess */
    IN_TEXT = 1 << 7,     /* it is a name inside free text */
    SHORT_HOST = 1 << 8,  /* "service.namespace", which any host name looks like */
    IN_FLAG = 1 << 9,     /* only the program knows what it means, so it is never rewritten */
    FIXED_KIND = 1 << 10, /* it is no reference if a `kind` beside it names another kind */
    INJECTS_CA = 1 << 11, /* cert-manager copies a CA from the target */
    DORMANT = 1 << 12,   /* nothing uses it yet: the conversion webhook of a CRD with one version */
    BARE_PAIR = 1 << 13, /* a namespace and a name in a setting that may mean something else */
    /* Healthy installs can have it: a warning passes --strict, and it needs no permission. */
    LENIENT = 1 << 14,
    MAY_CROSS = 1 << 15, /* a `namespace` can be added, so the two ends need not be together */
    IN_QUERY = 1 << 16,  /* the labels of a Prometheus query give the name and the namespace */
    /* It is in a chart's values, which may land anywhere, so it counts only with a namespace. */
    IN_VALUES = 1 << 17,
    /* It counts as a reference only if the target exists somewhere. */
    AMBIGUOUS = SHORT_HOST | BARE_PAIR | IN_QUERY,
};

struct object;

struct objects {
    VEC(struct object *);
};

struct reference {
    struct object *from;
    const char *kind, *group; /* of the target; either may be unknown */
    const char *name;         /* NULL in a selector, and where only a namespace is named */
    const struct selector *selector;
    const char *namespace;     /* where it looks */
    struct strings namespaces; /* the same; only a monitor has several */
    bool implicit;             /* it has no namespace of its own, and looks in that of its object */
    unsigned traits;
    const char *effect; /* what follows if it is broken: "its pods cannot start" */
    struct field_location field;
    const char *name_pointer; /* of a name that is a field of its own */
    const char *setting;      /* the flag or variable that names only a namespace */

    struct objects targets; /* what it finds; set by index_link */
};

struct references {
    VEC(struct reference *);
};

/* Zeroed in a live object. */
struct file_origin {
    const struct root *root;
    const struct document *document;
    const char *template; /* "CHART/templates/x.yaml", as Helm names it; may be NULL */
};

/* Zeroed in an object from a file. */
struct live_origin {
    const struct resource *resource;
    const char *uid;
    bool has_owner, is_helm_managed, from_crds_directory;
    struct strings field_managers;
    struct strings programs; /* what its containers run */
};

/* Zeroed unless the object is a role or a binding. */
struct rbac_part {
    struct {
        VEC(struct role_rule);
    } rules;
    bool has_all_rules;       /* otherwise they were not read, or are still to be aggregated */
    struct accounts accounts; /* an empty namespace is the binding's own */
    bool binds_groups;        /* of accounts */
};

/* Set by index_link. Of Services with one selector, only the first is linked to every target. */
struct links {
    struct objects neighbours; /* tied to the object by an implicit reference, either way */
    struct references users;   /* every reference that finds the object */
};

struct object {
    struct object_ref id; /* with the namespace that it lands in; NULL if cluster-wide */
    const char *group;
    struct field_location namespace_field; /* metadata.namespace */
    struct labels labels, pod_labels;
    struct references references;

    /* The chart that it was rendered from, or "namespace/name" of its release. May be NULL. */
    const char *install;
    bool in_scope; /* otherwise it matters only as a target, or for its references into the scope */

    const char *generated_kind; /* of what its controller makes, such as a Secret */
    struct strings generated_names;
    const char *role;            /* of a binding: "ClusterRole/view" */
    const char *policy;          /* of a policy's binding: the policy's name */
    const char *defined_kind;    /* of a CRD; the paramKind of a policy */
    const char *chart_namespace; /* if `installs_chart`; NULL for its own */
    bool installs_chart;         /* as a HelmRelease does */
    const char *account;         /* if `runs_pods` */
    bool runs_pods, holds_data;
    bool is_alias;  /* an ExternalName Service */
    bool is_copied; /* a controller copies it into other namespaces */

    struct settings settings;     /* of a workload */
    struct admission_hooks hooks; /* of a webhook configuration */
    struct rbac_part rbac;

    struct file_origin file;
    struct live_origin live;
    struct links links;
};

/* For `skip`: the large parts of an object, which hold no reference. */
extern const char *const UNREAD_FIELDS[];

/* Copies what it needs. Items of a list lack a kind, so it is given in `id`. */
struct object *object_read_identity(struct arena *arena, struct object_ref id,
                                    const struct value *body);
/* Reads the field managers and programs. Set `install` and `live.has_owner` first. */
void object_read_managers(struct arena *arena, struct object *object, const struct value *body);

bool object_is(const struct object *object, const char *kind);
/* Whether it is from a chart's crds/, which Helm installs as it is and never upgrades. */
bool object_is_under_crds(const struct object *object);
/* Whether it was read straight from a file whose path looks like one under a chart's crds/. */
bool object_is_from_crds_file(const struct object *object);

/* For a map that tells things apart by identity. */
static inline const char *address_key(struct arena *arena, const void *address)
{
    return text_format(arena, "%p", address);
}

/* Whether it has any of `traits`. */
static inline bool has_trait(const struct reference *reference, unsigned traits)
{
    return (reference->traits & traits) != 0;
}
