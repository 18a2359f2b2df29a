#include "cmd/crdorphans/judge/census.h"

#include "cmd/crdorphans/model/codes.h"
#include "cmd/crdorphans/model/keep_annotations.h"
#include "cmd/crdorphans/model/scan.h"

/* An uninstall goes by the stored manifest, and an upgrade by the live annotation. */
static enum shelter shelter_from_helm(const struct census *census, const struct crd_entry *crd)
{
    FOR_EACH (release_crd, &census->release_crds)
        if (!release_crd->kept && text_equal(release_crd->crd, crd->crd.name))
            return SHELTER_NONE;
    if (!keep_annotation_holds(census->arena, crd->object, &HELM_OPT_OUT))
        return SHELTER_NONE;
    return census->knows_releases ? SHELTER_KEPT : SHELTER_UNKNOWN;
}

static enum shelter shelter_from_installers(const struct census *census,
                                            const struct crd_entry *crd)
{
    enum shelter shelter = SHELTER_NONE;
    FOR_EACH (installer, &crd->installers) {
        if (!installer->opt_out)
            continue;
        if (!keep_annotation_holds(census->arena, crd->object, installer->opt_out))
            return SHELTER_NONE;
        shelter = SHELTER_KEPT;
    }
    return helm_owner_key(census->arena, crd->object) ? shelter_from_helm(census, crd) : shelter;
}

static enum shelter shelter_of(const struct census *census, const struct crd_entry *crd)
{
    if (crd->crd.deleted_at)
        return SHELTER_TERMINATING;
    if (!census->knows_guard)
        return SHELTER_UNKNOWN;
    if (guard_covers(&census->guard, crd->crd.name))
        return SHELTER_GUARDED;
    return shelter_from_installers(census, crd);
}

static struct strings installer_names(const struct census *census, const struct crd_entry *crd)
{
    struct strings names = {0};
    FOR_EACH (installer, &crd->installers)
        strings_add_once(census->arena, &names, installer->name);
    if (names.count)
        return names;
    /* An Application's list is the only sign of Argo CD on most CRDs. */
    const char *writer = census->knows_applications ? crd->spec_writer : NULL;
    VEC_ADD(census->arena, &names, text_or(writer, "unknown"));
    return names;
}

static struct operator_verdict verdict_of(const struct census *census,
                                          const struct crd_count *count)
{
    struct operator_verdict verdict =
        judge_operator(census->operators, &count->crd->crd.resource, &count->evidence, NULL);
    if (count->is_listed || verdict.state != OPERATOR_IS_NONE_FOUND)
        return verdict;
    verdict = (struct operator_verdict){.state = OPERATOR_IS_UNKNOWN};
    VEC_ADD(census->arena, &verdict.reasons, "the resources could not be listed");
    return verdict;
}

static struct census_row crd_row(const struct census *census, const struct crd_count *count)
{
    struct census_row row = {
        .name = count->crd->crd.name,
        .resources = count->resources,
        .has_unlisted = !count->is_listed,
        .written_at = count->written_at,
        .verdict = verdict_of(census, count),
        .installers = installer_names(census, count->crd),
        .last_status = &count->evidence,
    };
    row.sheltered[shelter_of(census, count->crd)] = 1;
    return row;
}

static void add_to_group(struct arena *arena, struct census_row *group, struct census_row crd)
{
    group->resources += crd.resources;
    group->has_unlisted = group->has_unlisted || crd.has_unlisted;
    group->written_at = MAX(group->written_at, crd.written_at);
    operator_verdict_add(arena, &group->verdict, &crd.verdict);
    FOR_EACH (installer, &crd.installers)
        strings_add_once(arena, &group->installers, *installer);
    for (size_t i = 0; i < SHELTER_COUNT; i++)
        group->sheltered[i] += crd.sheltered[i];
    if (!group->last_status ||
        crd.last_status->status_written_at > group->last_status->status_written_at)
        group->last_status = crd.last_status;
    VEC_ADD(arena, &group->crds, crd);
}

static int compare_names(const void *first, const void *second)
{
    const struct census_row *a = first;
    const struct census_row *b = second;
    return text_compare(a->name, b->name);
}

struct census_rows census_groups(const struct census *census)
{
    struct arena *arena = census->arena;
    struct map by_name = {0};
    struct map chosen = {0};
    FOR_EACH (count, &census->counts) {
        const char *name = count->crd->crd.resource.group;
        struct census_row *group = MAP_ENSURE(arena, &by_name, name, struct census_row);
        group->name = name;
        add_to_group(arena, group, crd_row(census, count));
        map_add_key(arena, &chosen, count->crd->crd.name);
    }
    FOR_EACH (crd, &census->crd_list->all) {
        struct census_row *group = map_get(&by_name, (*crd)->crd.resource.group);
        if (group && !map_has(&chosen, (*crd)->crd.name))
            operator_verdict_add_crd(census->operators, &group->verdict, *crd);
    }

    struct census_rows groups = {0};
    FOR_EACH (entry, &by_name) {
        struct census_row *group = entry->value;
        VEC_SORT(&group->crds, compare_names);
        VEC_ADD(arena, &groups, *group);
    }
    VEC_SORT(&groups, compare_names);
    return groups;
}

const char *census_protection(struct arena *arena, const struct census_row *row)
{
    static const char *const words[] = {
        [SHELTER_TERMINATING] = "terminating", [SHELTER_UNKNOWN] = "unknown",
        [SHELTER_NONE] = "unprotected",        [SHELTER_KEPT] = "kept",
        [SHELTER_GUARDED] = "guarded",
    };
    struct strings parts = {0};
    const char *word = NULL;
    for (size_t i = 0; i < SHELTER_COUNT; i++) {
        if (!row->sheltered[i])
            continue;
        word = words[i];
        VEC_ADD(arena, &parts, text_format(arena, "%zu %s", row->sheltered[i], word));
    }
    return parts.count == 1 ? word : strings_join(arena, &parts, ", ");
}

void check_status_writers(const struct census *census, const struct census_rows *groups,
                          struct findings *findings)
{
    struct arena *arena = census->arena;
    FOR_EACH (group, groups) {
        const struct finalizer_evidence *last = group->last_status;
        if (group->verdict.state != OPERATOR_IS_NONE_FOUND || !status_is_fresh(last, census->now))
            continue;
        struct finding *finding = finding_add(
            arena, findings, &OPERATOR_UNSEEN,
            (struct object_ref){.kind = "Group", .name = group->name},
            "No operator was found, but %s wrote a status %s ago. It may run outside the cluster.",
            last->status_writer, age_format(arena, census->now, last->status_written_at));
        finding->advice = "Unless you have just removed the operator, find that writer before you "
                          "delete anything.";
    }
}
