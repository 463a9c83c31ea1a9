apiVersion: apps/v1
kind: Deployment
metadata: {name: berth, namespace: berth-system}
spec:
  # One pair leads and the other stands by.
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: berth}
  template:
    metadata:
      labels: {app.kubernetes.io/name: berth}
    spec:
      serviceAccountName: berth
      priorityClassName: system-cluster-critical
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: berth}
      # As a sidecar, Berth starts before its kube-scheduler and stops after it.
      initContainers:
        - name: berth
          image: berth
          restartPolicy: Always
          args:
            - serve
            - --in-cluster
            - --listen=127.0.0.1:8080
            - --monitor-listen=0.0.0.0:9090
            - --policy=/etc/berth/policy.yaml
            - --scheduler-name=berth
            - --lease=berth-system/berth
            - --state=berth-system/berth-state
            - --direct-binding
          ports: [{name: monitor, containerPort: 9090}]
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            # No subPath: the kubelet never updates a file mounted that way.
            - {name: policy, mountPath: /etc/berth, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: kube-scheduler
          image: kube-scheduler
          command: [kube-scheduler]
          args:
            - --config=/etc/kube-scheduler/scheduler.yaml
            - --authentication-skip-lookup=true
          livenessProbe:
            httpGet: {path: /livez, port: 10259, scheme: HTTPS}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: scheduler, mountPath: /etc/kube-scheduler, readOnly: true}
      volumes:
        - {name: policy, configMap: {name: berth-policy}}
        - {name: scheduler, configMap: {name: berth-scheduler}}
        - {name: tmp, emptyDir: {}}
