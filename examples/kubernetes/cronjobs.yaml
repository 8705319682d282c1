# The cells without pg_cron. The models run in the database, so these pods need little.
# Replace the image with one of yours that has pg-memory[cli], and give them an admin's DSN:
#   kubectl create secret generic pg-memory --from-literal=dsn=postgresql://...
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pg-memory-realtime
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65534}
          containers:
            - name: cell
              image: registry.example.com/pg-memory:0.1.0
              command: [pg-memory, run, realtime]
              env:
                - name: PG_MEMORY_DSN
                  valueFrom:
                    secretKeyRef: {name: pg-memory, key: dsn}
              resources:
                requests: {cpu: 50m, memory: 64Mi}
                limits: {memory: 128Mi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pg-memory-consolidate
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65534}
          containers:
            - name: cell
              image: registry.example.com/pg-memory:0.1.0
              command: [pg-memory, run, consolidate]
              env:
                - name: PG_MEMORY_DSN
                  valueFrom:
                    secretKeyRef: {name: pg-memory, key: dsn}
              resources:
                requests: {cpu: 50m, memory: 64Mi}
                limits: {memory: 128Mi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: pg-memory-maintenance
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 60
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, runAsUser: 65534}
          containers:
            - name: cell
              image: registry.example.com/pg-memory:0.1.0
              command: [pg-memory, run, maintenance]
              env:
                - name: PG_MEMORY_DSN
                  valueFrom:
                    secretKeyRef: {name: pg-memory, key: dsn}
              resources:
                requests: {cpu: 50m, memory: 64Mi}
                limits: {memory: 128Mi}
