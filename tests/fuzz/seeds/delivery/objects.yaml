{apiVersion: v1, kind: ConfigMap, metadata: {name: vars}, data: {A: b, values.yaml: "a: ${A:=c}"}}
---
{apiVersion: x/v1, kind: ArtifactGenerator, spec: {artifacts: [{name: a, copy: [{from: "@r/apps/**", to: "@artifact/"}]}]}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
spec:
  path: ./web
  targetNamespace: shop
  sourceRef: {kind: ExternalArtifact, name: a}
  patches: [{patch: "[]", target: {kind: Service}}]
  postBuild: {substitute: {B: c}, substituteFrom: [{kind: ConfigMap, name: vars}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
spec: {chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository}}}, valuesFrom: [{kind: ConfigMap, name: vars}]}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
spec:
  generators:
    - matrix: {generators: [{list: {elements: [{env: prod}]}}, {git: {directories: [{path: apps/*}]}}]}
  template:
    spec:
      destination: {namespace: "{{ .env }}"}
      sources: [{path: "{{path}}", helm: {valueFiles: [$v/a.yaml], parameters: [{name: a, value: "b,c"}]}}]
