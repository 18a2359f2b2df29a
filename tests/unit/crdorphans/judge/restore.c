/* Each row is a cluster that is backed up, and the cluster that the backup is then restored to. */
#include "cmd/crdorphans/judge/restore.h"

#include "cmd/crdorphans/judge/backup.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/restore_patches.h"
#include "cmd/crdorphans/report/restore.h"
#include "tests/unit/crdorphans/fixture.h"

static const struct resource WS = RESOURCE("x.io", "ws", "W", true);

#define CRD_SERVING(version)                                                                       \
    "metadata: {name: ws.x.io, uid: ws.x.io}, spec: {group: x.io, scope: Namespaced, "             \
    "names: {plural: ws, kind: W}, versions: [{name: " version ", served: true, storage: true, "   \
    "subresources: {status: {}}}]}"
#define NS "Namespace/ns: {}, "
#define W_AND_SET(name)                                                                            \
    "W/" name ": {}, StatefulSet/s" name ": {owners: [W/" name "], "                               \
    "spec: {volumeClaimTemplates: [{metadata: {name: data}}]}}, "
#define CLAIM(name, volume, more)                                                                  \
    "PersistentVolumeClaim/" name ": {" more "spec: {volumeName: '" volume "'}}, "
#define VOLUME_WITH(name, phase, holder, more)                                                     \
    "PersistentVolume/" name ": {status: {phase: " phase "}, spec: {" holder more "}}, "
#define HELD_BY(claim, uid) "claimRef: {namespace: ns, name: " claim ", uid: '" uid "'}, "
#define DISK "csi: {volumeHandle: one}"
#define VOLUME(phase, holder) VOLUME_WITH("v", phase, holder, DISK)
#define RELEASED VOLUME("Released", HELD_BY("data-sa-0", "old"))
#define DATABASE                                                                                   \
    NS W_AND_SET("a") CLAIM("data-sa-0", "v", "") VOLUME("Bound", HELD_BY("data-sa-0", "data-sa-"  \
                                                                                       "0"))
#define TERMINATING "metadata: {" DELETED_AT_NOON "}, "
#define MARKED(value) "metadata: {annotations: {kubectl-crdorphans.restore: '" value "'}}, "

struct row {
    const char *name, *before, *now;
    const char *plan, *codes, *words;
    const char *namespace, *names, *crd; /* `crd` is the live CRD; "" if it is gone */
    const char *command;                 /* that wrote the backup; NULL for a rescue */
    bool recreates_volumes, has_other_uids;
    bool names_claims_only; /* as a rescue's backup does */
};

static struct backup *backup_of(const char *yaml)
{
    struct backup *backup = NEW(scratch(), struct backup);
    *backup = (struct backup){.arena = scratch(), .format = BACKUP_WITH_CLAIMS, .id = "id"};
    VEC_ADD(scratch(), &backup->crds, "ws.x.io");
    record_object(backup, &CRDS, from_yaml("{" CRD_SERVING("v1") "}"), NULL);
    struct values resources = objects_in(yaml, &WS);
    FOR_EACH (resource, &resources)
        record_object(backup, &WS, *resource, NULL);

    struct backup_scope scope =
        backup_scope_of(scratch(), owner_graph_of(yaml), &backup->crds, NULL);
    const struct resource *const types[] = {&NAMESPACES, &VOLUME_CLAIMS, &VOLUMES, &STATEFUL_SETS};
    FOR_EACH_IN (type, types) {
        struct values objects = objects_in(yaml, *type);
        FOR_EACH (object, &objects) {
            if (map_has(&scope.dependents, value_text(*object, "metadata.uid")))
                record_dependent(backup, *type, *object, &scope.owners);
            if (*type != &STATEFUL_SETS)
                note_related(backup, &scope, *type, *object);
        }
    }
    return backup;
}

/* The fixture always serves the kind W. */
static void stop_serving(struct owner_graph *graph)
{
    FOR_EACH (entry, &graph->by_uid)
        FOR_EACH (owner, &((struct object *)entry->value)->owners)
            if (text_equal(owner->kind, WS.kind))
                owner->state = OWNER_UNSERVED;
}

