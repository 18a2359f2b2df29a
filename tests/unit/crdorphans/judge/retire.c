#include "cmd/crdorphans/judge/retire.h"

#include "tests/unit/crdorphans/scan_fixture.h"

#define W "W/w: {}, "
#define HELD_BY(finalizers) "W/w: {metadata: {finalizers: [" finalizers "]}}, "
#define HELD HELD_BY("f")
#define ROLE(group)                                                                                \
    "ClusterRole/r: {rules: [{apiGroups: ['" group "'], resources: ['*'], verbs: [patch]}]}, "     \
    "ClusterRoleBinding/b: {roleRef: {name: r}, "                                                  \
    "subjects: [{kind: ServiceAccount, namespace: ns, name: op}]}, "
#define OPERATOR(group, replicas)                                                                  \
    ROLE(group)                                                                                    \
    "Deployment/op: {spec: {replicas: " replicas ", selector: {matchLabels: {app: op}}, "          \
    "template: {spec: {serviceAccountName: op}}}}, "
#define RUNNING OPERATOR("x.io", "1")
#define STOPPED OPERATOR("x.io", "0")
#define UNKNOWN OPERATOR("*", "1")
#define STATUS_AT(time)                                                                            \
    "W/w: {metadata: {finalizers: [f], managedFields: [{manager: far, subresource: status, "       \
    "time: '2025-01-01T" time "Z', fieldsV1: {'f:status': {}}}]}}, "
#define GOING_NAMESPACE "Namespace/ns: {metadata: {" DELETED_AT_NOON "}}, "
#define API(name, spec, reason)                                                                    \
    "APIService/" name ": {spec: {" spec "}, "                                                     \
    "status: {conditions: [{type: Available, status: 'False', reason: " reason "}]}}, "
#define BY_HOOK "service: {namespace: ns, name: hook}"
#define W_HOOK(resources)                                                                          \
    "ValidatingWebhookConfiguration/h: {webhooks: [{name: dead.io, clientConfig: {" BY_HOOK "}, "  \
    "rules: [{apiGroups: [x.io], apiVersions: ['*'], resources: [" resources "], "                 \
    "operations: ['*']}]}]}, "

struct retire_case {
    const char *cluster;
    const char *steps; /* "ACTION:NAME ...", without the marks, the waits and the CRD's deletion */
    const char *codes, *words;
};

/* Of the CRD ws.x.io, a minute after noon. It is not judged yet. */
static struct round *round_of(const char *cluster, struct retirement options)
{
    struct retirement *retirement = NEW(scratch(), struct retirement);
    *retirement = options;
    retirement->arena = scratch();
    retirement->crds = strings_split(scratch(), "ws.x.io", ',');
    retirement->command = "retire";
    retirement->backup = NEW(scratch(), struct backup);
    retirement->backup->arena = scratch();

    struct scan *scan = scan_of(cluster);
    struct values namespaces = objects_in(cluster, &NAMESPACES);
    struct read_result *read =
        scan_read(scan, (struct query){.resource = &NAMESPACES, .name = "ns"});
    read->object = namespaces.count ? namespaces.items[0] : NULL;
    struct round *round = NEW(scratch(), struct round);
    *round = (struct round){
        .arena = scratch(),
        .retirement = retirement,
        .now = scan->now,
        .crd_list = scan->crd_list,
        .graph = scan->graph,
        .snapshot = scan->snapshot,
        .operators = scan->operators,
    };
    const struct kind *kind = map_get(&scan->graph->kinds_by_crd, "ws.x.io");
    struct finalizer_evidence *evidence = NEW(scratch(), struct finalizer_evidence);
    struct values resources = objects_in(cluster, &kind->resource);
    FOR_EACH (live, &resources) {
        finalizer_evidence_add(scratch(), evidence, "ns",
                               value_at(*live, "metadata.managedFields"));
        retirement_record(retirement, &kind->resource, *live);
    }
    map_set(scratch(), &round->evidence, "ws.x.io", evidence);
    return round;
}

