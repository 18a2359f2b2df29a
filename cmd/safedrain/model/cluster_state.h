/* All that was read for one plan. gather.h fills it, and the judges only look things up. */
#pragma once

#include "cmd/safedrain/model/nodes.h"
#include "cmd/safedrain/model/pod.h"

extern const struct resource CSI_NODES, NETWORK_POLICIES, VOLUME_ATTACHMENTS;

struct objects {
    VEC(struct value *);
};

/* The outcome of one get, list or dry run. With neither a failure nor an object, there is none. */
struct reading {
    struct arena *arena;
    const char *path;
    const char *right; /* that it takes, in words */
    int status;
    const char *failure;
    struct value *object;
    struct objects items;
};

bool reading_lacks_right(struct arena *arena, const struct reading *reading);

/* A pod on a node that is being drained. */
struct resident {
    const struct pod *pod;
    const struct value *object;
};

struct survey {
    struct arena *arena;
    millis wall;
    struct objects nodes;
    struct {
        VEC(struct resident);
    } residents;
    struct map readings;
    struct fleet fleet;
    const struct reading *fleet_failure; /* NULL if the fleet is whole */
    struct pods unready, surged;         /* in the whole cluster */
};

struct survey *survey_new(struct arena *arena, millis wall);
void survey_add_resident(struct survey *survey, const struct value *pod);
/* For every pod of the cluster. */
void survey_add_pod(struct survey *survey, const struct value *pod);

/* What a reading is of. `name` is NULL for a list. */
struct subject {
    const char *group, *kind, *namespace, *name;
};

struct subject subject_of(const struct resource *resource, const char *namespace, const char *name);
struct subject owner_subject(const struct owner_ref *owner, const char *namespace);
/* The dry run of a replacement; see replacement.origin. */
struct subject trial_subject(const char *origin);

/* A new, empty reading; or NULL if the subject has one. */
struct reading *survey_open(struct survey *survey, struct subject subject);
/* What was never read gives a failure. */
const struct reading *survey_get(const struct survey *survey, struct subject subject);

enum standing {
    OWNER_UNKNOWN,
    OWNER_PRESENT,
    OWNER_GONE, /* or going, or its name is another object's now */
};

struct owner {
    const struct owner_ref *ref;
    enum standing standing;
    const struct reading *reading;
    const struct value *object; /* only if it is present */
};

struct owner survey_owner(const struct survey *survey, const struct owner_ref *ref,
                          const char *namespace);
/* The Deployment of a ReplicaSet's pod; `ref` is NULL if it has none. */
struct owner survey_deployment(const struct survey *survey, const struct pod *pod);

/* The names of the claims that a pod uses; `ephemeral` adds those that go with it. */
struct strings pod_claims(struct arena *arena, const struct value *pod, bool ephemeral);
/* The name of the volume bound to a claim, or NULL. */
const char *survey_volume_name(const struct survey *survey, const char *namespace,
                               const char *claim);
