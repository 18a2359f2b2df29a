#include "cmd/nsaudit/model/delivery.h"

#include "cmd/nsaudit/model/model.h"
#include "common/base/buf.h"
#include "tests/unit/nsaudit/fixtures.h"

#include <criterion/criterion.h>

#define FLUX(spec)                                                                                 \
    OBJECT("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "web", "flux", "spec: {" spec "}")
#define RELEASE(spec)                                                                              \
    OBJECT("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", "flux", "spec: {" spec "}")
#define ARGO(kind, spec) OBJECT("argoproj.io/v1alpha1", kind, "web", "argocd", "spec: {" spec "}")
#define SET(generator, path, namespace)                                                            \
    ARGO("ApplicationSet",                                                                         \
         "generators: [{" generator "}], template: {spec: {source: {path: '" path                  \
         "'}, destination: {namespace: '" namespace "'}}}")
#define GIT_CHART "chart: {spec: {chart: ./charts/web, sourceRef: {kind: GitRepository}}}"
#define APPS "git: {directories: [{path: apps/*}, {path: apps/old, exclude: true}]}"

static struct deliveries deliveries_in(struct arena *arena, const char *yaml)
{
    static const char *const directories[] = {".", "apps", "apps/db", "apps/db/x", "apps/old"};
    struct tree tree = {0};
    FOR_EACH_IN (directory, directories)
        map_add_key(arena, &tree.directories, *directory);
    struct documents documents = documents_from(arena, TEST_FILE, yaml);
    struct surroundings around = {
        .arena = arena, .tree = &tree, .beside = &documents, .everywhere = &documents};
    struct deliveries deliveries = {0};
    FOR_EACH (document, &documents)
        deliveries_read(&around, document->object, &deliveries);
    return deliveries;
}

Test(delivery, each_tool_says_which_path_goes_to_which_namespace)
{
    static const struct {
        const char *yaml, *expected;
    } cases[] = {
        {FLUX("path: ./apps/db, targetNamespace: shop"), "apps/db to shop"},
        {FLUX("kubeConfig: {secretRef: {name: edge}}"), ". to any at edge"},
        {FLUX("path: apps, targetNamespace: '${NS}'"), "apps to any"},
        {FLUX("path: ./prod, sourceRef: {kind: ExternalArtifact, name: apps}")
             CUSTOM("ArtifactGenerator", "flux",
                    "artifacts: [{name: apps, copy: [{from: '@git/apps/**', to: '@artifact/'}]}]"),
         "./apps/prod/ to any"},
        {OBJECT("kustomize.config.k8s.io/v1beta1", "Kustomization", "web", UNSET, ""), ""},
        {RELEASE(GIT_CHART), "charts/web to flux as web"},
        {RELEASE(GIT_CHART ", targetNamespace: shop"), "charts/web to shop as shop-web"},
        {RELEASE(GIT_CHART ", valuesFrom: [{kind: Secret, name: a}]"),
         "charts/web to flux as web, in doubt"},
        {RELEASE("chart: {spec: {chart: apps, sourceRef: {kind: HelmRepository}}}"),
         "remote to flux as web"},
        {RELEASE("chartRef: {kind: OCIRepository, name: apps}"), "remote to flux as web"},
        {ARGO("Application", "source: {path: apps, helm: {releaseName: r}}, "
                             "destination: {namespace: shop, name: edge}"),
         "apps to shop as r at edge"},
        {ARGO("Application", "source: {path: apps, kustomize: {namespace: a}}, "
                             "destination: {namespace: b, server: https://kubernetes.default.svc}"),
         "apps to a as web"},
        {ARGO("Application", "sources: [{chart: db}, {ref: values}, {path: apps}]"),
         "remote to any as web; apps to any as web"},
        {SET(APPS, "{{path}}", "{{path.basename}}"), "apps/db to db"},
        {SET(APPS, "{{ .path.path }}", "{{ index .path.segments 0 }}"), "apps/db to apps"},
        {SET("matrix: {generators: [{" APPS "}, {list: {elements: [{env: a}, {env: b}]}}]}",
             "{{path}}", "{{env}}"),
         "apps/db to a; apps/db to b"},
        {SET("clusters: {}", "apps", "{{name}}"), "apps to any"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        struct deliveries deliveries = deliveries_in(arena, row->yaml);
        struct buf found = buf_new(arena);
        FOR_EACH (delivery, &deliveries) {
            buf_separate(&found, "; ");
            buf_format(&found, "%s to %s", text_or(delivery->path, "remote"),
                       text_or(delivery->namespace, "any"));
            if (delivery->helm.release)
                buf_format(&found, " as %s", delivery->helm.release);
            if (!text_is_empty(delivery->cluster))
                buf_format(&found, " at %s", delivery->cluster);
            if (delivery->doubt)
                buf_add(&found, ", in doubt");
        }
        cr_expect_str_eq(buf_text(&found), row->expected, "%sgave %s", row->yaml, buf_text(&found));
    }
    arena_free(arena);
}

Test(delivery, flux_fills_in_only_the_variables_that_are_known)
{
    static const struct {
        const char *from, *text, *expected;
    } cases[] = {
        {"ConfigMap", "${A}.${B} $A ${C} ${A", "inline.b $A ${C} ${A"},
        {"ConfigMap", "${A:=x} ${C:-y} $${A} ${A/i/j}", "inline y $${A} ${A/i/j}"},
        {"Secret", "${A:=x} ${B:=y}", "inline ${B:=y}"},
        {"ConfigMap", "${B}\n---\nkustomize.toolkit.fluxcd.io/substitute: disabled ${B}",
         "b\n---\nkustomize.toolkit.fluxcd.io/substitute: disabled ${B}"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const char *yaml = replace_all(
            arena,
            FLUX("postBuild: {substitute: {A: inline}, substituteFrom: [{kind: K, name: config}]}")
                CORE("K", "config", "flux", "data: {A: a, B: b}"),
            "kind: K,", text_format(arena, "kind: %s,", row->from));
        struct deliveries deliveries = deliveries_in(arena, yaml);
        cr_expect_str_eq(variables_fill(arena, &deliveries.items[0].variables, row->text),
                         row->expected);
    }
    arena_free(arena);
}

Test(delivery, a_path_names_its_environment)
{
    static const char *const cases[][2] = {
        {"clusters/production/apps", "prod"},
        {"apps/web/overlays/blue", "blue"},
        {"envs/eu.yaml", "eu"},
        {"argocd/web-stg.yaml", "staging"},
        {"apps/device-plugin", ""},
        {".", ""},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases)
        cr_expect_str_eq(environment_of(arena, (*row)[0]), (*row)[1], "%s", (*row)[0]);
    arena_free(arena);
}
