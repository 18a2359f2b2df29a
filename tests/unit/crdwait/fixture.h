/* Judges a cluster that is a few lines of YAML. */
#pragma once

#include "cmd/crdwait/judge/judge.h"
#include "cmd/crdwait/model/metrics.h"
#include "tests/unit/common/check.h"
#include "tests/unit/crdwait/objects.h"

#define REPLIES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define DENIED_BY(name) "400 admission webhook \"" name "\" denied the request: no"
#define CALL_FAILED(name, why)                                                                     \
    "500 Internal error occurred: failed calling webhook \"" name "\": " why

/* A command line, a cluster, and its replies. The context's namespace is "shop". */
struct world {
    const char *name;   /* if nothing else names a type, it is widgets.example.com */
    bool names_no_type; /* not even that one */
    const char *file, *denied_file, *groups, *selector, *namespace, *required_webhook, *controller,
        *allow;

    const char *live;
    const char *controller_live; /* the cluster of --controller-context */
    const char *forbidden;       /* the plurals that may not be read */
    millis wall_time;
    bool is_strict, is_nearly_out_of_time;

    const char *const *replies;       /* "STATUS message" for each probe; the last one repeats */
    const char *managed_versions;     /* of the stored object, joined by commas */
    const char *final_labels;         /* of the objects in the replies, as YAML */
    const struct hook_calls *counted; /* for every webhook; NULL if /metrics may not be read */
};

/* Everything that a judge may ask for is loaded on demand, as in a real wait. */
struct verdicts judge_all(enum stage stage, const struct world *world);
/* The verdict of the last type, or else of the first target. */
struct verdict judge_world(enum stage stage, const struct world *world);
/* With the webhook configurations loaded. */
struct cache *cache_of(const struct world *world);
struct discovery *discovery_of(const char *live);
struct documents documents_of(const char *yaml);
void load_what_was_asked(struct cache *cache, const struct world *world);

/* All that the user would read of them, with each headed as in "error[code] object". */
const char *text_of(const struct findings *findings);
/* `codes` and `parts` are joined by "|". Each part must be in the text of the findings. */
void expect_findings(const char *row, const struct findings *findings, const char *codes,
                     const char *parts);

struct example {
    const char *about;
    struct world world;
    const char *codes, *parts; /* as in expect_findings */
};

#define EXPECT_EXAMPLES(stage, examples) expect_examples(stage, examples, COUNT_OF(examples))
void expect_examples(enum stage stage, const struct example *examples, size_t count);
