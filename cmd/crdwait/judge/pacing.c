#include "cmd/crdwait/judge/pacing.h"

#define SHORTEST_PAUSE 200
#define LONGEST_PAUSE (2 * SECOND)
#define LONGEST_PAUSE_AFTER_CRASH (10 * SECOND)
/* A target that passed longer ago than this, while others were awaited, is probed once more. */
#define RESULTS_LIFETIME SECOND

/*
 * The pause grows with the cost of a round, so that a large or slow cluster is not hammered. If a
 * watch would report the fix, the pause also grows with the time in which nothing has changed.
 */
millis pause_after_round(const struct pacing *pacing, millis now)
{
    millis pause = now - pacing->round_started_at;
    millis quiet_time = now - pacing->changed_at;
    /* Each of our objects may be a panic in the webhook's log. */
    if (pacing->upsets_webhook)
        return MIN(MAX(quiet_time, SHORTEST_PAUSE), LONGEST_PAUSE_AFTER_CRASH);
    if (pacing->fix_is_watched)
        pause = MAX(pause, quiet_time / 20);
    return MIN(MAX(pause, SHORTEST_PAUSE), LONGEST_PAUSE);
}

/* Age counts up to the last news and not up to now, or a slow machine could never catch up. */
bool results_are_stale(const struct pacing *pacing, millis finished_at)
{
    millis last_news = MAX(pacing->blocked_until, pacing->round_finished_at);
    return last_news - finished_at > RESULTS_LIFETIME;
}
