/* The CRD ws.x.io with versions of a test's choice, and its resources, as YAML. */
#pragma once

#include "tests/unit/crdorphans/fixture.h"

#define SERVED "served: true"
#define STORAGE "served: true, storage: true"
#define UNSERVED "served: false"
#define WEBHOOK "conversion: {strategy: Webhook}"

/* `fields` are the properties of its spec. */
#define VERSION(name, flags, fields)                                                               \
    "{name: " name ", " flags ", schema: {openAPIV3Schema: {type: object, "                        \
    "properties: {spec: {type: object, properties: {" fields "}}}}}}, "

#define CRD_WITH(metadata, spec, versions, stored)                                                 \
    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, "                       \
    "metadata: {name: ws.x.io, " metadata "}, "                                                    \
    "spec: {group: x.io, names: {plural: ws, kind: W}, versions: [" versions "], " spec "}, "      \
    "status: {conditions: [{type: Established, status: 'True'}], storedVersions: [" stored "]}}\n"
#define CRD(versions, stored) CRD_WITH("", "", versions, stored)

#define ENTRY(manager, version, fields)                                                            \
    "{manager: " manager ", operation: Update, apiVersion: x.io/" version ", "                     \
    "fieldsV1: {'f:spec': {" fields "}}}, "
#define MANAGED(entries) "managedFields: [" entries "]"
#define APPLIED(json) "annotations: {kubectl.kubernetes.io/last-applied-configuration: '" json "'}"

#define W(version, metadata, spec)                                                                 \
    "{apiVersion: x.io/" version ", kind: W, "                                                     \
    "metadata: {name: w, namespace: ns, uid: w, " metadata "}, spec: {" spec "}}\n"
