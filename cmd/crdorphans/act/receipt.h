/*
 * Remembers that a rescue has finished. The cluster cannot tell: a CRD that was deleted since looks
 * like one whose rescue was killed between letting it go and creating it again.
 */
#pragma once

#include "cmd/crdorphans/model/backup.h"

/* A failure is ignored: without a receipt, --resume shows a plan and asks. */
void receipt_write(const struct backup *backup);
/* Its path, or NULL if there is none. */
const char *receipt_find(const struct backup *backup);
