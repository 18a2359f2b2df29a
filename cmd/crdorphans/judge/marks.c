/* The annotations that protect gave a CRD, which its installers may since have taken away. */
#include "cmd/crdorphans/judge/scan.h"
#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_annotations.h"
#include "common/base/escape.h"

static void check_mark(const struct scan *scan, const struct crd_entry *crd,
                       const struct opt_out *opt_out, struct findings *findings)
{
    struct arena *arena = scan->arena;
    bool holds = keep_annotation_holds(arena, crd->object, opt_out);
    bool is_exposed = opt_out == &FLUX_OPT_OUT && keep_annotations_are_exposed(crd->object);
    if (holds && !is_exposed)
        return;
    const char *name = crd->crd.name;
    struct finding *finding =
        finding_add(arena, findings, &MARK_MISSING, crd_ref(arena, name),
                    "This CRD was protected, but %s the annotation that tells %s to keep it. %s",
                    holds ? "the next reconcile drops" : "it lacks", opt_out->tool,
                    guard_covers(&scan->guard, name) ? "A prune would fail at the guard."
                                                     : "A prune would delete it.");
    /* The installer may have come after protect, which never promised anything about it. */
    bool was_promised = keep_annotation_was_added(arena, crd->object, opt_out);
    /* A mark that is still there passed --strict in the release that wrote it. */
    finding->stays_warning = holds || !was_promised;
    finding->advice =
        text_format(arena, "Put \"%s: %s\" in the CRD's source. Meanwhile, this sets it again.",
                    opt_out->key, opt_out->value);
    finding->command = shell_command(arena, "kubectl crdorphans protect %s", name);
    finding->group_key = finding->message;
}

static bool has_installer(const struct crd_entry *crd, const struct opt_out *opt_out)
{
    FOR_EACH (installer, &crd->installers)
        if (installer->opt_out == opt_out)
            return true;
    return false;
}

void check_marks(const struct scan *scan, struct findings *findings)
{
    static const struct opt_out *const opt_outs[] = {&FLUX_OPT_OUT, &ARGO_OPT_OUT, &KAPP_OPT_OUT};
    FOR_EACH (item, &scan->crds) {
        const struct crd_entry *crd = *item;
        bool was_protected = guard_covers(&scan->guard, crd->crd.name) ||
                             object_annotation(crd->object, ADDED_ANNOTATION);
        if (!was_protected || crd->crd.deleted_at)
            continue;
        FOR_EACH_IN (opt_out, opt_outs)
            if (has_installer(crd, *opt_out))
                check_mark(scan, crd, *opt_out, findings);
        if (helm_owner_key(scan->arena, crd->object) &&
            keep_annotation_was_added(scan->arena, crd->object, &HELM_OPT_OUT))
            check_mark(scan, crd, &HELM_OPT_OUT, findings);
    }
}
