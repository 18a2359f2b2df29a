#include "cmd/crdorphans/model/keep_annotations.h"
#include "tests/unit/crdorphans/fixture.h"

static void apply(struct value *crd, const struct value *patch)
{
    struct value *annotations = value_ensure(scratch(), crd, "metadata.annotations");
    FOR_EACH_MEMBER (change, value_at(patch, "metadata.annotations")) {
        if (value_is(change, VALUE_NULL))
            value_remove(annotations, change->key);
        else
            value_put_text(scratch(), annotations, change->key, change->text);
    }
}

static struct value *crd_with(const struct opt_out *opt_out, const char *text)
{
    struct value *crd = value_new(scratch(), VALUE_OBJECT);
    value_put_text(scratch(), value_ensure(scratch(), crd, "metadata.annotations"), opt_out->key,
                   text);
    return crd;
}

Test(keep_annotations, removing_undoes_adding_but_not_what_others_did)
{
    static const struct {
        const struct opt_out *opt_out;
        const char *before, *protected, *edited_to;
        bool chart_keeps;
        const char *after;
    } cases[] = {
        {&KAPP_OPT_OUT, NULL, "orphan", NULL, false, NULL},
        {&FLUX_OPT_OUT, "enabled", "disabled", NULL, false, "enabled"},
        {&FLUX_OPT_OUT, "disabled", "disabled", NULL, false, "disabled"},
        {&FLUX_OPT_OUT, NULL, "disabled", "enabled", false, "enabled"},
        {&HELM_OPT_OUT, NULL, "keep", NULL, true, "keep"},
        {&ARGO_OPT_OUT, NULL, "Prune=false,Delete=false", NULL, false, NULL},
        {&ARGO_OPT_OUT, "A=b, Prune=false", "Delete=false,A=b, Prune=false", NULL, false,
         "A=b, Prune=false"},
        {&ARGO_OPT_OUT, "Prune=confirm", "Prune=false,Delete=false,Prune=confirm", NULL, false,
         "Prune=confirm"},
        {&ARGO_OPT_OUT, "Prune=confirm,Prune=false",
         "Prune=false,Delete=false,Prune=confirm,Prune=false", NULL, false,
         "Prune=confirm,Prune=false"},
        {&ARGO_OPT_OUT, NULL, "Prune=false,Delete=false", "Prune=false,A=b", false, "A=b"},
    };
    FOR_EACH_IN (row, cases) {
        const char *key = row->opt_out->key;
        struct opt_outs wanted = {0};
        VEC_ADD(scratch(), &wanted, row->opt_out);
        struct value *crd = crd_with(row->opt_out, row->before);
        apply(crd, keep_annotations_add(scratch(), crd, &wanted));
        expect_text(key, object_annotation(crd, key), row->protected);
        cr_expect_null(keep_annotations_add(scratch(), crd, &wanted), "%s again", key);

        apply(crd, crd_with(row->opt_out, row->edited_to));
        apply(crd, keep_annotations_remove(scratch(), crd, row->chart_keeps));
        expect_text(key, object_annotation(crd, key), row->after);
        expect_text(key, object_annotation(crd, ADDED_ANNOTATION), NULL);
    }
}
