/* Which findings the user has accepted, with --allow or in the ignore file. */
#pragma once

#include "cmd/nsaudit/model/ignore_file.h"

/* A zeroed one accepts nothing. */
struct accepted {
    struct strings codes; /* of --allow */
    struct ignore_list ignored;
};

/* Marks each entry that accepts the finding as used, and returns the first, or NULL. */
const struct ignore_entry *ignore_match(struct ignore_list *list, const struct finding *finding);
/* Turns the finding into a note with the user's reason, if an entry accepts it. */
void ignore_apply(struct arena *arena, struct ignore_list *list, struct finding *finding);
/* Whether --fix should act on it: it is an error even without --strict, and is not accepted. */
bool needs_fix(struct accepted *accepted, const struct finding *finding);
/* Call it once every finding has been matched. */
void check_unused_ignores(struct arena *arena, const struct ignore_list *list,
                          struct findings *findings);
