/* What nsaudit can find. */
#pragma once

#include "common/base/finding.h"

extern const struct finding_type WRONG_NAMESPACE, PINNED_NAMESPACE, EMPTY_NAMESPACE,
    WELL_KNOWN_NAMESPACE, MISSING_SERVICE, SUSPECT_REFERENCE, FOREIGN_NAMESPACE, MISSING_TARGET,
    WRITES_ELSEWHERE, CONFIG_NAMESAKE, EXTERNAL_REFERENCE, NAMESPACE_SETTING, NOT_CHECKED,
    NAMESPACE_GUESSED, UNUSED_IGNORE, HELM_WILL_REVERT, FIX_FAILED;
extern const struct finding_type *const nsaudit_finding_types[]; /* ends with NULL */
