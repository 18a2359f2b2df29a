/* --fix for files, and for the plain files of a chart. */
#include "cmd/nsaudit/act/act.h"
#include "cmd/nsaudit/audit.h"
#include "cmd/nsaudit/gather/chart_files.h"
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/model/model.h"
#include "cmd/nsaudit/report/report.h"
#include "common/base/limits.h"

/* It changes no file under --dry-run, and prints the text without --in-place. */
static bool fix_sources(struct audit *audit, struct text_fix *fix)
{
    struct run *run = audit->run;
    const struct audit_options *options = audit->options;
    struct sources unfixed = {0};
    FOR_EACH (source, &fix->sources)
        VEC_ADD(run->arena, &unfixed, *source);
    fix->install_namespace = audit->namespace;
    fix->accepted = &audit->accepted;
    struct error err;
    if (!text_fix_run(run->arena, fix, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    if (prints_fixed_text(options)) {
        print_fixed_text(fix);
    } else if (!options->dry_run) {
        if (!replace_files(run, &unfixed, &fix->sources))
            return false;
    }
    report_text_changes(&run->report, &fix->made, options->dry_run);
    return true;
}

bool fix_files(struct audit *audit, const struct documents *documents, struct text_fix *fix)
{
    struct arena *arena = audit->run->arena;
    *fix = (struct text_fix){
        .sources = sources_of(arena, documents),
        .read_only = audit->options->in_place ? STDIN_SOURCE : NULL,
    };
    if (!fix_sources(audit, fix))
        return false;
    if (audit->options->dry_run)
        text_fix_rewind(arena, fix, documents);
    return true;
}

/* The files under crds/ that have an error to fix, as far as they are on disk. */
static struct strings faulty_crd_files(struct audit *audit, struct root *root)
{
    struct arena *arena = audit->run->arena;
    struct problems problems = problems_find(index_of_root(arena, root));
    struct strings paths = {0};
    FOR_EACH (problem, &problems) {
        if (!object_is_under_crds(problem->object))
            continue;
        const char *path = chart_file_of(arena, problem->object);
        if (path && needs_fix(&audit->accepted, &problem->finding))
            strings_add_once(arena, &paths, path);
    }
    return paths;
}

bool fix_chart_crds(struct audit *audit, struct root *root)
{
    struct run *run = audit->run;
    /* The render says where the targets are. */
    struct text_fix fix = {.sources = sources_of(run->arena, &root->documents)};
    fix.read_only = fix.sources.items[0]->name;
    struct strings paths = faulty_crd_files(audit, root);
    FOR_EACH (path, &paths) {
        struct error err;
        const struct source *source = source_read(run->arena, *path, MAX_INPUT_BYTES, &err);
        if (!source)
            return run_fail(run, &BAD_INPUT, "%s", err.message);
        VEC_ADD(run->arena, &fix.sources, source);
    }
    if (!fix_sources(audit, &fix))
        return false;
    if (audit->options->dry_run || !fix.made.count)
        return true;
    root->documents = (struct documents){0};
    return render_roots(run, &(struct roots){.items = &root, .count = 1});
}
