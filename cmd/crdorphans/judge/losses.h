/* The losses in a cascade that are worth stopping for: custom resources, volumes and claims. */
#pragma once

#include "cmd/crdorphans/judge/cascade.h"

void check_losses(struct arena *arena, const struct cascade *cascade, struct findings *findings);
/* A line for what will be deleted and one for what is at risk, as the details of a finding. */
void losses_describe(struct arena *arena, const struct cascade *cascade, struct strings *lines);
/* Sets Retain on each volume that the cascade would delete. NULL if there is none. */
const char *retain_command(struct arena *arena, const struct cascade *cascade);
/* The same for the volumes with these names. */
const char *retain_volumes(struct arena *arena, const struct strings *volumes);
