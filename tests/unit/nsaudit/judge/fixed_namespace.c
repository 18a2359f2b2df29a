#include "cmd/nsaudit/judge/fixed_namespace.h"

#include "common/base/buf.h"
#include "common/base/file.h"

#include <criterion/criterion.h>

#define HOME "const Home = \"kube-system\"\n"

/* Each file of `program` starts with a line "== PATH". */
static struct findings findings_of(struct arena *arena, const char *program, const char *own_name,
                                   const char *namespace)
{
    struct code_files files = {0};
    for (const char *rest = program + 3; rest; rest = text_after(rest, "\n== ")) {
        struct code_file file = {
            .path = text_before(arena, rest, "\n"),
            .text = text_before(arena, text_after(rest, "\n"), "\n== "),
        };
        file.directory = text_format(arena, "/%s", path_directory(arena, file.path));
        file.language = language_of(file.path);
        if (file.language)
            VEC_ADD(arena, &files, file);
    }
    struct map names = {0};
    map_add_key(arena, &names, own_name);
    struct findings findings = {0};
    check_fixed_namespaces(arena, &files, &names, namespace, &findings);
    return findings;
}

/* "a.go:1 (a.go:2, beside key)" */
static const char *summary_of(struct arena *arena, const char *program)
{
    struct findings findings = findings_of(arena, program, "ours", NULL);
    struct buf summary = buf_new(arena);
    FOR_EACH (finding, &findings) {
        buf_separate(&summary, " ");
        buf_format(&summary, "%s:%u (%s)", finding->location.file, finding->location.line,
                   strings_join(arena, &finding->details, "; "));
    }
    return buf_text(&summary);
}

