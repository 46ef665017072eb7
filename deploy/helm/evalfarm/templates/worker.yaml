{{- $name := include "evalfarm.name" $ }}
{{- $worker := .Values.worker }}
{{- $engine := .Values.engine }}
{{- $socket := "unix:///run/engine/docker.sock" }}
{{- if hasKey .Values.config "imageCache" }}
{{- fail "Set worker.imageCache.budget in place of config.imageCache." }}
{{- end }}
# A StatefulSet, so that a worker finds its images again after an upgrade, or after scaling to zero.
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "evalfarm.metadata" (list $ "worker") | nindent 2 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ int $worker.replicas }}
  {{- end }}
  serviceName: {{ $name }}-worker
  podManagementPolicy: Parallel
  {{- with $worker.updateStrategy }}
  updateStrategy: {{ toJson . }}
  {{- end }}
  selector:
    matchLabels: {{- include "evalfarm.selector" (list $ "worker") | nindent 6 }}
  template:
    metadata:
      {{- $settings := list .Values.auth.token .Values.redis.password .Values.redis.external.url .Values.keys .Values.config }}
      {{- include "evalfarm.podMetadata" (list $ "worker" $settings) | nindent 6 }}
    # It has no fsGroup, which would change the group of every file in the cached images.
    spec:
      {{- include "evalfarm.podSpec" (list $ "worker") | nindent 6 }}
      terminationGracePeriodSeconds: {{ int $worker.terminationGracePeriodSeconds }}
      # As process 1, the worker would ignore a SIGTERM that comes while it starts, and then take trials until it is killed.
      shareProcessNamespace: true
      initContainers:
        # With this restartPolicy it is a sidecar: it starts before the worker, and is stopped after the worker has drained.
        - name: engine
          restartPolicy: Always
          {{- include "evalfarm.image" (list $ $engine.image) | nindent 10 }}
          # Unless the first is "dockerd", the official image's entry point also opens the engine on a TCP port.
          args: {{ concat (list "dockerd" (print "--host=" $socket) "--group=1000") $engine.extraArgs | toJson }}
          env:
            - {name: DOCKER_HOST, value: {{ quote $socket }}}
            {{- range $engine.env }}
            - {{ toJson . }}
            {{- end }}
          startupProbe:
            exec: {command: [docker, version]}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          livenessProbe:
            exec: {command: [docker, version]}
            periodSeconds: 30
            timeoutSeconds: 20
            failureThreshold: 4
            terminationGracePeriodSeconds: 30
          securityContext: {privileged: true}
          resources: {{ toJson $engine.resources }}
          volumeMounts:
            - {name: socket, mountPath: /run/engine}
            - {name: images, mountPath: /var/lib/docker}
            {{- range $engine.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      containers:
        - name: worker
          {{- include "evalfarm.image" (list $ .Values.image) | nindent 10 }}
          {{- $args := list "worker" "--listen=0.0.0.0:7878" (print "--prefix=" .Values.redis.prefix) }}
          {{- $sizes := list (print "--slots=" (int $worker.slots)) (print "--image-cache=" $worker.imageCache.budget) }}
          args: {{ concat $args $sizes $worker.extraArgs | toJson }}
          workingDir: /config
          env:
            {{- include "evalfarm.farmEnv" $ | nindent 12 }}
            - {name: DOCKER_HOST, value: {{ quote $socket }}}
            {{- if $worker.credentialsSecret }}
            - {name: DOCKER_CONFIG, value: /config/credentials}
            {{- end }}
            {{- range $worker.env }}
            - {{ toJson . }}
            {{- end }}
          {{- with concat .Values.existingKeySecrets (empty .Values.keys | ternary list (list (print $name "-keys"))) }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- end }}
          ports:
            - {name: http, containerPort: 7878}
          # It listens once its engine has the default image, which a new worker must first build.
          startupProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 900
            terminationGracePeriodSeconds: 30
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # A hung worker cannot drain, so it does not get the pod's grace period.
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
            terminationGracePeriodSeconds: 30
          securityContext: {{- include "evalfarm.unprivileged" $ | nindent 12 }}
          resources: {{ toJson $worker.resources }}
          volumeMounts:
            - {name: socket, mountPath: /run/engine}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /config/evalfarm.yaml, subPath: evalfarm.yaml, readOnly: true}
            {{- if $worker.credentialsSecret }}
            - {name: credentials, mountPath: /config/credentials, readOnly: true}
            {{- end }}
            {{- range $worker.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: {{ $name }}-config}
        {{- with $worker.credentialsSecret }}
        - name: credentials
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- if not $worker.imageCache.persistent }}
        - name: images
          emptyDir: {sizeLimit: {{ quote $worker.imageCache.size }}}
        {{- end }}
        {{- range $worker.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
  {{- if $worker.imageCache.persistent }}
  persistentVolumeClaimRetentionPolicy: {whenScaled: Retain, whenDeleted: Delete}
  volumeClaimTemplates:
    - metadata: {name: images}
      spec: {{- include "evalfarm.claimSpec" $worker.imageCache | nindent 8 }}
  {{- end }}
---
# Names the workers' pods, for the StatefulSet and for Prometheus.
apiVersion: v1
kind: Service
metadata: {{- include "evalfarm.metadata" (list $ "worker") | nindent 2 }}
spec:
  clusterIP: None
  selector: {{- include "evalfarm.selector" (list $ "worker") | nindent 4 }}
  ports:
    - {name: http, port: 7878, targetPort: http}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "evalfarm.metadata" (list $ "config") | nindent 2 }}
data:
  evalfarm.yaml: | {{- toYaml .Values.config | nindent 4 }}
