/* What the new CRDs of an upgrade would lose or break. */
#pragma once

#include "cmd/crdorphans/model/upgrade.h"

/* upgrade.c: all of the checks. */
void check_upgrade(const struct upgrade *upgrade, struct findings *findings);

/* upgrade_versions.c: who still stores or uses a version that is going. */
void check_going_versions(const struct upgrade *upgrade, const struct crd_upgrade *crd,
                          struct findings *findings);
