/* Findings in the forms that put them on a pull request. */
#pragma once

#include "common/base/finding.h"

/* One SARIF 2.1.0 log. `finished` is false if the run could not give an answer. */
const char *sarif_format(struct arena *arena, const struct findings *findings, bool finished);
/* One workflow command of GitHub Actions, without a line end. */
const char *github_format(struct arena *arena, const struct finding *finding);
