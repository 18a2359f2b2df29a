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

static void answer(struct cache *cache, const struct documents *live)
{
    FOR_EACH (entry, &cache->collections) {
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

static struct probe_results *prove(const struct probe_plan *plan, const struct world *world)
{
    const char *const *replies = world->replies;
    struct probe_results *results = NEW(scratch(), struct probe_results);
    results->fingerprint = plan->fingerprint;
    results->replies = NEW_ARRAY(scratch(), struct probe_reply, plan->count);
    results->reply_count = plan->count;
    for (size_t i = 0; i < plan->count; i++) {
        results->replies[i].labels = world->final_labels;
        const char *reply = replies ? *replies : "201";
        replies = replies && replies[1] ? replies + 1 : replies;
        results->replies[i].message = text_after(reply, " ");
        results->replies[i].admission = admission_classify(scratch(), (int)strtol(reply, NULL, 10),
                                                           results->replies[i].message);
        results->replies[i].operation = plan->items[i].kind == PROBE_STORED ? "UPDATE" : "CREATE";
    }
    return results;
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
    cr_assert(spec_add_documents(scratch(), &world->spec, &file, false, &err));
    if (!world->spec.count)
        cr_assert(spec_add_name(scratch(), &world->spec, "widgets.example.com", &err));

    struct cache cache = {scratch(), &world->spec, "the test", "shop", discover(&live)};
    struct map results_by_target = {0};
    for (;;) {
        struct verdicts verdicts =
            check_readiness(&(struct judge_context){scratch(), &cache, &results_by_target});
        answer(&cache, &live);
        if (cache.incomplete)
            continue;
        struct verdict *verdict = verdicts.items;
        if (!verdict->awaits_probes)
            return *verdict;
        map_set(scratch(), &results_by_target, verdict->target.label, prove(&verdict->plan, world));
    }
}

const char *codes_of(const struct verdict *verdict)
{
    struct strings codes = {0};
    FOR_EACH (finding, &verdict->findings)
        VEC_ADD(scratch(), &codes, finding->type->code);
    return joined(codes);
}
