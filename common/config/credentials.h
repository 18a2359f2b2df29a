/* What we present to the server right now. Token files and exec plugins change it over time. */
#pragma once

#include "common/config/connection.h"

struct credentials {
    const struct connection *connection;
    bool stdin_is_taken; /* by "-f -", or because nobody should be prompted */

    const char *authorization;     /* the header's value, or NULL */
    const char *certificate, *key; /* PEM, or NULL */
    unsigned generation;           /* goes up with each renewal */

    struct arena *arena;
    millis renew_at; /* wall time */
};

/* Call before each request. May run an exec plugin, which is ended at `deadline`. */
bool credentials_update(struct credentials *credentials, millis deadline, struct error *err);
bool credentials_are_current(const struct credentials *credentials);
/*
 * After a 401 for `generation`: says whether another try could carry other credentials. Requests
 * that fail together share one renewal.
 */
bool credentials_rejected(struct credentials *credentials, unsigned generation);
void credentials_free(struct credentials *credentials);
