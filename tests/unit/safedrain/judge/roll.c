#include "cmd/safedrain/judge/roll.h"
#include "common/base/buf.h"
#include "tests/unit/safedrain/fixtures.h"

#define AT(seconds) "\"at\": \"2030-01-01T00:0" seconds "Z\""
#define MARK(id, selector, step, more)                                                             \
    ROLL_MARK ": '{\"version\": 1, \"id\": \"" id "\", \"selector\": \"" selector                  \
              "\", \"step\": \"" step "\"" more "}', "
#define OURS(step) MARK("r", "pool=a", step, "")
#define THEIRS(step) MARK("x", "other=b", step, "")
#define BEAT(id, more) ROLL_HEARTBEAT ": '{\"version\": 1, \"roll\": \"" id "\", " more "}', "
#define HELD(id, time) BEAT(id, "\"holder\": \"h\", " AT(time))
#define CORDON(id) CORDON_MARK ": '{\"version\": 1, \"roll\": \"" id "\"}', "
#define IN(pool, zone, name, annotations, spec)                                                    \
    "- {metadata: {name: " name ", uid: " name ", labels: {pool: " pool                            \
    ", topology.kubernetes.io/zone: " zone "}, annotations: {" annotations "}}, spec: {" spec      \
    "}}\n"
#define N(name, annotations) IN("a", "z", name, annotations, "")
#define CLOSED(name, annotations) IN("a", "z", name, annotations, "unschedulable: true")

static millis two_past(void)
{
    millis wall = 0;
    timestamp_parse("2030-01-01T00:02:00Z", &wall);
    return wall;
}

static struct values nodes_in(const char *yaml)
{
    struct values nodes = {0};
    FOR_EACH_ITEM (node, parse(yaml))
        VEC_ADD(scratch(), &nodes, node);
    return nodes;
}

static struct roll *roll_of(const char *yaml, struct findings *findings)
{
    struct node_selection selection = {.labels = "pool=a"};
    struct error err;
    cr_assert(selector_parse(scratch(), selection.labels, &selection.selector, &err));
    struct values nodes = nodes_in(yaml);
    return roll_for_selection(scratch(), &nodes, &selection, two_past(), findings);
}

/* Each batch, as in "a,b c". */
static const char *turns_of(const struct roll *roll, size_t most)
{
    struct buf turns = buf_new(scratch());
    for (;;) {
        struct roll_nodes batch = roll_next_batch(scratch(), roll, most);
        if (!batch.count)
            return buf_text(&turns);
        struct strings names = roll_node_names(scratch(), &batch);
        buf_separate(&turns, " ");
        buf_add(&turns, strings_join(scratch(), &names, ","));
        FOR_EACH (node, &batch)
            (*node)->step = STEP_DONE;
    }
}

