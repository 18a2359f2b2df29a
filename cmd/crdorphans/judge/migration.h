/* Whether a CRD can be migrated without a loss, and what the migration then does. */
#pragma once

#include "cmd/crdorphans/model/migration.h"
#include "common/model/plan.h"

/* hidden_fields.c: notes what a rewrite of one resource, read at the storage version, would cost.
 */
void look_for_hidden_fields(struct arena *scratch, struct migration *migration,
                            const struct value *object);

/* migration.c */

/* False, with a finding, if the state of the CRD itself rules a migration out. */
bool check_can_migrate(const struct migration *migration, struct findings *findings);
/* Adds a finding for all that the reads and dry runs have shown. */
void check_migration(const struct migration *migration, struct findings *findings);
struct plan migration_plan(struct arena *arena, const struct migrations *migrations,
                           const char *backup_path);
