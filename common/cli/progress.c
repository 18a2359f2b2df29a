#include "common/cli/progress.h"

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/base/log.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/cli/terminal.h"
#include "common/net/timer.h"

#include <string.h>

enum {
    FRAME_MS = 100,
    MOST_ROWS = 20,
    MOST_REMINDERS = 5
};

struct row {
    struct arena *arena; /* replaced with the text, so that hours of updates stay flat */
    const char *text;    /* NULL once the row is removed */
    enum progress_state state;
};

static struct {
    struct arena *arena;
    struct map rows;
    struct row headline;
    struct timer next_frame, next_reminder;
    millis started_at;
    size_t lines_on_screen, lines_drawn, frame;
    bool quiet;
} display;

void progress_start(bool quiet)
{
    display.started_at = clock_now();
    display.quiet = quiet;
}

bool progress_is_live(void)
{
    return !display.quiet && terminal_is_live(stderr) && !log_is_enabled(LOG_REQUESTS);
}

static void erase(void)
{
    if (display.lines_on_screen)
        fprintf(stderr, "\033[%zuA\r\033[J", display.lines_on_screen);
    display.lines_on_screen = 0;
}

/* An erasure left in stderr's buffer would come after stdout's next lines, and erase those. */
static void erase_at_once(void)
{
    if (display.lines_on_screen) {
        erase();
        fflush(stderr);
    }
}

/* A character's columns count at its first byte. From U+3000 on, a character may be wide. */
static size_t columns_of(char byte)
{
    if (!utf8_starts_character(byte))
        return 0;
    return (unsigned char)byte >= 0xE3 ? 2 : 1;
}

/* The bytes of `text` that fit in `room` columns. */
static size_t bytes_that_fit(const char *text, size_t room)
{
    size_t length = 0;
    for (size_t columns = 0; text[length]; length++) {
        columns += columns_of(text[length]);
        if (columns > room)
            break;
    }
    return length;
}

/* A line breaks before the next " -> ", else at the last space, else where the room ends. */
static size_t break_point(const char *text, size_t fitting)
{
    const char *arrow = strstr(text, " -> ");
    if (arrow && (size_t)(arrow - text) <= fitting)
        return (size_t)(arrow - text);
    for (size_t at = fitting; at > 0; at--)
        if (text[at] == ' ')
            return at;
    return fitting;
}

/*
 * A line that the terminal wraps could not be erased, so this breaks the text itself. It takes up
 * to `*spare` more lines, and cuts the rest.
 */
static void draw_row(struct arena *scratch, enum colour colour, const char *mark, const char *text,
                     size_t *spare)
{
    struct buf printable = buf_new(scratch);
    buf_add_printable(&printable, text);
    text = buf_text(&printable);
    for (;;) {
        size_t length = bytes_that_fit(text, MAX(terminal_columns(stderr), 20) - strlen(mark) - 5);
        print_part(stderr, colour, "%s ", mark);
        display.lines_drawn++;
        if (!text[length] || !*spare) {
            print_line(stderr, PLAIN, "%.*s%s", (int)length, text, text[length] ? "..." : "");
            return;
        }
        length = break_point(text, length);
        print_line(stderr, PLAIN, "%.*s", (int)length, text);
        text += length + strspn(text + length, " ");
        mark = "   ";
        --*spare;
    }
}

