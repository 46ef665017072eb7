{{- if .Values.serviceMonitor.enabled }}
{{- range $component := list "scheduler" "worker" }}
{{- $metadata := include "evalfarm.metadata" (list $ $component) | fromYaml }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- mergeOverwrite $metadata (dict "labels" $.Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "evalfarm.selector" (list $ $component) | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: {{ quote $.Values.serviceMonitor.interval }}
      authorization:
        type: Bearer
        credentials: {name: {{ include "evalfarm.tokenSecret" $ | quote }}, key: token}
{{- end }}
{{- end }}
