/*
 * The writes of a migration. Each stores one whole resource, and storedVersions is trimmed last, so
 * a migration that is cut short anywhere has lost nothing, and is finished by running it again.
 */
#pragma once

#include "cmd/crdorphans/model/backup.h"
#include "cmd/crdorphans/model/migration.h"
#include "common/net/http.h"

/* Adds the CRD, and each resource that is to be written. */
void migration_record(const struct migration *migration, struct backup *backup);
/* Rewrites, verifies and trims. With `accepts_loss`, a field that a write drops does not stop it.
 */
bool migration_apply(struct client *client, const struct migration *migration, bool accepts_loss,
                     struct findings *findings);
