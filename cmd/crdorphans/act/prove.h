/* --prove: the server itself validates the stored objects, on a scratch copy of the new CRD. */
#pragma once

#include "cmd/crdorphans/model/upgrade.h"
#include "common/model/plan.h"
#include "common/net/http.h"

struct proof {
    struct crd_upgrade *crd;
    const struct value *copy;
};

struct proofs {
    VEC(struct proof);
};

/* One for each CRD that has objects to try. */
struct proofs proofs_of(const struct upgrade *upgrade);
struct plan proofs_plan(struct arena *arena, const struct proofs *proofs);
/* Creates the copy, makes the dry runs, and removes the copy, also after a signal. */
void prove(struct arena *arena, struct client *client, const struct proof *proof,
           struct findings *findings);
