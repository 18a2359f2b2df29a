apiVersion: example.com/v1
kind: AllThree
metadata:
  name: apps
  namespace: ops
  finalizers: [resources-finalizer.argocd.argoproj.io, finalizers.fluxcd.io]
  labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: ops}
  annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}
spec:
  prune: true
  targetNamespace: shop
  releaseName: db
  destination: {name: in-cluster}
status:
  inventory: {entries: [{id: shop_web_apps_Deployment, v: v1}, {id: _a__b_rbac_ClusterRole}]}
  resources: [{group: apps, kind: Deployment, namespace: shop, name: web, hook: true}]
  history: [{name: db, namespace: shop}]
