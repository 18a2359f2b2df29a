apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer, minimum: 1}, tags: {type: object, additionalProperties: {type: string}}, free: {x-kubernetes-preserve-unknown-fields: true}, nodes: {type: array, items: {type: object, properties: {role: {type: string, enum: [a, b]}}}}}}}}}}
status: {storedVersions: [v1]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  conversion: {strategy: None}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, required: [size], x-kubernetes-validations: [{rule: "true"}], properties: {size: {type: integer, minimum: 3}, free: {type: object, x-kubernetes-embedded-resource: true}, nodes: {type: array, maxItems: 1, items: {type: object}}}}}}}}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: a, managedFields: [{manager: helm, apiVersion: example.com/v0}]}
spec: {size: 1, tags: {a: b}, free: {kind: A, x: 1}, nodes: [{role: a}]}
fieldsV1: {"f:spec": {".": {}, "f:tags": {"f:a": {}}, "f:nodes": {'k:{"role":"a"}': {"f:role": {}}}}}
