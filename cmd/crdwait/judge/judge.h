/*
 * Pure functions from the cache and the results of dry runs to a verdict for each target.
 * readiness.c is the outline, and each stage has a file.
 */
#pragma once

#include "cmd/crdwait/model/verdict.h"
#include "common/model/operator.h"

/* How long an operator may take from ready to registered. A change of leader takes about 17 s. */
#define TIME_TO_REGISTER (30 * SECOND)

/* One pass over all targets. */
struct judge_context {
    struct arena *arena;
    struct cache *cache;
    struct cache *controller_cache;      /* of --controller-context, or NULL */
    const struct map *results_by_target; /* struct probe_results by label */
    bool has_metrics;                    /* as far as is known */
    bool is_nearly_out_of_time;          /* so a mere doubt must no longer hold the wait */

    const struct targets *targets;
    struct live_configs configs;                  /* from the stage "admitted" on */
    struct rbac_index *live_rbac, *manifest_rbac; /* built on first use */
};

/* The verdicts point into the cache and the results. They are void if the cache is incomplete. */
struct verdicts check_readiness(struct judge_context *judge);

/* established.c */
void check_established(struct judge_context *judge, struct verdict *verdict);
void check_deleted(struct judge_context *judge, struct verdict *verdict);
/* Gives the finding the way to make the live CRD the one in the file, if that is safe now. */
void suggest_crd_fix(struct judge_context *judge, const struct target *target,
                     struct finding *finding);

/* served.c */
void check_served(struct judge_context *judge, struct verdict *verdict);
void check_built_in_served(struct judge_context *judge, struct verdict *verdict);

/* api_services.c */
void check_api_service(struct judge_context *judge, struct verdict *verdict);
/* For a version that does not answer. If an aggregated API serves it, says so and returns true. */
bool blame_api_service(struct judge_context *judge, struct verdict *verdict, const char *group,
                       const char *version);

/* probe_plan.c. `last` holds the results of any earlier plan for the target, or is NULL. */
struct probe_plan plan_probes(struct judge_context *judge, const struct target *target,
                              const struct probe_results *last);

/* webhook_registered.c */
void check_webhooks_registered(struct judge_context *judge, struct verdict *verdict);
/* For a webhook-missing finding about a configuration that has no rules. */
const char *stub_advice(struct arena *arena, struct object_ref config);
/* --require-webhook, for files that have no custom type. */
void check_required_by_install(struct judge_context *judge, struct verdicts *verdicts);

/* webhook_signs.c. For a verdict whose controller is up. */
void check_signs_of_webhook(struct judge_context *judge, struct verdict *verdict);

/* foreign_pods.c. For a verdict whose webhooks are graded. */
void check_foreign_pods(struct judge_context *judge, struct verdict *verdict);

/* deadlock.c. If the workload's pods are refused by a webhook that they serve, gives the way out.
 */
void explain_deadlock(struct judge_context *judge, const struct workload *workload,
                      struct finding *finding);

/* dry_run_replies.c */
void check_dry_run_replies(struct judge_context *judge, struct verdict *verdict,
                           const struct probe_results *results);

/* webhook_grades.c */
void grade_webhooks(struct judge_context *judge, struct verdict *verdict,
                    const struct probe_results *results);

/* webhook_errors.c. The fault behind the server's error for a call; `hook` is NULL if unknown. */
const struct finding_type *call_fault(struct judge_context *judge, const struct hook *hook,
                                      const char *error);
/* Adds one finding for each Service and fault. `error` is the server's, or NULL. */
void report_hook_down(struct judge_context *judge, struct verdict *verdict, const struct hook *hook,
                      const struct finding_type *fault, const char *error);

/* controller.c */
void check_controller(struct judge_context *judge, struct verdict *verdict);
/* Asks for what check_controller will need, so that it loads beside the CRDs. */
void prefetch_controller(struct judge_context *judge);
/* Whether the workload has the permission, by a rule that names the type's group. */
bool controller_may(struct judge_context *judge, const struct controller *controller,
                    const struct workload *workload, const struct operator_question *question);
