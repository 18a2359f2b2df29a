#include "cmd/crdorphans/commands.h"
#include "cmd/crdorphans/model/codes.h"

static const struct plugin crdorphans = {
    .name = "crdorphans",
    .summary = "Foresee, prevent and undo the loss of custom resources and their data.",
    .commands =
        (const struct command *const[]){&SCAN, &LIST, &IMPACT, &RESCUE, &BACKUP, &RESTORE, &RETIRE,
                                        &PROTECT, &UNPROTECT, &HANDOVER, &MIGRATE, NULL},
    .finding_types = finding_types,
    .exit_codes = {"nothing is in danger, or it is done",
                   "something would be lost, or the change was refused or is unfinished",
                   "could not tell, or no consent was given"},
};

int main(int argc, char **argv)
{
    return plugin_main(&crdorphans, argc, argv);
}
