/* The audit of files, charts and kustomizations. It needs no cluster. */
#include "cmd/nsaudit/audit.h"
#include "cmd/nsaudit/gather/render.h"
#include "cmd/nsaudit/gather/source_line.h"
#include "cmd/nsaudit/judge/fix_text.h"
#include "cmd/nsaudit/model/codes.h"
#include "cmd/nsaudit/model/well_known.h"
#include "common/base/file.h"
#include "common/base/signals.h"
#include "common/net/download.h"

#define STDIN_NAME "stdin"

/* What to add to a failure, if -f was given a directory that has to be rendered first. */
static const char *rendering_hint(struct arena *arena, const struct strings *paths)
{
    FOR_EACH (path, paths) {
        if (file_exists(path_join(arena, *path, "Chart.yaml")))
            return text_format(arena, "; %s is a chart, so give it with --chart", *path);
        if (kustomization_file(arena, *path))
            return text_format(arena, "; %s is a kustomization, so give it with -k", *path);
    }
    return "";
}

static bool read_input(const struct audit *audit, const char *home, struct documents *documents,
                       struct error *err)
{
    struct arena *arena = audit->run->arena;
    const struct audit_options *options = audit->options;
    if (options->files.count)
        return manifests_read(
            arena, &options->files,
            &(struct manifest_options){UNREAD_FIELDS, options->recursive, http_download}, documents,
            err);
    const struct source *source = options->chart
                                      ? render_chart(arena, options->chart, options->release, home,
                                                     &audit->run->passed_on, err)
                                      : render_kustomization(arena, options->kustomization, err);
    return source && manifests_parse(arena, source, UNREAD_FIELDS, documents, err);
}

/*
 * A namespace that a chart hard-codes reads just like its release's, and a guess that takes it
 * hides the very fault. Charts mostly hard-code one of two, so a pass in those proves nothing.
 */
static void report_guess(struct audit *audit, const struct inventory *inventory)
{
    struct arena *arena = audit->run->arena;
    const struct objects *guessed = &inventory->placed_by_guess;
    if (!guessed->count)
        return;
    struct findings findings = {0};
    struct finding *finding =
        finding_add(arena, &findings, &NAMESPACE_GUESSED, (struct object_ref){0},
                    "The input has %s without a namespace, and names %s elsewhere; if it is not "
                    "installed there, "
                    "the references between them break, and that was not checked.",
                    text_count(arena, guessed->count, "object"), inventory->home);
    finding->advice = NAMESPACE_GUESSED.remedy;
    if (!guessed->items[0]->install || !TEXT_IS(inventory->home, "default", KUBE_SYSTEM) ||
        findings_count(&audit->run->report.findings, SEVERITY_ERROR))
        finding->severity = SEVERITY_WARNING;
    audit_report(audit, *finding);
}

static void report_problems(struct audit *audit, const struct inventory *inventory,
                            struct problems *problems)
{
    struct arena *arena = audit->run->arena;
    struct origin origin = {arena, audit->options->chart, audit->options->kustomization};
    FOR_EACH (problem, problems) {
        origin_locate(&origin, inventory, problem);
        audit_report(audit, problem->finding);
    }
    report_guess(audit, inventory);
    struct value *fields = audit->run->report.fields;
    value_put_text(arena, fields, "namespace", inventory->home);
    value_put_bool(arena, fields, "namespaceInferred", inventory->home_is_inferred);
    value_put_int(arena, fields, "objects", (int64_t)inventory->objects.count);
    audit_conclude(audit, text_format(arena, "%s for %s",
                                      text_count(arena, inventory->objects.count, "object"),
                                      inventory->home));
}

/* A file that was named twice is mended once. */
static struct sources sources_of(struct arena *arena, const struct documents *documents)
{
    struct sources sources = {0};
    struct map seen = {0};
    FOR_EACH (document, documents)
        if (map_add_key(arena, &seen, document->source->name))
            VEC_ADD(arena, &sources, document->source);
    return sources;
}

/* kubectl, too, reads a last line as if it had its newline. */
static void print_piece(const struct source *source, size_t start, size_t end)
{
    if (!text_starts_with(source->text + start, "---"))
        fputs("---\n", stdout);
    fwrite(source->text + start, 1, end - start, stdout);
    if (source->text[end - 1] != '\n')
        putchar('\n');
}

/* Several files become one stream, which can have only one encoding. */
static void print_mended(const struct rewrite *rewrite)
{
    if (rewrite->sources.count == 1) {
        fwrite(rewrite->sources.items[0]->raw, 1, rewrite->sources.items[0]->raw_length, stdout);
        return;
    }
    const struct document *last = NULL;
    size_t printed = 0;
    FOR_EACH (object, &rewrite->inventory->objects) {
        const struct document *document = (*object)->document;
        if (last && last->source != document->source) {
            print_piece(last->source, printed, last->source->length);
            printed = 0;
        } else if (last && last->end == document->start) {
            /* JSON values follow each other without a separator. */
            print_piece(last->source, printed, last->end);
            printed = last->end;
        }
        last = document;
    }
    if (last)
        print_piece(last->source, printed, last->source->length);
}

