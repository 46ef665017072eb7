{{- if not (include "evalfarm.hasExternalRedis" $) }}
{{- $name := include "evalfarm.name" $ }}
{{- $redis := .Values.redis }}
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "evalfarm.metadata" (list $ "redis") | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ $name }}-redis
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "evalfarm.selector" (list $ "redis") | nindent 6 }}
  template:
    metadata: {{- include "evalfarm.podMetadata" (list $ "redis" $redis.password) | nindent 6 }}
    spec:
      {{- include "evalfarm.podSpec" (list $ "redis") | nindent 6 }}
      securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      containers:
        - name: redis
          {{- include "evalfarm.image" (list $ $redis.image) | nindent 10 }}
          args:
            - redis-server
            - --requirepass
            - $(REDISCLI_AUTH)
            - --dir
            - /data
            - --appendonly
            - "yes"
            - --save
            - ""
            - --maxmemory
            - {{ quote $redis.maxmemory }}
            - --maxmemory-policy
            - noeviction
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: {{ include "evalfarm.redisSecret" $ | quote }}, key: password}
          ports:
            - {name: redis, containerPort: 6379}
          # redis-cli exits with 0 on an error too, such as while Redis loads its data.
          readinessProbe:
            exec: {command: [sh, -c, "redis-cli ping | grep -q PONG"]}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [sh, -c, "redis-cli ping | grep -qE 'PONG|LOADING'"]}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          securityContext: {{- include "evalfarm.unprivileged" $ | nindent 12 }}
          resources: {{ toJson $redis.resources }}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          {{- if $redis.persistence.enabled }}
          persistentVolumeClaim: {claimName: {{ $name }}-redis}
          {{- else }}
          emptyDir: {}
          {{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "evalfarm.metadata" (list $ "redis") | nindent 2 }}
spec:
  selector: {{- include "evalfarm.selector" (list $ "redis") | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
{{- if $redis.persistence.enabled }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{- include "evalfarm.metadata" (list $ "redis") | nindent 2 }}
spec: {{- include "evalfarm.claimSpec" $redis.persistence | nindent 2 }}
{{- end }}
{{- end }}
