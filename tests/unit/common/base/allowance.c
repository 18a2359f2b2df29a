#include "common/base/allowance.h"
#include "tests/unit/common/check.h"

static const struct finding_type NO_ROOM = {.code = "no-room"};

Test(allowance, the_narrow_form_accepts_only_what_it_names)
{
    static const struct {
        const char *allowed, *namespace, *name;
        bool is_accepted;
    } cases[] = {
        {"no-room", "db", "kafka-2", true},
        {"no-room", NULL, NULL, true},
        {"no-room-left", "db", "kafka-2", false},
        {"no-room:db/kafka-2", "db", "kafka-2", true},
        {"no-room:db/kafka-2", "db", "kafka-20", false},
        {"no-room:db/kafka-2", "shop", "kafka-2", false},
        {"other:db/kafka-2", "db", "kafka-2", false},
        {"no-room:db/*", "db", "kafka-2", true},
        {"no-room:*/kafka-*", "db", "kafka-2", true},
        {"no-room:d*", "db", "kafka-2", false},
        {"no-room:kafka-2", "db", "kafka-2", false},
        {"no-room:node-1", NULL, "node-1", true},
        {"no-room:*/node-1", NULL, "node-1", true},
        {"no-room:db/node-1", NULL, "node-1", false},
        {"no-room:system:node", NULL, "system:node", true},
        {"no-room:*/*", NULL, NULL, false},
        {"no-room:shop/web,no-room:db/*", "db", "kafka-2", true},
    };
    FOR_EACH_IN (row, cases) {
        struct strings allowed = strings_split(scratch(), row->allowed, ',');
        struct object_ref ref = {.namespace = row->namespace, .name = row->name};
        struct finding of_object = {.type = &NO_ROOM, .object = ref};
        struct finding of_workload = {.type = &NO_ROOM, .workload = ref};
        expect_number(row->allowed, finding_is_allowed(&allowed, &of_object), row->is_accepted);
        expect_number(row->allowed, finding_is_allowed(&allowed, &of_workload), row->is_accepted);
    }
}

Test(allowance, a_pattern_that_names_nothing_is_refused)
{
    static const struct {
        const char *text;
        bool is_valid;
    } cases[] = {
        {"a", true},   {"a:b", true},   {"a:b/*", true},
        {"a:", false}, {"a:b/", false}, {"a:b/c/d", false},
    };
    FOR_EACH_IN (row, cases) {
        const char *code;
        struct error err;
        expect_number(row->text, allowance_parse(scratch(), row->text, &code, &err), row->is_valid);
        expect_text(row->text, code, "a");
    }
}

Test(allowance, the_suggested_flag_is_narrow_and_quoted)
{
    struct object_ref object = {.namespace = "db", .name = "a b"};
    expect_text("namespaced", allow_flag(scratch(), &NO_ROOM, object), "--allow 'no-room:db/a b'");
    expect_text("no object", allow_flag(scratch(), &NO_ROOM, (struct object_ref){0}),
                "--allow no-room");
}

Test(allowance, the_flag_of_findings_that_fold_accepts_them_all)
{
    static const struct {
        const char *names, *advice;
    } cases[] = {
        {"a", "Pass --allow no-room:db/a."},
        {"a,a,b", "Pass --allow no-room:db/a,no-room:db/b."},
        {"a,apart,b", "Pass --allow no-room:db/a,no-room:db/b."},
        {"a,b,c,d", "Pass --allow no-room."},
    };
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        struct strings names = strings_split(scratch(), row->names, ',');
        FOR_EACH (name, &names) {
            struct object_ref object = {.namespace = "db", .name = *name};
            struct finding *finding = finding_add(scratch(), &findings, &NO_ROOM, object, "Full.");
            finding->group_key = text_equal(*name, "apart") ? "apart" : "together";
            finding->advice =
                text_format(scratch(), "Pass %s.", allow_flag(scratch(), &NO_ROOM, object));
        }
        allow_flags_widen(scratch(), &findings);
        expect_text(row->names, findings.items[0].advice, row->advice);
    }
}
