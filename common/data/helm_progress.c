#include "common/data/helm_progress.h"

#include "common/base/text.h"

#include <string.h>

/* How the lines of Helm's registry client and dependency manager start. */
static const char *const PROGRESS[] = {
    "Pulled: ",
    "Digest: sha",
    "Getting updates for unmanaged Helm repositories",
    "Hang tight while we grab the latest",
    "...Successfully got an update from ",
    "...Unable to get an update from ",
    "Update Complete. ",
    "Saving ",
    "Downloading ",
    "Already downloaded ",
    "Archiving ",
    "Dependency ",
    "Repository from local path: ",
    "Deleting outdated charts",
};

static bool is_progress(const char *line)
{
    FOR_EACH_IN (start, PROGRESS)
        if (text_starts_with(line, *start))
            return true;
    return false;
}

/* The cause of a failed update follows its line, after a tab. */
static bool may_continue_progress(const char *line)
{
    return *line == '\t' || *line == '\r' || *line == '\n';
}

size_t helm_progress_start(const char *text, size_t start, size_t end)
{
    for (size_t line = end; line > start;) {
        line--;
        while (line > start && text[line - 1] != '\n')
            line--;
        if (is_progress(text + line))
            end = line;
        else if (!may_continue_progress(text + line))
            break;
    }
    return end;
}

const struct source *helm_progress_remove(struct arena *arena, const struct source *source,
                                          struct error *err)
{
    struct {
        VEC(struct source_edit);
    } edits = {0};
    const char *text = source->text;
    for (size_t start = 0, end; start < source->length; start = end) {
        const char *separator = strstr(text + start, "\n---");
        end = separator ? (size_t)(separator - text) + 1 : source->length;
        for (size_t line = helm_progress_start(text, start, end); line < end;) {
            size_t length = strcspn(text + line, "\n");
            VEC_ADD(arena, &edits,
                    (struct source_edit){.start = line, .length = length, .text = ""});
            line += length + 1;
        }
    }
    if (!edits.count)
        return source;
    return source_edited(arena, source, edits.items, edits.count, err);
}
