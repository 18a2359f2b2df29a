/* A volume outlives its pod on a node, and a machine that stops before the detach strands it. */
#pragma once

#include "cmd/safedrain/model/drain.h"

/*
 * Waits until the nodes that are clear hold only the volumes of the pods in `remaining`. A node
 * that keeps another is reported, and is no longer clear. Returns false if the drain must stop.
 */
bool volumes_await_detach(struct drain *drain, const struct survey *remaining);
