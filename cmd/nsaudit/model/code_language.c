#include "cmd/nsaudit/model/code_language.h"

#include "common/base/file.h"

#include <fnmatch.h>
#include <string.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct language LANGUAGES[] = {
    {
        .extensions = LIST(".go"),
        .line_comment = "//",
        .has_block_comments = true,
        .quotes = LIST("\"", "`"),
        .raw_quote = "`",
        .test_files = LIST("*_test.go", "zz_generated*", "*.pb.go"),
        .shares_directory = true,
    },
    {
        .extensions = LIST(".py"),
        .line_comment = "#",
        .quotes = LIST("\"\"\"", "'''", "\"", "'"),
        .test_files = LIST("test_*", "*_test.py", "tests.py", "conftest.py"),
    },
    {
        .extensions = LIST(".java"),
        .line_comment = "//",
        .has_block_comments = true,
        .quotes = LIST("\"\"\"", "\""),
        .test_files = LIST("*Test.java", "*Tests.java", "*IT.java"),
        .implies_this = true,
    },
    {
        .extensions = LIST(".rs"),
        .line_comment = "//",
        .has_block_comments = true,
        .quotes = LIST("\""),
        .test_files = LIST("tests.rs", "*_test.rs", "*_tests.rs"),
        .test_module = "#[cfg(test)]",
    },
    {
        .extensions = LIST(".js", ".mjs", ".cjs", ".ts"),
        .line_comment = "//",
        .has_block_comments = true,
        .quotes = LIST("\"", "'", "`"),
        .test_files = LIST("*.test.*", "*.spec.*", "*.min.js", "*.d.ts"),
    },
};

static bool matches_any(const char *const *globs, const char *name)
{
    for (; *globs; globs++)
        if (fnmatch(*globs, name, 0) == 0)
            return true;
    return false;
}

const struct language *language_of(const char *path)
{
    const char *name = path_name(path);
    FOR_EACH_IN (language, LANGUAGES)
        if (text_is_one_of(strrchr(name, '.'), language->extensions))
            return matches_any(language->test_files, name) ? NULL : language;
    return NULL;
}

bool is_beside_program(const char *directory)
{
    static const char *const globs[] = {
        ".*",        "vendor",     "third[_-]party", "node_modules", "site-packages", "venv",
        "test",      "tests",      "testdata",       "testing",      "test[_-]*",     "testutil*",
        "*[_-]test", "*[_-]tests", "__tests__",      "systemtest",   "e2e*",          "fake",
        "mocks",     "fixtures",   "examples",       "docs",         "hack",          NULL,
    };
    return matches_any(globs, path_name(directory));
}
