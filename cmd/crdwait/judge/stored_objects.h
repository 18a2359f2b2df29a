/*
 * --existing: finds stored objects that a webhook would still change, or would refuse.
 *
 * An empty dry-run patch calls the UPDATE webhooks on an object as it is stored. A webhook for
 * CREATE alone needs the object to be sent again. It goes under its own name to hear a refusal,
 * since a copy could be refused just for being a duplicate. It goes under a new name to get the
 * mutated object back.
 */
#pragma once

#include "cmd/crdwait/model/targets.h"

enum stored_step {
    STEP_UPDATE,
    STEP_SAME_NAME,
    STEP_NEW_NAME,
    STEP_END
};

/* The check of one type's objects. */
struct stored_check {
    struct arena *arena;
    struct resource resource;
    bool needs_step[STEP_END]; /* by the kinds of webhook that there are */
    size_t checked;
    struct findings findings;
};

/* The server's reply to one step for one object. */
struct stored_reply {
    struct arena *scratch;
    enum stored_step step;
    const struct value *stored;
    int status;
    const char *message; /* NULL if the request succeeded */
    const struct value *body;
};

/* NULL if there is nothing to check: no admission webhook applies, or the type has no CRD. */
struct stored_check *stored_check_new(struct arena *arena, struct cache *cache,
                                      const struct target *target);
/* The first step that is needed, from `step` on. */
enum stored_step stored_check_next(const struct stored_check *check, enum stored_step step);
/* Returns whether the object got a finding, after which it needs no further step. */
bool check_stored_reply(struct stored_check *check, const struct stored_reply *reply);
void report_unlisted(struct stored_check *check, const char *failure);