Test(fixed_namespace, a_namespace_is_followed_to_its_uses)
{
    static const struct {
        const char *program, *expected;
    } cases[] = {
        {"== a.go\nc.Secrets(\"edge\").Get(ctx, \"key\")", "a.go:1 (a.go:1, beside key)"},
        {"== a.go\nc.Secrets(metav1.NamespaceSystem).\n  Get(ctx, \"key\")",
         "a.go:1 (a.go:1, beside key)"},
        {"== a.go\nconst (\r\n\tHome string = `edge`\r\n)\r\nc.Pods(Home)", "a.go:2 (a.go:4)"},
        {"== a.go\nconst Name = \"edge\"\nconst Home = Name\nc.Pods(Home)", "a.go:2 (a.go:3)"},
        {"== a.go\nfunc f() {\n\tns := \"edge\"\n\tc.Pods(ns)\n}\nfunc g(ns string) "
         "{\n\tc.Pods(ns)",
         "a.go:2 (a.go:3)"},
        {"== a.go\n" HOME
         "m := ObjectMeta{\n  Name: \"key\",\n  Token: \"hush\",\n  Namespace: Home,\n}",
         "a.go:1 (a.go:5, beside key)"},
        {"== a.go\n" HOME "cm.Namespace = Home\nif cm.Namespace != Home {}",
         "a.go:1 (a.go:2; a.go:3)"},
        {"== a.go\nurl := \"https://hook.edge.svc:443\"", "a.go:1 (a.go:1, beside hook)"},
        {"== x/util/a.go\n" HOME "const Key = \"key\"\n== y/util/a.go\n" HOME
         "== b.go\nimport (\n  u \"m/x/util\"\n)\nget(c, u.Home, u.Key)",
         "x/util/a.go:1 (b.go:4, beside key)"},
        {"== settings.py\nNS: str = 'edge'\n== a.py\napi.read_namespaced_secret('key', "
         "settings.NS)",
         "settings.py:1 (a.py:1, beside key)"},
        {"== a.py\napi.read_namespaced_secret(\n  name='key',\n  namespace='edge')",
         "a.py:3 (a.py:3, beside key)"},
        {"== Names.java\nclass Names {\n  static final String NS = \"edge\";\n}\n"
         "== A.java\nc.secrets().inNamespace(Names.NS)\n  .withName(\"key\");",
         "Names.java:2 (A.java:1, beside key)"},
        {"== a.rs\nconst NS: &'static str = \"edge\";\nlet q = '\"';\nApi::namespaced(c, NS);",
         "a.rs:1 (a.rs:3)"},
        {"== a.rs\nObjectMeta {\n  name: Some(\"key\".into()),\n  namespace: "
         "Some(\"edge\".into()),\n}",
         "a.rs:3 (a.rs:3, beside key)"},
        {"== a.py\napi.get_namespaced_custom_object('a.io', 'v1', 'edge', plural, name)",
         "a.py:1 (a.py:1, beside a.io, v1)"},
        {"== A.java\nb.withNewMetadata().withNamespace(\"edge\");", "A.java:1 (A.java:1)"},
        {"== a.rs\nObjectMeta { namespace: Some(String::from(\"edge\")) }", "a.rs:1 (a.rs:1)"},
        {"== a.js\nconst home = 'edge';\napi.readNamespacedSecret({name: 'key', namespace: home});",
         "a.js:1 (a.js:2, beside key)"},
        /* Line ends */
        {"== a.py\n# Home\rNS = 'edge'\r\rapi.list_namespaced_pod(NS)\r", "a.py:2 (a.py:4)"},
        {"== a.py\ns = 'a\\\r\nb'; NS = 'edge'\r\napi.list_namespaced_pod('edge')",
         "a.py:3 (a.py:3)"},
        /* Members */
        {"== a.py\nclass A:\n  def run(self):\n    api.list_namespaced_pod(self.namespace)\n"
         "  def __init__(self):\n    self.namespace = 'kube-system'\n"
         "class B:\n  def __init__(self, namespace):\n    self.namespace = namespace",
         "a.py:5 (a.py:3)"},
        {"== a.py\nclass A:\n  ns = 'edge'\n  def run(self):\n    api.list_namespaced_pod(self.ns)",
         "a.py:2 (a.py:4)"},
        {"== a.py\nNS = 'edge'\nclass A:\n  def __init__(\n    self,\n  ):\n    self.ns: str = NS\n"
         "    api.list_namespaced_pod(self.ns)",
         "a.py:6 (a.py:7)"},
        {"== a.ts\nexport class A {\n  private ns: string = 'edge';\n  run() {\n"
         "    api.listNamespacedPod({namespace: this.ns});\n  }\n}",
         "a.ts:2 (a.ts:4)"},
        {"== A.java\nclass A\n{\n  A() {\n    this.ns = \"edge\";\n  }\n  void run() {\n"
         "    c.inNamespace(ns);\n    c.inNamespace(this.ns);\n  }\n}",
         "A.java:4 (A.java:7; A.java:8)"},
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (row, cases) {
        const char *found = summary_of(arena, row->program);
        cr_expect_str_eq(found, row->expected, "%s\ngave %s", row->program, found);
    }
    arena_free(arena);
}

Test(fixed_namespace, what_does_no_harm_is_quiet)
{
    static const char *const programs[] = {
        "== a_test.go\nc.Pods(\"edge\")",
        "== test_a.py\napi.list_namespaced_pod('edge')",
        "== a.rs\n#[cfg(test)]\r\nmod tests {\n  Api::namespaced(c, \"edge\");",
        "== a.go\n// c.Pods(\"edge\")\n/* c.Pods(\"edge\")\n*/ s := `\nc.Pods(\"edge\")`",
        "== a.py\n# api.list_namespaced_pod('edge')\n'''\napi.list_namespaced_pod('edge')\n'''",
        /* Kubernetes' own objects */
        "== a.go\nc.ConfigMaps(\"kube-system\").Get(ctx, \"extension-apiserver-authentication\")",
        "== a.go\n" HOME "get(c, Home, constants.KubeadmConfigConfigMap)",
        "== a.go\nc.Services(\"default\").Get(ctx, \"kubernetes\")",
        "== a.go\nc.Namespaces().Get(ctx, \"kube-system\", options)",
        "== a.go\nurl := \"https://kubernetes.default.svc\"",
        /* Defaults */
        "== a.go\nvar ns = \"edge\"\nflag.StringVar(&ns, \"namespace\", ns, \"\")\nc.Pods(ns)",
        "== a.go\nvar ns = \"edge\"\nfunc Set(to string) {\n\tns = to\n}\nc.Pods(ns)",
        "== a.go\nfunc f() {\n\tns := os.Getenv(\"NS\")\n\tif ns == \"\" {\n\t\tns = "
        "\"edge\"\n\t}\n"
        "\tc.Pods(ns)",
        "== a.go\nns := flag.String(\"namespace\", \"kube-system\", \"\")",
        "== a.go\no := Options{Namespace: \"kube-system\"}\nfs.StringVar(&o.Namespace, \"ns\")",
        "== a.go\nif o.Namespace == \"\" {\n\to.Namespace = \"kube-system\"\n}",
        "== a.py\nNS = os.environ.get('NS', 'kube-system')\napi.list_namespaced_pod(NS)",
        "== a.py\ndef run(namespace='kube-system'):\n  api.list_namespaced_pod(namespace)",
        "== a.js\nconst ns = process.env.NS || 'kube-system';\napi.listNamespacedPod(ns);",
        "== a.rs\nlet ns = env::var(\"NS\").unwrap_or(\"kube-system\".into());",
        "== a.py\nclass A:\n  def __init__(self, ns):\n    self.ns = 'edge'\n    if ns:\n"
        "      self.ns = ns\n    api.list_namespaced_pod(self.ns)",
        "== a.py\nclass A:\n  ns = 'edge'\n  def run(self):\n    api.list_namespaced_pod(self.ns)\n"
        "== b.py\na.ns = arguments.ns",
        "== a.py\n@dataclass\nclass A:\n  ns: str = 'edge'\n  def run(self):\n"
        "    api.list_namespaced_pod(self.ns)",
        "== A.java\nclass A {\n  String ns = \"edge\";\n  void set(String to) {\n    this.ns = "
        "to;\n"
        "    c.inNamespace(ns);\n  }\n}",
        /* Another thing of the same name */
        "== a.py\nclass A:\n  def run(self):\n    ns = 'edge'\n    "
        "api.list_namespaced_pod(self.ns)",
        "== a.py\nclass A:\n  def run(self, ns, pod):\n    self.ns = 'edge'\n"
        "    api.list_namespaced_pod(ns)\n    api.list_namespaced_pod(pod.ns)",
        /* Not used as a namespace */
        "== a.py\napi.patch_namespaced_custom_object(GROUP, 'v1', ns, 'pools', name, body)",
        "== A.java\napi.listNamespacedCustomObject(\"edge\", \"v1\", ns, \"pools\");",
        "== a.py\napi.create_namespaced_service_account_token('edge', ns, body)",
        "== a.go\n" HOME "if pod.Namespace == Home {}\nklog.Infof(\"in %s\", Home)",
        "== a.go\nskipped := sets.New(\"kube-system\")\nlist := []string{\"kube-system\"}",
        "== a.go\no := prometheus.CounterOpts{Namespace: \"edge-system\"}",
        "== a.go\nconst namespace = \"edge\"\nfunc f(namespace string) {\n\tc.Pods(namespace)\n}",
        "== a.go\n" HOME "c.Pods(config.Home)",
    };
    struct arena *arena = arena_new();
    FOR_EACH_IN (program, programs) {
        const char *found = summary_of(arena, *program);
        cr_expect_str_empty(found, "%s\ngave %s", *program, found);
    }
    arena_free(arena);
}

Test(fixed_namespace, the_installs_own_objects_rank_first_and_then_many_uses)
{
    const char *program = "== once.go\nc.Pods(\"a\")\n== twice.go\nc.Pods(\"b\")\nc.Jobs(\"b\")\n"
                          "== own.go\nc.Secrets(\"c\").Get(ctx, \"ours\")";
    struct arena *arena = arena_new();
    struct findings findings = findings_of(arena, program, "ours", "a");
    cr_assert_eq(findings.count, 3);
    cr_expect_str_eq(findings.items[0].location.file, "own.go");
    cr_expect(text_contains(findings.items[0].message, "the install's own ours"));
    cr_expect_str_eq(findings.items[1].location.file, "twice.go");
    cr_expect_eq(findings.items[1].severity, SEVERITY_WARNING);
    cr_expect_eq(findings.items[2].severity, SEVERITY_NOTE, "it is the install namespace");
    arena_free(arena);
}