static const char *steps_of(const struct round *round)
{
    static const char *const names[RETIRE_LOSE + 1] = {
        [RETIRE_RETAIN] = "retain",      [RETIRE_DETACH] = "detach",
        [RETIRE_DELETE] = "delete",      [RETIRE_REMOVE_DEAD_RULES] = "first",
        [RETIRE_STRIP] = "strip",        [RETIRE_SWEEP] = "sweep",
        [RETIRE_REMOVE_RULES] = "rules", [RETIRE_DELETE_API] = "api",
        [RETIRE_STRIP_CRD] = "strip",    [RETIRE_LOSE] = "lose",
    };
    struct buf text = buf_new(scratch());
    FOR_EACH (step, &round->steps) {
        if (!names[step->action])
            continue;
        buf_separate(&text, " ");
        buf_format(&text, "%s:%s", names[step->action], step->object->name);
        if (step->names.count && !step->live)
            buf_format(&text, "(%s)", strings_join(scratch(), &step->names, ","));
    }
    return buf_text(&text);
}

static void expect_round(const struct retire_case *row, struct round *round)
{
    judge_round(round);
    check_other_holders(round);
    expect_text(row->cluster, steps_of(round), row->steps);
    expect_findings_are(row->cluster, &round->findings, text_or(row->codes, ""), row->words);
}

#define EXPECT_ROUNDS(cases, ...)                                                                  \
    FOR_EACH_IN (row, cases)                                                                       \
    expect_round(row, round_of(row->cluster, (struct retirement){__VA_ARGS__}))

Test(retire, makes_safe_what_no_backup_holds)
{
    static const struct retire_case cases[] = {
        {"W/child: {owners: [W/w]}, " W, "delete:w delete:child"},
        {"W/a: {owners: [W/b]}, W/b: {owners: [W/a]}", "delete:a delete:b"},
        {W CLAIM_WITH("Delete", "owners: [W/w]"), "retain:v delete:w lose:c"},
        {W CLAIM_WITH("Recycle", "owners: [W/w]"), "retain:v delete:w lose:c"},
        {W CLAIM_WITH("Retain", "owners: [W/w]"), "delete:w lose:c"},
        {W CLAIM_WITH("Delete", ""), "delete:w"},
        {W CLAIM_WITH("Delete", "metadata: {labels: {db: w}}"), "retain:v delete:w lose:c"},
        {W "StatefulSet/s: {owners: [W/w], spec: {volumeClaimTemplates: [{metadata: {name: d}}]}}, "
           "PersistentVolumeClaim/d-s-7: {spec: {volumeName: v}}, PersistentVolume/v: {spec: "
           "{persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: ns, name: d-s-7}}}",
         "retain:v delete:w lose:d-s-7"},
        {CLAIM_WITH("Delete", "owners: [W/gone]"), "retain:v lose:c"},
        {W "ConfigMap/m: {owners: [W/w]}, Secret/s: {owners: [ConfigMap/m]}",
         "detach:s(m) delete:w"},
        {W "ConfigMap/m: {}, Secret/s: {owners: [W/w, ConfigMap/m, ConfigMap/gone]}",
         "detach:s(w,gone) delete:w"},
        {W "Secret/s: {owners: [W/w]}, " CLAIM_WITH("Delete", "owners: [Secret/s]"),
         "detach:s(w) delete:w"},
        {W "Namespace/ns: {}, Secret/s: {owners: [W/w, Namespace/ns]}", "delete:w"},
        {"Secret/s: {owners: [W/gone]}", "detach:s(gone)"},
        {"PersistentVolume/v: {owners: [CustomResourceDefinition/ws.x.io]}", "detach:v(ws.x.io)"},
        {"Namespace/ns: {owners: [CustomResourceDefinition/ws.x.io]}, Secret/s: {}", "",
         "secret-lost:error", "goes with namespace/ns"},
    };
    EXPECT_ROUNDS(cases, .finalizers = FINALIZERS_UNASKED);

    static const struct retire_case without_volumes[] = {
        {W CLAIM_WITH("Delete", "owners: [W/w]"), "delete:w lose:c lose:v"},
        {W CLAIM_WITH("Retain", "owners: [W/w]"), "delete:w lose:c"},
    };
    EXPECT_ROUNDS(without_volumes, .deletes_volumes = true);
}

