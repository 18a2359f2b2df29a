/* The user's half of connection_resolve. */
#pragma once

#include "common/config/connection.h"

bool identity_resolve(struct arena *arena, const struct kubeconfig_entry *user,
                      const struct kubeconfig_entry *cluster, const struct connection_flags *flags,
                      struct identity *identity, struct error *err);
bool impersonation_resolve(struct arena *arena, const struct kubeconfig_entry *user,
                           const struct connection_flags *flags, struct strings *headers,
                           struct error *err);

/* From the flag's file, the entry's FIELD file or its FIELD-data; NULL if there is none. */
bool pem_resolve(struct arena *arena, const struct kubeconfig_entry *entry, const char *field,
                 const char *flag, const char **pem, struct error *err);
/* libcurl would send a line break as it is, and so start another header. */
bool is_header_safe(const char *text);
