#include "cmd/nsaudit/gather/yaml_file.h"

#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/source.h"
#include "common/data/yaml.h"

struct value *yaml_file_parse(struct arena *arena, const char *path, struct error *err)
{
    uint32_t next_line;
    const struct source *source = source_read(arena, path, MAX_CONFIG_BYTES, err);
    if (!source)
        return NULL;
    struct cursor cursor = cursor_over(source->name, source->text, source->length);
    return yaml_read(arena, &cursor, &(struct read_options){.positions = true}, &next_line, err);
}

struct value *yaml_file_read(struct arena *arena, const char *path)
{
    struct error ignored;
    return path && file_is_regular(path) ? yaml_file_parse(arena, path, &ignored) : NULL;
}
