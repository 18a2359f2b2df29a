/* The layers around a release's JSON: gzip, base64, and in a Secret base64 again. */
#pragma once

#include "common/base/buf.h"
#include "common/base/error.h"

/* Fails past MAX_RELEASE_BYTES. */
bool helm_record_unpack(struct arena *arena, const char *field, bool in_secret, struct buf *json,
                        struct error *err);
const char *helm_record_pack(struct arena *arena, const struct buf *json, bool in_secret);
