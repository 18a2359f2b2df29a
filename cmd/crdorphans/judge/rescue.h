/* The rescue's decisions. They see only a rescue_state, and the replies that they are handed. */
#pragma once

#include "cmd/crdorphans/judge/dead_hooks.h"
#include "cmd/crdorphans/judge/operators.h"
#include "cmd/crdorphans/judge/permissions.h"
#include "cmd/crdorphans/model/rescue.h"

/* rescue_scope.c: which CRDs a new rescue covers. Their names go into the backup. */

/* `chosen` gets those that exist. A CRD that is gone is accepted if objects still name it. */
bool choose_named_crds(struct rescue_state *state, const struct strings *typed,
                       struct crd_entries *chosen, struct error *err);
bool has_other_terminating_crd(const struct rescue_state *state);
/* Adds each terminating CRD that has the same operator as a chosen CRD. */
void choose_related_crds(struct rescue_state *state, const struct operator_index *operator_index,
                         struct crd_entries *chosen, struct findings *findings);
/* Warns where -n or --name was given and does not apply. */
void check_narrowing(const struct rescue_state *state, const struct crd_entries *chosen,
                     struct findings *findings);
/* Fails on a --name that matches nothing, which is more likely a typing mistake than good news. */
bool check_names_exist(const struct rescue_state *state, struct error *err);

/*
 * rescue_contents.c: what goes into the backup, and whether there is work to do. On a resume, the
 * backup gains what is new and keeps what is gone. Call these in this order.
 */

/* Fills `state->crds` from the backup, and forgets that there was work. */
void note_crd_names(struct rescue_state *state);
/* `live` is NULL if the CRD is absent. The state keeps pointers into it. */
void note_crd(struct rescue_state *state, struct rescued_crd *crd, const struct value *live);
/* Before a list of the CRD's resources, each of which then goes to note_resource. */
void forget_resources(struct rescue_state *state, const struct rescued_crd *crd);
void note_resource(struct rescue_state *state, const struct rescued_crd *crd,
                   const struct resource *type, const struct value *live);
void note_terminating_namespaces(struct rescue_state *state);
/* The set of UIDs that are about to stop existing, or may. */
struct map rescued_uids(const struct rescue_state *state);
/* The objects that name one of `uids` as an owner. Read each, and give it to record_dependent. */
struct objects dependents_of_uids(const struct rescue_state *state, const struct map *uids);
void note_detached_dependents(struct rescue_state *state);
void note_volumes(struct rescue_state *state);

/* These may be called in any order. */

/* Whether objects name an owner of this type, although its CRD is gone. */
bool has_unserved_owners(const struct rescue_state *state, const char *crd_name);
/* What the resources run: all that would follow them, but not what only their CRDs own. */
struct cascade rescue_operands(const struct rescue_state *state);
/* Fills `state->new_uids` for the detached owners that were last seen alive. */
void note_new_uids(struct rescue_state *state);

/* rescue_preflight.c: what must hold before the first write. */

void check_other_rescues(const struct rescue_state *state, struct findings *findings);
void check_operators_stopped(const struct rescue_state *state,
                             const struct operator_index *operator_index, millis now,
                             struct findings *findings);
void check_terminating_namespaces(const struct rescue_state *state, struct findings *findings);
struct accesses needed_permissions(const struct rescue_state *state);

/* rescue_probes.c: dry runs of the rescue's writes. */

enum probe_verb {
    PROBE_CHANGE,
    PROBE_BLOCK, /* a new owner reference with blockOwnerDeletion */
    PROBE_CREATE,
    PROBE_DELETE
};

struct probe_reply {
    int status;
    const char *reason;
    const char *message;       /* NULL exactly when the request succeeded */
    bool says_absent;          /* it is a 404 that names the object */
    const struct value *field; /* the probe's field, in the object that the server would store */
};

struct probe {
    enum probe_verb verb;
    const struct object_id *id;
    const struct value *body; /* a merge patch, the object, or DeleteOptions */
    const char *field;        /* the path that a patch sets, or NULL */
    struct probe_reply reply;
};

struct probes {
    VEC(struct probe);
};

/* All but the creation of resources, which the server refuses while their CRD terminates. */
struct probes probes_of_changes(const struct rescue_state *state);
struct probes probes_of_creation(const struct rescue_state *state, const struct rescued_crd *crd);
/* Takes the probes with their replies. */
void check_probes(const struct rescue_state *state, const struct probes *probes,
                  struct findings *findings);

/* rescue_webhooks.c: admission webhooks that are down. These read `state->snapshot`. */

void check_webhooks_listed(const struct rescue_state *state, struct findings *findings);
/* For a dry run that failed to call a hook. False if no hook that fails closed has this name. */
bool add_failed_webhook(const struct rescue_state *state, const char *name, const char *problem,
                        struct findings *findings);
/*
 * The hooks that could refuse to create the CRD's resources, unless the dry runs in `findings` have
 * tried them all. A dry run ends at the first dead hook, and under a terminating CRD before any.
 */
struct configured_hooks unprobed_hooks(const struct rescue_state *state,
                                       const struct rescued_crd *crd,
                                       const struct findings *findings);
/* Needs the hooks' backends. The set of namespaces whose labels check_hooks_up needs too. */
struct map namespaces_to_match(const struct rescue_state *state, const struct rescued_crd *crd,
                               const struct configured_hooks *hooks, millis now);
void check_hooks_up(const struct rescue_state *state, const struct rescued_crd *crd,
                    const struct configured_hooks *hooks, millis now, struct findings *findings);

/* rescue_verify.c: how the cluster differs from the backup in the end. `live` is NULL if absent. */

/* Returns false if another run of the rescue has work to do for the object. */
bool check_object_restored(const struct rescue_state *state, const struct rescued_object *object,
                           const struct value *live, const char *backup_path,
                           struct findings *findings);
void check_dependent_restored(const struct rescue_state *state, const struct dependent *dependent,
                              const struct value *live, struct findings *findings);
/* The parts of those two that a restore shares. */
void check_recreated(struct arena *arena, const struct saved_object *saved,
                     const struct value *live, const char *backup_path, struct findings *findings);
void check_owner_restored(struct arena *arena, const struct object_id *id,
                          const struct value *reference, const struct value *live,
                          struct findings *findings);
void check_old_uid(struct arena *arena, const struct object_id *id, const struct value *live,
                   const char *uid, struct findings *findings);

/* rescue_remaining.c: what a rescue leaves for the user to do. */

void add_status_refused(struct arena *arena, const struct object_id *id, const char *message,
                        struct findings *findings);
/* For a volume that is bound, and for one that has lost its claim. */
void add_retained_volume(struct arena *arena, const char *volume, const char *old_policy,
                         struct findings *findings);
struct finding *add_unbound_volume(struct arena *arena, const char *volume, const char *claim,
                                   struct findings *findings);
/* `phase` is the volume's status.phase, or NULL if it is unknown. */
void check_retained_volume(const struct rescue_state *state, const struct retained_volume *volume,
                           bool is_gone, const char *phase, struct findings *findings);
/* The volumes that had the policy Retain anyway, and have lost their claims. */
void check_other_volumes(const struct rescue_state *state, struct findings *findings);
/* Whether one of those two says that a volume must be bound again. */
bool finding_is_unbound_volume(const struct finding *finding);
void check_others_terminating(const struct rescue_state *state, struct findings *findings);
void check_missing_crds(const struct rescue_state *state, const char *backup_path,
                        struct findings *findings);
/* For a rescue that stopped after its backup was written. */
void add_rescue_stopped(struct arena *arena, const char *backup_path, struct findings *findings);
