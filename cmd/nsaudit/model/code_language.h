/* The programming languages that --source reads. */
#pragma once

#include "common/base/text.h"

struct language {
    const char *const *extensions;
    const char *line_comment;
    bool has_block_comments;
    const char *const *quotes; /* the longer before the shorter; only " and ' end with their line */
    const char *raw_quote;     /* in which a backslash escapes nothing; may be NULL */
    const char *const *test_files; /* globs for a file's name; also for generated files */
    const char *test_module;       /* marks the module of tests that ends a file; may be NULL */
    bool shares_directory;         /* a directory is one package, which others import by its path */
    bool implies_this;             /* a bare name can mean a member of the class */
};

/* NULL for another kind of file, and for a test or generated code. */
const struct language *language_of(const char *path);
/* Whether it holds tests, examples, tools or other people's code, and not the program. */
bool is_beside_program(const char *directory);
