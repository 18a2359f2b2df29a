#include "common/cli/input.h"

#include "common/base/file.h"
#include "common/base/signals.h"
#include "common/base/suggest.h"
#include "common/base/url_text.h"
#include "common/data/renderer.h"
#include "common/kube/loader.h"
#include "common/net/download.h"

static bool parse_kustomization(struct arena *arena, const struct input *input,
                                struct documents *documents, struct error *err)
{
    struct process kustomize = kustomize_process(arena, input->kustomization, &(struct strings){0});
    const char *name =
        text_format(arena, "kustomize %s", url_without_password(arena, input->kustomization));
    const struct source *source = renderer_run(arena, &kustomize, name, err);
    if (!source)
        return false;
    return manifests_parse(arena, source, input->skip, documents, err);
}

bool input_parse(struct run *run, const struct input *input, struct documents *documents,
                 struct error *err)
{
    struct manifest_options options = {
        .skip = input->skip,
        .recursive = input->recursive,
        .skipped = input->skipped,
        .download = http_download,
    };
    if (input->kustomization) {
        if (!parse_kustomization(run->arena, input, documents, err))
            return false;
    }
    if (strings_contain(&input->paths, "-"))
        run->stdin_is_taken = true;
    return manifests_read(run->arena, &input->paths, &options, documents, err);
}

const char *input_describe(struct arena *arena, const struct input *input)
{
    struct strings names = {0};
    if (input->kustomization)
        VEC_ADD(arena, &names, url_without_password(arena, input->kustomization));
    FOR_EACH (path, &input->paths)
        VEC_ADD(arena, &names,
                text_equal(*path, "-") ? STDIN_SOURCE : url_without_secrets(arena, *path));
    return strings_join(arena, &names, ", ");
}

static bool stdin_was_empty(const struct input *input, const struct documents *documents)
{
    FOR_EACH (document, documents)
        if (text_equal(document->source->name, STDIN_SOURCE))
            return false;
    return strings_contain(&input->paths, "-");
}

static const char *why_empty(const struct input *input)
{
    if (input->kustomization)
        return "does its kustomization list any resources?";
    if (input->skipped && input->skipped->count && input->recursive)
        return "none of its files is a manifest";
    FOR_EACH (path, &input->paths)
        if (file_is_directory(*path) && !input->recursive)
            return "subdirectories need -R";
    return "did the command that made it fail?";
}

bool input_check_not_empty(struct run *run, const struct input *input,
                           const struct documents *documents)
{
    if (input->stdin_must_count && stdin_was_empty(input, documents))
        return run_fail(run, &BAD_INPUT, "stdin holds no objects; did the command before it fail?");
    bool names_any = input->paths.count || input->kustomization;
    if (names_any && !documents->count)
        return run_fail(run, &BAD_INPUT, "%s holds no objects; %s",
                        input_describe(run->arena, input), why_empty(input));
    return true;
}

bool input_read(struct run *run, const struct input *input, struct documents *documents)
{
    struct error err;
    if (input_parse(run, input, documents, &err))
        return input_check_not_empty(run, input, documents);
    if (signal_received())
        return false;
    return run_fail(run, &BAD_INPUT, "%s", err.message);
}

static bool fail_no_namespace(struct run *run, const struct strings *names, const char *typed)
{
    return run_fail(run, &USAGE, "there is no namespace '%s' in this cluster%s", typed,
                    did_you_mean(run->arena, typed, names));
}

bool namespace_check_among(struct run *run, const struct strings *names, const char *typed)
{
    if (strings_contain(names, typed))
        return true;
    return fail_no_namespace(run, names, typed);
}

static struct strings list_namespaces(struct arena *arena, struct client *client)
{
    struct read_result all;
    struct query query = {.resource = &NAMESPACES, .metadata_only = true};
    read_list(arena, client, query, NULL, NULL, &all);
    kube_wait(client);
    struct strings names = {0};
    FOR_EACH (item, &all.items)
        VEC_ADD(arena, &names, text_or(value_text(*item, "metadata.name"), ""));
    return names;
}

bool namespace_check(struct run *run, struct client *client, const char *typed)
{
    struct kube_reply reply = kube_get(run->arena, client, &NAMESPACES, NULL, typed, NULL);
    if (failure_type(reply.status) == &NO_CONNECTION)
        return run_fail_request(run, reply.status, reply.message, "reach the cluster");
    if (reply.status != 404)
        return true;
    if (!kube_says_absent(&reply))
        return run_fail_request(run, reply.status, reply.message, "look for the namespace");
    struct strings names = list_namespaces(run->arena, client);
    return fail_no_namespace(run, &names, typed);
}
