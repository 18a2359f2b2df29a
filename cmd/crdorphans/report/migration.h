/* How a migration ends. `command` is this run's, to be typed again. */
#pragma once

#include "cmd/crdorphans/model/migration.h"
#include "common/cli/report.h"

/* The JSON field "migrations". The first `done` of them have ended. */
void put_migrations(struct report *report, const struct migrations *migrations, size_t done);
void print_migration_refused(struct report *report, const char *command);
void print_migration_stopped(struct report *report, const char *command);
void print_nothing_to_migrate(struct report *report, const struct migrations *migrations);
void print_migrated(struct report *report, const struct migrations *migrations);
