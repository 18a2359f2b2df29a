#include "tests/unit/crdwait/fixture.h"

#include "common/base/allowance.h"

struct documents documents_of(const char *yaml)
{
    struct error err = {""};
    struct documents documents = {0};
    const char *text = text_format(scratch(), "---\n%s", text_or(yaml, ""));
    const struct source *source = source_decode(scratch(), "file", text, strlen(text), &err);
    cr_assert(manifests_parse(scratch(), source, NULL, &documents, &err), "%s", err.message);
    return documents;
}

static bool fits(const struct query *query, const struct document *document)
{
    struct object_ref ref = object_ref_of(scratch(), NULL, document->object);
    if (!document_is(document, query->resource))
        return false;
    if (query->name && !text_equal(query->name, ref.name))
        return false;
    if (query->namespace && !text_equal(query->namespace, ref.namespace))
        return false;
    struct selector selector;
    struct error err;
    cr_assert(selector_parse(scratch(), text_or(query->labels, ""), &selector, &err));
    struct labels labels = labels_from(scratch(), value_at(document->object, "metadata.labels"));
    return selector_matches(&selector, &labels);
}

static void load(struct collection *collection, const struct world *world)
{
    struct strings forbidden = strings_split(scratch(), text_or(world->forbidden, ""), ',');
    collection->is_loading = false;
    if (strings_contain(&forbidden, collection->query.resource->plural)) {
        collection->read.status = 403;
        collection->read.failure = "forbidden";
        return;
    }
    struct documents live = documents_of(world->live);
    FOR_EACH (document, &live) {
        struct object_ref ref = object_ref_of(scratch(), NULL, document->object);
        if (fits(&collection->query, document))
            map_set(scratch(), &collection->objects, object_key(scratch(), ref.namespace, ref.name),
                    collection_convert(scratch(), document->object, collection));
    }
}

void load_what_was_asked(struct cache *cache, const struct world *world)
{
    FOR_EACH (entry, &cache->collections) {
        struct collection *collection = entry->value;
        if (collection->is_loading)
            load(collection, world);
    }
}

struct discovery *discovery_of(const char *live)
{
    struct discovery *discovery = NEW(scratch(), struct discovery);
    discovery->arena = scratch();
    discovery->done = true;
    struct documents documents = documents_of(live);
    FOR_EACH (document, &documents) {
        struct crd crd = crd_from(scratch(), document->object);
        if (document_is(document, &CRDS) && !crd.established.holds)
            continue;
        FOR_EACH (version, &crd.served_versions) {
            struct resource *resource = NEW(scratch(), struct resource);
            *resource = crd_resource(&crd, *version);
            VEC_ADD(scratch(), &resource->verbs, "create");
            if (document_is(document, &CRDS))
                VEC_ADD(scratch(), &resource->verbs, "deletecollection");
            discovery_add(discovery, resource);
        }
    }
    return discovery;
}

static const struct wait_spec *spec_of(enum stage stage, const struct world *world)
{
    struct arena *arena = scratch();
    struct wait_spec *spec = NEW(arena, struct wait_spec);
    *spec = (struct wait_spec){
        .stage = stage,
        .is_strict = world->is_strict,
        .selects_crds = world->groups || world->selector,
        .groups = strings_split(arena, text_or(world->groups, ""), ','),
        .given_namespace = world->namespace,
        .controller_context = world->controller_live ? "other" : NULL,
        .allowed = strings_split(arena, text_or(world->allow, ""), ','),
    };
    struct error err;
    struct documents file = documents_of(world->file);
    struct documents denied = documents_of(world->denied_file);
    cr_assert(spec_add_documents(arena, spec, &file, false, &err));
    cr_assert(spec_add_documents(arena, spec, &denied, true, &err));
    cr_assert(selector_parse(arena, text_or(world->selector, ""), &spec->selector, &err));
    if (world->required_webhook)
        VEC_ADD(arena, &spec->required_webhooks, world->required_webhook);
    if (world->controller)
        cr_assert(spec_add_controller(arena, spec, world->controller, &err));
    if (world->name)
        cr_assert(spec_add_name(arena, spec, world->name, &err));
    if (!spec_names_types(spec) && !world->names_no_type)
        cr_assert(spec_add_name(arena, spec, "widgets.example.com", &err));
    return spec;
}

/* The server has each built-in kind that the file has at v1. */
static struct discovery *discovery_for(const struct world *world, const struct wait_spec *spec)
{
    struct discovery *discovery = discovery_of(world->live);
    FOR_EACH (wanted, spec) {
        if (!wanted->is_built_in || !text_equal(wanted->user_objects.items[0].version, "v1"))
            continue;
        if (discovery_find_kind(discovery, wanted->group, NULL, wanted->kind))
            continue;
        struct resource *resource = NEW(scratch(), struct resource);
        *resource = (struct resource){
            .group = wanted->group,
            .version = "v1",
            .kind = wanted->kind,
            .plural = text_format(scratch(), "%ss", text_lower(scratch(), wanted->kind)),
        };
        discovery_add(discovery, resource);
    }
    return discovery;
}

static struct cache *empty_cache(enum stage stage, const struct world *world)
{
    const struct wait_spec *spec = spec_of(stage, world);
    struct cache *cache = NEW(scratch(), struct cache);
    *cache = (struct cache){
        .arena = scratch(),
        .spec = spec,
        .description = "the test",
        .namespace = text_or(world->namespace, "shop"),
        .discovery = discovery_for(world, spec),
        .wall_time = world->wall_time,
    };
    return cache;
}

struct cache *cache_of(const struct world *world)
{
    struct cache *cache = empty_cache(STAGE_ADMITTED, world);
    live_configs(scratch(), cache);
    load_what_was_asked(cache, world);
    return cache;
}

