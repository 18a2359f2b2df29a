/* Waiting for the replacements that earlier runs still owe. */
#pragma once

#include "cmd/safedrain/model/drain.h"

/* Leaves `is_in_arrears` set on each node that is still owed one. False if the drain must stop. */
bool arrears_await(struct drain *drain);
