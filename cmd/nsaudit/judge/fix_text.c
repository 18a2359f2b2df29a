#include "cmd/nsaudit/judge/fix_text.h"

#include "cmd/nsaudit/judge/judge.h"
#include "cmd/nsaudit/model/model.h"
#include "common/data/yaml_scalar.h"

/* A pass fixes all that it can see. Another pass is needed only if a fix uncovers a fault. */
enum {
    MOST_PASSES = 8
};

struct edits {
    VEC(struct source_edit);
};

struct pass {
    struct arena *arena;
    struct text_fix *fix;
    struct map edits;  /* `struct edits` by the address of their source */
    struct map edited; /* the offsets in each source that have an edit */
};

/* The fix of one problem, before it is known whether the text allows it. */
struct proposal {
    struct problem *problem;
    struct changes changes;
    const char *refusal;
};

struct proposals {
    VEC(struct proposal);
    struct map fields_by_place; /* for each place_of, the set of fields that are to change there */
};

struct sources sources_of(struct arena *arena, const struct documents *documents)
{
    struct sources sources = {0};
    struct map seen = {0};
    FOR_EACH (document, documents)
        if (map_add_key(arena, &seen, document->source->name))
            VEC_ADD(arena, &sources, document->source);
    return sources;
}

static bool sources_parse(struct arena *arena, const struct sources *sources,
                          struct documents *documents, struct error *err)
{
    FOR_EACH (source, sources)
        if (!manifests_parse(arena, *source, UNREAD_FIELDS, documents, err))
            return false;
    return true;
}

static const struct source *source_of(const struct change *change)
{
    return change->object->file.document->source;
}

/* Two changes have the same key if they write the same text to the same bytes. */
static const char *place_of(struct arena *arena, const struct change *change)
{
    const struct field_location *field = change->field;
    return text_format(arena, "%p %u %zu %s", (const void *)source_of(change),
                       field->span ? field->span->start : 0, field->namespace.start,
                       change->namespace);
}

static void note_place(struct arena *arena, struct proposals *proposals,
                       const struct change *change)
{
    const char *place = place_of(arena, change);
    struct map *fields = MAP_ENSURE(arena, &proposals->fields_by_place, place, struct map);
    map_add_key(arena, fields,
                text_format(arena, "%p %s", (void *)change->object, change->field->pointer));
}

static void propose(struct pass *pass, struct problem *problem, struct proposals *proposals)
{
    if (!needs_fix(pass->fix->accepted, &problem->finding))
        return;
    struct proposal proposal = {.problem = problem};
    proposal.refusal = fix_plan(pass->fix->index, problem, &proposal.changes);
    if (!proposal.refusal)
        FOR_EACH (change, &proposal.changes)
            note_place(pass->arena, proposals, change);
    VEC_ADD(pass->arena, proposals, proposal);
}

static size_t count_uses(const struct value *value, const struct span *span)
{
    size_t uses = 0;
    if (value->span && value->span->start == span->start && value->span->end == span->end)
        uses++;
    for (const struct value *child = value->first; child; child = child->next)
        uses += count_uses(child, span);
    return uses;
}

/* Through an alias, one scalar can be the value of several fields, also of a List's other items. */
static bool changes_other_fields(const struct pass *pass, const struct proposals *proposals,
                                 const struct change *change)
{
    const struct document *own = change->object->file.document;
    if (!memchr(own->source->text + own->start, '&', own->end - own->start))
        return false;
    size_t uses = 0;
    FOR_EACH (object, &pass->fix->index->objects) {
        const struct document *document = (*object)->file.document;
        if (document->source == own->source && document->start == own->start)
            uses += count_uses(document->object, change->field->span);
    }
    const struct map *fields = map_get(&proposals->fields_by_place, place_of(pass->arena, change));
    return uses > fields->count;
}

static const char *why_not_editable(const struct pass *pass, const struct proposals *proposals,
                                    const struct changes *changes)
{
    FOR_EACH (change, changes) {
        size_t offset;
        if (text_equal(source_of(change)->name, pass->fix->read_only))
            return "With --in-place, stdin is only read.";
        if (!field_find_offset(change->field, source_of(change), &offset))
            return "The name is written with escapes or across lines, or its key has no colon.";
        if (changes_other_fields(pass, proposals, change))
            return "A YAML alias shares the value with a field that must not change.";
    }
    return NULL;
}

/* Unquoted, a namespace such as 123 or "no" would not be a string. */
static bool reads_as_string(struct arena *arena, const char *text)
{
    struct value value = {.type = VALUE_STRING};
    if (!yaml_resolve_plain(arena, text, &value))
        return false;
    return value.type == VALUE_STRING;
}

static struct source_edit edit_for(struct arena *arena, const struct change *change)
{
    const struct field_location *field = change->field;
    const struct source *source = source_of(change);
    struct source_edit edit = {.length = field->namespace.length, .text = change->namespace};
    field_find_offset(field, source, &edit.start);
    if (field->span->style != STYLE_PLAIN || !field_is_whole(field))
        return edit;

