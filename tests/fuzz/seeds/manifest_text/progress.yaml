Pulled: example.com/web:1
Digest: sha256:01
---
apiVersion: v1
kind: Secret
Saving 1 charts
	cause
---
on: push
