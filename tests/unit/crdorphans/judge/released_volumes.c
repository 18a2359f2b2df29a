#include "tests/unit/crdorphans/scan_fixture.h"

#define VOLUME(name, policy, phase)                                                                \
    "PersistentVolume/" name ": {spec: {persistentVolumeReclaimPolicy: " policy ", "               \
    "capacity: {storage: 4Gi}, claimRef: {namespace: ns, name: c, uid: old}}, "                    \
    "status: {phase: " phase "}}, "
#define RELEASED VOLUME("v", "Retain", "Released")

Test(released_volumes, a_command_is_given_only_where_one_volume_fits_a_free_name)
{
    static const struct {
        const char *cluster, *codes, *words;
        bool has_command;
    } cases[] = {
        {VOLUME("v", "Retain", "Bound"), ""},
        {VOLUME("v", "Delete", "Released"), "volume-released:warning", "will erase it", true},
        {RELEASED, "volume-released:warning", "(4Gi)", true},
        {RELEASED "PersistentVolumeClaim/c: {}", "volume-released:warning", "patch pv v", true},
        {RELEASED "PersistentVolumeClaim/c: {spec: {volumeName: v}}", "volume-released:warning",
         "patch pv v", true},
        {RELEASED "PersistentVolumeClaim/c: {spec: {volumeName: empty}}", "volume-released:warning",
         "uses another volume, empty"},
        {RELEASED VOLUME("newer", "Retain", "Available"), "volume-released:warning", "v, newer"},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        check_released_volumes(scan_of(row->cluster), &findings);
        expect_findings_are(row->cluster, &findings, row->codes, row->words);
        FOR_EACH (finding, &findings) {
            expect_number(row->cluster, finding->command != NULL, row->has_command);
            cr_expect(finding->stays_warning);
        }
    }
}

Test(released_volumes, a_narrowed_scan_reports_only_those_of_its_namespace)
{
    struct scan *scan = scan_of(RELEASED);
    scan->namespace = "other";
    expect_scan("elsewhere", scan, check_released_volumes, "", NULL);
    scan->namespace = "ns";
    expect_scan("its own", scan, check_released_volumes, "volume-released:warning", NULL);
    scan->is_narrowed = true;
    expect_scan("named CRDs", scan, check_released_volumes, "", NULL);
}
