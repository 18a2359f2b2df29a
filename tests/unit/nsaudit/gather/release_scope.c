#include "cmd/nsaudit/gather/release_scope.h"

#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

Test(release_scope, what_a_release_elsewhere_has_taken_over_is_still_audited)
{
    struct arena *arena = arena_new();
    const char *yaml = CORE("ClusterRoleBinding",
                            "access, annotations: {meta.helm.sh/release-name: app, "
                            "meta.helm.sh/release-namespace: second}",
                            UNSET, "");
    struct object *binding = index_from(arena, yaml, OURS)->objects.items[0];
    struct release_scope releases = {.scope = {OURS, "app"}};
    release_scope_apply(arena, &releases, binding, binding->file.document->object);
    cr_expect_not(binding->in_scope);

    map_set(arena, &releases.recorded,
            text_format(arena, "ClusterRoleBinding/%s", object_key(arena, NULL, "access")),
            text_copy(arena, OURS "/app"));
    release_scope_apply(arena, &releases, binding, binding->file.document->object);
    cr_expect(binding->in_scope);
    arena_free(arena);
}