static struct restore *restore_of(const struct row *row, struct findings *findings)
{
    struct backup *backup = backup_of(row->before);
    backup->command = row->command;
    if (row->names_claims_only) {
        backup->related = (struct map){0};
        record_volume(backup, owner_graph_find(owner_graph_of(row->before), &VOLUMES, NULL, "v"));
    }
    if (row->has_other_uids)
        FOR_EACH (entry, &backup->related)
            ((struct saved_object *)entry->value)->id.uid = "other";
    struct owner_graph *graph = owner_graph_of(row->now);
    struct restore *restore = NEW(scratch(), struct restore);
    *restore = (struct restore){
        .arena = scratch(),
        .backup = backup,
        .path = "f",
        .command = "restore f",
        .scope.namespace = row->namespace,
        .scope.names = strings_split(scratch(), text_or(row->names, ""), ','),
        .scope.recreates_volumes = row->recreates_volumes,
        .graph = graph,
        .snapshot.arena = scratch(),
    };
    struct query crd_query = {.resource = &CRDS, .name = "ws.x.io"};
    struct read_result *crd = snapshot_open(&restore->snapshot, read_key_of(&crd_query));
    if (row->crd && !*row->crd)
        stop_serving(graph);
    else
        crd->object =
            from_yaml(text_format(scratch(), "{%s}", text_or(row->crd, CRD_SERVING("v1"))));
    struct read_result *volumes =
        snapshot_open(&restore->snapshot, read_key_of(&(struct query){.resource = &VOLUMES}));
    volumes->items = objects_in(row->now, &VOLUMES);

    struct error err = {""};
    cr_assert(restore_choose(restore, &err), "%s: %s", row->name, err.message);
    judge_restore(restore, findings);
    check_restore_gaps(restore, findings);
    return restore;
}

static void expect_rows(const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        struct findings findings = {0};
        struct plan plan = restore_plan(restore_of(row, &findings));
        struct strings steps = {0};
        FOR_EACH (step, &plan)
            VEC_ADD(scratch(), &steps,
                    text_format(scratch(), "%s:%s", step->action, step->object.name));
        expect_text(row->name, strings_join(scratch(), &steps, " "), row->plan);
        expect_findings_are(row->name, &findings, text_or(row->codes, ""), row->words);
    }
}