    /* The file may be JSON, where the string that replaces a null needs quotes. */
    bool may_be_json = text_starts_with(source->text + field->span->start, "null");
    if (may_be_json || !reads_as_string(arena, edit.text))
        edit.text = text_format(arena, "\"%s\"", edit.text);
    edit.length = field->span->end - edit.start;
    if (!edit.length)
        edit.text = text_format(arena, " %s", edit.text);
    return edit;
}

static void add_edit(struct pass *pass, const struct change *change)
{
    struct arena *arena = pass->arena;
    struct source_edit edit = edit_for(arena, change);
    const char *key = address_key(arena, source_of(change));
    if (!map_add_key(arena, &pass->edited, text_format(arena, "%s %zu", key, edit.start)))
        return;
    struct edits *edits = MAP_ENSURE(arena, &pass->edits, key, struct edits);
    VEC_ADD(arena, edits, edit);
    VEC_ADD(arena, &pass->fix->made, *change);
    if (text_equal(change->namespace, pass->fix->install_namespace))
        note_abandoned(arena, &pass->fix->abandoned, change);
}

static void add_edits(struct pass *pass, const struct proposals *proposals)
{
    FOR_EACH (proposal, proposals) {
        const char *refusal = proposal->refusal;
        if (!refusal)
            refusal = why_not_editable(pass, proposals, &proposal->changes);
        if (refusal) {
            problem_refuse(pass->arena, proposal->problem, refusal);
            continue;
        }
        FOR_EACH (change, &proposal->changes)
            add_edit(pass, change);
    }
}

/* Objects move first and alone, since a move changes which namespace a reference should name. */
static void plan_pass(struct pass *pass)
{
    struct proposals relocations = {0};
    FOR_EACH (problem, &pass->fix->problems)
        if (problem_is_own_namespace(problem))
            propose(pass, problem, &relocations);
    add_edits(pass, &relocations);
    if (pass->edits.count)
        return;

    struct proposals references = {0};
    FOR_EACH (problem, &pass->fix->problems)
        if (!problem_is_own_namespace(problem))
            propose(pass, problem, &references);
    add_edits(pass, &references);
}

static int by_start(const void *a, const void *b)
{
    const struct source_edit *first = a;
    const struct source_edit *second = b;
    if (first->start == second->start)
        return 0;
    return first->start < second->start ? -1 : 1;
}

static bool apply_pass(struct pass *pass, struct error *err)
{
    FOR_EACH (source, &pass->fix->sources) {
        struct edits *edits = map_get(&pass->edits, address_key(pass->arena, *source));
        if (!edits)
            continue;
        VEC_SORT(edits, by_start);
        *source = source_edited(pass->arena, *source, edits->items, edits->count, err);
        if (!*source)
            return false;
    }
    return true;
}

static void find_problems(struct arena *arena, struct text_fix *fix,
                          const struct documents *documents)
{
    fix->index = index_of_documents(arena, documents, fix->install_namespace);
    fix->index->is_being_fixed = true;
    fix->index->abandoned = fix->abandoned;
    fix->problems = problems_find(fix->index);
}

bool text_fix_run(struct arena *arena, struct text_fix *fix, struct error *err)
{
    for (size_t passes = 0; passes < MOST_PASSES; passes++) {
        struct documents documents = {0};
        if (!sources_parse(arena, &fix->sources, &documents, err)) {
            if (passes > 0)
                error_prefix(err, "the fixed text would not be valid");
            return false;
        }
        find_problems(arena, fix, &documents);

        struct pass pass = {.arena = arena, .fix = fix};
        plan_pass(&pass);
        if (!pass.edits.count)
            return true;
        if (!apply_pass(&pass, err))
            return false;
    }
    return error_set(err, "the fixes undo each other, so nothing was changed");
}

/* A key that is the same before and after an edit. */
static const char *identity_of(struct arena *arena, const struct problem *problem)
{
    const struct object *object = problem->object;
    const char *target = problem->reference ? problem->reference->name : NULL;
    return text_format(arena, "%s %s %s %s", object->file.document->source->name,
                       object_ref_format(arena, object->id), problem->field->pointer,
                       text_or(target, ""));
}

void text_fix_rewind(struct arena *arena, struct text_fix *fix, const struct documents *unfixed)
{
    struct map refused = {0};
    FOR_EACH (problem, &fix->problems)
        if (problem->refusal)
            map_set(arena, &refused, identity_of(arena, problem), problem);
    find_problems(arena, fix, unfixed);
    FOR_EACH (problem, &fix->problems) {
        const struct problem *left = map_get(&refused, identity_of(arena, problem));
        if (left)
            problem_refuse(arena, problem, left->refusal);
    }
}
