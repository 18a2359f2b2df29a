/* Reports the namespaces that a program's code fixes, the likeliest cause of a fault first. */
#include "cmd/nsaudit/judge/fixed_namespace.h"

#include "cmd/nsaudit/model/codes.h"
#include "common/base/buf.h"

enum {
    USES_SHOWN = 4,
    NAMES_SHOWN = 3,
};

struct ranked {
    const struct fixed_namespace *fixed;
    struct strings own_names; /* of the install's objects, among those beside it */
    size_t order;
};

static int compare_ranked(const void *first, const void *second)
{
    const struct ranked *a = first;
    const struct ranked *b = second;
    bool a_is_own = a->own_names.count > 0;
    if (a_is_own != (b->own_names.count > 0))
        return a_is_own ? -1 : 1;
    if (a->fixed->uses.count != b->fixed->uses.count)
        return a->fixed->uses.count > b->fixed->uses.count ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

static const char *describe_use(struct arena *arena, const struct use *use)
{
    struct location line = {.file = use->location.file, .line = use->location.line};
    if (!use->names.count)
        return location_format(arena, line);
    return text_format(arena, "%s, beside %s", location_format(arena, line),
                       strings_summary(arena, &use->names, NAMES_SHOWN));
}

/* A use says most if it names one of the install's objects, and then if it names a new object. */
static void add_uses(struct arena *arena, const struct ranked *ranked, struct finding *finding)
{
    const struct fixed_namespace *fixed = ranked->fixed;
    struct map shown = {0};
    struct map names = {0};
    for (int round = 0; round < 3; round++) {
        FOR_EACH (use, &fixed->uses) {
            const char *name = use->names.count ? use->names.items[0] : NULL;
            bool is_new = name && !map_has(&names, name);
            const bool is_due[] = {is_new && strings_contain(&ranked->own_names, name), is_new,
                                   true};
            if (!is_due[round] || shown.count == USES_SHOWN)
                continue;
            map_add_key(arena, &shown, describe_use(arena, use));
            map_add_key(arena, &names, text_or(name, ""));
        }
    }
    FOR_EACH (line, &shown)
        VEC_ADD(arena, &finding->details, line->key);
    if (fixed->uses.count > USES_SHOWN)
        VEC_ADD(arena, &finding->details,
                text_format(arena, "and %zu more", fixed->uses.count - USES_SHOWN));
}

static struct finding *add_finding(struct arena *arena, const struct ranked *ranked,
                                   struct findings *findings)
{
    const struct fixed_namespace *fixed = ranked->fixed;
    const struct constant *constant = fixed->constant;
    const char *places = text_count(arena, fixed->uses.count, "place");
    struct buf message = buf_new(arena);
    if (constant)
        buf_format(&message, "%s is always %s, and is used as a namespace in %s", constant->name,
                   fixed->namespace, places);
    else
        buf_format(&message, "This file spells out the namespace %s in %s", fixed->namespace,
                   places);
    if (ranked->own_names.count)
        buf_format(&message, ", so the program looks there for the install's own %s.",
                   strings_summary(arena, &ranked->own_names, NAMES_SHOWN));
    else
        buf_add(&message, ", so the program goes there wherever it is installed.");

    struct finding *finding = finding_add(arena, findings, &NAMESPACE_IN_CODE,
                                          (struct object_ref){0}, "%s", buf_text(&message));
    finding->location = fixed->uses.items[0].location;
    if (constant) {
        finding->location = (struct location){
            .file = constant->file->path, .line = constant->line, .column = constant->column};
        finding->field = constant->name;
    }
    add_uses(arena, ranked, finding);
    finding->advice = NAMESPACE_IN_CODE.remedy;
    return finding;
}

void check_fixed_namespaces(struct arena *arena, const struct code_files *files,
                            const struct map *object_names, const char *install_namespace,
                            struct findings *findings)
{
    struct fixed_namespaces found = fixed_namespaces_in(arena, files);
    struct {
        VEC(struct ranked);
    } ranking = {0};
    FOR_EACH (fixed, &found) {
        struct ranked ranked = {.fixed = *fixed, .order = ranking.count};
        FOR_EACH (use, &(*fixed)->uses)
            FOR_EACH (name, &use->names)
                if (map_has(object_names, *name))
                    strings_add_once(arena, &ranked.own_names, *name);
        VEC_ADD(arena, &ranking, ranked);
    }
    VEC_SORT(&ranking, compare_ranked);
    FOR_EACH (ranked, &ranking) {
        struct finding *finding = add_finding(arena, ranked, findings);
        if (text_equal(ranked->fixed->namespace, install_namespace))
            finding->severity = SEVERITY_NOTE;
    }
}