static void draw(void *unused)
{
    static const char *const spinner[] = {"|", "/", "-", "\\"};
    static const struct {
        enum progress_state state;
        enum colour colour;
        const char *mark;
    } looks[] = {
        {PROGRESS_FAILED, RED, "x"},
        {PROGRESS_WAITING, YELLOW, NULL},
        {PROGRESS_DONE, GREEN, "+"},
        {PROGRESS_QUEUED, DIM, "."},
    };

    struct arena *scratch = arena_new();
    size_t room = MIN(MAX(terminal_rows(stderr), 5) - 3, MOST_ROWS);
    size_t shown = 0;
    const char *turning = spinner[display.frame++ % COUNT_OF(spinner)];
    size_t spare = room - MIN(room, display.rows.count);
    erase();
    display.lines_drawn = 0;
    if (display.headline.text)
        draw_row(scratch, CYAN, display.rows.count ? ">" : turning, display.headline.text, &spare);
    FOR_EACH_IN (look, looks) {
        FOR_EACH (entry, &display.rows) {
            const struct row *row = entry->value;
            if (!row->text || row->state != look->state)
                continue;
            shown++;
            if (shown <= room)
                draw_row(scratch, look->colour, text_or(look->mark, turning),
                         text_format(scratch, "%s: %s", entry->key, row->text), &spare);
        }
    }
    if (shown > room)
        draw_row(scratch, PLAIN, " ", text_format(scratch, "and %zu more", shown - room), &spare);
    display.lines_on_screen = display.lines_drawn;
    arena_free(scratch);
    timer_set(&display.next_frame, clock_now() + FRAME_MS, draw, unused);
}

static void log_line(const char *subject, const char *text)
{
    struct arena *scratch = arena_new();
    millis seconds = (clock_now() - display.started_at) / SECOND;
    const char *elapsed = seconds ? duration_format(scratch, seconds * SECOND) : "0s";
    print_line(stderr, PLAIN, "[%s] %s: %s", elapsed, subject, text);
    arena_free(scratch);
}

/* A log that is silent looks like a run that hangs. */
static void remind(void *unused)
{
    struct arena *scratch = arena_new();
    size_t waiting = 0;
    FOR_EACH (entry, &display.rows) {
        const struct row *row = entry->value;
        if (!row->text || row->state != PROGRESS_WAITING)
            continue;
        waiting++;
        if (waiting <= MOST_REMINDERS)
            log_line("still waiting", text_format(scratch, "%s: %s", entry->key, row->text));
    }
    if (waiting > MOST_REMINDERS)
        log_line("still waiting", text_format(scratch, "%zu more", waiting - MOST_REMINDERS));
    arena_free(scratch);
    timer_set(&display.next_reminder, clock_now() + MINUTE, remind, unused);
}

/* Returns whether the row has changed. */
PRINTF_LIKE(3, 0)
static bool update(struct row *row, enum progress_state state, const char *format,
                   va_list arguments)
{
    struct row old = *row;
    struct buf text = buf_new(arena_new());
    buf_vformat(&text, format, arguments);
    *row = (struct row){.arena = text.arena, .text = buf_text(&text), .state = state};
    bool changed = !text_equal(old.text, row->text);
    arena_free(old.arena);

    if (!display.next_frame.at && progress_is_live()) {
        log_set_eraser(erase_at_once);
        timer_set(&display.next_frame, clock_now() + FRAME_MS, draw, NULL);
    }
    return changed;
}

void progress_set(const char *subject, enum progress_state state, const char *format, ...)
{
    if (display.quiet)
        return;
    if (!display.arena)
        display.arena = arena_new();
    struct row *row = map_get(&display.rows, subject);
    if (!row) {
        row = NEW(display.arena, struct row);
        map_set(display.arena, &display.rows, text_copy(display.arena, subject), row);
    }
    va_list arguments;
    va_start(arguments, format);
    bool changed = update(row, state, format, arguments);
    va_end(arguments);
    if (!changed || progress_is_live())
        return;
    log_line(subject, row->text);
    if (!display.next_reminder.at)
        timer_set(&display.next_reminder, clock_now() + MINUTE, remind, NULL);
}

void progress_remove(const char *subject)
{
    struct row *row = map_get(&display.rows, subject);
    if (row)
        row->text = NULL;
}

void progress_headline(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    update(&display.headline, PROGRESS_WAITING, format, arguments);
    va_end(arguments);
}

void progress_end(void)
{
    erase_at_once();
    timer_cancel(&display.next_frame);
    timer_cancel(&display.next_reminder);
    FOR_EACH (entry, &display.rows)
        arena_free(((struct row *)entry->value)->arena);
    arena_free(display.headline.arena);
    arena_free(display.arena);
    display.arena = NULL;
    display.rows = (struct map){0};
    display.headline = (struct row){0};
}
