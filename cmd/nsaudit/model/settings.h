/* What a workload's flags and variables say about namespaces. */
#pragma once

#include "cmd/nsaudit/model/field_location.h"

/* A flag or variable whose name ends in "namespace", such as --leader-election-namespace. */
struct namespace_setting {
    const char *key;       /* as it is written */
    const char *namespace; /* NULL for the pod's own, which the downward API gives */
    struct field_location field;
    const char *beside; /* the kind of an object that is named beside it, or NULL */
};

/* A Secret or ConfigMap that a flag or variable names. Never print it: it may be a password. */
struct named_object {
    const char *kind, *name;
    const char *namespace; /* NULL for the pod's own */
};

struct settings {
    struct {
        VEC(struct namespace_setting);
    } namespaces;
    struct {
        VEC(struct named_object);
    } objects;
    bool elects_no_leader; /* as with --leader-elect=false */
};

/* `pod` leads to a Pod or a pod template. A variable such as $(POD_NAMESPACE) is expanded. */
struct settings settings_of(struct arena *arena, const struct step *pod);
/* Whether one of the words of a key, such as "election" in --leader-election-id, starts so. */
bool key_has_word(const char *key, const char *start);
bool key_takes_namespace(struct arena *arena, const char *key);
