#include "tests/unit/crdorphans/rescue_fixture.h"

#define RELEASE                                                                                    \
    "metadata: {annotations: {meta.helm.sh/release-name: r, meta.helm.sh/release-namespace: n}}"
#define DELETED_V_CRD "CRD/vs.y.io: {deleted: true}, "

static struct crd_entries choose(struct rescue_state *state, const char *typed, struct error *err)
{
    struct strings names = strings_split(scratch(), typed, ' ');
    struct crd_entries chosen = {0};
    bool is_chosen = choose_named_crds(state, &names, &chosen, err);
    cr_expect(is_chosen == text_is_empty(err->message), "%s", typed);
    return chosen;
}

Test(rescue_scope, a_crd_must_exist_or_still_be_named_as_an_owner)
{
    static const char *const gone = "CRD/ws.x.io: null, ConfigMap/c: {owners: [W/w]}";
    const struct {
        const char *cluster, *typed, *crds, *missing, *error;
    } cases[] = {
        {"", "ws crd/ws.x.io", "ws.x.io", "", ""},
        {gone, "ws.x.io", "ws.x.io", "ws.x.io", ""},
        {gone, "W.x.io", "W.x.io", "W.x.io", ""},
        {gone, "ws.y.io", "", "", "needs --resume FILE"},
        {"CRD/ws.x.io: null", "ws.x.io", "", "", "there is no CRD 'ws.x.io'"},
    };
    FOR_EACH_IN (row, cases) {
        struct rescue_state *state = rescue_looking_at(row->cluster);
        struct error err = {""};
        choose(state, row->typed, &err);
        expect_text(row->typed, joined(state->backup->crds), row->crds);
        expect_text(row->typed, joined(state->backup->missing_crds), row->missing);
        expect_part(row->typed, err.message, row->error);
    }
}

Test(rescue_scope, terminating_crds_of_the_same_operator_are_rescued_together)
{
    static const struct {
        const char *cluster, *crds, *why;
    } cases[] = {
        {"CRD/ts.x.io: {}", "ws.x.io", ""},
        {DELETED_V_CRD, "ws.x.io", ""},
        {"CRD/ts.x.io: {deleted: true}", "ws.x.io|ts.x.io", "same API group"},
        {"CRD/ws.x.io: {" RELEASE "}, CRD/vs.y.io: {deleted: true, " RELEASE "}", "ws.x.io|vs.y.io",
         "same Helm release"},
        {DELETED_V_CRD "W/w: {}, V/v: {owners: [W/w]}", "ws.x.io|vs.y.io", "are owned by"},
        {DELETED_V_CRD "W/w: {owners: [CRD/vs.y.io]}", "ws.x.io|vs.y.io", "are owned by"},
        {DELETED_V_CRD "CRD/ts.x.io: {deleted: true}, T/t: {}, V/v: {owners: [T/t]}",
         "ws.x.io|ts.x.io|vs.y.io", "those of ts.x.io"},
    };
    FOR_EACH_IN (row, cases) {
        struct rescue_state *state = rescue_looking_at(row->cluster);
        struct crd_entries chosen = choose(state, "ws", &(struct error){""});
        struct findings findings = {0};
        choose_related_crds(state, operators_from(""), &chosen, &findings);
        expect_text(row->cluster, joined(state->backup->crds), row->crds);
        expect_part(row->cluster, words_of(&findings), row->why);
    }
}

Test(rescue_scope, an_account_that_may_update_both_types_is_their_operator)
{
    struct rescue_state *state = rescue_looking_at(DELETED_V_CRD);
    struct crd_entries chosen = choose(state, "ws", &(struct error){""});
    cr_expect(has_other_terminating_crd(state));
    struct findings findings = {0};
    choose_related_crds(state, operators_from(OPERATOR_ROLE("x.io, y.io")), &chosen, &findings);
    expect_part("why", words_of(&findings), "has the same operator as ws.x.io");
    cr_expect_not(has_other_terminating_crd(state));
}

Test(rescue_scope, flags_narrow_only_under_a_healthy_crd_and_must_match_something)
{
    static const struct {
        const char *crd, *namespace, *names;
        const char *saved, *findings, *error;
    } cases[] = {
        {"", NULL, "", "a|b|c", "", ""},
        {"", "ns", "", "a|b", "", ""},
        {"", NULL, "a,c", "a|c", "", ""},
        {"", "ns", "a,c", "a", "", "no resource 'c' in the namespace ns"},
        {"", NULL, "typo", "", "", "no resource 'typo'"},
        {DELETED_CRD, NULL, "", "a|b|c", "", ""},
        {DELETED_CRD, "ns", "a", "a|b|c", "rescue-widened:ws.x.io", ""},
    };
    FOR_EACH_IN (row, cases) {
        const char *cluster = text_format(scratch(),
                                          "%s W/a: {deleted: true}, W/b: {deleted: true}, "
                                          "W/c: {deleted: true, namespace: other}",
                                          row->crd);
        struct rescue_state *state = rescue_looking_at(cluster);
        state->scope.namespace = row->namespace;
        state->scope.names = strings_split(scratch(), row->names, ',');
        struct error err = {""};
        struct crd_entries chosen = choose(state, "ws", &err);
        struct findings findings = {0};
        check_narrowing(state, &chosen, &findings);
        read_into_backup(state, cluster);

        struct strings saved = {0};
        FOR_EACH (entry, &state->objects)
            if (!is_crd(entry->value))
                VEC_ADD(scratch(), &saved, text_after(entry->key, "/"));
        expect_text(row->names, joined(saved), row->saved);
        expect_text(row->names, codes_of(&findings), row->findings);
        expect_number(row->names, check_names_exist(state, &err), text_is_empty(row->error));
        expect_part(row->names, err.message, row->error);
    }
}