Test(restore, a_claim_gets_its_old_volume_or_the_restore_says_why_not)
{
#define ALL "create:data-sa-0 bind:data-sa-0 create:a"
    const struct row rows[] = {
        {"nothing is lost", DATABASE, DATABASE, ""},
        {"released", DATABASE, NS RELEASED, ALL},
        {"kept for the name", DATABASE, NS VOLUME("Available", HELD_BY("data-sa-0", "")), ALL},
        {"free for all", DATABASE, NS VOLUME("Available", ""), ALL},
        {"no namespace", DATABASE, RELEASED, "create:ns " ALL},
        {"namespace terminating", DATABASE, "Namespace/ns: {" TERMINATING "}, " RELEASED, "",
         "namespace-terminating:error"},
        {"gone", DATABASE, NS, "create:a", "volume-gone:error",
         "accept: restore f --allow volume-gone"},
        {"created again", DATABASE, NS, "create:v " ALL, .recreates_volumes = true},
        {"being deleted", DATABASE, NS "PersistentVolume/v: {" TERMINATING "}", "create:a",
         "volume-gone:error", "is being deleted", .recreates_volumes = true},
        {"bound to another", DATABASE, NS CLAIM("b", "v", "") VOLUME("Bound", HELD_BY("b", "b")),
         "create:a", "volume-taken:error", "ns/b"},
        {"released by another", DATABASE, NS VOLUME("Released", HELD_BY("b", "")), "create:a",
         "volume-taken:error"},
        {"the same disk in a new object", DATABASE, NS RELEASED, ALL, .has_other_uids = true},
        {"another disk", DATABASE, NS VOLUME_WITH("v", "Available", "", "csi: {volumeHandle: two}"),
         "create:a", "volume-taken:error", "other storage", .has_other_uids = true},
        {"a new, empty claim", DATABASE, NS RELEASED CLAIM("data-sa-0", "empty", ""), "create:a",
         "claim-in-the-way:error", "The old data is on the volume v"},
        {"a new claim, and no old volume", DATABASE, NS CLAIM("data-sa-0", "new", ""), "create:a",
         "claim-in-the-way:warning"},
        {"a new claim that waits", DATABASE, NS RELEASED CLAIM("data-sa-0", "", ""),
         "bind:data-sa-0 create:a"},
        {"the old claim is going", DATABASE,
         NS CLAIM("data-sa-0", "v", TERMINATING) VOLUME(
             "Bound", HELD_BY("data-sa-0", "data-sa-0") "persistentVolumeReclaimPolicy: Delete, "),
         "create:a", "claim-in-the-way:error", "kubectl patch pv v"},
        {"bound after the backup", NS W_AND_SET("a") CLAIM("data-sa-0", "", ""),
         NS VOLUME("Released", HELD_BY("data-sa-0", "data-sa-0")), ALL},
        {"a claim younger than the backup", NS "W/a: {}", NS RELEASED, "create:a",
         "volume-retained:warning", "does not hold this claim"},
        {"a later volume of the same claim", DATABASE,
         NS RELEASED VOLUME_WITH("later", "Released", HELD_BY("data-sa-0", "new"), DISK), ALL,
         "volume-released:warning", "The claim gets v, as in the backup"},
        {"only a label names the resource",
         NS "W/a: {}, " CLAIM("data-sa-0", "v", "metadata: {labels: {cluster: a}}, ")
             VOLUME("Bound", HELD_BY("data-sa-0", "data-sa-0")),
         NS RELEASED, ALL, .names = "a"},
        {"a pod's scratch claim",
         NS "W/a: {}, Pod/p: {owners: [W/a]}, " CLAIM("p-tmp", "", "owners: [Pod/p], "), NS,
         "create:a"},
    };
    expect_rows(rows, COUNT_OF(rows));
}

Test(restore, survivors_are_detached_first_and_adopted_last)
{
#define SET "StatefulSet/sa: {owners: [W/a]}, "
    const struct row rows[] = {
        {"its CRD is gone", NS W_AND_SET("a"), NS SET, "detach:sa create:ws.x.io create:a adopt:sa",
         .crd = ""},
        {"only its owner is gone", NS W_AND_SET("a"), NS SET, "detach:sa create:a adopt:sa"},
        {"it was orphaned", NS W_AND_SET("a"), NS "StatefulSet/sa: {}", "create:a adopt:sa"},
        {"its owner lives", NS W_AND_SET("a"), NS "W/a: {}, StatefulSet/sa: {}", "adopt:sa"},
        {"a user has taken it from its owner", NS W_AND_SET("a"), NS "W/a: {}, StatefulSet/sa: {}",
         "", .command = "backup"},
        {"a user has orphaned it", NS W_AND_SET("a"), NS "StatefulSet/sa: {}", "create:a adopt:sa",
         .command = "backup"},
        {"it is younger than the backup", NS "W/a: {}", NS SET, "detach:sa create:a adopt:sa"},
        {"an earlier run detached it", NS "W/a: {}",
         NS "StatefulSet/sa: {" MARKED(
             "{\"version\":1,\"uid\":\"sa\",\"ownerReferences\":[{\"apiVersion\":"
             "\"x.io/v1\",\"kind\":\"W\",\"name\":\"a\"}]}") "}",
         "create:a adopt:sa"},
        {"it has a copy of another's mark", NS "W/a: {}",
         NS "StatefulSet/sa: {" MARKED(
             "{\"version\":1,\"uid\":\"x\",\"ownerReferences\":[{\"apiVersion\":"
             "\"x.io/v1\",\"kind\":\"W\",\"name\":\"a\"}]}") "}",
         "create:a"},
        {"its owner is not in the backup", NS "W/b: {}", NS SET,
         "detach:sa create:ws.x.io create:b", "not-restored:warning", .crd = ""},
        {"its owner is not chosen", NS W_AND_SET("a") "W/b: {}", NS SET,
         "detach:sa create:ws.x.io create:b", "not-restored:warning", .crd = "", .names = "b"},
        {"the collector is at work on another's", NS "W/b: {}", NS SET, "create:b"},
        {"it is never collected", NS "W/a: {}", NS "ClusterRole/r: {owners: [W/a]}",
         "create:ws.x.io create:a", .crd = ""},
        {"it is a resource", NS "W/a: {}, W/b: {owners: [W/a]}", NS "W/b: {}", "create:a adopt:b"},
        {"its owner is terminating", NS W_AND_SET("a"),
         NS "W/a: {" TERMINATING "}, StatefulSet/sa: {}", "", "resource-terminating:error",
         "rescue ws.x.io"},
    };
    expect_rows(rows, COUNT_OF(rows));
}

