#include "cmd/safedrain/roll_turns.h"

void roll_forecast(struct drain *drain, struct roll *roll)
{
    run_fail(drain->run, &USAGE, "the roll of %zu nodes cannot be forecast", roll->nodes.count);
}
