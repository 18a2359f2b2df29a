/*
 * --existing: finds stored objects that a webhook would still change, or would refuse.
 *
 * An empty dry-run patch calls the UPDATE webhooks on an object as it is stored. A webhook for
 * CREATE alone needs the object to be sent again. It goes under its own name to hear a refusal,
 * since a copy could be refused just for being a duplicate. It goes under a new name to get the
 * mutated object back.
 *
 * An update lets a value pass that a tightened schema forbids, as long as the value is unchanged.
 * So each object is sent again under its own name, even if no webhook needs that.
 */
#pragma once

#include "cmd/crdwait/model/targets.h"
#include "common/model/admission.h"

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
    struct strings versions;   /* that are served */
    size_t checked;
    struct findings findings;
};

/* One object on its way through the steps. */
struct stored_object {
    struct arena *arena;
    enum stored_step step;
    struct admission refusal; /* of its update, while a copy shows whether a default caused that */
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

/* NULL unless the target is the type of a CRD. */
struct stored_check *stored_check_new(struct arena *arena, struct cache *cache,
                                      const struct target *target);
/* The first step that is needed, from `step` on. */
enum stored_step stored_check_next(const struct stored_check *check, enum stored_step step);
/* A webhook may set more at a newer version, so an object is tried at the one it was written in. */
const char *stored_check_version(const struct stored_check *check, const struct value *stored);
/* Moves the object on to its next step, which is STEP_END once it has a finding. */
void check_stored_reply(struct stored_check *check, struct stored_object *object,
                        const struct stored_reply *reply);
void report_unlisted(struct stored_check *check, int status, const char *failure);
