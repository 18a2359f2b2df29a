/*
 * What was read from a cluster at one time. kube/loader.h fills a snapshot, and judges only look
 * things up in it. A read that failed is kept with its failure, so it never passes for "none".
 */
#pragma once

#include "common/base/map.h"
#include "common/model/access.h"
#include "common/model/query.h"

struct values {
    VEC(struct value *);
};

/*
 * What an answer says of an object. It is absent only if the API server says NotFound and names it.
 * Any other 404 may come from a front end, or from a server that has yet to learn of the type.
 */
enum presence {
    PRESENCE_UNKNOWN,
    PRESENCE_FOUND,
    PRESENCE_ABSENT,
};

/* How one get, list or dry run ended. With neither a failure nor an object, there is no object. */
struct read_result {
    struct access permission; /* that the read takes; it has no resource if nothing was sent */
    int status;
    const char *failure;
    struct value *object; /* of a read by name */
    struct values items;  /* of a list, unless a callback took them */
};

/* For a list: whether it has any item that was kept. */
enum presence read_presence(const struct read_result *result);
/* RBAC refused the read. A 403 from an admission plugin is something else. */
bool read_is_forbidden(const struct read_result *result);
/* Why it failed: "you lack the permission list on pods in namespace shop", or the server's words.
 */
const char *read_problem(struct arena *arena, const struct read_result *result);

/* What a result is filed under. `name` is NULL for a list. */
struct read_key {
    const char *group, *kind, *namespace, *name, *labels;
};

struct read_key read_key_of(const struct query *query);

/* Set `arena`, and leave the rest zeroed. */
struct snapshot {
    struct arena *arena;
    struct map results; /* struct read_result, in the order of the reads */
};

/* A new, empty result to fill in; or NULL if the key has one already. */
struct read_result *snapshot_open(struct snapshot *snapshot, struct read_key key);
/* Never NULL: what was not read gives a failure with status 0. */
const struct read_result *snapshot_find(const struct snapshot *snapshot, struct read_key key);
/* The same for one object, or for the whole list if `name` is NULL. */
const struct read_result *snapshot_get(const struct snapshot *snapshot,
                                       const struct resource *resource, const char *namespace,
                                       const char *name);
