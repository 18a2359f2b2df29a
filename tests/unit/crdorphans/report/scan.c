#include "cmd/crdorphans/report/report.h"
#include "tests/unit/crdorphans/scan_fixture.h"

#define GOING "metadata: {finalizers: [f], " DELETED_AT_NOON "}, "
#define RETAIN " -p '{\"spec\":{\"persistentVolumeReclaimPolicy\":\"Retain\"}}'\n"

Test(scan_report, ends_with_what_has_the_most_at_stake_and_its_command)
{
    static const char *const cases[][2] = {
        {"W/w: {}", "\nScanned 1 CRD with 1 resource: 0 errors, 1 warning.\n"},
        {W_CRD(GOING) "W/w: {" GOING "}, " CLAIM_WITH("Delete", "owners: [W/w]"),
         "\ncrd/ws.x.io is being deleted (1Gi at risk). Keep the operator stopped. Run: kubectl "
         "crdorphans rescue ws.x.io\n"},
        {"W/a: {" GOING "}, ConfigMap/m: {owners: [W/a]}, W/w: {" GOING
         "}, " CLAIM_WITH("Delete", "owners: [W/w]"),
         "--name w\n"},
        {CLAIM_WITH(
             "Delete", GOING
             "owners: [W/w]") "PersistentVolumeClaim/d: {" GOING
                              "owners: [W/w], spec: {volumeName: u}}, "
                              "PersistentVolume/u: {spec: {persistentVolumeReclaimPolicy: Delete, "
                              "capacity: {storage: 2Gi}, claimRef: {namespace: ns, name: d}}}",
         "\npvc/d -n ns and 1 more are being deleted (3Gi at risk). Retain the volumes now. Run: "
         "kubectl patch pv u v" RETAIN},
    };
    FOR_EACH_IN (row, cases) {
        struct scan *scan =
            scan_of(text_format(scratch(), "ConfigMap/left: {owners: [W/gone]}, %s", (*row)[0]));
        struct findings findings = {0};
        check_owners(scan, &findings);
        check_terminating(scan, &findings);
        check_terminating_dependents(scan, &findings);
        put_worst_first(scan, &findings);
        struct run *run = run_new(scratch(), "crdorphans");
        run->flags.output = "text";
        char *text;
        size_t length;
        run->report.stream = open_memstream(&text, &length);
        print_scan(&run->report, scan, &findings);
        fclose(run->report.stream);
        cr_expect(text_ends_with(text, (*row)[1]), "%s", text);
        free(text);
    }
}