Test(retire, finalizers_need_a_flag)
{
    static const struct retire_case cases[] = {
        {HELD_BY("orphan, foregroundDeletion"), "delete:w"},
        {HELD, "delete:w", "finalizers-undecided:error", "accept: retire --strip-finalizers"},
        {HELD RUNNING, "delete:w", "finalizers-undecided:error", "accept: retire --run-finalizers"},
        {HELD STOPPED, "delete:w", "finalizers-undecided:error", "Start the operator"},
        {HELD UNKNOWN, "delete:w", "finalizers-undecided:error", "It is not certain"},
        {W_CRD("metadata: {finalizers: [f]}"), "", "finalizers-undecided:error"},
        {W "Service/s: {owners: [W/w], metadata: {finalizers: [lb]}}", "delete:w",
         "finalizer-would-run:warning"},
        {W "CustomResourceDefinition/applications.argoproj.io: {}, "
           "Application/a: {owners: [W/w], metadata: {finalizers: [g]}}",
         "delete:w lose:a", "finalizer-would-run:error", "accept: retire --run-finalizers"},
    };
    EXPECT_ROUNDS(cases, .finalizers = FINALIZERS_UNASKED);
}

Test(retire, finalizers_run_only_if_something_may_answer)
{
    static const struct retire_case cases[] = {
        {HELD RUNNING, "delete:w"},
        {HELD UNKNOWN, "delete:w"},
        {STATUS_AT("12:00:00"), "delete:w", "finalizer-unattended:error", "outside the cluster"},
        {HELD STOPPED, "delete:w", "finalizer-unattended:error"},
        {HELD, "delete:w", "finalizer-unattended:error"},
    };
    EXPECT_ROUNDS(cases, .finalizers = FINALIZERS_RUN);
}

Test(retire, strips_only_beyond_doubt)
{
    static const struct retire_case cases[] = {
        {HELD, "delete:w strip:w(f)", "finalizer-stripped:note"},
        {HELD_BY("orphan, f, kubernetes.io/pvc-protection, g"), "delete:w strip:w(f,g)",
         "finalizer-stripped:note", "strips f, g"},
        {W_CRD("metadata: {finalizers: [customresourcecleanup.apiextensions.k8s.io, f]}"),
         "strip:ws.x.io(f)", "finalizer-stripped:note"},
        {W RUNNING, "delete:w"},
        {HELD RUNNING, "delete:w", "strip-refused:error"},
        {HELD STOPPED, "delete:w strip:w(f)", "operator-stopped:error finalizer-stripped:note",
         "--strip-finalizers --allow operator-stopped"},
        {HELD UNKNOWN, "delete:w strip:w(f)", "operator-unknown:error finalizer-stripped:note"},
        {STATUS_AT("12:00:00"), "delete:w strip:w(f)",
         "status-recent:error finalizer-stripped:note", "far wrote a status 1m"},
        {STATUS_AT("11:50:00"), "delete:w strip:w(f)", "finalizer-stripped:note"},
    };
    EXPECT_ROUNDS(cases, .finalizers = FINALIZERS_STRIP);

    static const struct retire_case two_doubts[] = {
        {STATUS_AT("12:00:00") STOPPED, "delete:w strip:w(f)",
         "operator-stopped:error status-recent:error finalizer-stripped:note",
         "accept: retire --strip-finalizers --allow operator-stopped --allow status-recent"},
    };
    EXPECT_ROUNDS(two_doubts, .finalizers = FINALIZERS_STRIP);

    static const struct retire_case one_allowed[] = {
        {STATUS_AT("12:00:00") STOPPED, "delete:w strip:w(f)",
         "operator-stopped:error status-recent:error finalizer-stripped:note",
         "accept: retire --strip-finalizers --allow status-recent\n"},
    };
    EXPECT_ROUNDS(one_allowed, .finalizers = FINALIZERS_STRIP,
                  .allowed = strings_split(scratch(), "operator-stopped:ws.x.io", ','));

    static const struct retire_case of_another_crd[] = {
        {W "CustomResourceDefinition/applications.argoproj.io: {}, "
           "Application/a: {owners: [W/w], metadata: {finalizers: [g]}}",
         "delete:w lose:a", "finalizer-would-run:error", "--allow finalizer-would-run:ns/a"},
    };
    EXPECT_ROUNDS(of_another_crd, .finalizers = FINALIZERS_STRIP);

    struct round *round = round_of(HELD, (struct retirement){.finalizers = FINALIZERS_STRIP});
    round->operators = &(struct operator_index){.arena = scratch(), .is_whole = false};
    expect_round(&cases[6], round);
}

