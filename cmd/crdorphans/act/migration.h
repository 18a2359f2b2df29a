/*
 * The writes of a migration. Each stores one whole resource, and storedVersions is trimmed last, so
 * a migration that is cut short anywhere has lost nothing, and is finished by running it again.
 */
#pragma once

#include "cmd/crdorphans/model/backup.h"
#include "cmd/crdorphans/model/migration.h"
#include "common/net/http.h"

/* Saves the CRDs, and each resource that is to be written. */
bool migrations_back_up(const struct migrations *migrations, struct backup *backup,
                        const char *path, struct error *err);
/* Rewrites, verifies and trims. A write that drops a field stops it, unless `allowed` accepts that.
 */
bool migration_apply(struct client *client, const struct migration *migration,
                     const struct strings *allowed, struct findings *findings);
