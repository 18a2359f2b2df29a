#include "cmd/crdorphans/judge/deletions.h"
#include "tests/unit/crdorphans/fixture.h"

#define CLUSTER                                                                                    \
    "W/a: {}, W/b: {metadata: {namespace: other}}, PersistentVolumeClaim/c: {metadata: {labels: "  \
    "{app: db}}}, ConfigMap/m: {}, StatefulSet/s: {}"

static const char *fates_after(const char *pod, const char *files)
{
    struct cascade cascade = {.arena = scratch(), .graph = owner_graph_of(CLUSTER)};
    struct documents documents = documents_of(files);
    const char *hook = text_format(scratch(), "{kind: Pod, metadata: {name: h}, spec: {%s}}", pod);
    deletions_of_hook(&cascade, from_yaml(hook), &documents, "ns");
    return fates_of(&cascade);
}

Test(hook_deletions, a_script_deletes_what_it_plainly_names)
{
    static const char *const cases[][2] = {
        {"kubectl delete ws --all -A", "a=deleted b=deleted"},
        {"kubectl delete ws.x.io --all", "a=deleted"},
        {"set -e; /bin/kubectl -n other delete w/b --wait=false || true", "b=deleted"},
        {"kubectl delete ws,persistentvolumeclaims \\\\\\n --all", "a=deleted c=deleted"},
        {"kubectl delete customresourcedefinition ws.x.io", "a=deleted b=deleted ws.x.io=deleted"},
        {"kubectl get ws -A -o name | xargs kubectl delete", "a=at-risk b=at-risk"},
        {"kubectl delete ws $NAME -n $NS", "a=at-risk b=at-risk"},
        {"kubectl delete persistentvolumeclaims -l app=db", "c=at-risk"},
        {"kubectl delete persistentvolumeclaims -l app=web", ""},
        {"kubectl delete ws --all -nother", "b=deleted"},
        {"kubectl delete persistentvolumeclaims -lapp=web", ""},
        {"kubectl delete statefulsets s", "s=deleted"},
        {"kubectl delete statefulsets s --cascade=orphan", ""},
        {"kubectl delete ws a --cascade=orphan", "a=deleted"},
        {"kubectl delete ws --all --dry-run=server", ""},
        {"echo kubectl delete ws --all", ""},
        {"# kubectl delete ws --all", ""},
        {"kubectl get ws -A", ""},
    };
    FOR_EACH_IN (row, cases) {
        const char *pod =
            text_format(scratch(), "containers: [{command: [sh, -c, \"%s\"]}]", (*row)[0]);
        expect_text((*row)[0], fates_after(pod, ""), (*row)[1]);
    }
}

Test(hook_deletions, the_command_may_be_an_images_or_a_mounted_files)
{
    expect_text("image", fates_after("containers: [{image: x/kubectl, args: [delete, ws, a]}]", ""),
                "a=deleted");
    expect_text("file",
                fates_after("containers: [{command: [/s/run]}], volumes: [{configMap: {name: s}}]",
                            "{apiVersion: v1, kind: ConfigMap, metadata: {name: s}, data: {run: "
                            "kubectl delete ws a}}"),
                "a=deleted");
}

Test(hook_deletions, a_mounted_file_does_not_run_if_only_others_are_named)
{
    static const char scripts[] =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: s}, data: {upgrade.sh: 'true', "
        "uninstall.sh: . purge.sh, purge.sh: kubectl delete ws a, reset.sh: kubectl delete ws -A "
        "b}}";
    static const char *const cases[][2] = {
        {"/s/uninstall.sh", "a=deleted"},
        {"/s/upgrade.sh", ""},
        {"run-parts /s", "a=deleted b=deleted"},
    };
    FOR_EACH_IN (row, cases) {
        const char *pod = text_format(
            scratch(), "containers: [{command: [%s]}], volumes: [{configMap: {name: s}}]",
            (*row)[0]);
        expect_text((*row)[0], fates_after(pod, scripts), (*row)[1]);
    }
}
