#include "cmd/crdorphans/report/backup.h"

#include "cmd/crdorphans/judge/backup.h"
#include "cmd/crdorphans/judge/losses.h"
#include "cmd/crdorphans/model/codes.h"
#include "common/base/escape.h"
#include "common/cli/plan.h"

static size_t count_resources(const struct backup *backup, const struct owner_graph *graph)
{
    size_t count = 0;
    FOR_EACH (name, &backup->crds) {
        const struct kind *kind = map_get(&graph->kinds_by_crd, *name);
        if (kind)
            count += kind->objects.count;
    }
    return count;
}

static size_t count_claims(const struct backup *backup)
{
    size_t count = 0;
    FOR_EACH (entry, &backup->related)
        if (object_id_is(&((const struct saved_object *)entry->value)->id, &VOLUME_CLAIMS))
            count++;
    return count;
}

void print_backed_up(struct run *run, const struct backup *backup, const struct owner_graph *graph,
                     const char *path)
{
    struct arena *arena = run->arena;
    struct report *report = &run->report;
    size_t resources = count_resources(backup, graph);
    size_t claims = count_claims(backup);
    value_put_text(arena, report->fields, "backup", path);
    struct value *saved = value_put(arena, report->fields, "saved", VALUE_OBJECT);
    value_put_int(arena, saved, "crds", (int64_t)backup->crds.count);
    value_put_int(arena, saved, "resources", (int64_t)resources);
    value_put_int(arena, saved, "claims", (int64_t)claims);

    struct strings unretained = unretained_volumes(backup);
    if (unretained.count)
        plan_next(run,
                  text_format(arena, "Keep the data of %s from going with a claim.",
                              text_count(arena, unretained.count, "volume")),
                  retain_volumes(arena, &unretained));
    if (findings_find(&report->findings, NOT_LISTED.code) ||
        findings_find(&report->findings, API_UNAVAILABLE.code))
        report_conclude(
            report, YELLOW,
            "Some types could not be listed, so the backup may lack some owner references, claims "
            "and names of Secrets.");
    report_conclude(report, GREEN,
                    text_format(arena,
                                "Backed up %s, %s and %s to %s. The file holds no Secret's data, "
                                "and no volume's contents.",
                                text_count(arena, backup->crds.count, "CRD"),
                                text_count(arena, resources, "resource"),
                                text_count(arena, claims, "claim"), path));
    report_suggest(report, "To bring back what is lost",
                   shell_command(arena, "kubectl crdorphans restore %s", path));
}
