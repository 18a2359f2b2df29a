/* Kubernetes quantities, such as "250m" and "1.5Gi", as whole thousandths. */
#pragma once

#include "common/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Rounds up, as the server does, and saturates at INT64_MAX (8 PiB). Accepts NULL, and fails. */
bool quantity_parse(const char *text, int64_t *thousandths);
/* Saturates. */
int64_t quantity_add(int64_t a, int64_t b);
/* "3", "1500m". */
const char *quantity_format(struct arena *arena, int64_t thousandths);
/* "512Mi", "1.5Gi": for people, so it rounds. */
const char *quantity_format_bytes(struct arena *arena, int64_t thousandths);
