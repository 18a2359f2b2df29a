#include "common/cli/finding_text.h"

#include "tests/unit/common/check.h"

Test(finding_text, a_fold_names_each_object_once)
{
    static const struct finding_type TYPE = {.code = "code", .severity = SEVERITY_ERROR};
    const char *const places[][2] = {{"a", "x"}, {"a", "y"}, {"b", "x"}, {"b", "z"}};
    struct findings findings = {0};
    FOR_EACH_IN (place, places) {
        struct finding *finding =
            finding_add(scratch(), &findings, &TYPE,
                        (struct object_ref){.kind = "Pod", .name = (*place)[0]}, "It is wrong.");
        finding->field = (*place)[1];
        finding->group_key = "shared";
    }
    char text[256] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    findings_print(stream, &findings);
    fclose(stream);
    expect_part("text", text, "also: its y, pod/b, its z\n");
}
