#include "tests/unit/safedrain/fixtures.h"

#define USING(metadata, spec)                                                                      \
    NODES_AB SET("web", "")                                                                        \
        POD("p", "a", metadata OWNER("apps/v1", "ReplicaSet", "web", "true"), spec)
#define EMPTY_DIRS "volumes: [{name: tmp, emptyDir: {}}, {name: cache, emptyDir: {}}]"
#define EXPENDABLE(names) "annotations: {" SAFE_LOCAL_VOLUMES ": '" names "'}, "
#define HOST_PATH(source, mount)                                                                   \
    "volumes: [{name: h, hostPath: {path: /var/app, " source "}}], "                               \
    "containers: [{volumeMounts: [{name: h, " mount "}]}]"
#define DELETED_CLAIM                                                                              \
    "- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk, namespace: ns,"        \
    " deletionTimestamp: '1972-09-26T23:00:00Z'}, spec: {volumeName: pv}}\n"                       \
    "- {apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}}\n"

Test(volumes, data_that_a_move_loses_is_named)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"emptyDir", USING("", EMPTY_DIRS), "error emptydir-data p", "emptyDir tmp, cache|--delete-emptydir-data"},
        {"one is expendable", USING(EXPENDABLE("a, tmp"), EMPTY_DIRS), "error emptydir-data p", "(emptyDir cache)"},
        {"both are", USING(EXPENDABLE("cache, tmp"), EMPTY_DIRS), ""},
        {"hostPath", USING("", HOST_PATH("", "")), "warning hostpath-data p", "/var/app"},
        {"read-only", USING("", HOST_PATH("", "readOnly: true")), ""},
        {"a socket", USING("", HOST_PATH("type: Socket", "")), ""},
        {"a deleted claim", USING("", MOUNT) DELETED_CLAIM, "error claim-deleted p",
         "volume pv|Retain|--allow claim-deleted"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

Test(volumes, a_flag_accepts_the_loss)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"emptyDir", USING("", EMPTY_DIRS), ""},
        {"a deleted claim", USING("", MOUNT) DELETED_CLAIM, "error claim-deleted p; warning replacement-not-awaited p"},
    };
    /* clang-format on */
    struct drain_config config = {
        .delete_emptydir_data = true,
        .allowed_codes = allowing("claim-deleted"),
    };
    FOR_EACH_IN (row, cases)
        expect_plan(row, &config);
}
