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
    locate_problems(index, audit->options, problems);
    audit_add_problems(audit, problems);

    struct findings guesses = {0};
    bool has_errors = findings_count(&report->findings, SEVERITY_ERROR) > 0;
    check_inferred_namespace(index, has_errors, &guesses);
    audit_add_findings(audit, &guesses);
    audit_add_unused_ignores(audit);
    summarize_files(report, index);
}

static void check_files(struct audit *audit, const struct documents *documents,
                        const char *install_namespace)
{
    struct run *run = audit->run;
    const struct object_index *index = index_of_documents(run->arena, documents, install_namespace);
    struct problems problems = problems_find(index);
    if (!audit->namespace && !run->flags.quiet)
        print_line(stderr, DIM, "Using namespace %s, %s; -n gives another.",
                   index->install_namespace,
                   index->namespace_is_inferred ? "inferred from the input" : "which is made up");
    report_problems(audit, index, &problems);
}

static void fix_files(struct audit *audit, const struct documents *documents)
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
    if (!text_fix_run(run->arena, &fix, &err)) {
        run_fail(run, &BAD_INPUT, "%s", err.message);
        return;
    }
    if (options->dry_run) {
        text_fix_rewind(run->arena, &fix, documents);
    } else if (options->in_place) {
        struct sources unfixed = sources_of(run->arena, documents);
        if (!replace_files(run, &unfixed, &fix.sources))
            return;
    } else {
        print_fixed_text(&fix);
    }
    report_text_changes(&run->report, &fix.made, options->dry_run);
    report_problems(audit, fix.index, &fix.problems);
}

void audit_files(struct audit *audit)
{
    const char *install_namespace = audit->namespace;
    if (!install_namespace && audit->options->chart)
        install_namespace = MADE_UP_NAMESPACE;
    struct documents documents = {0};
    if (!read_manifests(audit->run, audit->options, install_namespace, &documents))
        return;
    if (audit->options->fix)
        fix_files(audit, &documents);
    else
        check_files(audit, &documents, install_namespace);
}
