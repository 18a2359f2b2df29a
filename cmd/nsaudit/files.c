/* The audit of files, charts and kustomizations. It needs no cluster. */
#include "cmd/nsaudit/act/act.h"
#include "cmd/nsaudit/audit.h"
#include "cmd/nsaudit/gather/gather.h"
#include "cmd/nsaudit/gather/render.h"
#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/model.h"
#include "cmd/nsaudit/report/report.h"

static void report_problems(struct audit *audit, const struct object_index *index,
                            struct problems *problems)
{
    struct report *report = &audit->run->report;
    locate_problems(index, problems);
    audit_add_problems(audit, problems);

    struct findings guesses = {0};
    bool has_errors = findings_count(&report->findings, SEVERITY_ERROR) > 0;
    check_inferred_namespace(index, has_errors, &guesses);
    audit_add_findings(audit, &guesses);
    audit_cover(audit, index);
}

static void check_root(struct audit *audit, struct root *root)
{
    struct run *run = audit->run;
    const struct object_index *index = index_of_root(run->arena, root);
    struct problems problems = problems_find(index);
    bool is_new = !strings_contain(&audit->coverage.install_namespaces, root->namespace);
    if (is_new && !audit->namespace && !run->flags.quiet)
        print_line(stderr, DIM, "Using namespace %s, %s; -n gives another.", root->namespace,
                   root->namespace_is_inferred ? "inferred from the input" : "which is made up");
    report_problems(audit, index, &problems);
}

static bool fix_files(struct audit *audit, const struct documents *documents)
{
    struct run *run = audit->run;
    const struct audit_options *options = audit->options;
    struct text_fix fix = {
        .sources = sources_of(run->arena, documents),
        .install_namespace = audit->namespace,
        .read_only = options->in_place ? STDIN_SOURCE : NULL,
        .accepted = &audit->accepted,
    };
    struct error err;
    if (!text_fix_run(run->arena, &fix, &err))
        return run_fail(run, &BAD_INPUT, "%s", err.message);
    if (options->dry_run) {
        text_fix_rewind(run->arena, &fix, documents);
    } else if (options->in_place) {
        struct sources unfixed = sources_of(run->arena, documents);
        if (!replace_files(run, &unfixed, &fix.sources))
            return false;
    } else {
        print_fixed_text(&fix);
    }
    report_text_changes(&run->report, &fix.made, options->dry_run);
    report_problems(audit, fix.index, &fix.problems);
    return true;
}

void audit_files(struct audit *audit)
{
    struct roots roots = {0};
    if (!read_roots(audit->run, audit->options, &roots, &audit->coverage))
        return;
    FOR_EACH (root, &roots) {
        if (!audit->options->fix)
            check_root(audit, *root);
        else if (!fix_files(audit, &(*root)->documents))
            return;
    }
    audit->coverage.roots = roots.count;
    audit_finish(audit);
    summarize_files(&audit->run->report, &audit->coverage);
}
