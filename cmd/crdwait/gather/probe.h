/* Carries out one probe, which may take several requests: a schema, repairs, another verb. */
#pragma once

#include "cmd/crdwait/gather/dry_run.h"
#include "cmd/crdwait/model/cel_repair.h"
#include "cmd/crdwait/model/probe.h"

struct probe_run {
    /* Set by the caller. Nothing may point into the cache, which changes during the run. */
    struct arena *arena;
    struct client *client;
    struct resource resource; /* at the probe's version */
    struct probe probe;
    const char *schema;        /* JSON text; NULL to ask the server's OpenAPI */
    struct probe_reply *reply; /* its `object`, if set, is where a synthetic object starts from */
    void (*on_done)(void *context);
    void *context;

    struct kube_call *call;
    enum dry_verb verb;
    struct value *object;
    bool may_repair, may_not_patch, is_terminating;
    struct cel_repair repair;
};

void probe_run_start(struct probe_run *run);
/* Also frees what a finished run held. */
void probe_run_cancel(struct probe_run *run);
