/* Carries out one probe, which may take several requests: a schema, repairs, another verb. */
#pragma once

#include "cmd/crdwait/gather/dry_run.h"
#include "cmd/crdwait/model/cel_repair.h"
#include "cmd/crdwait/model/probe.h"

/* What a synthetic object is made from. If one is of no use, the next is tried. */
enum probe_source {
    SOURCE_GIVEN,  /* the user's object or a sample, after which there is no other */
    SOURCE_STORED, /* a real object, which is what a webhook expects */
    SOURCE_SCHEMA,
    SOURCE_FULL_SCHEMA, /* with the optional fields too */
};

struct probe_run {
    /* Set by the caller. Nothing may point into the cache, which changes during the run. */
    struct arena *arena;
    struct client *client;
    struct resource resource; /* at the probe's version */
    struct probe probe;
    const char *schema;        /* JSON text; NULL to ask the server's OpenAPI */
    struct probe_reply *reply; /* its `object`, if set, is where a synthetic object starts from */
    bool calls_webhooks;       /* so it matters what a synthetic object looks like */
    const char *last_webhook;  /* if a denial by this one shows that all were called; or NULL */
    bool is_in_stand_in;       /* where an object of the same name is somebody else's */
    void (*on_done)(void *context);
    void *context;

    struct kube_call *call;
    enum dry_verb verb;
    struct value *object;
    enum probe_source source;
    bool may_repair, may_not_patch, is_stored, is_terminating, lists_own_namespace;
    struct strings managed_versions;
    struct probe_reply best; /* of the synthetic objects so far */
    struct cel_repair repair;
};

void probe_run_start(struct probe_run *run);
/* Also frees what a finished run held. */
void probe_run_cancel(struct probe_run *run);
