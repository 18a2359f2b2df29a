/* Writes a backup whose CRDs and resources pass through memory one at a time. */
#pragma once

#include "cmd/crdorphans/model/backup.h"

struct backup_stream;

/* Nothing appears at `path` until the stream is published. NULL on failure. */
struct backup_stream *backup_stream_open(struct backup *backup, const char *path,
                                         struct error *err);
/* Add each object once. Publishing reports any failure. */
void backup_stream_add(struct backup_stream *stream, const struct resource *type,
                       const struct value *live);
/* Adds all else that the backup holds by now. Refuses a file that backup_load would refuse. */
bool backup_stream_publish(struct backup_stream *stream, struct error *err);
void backup_stream_close(struct backup_stream *stream);