Test(retire, removes_what_would_dangle)
{
    static const struct retire_case cases[] = {
        {W_HOOK("ws"), "rules:h"},
        {API("v1.m.x.io", "group: m.x.io, " BY_HOOK, "ServiceNotFound"), "api:v1.m.x.io"},
        {API("v1.m.x.io", "group: m.x.io, " BY_HOOK, "MissingEndpoints"), ""},
        {API("v1.max.io", "group: max.io, " BY_HOOK, "ServiceNotFound"), ""},
        {API("v1.x.io", "group: x.io", "Local"), "api:v1.x.io"},
        {API("v1.x.io", "group: x.io", "Local") "CustomResourceDefinition/vs.x.io: {}", ""},
        {"APIService/v1.x.io: {spec: {group: x.io}, "
         "metadata: {labels: {kube-aggregator.kubernetes.io/automanaged: 'true'}}}",
         ""},
        {W "Service/hook: {owners: [W/w]}, " API("v1.y.io", "group: y.io, " BY_HOOK, "Passed"),
         "delete:w api:v1.y.io"},
    };
    EXPECT_ROUNDS(cases, .finalizers = FINALIZERS_UNASKED);
}

Test(retire, a_dead_hook_goes_first_only_without_an_operator)
{
    static const struct retire_case cases[] = {
        {W W_HOOK("ws"), "first:h delete:w rules:h"},
        {W W_HOOK("ws") RUNNING, "delete:w rules:h", "webhook-in-the-way:error", "Ignore"},
        {W DEAD_HOOK("'*'", "'*'", ""), "delete:w", "webhook-in-the-way:error"},
        {W, "delete:w", "write-refused:error"},
    };
    FOR_EACH_IN (row, cases) {
        struct round *round = round_of(row->cluster, (struct retirement){0});
        struct retire_step step = {.action = RETIRE_DELETE,
                                   .object = map_get(&round->graph->by_uid, "w")};
        judge_refusal(round, &step, 500,
                      "Internal error occurred: failed calling webhook \"dead.io\": no service");
        expect_round(row, round);
    }
}

Test(retire, sweeps_only_after_an_owner_that_it_has_seen)
{
    static const struct retire_case row = {
        "ConfigMap/seen: {owners: [W/w]}, ConfigMap/unseen: {owners: [W/other]}", "sweep:seen(w)"};
    struct round *round = round_of(row.cluster, (struct retirement){0});
    round->retirement->backup = round_of(W, (struct retirement){0})->retirement->backup;
    expect_round(&row, round);
}

/* A later round of the same retirement. */
static struct round *round_after(const char *before, const char *cluster)
{
    struct round *earlier = round_of(before, (struct retirement){0});
    judge_round(earlier);
    struct round *round = round_of(cluster, (struct retirement){0});
    round->retirement = earlier->retirement;
    return round;
}

#define OWNED_AT(version)                                                                          \
    "ConfigMap/m: {metadata: {ownerReferences: [{apiVersion: x.io/" version                        \
    ", kind: W, name: w, uid: w}]}}, "

Test(retire, sweeps_what_was_planned_although_the_type_is_no_longer_served)
{
    static const struct retire_case planned = {OWNED_AT("v0"), "sweep:m(w)"};
    expect_round(&planned, round_after(W OWNED_AT("v1"), planned.cluster));
    static const struct retire_case was_to_stay = {OWNED_AT("v0"), ""};
    expect_round(&was_to_stay, round_after(W OWNED_AT("v0"), was_to_stay.cluster));
}

Test(retire, a_service_that_has_stayed_keeps_its_hook)
{
    static const struct retire_case cases[] = {
        {DEAD_HOOK("pods", "CREATE", ""), "rules:h"},
        {"Service/hook: {owners: [ConfigMap/gone]}, " DEAD_HOOK("pods", "CREATE", ""), "rules:h"},
        {"Service/hook: {}, " DEAD_HOOK("pods", "CREATE", ""), ""},
    };
    FOR_EACH_IN (row, cases) {
        expect_round(row, round_after(W "Service/hook: {owners: [W/w]}", row->cluster));

        struct round *second_run = round_of(row->cluster, (struct retirement){0});
        struct backup *backup = second_run->retirement->backup;
        backup->revision = 1;
        record_removal(backup, &VALIDATING_WEBHOOKS,
                       objects_in(row->cluster, &VALIDATING_WEBHOOKS).items[0], NULL);
        expect_round(row, second_run);
    }
}

