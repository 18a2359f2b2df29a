#include "cmd/safedrain/model/remedy.h"
#include "tests/unit/safedrain/fixtures.h"

/* clang-format off */
#define REPAIR(flag) {.rerun.flags = (flag)}
#define ACCEPT(flag, cost) {.accept = {.damage = (cost), .flags = (flag)}}
/* clang-format on */

Test(remedy, the_flags_of_all_findings_make_one_command)
{
    /* clang-format off */
    static const struct {
        const char *name;
        struct finding findings[2];
        const char *flags, *damages;
        int64_t unsolved;
    } cases[] = {
        {"repairs come first", {ACCEPT("--force", "x is lost"), REPAIR("--surge")}, "--surge --force", "x is lost", 0},
        {"each flag once", {ACCEPT("--force", "x is lost"), ACCEPT("--force", "x is lost")}, "--force", "x is lost", 0},
        {"each damage", {ACCEPT("--force", "x is lost"), ACCEPT("--allow no-room", "y stays down")},
         "--force --allow no-room", "x is lost, y stays down", 0},
        {"a repair spares the damage",
         {{.rerun.flags = "--surge", .accept = {.damage = "x stays down", .flags = "--allow no-room"}}, REPAIR("--surge")},
         "--surge", "", 0},
        {"a repair with a risk has a cost", {{.rerun = {"--allow-owner W.a.io", "x may be lost"}}, REPAIR("--surge")},
         "--surge --allow-owner W.a.io", "x may be lost", 0},
        {"no flag helps", {{.command = "kubectl edit pdb/x"}, REPAIR("--surge")}, "--surge", "", 1},
        {"other commands of ours", {{.command = "kubectl safedrain a --undo"}, {.accept.command = "kubectl safedrain b --force"}}, "", "", 2},
    };
    /* clang-format on */
    FOR_EACH_IN (row, cases) {
        struct remedy remedy = {0};
        FOR_EACH_IN (finding, row->findings)
            remedy_add(scratch(), &remedy, finding);
        expect_text(row->name, remedy_flags(scratch(), &remedy), row->flags);
        expect_text(row->name, strings_join(scratch(), &remedy.damages, ", "), row->damages);
        expect_number(row->name, (int64_t)remedy.unsolved, row->unsolved);
    }
}
