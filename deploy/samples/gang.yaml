# A launcher and four workers of four cards each. The launcher and two workers start together or not at
# all; the other two join when there is room.
apiVersion: batch/v1
kind: Job
metadata: {name: train-launcher}
spec:
  template:
    metadata:
      annotations:
        berth.dev/gang: train
        berth.dev/min-member: "3"
        berth.dev/role: launcher
        berth.dev/role-min: "1"
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            requests: {cpu: "1", memory: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: train-worker}
spec:
  parallelism: 4
  completions: 4
  template:
    metadata:
      annotations:
        berth.dev/gang: train
        berth.dev/min-member: "3"
        berth.dev/role: worker
        berth.dev/role-min: "2"
    spec:
      schedulerName: berth
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "600"]
          resources:
            requests: {cpu: "4", memory: 16Gi}
            limits: {nvidia.com/gpu: 4}
