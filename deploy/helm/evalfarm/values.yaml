# docs/kubernetes.md explains the chart.

# The image of the scheduler and the workers. It is not published: build docker/source.Dockerfile, and push it.
image:
  repository: evalfarm
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
# For the pods' own images, as [{name: SECRET}]. The images of tests need worker.credentialsSecret.
imagePullSecrets: []

# The token of the API, the dashboard and /metrics. With neither of these, one is generated and kept across upgrades.
auth:
  token: ""
  # A Secret with the key "token".
  existingSecret: ""

# Secret variables for the workers, such as ANTHROPIC_API_KEY.
keys: {}
# Secrets whose every key becomes a variable of the workers.
existingKeySecrets: []

# The workers' evalfarm.yaml: providers and rate limits.
config: {}

scheduler:
  # The store. Use a block device, since SQLite is not safe on NFS. `helm uninstall` leaves the claim.
  persistence:
    size: 50Gi
    # Empty is the cluster's default class.
    storageClass: ""
    existingClaim: ""
  service:
    type: ClusterIP
    port: 7878
    annotations: {}
  resources:
    requests: { cpu: 250m, memory: 512Mi }
  extraArgs: []
  # As in a container: [{name: NAME, value: VALUE}].
  env: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  serviceAccountName: ""
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

worker:
  # Not used with keda.enabled.
  replicas: 2
  # Trials that each worker runs at once. Raise engine.resources with it.
  slots: 4
  # How long a deleted worker may take to finish its trials. Those that take longer run again on another worker.
  terminationGracePeriodSeconds: 900
  imageCache:
    # The worker removes unused images beyond this. Keep it well below `size`, which also holds the containers.
    budget: 30g
    size: 60Gi
    # False uses the node's disk, and the images go with the pod.
    persistent: true
    storageClass: ""
  # A Secret whose files appear in /config/credentials: a cloud's credentials, or Docker's config.json.
  credentialsSecret: ""
  # The StatefulSet's updateStrategy. By default an upgrade replaces one worker at a time.
  updateStrategy: {}
  # For the worker's own process, which runs the checks. engine.resources is for the trials' containers.
  resources:
    requests: { cpu: 250m, memory: 512Mi }
  extraArgs: []
  env: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  # For a cloud's workload identity.
  serviceAccountName: ""
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Each worker's Docker engine. This sidecar is PRIVILEGED: it is root on its node.
engine:
  # It needs dockerd and docker on its PATH.
  image:
    repository: docker
    tag: 26-dind
    pullPolicy: IfNotPresent
  # Flags of dockerd. A build's downloads hang if the engine's MTU is larger than that of the pod's network.
  extraArgs: [--mtu=1280]
  # Such as HTTPS_PROXY, for pulls.
  env: []
  # Mounts of worker.extraVolumes, such as a registry's certificate under /etc/docker/certs.d.
  extraVolumeMounts: []
  # Reserves the node for the trials: a quarter of a core and 1 GiB for each slot.
  resources:
    requests: { cpu: "1", memory: 4Gi }

redis:
  # Your own Redis, in place of the chart's: give its URL, or a Secret with the key "url".
  external:
    url: ""
    existingSecret: ""
  # Keeps several fleets apart in one Redis.
  prefix: evalfarm

  # The rest is for the chart's Redis. With neither of these two, a password is generated and kept across upgrades.
  password: ""
  # A Secret with the key "password". It becomes part of a URL, so use only letters, digits and "._~-".
  existingSecret: ""
  image:
    repository: redis
    tag: 7-bookworm
    pullPolicy: IfNotPresent
  maxmemory: 2gb
  # It protects the results that arrive while the scheduler is down.
  persistence:
    enabled: true
    size: 8Gi
    storageClass: ""
  resources:
    requests: { cpu: 100m, memory: 2Gi }
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Scales the workers to one for every worker.slots trials that wait or run. It needs KEDA 2.14 or later.
keda:
  enabled: false
  minReplicas: 0
  maxReplicas: 10
  pollingIntervalSeconds: 15
  # How long the trials must have needed fewer workers before one is removed.
  cooldownSeconds: 300

# Has the Prometheus operator scrape the scheduler and the workers. Prometheus gets the token for that.
serviceMonitor:
  enabled: false
  interval: 30s
  # Those that your Prometheus selects its monitors by.
  labels: {}

# For the API and the dashboard.
ingress:
  enabled: false
  host: ""
  className: ""
  # The Secret with the host's certificate. Unless the controller has one of its own, the token is sent in the clear without it.
  tlsSecret: ""
  # Lift the controller's limit on a request's size here, since suites and bundles are uploaded.
  annotations: {}
