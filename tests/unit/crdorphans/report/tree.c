#include "cmd/crdorphans/report/report.h"
#include "tests/unit/crdorphans/fixture.h"

#define DATABASE                                                                                   \
    "W/w: {metadata: {finalizers: [f]}}, ConfigMap/anchor: {}, "                                   \
    "ConfigMap/shared: {owners: [W/w, ConfigMap/anchor]}, "                                        \
    "PersistentVolumeClaim/c: {owners: [W/w], spec: {volumeName: v}}, "                            \
    "PersistentVolume/v: {spec: {persistentVolumeReclaimPolicy: Delete, "                          \
    "capacity: {storage: 1Ki}, claimRef: {namespace: ns, name: c}}}"
#define FIVE "W/a: {}, W/b: {}, W/c: {}, W/d: {}, W/e: {}, "

/* What impact prints for the deletion of the CRD, or else the JSON fields that it adds. */
static const char *impact_output(const char *cluster, const char *format, bool folds)
{
    const struct owner_graph *graph = owner_graph_of(cluster);
    struct cascade cascade = cascade_from(scratch(), graph, map_get(&graph->by_uid, "ws.x.io"));
    struct run *run = run_new(scratch(), "crdorphans");
    run->flags.output = format;
    char *text;
    size_t length;
    run->report.stream = open_memstream(&text, &length);
    print_impact(run, &cascade, NULL, folds, &(struct findings){0});
    fclose(run->report.stream);
    const char *output =
        length ? text_copy(scratch(), text) : json_format(scratch(), run->report.fields);
    free(text);
    return output;
}

Test(tree, shows_each_fate_under_its_cause)
{
    expect_part("text", impact_output(DATABASE, "text", true),
                "will be deleted  crd/ws.x.io\n"
                "will be deleted  └─ w.x.io/w -n ns (finalizer f)\n"
                "stays               ├─ configmap/shared (ConfigMap anchor also owns it)\n"
                "will be deleted     └─ pvc/c\n"
                "will be deleted        └─ pv/v (1Ki, reclaim policy Delete)\n");
    const char *json = impact_output(DATABASE, "json", true);
    expect_part("json", json, "\"summary\":{\"deleted\":4,\"atRisk\":0,\"stays\":1}");
    expect_part("json", json, "\"parentUid\":\"c\",\"bytes\":1024,\"reclaimPolicy\":\"Delete\"");
}

Test(tree, folds_a_run_of_more_than_five)
{
    static const struct {
        const char *cluster;
        bool folds;
        const char *last_row;
    } cases[] = {
        {FIVE, true, "└─ w.x.io/e -n ns\n"},
        {FIVE "W/f: {}", true, "└─ and 3 more Ws\n"},
        {FIVE "W/f: {}, Pod/p: {owners: [W/f]}", true, "crd/ws.x.io\nwill be deleted  ├─ w.x.io/f"},
        {"W/a: {}, W/b: {}, W/d: {}, W/e: {}, W/f: {}, " DATABASE, true,
         "pv/v (1Ki, reclaim policy Delete)\nwill be deleted  ├─ w.x.io/a"},
        {FIVE "W/f: {}", false, "└─ w.x.io/f -n ns\n"},
    };
    FOR_EACH_IN (row, cases)
        expect_part(row->cluster, impact_output(row->cluster, "text", row->folds), row->last_row);
}