Test(restore, a_survivor_is_not_left_with_only_owners_that_take_it_along)
{
    const char *const cases[][2] = {
        {"", "a c"},
        {"ConfigMap/c: {" TERMINATING "}", "a c"},
        {"ConfigMap/c: {}", "a"},
    };
    FOR_EACH_IN (each, cases) {
        struct row row = {
            .before = NS "W/a: {}",
            .now = text_format(scratch(), NS "StatefulSet/sa: {owners: [W/a, ConfigMap/c]}, %s",
                               (*each)[0]),
            .crd = "",
        };
        const struct restore *restore = restore_of(&row, &(struct findings){0});
        cr_assert(restore->survivors.count == 1);
        expect_text((*each)[0],
                    strings_join(scratch(), &restore->survivors.items[0]->dangling, " "),
                    (*each)[1]);
    }
}

Test(restore, a_claim_that_a_rescue_only_named_gets_its_owner_back)
{
    struct row row = {
        .before = NS "W/a: {}, " CLAIM("data-sa-0", "v", "owners: [W/a], ")
            VOLUME("Bound", HELD_BY("data-sa-0", "data-sa-0")),
        .now = NS RELEASED,
        .names_claims_only = true,
    };
    const struct restore *restore = restore_of(&row, &(struct findings){0});
    cr_assert(restore->claims.count == 1);
    const struct restored_object *claim = restore->claims.items[0];
    cr_expect(is_to_be_created(claim) && claim->awaits_adoption);
    expect_text("owners", strings_join(scratch(), &claim->recorded.detached, " "), "a");
}

Test(restore, an_api_that_is_down_stops_it_only_if_it_may_hide_a_survivor)
{
    const char *const cases[][3] = {
        {"", "v1.store.example.com", "api-unavailable:error"},
        {"", "v1beta1.external.metrics.k8s.io", "api-unavailable:warning"},
        {NULL, "v1.store.example.com", "api-unavailable:warning"},
    };
    FOR_EACH_IN (each, cases) {
        struct row row = {.before = NS "W/a: {}", .now = NS, .crd = (*each)[0]};
        struct findings findings = {0};
        const struct restore *restore = restore_of(&row, &findings);
        finding_add(scratch(), &findings, &API_UNAVAILABLE, (struct object_ref){.name = (*each)[1]},
                    "Down.");
        weigh_unlisted(restore, &findings);
        expect_findings_are((*each)[1], &findings, (*each)[2], NULL);
    }
}

Test(restore, a_part_comes_with_what_it_needs)
{
#define TWO DATABASE "W/child: {owners: [W/a]}, W/b: {}, W/far: {metadata: {namespace: far}}"
    const struct row rows[] = {
        {"a name", TWO, NS RELEASED, ALL " create:child", .names = "a"},
        {"another name", TWO, NS RELEASED, "create:b", .names = "b"},
        {"a child", TWO, NS RELEASED, "create:child", .names = "child"},
        {"a namespace", TWO, NS RELEASED, "create:far create:far", .namespace = "far"},
        {"a CRD", DATABASE, NS RELEASED, ALL, .names = "ws.x.io"},
        {"half done", NS "W/a: {}", NS "W/a: {" MARKED("created") "}", "finish:a"},
        {"its version has gone", NS "W/a: {}", NS, "", "type-not-served:error",
         .crd = CRD_SERVING("v2")},
    };
    expect_rows(rows, COUNT_OF(rows));
}

