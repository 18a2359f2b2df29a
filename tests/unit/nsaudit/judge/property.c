/* Break one reference in a healthy set: exactly that is found, and --fix restores the bytes. */
#include "tests/unit/nsaudit/fixtures.h"

#include "cmd/nsaudit/gather/gather.h"

#include <criterion/criterion.h>

enum {
    SEEDS = 400
};

/* '@' is a whole value that names the namespace, '^' one within text, and '%' the app's number. */
static const char *const documents[] = {
    "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: app%\n  namespace: @\n",
    "apiVersion: v1\nkind: Service\nmetadata:\n  name: web%\n  namespace: @\n"
    "  labels: {app: web%}\nspec:\n  selector: {app: app%}\n",
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: config%\n  namespace: @\ndata:\n"
    "  app.conf: |\n    # naïve, from kube-system\n    api = kubernetes.default.svc\n"
    "    url = http://app-0.web%.^.svc:80\n  user: \"\\tsystem:serviceaccount:^:app%\"\n",
    "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: app%\n  namespace: @\nspec:\n"
    "  template:\n    metadata:\n      labels: {app: app%}\n    spec:\n"
    "      serviceAccountName: app%\n      volumes:\n      - configMap: {name: config%}\n"
    "      - secret: {secretName: tls%}\n      containers:\n"
    "      - args: [--lock-namespace=kube-system, '--peer=app-1.web%.^.svc.cluster.local']\n",
    "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: app%}\n"
    "roleRef: {kind: ClusterRole, name: view}\nsubjects:\n"
    "- {kind: ServiceAccount, name: prometheus, namespace: monitoring}\n"
    "- {kind: ServiceAccount, name: app%, namespace: @}\n",
    "apiVersion: cert-manager.io/v1\nkind: Certificate\nmetadata:\n  name: cert%\n  namespace: @\n"
    "spec:\n  secretName: tls%\n  dnsNames:\n  - web%.^.svc\n  - web%.^.svc.cluster.local\n",
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: "
    "a%.b.c\n"
    "  annotations:\n    cert-manager.io/inject-ca-from: ^/cert%\nspec:\n  conversion:\n"
    "    webhook:\n      clientConfig:\n        service:\n          namespace: @ # of the "
    "operator\n"
    "          name: web%\n",
    "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingWebhookConfiguration\n"
    "metadata: {name: app%}\nwebhooks:\n- clientConfig:\n    service: {name: web%, namespace: @}\n",
    "apiVersion: apiregistration.k8s.io/v1\nkind: APIService\nmetadata: {name: v%.b.c}\nspec:\n"
    "  service: {name: web%, namespace: @}\n",
    "apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\n"
    "metadata: {name: app%, namespace: monitoring}\nspec:\n  selector: {matchLabels: {app: web%}}\n"
    "  namespaceSelector:\n    matchNames: [@]\n",
};

struct manifest {
    uint64_t state;
    struct buf text;
    struct {
        VEC(size_t);
    } places; /* where the install namespace is written */
};

static size_t choose(struct manifest *manifest, size_t count)
{
    manifest->state = manifest->state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(manifest->state >> 33) % count;
}

static void add_document(struct manifest *manifest, size_t number, const char *line_end)
{
    static const char *const quotes[] = {"", "'", "\""};
    buf_format(&manifest->text, "---%s", line_end);
    for (const char *c = documents[number % COUNT_OF(documents)]; *c; c++) {
        if (*c == '@' || *c == '^') {
            const char *quote = *c == '@' ? quotes[choose(manifest, COUNT_OF(quotes))] : "";
            VEC_ADD(manifest->text.arena, &manifest->places, manifest->text.length + strlen(quote));
            buf_format(&manifest->text, "%s" OURS "%s", quote, quote);
        } else if (*c == '%') {
            buf_format(&manifest->text, "%zu", number / COUNT_OF(documents));
        } else if (*c == '\n') {
            buf_add(&manifest->text, line_end);
        } else {
            buf_add_char(&manifest->text, *c);
        }
    }
}

static struct manifest healthy_manifest(struct arena *arena, uint64_t seed)
{
    struct manifest manifest = {.state = seed, .text = buf_new(arena)};
    size_t count = (1 + choose(&manifest, 3)) * COUNT_OF(documents);
    size_t *order = NEW_ARRAY(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        size_t other = choose(&manifest, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    const char *line_end = choose(&manifest, 2) ? "\n" : "\r\n";
    if (choose(&manifest, 2))
        buf_add(&manifest.text, "\xEF\xBB\xBF");
    for (size_t i = 0; i < count; i++)
        add_document(&manifest, order[i], line_end);
    return manifest;
}

static void check_only_finding(struct arena *arena, const char *broken, size_t place, uint64_t seed)
{
    struct location expected = {.file = TEST_FILE, .line = 1, .column = 1};
    for (size_t i = 0; i < place; i++) {
        expected.column++;
        if (broken[i] == '\n') {
            expected.line++;
            expected.column = 1;
        }
    }
    const struct object_index *index = index_from(arena, broken, OURS);
    struct problems problems = problems_find(index);
    struct buf found = buf_new(arena);
    locate_problems(index, &problems);
    FOR_EACH (problem, &problems) {
        if (problem->finding.severity != SEVERITY_NOTE)
            buf_format(&found, "%s %s", severity_name(problem->finding.severity),
                       location_format(arena, problem->finding.location));
    }
    cr_assert(text_equal(buf_text(&found),
                         text_format(arena, "error %s", location_format(arena, expected))),
              "seed %d: line %u is broken, but got: %s", (int)seed, expected.line,
              findings_on(arena, broken));
}

Test(property, one_broken_reference_is_found_and_fixed)
{
    static const char *const wrong[] = {"kube-system", "default", "x", "a-longer-namespace"};
    struct arena *arena = arena_new();
    for (uint64_t seed = 1; seed <= SEEDS; seed++, arena_reset(arena)) {
        struct manifest manifest = healthy_manifest(arena, seed);
        const char *healthy = buf_text(&manifest.text);
        cr_assert_str_eq(findings_on(arena, healthy), "");

        size_t place = manifest.places.items[choose(&manifest, manifest.places.count)];
        const char *broken =
            text_format(arena, "%.*s%s%s", (int)place, healthy,
                        wrong[choose(&manifest, COUNT_OF(wrong))], healthy + place + strlen(OURS));
        check_only_finding(arena, broken, place, seed);
        cr_assert(text_equal(fix_yaml(arena, broken).sources.items[0]->raw, healthy),
                  "seed %d: the bytes are not restored", (int)seed);
    }
    arena_free(arena);
}
