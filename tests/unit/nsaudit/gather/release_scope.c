#include "cmd/nsaudit/gather/release_scope.h"

#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

Test(membership, what_a_release_elsewhere_has_taken_over_is_still_audited)
{
    struct arena *arena = arena_new();
    const char *yaml = CORE("ClusterRoleBinding",
                            "rights, annotations: {meta.helm.sh/release-name: app, "
                            "meta.helm.sh/release-namespace: second}",
                            AT_HOME, "");
    struct object *binding = inventory_from(arena, yaml, HOME)->objects.items[0];
    struct membership membership = {{HOME, "app"}};
    membership_apply(arena, &membership, binding, binding->document->object);
    cr_expect_not(binding->in_scope);

    map_set(arena, &membership.recorded,
            text_format(arena, "ClusterRoleBinding/%s", object_key(arena, NULL, "rights")),
            text_copy(arena, HOME "/app"));
    membership_apply(arena, &membership, binding, binding->document->object);
    cr_expect(binding->in_scope);
    arena_free(arena);
}
