#include "tests/unit/crdwait/fixture.h"

static bool fits(const struct query *query, const struct document *document)
{
    struct selector selector;
    struct error err;
    struct labels labels = labels_from(scratch(), value_at(document->object, "metadata.labels"));
    cr_assert(selector_parse(scratch(), text_or(query->labels, ""), &selector, &err));
    return document_is(document, query->resource) && selector_matches(&selector, &labels) &&
           (!query->name ||
            text_equal(query->name, value_text(document->object, "metadata.name"))) &&
           (!query->namespace ||
            text_equal(query->namespace, value_text(document->object, "metadata.namespace")));
}

static void answer(struct facts *facts, const struct documents *live)
{
    FOR_EACH (entry, &facts->collections) {
        struct collection *collection = entry->value;
        collection->state = COLLECTION_KNOWN;
        FOR_EACH (document, live) {
            struct object_ref ref = object_ref_of(scratch(), NULL, document->object);
            if (fits(&collection->query, document))
                map_set(scratch(), &collection->objects,
                        object_key(scratch(), ref.namespace, ref.name),
                        collection_convert(scratch(), document->object, collection));
        }
    }
}

static const struct discovery *discover(const struct documents *live)
{
    struct discovery *discovery = NEW(scratch(), struct discovery);
    FOR_EACH (document, live) {
        struct crd crd = crd_from(scratch(), document->object);
        FOR_EACH (version, &crd.served_versions) {
            struct resource *resource = NEW(scratch(), struct resource);
            *resource = crd_resource(&crd, *version);
            VEC_ADD(scratch(), &resource->verbs, "create");
            VEC_ADD(scratch(), &discovery->resources, resource);
            map_set(scratch(), &discovery->by_plural,
                    text_format(scratch(), "%s/%s/%s", resource->group, *version, resource->plural),
                    resource);
        }
    }
    return discovery;
}

static struct proof *prove(const struct probe_plan *plan, const struct world *world)
{
    const char *const *replies = world->replies;
    struct proof *proof = NEW(scratch(), struct proof);
    proof->fingerprint = plan->fingerprint;
    proof->replies = NEW_ARRAY(scratch(), struct probe_reply, plan->count);
    proof->reply_count = plan->count;
    for (size_t i = 0; i < plan->count; i++) {
        proof->replies[i].labels = world->final_labels;
        const char *reply = replies ? *replies : "201";
        replies = replies && replies[1] ? replies + 1 : replies;
        proof->replies[i].message = text_after(reply, " ");
        proof->replies[i].admission =
            admission_classify(scratch(), (int)strtol(reply, NULL, 10), proof->replies[i].message);
        proof->replies[i].operation = plan->items[i].kind == PROBE_STORED ? "UPDATE" : "CREATE";
    }
    return proof;
}

static struct documents parse(const char *yaml)
{
    struct error err = {""};
    struct documents documents = {0};
    const char *text = text_format(scratch(), "---\n%s", text_or(yaml, ""));
    cr_assert(manifests_parse(scratch(), source_decode(scratch(), "live", text, strlen(text), &err),
                              NULL, &documents, &err),
              "%s", err.message);
    return documents;
}

struct verdict judge_world(struct world *world)
{
    struct error err;
    struct documents live = parse(world->live), file = parse(world->file);
    cr_assert(wishes_add_documents(scratch(), &world->wishes, &file, false, &err));
    if (!world->wishes.count)
        cr_assert(wishes_add_name(scratch(), &world->wishes, "widgets.example.com", &err));

    struct facts facts = {scratch(), &world->wishes, "the test", "shop", discover(&live)};
    struct map proofs = {0};
    for (;;) {
        struct verdicts verdicts = judge_cluster(&(struct judging){scratch(), &facts, &proofs});
        answer(&facts, &live);
        if (facts.incomplete)
            continue;
        struct verdict *verdict = verdicts.items;
        if (!verdict->awaits_proof)
            return *verdict;
        map_set(scratch(), &proofs, verdict->target.label, prove(&verdict->plan, world));
    }
}

const char *codes_of(const struct verdict *verdict)
{
    struct strings codes = {0};
    FOR_EACH (finding, &verdict->findings)
        VEC_ADD(scratch(), &codes, finding->type->code);
    return joined(codes);
}