Test(restore, an_operator_can_race_only_with_what_takes_several_writes)
{
    const struct {
        struct row row;
        int64_t raced;
    } cases[] = {
        {{"a bare resource", NS "W/a: {}", NS}, 0},
        {{"adoption alone", NS W_AND_SET("a"), NS "W/a: {}, StatefulSet/sa: {}"}, 0},
        {{"a status", NS "W/a: {status: {phase: Up}}", NS}, 1},
        {{"a survivor", NS W_AND_SET("a"), NS SET}, 1},
        {{"a child", NS "W/a: {}, W/b: {owners: [W/a]}", NS "W/a: {}"}, 1},
        {{"a claim alone", DATABASE, NS W_AND_SET("a") RELEASED}, 1},
    };
    FOR_EACH_IN (each, cases)
        expect_number(each->row.name,
                      (int64_t)raced_crds(restore_of(&each->row, &(struct findings){0})).count,
                      each->raced);
}

Test(restore, a_volume_is_kept_for_its_claim_and_never_taken_from_another)
{
    const char *const cases[][4] = {
        {"", "Released", HELD_BY("data-sa-0", "old"), "\"name\":\"data-sa-0\",\"uid\":null"},
        {CLAIM("data-sa-0", "v", ""), "Released", HELD_BY("data-sa-0", "old"),
         "\"uid\":\"data-sa-0\""},
        {"", "Available", "", "\"Retain\""},
        {"", "Available", HELD_BY("data-sa-0", ""), "null"},
        {"", "Bound", HELD_BY("data-sa-0", "newer"), "null"},
        {"", "Released", HELD_BY("b", "b"), "null"},
    };
    FOR_EACH_IN (each, cases) {
        struct row row = {.before = DATABASE,
                          .now = text_format(scratch(), NS RELEASED "%s", (*each)[0])};
        const struct restore *restore = restore_of(&row, &(struct findings){0});
        const struct value *live = from_yaml(
            text_format(scratch(), "{status: {phase: %s}, spec: {%s}}", (*each)[1], (*each)[2]));
        const struct value *patch = reserve_patch(scratch(), live, restore->bindings.items);
        if (text_equal((*each)[3], "null"))
            cr_expect_null(patch, "%s", (*each)[2]);
        else
            expect_part((*each)[2], json_format(scratch(), patch), (*each)[3]);
    }
}

Test(restore, rules_come_back_only_where_nobody_has_changed_them)
{
    struct saved_object saved = {
        .body = from_yaml("{webhooks: [{name: cut, rules: [a, b]}, {name: out, rules: [a]}]}"),
        .hooks_left = from_yaml("[{name: cut, rules: [b]}]"),
    };
    const char *const cases[][2] = {
        {"[{name: cut, rules: [b], ca: new}, {name: more}]",
         "{webhooks: [{name: cut, rules: [a, b], ca: new}, {name: out, rules: [a]}, {name: "
         "more}]}"},
        {"[{name: cut, rules: [c]}]",
         "{webhooks: [{name: cut, rules: [c]}, {name: out, rules: [a]}]}"},
        {"[{name: out, rules: [c]}]", NULL},
        {"[{name: cut, rules: [a, b]}, {name: out, rules: [a]}]", NULL},
    };
    FOR_EACH_IN (each, cases) {
        const struct value *live = from_yaml(text_format(scratch(), "{webhooks: %s}", (*each)[0]));
        expect_text((*each)[0], json_format(scratch(), rules_patch(scratch(), live, &saved)),
                    json_format(scratch(), (*each)[1] ? from_yaml((*each)[1]) : NULL));
    }
}
