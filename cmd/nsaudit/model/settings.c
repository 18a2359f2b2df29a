#include "cmd/nsaudit/model/settings.h"

#include "cmd/nsaudit/model/reference_table.h"
#include "common/base/map.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SPACES " \t\r\n\"';\\"

/* Of one container. A long script can have any number, and each namespace keeps a copy of it. */
enum {
    MOST_SETTINGS = 64
};

/* A key and its value, which is a part of the scalar at `step`. */
struct setting {
    const char *key, *value;
    const struct step *step;
    size_t start;
    bool is_own_namespace;
};

struct container {
    struct arena *scratch;
    struct step env;
    struct map variables; /* a `struct setting` by its name */
    VEC(struct setting);
};

bool key_has_word(const char *key, const char *start)
{
    for (const char *at = key; *at; at++) {
        bool is_hump = at > key && isupper((unsigned char)*at) && islower((unsigned char)at[-1]);
        bool starts_word = at == key || is_hump || !isalnum((unsigned char)at[-1]);
        if (starts_word && strncasecmp(at, start, strlen(start)) == 0)
            return true;
    }
    return false;
}

bool key_takes_namespace(struct arena *arena, const char *key)
{
    const char *lower = text_lower(arena, key);
    return text_ends_with(lower, "namespace") || text_ends_with(lower, "namespaces");
}

static bool takes_object(const char *key)
{
    return TEXT_IS(kind_named_by(key), "Secret", "ConfigMap");
}

static const struct step *keep_step(struct container *container, struct step step)
{
    struct step *kept = NEW(container->scratch, struct step);
    *kept = step;
    return kept;
}

/* The variable that the whole value is, as "$(NAME)", or as a shell writes it; otherwise NULL. */
static const struct setting *variable_in(const struct container *container, const char *value)
{
    if (*value != '$')
        return NULL;
    const char *name = value + strspn(value, "$({");
    size_t length = strcspn(name, ")}");
    if (name[length] && name[length + 1])
        return NULL;
    return map_get(&container->variables, text_copy_bytes(container->scratch, name, length));
}

static struct setting expand(const struct container *container, struct setting setting)
{
    const struct setting *variable = variable_in(container, setting.value);
    if (!variable)
        return setting;
    struct setting expanded = *variable;
    expanded.key = setting.key;
    return expanded;
}

static void add_setting(struct container *container, struct setting setting)
{
    bool matters = key_takes_namespace(container->scratch, setting.key) ||
                   takes_object(setting.key) || key_has_word(setting.key, "leader");
    if (matters && container->count < MOST_SETTINGS)
        VEC_ADD(container->scratch, container, expand(container, setting));
}

static void read_variables(struct container *container)
{
    FOR_EACH_STEP (item, &container->env) {
        const struct value *entry = item.value;
        const char *source = value_text(entry, "valueFrom.fieldRef.fieldPath");
        bool is_own_namespace = text_equal(source, "metadata.namespace");
        const struct step *parent = keep_step(container, item);
        struct setting written = {
            .key = text_or(value_text(entry, "name"), ""),
            .value = text_or(value_text(entry, "value"), ""),
            .step = keep_step(container, step_into(parent, is_own_namespace ? "name" : "value")),
            .is_own_namespace = is_own_namespace,
        };
        struct setting *variable = NEW(container->scratch, struct setting);
        *variable = expand(container, written);
        add_setting(container, written);
        map_set(container->scratch, &container->variables, variable->key, variable);
    }
}

/* `flag` is the word before, if that awaits a value. Returns the same for the next word. */
static const char *read_word(struct container *container, const char *flag, struct setting word)
{
    const char *value = text_after(word.value, "=");
    if (*word.value == '-' && !value)
        return word.value;
    if (*word.value == '-') {
        flag = text_before(container->scratch, word.value, "=");
        word.start += (size_t)(value - word.value);
        word.value = value;
        /* A quote has parted the value from its flag. */
        if (!*value && strspn(word.step->value->text + word.start, "\"'"))
            return flag;
    }
    word.key = flag;
    if (flag)
        add_setting(container, word);
    return NULL;
}

