/* Reads the selectors of Prometheus queries, also where JSON has escaped their quotes. */
#include "cmd/nsaudit/model/text_scan.h"

#include <string.h>

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyz_"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"
#define QUOTES "\\\"'`"

/* A job is named after its Service, unless its monitor says otherwise. */
static const struct {
    const char *label, *kind;
} naming_labels[] = {
    {"service", "Service"},         {"job", "Service"},         {"deployment", "Deployment"},
    {"statefulset", "StatefulSet"}, {"daemonset", "DaemonSet"},
};

/* The plain name that the matcher at `at` asks its label to be; empty if it asks anything else. */
static struct range matched_name(const char *text, size_t at)
{
    at += strspn(text + at, " ");
    if (text[at] != '=')
        return (struct range){0};
    at += strspn(text + at, "=~ ");
    size_t quote = strspn(text + at, QUOTES);
    struct range name = {at + quote, strspn(text + at + quote, NAME_CHARACTERS)};
    bool is_closed = quote && strncmp(text + at, text + name.start + name.length, quote) == 0;
    return is_closed ? name : (struct range){0};
}

static void read_matcher(struct arena *arena, const char *text, size_t at, struct mention *mention)
{
    at += strspn(text + at, " \r\n");
    size_t length = strspn(text + at, KEY_CHARACTERS);
    struct range name = matched_name(text, at + length);
    if (!name.length)
        return;
    const char *label = text_copy_bytes(arena, text + at, length);
    if (TEXT_IS(label, "namespace", "kubernetes_namespace")) {
        mention->namespace = name;
        mention->phrase = name;
    }
    FOR_EACH_IN (row, naming_labels) {
        /* Beside a label for a workload, the job is the exporter that reports on it. */
        if (text_equal(row->label, label) && !(mention->kind && text_equal(label, "job"))) {
            mention->kind = row->kind;
            mention->name = name;
        }
    }
}

/* These report on other objects, so the namespace of their metrics is not their own. */
static bool is_exporter(const char *name, size_t length)
{
    static const char *const endings[] = {"kube-state-metrics", "kubelet", "cadvisor"};
    FOR_EACH_IN (ending, endings)
        if (length >= strlen(*ending) && text_starts_with(name + length - strlen(*ending), *ending))
            return true;
    return false;
}

void find_queries(struct arena *arena, const char *text, struct mentions *mentions)
{
    struct mention mention = {0};
    for (size_t at = strcspn(text, "{"); text[at]; at += 1 + strcspn(text + at + 1, "{,}")) {
        if (text[at] == '{')
            mention = (struct mention){.type = MENTION_QUERY};
        if (text[at] != '}') {
            read_matcher(arena, text, at + 1, &mention);
            continue;
        }
        bool is_whole = mention.type == MENTION_QUERY && mention.kind && mention.namespace.length;
        if (is_whole && !is_exporter(text + mention.name.start, mention.name.length))
            VEC_ADD(arena, mentions, mention);
        mention = (struct mention){0};
    }
}
