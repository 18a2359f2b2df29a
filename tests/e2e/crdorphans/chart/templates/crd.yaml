{{- if .Values.crd }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: druids.{{ .Values.group }}
  annotations:
    {{- with .Values.keep }}
    helm.sh/resource-policy: {{ . }}
    {{- end }}
spec:
  group: {{ .Values.group }}
  scope: Namespaced
  names: {kind: Druid, plural: druids}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
{{- end }}
