/* What is being lost, what could be, and what is left over. It only reads. */
#include "cmd/crdorphans/scan.h"
#include "cmd/crdorphans/gather/gather.h"
#include "cmd/crdorphans/judge/judge.h"
#include "cmd/crdorphans/report/report.h"

#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/model/codes.h"

const struct objects *scan_resources(const struct scan *scan, const struct crd_entry *crd)
{
    static const struct objects none;
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, crd->crd.name);
    return kind ? &kind->objects : &none;
}

bool scan_covers(const struct scan *scan, const char *group, const char *kind)
{
    if (!scan->is_narrowed)
        return true;
    FOR_EACH (crd, &scan->crds)
        if (text_equal((*crd)->crd.resource.group, group) &&
            (!kind || text_equal((*crd)->crd.resource.kind, kind)))
            return true;
    return false;
}

const char *scan_age(const struct scan *scan, millis since)
{
    return duration_format(scan->arena, MAX(scan->now - since, 0) / SECOND * SECOND);
}

static bool awaits_rescue(const struct scan *scan)
{
    FOR_EACH (finding, scan->findings)
        if (finding->type == &RESOURCE_TERMINATING || finding->type == &RESCUE_UNFINISHED)
            return true;
    /* Also those that the scan does not cover: they may have the same operator. */
    const struct kind *crds = owner_graph_kind(scan->graph, CRDS.group, CRDS.kind);
    for (size_t i = 0; crds && i < crds->objects.count; i++)
        if (crds->objects.items[i]->deleted_at)
            return true;
    return false;
}

/* The cure for each of these is to start an operator, which is what must not happen yet. */
static void advise_rescue_first(struct scan *scan)
{
    static const struct finding_type *const types[] = {
        &FINALIZER_UNATTENDED,   &CONVERSION_WEBHOOK_DOWN, &ADMISSION_WEBHOOK_DOWN,
        &APISERVICE_UNAVAILABLE, &API_UNAVAILABLE,
    };
    FOR_EACH (finding, scan->findings)
        FOR_EACH_IN (type, types)
            if (finding->type == *type)
                finding->advice = text_format(
                    scan->arena,
                    "First rescue what is terminating and should live, because an operator that "
                    "comes back finishes its deletions. After that: %s",
                    finding->advice);
}

/* Among errors, what is being deleted right now comes first. */
static void put_worst_first(struct scan *scan)
{
    struct findings sorted = {0};
    for (const struct finding_type *const *type = finding_types; *type; type++)
        FOR_EACH (finding, scan->findings)
            if (finding->type == *type && !(*type)->unchecked)
                VEC_ADD(scan->arena, &sorted, *finding);
    FOR_EACH (finding, scan->findings)
        if (finding->type->unchecked)
            VEC_ADD(scan->arena, &sorted, *finding);
    *scan->findings = sorted;
}

static void summarize(struct scan *scan)
{
    struct report *report = &scan->run->report;
    size_t resources = 0;
    FOR_EACH (crd, &scan->crds)
        resources += scan_resources(scan, *crd)->count;
    struct value *scanned = value_put(scan->arena, report->fields, "scanned", VALUE_OBJECT);
    value_put_int(scan->arena, scanned, "crds", (int64_t)scan->crds.count);
    value_put_int(scan->arena, scanned, "resources", (int64_t)resources);

    size_t errors = findings_count(&report->findings, SEVERITY_ERROR);
    size_t warnings = findings_count(&report->findings, SEVERITY_WARNING);
    report_say(report,
               errors     ? RED
               : warnings ? YELLOW
                          : GREEN,
               "Scanned %s with %s%s%s: %s, %s.", text_count(scan->arena, scan->crds.count, "CRD"),
               text_count(scan->arena, resources, "resource"), scan->namespace ? " in " : "",
               text_or(scan->namespace, ""), text_count(scan->arena, errors, "error"),
               text_count(scan->arena, warnings, "warning"));
}

/* scan is also what runs when a command is mistyped. */
static bool choose_crds(struct scan *scan, const struct crd_list *crd_list)
{
    struct run *run = scan->run;
    const char *first = run->arguments.items[0];
    struct error ignored;
    bool ambiguous;
    if (run->command_meant && !crd_list_find(crd_list, first, &ambiguous, &ignored))
        return run_fail(run, &USAGE, "there is no CRD '%s'; did you mean the command '%s'?", first,
                        run->command_meant);
    return crd_list_choose(scan->run, crd_list, &scan->crds);
}

/* The CRDs are read beside everything else, unless a mistyped name could spare all that. */
static bool take_stock(struct scan *scan)
{
    struct cluster *cluster = scan->cluster;
    struct crd_list *crd_list = NEW(scan->arena, struct crd_list);
    const struct listing *listing = crd_list_start(cluster, true, crd_list);
    if (scan->is_narrowed &&
        !(crd_list_await(scan->run, cluster, listing) && choose_crds(scan, crd_list)))
        return false;
    scan->graph = list_all_objects(scan->run, cluster, scan->namespace, scan->findings);
    scan->now = clock_wall();
    if (!scan->graph || !crd_list_await(scan->run, cluster, listing))
        return false;
    if (!scan->is_narrowed)
        scan->crds = crd_list->all;
    crd_list_add_argo(cluster, crd_list);
    return true;
}

static void scan_cluster(struct run *run, struct cluster *cluster, struct findings *findings)
{
    struct scan scan = {
        .run = run,
        .cluster = cluster,
        .arena = cluster->arena,
        .findings = findings,
        .namespace = text_or(run->connection_flags.namespace, NULL),
        .is_narrowed = run->arguments.count > 0,
        .backends = {cluster, findings},
    };
    if (!take_stock(&scan) || !check_namespace_exists(run, scan.graph))
        return;
    scan_deletions(&scan);
    scan_finalizers(&scan);
    scan_versions(&scan);
    scan_exposure(&scan);
    scan_owners(&scan);
    scan_webhooks(&scan);
    scan_api_services(&scan);
    scan_namespaces(&scan);
    if (client_is_stopped(cluster->client)) {
        findings->count = 0;
        return;
    }
    if (awaits_rescue(&scan))
        advise_rescue_first(&scan);
    put_worst_first(&scan);
    print_findings(&run->report, findings);
    summarize(&scan);
}

static void run_scan(struct run *run)
{
    cluster_run(run, scan_cluster);
}

/* clang-format off */
const struct command SCAN = {
    .name = "scan",
    .summary = "Find CRDs and resources that are being deleted or are exposed, and what operators "
               "have left behind (the default)",
    .usage = CHOICES("[CRD...] [-n NS]"),
    .examples = (const struct example[]){
        {"Is anything being deleted, or in danger?", "kubectl crdorphans"},
        {"Look at one CRD in one namespace", "kubectl crdorphans scan druids -n db"},
        {0},
    },
    .options = (const struct option[]){
        {"all-namespaces", 'A', OPTION_BOOL},
        {0},
    },
    .options_size = sizeof(bool),
    .arguments = COMPLETE_CRDS,
    .run = run_scan,
};
/* clang-format on */
