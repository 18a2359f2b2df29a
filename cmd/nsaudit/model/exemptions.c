#include "cmd/nsaudit/model/exemptions.h"

static void read_expression(struct arena *arena, const struct step *expression,
                            struct admission_hook *hook)
{
    if (!TEXT_IS(value_text(expression->value, "operator"), "NotIn", "DoesNotExist"))
        return;
    struct step key = step_into(expression, "key");
    if (!text_equal(value_scalar(key.value), NAMESPACE_NAME_LABEL)) {
        VEC_ADD(arena, &hook->exemptions, (struct exemption){field_at(arena, &key), true});
        return;
    }
    struct step values = step_into(expression, "values");
    FOR_EACH_STEP (name, &values)
        if (is_dns_label(value_scalar(name.value)))
            VEC_ADD(arena, &hook->exemptions, (struct exemption){field_at(arena, &name), false});
}

static void read_exemptions(struct arena *arena, const struct step *webhook,
                            struct admission_hook *hook)
{
    struct step selector = step_into(webhook, "namespaceSelector");
    struct step expressions = step_into(&selector, "matchExpressions");
    FOR_EACH_STEP (expression, &expressions)
        read_expression(arena, &expression, hook);
}

struct admission_hooks admission_hooks_of(struct arena *arena, const struct step *root)
{
    struct admission_hooks hooks = {0};
    struct webhook_config config = webhook_config_from(arena, root->value, false);
    struct step list = step_into(root, "webhooks");
    FOR_EACH_STEP (webhook, &list) {
        struct admission_hook hook = {.webhook = &config.hooks.items[webhook.index]};
        read_exemptions(arena, &webhook, &hook);
        VEC_ADD(arena, &hooks, hook);
    }
    return hooks;
}
