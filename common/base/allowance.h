/*
 * What --allow accepts. CODE accepts every finding with that code. CODE:NAMESPACE/NAME accepts
 * those about one object or workload, and * stands for any part of either name. An object that has
 * no namespace is CODE:NAME.
 */
#pragma once

#include "common/base/error.h"
#include "common/base/finding.h"

/* Sets `code`. It fails if what follows the code could match no object. */
bool allowance_parse(struct arena *arena, const char *text, const char **code, struct error *err);

/* `allowed` is the values of --allow. */
bool is_allowed(const struct strings *allowed, const struct finding_type *type,
                struct object_ref object);
/* By its object, or by its workload. */
bool finding_is_allowed(const struct strings *allowed, const struct finding *finding);
/* It is an error, and --allow does not accept it. */
bool finding_is_blocking(const struct strings *allowed, const struct finding *finding);

/* "--allow no-room:db/kafka-2", quoted for the shell; only the code if the object has no name. */
const char *allow_flag(struct arena *arena, const struct finding_type *type,
                       struct object_ref object);
/*
 * Text shows the advice of only one of the findings that fold. So this makes an allow_flag in their
 * advice accept them all: it names a few objects, or else only the code.
 */
void allow_flags_widen(struct arena *arena, struct findings *findings);
