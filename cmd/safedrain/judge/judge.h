/* The decisions that have no header of their own. */
#pragma once

#include "cmd/safedrain/model/progress.h"
#include "cmd/safedrain/model/replacement.h"

/* plan.c: decides what becomes of each pod on the nodes of `state`. */
struct drain_plan *plan_drain(struct arena *arena, const struct drain_config *config,
                              struct cluster_state *state);

/* The steps of plan_drain. */

/* owners.c: whether the pod belongs to a DaemonSet that exists, or may exist. */
bool is_daemon_pod(struct drain_plan *plan, const struct pod_plan *planned);
/* Sets planned->workload. */
void assign_workload(struct drain_plan *plan, struct pod_plan *planned);
/* Reports a pod that nothing recreates, or lets it go if the user has agreed. */
void check_owner(struct drain_plan *plan, struct pod_plan *planned);

/* settings.c: fills in a new workload from its owner, given its first pod. */
void read_settings(struct drain_plan *plan, struct workload_plan *workload,
                   const struct pod_plan *planned);
/* A custom owner's number of replicas says nothing of a workload that has its other pods too. */
void drop_settings_unless_replica(struct workload_plan *workload, const struct pod_plan *planned);

/* jobs.c: under --wait-for-jobs, has a Job's running pod wait. Returns whether it does. */
bool wait_for_job(struct drain_plan *plan, struct pod_plan *planned);
/* Comes before the forecast, since a Job that fails makes no replacement. */
void check_jobs(struct drain_plan *plan);
/* replacements.c: admission and room. It also decides which pods surge, which depends on both. */
void check_replacements(struct drain_plan *plan);
/* dependencies.c: the ConfigMaps, Secrets and claims that the replacement needs. */
void check_dependencies(struct drain_plan *plan, struct pod_plan *planned);
/* blind_spots.c: sets candidate->blind_spot, and leaves what it names out of the forecast. */
void find_blind_spot(struct drain_plan *plan, const struct pod_plan *planned,
                     const struct replacement *replacement, const struct value *admitted,
                     struct candidate *candidate);
/* placement.c: both come after the forecast. */
void report_fit(struct drain_plan *plan, struct pod_plan *planned);
void check_spread_after_surge(struct drain_plan *plan, const struct workload_plan *workload);
/* webhooks.c: marks the workloads that serve one, and reports one that would lock itself out. */
void check_webhooks(struct drain_plan *plan);
/* True also where the webhooks could not be read. */
bool webhook_may_see_evictions(struct arena *arena, const struct drain_plan *plan,
                               const char *namespace);
/* operators.c: sets each workload's operators, and reports an operator that does not run. */
void check_operators(struct drain_plan *plan);
/* helpers.c: its owner is a pod on the same node, so it goes with that pod. */
bool follows_owner_pod(const struct pod_plan *planned);
/* Sets is_helper. It comes after the webhooks and the operators. */
void mark_helpers(struct drain_plan *plan);
/* risks.c: what the drain may cost even though it can go ahead. */
void check_risks(struct drain_plan *plan);

/* volumes.c: data that an eviction deletes, and then data that stays behind or is shared. */
void check_empty_dirs(struct drain_plan *plan, struct pod_plan *planned);
void check_deleted_claims(struct drain_plan *plan, struct pod_plan *planned);
void check_host_paths(struct drain_plan *plan, const struct pod_plan *planned);
void check_shared_claims(struct drain_plan *plan, const struct pod_plan *planned);

struct quota_fit {
    const char *quota;     /* a quota that has no room for both pods at once, or NULL */
    const char *shortfall; /* set if it has no room even for the new pod alone */
};

/* quotas.c: `refusal` is the server's answer to a dry run, or NULL. It covers scoped quotas. */
struct quota_fit check_quota_fit(struct arena *arena, const struct values *quotas,
                                 const char *refusal, const struct value *old,
                                 const struct value *new);

/* pacing.c: why a pod may not go yet. Call replicas_update and replicas_match first. */
enum wait_reason pacing_before_eviction(const struct drain_progress *progress,
                                        const struct pod_progress *pod, millis now);
enum wait_reason pacing_before_surge(const struct drain_progress *progress,
                                     const struct pod_progress *pod, millis now);
