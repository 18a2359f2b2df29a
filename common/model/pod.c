#include "common/model/pod.h"

#include "common/model/resource.h"

static const char *const status_lists[] = {"status.initContainerStatuses",
                                           "status.containerStatuses"};

bool pod_is_ready(const struct value *pod)
{
    return object_condition_is_true(pod, "Ready") && !object_is_terminating(pod);
}

bool pod_is_finished(const struct value *pod)
{
    return TEXT_IS(value_text(pod, "status.phase"), "Succeeded", "Failed");
}

static const struct value *last_crash(const struct value *container)
{
    const struct value *ended = value_at(container, "state.terminated");
    if (!ended)
        ended = value_at(container, "lastState.terminated");
    if (value_int(ended, "exitCode", 0) == 0 || value_is_true(container, "ready"))
        return NULL;
    return ended;
}

static bool is_crashing(const struct value *container)
{
    return last_crash(container) ||
           text_equal(value_text(container, "state.waiting.reason"), "CrashLoopBackOff");
}

bool pod_has_crashed(const struct value *pod)
{
    FOR_EACH_IN (list, status_lists)
        FOR_EACH_ITEM (container, value_at(pod, *list))
            if (is_crashing(container))
                return true;
    return false;
}

static const char *with_message(struct arena *arena, const char *lead, const struct value *holder)
{
    const char *message = value_text(holder, "message");
    return text_is_empty(message) ? lead
                                  : text_format(arena, "%s: %s", lead, text_trim(arena, message));
}

static const char *container_problem(struct arena *arena, const struct value *container)
{
    const char *name = text_or(value_text(container, "name"), "?");
    const char *waiting = value_text(container, "state.waiting.reason");
    const struct value *crash = last_crash(container);
    if (crash)
        return text_format(arena, "is in %s: container '%s' ended with exit code %d (%s)",
                           text_or(waiting, "trouble"), name, (int)value_int(crash, "exitCode", 0),
                           text_or(value_text(crash, "reason"), "Error"));
    if (TEXT_IS(waiting, "", "PodInitializing"))
        return NULL;
    const char *lead = text_format(arena, "is in %s (container '%s')", waiting, name);
    return with_message(arena, lead, value_at(container, "state.waiting"));
}

const char *pod_problem(struct arena *arena, const struct value *pod)
{
    if (pod_is_ready(pod))
        return NULL;
    if (object_is_terminating(pod))
        return "is terminating";
    if (pod_is_finished(pod))
        return with_message(arena,
                            text_format(arena, "has ended as %s", value_text(pod, "status.phase")),
                            value_get(pod, "status"));

    const struct value *scheduled = object_condition(pod, "PodScheduled");
    if (text_equal(value_text(scheduled, "status"), "False"))
        return with_message(
            arena,
            text_format(arena, "is %s", text_or(value_text(scheduled, "reason"), "Unschedulable")),
            scheduled);
    if (!value_text(pod, "spec.nodeName"))
        return "is Pending, and has no node yet";

    FOR_EACH_IN (list, status_lists) {
        FOR_EACH_ITEM (container, value_at(pod, *list)) {
            const char *problem = container_problem(arena, container);
            if (problem)
                return problem;
        }
    }
    if (!text_equal(value_text(pod, "status.phase"), "Running"))
        return text_format(arena, "is still starting on node %s", value_text(pod, "spec.nodeName"));
    return with_message(arena, "is running but not Ready", object_condition(pod, "Ready"));
}
