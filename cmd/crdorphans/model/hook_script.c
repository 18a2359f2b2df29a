#include "cmd/crdorphans/model/hook_script.h"

#include "common/base/buf.h"
#include "common/base/map.h"
#include "common/model/pod_template.h"
#include "common/model/resource.h"

#include <string.h>

/* One run of kubectl. */
struct invocation {
    struct strings arguments; /* the verb first */
    const char *namespace, *selector;
    bool all_namespaces, all, is_dry_run, has_files, is_narrowed, orphans;
};

static bool is_variable(const char *word)
{
    return text_contains(word, "$") || text_contains(word, "{}");
}

static bool is_kubectl(const char *word)
{
    const char *slash = strrchr(word, '/');
    return TEXT_IS(slash ? slash + 1 : word, "kubectl", "oc");
}

/* The flags whose value may be the next word. */
static bool takes_value(const char *flag)
{
    return TEXT_IS(flag, "-n", "--namespace", "-l", "--selector", "--field-selector", "-f",
                   "--filename", "-k", "-o", "--output", "--timeout", "--grace-period",
                   "--request-timeout", "--kubeconfig", "--context", "-v");
}

static void read_flag(struct invocation *invocation, const char *flag, const char *value)
{
    if (TEXT_IS(flag, "-n", "--namespace"))
        invocation->namespace = text_or(value, "$");
    else if (TEXT_IS(flag, "-l", "--selector"))
        invocation->selector = value;
    else if (TEXT_IS(flag, "-A", "--all-namespaces"))
        invocation->all_namespaces = !text_equal(value, "false");
    else if (text_equal(flag, "--all"))
        invocation->all = !text_equal(value, "false");
    else if (text_equal(flag, "--dry-run"))
        invocation->is_dry_run = !TEXT_IS(value, "none", "false");
    else if (text_equal(flag, "--cascade"))
        invocation->orphans = TEXT_IS(value, "orphan", "false");
    else if (TEXT_IS(flag, "-f", "--filename", "-k"))
        invocation->has_files = !text_equal(value, "-");
    if (TEXT_IS(flag, "-l", "--selector", "--field-selector"))
        invocation->is_narrowed = true;
}

static struct invocation read_invocation(struct arena *arena, const struct strings *words,
                                         size_t first)
{
    struct invocation invocation = {0};
    for (size_t i = first; i < words->count; i++) {
        const char *word = words->items[i];
        if (strpbrk(word, "<>"))
            break;
        if (word[0] != '-') {
            VEC_ADD(arena, &invocation.arguments, word);
            continue;
        }
        const char *flag = text_before(arena, word, "=");
        const char *value = text_after(word, "=");
        /* A letter's value may follow it at once, as in -nshop. */
        if (word[1] != '-' && strlen(flag) > strlen("-n")) {
            flag = text_copy_bytes(arena, word, strlen("-n"));
            value = word + strlen("-n");
        }
        if (!value && takes_value(flag) && i + 1 < words->count) {
            i++;
            value = words->items[i];
        }
        read_flag(&invocation, flag, value);
    }
    return invocation;
}

static void add_delete(struct arena *arena, const struct invocation *invocation, const char *type,
                       const char *name, struct scripted_deletes *deletes)
{
    bool knows_namespace = !is_variable(invocation->namespace);
    bool is_chosen_elsewhere = name ? is_variable(name) : !invocation->all;
    struct scripted_delete deletion = {
        .type = type,
        .name = is_variable(name) ? NULL : name,
        .selector = invocation->selector,
        .orphans = invocation->orphans,
        .is_uncertain = is_chosen_elsewhere || invocation->is_narrowed || !knows_namespace,
    };
    if (knows_namespace && !invocation->all_namespaces)
        deletion.namespace = invocation->namespace;
    VEC_ADD(arena, deletes, deletion);
}

/* The arguments are TYPE[,TYPE] [NAME]..., or TYPE/NAME... */
static void add_arguments(struct arena *arena, const struct invocation *invocation,
                          struct scripted_deletes *deletes)
{
    const struct strings *arguments = &invocation->arguments;
    if (text_contains(arguments->items[1], "/")) {
        for (size_t i = 1; i < arguments->count; i++)
            add_delete(arena, invocation, text_before(arena, arguments->items[i], "/"),
                       text_after(arguments->items[i], "/"), deletes);
        return;
    }
    struct strings types = strings_split(arena, arguments->items[1], ',');
    FOR_EACH (type, &types) {
        if (arguments->count == 2)
            add_delete(arena, invocation, *type, NULL, deletes);
        for (size_t i = 2; i < arguments->count; i++)
            add_delete(arena, invocation, *type, arguments->items[i], deletes);
    }
}

struct script_reader {
    struct arena *arena;
    const char *namespace;
    struct scripted_deletes *deletes;
    struct invocation last_get; /* whose output a delete without a type is taken to be given */
};

static bool names_type(const struct invocation *invocation)
{
    if (invocation->arguments.count < 2)
        return false;
    const char *first = invocation->arguments.items[1];
    return first[0] != '$' && first[0] != '{';
}

