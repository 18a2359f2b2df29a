#include "cmd/safedrain/model/dependencies.h"

#include "common/data/json.h"
#include "tests/unit/safedrain/fixtures.h"

#define WEB(spec) NODES_AB APP("web", spec)
#define ENV(ref) "containers: [{env: [{valueFrom: {" ref "}}]}]"
#define ENV_FROM(ref) "containers: [{envFrom: [{" ref "}]}]"
#define MOUNTED(name, source)                                                                      \
    "volumes: [{name: " name ", " source "}], containers: [{volumeMounts: [{name: " name "}]}]"
#define SECRET OBJECT("v1", "Secret", "s", "data: {word: eA==}")
#define CUSTOM(spec, pod_spec)                                                                     \
    NODES_AB OBJECT("x/v1", "X", "o", "spec: {" spec "}")                                          \
        POD("p", "a", OWNER("x/v1", "X", "o", "true"), pod_spec)
#define NEEDS_S ENV_FROM("secretRef: {name: s}")
#define MEMBER_WITH_CLAIM                                                                          \
    NODES_AB OBJECT(                                                                               \
        "apps/v1", "StatefulSet", "db",                                                            \
        "spec: {replicas: 2, template: {spec: {" MOUNT                                             \
        "}}, volumeClaimTemplates: [{metadata: {name: v}}]}, status: {readyReplicas: 2}")          \
        POD("db-0", "a", OWNER("apps/v1", "StatefulSet", "db", "true"), MOUNT)
#define DELETED_VOLUME(attached)                                                                   \
    "- {kind: Node, metadata: {name: a}, status: {volumesAttached: [" attached                     \
    "]}}\n" NODE("b", "8", "", "") APP("web", MOUNT)                                               \
        OBJECT("v1", "PersistentVolumeClaim", "disk",                                              \
               "spec: {volumeName: pv}") "- {apiVersion: v1, kind: PersistentVolume, metadata: "   \
                                         "{name: pv, deletionTimestamp: '1972-09-26T23:00:00Z'}, " \
                                         "spec: {csi: {driver: d, volumeHandle: h}}}\n"
#define MISSING "error dependency-missing web-1"

Test(dependencies, a_replacement_that_cannot_start_is_refused)
{
    /* clang-format off */
    static const struct plan_case cases[] = {
        {"a Secret", WEB(NEEDS_S), MISSING,
         "the Secret s does not exist|accept that web-1 stays down: kubectl safedrain a --allow dependency-missing"},
        {"that is there", WEB(NEEDS_S) SECRET, ""},
        {"that is optional", WEB(ENV_FROM("secretRef: {name: s, optional: true}")), ""},
        {"a ConfigMap of that name", WEB(ENV_FROM("configMapRef: {name: s}")) SECRET, MISSING, "ConfigMap s"},
        {"a key", WEB(ENV("secretKeyRef: {name: s, key: user}")) SECRET, MISSING, "the Secret s has no key user"},
        {"a key that is there", WEB(ENV("secretKeyRef: {name: s, key: word}")) SECRET, ""},
        {"in an init container", WEB("initContainers: [{env: [{valueFrom: {configMapKeyRef: {name: c, key: k}}}]}]"),
         MISSING},
        {"a volume", WEB(MOUNTED("v", "secret: {secretName: s}")), MISSING},
        {"that nothing mounts", WEB("volumes: [{name: v, secret: {secretName: s}}]"), ""},
        {"its second item", WEB(MOUNTED("v", "secret: {secretName: s, items: [{key: word}, {key: crt}]}")) SECRET,
         MISSING, "no key crt"},
        {"a binary item", WEB(MOUNTED("v", "configMap: {name: c, items: [{key: k}]}"))
         OBJECT("v1", "ConfigMap", "c", "binaryData: {k: eA==}"), ""},
        {"a projection", WEB(MOUNTED("v", "projected: {sources: [{configMap: {name: c}}, {secret: {name: s}}]}")),
         MISSING, "the ConfigMap c does not exist, the Secret s does not exist"},
        {"a driver's login", WEB(MOUNTED("v", "csi: {nodePublishSecretRef: {name: s}}")), MISSING},
        {"a claim", WEB(MOUNT), MISSING, "the claim disk does not exist"},
        {"whose volume has gone", WEB(MOUNT) OBJECT("v1", "PersistentVolumeClaim", "disk", "status: {phase: Lost}"),
         MISSING, "has lost its volume"},
        {"that is being deleted", WEB(MOUNT) "- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: disk,"
         " namespace: ns, deletionTimestamp: '1972-09-26T23:00:00Z'}}\n", MISSING, "is being deleted"},
        {"that a StatefulSet makes", MEMBER_WITH_CLAIM, ""},
        {"but does not repair", MEMBER_WITH_CLAIM OBJECT("v1", "PersistentVolumeClaim", "disk", "status: {phase: Lost}"),
         "error dependency-missing db-0", "has lost its volume"},
        {"an attached volume that is being deleted", DELETED_VOLUME("{name: 'kubernetes.io/csi/d^h'}"), MISSING,
         "no other node can attach it"},
        {"whose driver attaches nothing", DELETED_VOLUME(""), ""},
        {"a share's login", WEB(MOUNTED("v", "azureFile: {secretName: s}")), MISSING},
        {"a pull secret, which the kubelet can do without", WEB("imagePullSecrets: [{name: s}]"), ""},
        {"only the old pod needed it", NODES_AB DEPLOYMENT("web", "2", "", NEEDS_S), ""},
        {"a custom template", CUSTOM("replicas: 2, template: {spec: {" NEEDS_S "}}", ""), "error dependency-missing p"},
        {"an operator may make it again", CUSTOM("", NEEDS_S), "warning dependency-missing p"},
        {"so may a volume's driver", NODES_AB DEPLOYMENT("web", "2", NEEDS_S,
         "volumes: [{csi: {driver: secrets-store.csi.k8s.io}}]"), "warning dependency-missing web-1"},
        {"the volume of the token", CUSTOM("", MOUNTED("kube-api-access-x", "configMap: {name: ca}")), ""},
        {"no permission is only a note", WEB(NEEDS_S) FORBIDDEN_TO_READ("Secret"), "",
         "Not checked: whether each Secret|That takes get on secrets."},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases)
        expect_plan(row, NULL);
}

Test(dependencies, a_replacement_that_does_not_start_still_takes_room)
{
    const struct plan_case row = {
        .name = "under --allow",
        .cluster = NODE("a", "8", "", "") NODE("b", "4", "", "") APP("x", CPU("3"))
            APP("web", CPU("3") ", initContainers: [{envFrom: [{secretRef: {name: s}}]}]"),
        .verdicts =
            MISSING "; warning replacement-not-awaited web-1; warning placement-uncertain x-1",
    };
    expect_plan(&row, &(struct drain_config){.allowed_codes = allowing("dependency-missing")});
}

Test(dependencies, no_value_of_a_secret_is_kept)
{
    const struct value *secret =
        parse("{metadata: {annotations: {applied: hush}}, data: {word: hush}}");
    const char *kept = json_format_indented(scratch(), dependency_summary(scratch(), secret));
    expect_part("the key", kept, "word");
    cr_expect(!text_contains(kept, "hush"), "%s", kept);
}
