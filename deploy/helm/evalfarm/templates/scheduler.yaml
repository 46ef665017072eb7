{{- $name := include "evalfarm.name" $ }}
{{- $scheduler := .Values.scheduler }}
# A StatefulSet starts a pod only once the old one is gone, so the store never has two writers.
# A Deployment would replace a deleted pod at once, even with the strategy Recreate.
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "evalfarm.metadata" (list $ "scheduler") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ $name }}-scheduler
  # With the default, an upgrade could not replace a pod that never got ready.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "evalfarm.selector" (list $ "scheduler") | nindent 6 }}
  template:
    metadata:
      {{- $settings := list .Values.auth.token .Values.redis.password .Values.redis.external.url }}
      {{- include "evalfarm.podMetadata" (list $ "scheduler" $settings) | nindent 6 }}
    spec:
      {{- include "evalfarm.podSpec" (list $ "scheduler") | nindent 6 }}
      # As process 1, the scheduler would ignore a SIGTERM that comes while it starts.
      shareProcessNamespace: true
      securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: scheduler
          {{- include "evalfarm.image" (list $ .Values.image) | nindent 10 }}
          {{- $args := list "scheduler" "--listen=0.0.0.0:7878" "--store=/store" (print "--prefix=" .Values.redis.prefix) }}
          args: {{ concat $args $scheduler.extraArgs | toJson }}
          env:
            {{- include "evalfarm.farmEnv" $ | nindent 12 }}
            {{- range $scheduler.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: http, containerPort: 7878}
          # It listens once it has upgraded the store's format.
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 900
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Ten minutes, since it does not answer while `gc` shrinks a large store.
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 30
          securityContext: {{- include "evalfarm.unprivileged" $ | nindent 12 }}
          resources: {{ toJson $scheduler.resources }}
          volumeMounts:
            - {name: store, mountPath: /store}
            - {name: tmp, mountPath: /tmp}
            {{- range $scheduler.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: store
          persistentVolumeClaim:
            claimName: {{ $scheduler.persistence.existingClaim | default (print $name "-store") | quote }}
        - {name: tmp, emptyDir: {}}
        {{- range $scheduler.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "evalfarm.metadata" (list $ "scheduler") | nindent 2 }}
  {{- with $scheduler.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ $scheduler.service.type }}
  # There is no other pod to turn to, and without Redis this one still serves results and says what a run waits for.
  publishNotReadyAddresses: true
  selector: {{- include "evalfarm.selector" (list $ "scheduler") | nindent 4 }}
  ports:
    - {name: http, port: {{ int $scheduler.service.port }}, targetPort: http}
{{- if not $scheduler.persistence.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "evalfarm.metadata" (list $ "store") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec: {{- include "evalfarm.claimSpec" $scheduler.persistence | nindent 2 }}
{{- end }}
