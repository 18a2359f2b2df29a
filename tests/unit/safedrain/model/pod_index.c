#include "cmd/safedrain/model/pod_index.h"

#include "tests/unit/safedrain/fixtures.h"

#define AVOIDS(term)                                                                               \
    "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" term "}]}}"
#define WEB "labelSelector: {matchLabels: {app: web}}"
#define ELSEWHERE(name, labels, spec)                                                              \
    "- {metadata: {name: " name ", namespace: other, labels: {" labels                             \
    "}}, spec: {nodeName: b, " spec "}}\n"

static struct cluster_nodes cluster_with(const char *pods)
{
    struct cluster_nodes cluster = cluster_nodes_new(scratch());
    FOR_EACH_ITEM (pod, parse(pods))
        cluster_nodes_add_pod(&cluster, pod);
    return cluster;
}

static const char *names_of(const struct pod_infos *pods)
{
    struct strings names = {0};
    FOR_EACH (pod, pods)
        VEC_ADD(scratch(), &names, (*pod)->name);
    strings_sort(&names);
    return joined(names);
}

Test(pod_index, finds_each_pod_that_a_selector_may_match_once)
{
    static const struct {
        const char *selector, *namespaces, *found;
    } cases[] = {
        {"app=web", "ns", "p"},
        {"app=web", NULL, "p|r"},
        {"app in (web,db,web)", "ns", "p|q"},
        {"tier=all,app=db", "ns", "q"},
        {"app!=web", "ns", "p|q"},
        {"", "ns,other", "p|q|r"},
        {"app=none", NULL, ""},
    };
    struct cluster_nodes cluster = cluster_with(
        POD("p", "a", "labels: {app: web, tier: all}", "")
            POD("q", "a", "labels: {app: db, tier: all}", "") ELSEWHERE("r", "app: web", ""));
    FOR_EACH_IN (row, cases) {
        struct selector selector;
        struct error err;
        cr_assert(selector_parse(scratch(), row->selector, &selector, &err));
        struct strings namespaces = strings_split(scratch(), text_or(row->namespaces, ""), ',');
        struct pod_infos found = {0};
        pod_index_find_selected(scratch(), cluster.pods, &selector,
                                row->namespaces ? &namespaces : NULL, &found);
        expect_text(row->selector, names_of(&found), row->found);
    }
}

Test(pod_index, finds_each_pod_whose_anti_affinity_may_select_a_pod)
{
    /* clang-format off */
    static const struct {
        const char *other, *found;
    } cases[] = {
        {POD("x", "b", "", AVOIDS(WEB)), "x"},
        {POD("x", "b", "", AVOIDS("labelSelector: {matchLabels: {app: db}}")), ""},
        {POD("x", "b", "", AVOIDS("labelSelector: {}")), "x"},
        {POD("x", "b", "", AVOIDS("labelSelector: {matchExpressions: [{key: app, operator: Exists}]}")), "x"},
        {POD("x", "b", "", AVOIDS("labelSelector: {matchExpressions: [{key: app, operator: In, values: [db, web]}]}")), "x"},
        {ELSEWHERE("x", "", AVOIDS(WEB)), ""},
        {ELSEWHERE("x", "", AVOIDS(WEB ", namespaces: [ns]")), "x"},
        {ELSEWHERE("x", "", AVOIDS(WEB ", namespaceSelector: {}")), "x"},
    };
    /* clang-format on */
    struct pod_info web = pod_info_from(scratch(), parse(MEMBER("web", "p", "a"))->first);
    FOR_EACH_IN (row, cases) {
        struct pod_infos found = {0};
        pod_index_find_repelling(scratch(), cluster_with(row->other).pods, &web, &found);
        expect_text(row->other, names_of(&found), row->found);
    }
}
