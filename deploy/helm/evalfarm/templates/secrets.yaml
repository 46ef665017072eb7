{{- $redis := .Values.redis }}
{{- if and .Values.auth.token .Values.auth.existingSecret }}
{{- fail "Set auth.token or auth.existingSecret, and not both." }}
{{- end }}
{{- if gt (list $redis.password $redis.existingSecret $redis.external.url $redis.external.existingSecret | compact | len) 1 }}
{{- fail "Set only one of redis.password, redis.existingSecret, redis.external.url and redis.external.existingSecret." }}
{{- end }}

{{- if not .Values.auth.existingSecret }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "evalfarm.metadata" (list $ "auth") | nindent 2 }}
data:
  {{- $generated := include "evalfarm.keptOrRandom" (list $ (include "evalfarm.tokenSecret" $) "token") }}
  token: {{ b64enc .Values.auth.token | default $generated | quote }}
{{- end }}

{{- if not (or $redis.existingSecret $redis.external.existingSecret) }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "evalfarm.metadata" (list $ "redis") | nindent 2 }}
data:
  {{- if $redis.external.url }}
  url: {{ b64enc $redis.external.url | quote }}
  {{- else }}
  {{- $generated := include "evalfarm.keptOrRandom" (list $ (include "evalfarm.redisSecret" $) "password") }}
  password: {{ b64enc $redis.password | default $generated | quote }}
  {{- end }}
{{- end }}

{{- with .Values.keys }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "evalfarm.metadata" (list $ "keys") | nindent 2 }}
data:
  {{- range $name, $value := . }}
  {{ quote $name }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}