#define APPLICATION                                                                                \
    "CustomResourceDefinition/applications.argoproj.io: {}, Service/hook: {}, "                    \
    "Application/a: {metadata: {finalizers: [resources-finalizer.argocd.argoproj.io]}, "           \
    "spec: {destination: {name: in-cluster}}, "                                                    \
    "status: {resources: [{kind: Service, namespace: ns, name: hook}]}}, "

Test(retire, a_stripped_application_prunes_nothing)
{
    static const struct {
        const char *cluster;
        enum fate service;
    } cases[] = {{APPLICATION, FATE_UNTOUCHED}, {APPLICATION UNKNOWN, FATE_DELETED}};
    FOR_EACH_IN (row, cases) {
        struct round *round =
            round_of(row->cluster, (struct retirement){.finalizers = FINALIZERS_STRIP});
        round->retirement->crds = strings_split(scratch(), "applications.argoproj.io", ',');
        judge_round(round);
        cr_expect_eq(cascade_fate(&round->cascade, "hook"), row->service, "%s", row->cluster);
    }
}

Test(retire, a_status_counts_for_its_whole_group)
{
    static const struct {
        const char *crd;
        struct retire_case expected;
    } cases[] = {
        {"vs.x.io", {HELD, "delete:w strip:w(f)", "status-recent:error finalizer-stripped:note"}},
        {"vs.y.io", {HELD, "delete:w strip:w(f)", "finalizer-stripped:note"}},
    };
    FOR_EACH_IN (row, cases) {
        struct round *round = round_of(HELD, (struct retirement){.finalizers = FINALIZERS_STRIP});
        struct finalizer_evidence other = {.status_writer = "far", .status_written_at = round->now};
        map_set(scratch(), &round->evidence, row->crd, &other);
        expect_round(&row->expected, round);
    }
}

Test(retire, a_resource_that_is_made_again_is_saved_with_its_new_owners)
{
    struct round *round = round_of("W/w: {owners: [W/old]}", (struct retirement){0});
    const struct object *resource = map_get(&round->graph->by_uid, "w");
    struct saved_object *saved = retirement_saved(round->retirement, resource);
    retirement_record(round->retirement, &resource->kind->resource,
                      from_yaml("{metadata: {namespace: ns, name: w, uid: again, "
                                "ownerReferences: [{uid: new}]}}"));
    cr_expect_not_null(value_find(saved->owners, "uid", "new"));
}

Test(retire, gives_up_on_what_is_undone)
{
    static const struct retire_case cases[] = {
        {W "Secret/s: {owners: [W/w]}", "delete:w", "secret-lost:error", "the only owner"},
        {W CLAIM_WITH("Delete", "owners: [W/w]"), "delete:w lose:c", "change-undone:error"},
        {W_HOOK("ws"), "", "may-be-put-back:warning"},
    };
    FOR_EACH_IN (row, cases) {
        struct round *round = round_of(row->cluster, (struct retirement){0});
        struct round earlier = *round;
        judge_round(&earlier);
        for (int attempt = 0; attempt < 3; attempt++)
            retirement_count_attempt(round->retirement, &earlier.steps.items[1]);
        expect_round(row, round);
    }
}

Test(retire, stops_at_the_guard_and_at_a_rescue)
{
    static const struct retire_case guarded = {
        .cluster = W,
        .steps = "delete:w",
        .codes = "guard-in-the-way:error",
        .words = "accept: kubectl crdorphans unprotect ws.x.io",
    };
    struct round *round = round_of(W, (struct retirement){0});
    round->guard = guard_over("ws.x.io");
    expect_round(&guarded, round);

    static const struct retire_case cases[] = {
        {W_CRD("metadata: {annotations: {" RESCUE_ANNOTATION ": 1 b.json}}"), "",
         "rescue-unfinished:error"},
        {"W/w: {metadata: {labels: {argocd.argoproj.io/instance: shop}}}", "delete:w",
         "may-be-put-back:warning", "Argo CD Application shop"},
    };
    EXPECT_ROUNDS(cases, .finalizers = FINALIZERS_UNASKED);
}

#define DOCUMENT(api_version, kind, name)                                                          \
    "{apiVersion: " api_version ", kind: " kind ", metadata: {name: " name "}}\n"

static struct round *release_round(const char *cluster, const char *manifest)
{
    static const struct helm_revision revision = {
        .name = "op", .namespace = "ns", .status = "deployed", .storage = &SECRETS};
    struct round *round = round_of(cluster, (struct retirement){.release = "op"});
    round->named.revision = &revision;
    round->named.release = NEW(scratch(), struct helm_release);
    round->named.release->namespace = "ns";
    round->named.release->objects = documents_of(manifest);
    return round;
}

