{{/* A Service's name starts with a letter. A StatefulSet's may have 52 characters, and "-scheduler" takes ten. */}}
{{- define "evalfarm.name" -}}
{{- $name := contains "evalfarm" .Release.Name | ternary .Release.Name (printf "%s-evalfarm" .Release.Name) -}}
{{- regexReplaceAll "^[0-9]" $name "r${0}" | replace "." "-" | trunc 42 | trimSuffix "-" -}}
{{- end -}}

{{/* These three take (list $ COMPONENT). A pod's labels hold no version, so that a new chart alone restarts nothing. */}}
{{- define "evalfarm.selector" -}}
app.kubernetes.io/name: evalfarm
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "evalfarm.labels" -}}
{{- $chart := (first .).Chart -}}
{{ include "evalfarm.selector" . }}
app.kubernetes.io/version: {{ $chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
helm.sh/chart: {{ printf "%s-%s" $chart.Name $chart.Version | replace "+" "_" }}
{{- end -}}

{{- define "evalfarm.metadata" -}}
name: {{ include "evalfarm.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "evalfarm.labels" . | nindent 2 }}
{{- end -}}

{{/* Takes (list $ COMPONENT SETTINGS). The pods are replaced when SETTINGS change, which they read only at their start. */}}
{{- define "evalfarm.podMetadata" -}}
{{- $values := get (first .).Values (index . 1) -}}
{{- $selector := include "evalfarm.selector" (initial .) | fromYaml -}}
labels: {{- merge $selector $values.podLabels | toYaml | nindent 2 }}
{{- /* The settings hold secrets, and more people may read a pod than a Secret. This is scrypt, so each guess is slow. */}}
{{- $checksum := derivePassword 1 "maximum" (last . | toJson) (include "evalfarm.name" (first .)) (first .).Release.Namespace | sha256sum }}
annotations: {{- merge (dict "checksum/settings" $checksum) $values.podAnnotations | toYaml | nindent 2 }}
{{- end -}}

{{/* What every pod has. Takes (list $ COMPONENT). */}}
{{- define "evalfarm.podSpec" -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{- with (first .).Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- $values := get (first .).Values (last .) }}
{{- range $field := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes (list $ IMAGE). */}}
{{- define "evalfarm.image" -}}
{{- $image := last . -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default (first .).Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end -}}

{{- define "evalfarm.unprivileged" -}}
runAsNonRoot: true
runAsUser: 1000
runAsGroup: 1000
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end -}}

{{/* Takes the values that have a size and a storageClass. */}}
{{- define "evalfarm.claimSpec" -}}
accessModes: [ReadWriteOnce]
resources:
  requests:
    storage: {{ .size | quote }}
{{- with .storageClass }}
storageClassName: {{ quote . }}
{{- end }}
{{- end -}}

{{/* Empty if the chart runs Redis itself. */}}
{{- define "evalfarm.hasExternalRedis" -}}
{{- if or .Values.redis.external.url .Values.redis.external.existingSecret }}true{{ end -}}
{{- end -}}

{{- define "evalfarm.tokenSecret" -}}
{{- .Values.auth.existingSecret | default (printf "%s-auth" (include "evalfarm.name" .)) -}}
{{- end -}}

{{- define "evalfarm.redisSecret" -}}
{{- $redis := include "evalfarm.hasExternalRedis" . | empty | ternary .Values.redis .Values.redis.external -}}
{{- $redis.existingSecret | default (printf "%s-redis" (include "evalfarm.name" .)) -}}
{{- end -}}

{{/* The variables with which the scheduler and the workers join the farm. */}}
{{- define "evalfarm.farmEnv" -}}
- name: HOME
  value: /tmp
- name: EVALFARM_TOKEN
  valueFrom:
    secretKeyRef: {name: {{ include "evalfarm.tokenSecret" . | quote }}, key: token}
{{- if include "evalfarm.hasExternalRedis" . }}
- name: EVALFARM_REDIS
  valueFrom:
    secretKeyRef: {name: {{ include "evalfarm.redisSecret" . | quote }}, key: url}
{{- else }}
- name: REDIS_PASSWORD
  valueFrom:
    secretKeyRef: {name: {{ include "evalfarm.redisSecret" . | quote }}, key: password}
- name: EVALFARM_REDIS
  value: redis://:$(REDIS_PASSWORD)@{{ include "evalfarm.name" . }}-redis.{{ .Release.Namespace }}.svc:6379
{{- end }}
{{- end -}}

{{/*
Takes (list $ SECRET KEY). Gives that key of the installed Secret, or else a random value, in base64.
Without a cluster, as in `helm template`, the value is new each time.
*/}}
{{- define "evalfarm.keptOrRandom" -}}
{{- $installed := lookup "v1" "Secret" (first .).Release.Namespace (index . 1) | default dict -}}
{{- dig "data" (last .) "" $installed | default (randAlphaNum 48 | b64enc) -}}
{{- end -}}
