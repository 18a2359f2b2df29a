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

/* 'helm show crds' puts no "---" between its progress and the first manifest. */
static size_t leading_length(const char *text)
{
    const char *line = text;
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        bool continues = line > text && may_continue_progress(line);
        if (!is_progress(line) && !continues)
            break;
    }
    return (size_t)(line - text);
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

struct edits {
    VEC(struct source_edit);
};

static void empty_lines(struct arena *arena, const char *text, size_t start, size_t end,
                        struct edits *edits)
{
    while (start < end) {
        size_t length = strcspn(text + start, "\n");
        VEC_ADD(arena, edits, (struct source_edit){.start = start, .length = length, .text = ""});
        start += length + 1;
    }
}

const struct source *helm_progress_remove(struct arena *arena, const struct source *source,
                                          struct error *err)
{
    struct edits edits = {0};
    const char *text = source->text;
    size_t first = leading_length(text);
    empty_lines(arena, text, 0, first, &edits);
    for (size_t start = first, end; start < source->length; start = end) {
        const char *separator = strstr(text + start, "\n---");
        end = separator ? (size_t)(separator - text) + 1 : source->length;
        empty_lines(arena, text, helm_progress_start(text, start, end), end, &edits);
    }
    if (!edits.count)
        return source;
    return source_edited(arena, source, edits.items, edits.count, err);
}
