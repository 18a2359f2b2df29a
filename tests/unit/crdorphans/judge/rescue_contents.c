#include "tests/unit/crdorphans/rescue_fixture.h"

/* The resources with what was seen of them, then the dependents, then the volumes. */
static const char *contents_of(const struct rescue_state *state)
{
    static const char *const seen[] = {
        [SEEN_ABSENT] = "absent",
        [SEEN_TERMINATING] = "terminating",
        [SEEN_ALIVE] = "alive",
    };
    struct strings parts = {0};
    FOR_EACH (entry, &state->objects) {
        const struct rescued_object *object = entry->value;
        const char *how = object->live.is_left_out ? "left-out" : seen[object->live.seen];
        if (!is_crd(object))
            VEC_ADD(scratch(), &parts,
                    text_format(scratch(), "%s=%s", object->saved->id.name, how));
    }
    FOR_EACH (entry, &state->backup->dependents) {
        const struct dependent *dependent = entry->value;
        VEC_ADD(scratch(), &parts,
                text_format(scratch(), "%s<%s", dependent->id.name, joined(dependent->detached)));
    }
    FOR_EACH (entry, &state->backup->volumes)
        VEC_ADD(scratch(), &parts, entry->key);
    return strings_join(scratch(), &parts, " ");
}

Test(rescue_contents, a_new_rescue_backs_up_all_that_the_deletion_would_reach)
{
    static const struct {
        const char *name, *cluster, *contents;
        bool has_work;
    } cases[] = {
        {"healthy", "W/w: {}, " DATABASE("Delete"), "", false},
        {"one resource", DELETED_W "W/other: {}, ConfigMap/c: {owners: [W/other]}", "w=terminating",
         true},
        {"not reached by the cleanup yet", DELETED_CRD "W/w: {}, ConfigMap/c: {owners: [W/w]}",
         "w=alive c<w", true},
        {"volume", DELETED_W DATABASE("Delete"), "w=terminating db<w data<w pv", true},
        {"retained volume", DELETED_W DATABASE("Retain"), "w=terminating db<w data<w", true},
        {"second owner", DELETED_W "ConfigMap/a: {}, ConfigMap/c: {owners: [ConfigMap/a, W/w]}",
         "w=terminating c<w", true},
        {"owned by a terminating CRD", DELETED_CRD "ClusterRole/r: {owners: [CRD/ws.x.io]}",
         "r<ws.x.io", true},
        {"owned by a healthy CRD", DELETED_W "ClusterRole/r: {owners: [CRD/ws.x.io]}",
         "w=terminating", true},
        {"owner without a finalizer", DELETED_CRD DATABASE("Delete"), "db<w data<w pv", true},
        {"CRD is gone", "CRD/ws.x.io: null, " DATABASE("Delete"), "db<w data<w pv", true},
        {"terminating namespace", "Namespace/ns: {deleted: true}, " DELETED_W DATABASE("Delete"),
         "w=left-out pv", true},
        {"lock of a lost rescue", LOCKED_BY("theirs"), "", true},
    };
    FOR_EACH_IN (row, cases) {
        const struct rescue_state *state = rescue_of(row->cluster);
        expect_text(row->name, contents_of(state), row->contents);
        expect_number(row->name, state->has_work, row->has_work);
    }
}

#define OWNED "ConfigMap/c: {owners: [W/w]}, "
#define RECREATED "W/w: {uid: new}, "