Test(roll, the_marks_say_which_nodes_are_left_and_who_is_in_the_way)
{
    /* clang-format off */
    static const struct {
        const char *name, *nodes, *turns, *obstacle;
    } cases[] = {
        {"a new roll", N("b", "") N("a", "") IN("other", "z", "c", "", ""), "a b", NULL},
        {"done nodes are left out", N("a", OURS("done")) N("b", OURS("pending")), "b", NULL},
        {"the set is fixed", N("a", OURS("done")) N("b", OURS("pending")) N("c", ""), "b", NULL},
        {"but not before the first drain", N("a", OURS("pending")) N("b", ""), "a b", NULL},
        {"a node that has left the selection",
         N("a", OURS("done")) IN("other", "z", "b", OURS("pending"), ""), "b", NULL},
        {"a node under way comes first", N("a", OURS("pending")) N("b", OURS("running")), "b a", NULL},
        {"as does one that the roll has cordoned",
         N("a", OURS("pending")) CLOSED("b", OURS("pending") CORDON("r")), "b a", NULL},
        {"but not one that another has", N("a", OURS("pending")) CLOSED("b", OURS("pending") CORDON("x")), "a b", NULL},
        {"a deleted node awaits a new one", N("b", OURS("pending") BEAT("r", "\"working\": [\"a\"]")), "a b", NULL},
        {"unless that has come",
         N("b", OURS("pending") BEAT("r", "\"working\": [\"a\"]")) N("c", MARK("r", "pool=a", "done", ", \"replaces\": \"a\"")),
         "b", NULL},
        {"a heartbeat of 59 s", N("a", OURS("running") HELD("r", "1:01")), "a", "roll-running"},
        {"a heartbeat of 60 s", N("a", OURS("running") HELD("r", "1:00")), "a", NULL},
        {"a run that has stopped", N("a", OURS("running") BEAT("r", AT("2:00"))), "a", NULL},
        {"another roll, whose heartbeat is elsewhere",
         N("a", THEIRS("pending")) IN("other", "z", "b", THEIRS("pending") HELD("x", "1:50"), ""), "a", "roll-running"},
        {"another roll that is unfinished", N("a", THEIRS("done")) N("b", THEIRS("pending")), "a b", "other-roll"},
        {"another roll that never began", N("a", THEIRS("pending")), "a", NULL},
        {"another roll that has finished", N("a", THEIRS("done")), "a", NULL},
        {"another roll of other nodes", N("a", "") IN("other", "z", "b", THEIRS("running") HELD("x", "1:50"), ""), "a", NULL},
        {"a newer version", N("a", ROLL_MARK ": '{\"version\": 2}'"), "a", "other-roll"},
        {"an unknown step", N("a", OURS("dancing")), "a", "other-roll"},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct findings findings = {0};
        expect_text(row->name, turns_of(roll_of(row->nodes, &findings), 1), row->turns);
        expect_text(row->name, findings.count ? findings.items[0].type->code : NULL, row->obstacle);
    }
}

Test(roll, a_batch_keeps_to_one_zone_and_a_blocked_node_comes_last)
{
    static const char nodes[] = IN("a", "y", "a", "", "") N("b", "") IN("a", "y", "c", "", "")
        IN("a", "y", "d", "", "") N("e", "");
    struct findings none = {0};
    expect_text("two at once", turns_of(roll_of(nodes, &none), 2), "a,c b,e d");

    struct roll *roll = roll_of(nodes, &none);
    roll_put_off(roll, roll->nodes.items[0], &none);
    roll_put_off(roll, roll->nodes.items[1], &none);
    roll_put_off(roll, roll->nodes.items[1], &none);
    expect_text("put off, and skipped", turns_of(roll, 9), "c,d e a");
}

Test(roll, named_nodes_resume_only_under_the_same_names)
{
    struct findings findings = {0};
    struct values nodes = nodes_in(N("a", "") N("b", "") N("c", ""));
    struct node_selection selection = {.names = allowing("a,b")};
    struct roll *roll = roll_for_selection(scratch(), &nodes, &selection, 0, &findings);
    roll->mark.id = "r";
    roll->nodes.items[0]->step = STEP_DONE;
    for (size_t i = 0; i < MIN(roll->nodes.count, nodes.count); i++) {
        struct roll_mark mark = roll_mark_of(roll, roll->nodes.items[i]);
        value_put_text(scratch(), value_at(nodes.items[i], "metadata.annotations"), ROLL_MARK,
                       roll_mark_format(scratch(), &mark));
    }

    selection.names = allowing("b,a");
    roll = roll_for_selection(scratch(), &nodes, &selection, 0, &findings);
    expect_text("in any order", turns_of(roll, 1), "b");
    cr_expect_eq(findings.count, 0);

    selection.names = allowing("a,b,c");
    roll_for_selection(scratch(), &nodes, &selection, 0, &findings);
    cr_assert_eq(findings.count, 1);
    expect_text("one more", findings.items[0].accept.command,
                "kubectl safedrain a b --rolling --undo");
}
