version: 1
ignore:
  - code: wrong-namespace
    kind: RoleBinding
    namespace: shop
    name: "*-metrics-reader"
    field: subjects[1].namespace
    reason: The second subject is the platform team's Prometheus.