static void read_command(struct script_reader *reader, const struct strings *words)
{
    if (!words->count || TEXT_IS(words->items[0], "echo", "printf"))
        return;
    size_t at = 0;
    while (at < words->count && !is_kubectl(words->items[at]))
        at++;
    struct invocation invocation = read_invocation(reader->arena, words, at + 1);
    if (!invocation.arguments.count || invocation.is_dry_run || invocation.has_files)
        return;
    invocation.namespace = text_or(invocation.namespace, reader->namespace);
    const char *verb = invocation.arguments.items[0];
    if (text_equal(verb, "get") && names_type(&invocation))
        reader->last_get = invocation;
    if (!text_equal(verb, "delete"))
        return;
    reader->last_get.orphans = invocation.orphans;
    if (names_type(&invocation))
        add_arguments(reader->arena, &invocation, reader->deletes);
    else if (names_type(&reader->last_get))
        add_arguments(reader->arena, &reader->last_get, reader->deletes);
}

static void end_word(struct arena *arena, struct buf *word, struct strings *words)
{
    if (word->length)
        VEC_ADD(arena, words, text_copy(arena, buf_text(word)));
    buf_truncate(word, 0);
}

/* Quotes are dropped and bind nothing, so that the script of an inner "sh -c" is read too. */
void script_add_deletes(struct arena *arena, const char *script, const char *namespace,
                        struct scripted_deletes *deletes)
{
    struct script_reader reader = {.arena = arena, .namespace = namespace, .deletes = deletes};
    struct strings words = {0};
    struct buf word = buf_new(arena);
    for (const char *c = text_format(arena, "%s\n", text_or(script, "")); *c; c++) {
        if (*c == '#' && !word.length)
            c += strcspn(c, "\n");
        if (text_starts_with(c, "\\\n")) {
            c++;
        } else if (strchr("\n;&|()`", *c)) {
            end_word(arena, &word, &words);
            read_command(&reader, &words);
            words.count = 0;
        } else if (strchr(" \t\r", *c)) {
            end_word(arena, &word, &words);
        } else if (!strchr("'\"", *c)) {
            buf_add_char(&word, *c);
        }
    }
}

/* A shell's script starts on a line of its own. An image of kubectl needs no command. */
static const char *command_line_of(struct arena *arena, const struct value *container)
{
    struct strings words = value_strings(arena, container, "command");
    if (!words.count && text_contains(value_text(container, "image"), "kubectl"))
        VEC_ADD(arena, &words, "kubectl");
    FOR_EACH_ITEM (argument, value_get(container, "args"))
        VEC_ADD(arena, &words, text_or(argument->text, ""));
    struct buf line = buf_new(arena);
    FOR_EACH (word, &words)
        buf_format(&line, "%s%s", *word, TEXT_IS(*word, "-c", "-ec", "-exc", "-euc") ? "\n" : " ");
    return buf_text(&line);
}

static bool mounts(const struct value *pod, const struct value *file)
{
    if (!text_equal(value_text(file, "kind"), CONFIG_MAPS.kind))
        return false;
    const char *name = value_text(file, "metadata.name");
    return name && value_find(value_at(pod, "spec.volumes"), "configMap.name", name);
}

/* A chart's hooks may share one ConfigMap. If the commands name none of its files, any may run. */
static struct map scripts_run_by(struct arena *arena, const char *commands,
                                 const struct value *scripts)
{
    struct map run = {0};
    /* The commands come first, and then each script that has been named so far. */
    for (size_t i = 0; i <= run.count; i++) {
        const char *caller = i ? value_scalar(value_get(scripts, run.items[i - 1].key)) : commands;
        FOR_EACH_MEMBER (script, scripts)
            if (text_contains(caller, script->key))
                map_add_key(arena, &run, script->key);
    }
    if (!run.count)
        FOR_EACH_MEMBER (script, scripts)
            map_add_key(arena, &run, script->key);
    return run;
}

struct scripted_deletes hook_deletes(struct arena *arena, const struct value *hook,
                                     const struct documents *files, const char *namespace)
{
    static const char *const lists[] = {"spec.initContainers", "spec.containers"};
    struct scripted_deletes deletes = {0};
    const struct value *pod = pod_template_of(value_text(hook, "kind"), hook);
    namespace = text_or(value_text(hook, "metadata.namespace"), namespace);
    struct strings lines = {0};
    FOR_EACH_IN (list, lists)
        FOR_EACH_ITEM (container, value_at(pod, *list))
            VEC_ADD(arena, &lines, command_line_of(arena, container));
    const char *commands = strings_join(arena, &lines, "\n");
    script_add_deletes(arena, commands, namespace, &deletes);
    FOR_EACH (file, files) {
        if (!mounts(pod, file->object))
            continue;
        const struct value *scripts = value_get(file->object, "data");
        struct map run = scripts_run_by(arena, commands, scripts);
        FOR_EACH_MEMBER (script, scripts)
            if (map_has(&run, script->key))
                script_add_deletes(arena, script->text, namespace, &deletes);
    }
    return deletes;
}
