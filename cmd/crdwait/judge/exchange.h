/* What the judges of a dry run's reply share. */
#pragma once

#include "cmd/crdwait/judge/judge.h"

/* One probe and its reply. */
struct exchange {
    struct arena *arena;
    struct judge_context *judge;
    struct verdict *verdict;
    const struct probe *probe;
    const struct probe_reply *reply;
};

/* Adds a finding about the user's object that the probe sent. */
struct finding *add_for_object(const struct exchange *exchange, const struct finding_type *type,
                               const char *message);
/* Several probes often fail for one reason, which is said once. NULL if it has been said. */
struct finding *add_once(const struct exchange *exchange, const struct finding_type *type,
                         const char *message, const char *command);
const char *describe_permission(const struct exchange *exchange, const char *verb);

/* object_replies.c. What the server thinks of the user's object itself. */
void check_user_object(const struct exchange *exchange);

/* untried_objects.c. If the reply says nothing of the real apply, notes that and returns true. */
bool note_if_untried(const struct exchange *exchange);

/* dropped_versions.c. If a version that the CRD has dropped is the cause, says so and returns true.
 */
bool blame_dropped_version(const struct exchange *exchange);
