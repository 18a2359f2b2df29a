/* Which webhooks a step meets: in its own write, or in what the cluster does for it afterwards. */
#pragma once

#include "cmd/crdwait/judge/apply/apply.h"

struct guard_question {
    struct judge_context *judge;
    const struct bundle *bundle;
    const struct step *step;
};

/* The apply of the object, be that a create or an update. */
bool guards_object(const struct guard_question *question, const struct webhook *webhook);
/* The update of a built-in object, by the labels that it is stored with. */
bool guards_stored_object(const struct guard_question *question, const struct webhook *webhook);
/* The creation of its pods. */
bool guards_pod_creation(const struct guard_question *question, const struct webhook *webhook);
/* What a pod that exists still needs in order to serve: a node, a status, an endpoint. */
bool guards_pod_start(const struct guard_question *question, const struct webhook *webhook);
/* A rule names the step's group, so the webhook is the type's own and not a policy engine's. */
bool guards_by_name(const struct step *step, const struct webhook *webhook);
