# Three nodes with two copies of each shard. It needs Kubernetes 1.28 or later, your own
# image in place of bole:local, and a Secret named bole. docs/operations.md has the steps.
apiVersion: v1
kind: Service
metadata:
  name: bole-peers
spec:
  clusterIP: None
  # Peers judge for themselves whether a copy can answer.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: bole}
  ports:
    - {name: peers, port: 5678, targetPort: peers}
---
apiVersion: v1
kind: Service
metadata:
  name: bole
spec:
  selector: {app.kubernetes.io/name: bole}
  ports:
    - {name: http, port: 4678, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bole
spec:
  # Any two nodes together hold every shard.
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: bole}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: bole
spec:
  serviceName: bole-peers
  # This goes with -peers below; scaling alone adds no shard.
  replicas: 3
  # The first start loads all nodes at once. An update still takes one at a time.
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate}
  # A new pod has a new address. The next one stays until DNS caches, of 30 s as a rule, have it.
  minReadySeconds: 45
  selector:
    matchLabels: {app.kubernetes.io/name: bole}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bole}
    spec:
      automountServiceAccountToken: false
      # These would be variables named BOLE_PORT and the like.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 70
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          # Two nodes on one machine would lose a shard with it.
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: bole}
      containers:
        - name: bole
          image: bole:local
          args:
            - serve
            - -index_num=$(POD_INDEX)
            - -peers=bole-0.bole-peers:5678,bole-1.bole-peers:5678,bole-2.bole-peers:5678
            - -replicas=2
            # The pod's own name may not resolve yet when it starts.
            - -listen=:5678
            - -http=:4678
          env:
            - name: POD_INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
          # BOLE_DSN, BOLE_READ_KEY, BOLE_WRITE_KEY and BOLE_CLUSTER_KEY.
          envFrom:
            - secretRef: {name: bole}
          ports:
            - {name: http, containerPort: 4678}
            - {name: peers, containerPort: 5678}
          # The port opens once the saved index is read. A load from SQL comes after that.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          lifecycle:
            # The node serves on until the Service has stopped sending it new connections.
            preStop:
              exec: {command: [sleep, "10"]}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data/bole-data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
