{{- if .Values.keda.enabled }}
{{- $name := include "evalfarm.name" $ }}
{{- $keda := .Values.keda }}
{{- if gt (int $keda.minReplicas) (int $keda.maxReplicas) }}
{{- fail "keda.minReplicas is more than keda.maxReplicas." }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "evalfarm.metadata" (list $ "worker") | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: {{ $name }}-worker}
  minReplicaCount: {{ int $keda.minReplicas }}
  maxReplicaCount: {{ int $keda.maxReplicas }}
  pollingInterval: {{ int $keda.pollingIntervalSeconds }}
  # KEDA removes the last worker, and the autoscaler that it creates removes the others.
  cooldownPeriod: {{ int $keda.cooldownSeconds }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: {{ int $keda.cooldownSeconds }}
  triggers:
    # It counts running trials too, so the last worker stays for as long as it is busy.
    - type: metrics-api
      metricType: AverageValue
      metadata:
        url: http://{{ $name }}-scheduler.{{ .Release.Namespace }}.svc:{{ int .Values.scheduler.service.port }}/metrics
        format: prometheus
        valueLocation: evalfarm_trials_unfinished
        targetValue: {{ int .Values.worker.slots | quote }}
        authMode: bearer
      authenticationRef: {name: {{ $name }}-worker}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "evalfarm.metadata" (list $ "worker") | nindent 2 }}
spec:
  secretTargetRef:
    - {parameter: token, name: {{ include "evalfarm.tokenSecret" $ | quote }}, key: token}
{{- end }}
