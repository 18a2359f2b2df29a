{{- if .Values.hook }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: cleanup
  annotations: {helm.sh/hook: pre-delete}
{{- end }}
{{- if .Values.resource }}
---
apiVersion: {{ .Values.group }}/v1
kind: Druid
metadata:
  name: charted
spec: {}
{{- end }}
{{- with .Values.keptIn }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kept
  namespace: {{ . }}
  annotations: {helm.sh/resource-policy: keep}
{{- end }}
{{- with .Values.hookRuns }}
---
apiVersion: v1
kind: Pod
metadata:
  name: tidy
  annotations: {helm.sh/hook: pre-delete}
spec:
  containers: [{name: main, image: example.com/tools, command: [sh, -c, {{ quote . }}]}]
{{- end }}
