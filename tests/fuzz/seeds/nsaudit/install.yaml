# Source: a/crds/a.yaml
{apiVersion: v1, kind: APIService, metadata: {name: a, annotations: {cert-manager.io/inject-ca-from: b/c}}, spec: {service: {name: web, namespace: &n b}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web, labels: {a: b}}, spec: {selector: {a: b}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app, namespace: b}}
---
{apiVersion: v1, kind: RoleBinding, metadata: {name: r, namespace: b}, roleRef: {kind: Role, name: r}, subjects: [{kind: ServiceAccount, name: app, namespace: b}]}
---
{apiVersion: a.b/v1, kind: ServiceMonitor, spec: {selector: {matchLabels: {a: b}}, namespaceSelector: {matchNames: [b]}, x: {kind: Service, name: web, namespace: c}}}
---
apiVersion: v1
kind: Pod
metadata: {name: p, labels: {a: b}}
spec:
  serviceAccountName: app
  containers:
  - args:
    - --publish-service=b/web
    - |
      http://web.b.svc system:serviceaccount:c:app http://web.default:80
