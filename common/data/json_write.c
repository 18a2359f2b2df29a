#include "common/data/json.h"

#include "common/base/escape.h"

enum {
    ONE_LINE = -1
};

static void break_line(struct buf *out, int depth)
{
    if (depth != ONE_LINE)
        buf_format(out, "\n%*s", depth * 2, "");
}

static void write_value(struct buf *out, const struct value *value, int depth)
{
    if (!value || value->type == VALUE_NULL) {
        buf_add(out, "null");
    } else if (value->type == VALUE_STRING) {
        buf_add_json_string(out, value->text);
    } else if (value->text) {
        buf_add(out, value->text);
    } else {
        bool is_object = value->type == VALUE_OBJECT;
        int inner = depth == ONE_LINE ? ONE_LINE : depth + 1;
        buf_add_char(out, is_object ? '{' : '[');
        for (const struct value *child = value->first; child; child = child->next) {
            break_line(out, inner);
            if (is_object) {
                buf_add_json_string(out, child->key);
                buf_add(out, depth == ONE_LINE ? ":" : ": ");
            }
            write_value(out, child, inner);
            if (child->next)
                buf_add_char(out, ',');
            else
                break_line(out, depth);
        }
        buf_add_char(out, is_object ? '}' : ']');
    }
}

static const char *format(struct arena *arena, const struct value *value, int depth)
{
    struct buf out = buf_new(arena);
    write_value(&out, value, depth);
    return buf_text(&out);
}

const char *json_format(struct arena *arena, const struct value *value)
{
    return format(arena, value, ONE_LINE);
}

const char *json_format_indented(struct arena *arena, const struct value *value)
{
    return format(arena, value, 0);
}
