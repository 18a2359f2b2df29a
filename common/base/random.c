#include "common/base/random.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <openssl/rand.h>
#include <string.h>

const char *random_id(struct arena *arena, size_t digits)
{
    /* The time stands in if there are no random bytes. */
    uint64_t number = (uint64_t)clock_wall();
    RAND_bytes((unsigned char *)&number, sizeof number);
    const char *all = text_format(arena, "%016" PRIx64, number);
    return all + strlen(all) - digits;
}
