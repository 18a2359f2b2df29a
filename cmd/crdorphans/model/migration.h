/* Moving a CRD's resources, and their field managers, into its storage version. */
#pragma once

#include "cmd/crdorphans/model/hits.h"
#include "common/model/crd.h"
#include "common/model/snapshot.h"

/* The field manager of a migration's writes. It is gone from the objects when the migration ends.
 */
#define MIGRATION_MANAGER "crdorphans-migrate"

struct migration {
    struct arena *arena;
    const struct value *object; /* the CRD, with its schemas */
    struct crd crd;
    struct strings old_versions; /* storedVersions without the storage version */
    struct strings from;         /* more versions to leave, as the user names them */
    /* Without a webhook, by old version: the fields that it lacks and the storage version has. */
    struct map lacking;

    size_t resources, managed; /* all of them, and those whose managedFields move */
    struct values rewrites;    /* the resources to write, as read at the storage version */
    struct map fuller_views;   /* by UID: a resource at an old version, if that shows more */
    struct hits dropped;       /* by field: a dry run of the write lost it */
    struct hits hidden;        /* by field: it was written, and a schema hides it */
    struct hits doubtful;      /* by version: nothing shows what its schema hides */
    struct hits disowned;      /* by manager */
    struct hits refused;       /* by the version at which a dry run failed */
    const char *trim_failure;  /* of its dry run */
};

struct migrations {
    VEC(struct migration *);
};

/* Keeps `object`. */
struct migration *migration_new(struct arena *arena, const struct value *object,
                                const struct strings *from, bool names_all);
bool migration_has_work(const struct migration *migration);
/* The fields that a version can hold and the storage version cannot. */
struct strings migration_surplus(const struct migration *migration, const char *version);

/* Whether managedFields should leave this version: it is old, unserved, gone, or named in `from`.
 */
bool migration_leaves(const struct migration *migration, const char *version);
/* "helm (v1alpha1)", for each entry of the object that is in such a version. */
struct strings migration_managers_to_move(struct arena *arena, const struct migration *migration,
                                          const struct value *object);
/* Whether the object's managedFields are not yet as the migration leaves them. */
bool migration_changes_managers(const struct migration *migration, const struct value *object);
/* The merge patch that stores `object` again. It holds no precondition. */
struct value *migration_patch(struct arena *arena, const struct migration *migration,
                              const struct value *object);
/* The patch of the CRD's status that leaves only the storage version in storedVersions. */
struct value *migration_trim_patch(struct arena *arena, const struct migration *migration);

/* The fields that `before` has and `after` lacks or has changed. What the server keeps is left out.
 */
struct strings fields_lost(struct arena *arena, const struct value *before,
                           const struct value *after);
