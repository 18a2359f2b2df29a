/* Asking the server what we may do. A SelfSubjectAccessReview needs no role, and stores nothing. */
#pragma once

#include "common/kube/request.h"
#include "common/model/access.h"

/* Sets `answer` when the reply comes; see kube_wait. It stays unknown if the review fails. */
void access_review(struct client *client, struct access *access);
/*
 * Reviews each distinct permission, all at once, and calls kube_wait. Returns those that are
 * denied, in words and in order. A review that fails denies nothing: the write itself will tell.
 */
struct strings access_check(struct arena *arena, struct client *client, struct accesses *needed);
