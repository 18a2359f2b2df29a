/* What an unquoted YAML scalar means to kubectl, which reads YAML 1.1. */
#pragma once

#include "common/data/value.h"

/* Sets the type, and the text as JSON spells it. Fails on .inf and .nan, which JSON lacks. */
bool yaml_resolve_plain(struct arena *arena, const char *text, struct value *value);
