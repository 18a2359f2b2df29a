/* Any text can be searched as any language, and each finding names a line that the text has. */
#include "cmd/nsaudit/judge/fixed_namespace.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    static const char *const paths[] = {"a.go", "a.py", "A.java", "a.rs", "a.js"};
    unsigned lines = 1;
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n'))
            lines++;
    struct code_files files = {0};
    FOR_EACH_IN (path, paths) {
        struct code_file file = {
            .path = *path,
            .directory = "/util",
            .language = language_of(*path),
            .text = text,
        };
        VEC_ADD(arena, &files, file);
    }
    struct findings findings = {0};
    check_fixed_namespaces(arena, &files, &(struct map){0}, NULL, &findings);
    FOR_EACH (finding, &findings)
        assert(finding->location.line >= 1 && finding->location.line <= lines);
}
