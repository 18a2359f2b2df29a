apiVersion: v1
kind: ServiceAccount
metadata:
  name: druid-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: operator.{{ .Values.group }}
rules:
  - {apiGroups: [{{ .Values.group }}], resources: [druids], verbs: [get, list, watch, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: operator.{{ .Values.group }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator.{{ .Values.group }}}
subjects:
  - {kind: ServiceAccount, name: druid-operator, namespace: {{ .Release.Namespace }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: druid-operator
spec:
  replicas: 1
  selector: {matchLabels: {app: druid-operator}}
  template:
    metadata: {labels: {app: druid-operator}}
    spec:
      serviceAccountName: druid-operator
      nodeSelector: {pool: shared}
      containers: [{name: main, image: example.com/druid-operator:1}]
