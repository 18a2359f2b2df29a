#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/report/report.h"
#include "tests/unit/crdorphans/scan_fixture.h"

#define DATA(name)                                                                                 \
    "PersistentVolumeClaim/c" name ": {spec: {volumeName: " name "}}, "                            \
    "PersistentVolume/" name ": {spec: {persistentVolumeReclaimPolicy: Delete, "                   \
    "claimRef: {namespace: ns, name: c" name "}}}, "

Test(folds, the_shown_command_repairs_each_volume_that_is_not_allowed)
{
    static const char *const cases[][2] = {
        {"", "kubectl patch pv a b c -p"},
        {"volume-lost:b", "kubectl patch pv a c -p"},
    };
    const struct owner_graph *graph =
        owner_graph_of("Namespace/ns: {}, " DATA("a") DATA("b") DATA("c"));
    struct cascade cascade = cascade_from(scratch(), graph, map_get(&graph->by_uid, "ns"));
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_losses(scratch(), &cascade, &findings);
        struct run *run = run_new(scratch(), "crdorphans");
        run->flags.allow = strings_split(scratch(), (*row)[0], ',');
        widen_volume_commands(&run->report, &findings);
        expect_part((*row)[0], findings.items[0].command, (*row)[1]);
    }
}

#define RELEASED(name, policy)                                                                     \
    "PersistentVolume/" name ": {spec: {persistentVolumeReclaimPolicy: " policy ", "               \
    "claimRef: {namespace: ns, name: c" name ", uid: old}}, status: {phase: Released}}, "

Test(folds, each_repair_of_one_code_covers_only_its_own_volumes)
{
    struct findings findings = {0};
    check_released_volumes(scan_of(RELEASED("a", "Retain") RELEASED("b", "Delete")
                                       RELEASED("c", "Retain") RELEASED("d", "Delete")),
                           &findings);
    widen_volume_commands(&run_new(scratch(), "crdorphans")->report, &findings);
    expect_part("retained", findings.items[0].command, "pv a c --type=json");
    expect_part("doomed", findings.items[1].command, "pv b d -p");
}
