apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true}]
  conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: ops, name: hook}}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: ops}}
---
{apiVersion: v1, kind: Secret, metadata: {name: tls, namespace: ops}, data: {tls.crt: ""}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: ops}, spec: {selector: {app: op}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: op, namespace: ops}
spec:
  template:
    metadata: {labels: {app: op}}
    spec: {serviceAccountName: op, volumes: [{secret: {secretName: tls}}], containers: [{name: a}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: op, namespace: ops}
rules: [{apiGroups: [example.com], resources: [widgets], verbs: [watch, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: op, namespace: ops}
roleRef: {kind: Role, name: op}
subjects: [{kind: ServiceAccount, name: op, namespace: ops}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: op}
webhooks:
- name: a.example.com
  clientConfig: {service: {namespace: ops, name: hook}}
  rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: [CREATE]}]
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, annotations: {helm.sh/hook: test}}}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: b}}
