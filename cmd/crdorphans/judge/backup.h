/* What a backup holds beside the CRDs and resources, and what it cannot hold. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"
#include "cmd/crdorphans/model/backup_records.h"

/* Set `arena`, and leave the rest zeroed. */
struct backup_scope {
    struct arena *arena;
    struct map owners;          /* a set of the UIDs of the CRDs and resources that own something */
    struct map dependents;      /* a set of the UIDs of what they own, unless it is saved itself */
    struct map dependent_types; /* struct resource, by kind */
    struct map claims;          /* struct strings of the resources' UIDs, by the claim's UID */
    struct map volumes;         /* a set of names */
    struct map namespaces;      /* a set of names */
    struct map secrets;         /* struct object, by UID */
};

/* `namespace` is NULL for all. */
bool is_in_namespace(const struct object *object, const char *namespace);
struct backup_scope backup_scope_of(struct arena *arena, const struct owner_graph *graph,
                                    const struct strings *crds, const char *namespace);
/* Adds what the cascade reaches. `resource` is where it starts, or NULL if it starts at many. */
void backup_scope_add(struct backup_scope *scope, const struct cascade *cascade,
                      const struct object *resource);
/* Records a claim, a volume or a namespace if it is in the scope. */
void note_related(struct backup *backup, const struct backup_scope *scope,
                  const struct resource *type, const struct value *live);
/* Whether the object is terminating, and the backup has it as it was before. */
bool has_earlier_record(const struct backup *backup, const struct resource *type,
                        const struct value *live);

/* A gap that hides no workload, claim or volume is a warning: it must not cost the backup. */
void weigh_backup_gaps(const struct backup *backup, const struct owner_graph *graph,
                       struct findings *findings);
/* What a restore from this backup would lack. */
void check_backup(const struct backup *backup, const struct owner_graph *graph,
                  struct findings *findings);
/* The volumes that would be deleted with their claims. */
struct strings unretained_volumes(const struct backup *backup);