static bool is_unchanged_on_disk(struct arena *arena, const struct source *source,
                                 struct error *err)
{
    struct buf now;
    if (!file_read(arena, source->name, source->raw_length + 1, &now, err))
        return false;
    return (now.length == source->raw_length && memcmp(now.bytes, source->raw, now.length) == 0) ||
           error_set(err, "%s changed while it was being audited", source->name);
}

static bool write_mended(struct run *run, const struct sources *before, const struct sources *after)
{
    struct strings written = {0};
    for (size_t i = 0; i < MIN(before->count, after->count) && !signal_received(); i++) {
        const struct source *mended = after->items[i];
        struct error err;
        if (mended == before->items[i])
            continue;
        if (!is_unchanged_on_disk(run->arena, before->items[i], &err) ||
            !file_replace(mended->name, mended->raw, mended->raw_length, &err))
            return run_fail(run, &BAD_INPUT, "%s; %s%s", err.message,
                            written.count ? "these were mended: " : "no file was changed",
                            strings_join(run->arena, &written, ", "));
        VEC_ADD(run->arena, &written, mended->name);
    }
    return !signal_received();
}

static void report_changes(const struct audit *audit, const struct changes *changes)
{
    struct arena *arena = audit->run->arena;
    struct report *report = &audit->run->report;
    struct value *fixes = value_put(arena, report->fields, "fixes", VALUE_ARRAY);
    bool dry_run = audit->options->dry_run;
    FOR_EACH (change, changes) {
        const char *file = change->object->document->source->name;
        change_put(arena, fixes, change, file, !dry_run);
        report_say(report, GREEN, "%s %s:%u, %s", dry_run ? "would mend" : "mended", file,
                   change->site->span->line, object_ref_format(arena, change->object->id));
        report_say(report, PLAIN, "  %s: %s", change->site->field, change_describe(arena, change));
    }
}

static bool wants_mended(void *audit, struct problem *problem)
{
    return audit_wants_mended(audit, problem);
}

static void mend(struct audit *audit, const struct documents *documents)
{
    struct run *run = audit->run;
    const struct audit_options *options = audit->options;
    struct sources before = sources_of(run->arena, documents);
    struct rewrite rewrite = {sources_of(run->arena, documents), audit->namespace,
                              options->in_place ? STDIN_NAME : NULL, wants_mended, audit};
    struct error err;
    if (!rewrite_run(run->arena, &rewrite, &err)) {
        run_fail(run, &BAD_INPUT, "%s", err.message);
        return;
    }
    if (options->dry_run) {
        rewrite_rewind(run->arena, &rewrite, documents);
    } else if (!options->in_place) {
        print_mended(&rewrite);
        fflush(stdout);
    } else if (!write_mended(run, &before, &rewrite.sources)) {
        return;
    }
    report_changes(audit, &rewrite.made);
    report_problems(audit, rewrite.inventory, &rewrite.problems);
}

static bool holds_stdin(const struct documents *documents)
{
    FOR_EACH (document, documents)
        if (text_equal(document->source->name, STDIN_NAME))
            return true;
    return false;
}

static const char *why_empty(const struct audit_options *options)
{
    FOR_EACH (path, &options->files)
        if (file_is_directory(*path) && !options->recursive)
            return "-R also reads the directories in a directory";
    return options->files.count ? "did the command that writes it fail?"
                                : "do its values turn everything off?";
}

void audit_files(struct audit *audit)
{
    struct run *run = audit->run;
    const char *home = text_or(audit->namespace, audit->options->chart ? MADE_UP_NAMESPACE : NULL);
    struct documents documents = {0};
    struct error err;
    if (!read_input(audit, home, &documents, &err)) {
        if (!signal_received())
            run_fail(run, &BAD_INPUT, "%s%s", err.message,
                     rendering_hint(run->arena, &audit->options->files));
    } else if (strings_contain(&audit->options->files, "-") && !holds_stdin(&documents)) {
        run_fail(run, &BAD_INPUT, "stdin holds no objects; did the command before it fail?");
    } else if (!documents.count) {
        run_fail(run, &BAD_INPUT, "the input holds no objects; %s", why_empty(audit->options));
    } else if (audit->options->fix) {
        mend(audit, &documents);
    } else {
        struct inventory *inventory = inventory_of_documents(run->arena, &documents, home);
        struct problems problems = problems_find(inventory);
        if (!audit->namespace && !run->flags.quiet)
            print_line(stderr, DIM, "Using namespace %s, %s; -n gives another.", inventory->home,
                       home ? "which is made up" : "inferred from the input");
        report_problems(audit, inventory, &problems);
    }
}
