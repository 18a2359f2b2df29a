#include "common/config/credentials.h"

#include "common/base/encoding.h"
#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/config/exec_plugin.h"
#include "common/config/identity.h"
#include "common/data/json.h"

#define OIDC_EXPIRY_MARGIN (10 * SECOND)

static bool read_token_file(struct arena *arena, const char *path, struct grant *grant,
                            struct error *err)
{
    struct buf content;
    if (!file_read(arena, path, MAX_CREDENTIAL_BYTES, &content, err))
        return error_wrap(err, "tokenFile");
    grant->token = text_trim(arena, buf_text(&content));
    grant->expires_at = clock_wall() + MINUTE;
    if (!*grant->token)
        return error_set(err, "the tokenFile %s is empty", path);
    return true;
}

/* Wall time, or 0 if `token` is not a JWT that says when it expires. */
static millis jwt_expiry(struct arena *arena, const char *token)
{
    const char *payload = text_between(arena, token, ".", ".");
    if (!payload)
        return 0;
    struct buf json;
    if (!base64_decode(arena, payload, &json))
        return 0;
    struct error ignored;
    const struct value *claims = json_parse(arena, buf_text(&json), json.length, NULL, &ignored);
    int64_t seconds = value_int(claims, "exp", 0);
    return MAX(MIN(seconds, NEVER / SECOND), 0) * SECOND;
}

/* We never refresh: that may rotate the refresh token, and only kubectl saves the new token. */
static bool read_oidc_token(struct arena *arena, const struct value *config, struct grant *grant,
                            struct error *err)
{
    grant->token = value_text(config, "id-token");
    grant->expires_at = jwt_expiry(arena, grant->token) - OIDC_EXPIRY_MARGIN;
    if (grant->expires_at > clock_wall())
        return true;
    return error_set(err, "the OIDC id-token in the kubeconfig is missing or has expired; run "
                          "'kubectl version' with this context, which renews and saves it");
}

static bool obtain(struct arena *arena, const struct credentials *credentials, millis deadline,
                   struct grant *grant, struct error *err)
{
    const struct identity *identity = &credentials->connection->identity;
    *grant = (struct grant){
        .token = identity->token,
        .certificate = identity->certificate,
        .key = identity->key,
        .expires_at = NEVER,
    };
    if (identity->exec)
        return exec_plugin_run(arena, credentials->connection, credentials->stdin_is_taken,
                               deadline, grant, err);
    if (identity->token_file) {
        if (read_token_file(arena, identity->token_file, grant, err))
            return true;
        /* As in kubectl, a token beside the file stands in when the file cannot be read. */
        grant->token = identity->token;
        return grant->token != NULL;
    }
    if (identity->oidc && !identity->token)
        return read_oidc_token(arena, identity->oidc, grant, err);
    return true;
}

static bool obtain_checked(struct arena *arena, const struct credentials *credentials,
                           millis deadline, struct grant *grant, struct error *err)
{
    if (!obtain(arena, credentials, deadline, grant, err))
        return false;
    if (!is_header_safe(grant->token))
        return error_set(err, "the token holds a line break or control character");
    return true;
}

static const char *authorization(struct arena *arena, const struct identity *identity,
                                 const char *token)
{
    if (!text_is_empty(token))
        return text_format(arena, "Bearer %s", token);
    if (!identity->username)
        return NULL;
    const char *pair =
        text_format(arena, "%s:%s", identity->username, text_or(identity->password, ""));
    return text_format(arena, "Basic %s", base64_encode(arena, pair, strlen(pair)));
}

bool credentials_are_current(const struct credentials *credentials)
{
    return clock_wall() < credentials->renew_at;
}

bool credentials_update(struct credentials *credentials, millis deadline, struct error *err)
{
    const struct identity *identity = &credentials->connection->identity;
    if (credentials_are_current(credentials))
        return true;

    struct arena *arena = arena_new();
    struct grant grant;
    if (!obtain_checked(arena, credentials, deadline, &grant, err)) {
        arena_free(arena);
        /* A token file can be unreadable for a moment while it is being replaced. */
        return identity->token_file && credentials->generation > 0;
    }
    arena_free(credentials->arena);
    credentials->arena = arena;
    credentials->authorization = authorization(arena, identity, grant.token);
    credentials->certificate = grant.certificate;
    credentials->key = grant.key;
    /* Credentials that arrive expired still serve the requests that were waiting for them. */
    credentials->renew_at = MAX(grant.expires_at, clock_wall() + SECOND);
    credentials->generation++;
    return true;
}

bool credentials_rejected(struct credentials *credentials, unsigned generation)
{
    const struct identity *identity = &credentials->connection->identity;
    if (!identity->exec && !identity->token_file)
        return false;
    if (generation == credentials->generation)
        credentials->renew_at = 0;
    return true;
}

void credentials_free(struct credentials *credentials)
{
    arena_free(credentials->arena);
}
