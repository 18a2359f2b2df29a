/* Asking the server what we may do. A SelfSubjectAccessReview needs no role, and stores nothing. */
#pragma once

#include "common/kube/request.h"
#include "common/model/access.h"

/*
 * Reviews each distinct permission, all at once, and calls kube_wait. Returns those that are
 * denied, in words and in order. A review that fails denies nothing: the write itself will tell.
 */
struct strings access_check(struct arena *arena, struct client *client, struct accesses *needed);
