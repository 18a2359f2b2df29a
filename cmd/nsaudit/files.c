/* The audit of files, charts and kustomizations. It needs no cluster. */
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

static bool audit_root(struct audit *audit, struct root *root)
{
    if (audit->options->fix && !root->chart) {
        struct text_fix fix;
        if (!fix_files(audit, &root->documents, &fix))
            return false;
        report_problems(audit, fix.index, &fix.problems);
        return true;
    }
    if (audit->options->fix) {
        if (!fix_chart_crds(audit, root))
            return false;
    }
    check_root(audit, root);
    return true;
}

void audit_files(struct audit *audit)
{
    struct roots roots = {0};
    if (!read_roots(audit->run, audit->options, &roots, &audit->coverage))
        return;
    FOR_EACH (root, &roots)
        if (!audit_root(audit, *root))
            return;
    audit->coverage.roots = roots.count;
    audit_finish(audit);
    summarize_files(&audit->run->report, &audit->coverage);
}
