/* Which proxy to use, by Go's rules. libcurl's own differ, so it is never left to choose. */
#pragma once

#include "common/config/url.h"

/* For CURLOPT_PROXY; "" is none. `configured` is the kubeconfig's proxy-url, or NULL. */
const char *proxy_choose(struct arena *arena, const struct url *server, const char *configured);
/* Whether a NO_PROXY list, or being on loopback, exempts `server`. */
bool proxy_is_bypassed(struct arena *arena, const struct url *server, const char *no_proxy);