/* An item may be a script, so each is read word by word. */
static void read_flags(struct container *container, const struct step *list)
{
    const char *flag = NULL;
    FOR_EACH_STEP (item, list) {
        const char *text = text_or(value_scalar(item.value), "");
        struct setting word = {.step = keep_step(container, item), .start = strspn(text, SPACES)};
        if (!*text)
            flag = NULL;
        while (text[word.start]) {
            size_t length = strcspn(text + word.start, SPACES);
            word.value = text_copy_bytes(container->scratch, text + word.start, length);
            flag = read_word(container, flag, word);
            word.start += length;
            word.start += strspn(text + word.start, SPACES);
        }
    }
}

/* "--tls-secret-namespace" goes with "--tls-secret-name", and a bare "--namespace" with any flag.
 */
static bool goes_with(struct arena *arena, const char *namespace_key, const char *key)
{
    const char *stem = text_before(arena, text_lower(arena, namespace_key), "namespace");
    return *stem && strncasecmp(key, stem, strlen(stem) - 1) == 0;
}

static const char *kind_beside(const struct container *container, const struct setting *namespace)
{
    FOR_EACH (other, container)
        if (takes_object(other->key) && goes_with(container->scratch, namespace->key, other->key))
            return kind_named_by(other->key);
    return NULL;
}

static void keep_namespaces(struct arena *arena, const struct container *container,
                            const struct setting *setting, struct settings *settings)
{
    struct namespace_setting kept = {
        .key = text_copy(arena, setting->key),
        .field = field_at(arena, setting->step),
        .beside = kind_beside(container, setting),
    };
    if (setting->is_own_namespace) {
        VEC_ADD(arena, &settings->namespaces, kept);
        return;
    }
    struct strings names = strings_split(arena, setting->value, ',');
    size_t start = setting->start;
    FOR_EACH (name, &names) {
        kept.namespace = *name;
        kept.field.namespace = (struct range){start, strlen(*name)};
        kept.field.phrase = kept.field.namespace;
        if (is_dns_label(*name) && !TEXT_IS(*name, "true", "false", "all"))
            VEC_ADD(arena, &settings->namespaces, kept);
        start += strlen(*name) + 1;
    }
}

static void keep_object(struct arena *arena, const struct container *container,
                        const struct setting *setting, struct settings *settings)
{
    struct named_object object = {
        .kind = kind_named_by(setting->key),
        .name = text_copy(arena, setting->value),
    };
    size_t longest = 0;
    FOR_EACH (other, container) {
        if (!key_takes_namespace(container->scratch, other->key) || strlen(other->key) <= longest)
            continue;
        if (goes_with(container->scratch, other->key, setting->key)) {
            object.namespace = other->is_own_namespace ? NULL : text_copy(arena, other->value);
            longest = strlen(other->key);
        }
    }
    VEC_ADD(arena, &settings->objects, object);
}

static void read_container(struct arena *arena, const struct step *step, struct settings *settings)
{
    struct container container = {.scratch = arena_new(), .env = step_into(step, "env")};
    struct step command = step_into(step, "command");
    struct step args = step_into(step, "args");
    read_variables(&container);
    read_flags(&container, &command);
    read_flags(&container, &args);
    FOR_EACH (setting, &container) {
        if (key_takes_namespace(container.scratch, setting->key))
            keep_namespaces(arena, &container, setting, settings);
        else if (takes_object(setting->key))
            keep_object(arena, &container, setting, settings);
        else if (text_equal(setting->value,
                            key_has_word(setting->key, "disable") ? "true" : "false"))
            settings->elects_no_leader = true;
    }
    arena_free(container.scratch);
}

struct settings settings_of(struct arena *arena, const struct step *pod)
{
    static const char *const lists[] = {"initContainers", "containers"};
    struct settings settings = {0};
    struct step spec = step_into(pod, "spec");
    FOR_EACH_IN (key, lists) {
        struct step list = step_into(&spec, *key);
        FOR_EACH_STEP (container, &list)
            read_container(arena, &container, &settings);
    }
    return settings;
}
