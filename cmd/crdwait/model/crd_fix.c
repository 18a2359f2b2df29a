#include "cmd/crdwait/model/crd_fix.h"

#include "common/base/escape.h"
#include "common/model/helm.h"

bool path_is_pipe(const char *path)
{
    return TEXT_IS(path, "-", STDIN_SOURCE, "/dev/stdin") || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/");
}

static bool is_from_release(const struct source *source)
{
    return text_starts_with(source->name, RELEASE_SOURCE);
}

enum chart_part chart_part_of(struct arena *arena, const struct document *document)
{
    const struct source *source = document->source;
    if (is_from_release(source))
        return text_contains(source->name, ": crds/") ? CHART_CRDS : CHART_TEMPLATES;
    /* A file under crds/ has one comment for all of its documents, so an earlier one counts. */
    const char *path = helm_source_between(arena, source->text, document->start, document->end);
    if (path)
        return helm_source_is_in_crds(path) ? CHART_CRDS : CHART_TEMPLATES;
    path = helm_source_between(arena, source->text, 0, document->start);
    return helm_source_is_in_crds(path) ? CHART_CRDS : CHART_NONE;
}

static const char *advice_for_templates(struct arena *arena, const struct source *source)
{
    static const char advice[] = "It is under the chart's templates/, so run 'helm upgrade'.";
    if (is_from_release(source))
        return advice;
    return text_format(arena, "%s If Helm does not manage this install, pass --apply=crds.",
                       advice);
}

void crd_fix_suggest(struct arena *arena, const struct document *crd, bool exists,
                     struct finding *finding)
{
    const struct source *source = crd->source;
    enum chart_part part = chart_part_of(arena, crd);
    finding->command = NULL;
    if (part == CHART_TEMPLATES) {
        finding->advice = advice_for_templates(arena, source);
        return;
    }

    /* Whoever created the CRD owns spec.versions, so a plain apply would conflict. */
    const char *flags = exists ? "--apply=crds --force-conflicts" : "--apply=crds";
    struct buf advice = buf_new(arena);
    if (part == CHART_CRDS)
        buf_add(&advice, "'helm upgrade' leaves crds/ alone. ");
    buf_add(&advice, exists ? "If the live CRD is the older one, apply only the CRDs"
                            : "If this is the right cluster, apply only the CRDs");

    if (is_from_release(source)) {
        buf_format(&advice, ": pipe 'helm show crds CHART' into 'kubectl crdwait -f - %s'", flags);
    } else if (path_is_pipe(source->name)) {
        buf_format(&advice, ": pipe the same input into 'kubectl crdwait -f - %s'", flags);
    } else {
        struct buf command = buf_new(arena);
        if (text_starts_with(source->name, KUSTOMIZE_SOURCE))
            shell_command_add(&command, "kubectl crdwait -k %s", text_after(source->name, " "));
        else
            shell_command_add(&command, "kubectl crdwait -f %s", source->name);
        buf_format(&command, " %s", flags);
        finding->command = buf_text(&command);
    }
    buf_add_char(&advice, '.');
    finding->advice = buf_text(&advice);
}
