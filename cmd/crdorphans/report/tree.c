#include "cmd/crdorphans/report/tree.h"

#include "common/base/escape.h"
#include "common/data/quantity.h"

#include <string.h>

enum {
    SHOWN_BEFORE_FOLD = 3,
    LONGEST_UNFOLDED = 5,
    DEEPEST_INDENT = 200,
    FATE_COLUMNS = 17
};

static const struct {
    const char *words, *dot_colour;
    enum colour colour;
} looks[] = {
    [FATE_STAYS] = {"stays", "darkgreen", GREEN},
    [FATE_AT_RISK] = {"at risk", "darkorange", YELLOW},
    [FATE_DELETED] = {"will be deleted", "red", RED},
};

/* One object, or the rest of a run of siblings that share a kind and a fate. */
struct row {
    const struct cascade_node *node; /* the first of them */
    size_t folded;
    struct tally below[FATE_DELETED + 1]; /* by fate */
};

struct rows {
    VEC(struct row);
};

static void tally_below(struct arena *arena, struct row *row, const struct cascade_node *node)
{
    FOR_EACH (child, &node->children) {
        tally_add(arena, &row->below[(*child)->fate], (*child)->object);
        tally_below(arena, row, *child);
    }
}

struct weighed_node {
    struct cascade_node *node;
    struct stake stake;
    size_t objects, place;
};

static void weigh(struct weighed_node *weighed, const struct cascade_node *node)
{
    stake_add(&weighed->stake, node);
    weighed->objects++;
    FOR_EACH (child, &node->children)
        weigh(weighed, *child);
}

