/* Objects as YAML documents, to be joined by writing one after another. A later key wins. */
#pragma once

#define DOCUMENT(api_version, kind, fields)                                                        \
    "{apiVersion: " api_version ", kind: " kind ", " fields "}\n---\n"

/* A base64 caBundle with one self-signed certificate. */
#define CA_BUNDLE                                                                                  \
    "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSFVNSUdIQWhRNEdoSXVmMVh3SnNFMVRSWUlrQ25jU1FFU2RqQUZC" \
    "Z01yWlhBd0RERUtNQWdHQTFVRUF3d0IKWVRBZ0Z3MHlOakV5TWpjeE1UUXhNREZhR0E4eU1USTJNVEl3TXpFeE5ERXdN" \
    "Vm93RERFS01BZ0dBMVVFQXd3QgpZVEFxTUFVR0F5dGxjQU1oQUU2S1lGc0ZnUm15bUh3SUpXQi9aMkZMa09tcUhGK05X" \
    "Umx4cC9CamxUV1JNQVVHCkF5dGxjQU5CQUNlNTRNL1lodWM0aHZTNkovMHRGNGdOT2Qxc1A2QlVkbFY3UmpOZEJDSmRr" \
    "d21sdGZUdk15dFEKNzlBMzZ5bWFVWnBnY3FUbnJoMk1zWVF3dlgraUNRWT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0t" \
    "LQo="

#define CRD_OF(plural, group, names, metadata, spec, conditions)                                   \
    DOCUMENT("apiextensions.k8s.io/v1", "CustomResourceDefinition",                                \
             "metadata: {name: " plural "." group ", " metadata "}, spec: {group: " group          \
             ", names: {plural: " plural ", " names "}, versions: [" V1 "], " spec                 \
             "}, status: {conditions: [" conditions "]}")
#define V1 "{name: v1, served: true, storage: true}"
#define ESTABLISHED "{type: Established, status: 'True'}, {type: NamesAccepted, status: 'True'}"
#define WIDGET_CRD_WITH(metadata, spec, conditions)                                                \
    CRD_OF("widgets", "example.com", "kind: Widget", metadata, spec, conditions)
#define WIDGET_CRD WIDGET_CRD_WITH("", "", ESTABLISHED)
#define WITH_V2 "versions: [" V1 ", {name: v2, served: true}], "
#define CONVERTS "conversion: {strategy: Webhook}"
#define GADGET_CRD CRD_OF("gadgets", "example.com", "kind: Gadget", "", "", ESTABLISHED)
/* A type that discovery lists, and that has no CRD. */
#define SERVED_TYPE(plural, group, kind)                                                           \
    DOCUMENT("v1", "OnlyInDiscovery",                                                              \
             "spec: {group: " group ", names: {kind: " kind ", plural: " plural                    \
             "}, versions: [" V1 "]}")
#define API_SERVICE(status)                                                                        \
    DOCUMENT("apiregistration.k8s.io/v1", "APIService",                                            \
             "metadata: {name: v1.example.com}, spec: {service: {namespace: op, name: api}}, "     \
             "status: {" status "}")

#define WIDGET_WITH(version, metadata)                                                             \
    DOCUMENT("example.com/" version, "Widget", "metadata: {name: w, " metadata "}")
#define WIDGET WIDGET_WITH("v1", "")
#define NAMESPACE(name, labels)                                                                    \
    DOCUMENT("v1", "Namespace", "metadata: {name: " name ", labels: {" labels "}}")

/* `type` is Mutating or Validating. The webhook has a url, and a rule for all of example.com. */
#define HOOK_IN(type, config, name, fields)                                                        \
    DOCUMENT("admissionregistration.k8s.io/v1", type "WebhookConfiguration",                       \
             "metadata: {name: " config "}, webhooks: [{name: " name                               \
             ", clientConfig: {url: 'https://hook.example.com'}, " RULE("'*'", "'*'", "'*'", "")   \
                 fields "}]")
#define HOOK(type, name, fields) HOOK_IN(type, name, name, fields)
#define RULE(operation, version, resource, more)                                                   \
    "rules: [{apiGroups: [example.com], apiVersions: [" version "], resources: [" resource         \
    "], operations: [" operation "], " more "}], "
#define AT_SERVICE_WITH(ca)                                                                        \
    "clientConfig: {service: {namespace: op, name: hook}, caBundle: '" ca "'}, "
#define AT_SERVICE AT_SERVICE_WITH(CA_BUNDLE)
#define FAILS_OPEN "failurePolicy: Ignore, "

#define SERVICE_IN(namespace, spec)                                                                \
    DOCUMENT("v1", "Service",                                                                      \
             "metadata: {name: hook, namespace: " namespace "}, "                                  \
                                                            "spec: {selector: {app: hook}, "       \
                                                            "ports: [{port: 443}], " spec "}")
#define SERVICE SERVICE_IN("op", "")
#define READY_ENDPOINT                                                                             \
    DOCUMENT(                                                                                      \
        "discovery.k8s.io/v1", "EndpointSlice",                                                    \
        "metadata: {name: hook-1, namespace: op, labels: {kubernetes.io/service-name: hook}}, "    \
        "ports: [{}], endpoints: [{}]")
#define POD(name, status)                                                                          \
    DOCUMENT("v1", "Pod",                                                                          \
             "metadata: {name: " name                                                              \
             ", namespace: op, labels: {app: hook}}, spec: {nodeName: node}, status: {" status     \
             "}")
#define WORKLOAD(kind, namespace, name, spec, status)                                              \
    DOCUMENT("apps/v1", kind,                                                                      \
             "metadata: {name: " name                                                              \
             ", namespace: " namespace "}, spec: {selector: {matchLabels: "                        \
                                       "{app: hook}}, template: {metadata: {labels: {app: "        \
                                       "hook}}}, " spec "}, status: {" status "}")

#define CORE_TYPES SERVED_TYPE("configmaps", "''", "ConfigMap") SERVED_TYPE("pods", "''", "Pod")
#define ON_CORE(operation, resource)                                                               \
    "rules: [{apiGroups: [''], apiVersions: [v1], resources: [" resource                           \
    "], operations: [" operation "]}], "
#define SERVED_HOOK(type, fields) HOOK(type, "h", AT_SERVICE fields) SERVICE READY_ENDPOINT
