#include "common/data/manifest.h"
#include "common/base/limits.h"
#include "tests/unit/common/sandbox.h"

#define YAML(kind) "apiVersion: v1\nkind: " kind "\n"
#define JSON(kind) "{\"apiVersion\": \"v1\", \"kind\": \"" kind "\"}"

TestSuite(manifest, .init = sandbox_enter, .fini = sandbox_leave);

/* "KIND@LINE" for each object, or the error. */
static const char *outline(const char *path, bool recursive)
{
    struct strings paths = strings_split(scratch(), path, ',');
    struct strings objects = {0};
    struct documents documents = {0};
    struct error err;
    if (!manifests_read(scratch(), &paths, &(struct manifest_options){.recursive = recursive},
                        &documents, &err))
        return text_copy(scratch(), err.message);
    FOR_EACH (document, &documents)
        VEC_ADD(scratch(), &objects,
                text_format(scratch(), "%s@%u", value_text(document->object, "kind"),
                            document_location(document, NULL).line));
    return joined(objects);
}

Test(manifest, cuts_text_into_objects_as_kubectl_does)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"---\n# c\n---\nnull\n---\n" YAML("A") "---\n", "A@6"},
        {YAML("A") "---#c\n" YAML("B") "--- \r\n\xEF\xBB\xBF" YAML("C"), "A@1|B@4|C@7"},
        {"\xEF\xBB\xBF# caf\xe9\n" YAML("A") "...\n", "A@2"},
        {JSON("A") JSON("B") "\n" JSON("C") "\n", "A@1|B@1|C@2"},
        {JSON("A") "\n---\n" YAML("B") "---\n" JSON("C"), "A@1|B@3|C@6"},
        {"{apiVersion: v1, kind: A}", "A@1"},
        {YAML("List") "items:\n- " JSON("A") "\n- " JSON("B"), "A@4|B@5"},
        {YAML("PodList") "items: [{}]", "Pod@3"},
        {YAML("PodList") "items: null", ""},
        {YAML("AccessList"), "AccessList@1"},
        {"Pulled: example.com/a:1\r\nDigest: sha256:01\r\n---\r\n" YAML("A"), "A@4"},
        {YAML("A") "...Unable to get an update from x:\n\tcause\nSaving 1 charts\n---\n" YAML("B"),
         "A@1|B@7"},
    };
    FOR_EACH_IN (row, cases) {
        save("f", (*row)[0]);
        expect_text((*row)[0], outline("f", false), (*row)[1]);
    }
}

Test(manifest, a_refusal_gives_file_line_and_cause)
{
    static const char *const cases[][2] = {
        {YAML("A") "---\na: 1", "f:4:1: this document has no 'kind'"},
        {"kind: A", "f:1:1: this object has no 'apiVersion'"},
        {"[" JSON("A") "]", "f:1:1: this is a bare list"},
        {"Not Found", "f:1:1: this is plain text"},
        {"404: Not Found", "f:1:1: this document has no 'kind'"},
        {"%YAML 1.1\n---\n" YAML("A"), "f:2:1: invalid YAML"},
        {"\x1f\x8b", "f:1: this is compressed with gzip"},
        {"<html>", "f:1: this is an HTML"},
        {YAML("Status") "code: 404", "f:1:1: this is a saved error"},
        {YAML("List") "items: [{kind: List}]", "f:3:9: a list cannot hold another list"},
        {"---\r# Source: a\rapiVersion: v1\rkind: A\r",
         "f:1: kubectl allows only a comment after '---'"},
        {YAML("A") "--- {a: 1}", "f:3: kubectl allows only a comment after '---'"},
        {YAML("A") "...\n" YAML("B"), "f:4: kubectl would silently drop"},
        {"apiVersion: v1\rkind: A\r---\rkind: B\r", "f:3: kubectl would silently drop"},
        {"{\n\"kind\": \"A\",\n\"a\": [1", "the JSON ends too early"},
        {JSON("A") JSON("B") "\n{a}", "f:2:2: invalid JSON"},
        {YAML("A") "---\n" YAML("B") "{{ include \"x\" . }}\na: 1", "unrendered Helm template"},
    };
    FOR_EACH_IN (row, cases) {
        save("f", (*row)[0]);
        expect_part((*row)[0], outline("f", false), (*row)[1]);
    }
}

