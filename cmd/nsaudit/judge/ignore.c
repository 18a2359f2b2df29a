#include "cmd/nsaudit/judge/ignore.h"

#include "cmd/nsaudit/model/codes.h"
#include "common/base/allowance.h"

#include <string.h>

/* fnmatch would take the brackets of "subjects[0]" for a set. */
static bool matches(const char *pattern, const char *text)
{
    if (!pattern)
        return true;
    const char *after_star = NULL;
    const char *star_end = NULL; /* the end of the text that the last star has matched so far */
    text = text_or(text, "");
    while (*text) {
        if (*pattern == '*') {
            pattern++;
            after_star = pattern;
            star_end = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            star_end++;
            pattern = after_star;
            text = star_end;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

static bool accepts(const struct ignore_entry *entry, const struct finding *finding)
{
    const struct object_ref *object = &finding->object;
    if (!text_equal(entry->code, finding->type->code))
        return false;
    if (!matches(entry->kind, object->kind) && !text_equal_ignoring_case(entry->kind, object->kind))
        return false;
    return matches(entry->name, object->name) && matches(entry->namespace, object->namespace) &&
           matches(entry->field, finding->field);
}

const struct ignore_entry *ignore_match(struct ignore_list *list, const struct finding *finding)
{
    const struct ignore_entry *first = NULL;
    FOR_EACH (entry, list) {
        if (!accepts(entry, finding))
            continue;
        entry->used = true;
        if (!first)
            first = entry;
    }
    return first;
}

void ignore_apply(struct arena *arena, struct ignore_list *list, struct finding *finding)
{
    const struct ignore_entry *entry = ignore_match(list, finding);
    if (!entry)
        return;
    finding->severity = SEVERITY_NOTE;
    finding->advice = NULL;
    finding->command = NULL;
    VEC_ADD(arena, &finding->details,
            text_format(arena, "Accepted at %s: %s", location_format(arena, entry->location),
                        entry->reason));
}

bool needs_fix(struct accepted *accepted, const struct finding *finding)
{
    if (!finding_is_blocking(&accepted->codes, finding))
        return false;
    return ignore_match(&accepted->ignored, finding) == NULL;
}

void check_unused_ignores(struct arena *arena, const struct ignore_list *list,
                          struct findings *findings)
{
    FOR_EACH (entry, list) {
        if (entry->used)
            continue;
        struct finding *finding =
            finding_add(arena, findings, &UNUSED_IGNORE, (struct object_ref){0},
                        "No %s was found on %s %s, so this entry could only hide a later fault.",
                        entry->code, entry->kind, entry->name);
        finding->location = entry->location;
        finding->advice = UNUSED_IGNORE.remedy;
    }
}
