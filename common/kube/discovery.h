/* Reads which types the server has: in two requests, or group by group on an old server. */
#pragma once

#include "common/kube/request.h"
#include "common/model/api_types.h"

/* Returns at once; wait for `done`, or with kube_wait. */
struct discovery *discovery_start(struct arena *arena, struct client *client);
/* For one from discovery_start that may still be running when its arena goes. Accepts NULL. */
void discovery_cancel(struct discovery *discovery);
