/*
 * Judging one target: pure functions from facts and proofs to findings. verdict.c is the outline,
 * and each stage has a file.
 */
#pragma once

#include "cmd/crdwait/judge/probe_plan.h"
#include "cmd/crdwait/model/codes.h"
#include "common/model/rbac.h"

/* A server's message may differ at each try, so progress lines leave out details that start so. */
#define QUOTED "the server said: "

struct controller {
    const char *source; /* "flag", "manifest" or "guess"; NULL if none was identified */
    struct {
        VEC(struct object_ref);
    } workloads;
    bool holds_the_wait;
};

struct verdict {
    struct target target;
    struct findings findings;
    struct probe_plan plan; /* its hooks are graded */
    struct controller controller;

    bool is_probed;     /* it has got as far as dry runs */
    bool awaits_probes; /* the dry runs on record do not answer for what is there now */
    bool wants_metrics; /* the server's call counters could settle a webhook */
    bool ends_wait;     /* waiting cannot help, and the user should hear at once */
    bool is_missing;
    size_t permanent_errors; /* waiting cannot help with these either, but they are no failure */
};

struct verdicts {
    VEC(struct verdict);
};

/* One pass over all targets. */
struct judge_context {
    struct arena *arena;
    struct cache *cache;
    const struct map *results_by_target; /* struct probe_results by target label */
    bool has_metrics;                    /* as far as is known */

    const struct targets *targets;
    struct rbac *live_rbac, *manifest_rbac; /* built on first use */
};

/* The verdicts point into the facts and proofs. They mean nothing if facts->incomplete is set. */
struct verdicts check_readiness(struct judge_context *judge);

/* An error that --allow does not name. */
bool finding_blocks(const struct wait_spec *spec, const struct finding *finding);
size_t verdict_blockers(const struct wait_spec *spec, const struct verdict *verdict);

/* For the stages. A finding is about the target unless its object is changed. */
PRINTF_LIKE(4, 5)
struct finding *verdict_add(struct judge_context *judge, struct verdict *verdict,
                            const struct finding_type *type, const char *format, ...);
/* Whether it already has a finding of this type and cause. */
bool verdict_has(const struct verdict *verdict, const struct finding_type *type, const char *cause);

void check_established(struct judge_context *judge, struct verdict *verdict); /* definition.c */
void check_deleted(struct judge_context *judge, struct verdict *verdict);
void check_served(struct judge_context *judge, struct verdict *verdict); /* serving.c */
/* Reports the APIService of this group and version, if it is an aggregated one that is down. */
bool check_api_service(struct judge_context *judge, struct verdict *verdict, const char *group,
                       const char *version);
void check_webhooks_registered(struct judge_context *judge,
                               struct verdict *verdict); /* registration.c */
void check_dry_run_replies(struct judge_context *judge, struct verdict *verdict,
                           const struct probe_results *results); /* replies.c */
void grade_webhooks(struct judge_context *judge, struct verdict *verdict,
                    const struct probe_results *results);                    /* grading.c */
void check_controller(struct judge_context *judge, struct verdict *verdict); /* controller.c */
/* Asks for what judge_controller will need, so that it loads beside the CRDs. */
void controller_prefetch(struct judge_context *judge);
