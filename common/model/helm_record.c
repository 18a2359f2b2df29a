#include "common/model/helm_record.h"

#include "common/base/encoding.h"
#include "common/base/limits.h"
#include "common/base/text.h"

#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    GZIP_WINDOW = MAX_WBITS + 16,
    CHUNK_BYTES = 16 * 1024
};

static bool inflate_record(const struct buf *packed, struct buf *json, struct error *err)
{
    z_stream stream = {.next_in = (const Bytef *)packed->bytes, .avail_in = (uInt)packed->length};
    int result = inflateInit2(&stream, GZIP_WINDOW);
    while (result == Z_OK && !json->overflowed) {
        char chunk[CHUNK_BYTES];
        stream.next_out = (Bytef *)chunk;
        stream.avail_out = sizeof chunk;
        result = inflate(&stream, Z_NO_FLUSH);
        buf_add_bytes(json, chunk, sizeof chunk - stream.avail_out);
    }
    inflateEnd(&stream);
    if (json->overflowed)
        return error_set(err, "it inflates past the limit of %zu MiB", MAX_RELEASE_BYTES / MIB);
    if (result != Z_STREAM_END)
        return error_set(err, "its gzip data is damaged or cut short");
    return true;
}

bool helm_record_unpack(struct arena *arena, const char *field, bool in_secret, struct buf *json,
                        struct error *err)
{
    struct buf packed;
    if (text_is_empty(field))
        return error_set(err, "it has no data.release");
    bool is_base64 = base64_decode(arena, field, &packed);
    if (is_base64 && in_secret)
        is_base64 = base64_decode(arena, buf_text(&packed), &packed);
    if (!is_base64)
        return error_set(err, "its data.release is not base64");
    if (!text_starts_with(buf_text(&packed), "\x1f\x8b\x08")) {
        *json = packed;
        return true;
    }
    *json = buf_with_limit(arena, MAX_RELEASE_BYTES);
    return inflate_record(&packed, json, err);
}

const char *helm_record_pack(struct arena *arena, const struct buf *json, bool in_secret)
{
    z_stream stream = {.next_in = (const Bytef *)json->bytes, .avail_in = (uInt)json->length};
    if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        must_exist(NULL);
    stream.avail_out = (uInt)deflateBound(&stream, json->length);
    char *packed = NEW_ARRAY(arena, char, stream.avail_out);
    stream.next_out = (Bytef *)packed;
    deflate(&stream, Z_FINISH);
    const char *field = base64_encode(arena, packed, stream.total_out);
    deflateEnd(&stream);
    return in_secret ? base64_encode(arena, field, strlen(field)) : field;
}
