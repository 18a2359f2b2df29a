/* For tests that need files: TestSuite(name, .init = sandbox_enter, .fini = sandbox_leave). */
#pragma once

#include "tests/unit/common/check.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *sandbox;

/* An empty directory becomes the current one and HOME, and nothing else names a cluster. */
static inline void sandbox_enter(void)
{
    static const char *const variables[] = {"KUBECONFIG", "KUBERC", "KUBECTL_KUBERC",
                                            "KUBERNETES_SERVICE_HOST"};
    const char *pattern = path_join(scratch(), text_or(getenv("TMPDIR"), "/tmp"), "unit-XXXXXX");
    sandbox = must_exist(mkdtemp(text_copy(scratch(), pattern)));
    cr_assert(chdir(sandbox) == 0);
    setenv("HOME", sandbox, 1);
    FOR_EACH_IN (variable, variables)
        unsetenv(*variable);
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
                               struct FTW *at)
{
    (void)status, (void)type, (void)at;
    return remove(path);
}

static inline void sandbox_leave(void)
{
    nftw(sandbox, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* Makes one level of directory if need be. The file may be run. */
static inline void save(const char *path, const char *text)
{
    struct error err = {""};
    mkdir(path_directory(scratch(), path), 0700);
    unlink(path);
    cr_assert(file_create(path, text, strlen(text), &err), "%s", err.message);
    chmod(path, 0700);
}

static inline const char *content_of(const char *path)
{
    struct buf content;
    struct error err;
    if (!file_read(scratch(), path, 4096, &content, &err))
        return NULL;
    return buf_text(&content);
}
