#include "cmd/crdwait/judge/exchange.h"

#include "common/model/access.h"

struct finding *add_for_object(const struct exchange *exchange, const struct finding_type *type,
                               const char *message)
{
    const struct user_object *user_object = exchange->probe->user_object;
    struct finding *finding = verdict_add(exchange->arena, exchange->verdict, type, "%s", message);
    finding->object = object_ref_of(exchange->arena, NULL, user_object->object);
    finding->object.namespace = NULL;
    /* The probe may have run in a stand-in for a namespace that the file has yet to create. */
    if (exchange->probe->attributes.namespace)
        finding->object.namespace =
            text_or(user_object->namespace, exchange->judge->cache->namespace);
    finding->location = user_object->location;
    finding->group_key = NULL;
    return finding;
}

struct finding *add_once(const struct exchange *exchange, const struct finding_type *type,
                         const char *message, const char *command)
{
    if (verdict_has(exchange->verdict, type, message))
        return NULL;
    struct finding *finding = verdict_add(exchange->arena, exchange->verdict, type, "%s", message);
    finding->command = command;
    return finding;
}

const char *describe_permission(const struct exchange *exchange, const char *verb)
{
    struct access permission = {
        .verb = verb,
        .resource = &exchange->verdict->target.resource,
        .namespace = exchange->probe->attributes.namespace,
    };
    return access_describe(exchange->arena, &permission);
}