#define OF_RELEASE(name)                                                                           \
    W_CRD("metadata: {annotations: {meta.helm.sh/release-name: " name                              \
          ", meta.helm.sh/release-namespace: ns}}")

Test(retire, makes_the_uninstall_safe)
{
    static const struct {
        const char *manifest;
        struct retire_case expected;
    } cases[] = {
        {DOCUMENT("v1", "PersistentVolumeClaim", "c"),
         {CLAIM_WITH("Delete", ""), "retain:v lose:c"}},
        {DOCUMENT("v1", "PersistentVolume", "v"),
         {CLAIM_WITH("Delete", ""), "retain:v lose:v", "volume-lost:error"}},
        {W_CRD_MANIFEST(""), {W OF_RELEASE("op"), "delete:w"}},
        {W_CRD_MANIFEST(""),
         {W OF_RELEASE("new"), "delete:w", "resource-lost:error", "Helm release ns/new"}},
        {DOCUMENT("apps/v1", "Deployment", "op"), {W RUNNING, "delete:w"}},
        {W_CRD_MANIFEST(""),
         {W RUNNING, "delete:w", "resource-lost:warning", "is not part of the release"}},
        {DOCUMENT("v1", "Secret", "s"), {"Secret/s: {}", "", "secret-lost:warning"}},
        {DOCUMENT("v1", "Namespace", "ns"),
         {"Namespace/ns: {}, Secret/s: {}, Secret/sh.helm.release.v1.op.v1: {}", "",
          "secret-lost:error"}},
        {DOCUMENT("v1", "Service", "hook"),
         {"Service/hook: {}, " DEAD_HOOK("pods", "CREATE", ""), "rules:h"}},
        {DOCUMENT("v1", "Service", "hook") "---\n" DOCUMENT("admissionregistration.k8s.io/v1",
                                                            "ValidatingWebhookConfiguration", "h"),
         {"Service/hook: {}, " DEAD_HOOK("pods", "CREATE", ""), ""}},
    };
    FOR_EACH_IN (row, cases)
        expect_round(&row->expected, release_round(row->expected.cluster, row->manifest));

    struct round *round = release_round(W, DOCUMENT("x.io/v1", "W", "w"));
    judge_round(round);
    FOR_EACH (step, &round->steps)
        cr_expect_neq(step->action, RETIRE_DELETE_CRD);
}

Test(retire, frees_a_namespace)
{
    static const struct retire_case cases[] = {
        {GOING_NAMESPACE HELD "W/far: {metadata: {namespace: other}}, " W_HOOK("ws"),
         "delete:w strip:w(f)", "finalizer-stripped:note"},
        {GOING_NAMESPACE CLAIM_WITH("Delete", "") "Secret/s: {}", "retain:v lose:c",
         "secret-lost:warning"},
        {GOING_NAMESPACE "PersistentVolume/v: {spec: {persistentVolumeReclaimPolicy: Delete, "
                         "claimRef: {namespace: ns, name: gone}}}",
         "retain:v"},
        {GOING_NAMESPACE W "Service/s: {metadata: {finalizers: [lb]}}", "delete:w",
         "namespace-stuck:warning", "service/s -n ns has the finalizer lb"},
        {GOING_NAMESPACE API("v1.y.io", BY_HOOK, "ServiceNotFound"), "", "namespace-stuck:error",
         "apiservice/v1.y.io is not available"},
        {"Namespace/ns: {spec: {finalizers: [kubernetes, own]}}", "", "namespace-stuck:error",
         "namespace/ns has the finalizer own"},
        {GOING_NAMESPACE "Service/s: {metadata: {finalizers: [service.kubernetes.io/lb]}}", ""},
    };
    EXPECT_ROUNDS(cases, .namespace = "ns", .frees_namespace = true,
                  .finalizers = FINALIZERS_STRIP);

    static const struct retire_case after_the_strips[] = {
        {GOING_NAMESPACE HELD RUNNING, "delete:w", "strip-refused:warning"},
    };
    EXPECT_ROUNDS(after_the_strips, .namespace = "ns", .frees_namespace = true,
                  .finalizers = FINALIZERS_STRIP, .mark = "1 backup.json");
}