Test(manifest, a_broken_manifest_is_told_from_other_files)
{
    static const struct {
        const char *text;
        bool is_manifest;
    } cases[] = {
        {"on: push"},
        {"kind: pipeline\nsteps: []"},
        {"[1, 2]"},
        {"replicas: {{ count }}: x"},
        {"apiVersion: v1\nmetadata: {name: a}", true},
        {"kind: A\nmetadata: {name: a}", true},
        {"apiVersion: v1\nkind: [", true},
        {"[" JSON("A") "]", true},
        {"a: 1\n---\n" YAML("A"), true},
    };
    FOR_EACH_IN (row, cases) {
        struct source source = {.name = "f", .text = row->text, .length = strlen(row->text)};
        cr_expect_eq(resembles_manifest(&source), row->is_manifest, "%s", row->text);
    }
}

Test(manifest, the_limit_on_values_holds_for_the_whole_file)
{
    const char *document = text_format(scratch(), YAML("A") "a: [%s]\n---\n", repeated("1,", 1000));
    save("f", repeated(document, MAX_VALUES / 1000));
    expect_part("many documents", outline("f", false), "f: more than the limit");
}

Test(manifest, a_line_counts_as_a_value_only_if_it_can_end_one)
{
    static const struct {
        const char *line;
        size_t values;
    } cases[] = {{"- a\n", 1}, {"a:\n", 2}, {"1,\r\n", 1}, {"[\n", 1}, {"{\n\r\n\n", 1}};
    FOR_EACH_IN (row, cases) {
        const char *text = repeated(row->line, MAX_VALUES / row->values + 1);
        struct cursor cursor = cursor_over("f", text, strlen(text));
        struct error err;
        cr_expect_not(check_value_count(&cursor, &err), "%s", row->line);
        cursor.end -= strlen(row->line);
        cr_expect(check_value_count(&cursor, &err), "%s", row->line);
    }
}

Test(manifest, a_path_is_a_file_a_directory_or_a_glob)
{
    save("d/b.yml", YAML("B"));
    save("d/.a.json", JSON("A"));
    save("d/c.YAML", YAML("C"));
    save("d/sub/e.yaml", YAML("E"));
    cr_assert(symlink("..", "d/sub/loop") == 0);
    expect_text("directory", outline("d", false), "A@1|B@1");
    expect_text("recursive", outline("d", true), "A@1|B@1|E@1");
    expect_text("named and glob", outline("d/c.YAML,d/*/*.yaml", false), "C@1|E@1");
    cr_assert(symlink("d/b.yml", "link") == 0);
    expect_text("one file under three names", outline("d/b.yml,link,d", false), "B@1|A@1");
    expect_text("absent", outline("x*", false), "cannot read x*: No such file or directory");
    expect_text("URL", outline("https://u:secret@a.test/f?secret", false),
                "https://a.test/f is a URL; download it first");
}

Test(manifest, yaml_that_kubectl_cannot_parse_is_refused)
{
    static const char *const cases[][2] = {
        {"[[], http://b/c?d]", "f:3:9: kubectl cannot parse a '?'"},
        {"{b?: c}", "f:3:5: kubectl cannot parse a '?'"},
        {"\"é\\\"\\/\"", "f:3:4: kubectl cannot parse the escape"},
        {"!!int b", "not of the type that its !! tag names"},
        {"['b?', \"\\\\/\", !!float 1]\nc: d?\\/", "A@1"},
    };
    FOR_EACH_IN (row, cases) {
        save("f", text_format(scratch(), "kind: A\napiVersion: v1\na: %s\n", (*row)[0]));
        expect_part((*row)[0], outline("f", false), (*row)[1]);
    }
}