static int compare_weights(const void *first, const void *second)
{
    const struct weighed_node *a = first;
    const struct weighed_node *b = second;
    int order = stake_compare(b->stake, a->stake);
    if (order)
        return order;
    if (a->objects != b->objects)
        return a->objects > b->objects ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

/* So that a fold hides what has the least at stake. */
static void put_weightiest_first(struct arena *arena, struct cascade_nodes *run)
{
    struct weighed_node *weighed = NEW_ARRAY(arena, struct weighed_node, run->count);
    for (size_t i = 0; i < run->count; i++) {
        weighed[i] = (struct weighed_node){.node = run->items[i], .place = i};
        weigh(&weighed[i], run->items[i]);
    }
    vec_sort(weighed, run->count, sizeof *weighed, compare_weights);
    for (size_t i = 0; i < run->count; i++)
        run->items[i] = weighed[i].node;
}

/* Siblings of one kind and one fate, in the order in which each such run begins. */
static struct map runs_of(struct arena *arena, const struct cascade_nodes *siblings)
{
    struct map runs = {0};
    struct buf key = buf_new(arena);
    FOR_EACH (node, siblings) {
        buf_truncate(&key, 0);
        buf_format(&key, "%p %d", (void *)(*node)->object->kind, (*node)->fate);
        struct cascade_nodes *run = map_get(&runs, buf_text(&key));
        if (!run) {
            run = NEW(arena, struct cascade_nodes);
            map_set(arena, &runs, text_copy(arena, buf_text(&key)), run);
        }
        VEC_ADD(arena, run, *node);
    }
    return runs;
}

static struct row folded_row(struct arena *arena, const struct cascade_nodes *run, size_t first)
{
    struct row row = {.node = run->items[first], .folded = run->count - first};
    for (size_t i = first; i < run->count; i++)
        tally_below(arena, &row, run->items[i]);
    return row;
}

static struct rows rows_of(struct arena *arena, const struct cascade_nodes *siblings, bool folds)
{
    struct map runs = runs_of(arena, siblings);
    struct rows rows = {0};
    FOR_EACH (entry, &runs) {
        struct cascade_nodes *run = entry->value;
        bool is_folded = folds && run->count > LONGEST_UNFOLDED;
        if (is_folded)
            put_weightiest_first(arena, run);
        size_t shown = is_folded ? SHOWN_BEFORE_FOLD : run->count;
        for (size_t i = 0; i < shown; i++)
            VEC_ADD(arena, &rows, (struct row){.node = run->items[i]});
        if (is_folded)
            VEC_ADD(arena, &rows, folded_row(arena, run, shown));
    }
    return rows;
}

static const char *row_name(struct arena *arena, const struct row *row)
{
    const struct cascade_node *node = row->node;
    if (row->folded)
        return text_format(arena, "and %zu more %s", row->folded,
                           text_after(kind_count(arena, node->object->kind, row->folded), " "));
    struct object_ref ref = object_ref(arena, node->object);
    if (node->parent && text_equal(node->parent->object->namespace, ref.namespace))
        ref.namespace = NULL;
    return object_ref_format(arena, ref);
}

static const char *row_remark(struct arena *arena, const struct row *row)
{
    const struct object *object = row->node->object;
    const struct tally *below = &row->below[row->node->fate];
    if (row->folded)
        return below->count ? text_format(arena, "with %s", tally_format(arena, below)) : "";
    struct buf remark = buf_new(arena);
    if (object->volume)
        buf_format(&remark, "%s, reclaim policy %s",
                   quantity_format_bytes(arena, object->volume->size),
                   object->volume->reclaim_policy);
    const char *finalizer = object->kind->crd ? object_operator_finalizer(object) : NULL;
    const char *parts[] = {
        row->node->reason,
        object->deleted_at ? "terminating" : NULL,
        finalizer ? text_format(arena, "finalizer %s", finalizer) : NULL,
    };
    FOR_EACH_IN (part, parts) {
        if (*part) {
            buf_separate(&remark, "; ");
            buf_add(&remark, *part);
        }
    }
    return buf_text(&remark);
}

static const char *branch_of(const struct row *row, bool is_last)
{
    if (!row->node->parent)
        return "";
    return is_last ? "└─ " : "├─ ";
}

static const char *indent_below(struct arena *arena, const struct row *row, const char *indent,
                                bool is_last)
{
    if (!row->node->parent || strlen(indent) > DEEPEST_INDENT)
        return indent;
    return text_format(arena, "%s%s", indent, is_last ? "   " : "│  ");
}

/* What lies below a fold and has another fate, or NULL. It must not count as the row's own. */
static const char *below_fold(struct arena *arena, const struct row *row, enum fate fate)
{
    if (fate == row->node->fate || !row->below[fate].count)
        return NULL;
    return tally_format(arena, &row->below[fate]);
}

static void print_below_fold(struct arena *arena, FILE *stream, const struct row *row,
                             const char *indent)
{
    for (enum fate fate = FATE_DELETED; fate >= FATE_STAYS; fate--) {
        const char *below = below_fold(arena, row, fate);
        if (!below)
            continue;
        print_part(stream, looks[fate].colour, "%-*s", FATE_COLUMNS, looks[fate].words);
        print_part(stream, DIM, "%s   ", indent);
        print_line(stream, PLAIN, "below those: %s", below);
    }
}

static void print_rows(FILE *stream, const struct cascade_nodes *siblings, const char *indent,
                       bool folds)
{
    struct arena *arena = arena_new();
    struct rows rows = rows_of(arena, siblings, folds);
    FOR_EACH (row, &rows) {
        bool is_last = row == VEC_LAST(&rows);
        enum fate fate = row->node->fate;
        const char *remark = row_remark(arena, row);
        print_part(stream, looks[fate].colour, "%-*s", FATE_COLUMNS, looks[fate].words);
        print_part(stream, DIM, "%s%s", indent, branch_of(row, is_last));
        print_part(stream, row->node->parent ? PLAIN : BOLD, "%s", row_name(arena, row));
        if (*remark)
            print_part(stream, DIM, " (%s)", remark);
        print_end(stream);
        const char *deeper = indent_below(arena, row, indent, is_last);
        if (row->folded)
            print_below_fold(arena, stream, row, deeper);
        else
            print_rows(stream, &row->node->children, deeper, folds);
    }
    arena_free(arena);
}

void tree_print(struct report *report, const struct cascade *cascade, bool folds)
{
    static const char *const headings[] = {
        [FATE_STAYS] = "Stays:", [FATE_AT_RISK] = "At risk:", [FATE_DELETED] = "Will be deleted:"};
    if (report->flags->quiet || !cascade->roots.count)
        return;
    FILE *stream = report->stream;
    print_rows(stream, &cascade->roots, "", folds);
    print_end(stream);
    for (enum fate fate = FATE_DELETED; fate >= FATE_STAYS; fate--) {
        struct tally tally = cascade_tally(report->arena, cascade, fate);
        if (!tally.count)
            continue;
        print_part(stream, looks[fate].colour, "%-*s", FATE_COLUMNS, headings[fate]);
        print_wrapped(stream, PLAIN, FATE_COLUMNS, terminal_columns(stream),
                      tally_format(report->arena, &tally));
    }
    print_end(stream);
}

static void put_node(struct arena *arena, struct value *list, const struct cascade_node *node)
{
    const struct object *object = node->object;
    object_ref_put(arena, list, NULL, object_ref(arena, object));
    struct value *item = list->last;
    value_put_text(arena, item, "uid", object->uid);
    value_put_text(arena, item, "fate", fate_name(node->fate));
    value_put_text(arena, item, "reason", node->reason);
    value_put_text(arena, item, "parentUid", node->parent ? node->parent->object->uid : NULL);
    if (object->volume) {
        value_put_int(arena, item, "bytes", object->volume->size / 1000);
        value_put_text(arena, item, "reclaimPolicy", object->volume->reclaim_policy);
    }
}

void tree_put(struct report *report, const struct cascade *cascade)
{
    static const char *const keys[] = {
        [FATE_STAYS] = "stays", [FATE_AT_RISK] = "atRisk", [FATE_DELETED] = "deleted"};
    struct arena *arena = report->arena;
    struct value *summary = value_put(arena, report->fields, "summary", VALUE_OBJECT);
    for (enum fate fate = FATE_DELETED; fate >= FATE_STAYS; fate--)
        value_put_int(arena, summary, keys[fate],
                      (int64_t)cascade_tally(arena, cascade, fate).count);
    struct value *list = value_put(arena, report->fields, "objects", VALUE_ARRAY);
    FOR_EACH (entry, &cascade->by_uid)
        put_node(arena, list, entry->value);
}

static const char *dot_text(struct arena *arena, const char *text)
{
    struct buf printable = buf_new(arena);
    struct buf escaped = buf_new(arena);
    buf_add_printable(&printable, text);
    for (const char *c = buf_text(&printable); *c; c++) {
        if (*c == '"' || *c == '\\')
            buf_add_char(&escaped, '\\');
        buf_add_char(&escaped, *c);
    }
    return buf_text(&escaped);
}

static size_t print_node(struct arena *arena, const char *name, enum fate fate, const char *remark,
                         size_t parent, size_t *last)
{
    size_t id = ++*last;
    printf("  n%zu [label=\"%s\\n%s\\n%s\", color=%s];\n", id, dot_text(arena, name),
           looks[fate].words, dot_text(arena, remark), looks[fate].dot_colour);
    if (parent)
        printf("  n%zu -> n%zu%s;\n", parent, id, fate == FATE_DELETED ? "" : " [style=dashed]");
    return id;
}

static void print_nodes(const struct cascade_nodes *siblings, size_t parent, size_t *last,
                        bool folds)
{
    struct arena *arena = arena_new();
    struct rows rows = rows_of(arena, siblings, folds);
    FOR_EACH (row, &rows) {
        size_t id = print_node(arena, row_name(arena, row), row->node->fate, row_remark(arena, row),
                               parent, last);
        if (!row->folded)
            print_nodes(&row->node->children, id, last, folds);
        for (enum fate fate = FATE_DELETED; fate >= FATE_STAYS; fate--) {
            const char *below = below_fold(arena, row, fate);
            if (below)
                print_node(arena, below, fate, "", id, last);
        }
    }
    arena_free(arena);
}

void tree_print_dot(const struct cascade *cascade, bool folds)
{
    size_t last = 0;
    puts("digraph impact {\n  rankdir=LR;\n  node [shape=box];");
    print_nodes(&cascade->roots, 0, &last, folds);
    puts("}");
}
