group: example.com
crd: true
keep: ""
hook: false
resource: false
keptIn: ""
hookRuns: ""
