/* Filling a result of the snapshot from a request that kube/loader.h cannot make. */
#pragma once

#include "common/kube/loader.h"

/* What to keep of a reply's body, such as value_copy. The rest goes at once. */
typedef struct value *reply_keeper(struct arena *arena, const struct value *body);

/* `result` comes from snapshot_open. Call kube_wait afterwards. */
void load_reply(const struct loader *loader, const struct kube_request *request, reply_keeper *keep,
                struct read_result *result);
/* The same for a dry run, of which any refusal is a failure, also NotFound. */
void load_dry_run(const struct loader *loader, const struct kube_request *request,
                  struct read_result *result);
