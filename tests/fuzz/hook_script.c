/* Any script gives deletes that name a type, however its words are cut. */
#include "cmd/crdorphans/model/hook_script.h"
#include "tests/fuzz/fuzz.h"

FUZZ(arena, text, length)
{
    struct scripted_deletes deletes = {0};
    script_add_deletes(arena, text_copy_bytes(arena, text, length), "ns", &deletes);
    FOR_EACH (deletion, &deletes)
        assert(deletion->type);
}
