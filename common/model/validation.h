/* Whether one schema asks more of an object than another. Only the server can say who fails it. */
#pragma once

#include "common/data/value.h"

/*
 * A line for each rule that `to` adds or narrows, such as "spec.size: minimum 3". Both are an
 * openAPIV3Schema. A rule that cannot be compared, such as a changed pattern, counts as narrower.
 */
struct strings tightened_rules(struct arena *arena, const struct value *from,
                               const struct value *to);
