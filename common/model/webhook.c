#include "common/model/webhook.h"

#include "common/base/encoding.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

enum {
    DEFAULT_PORT = 443,
    DEFAULT_TIMEOUT_SECONDS = 10
};

const char *ca_injector(struct arena *arena, const struct value *object)
{
    static const struct {
        const char *annotation, *who;
    } injectors[] = {
        {"cert-manager.io/inject-ca-from", "cert-manager's cainjector"},
        {"cert-manager.io/inject-ca-from-secret", "cert-manager's cainjector"},
        {"cert-manager.io/inject-apiserver-ca", "cert-manager's cainjector"},
        {"service.beta.openshift.io/inject-cabundle", "OpenShift's service-ca operator"},
    };
    FOR_EACH_IN (row, injectors) {
        const char *source = object_annotation(object, row->annotation);
        if (source)
            return text_format(arena, "%s (%s: %s)", row->who, row->annotation, source);
    }
    return NULL;
}

static millis expiry_of(struct arena *arena, const X509 *certificate)
{
    struct tm at = {0};
    millis wall = 0;
    if (ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &at))
        timestamp_parse(text_format(arena, "%04d-%02d-%02dT%02d:%02d:%02dZ", at.tm_year + 1900,
                                    at.tm_mon + 1, at.tm_mday, at.tm_hour, at.tm_min, at.tm_sec),
                        &wall);
    return wall;
}

static void read_ca(const char *bundle, struct webhook_address *address)
{
    struct arena *scratch = arena_new();
    struct buf pem;
    address->ca = text_is_empty(bundle) ? CA_EMPTY : CA_UNREADABLE;
    if (!text_is_empty(bundle) && base64_decode(scratch, bundle, &pem)) {
        BIO *input = must_exist(BIO_new_mem_buf(buf_text(&pem), (int)pem.length));
        /* The last argument is a password, without which OpenSSL might prompt for one. */
        for (X509 *certificate; (certificate = PEM_read_bio_X509(input, NULL, NULL, (char[]){""}));
             X509_free(certificate)) {
            millis expiry = expiry_of(scratch, certificate);
            address->ca = CA_PRESENT;
            address->ca_expires_at = MAX(address->ca_expires_at, expiry);
        }
        BIO_free(input);
        ERR_clear_error(); /* libcurl would take the end of the bundle for an error of its own */
    }
    arena_free(scratch);
}

struct webhook_address webhook_address_from(struct arena *arena, const struct value *client_config)
{
    struct webhook_address address = {
        .namespace = value_text_copy(arena, client_config, "service.namespace"),
        .service = value_text_copy(arena, client_config, "service.name"),
        .port = value_int(client_config, "service.port", DEFAULT_PORT),
    };
    read_ca(value_text(client_config, "caBundle"), &address);
    return address;
}

/* Unlike elsewhere in the API, an absent selector matches everything here. */
static struct selector hook_selector(struct arena *arena, const struct value *selector)
{
    return selector ? selector_from(arena, selector) : (struct selector){0};
}

static void add_rules(struct arena *arena, struct webhook *hook, const struct value *rules)
{
    FOR_EACH_ITEM (entry, rules) {
        struct webhook_rule rule = {
            .groups = value_strings(arena, entry, "apiGroups"),
            .versions = value_strings(arena, entry, "apiVersions"),
            .resources = value_strings(arena, entry, "resources"),
            .operations = value_strings(arena, entry, "operations"),
            .scope = text_or(value_text_copy(arena, entry, "scope"), "*"),
        };
        VEC_ADD(arena, &hook->rules, rule);
    }
}

static struct webhook webhook_from(struct arena *arena, const struct value *item)
{
    struct webhook hook = {
        .name = text_or(value_text_copy(arena, item, "name"), ""),
        .address = webhook_address_from(arena, value_get(item, "clientConfig")),
        .namespace_selector = hook_selector(arena, value_get(item, "namespaceSelector")),
        .object_selector = hook_selector(arena, value_get(item, "objectSelector")),
        .fails_open = text_equal(value_text(item, "failurePolicy"), "Ignore"),
        .exact_version = text_equal(value_text(item, "matchPolicy"), "Exact"),
        .has_conditions = value_count(value_get(item, "matchConditions")) > 0,
        .timeout_seconds = value_int(item, "timeoutSeconds", DEFAULT_TIMEOUT_SECONDS),
    };
    add_rules(arena, &hook, value_get(item, "rules"));
    return hook;
}

struct webhook policy_constraints_from(struct arena *arena, const struct value *policy)
{
    const struct value *constraints = value_at(policy, "spec.matchConstraints");
    struct webhook hook = webhook_from(arena, constraints);
    hook.name = text_or(value_text_copy(arena, policy, "metadata.name"), "");
    add_rules(arena, &hook, value_get(constraints, "resourceRules"));
    return hook;
}

struct webhook_config webhook_config_from(struct arena *arena, const struct value *object,
                                          bool mutating)
{
    struct webhook_config config = {
        .name = text_or(value_text_copy(arena, object, "metadata.name"), ""),
        .mutating = mutating,
        .labels = labels_from(arena, value_at(object, "metadata.labels")),
        .injector = ca_injector(arena, object),
    };
    FOR_EACH_ITEM (item, value_get(object, "webhooks"))
        VEC_ADD(arena, &config.hooks, webhook_from(arena, item));
    return config;
}

struct object_ref webhook_config_ref(struct arena *arena, const struct webhook_config *config)
{
    return resource_ref(arena, config->mutating ? &MUTATING_WEBHOOKS : &VALIDATING_WEBHOOKS, NULL,
                        config->name);
}

static bool has_or_wildcard(const struct strings *list, const char *text)
{
    return strings_contain(list, text) || strings_contain(list, "*");
}

/* A wildcard after the slash also matches no subresource; without a slash, only that matches. */
static bool resource_matches(const char *pattern, const char *plural, const char *subresource)
{
    size_t length = strcspn(pattern, "/");
    const char *wanted = text_after(pattern, "/");
    bool any_resource = length == 1 && *pattern == '*';
    bool this_resource = strncmp(pattern, plural, length) == 0 && !plural[length];
    if (!any_resource && !this_resource)
        return false;
    return text_equal(wanted, "*") || text_equal(wanted, subresource);
}

static bool version_matches(const struct webhook_rule *rule,
                            const struct admission_request *request, bool exact_version)
{
    if (has_or_wildcard(&rule->versions, request->resource->version))
        return true;
    if (exact_version || !request->versions)
        return false;
    FOR_EACH (other, request->versions)
        if (strings_contain(&rule->versions, *other))
            return true;
    return false;
}

static bool rule_matches(const struct webhook_rule *rule, const struct admission_request *request,
                         bool exact_version)
{
    const struct resource *resource = request->resource;
    if (!has_or_wildcard(&rule->groups, resource->group))
        return false;
    if (!has_or_wildcard(&rule->operations, request->operation))
        return false;
    if (!TEXT_IS(rule->scope, "*", resource->namespaced ? "Namespaced" : "Cluster"))
        return false;
    if (!version_matches(rule, request, exact_version))
        return false;
    FOR_EACH (pattern, &rule->resources)
        if (resource_matches(*pattern, resource->plural, request->subresource))
            return true;
    return false;
}

const struct webhook_rule *webhook_matching_rule(const struct webhook *hook,
                                                 const struct admission_request *request)
{
    FOR_EACH (rule, &hook->rules)
        if (rule_matches(rule, request, hook->exact_version))
            return rule;
    return NULL;
}
