/* What is left of a version that a CRD has dropped: objects stored in it, and managedFields. */
#include "cmd/crdwait/judge/exchange.h"
#include "cmd/crdwait/model/call_errors.h"
#include "common/base/escape.h"
#include "common/data/json.h"

static void add_operation(struct arena *arena, struct value *patch, const char *operation,
                          size_t entry, const char *api_version)
{
    struct value *item = value_put(arena, patch, NULL, VALUE_OBJECT);
    value_put_text(arena, item, "op", operation);
    value_put_text(arena, item, "path",
                   text_format(arena, "/metadata/managedFields/%zu/apiVersion", entry));
    value_put_text(arena, item, "value", api_version);
}

static bool blame_managed_fields(const struct exchange *exchange)
{
    struct arena *arena = exchange->arena;
    const struct target *target = &exchange->verdict->target;
    const struct strings *managed = &exchange->reply->managed_versions;
    const char *served =
        object_key(arena, target->resource.group, exchange->probe->attributes.version);
    struct value *patch = value_new(arena, VALUE_ARRAY);
    struct strings dropped = {0};
    for (size_t i = 0; i < managed->count; i++) {
        const char *version = api_version_version(text_or(managed->items[i], served));
        if (strings_contain(&target->all_versions, version))
            continue;
        strings_add_once(arena, &dropped, version);
        add_operation(arena, patch, "test", i, managed->items[i]);
        add_operation(arena, patch, "replace", i, served);
    }
    if (!dropped.count)
        return false;

    const char *message = text_format(arena,
                                      "The stored object has managedFields in %s, which its CRD "
                                      "has dropped, so every server-side apply of it fails.",
                                      strings_join(arena, &dropped, ", "));
    struct finding *finding = add_for_object(exchange, &MANAGED_FIELDS_STALE, message);
    struct buf command = buf_new(arena);
    buf_add(&command, object_ref_command(arena, "patch", finding->object));
    shell_command_add(&command, " --type json -p %s", json_format(arena, patch));
    finding->advice = "Point those entries at a served version. Each manager keeps its fields.";
    finding->command = buf_text(&command);
    return true;
}

bool blame_dropped_version(const struct exchange *exchange)
{
    if (exchange->probe->kind != PROBE_USER_OBJECT)
        return false;
    const char *message = exchange->reply->message;
    const char *stored_in = dropped_version_in_error(exchange->arena, message);
    if (stored_in) {
        struct finding *finding = add_for_object(exchange, &STORED_VERSION_DROPPED, message);
        describe_dropped_version(exchange->arena, stored_in, finding);
        return true;
    }
    if (!text_contains(message, "convert CR to an invalid group/version: "))
        return false;
    return blame_managed_fields(exchange);
}
