/* Fetching a manifest that -f names by URL. No cluster credentials are involved. */
#pragma once

#include "common/base/buf.h"
#include "common/base/error.h"

/* Blocks, and follows redirects. Fails past the limit of `body`. */
bool http_download(struct arena *arena, const char *url, struct buf *body, struct error *err);
