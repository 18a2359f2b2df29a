/*
 * A finding code is one row of a .def file, which is included once with each macro below as CODE:
 *
 *     CODE(POD_ON_FIRE, "pod-on-fire", SEVERITY_ERROR, CAN_ALLOW,
 *          "What it means, for any object.",
 *          "What to do about it.")
 */
#pragma once

#include "common/base/finding.h"

/* The fourth column. struct finding_type says what each trait does. */
enum finding_trait {
    CAN_ALLOW = 0,
    CANNOT_ALLOW = 1,
    UNCHECKED = 2,
};

#define DECLARE_CODE(name, ...) extern const struct finding_type name;

#define DEFINE_CODE(name, code_text, usual_severity, traits, meaning_text, remedy_text)            \
    const struct finding_type name = {                                                             \
        .code = (code_text),                                                                       \
        .severity = (usual_severity),                                                              \
        .meaning = (meaning_text),                                                                 \
        .remedy = (remedy_text),                                                                   \
        .unchecked = (UNCHECKED & (traits)) != 0,                                                  \
        .cannot_allow = (CANNOT_ALLOW & (traits)) != 0,                                            \
    };

#define LIST_CODE(name, ...) &(name),
