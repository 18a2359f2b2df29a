/* What every cluster has, and what is put into another namespace on purpose. */
#pragma once

#include "cmd/nsaudit/model/object.h"

#define KUBE_SYSTEM "kube-system"

struct well_known {
    const char *kind, *name;
    const char *namespace; /* NULL if every namespace has it */
    bool only_there;       /* otherwise it is usual there, and can be anywhere */
};

/* NULL for any other object. */
const struct well_known *well_known_find(const char *kind, const char *name);
/* Whether it is a well-known object in its proper place. */
bool well_known_is_at(const char *kind, const char *name, const char *namespace);
bool is_in_every_namespace(const char *kind, const char *name);
/* Whether it is one of Kubernetes' roles for checking a caller's identity. It takes "Kind/name". */
bool only_authenticates(const char *role);

/* Whether Kubernetes keeps its own things there, so that add-ons have reasons to be there too. */
bool is_system_namespace(const char *name);
bool is_in_every_cluster(const char *namespace);
/* Whether the "b" of "a.b" is a common namespace, or a name that no top-level domain can have. */
bool looks_like_namespace(const char *name);
/* Whether it is a usual end of a host's or a file's name, as "com", "de" and "conf" are. */
bool looks_like_suffix(const char *name);
/* Whether it is there for a script to replace, as "${NS}", "<namespace>" and "CHANGE-ME" are. */
bool looks_like_placeholder(const char *name);
/* Whether the hosts in this kind, or under this key, are those that clients outside ask for. */
bool serves_outside_names(const char *name);
/* Whether it looks for the pods or Services of the control plane, which no chart ships. */
bool selects_control_plane(const struct reference *reference);
/* Whether it is a Service for the control plane's pods, with or without endpoints of its own. */
bool fronts_control_plane(const struct object *object);
/* Whether a collector in another namespace reads it, as with monitors and dashboards. */
bool is_collected_elsewhere(const struct object *object);
/* Whether so many programs have this name that it tells nothing about who wrote a field. */
bool is_common_program(const char *name);

/* Whether it is made only of words that any operator may use, as "webhook-service" is. */
bool is_generic_name(struct arena *arena, const char *name);
/* Whether the text configures a program that passes data on to another of its own kind. */
bool speaks_of_forwarding(struct arena *arena, const char *text);
