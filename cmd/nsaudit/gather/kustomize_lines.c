/* Reads the files of a kustomization, to find the one that has a field as it was built. */
#include "cmd/nsaudit/gather/locate.h"
#include "cmd/nsaudit/gather/yaml_file.h"
#include "cmd/nsaudit/judge/judge.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/data/renderer.h"

#include <sys/stat.h>

static bool is_same_file(const char *first, const char *second)
{
    struct stat a;
    struct stat b;
    if (stat(first, &a) != 0)
        return false;
    if (stat(second, &b) != 0)
        return false;
    return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* "base", not "overlay/../base", which matches no file of a pull request. */
static const char *resource_path(struct arena *arena, const char *directory, const char *entry)
{
    const char *literal = path_join(arena, directory, entry);
    struct strings parts = strings_split(arena, literal, '/');
    struct strings kept = {0};
    FOR_EACH (part, &parts) {
        if (text_equal(*part, "..") && kept.count && !text_equal(*VEC_LAST(&kept), ".."))
            kept.count--;
        else if (!TEXT_IS(*part, "", "."))
            VEC_ADD(arena, &kept, *part);
    }
    const char *plain =
        text_format(arena, "%s%s", *literal == '/' ? "/" : "", strings_join(arena, &kept, "/"));
    /* Through a symbolic link, ".." leads somewhere else. */
    return is_same_file(literal, plain) ? plain : literal;
}

static void read_objects(struct kustomize_sources *sources, const char *path,
                         struct written_object written)
{
    struct error ignored;
    struct documents documents = {0};
    const struct source *source = source_read(sources->arena, path, MAX_INPUT_BYTES, &ignored);
    if (source)
        manifests_parse(sources->arena, source, UNREAD_FIELDS, &documents, &ignored);
    FOR_EACH (document, &documents) {
        written.document = *document;
        kustomize_sources_add(sources, written);
    }
}

static struct overlay overlay_within(struct arena *arena, struct overlay outer, const char *file,
                                     const struct value *kustomization)
{
    struct overlay inner = outer;
    inner.prefix = text_format(arena, "%s%s", text_or(outer.prefix, ""),
                               text_or(value_text(kustomization, "namePrefix"), ""));
    inner.suffix = text_format(arena, "%s%s", text_or(value_text(kustomization, "nameSuffix"), ""),
                               text_or(outer.suffix, ""));
    const struct value *namespace = value_get(kustomization, "namespace");
    if (!outer.namespace && !text_is_empty(value_scalar(namespace))) {
        inner.namespace = namespace->text;
        inner.namespace_location = (struct location){
            .file = file, .line = namespace->span->line, .column = namespace->span->column};
    }
    return inner;
}

static void read_patches(struct kustomize_sources *sources, const char *directory,
                         const struct value *kustomization, struct overlay overlay)
{
    static const char *const lists[] = {"patches", "patchesStrategicMerge"};
    FOR_EACH_IN (list, lists) {
        FOR_EACH_ITEM (entry, value_get(kustomization, *list)) {
            const char *name = text_or(value_scalar(entry), value_text(entry, "path"));
            if (name)
                read_objects(sources, resource_path(sources->arena, directory, name),
                             (struct written_object){.overlay = overlay, .is_patch = true});
        }
    }
}

/* Kustomize has read these already, so they hold no cycle. */
static void read_resource(struct kustomize_sources *sources, const char *path, struct overlay outer)
{
    static const char *const lists[] = {"components", "resources", "bases"};
    struct arena *arena = sources->arena;
    const char *file = kustomization_file(arena, path);
    if (!file) {
        read_objects(sources, path, (struct written_object){.overlay = outer});
        return;
    }
    const struct value *kustomization = yaml_file_read(arena, file);
    struct overlay overlay = overlay_within(arena, outer, file, kustomization);
    read_patches(sources, path, kustomization, overlay);
    FOR_EACH_IN (list, lists)
        FOR_EACH_ITEM (entry, value_get(kustomization, *list))
            if (value_scalar(entry))
                read_resource(sources, resource_path(arena, path, entry->text), overlay);
}

static struct location location_of(const struct kustomize_sources *sources,
                                   const struct problem *problem)
{
    const struct root *root = problem->object->file.root;
    const struct written_object *base = written_form_of(sources, problem->object);
    if (problem_is_own_namespace(problem) && root->namespace_forced_by)
        return (struct location){.file = root->namespace_forced_by};
    if (problem_is_own_namespace(problem) && base && is_placed_by_overlay(base, problem->object))
        return base->overlay.namespace_location;

    const struct value *value;
    const struct written_object *writer =
        writer_of_field(sources, problem->object, problem->field, &value);
    if (writer)
        return problem_location(problem, writer->document.source, value->span);
    if (base && !problem->field->text)
        return (struct location){.file = base->document.source->name};
    const char *file = kustomization_file(sources->arena, root->kustomization);
    if (!file && base)
        file = base->document.source->name;
    if (!file && root->resources.count)
        file = text_or(kustomization_file(sources->arena, root->resources.items[0]),
                       root->resources.items[0]);
    return (struct location){.file = text_or(file, root->kustomization)};
}

void locate_in_kustomization(struct arena *arena, const struct root_problems *problems)
{
    const struct root *root = problems->root;
    struct kustomize_sources sources = {.arena = arena};
    FOR_EACH (path, &root->resources)
        read_resource(&sources, *path, (struct overlay){0});
    if (!strings_contain(&root->resources, root->kustomization))
        read_resource(&sources, root->kustomization, (struct overlay){0});
    FOR_EACH (problem, problems) {
        (*problem)->finding.location = location_of(&sources, *problem);
        if (!root->namespace_forced_by)
            explain_kustomize_cause(&sources, *problem);
        else if (problem_is_own_namespace(*problem))
            VEC_ADD(arena, &(*problem)->finding.details,
                    "The Flux or Argo CD object in this file overrides the namespace of every "
                    "object that it installs.");
    }
}