static struct probe_reply reply_to(const struct probe *probe, const char *reply,
                                   const struct world *world)
{
    const char *message = text_after(reply, " ");
    return (struct probe_reply){
        .admission = admission_classify(scratch(), (int)strtol(reply, NULL, 10), message),
        .message = message,
        .managed_versions = strings_split(scratch(), text_or(world->managed_versions, ""), ','),
        .operation = probe->kind == PROBE_STORED ? "UPDATE" : "CREATE",
        .labels = labels_from(scratch(), from_yaml(text_or(world->final_labels, "{}"))),
    };
}

static struct probe_results *run_probes(const struct probe_plan *plan, const struct world *world)
{
    struct probe_results *results = NEW(scratch(), struct probe_results);
    *results = (struct probe_results){
        .fingerprint = plan->fingerprint,
        .replies = NEW_ARRAY(scratch(), struct probe_reply, plan->count),
        .reply_count = plan->count,
        .metered = world->counted != NULL,
    };
    const char *const *reply = world->replies ? world->replies : REPLIES("201");
    for (size_t i = 0; i < plan->count; i++) {
        results->replies[i] = reply_to(&plan->items[i], *reply, world);
        if (reply[1])
            reply++;
    }
    if (world->counted)
        FOR_EACH (hook, &plan->hooks)
            map_set(scratch(), &results->calls, hook_key(scratch(), hook->type, hook->name),
                    (void *)world->counted);
    return results;
}

struct verdicts judge_all(enum stage stage, const struct world *world)
{
    struct cache *cache = empty_cache(stage, world);
    struct world other = *world;
    other.live = world->controller_live;
    struct cache *controller_cache = other.live ? empty_cache(stage, &other) : NULL;
    struct map results = {0};
    for (;;) {
        struct judge_context judge = {
            .arena = scratch(),
            .cache = cache,
            .controller_cache = controller_cache,
            .results_by_target = &results,
            .has_metrics = world->counted != NULL,
            .is_nearly_out_of_time = world->is_nearly_out_of_time,
        };
        struct verdicts verdicts = check_readiness(&judge);
        load_what_was_asked(cache, world);
        if (controller_cache)
            load_what_was_asked(controller_cache, &other);
        if (cache->incomplete)
            continue;
        bool has_probed = false;
        FOR_EACH (verdict, &verdicts) {
            if (!verdict->awaits_probes)
                continue;
            map_set(scratch(), &results, verdict->target.label, run_probes(&verdict->plan, world));
            has_probed = true;
        }
        if (!has_probed)
            return verdicts;
    }
}

struct verdict judge_world(enum stage stage, const struct world *world)
{
    struct verdicts verdicts = judge_all(stage, world);
    const struct verdict *last = verdicts.items;
    FOR_EACH (verdict, &verdicts)
        if (verdict->target.kind == TARGET_TYPE)
            last = verdict;
    return *last;
}

const char *text_of(const struct findings *findings)
{
    struct buf text = buf_new(scratch());
    FOR_EACH (finding, findings) {
        buf_format(&text, "%s[%s] %s\n", severity_name(finding->severity), finding->type->code,
                   object_ref_format(scratch(), finding->object));
        if (finding->location.file)
            buf_format(&text, "at %s\n", location_format(scratch(), finding->location));
        if (finding->field)
            buf_format(&text, "field: %s\n", finding->field);
        buf_format(&text, "%s\n", finding->message);
        FOR_EACH (detail, &finding->details)
            buf_format(&text, "%s\n", *detail);
        buf_format(&text, "%s\nfix: %s\n", text_or(finding->advice, ""),
                   text_or(finding->command, ""));
        if (finding->accept.command)
            buf_format(&text, "to accept: %s\n", finding->accept.command);
        if (finding->stays_warning)
            buf_add(&text, "stays a warning\n");
        if (finding->context)
            buf_format(&text, "in context %s\n", finding->context);
    }
    return buf_text(&text);
}

void expect_findings(const char *row, const struct findings *findings, const char *codes,
                     const char *parts)
{
    struct strings found = {0};
    FOR_EACH (finding, findings)
        VEC_ADD(scratch(), &found, finding->type->code);
    expect_text(row, joined(found), codes);
    struct strings wanted = strings_split(scratch(), text_or(parts, ""), '|');
    FOR_EACH (part, &wanted)
        expect_part(row, text_of(findings), *part);
}

static struct findings findings_in(enum stage stage, const struct world *world)
{
    struct verdicts verdicts = judge_all(stage, world);
    struct findings findings = {0};
    FOR_EACH (verdict, &verdicts)
        findings_copy(scratch(), &findings, &verdict->findings);
    return findings;
}

/* If the advice names an --allow, the same run with that flag must accept the finding. */
static void expect_advised_flag_works(enum stage stage, const struct example *row,
                                      const struct finding *advised)
{
    struct world world = row->world;
    world.allow = text_between(scratch(), advised->advice, "--allow ", " ");
    if (!world.allow)
        return;
    struct strings allowed = strings_split(scratch(), world.allow, ',');
    struct findings findings = findings_in(stage, &world);
    FOR_EACH (finding, &findings) {
        if (finding->type != advised->type || finding->severity == SEVERITY_NOTE)
            continue;
        if (text_equal(finding->object.name, advised->object.name))
            cr_expect(finding_is_allowed(&allowed, finding), "%s: %s", row->about, world.allow);
    }
}

void expect_examples(enum stage stage, const struct example *examples, size_t count)
{
    for (const struct example *row = examples; row < examples + count; row++) {
        struct findings findings = findings_in(stage, &row->world);
        expect_findings(row->about, &findings, row->codes, row->parts);
        FOR_EACH (finding, &findings)
            expect_advised_flag_works(stage, row, finding);
    }
}
