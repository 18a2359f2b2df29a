/*
 * The document is that of backup_format, with the items first and one item on each line. An
 * object's entry in "originals" comes later in the file, so those entries wait in a second file.
 * What is summed on the way is the text that backup_checksum makes of the whole document.
 */
#include "cmd/crdorphans/act/backup_stream.h"

#include "cmd/crdorphans/model/backup_records.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/json.h"

#include <errno.h>
#include <openssl/evp.h>
#include <unistd.h>

enum {
    /* Room for the checksum, and for what the reader counts around the objects. */
    RESERVE = 128
};

#define LIST_START "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":["

/* What is summed before the items, between them and the record, and after the record's members. */
struct frame {
    const char *start, *middle, *end;
};

static const struct frame AS_WRITTEN = {.start = LIST_START, .middle = "],", .end = "}}"};
static const struct frame AS_SORTED = {
    .start = "[[",
    .middle = "],{\"apiVersion\":\"v1\",",
    .end = "},\"kind\":\"List\"}]",
};

struct backup_stream {
    const struct frame *frame;
    struct backup *backup;
    struct file_draft file, originals;
    EVP_MD_CTX *checksum;
    size_t objects, bytes, values;
    int failure; /* the errno of the first read or write that failed */
};

static bool is_too_large(const struct backup_stream *stream)
{
    return stream->bytes > MAX_BACKUP_BYTES || stream->values > MAX_BACKUP_VALUES;
}

static void note_failure(struct backup_stream *stream)
{
    if (!stream->failure)
        stream->failure = errno ? errno : EIO;
}

static void write_to(struct backup_stream *stream, struct file_draft *draft, const char *text)
{
    if (fputs(text, draft->stream) < 0)
        note_failure(stream);
}

static void write_unsummed(struct backup_stream *stream, const char *text)
{
    stream->bytes += strlen(text);
    write_to(stream, &stream->file, text);
}

static void sum(struct backup_stream *stream, const char *text)
{
    if (!EVP_DigestUpdate(stream->checksum, text, strlen(text)))
        out_of_memory();
}

static void write_summed(struct backup_stream *stream, const char *text)
{
    sum(stream, text);
    write_unsummed(stream, text);
}

/* No fewer than the JSON reader counts. */
static size_t count_values(const struct value *value)
{
    size_t count = value->text ? 1 : 2;
    for (const struct value *child = value->first; child; child = child->next)
        count += count_values(child);
    return value->type == VALUE_OBJECT ? count + value->count : count;
}

static const char *format_counted(struct arena *arena, struct backup_stream *stream,
                                  struct value *value)
{
    backup_sort_keys(arena, value);
    stream->values += count_values(value);
    return json_format(arena, value);
}

struct backup_stream *backup_stream_open(struct backup *backup, const char *path, struct error *err)
{
    struct arena *arena = backup->arena;
    struct backup_stream *stream = NEW(arena, struct backup_stream);
    *stream = (struct backup_stream){
        .frame = backup->format < BACKUP_WITH_CLAIMS ? &AS_WRITTEN : &AS_SORTED,
        .backup = backup,
        .checksum = must_exist(EVP_MD_CTX_new()),
        .bytes = RESERVE,
        .values = RESERVE,
    };
    if (!EVP_DigestInit_ex(stream->checksum, EVP_sha256(), NULL))
        out_of_memory();
    if (!file_draft_open(arena, path, &stream->file, err) ||
        !file_draft_open(arena, path, &stream->originals, err)) {
        backup_stream_close(stream);
        return NULL;
    }
    /* So that a kill leaves nothing of it behind. */
    unlink(stream->originals.temporary);
    write_unsummed(stream, LIST_START);
    sum(stream, stream->frame->start);
    return stream;
}

void backup_stream_add(struct backup_stream *stream, const struct resource *type,
                       const struct value *live)
{
    if (stream->failure || is_too_large(stream))
        return;
    struct arena *scratch = arena_new();
    struct saved_object saved = saved_object_from(scratch, type, live);
    const char *separator = stream->objects ? "," : "";
    stream->objects++;
    write_summed(stream, separator);
    write_unsummed(stream, "\n");
    write_summed(stream, format_counted(scratch, stream, saved.body));
    write_to(stream, &stream->originals, separator);
    write_to(stream, &stream->originals,
             format_counted(scratch, stream, backup_original(scratch, &saved)));
    arena_free(scratch);
}

static void copy_originals(struct backup_stream *stream)
{
    FILE *originals = stream->originals.stream;
    if (fseek(originals, 0, SEEK_SET) != 0) {
        note_failure(stream);
        return;
    }
    char chunk[64 * 1024];
    while (fgets(chunk, sizeof chunk, originals))
        write_summed(stream, chunk);
    if (ferror(originals))
        note_failure(stream);
}

static void write_record(struct arena *arena, struct backup_stream *stream)
{
    struct value *record = backup_record(arena, stream->backup);
    backup_sort_keys(arena, record);
    write_unsummed(stream, "\n],");
    sum(stream, stream->frame->middle);
    write_summed(stream, "\"" BACKUP_RECORD "\":{");
    FOR_EACH_MEMBER (member, record) {
        write_unsummed(stream, "\n");
        write_summed(stream, text_format(arena, "\"%s\":", member->key));
        if (text_equal(member->key, "originals")) {
            write_summed(stream, "[");
            copy_originals(stream);
            write_summed(stream, "]");
        } else {
            write_summed(stream, format_counted(arena, stream, member));
        }
        if (member->next)
            write_summed(stream, ",");
    }
    sum(stream, stream->frame->end);
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned length = 0;
    if (!EVP_DigestFinal_ex(stream->checksum, digest, &length))
        out_of_memory();
    write_to(stream, &stream->file,
             text_format(arena, ",\n\"sha256\":\"%s\"}}\n",
                         backup_digest_format(arena, digest, length)));
}

bool backup_stream_publish(struct backup_stream *stream, struct error *err)
{
    stream->backup->revision++;
    struct arena *scratch = arena_new();
    write_record(scratch, stream);
    arena_free(scratch);
    const char *path = stream->file.path;
    if (stream->failure)
        return error_set(err, "cannot write %s: %s", path, strerror(stream->failure));
    if (is_too_large(stream))
        return error_set(err,
                         "%s would pass the limit of %zu MiB or %zu values; name fewer CRDs in "
                         "each run",
                         path, MAX_BACKUP_BYTES / MIB, MAX_BACKUP_VALUES);
    return file_draft_publish(&stream->file, err);
}

void backup_stream_close(struct backup_stream *stream)
{
    file_draft_close(&stream->file);
    file_draft_close(&stream->originals);
    EVP_MD_CTX_free(stream->checksum);
}
