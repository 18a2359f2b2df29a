/* Keeps the values of a Secret out of what a server or a webhook says about that Secret. */
#pragma once

#include "common/model/resource.h"

/* Returns `message` as it is for any other kind of object, or if it is NULL. */
const char *without_secrets(struct arena *arena, const struct value *object, const char *message);
