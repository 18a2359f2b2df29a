/* A gate is a wait for a few of a bundle's objects, which --apply runs just before it stores them.
 */
#pragma once

#include "cmd/crdwait/judge/apply/apply.h"
#include "common/cli/run.h"

struct gates {
    VEC(struct gate *);
    struct run *run;
    struct client *client;
    struct client *controller_client; /* for --controller-context, or NULL */
    const struct wait_spec *spec;     /* the user's */
};

void gates_open(struct gates *gates, const struct gate_request *request);
/*
 * Call after each step of the loop. It hands back the steps of each gate that has ended, as cleared
 * or as failed, and returns whether there was such a gate. It lowers `*due` to the next deadline.
 */
bool gates_advance(struct gates *gates, millis *due);
/* Adds copies of what the open gates wait for. */
void gates_add_causes(const struct gates *gates, struct arena *arena, struct findings *causes);
void gates_free(struct gates *gates);