Test(rescue_contents, a_resume_keeps_what_is_gone_and_finds_what_is_left_to_do)
{
    static const struct {
        const char *name, *later, *contents;
        bool has_work, has_changed;
    } cases[] = {
        {"nothing done", DELETED_W OWNED, "w=terminating c<w", true, false},
        {"detached", DELETED_W "ConfigMap/c: {}", "w=terminating c<w", true, false},
        {"let go", LOCKED_BY("ours") "ConfigMap/c: {}", "w=absent c<w", true, false},
        {"created", RECREATED "ConfigMap/c: {}", "w=alive c<w", true, false},
        {"still locked", LOCKED_BY("ours") RECREATED OWNED, "w=alive c<w", true, false},
        {"finished", RECREATED OWNED, "w=alive c<w", false, false},
        {"dependent is gone", RECREATED, "w=alive c<w", false, false},
        {"locked by another", LOCKED_BY("theirs") RECREATED OWNED, "w=alive c<w", false, false},
        {"another was deleted", RECREATED OWNED "W/x: {deleted: true}", "w=alive c<w", false,
         false},
        {"deleted again", "W/w: {uid: new, deleted: true}, " OWNED, "w=terminating c<w", false,
         true},
        {"edited", "W/w: {deleted: true, spec: {a: 1}}, " OWNED, "w=terminating c<w", true, true},
        {"new dependent", DELETED_W OWNED "Pod/p: {owners: [W/w]}", "w=terminating c<w p<w", true,
         true},
        {"CRD is gone", "CRD/ws.x.io: null, ConfigMap/c: {}", "w=absent c<w", true, false},
    };
    FOR_EACH_IN (row, cases) {
        const struct rescue_state *state = resume_of(DELETED_W OWNED, row->later);
        expect_text(row->name, contents_of(state), row->contents);
        expect_number(row->name, state->has_work, row->has_work);
        expect_number(row->name, state->backup->has_unsaved_changes, row->has_changed);
    }
}

Test(rescue_contents, a_crd_that_was_gone_shows_its_resources_once_it_is_installed)
{
    const struct rescue_state *state = resume_of("CRD/ws.x.io: null, " OWNED, DELETED_W
                                                 "W/lone: {deleted: true}, ConfigMap/c: {}");
    expect_text("contents", contents_of(state), "w=terminating lone=terminating c<w");
    cr_expect_not(rescue_has_missing_crd(state));
}

Test(rescue_contents, a_dependent_is_readopted_only_by_an_owner_that_is_alive)
{
    static const struct {
        const char *later, *old_uid, *new_uid;
    } cases[] = {
        {RECREATED, "w", "new"},
        {"W/w: {}", "w", "w"},
        {DELETED_W, "w", NULL},
        {"", "w", NULL},
        {RECREATED "Namespace/ns: {deleted: true}", "w", NULL},
        {"CRD/ws.x.io: {uid: new}", "ws.x.io", "new"},
    };
    static const char *const clusters[] = {
        DELETED_CRD DELETED_W "ConfigMap/c: {owners: [W/w, CRD/ws.x.io]}",
        DELETED_CRD DELETED_W "ClusterRole/r: {owners: [W/w, CRD/ws.x.io]}",
    };
    FOR_EACH_IN (cluster, clusters) {
        FOR_EACH_IN (row, cases) {
            struct rescue_state *state = resume_of(*cluster, row->later);
            note_new_uids(state);
            expect_text(row->later, map_get(&state->new_uids, row->old_uid), row->new_uid);
        }
    }
}

Test(rescue_contents, an_owner_in_another_namespace_is_not_written_back)
{
    struct rescue_state *state =
        rescue_of("Namespace/far: {}, ConfigMap/anchor: {}, W/w: {deleted: true}, ConfigMap/near: "
                  "{owners: [W/w]}, "
                  "W/stray: {namespace: far, deleted: true, owners: [W/w, ConfigMap/anchor]}");
    cr_expect_null(
        value_at(rescued_named(state, "stray")->saved->body, "metadata.ownerReferences"));
    struct rescued_object *owner = rescued_named(state, "w");
    owner->live = (struct live_state){.seen = SEEN_ALIVE, .uid = "new"};
    note_new_uids(state);
    expect_number("dependents", (int64_t)state->backup->dependents.count, 2);
    FOR_EACH (entry, &state->backup->dependents) {
        const struct dependent *dependent = entry->value;
        struct map uids = rescue_new_uids_for(scratch(), state, dependent);
        expect_text(dependent->id.name, map_get(&uids, "w"),
                    text_equal(dependent->id.name, "near") ? "new" : NULL);
    }
}
