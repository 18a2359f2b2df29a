#include "cmd/safedrain/model/remedy.h"
#include "tests/unit/safedrain/fixtures.h"

#define DRAIN "kubectl safedrain a --timeout 1m"
#define REPAIR(flags)                                                                              \
    {                                                                                              \
        .command = DRAIN " " flags                                                                 \
    }
#define ACCEPT(flags, cost)                                                                        \
    {                                                                                              \
        .accept = {.damage = (cost), .command = DRAIN " " flags }                                  \
    }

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
         {{.command = DRAIN " --surge", .accept = {"x stays down", DRAIN " --allow no-room"}}, REPAIR("--surge")},
         "--surge", "", 0},
        {"trust in an owner has a cost",
         {{.object.name = "x", .command = DRAIN " --allow-owner W.a.io"}, REPAIR("--surge")},
         "--surge --allow-owner W.a.io", "x is lost unless its owner recreates it", 0},
        {"a dry run", {REPAIR("--surge --dry-run"), REPAIR("--surge")}, "--surge", "", 0},
        {"no flag helps", {{.command = "kubectl edit pdb/x"}, REPAIR("--surge")}, "--surge", "", 1},
        {"the same command again, or backing out", {{.command = DRAIN}, REPAIR("--undo")}, "", "", 2},
        {"another node", {{.command = "kubectl safedrain ab --surge"}, {0}}, "", "", 2},
    };
    /* clang-format on */
    struct drain_config config = {.command = DRAIN};
    FOR_EACH_IN (row, cases) {
        struct remedy remedy = {0};
        FOR_EACH_IN (finding, row->findings)
            remedy_add(scratch(), &remedy, &config, finding);
        expect_text(row->name, remedy_flags(scratch(), &remedy), row->flags);
        expect_text(row->name, strings_join(scratch(), &remedy.damages, ", "), row->damages);
        expect_number(row->name, (int64_t)remedy.unsolved, row->unsolved);
    }
}
