/* Credential plugins, such as `aws eks get-token` and kubelogin. */
#pragma once

#include "common/config/connection.h"

struct grant {
    const char *token, *certificate, *key;
    millis expires_at; /* wall time, or NEVER */
};

bool exec_plugin_run(struct arena *arena, const struct connection *connection, bool stdin_is_taken,
                     millis deadline, struct grant *grant, struct error *err);
