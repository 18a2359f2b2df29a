/* Finding the references of one object. */
#pragma once

#include "cmd/nsaudit/model/object.h"

/* Fills object->references: from the catalogue, then from free text and by the general rule. */
void references_collect(struct arena *arena, struct object *object, const struct value *body);
