# Bound pods, with the annotations that Berth wrote on them.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: n1, labels: {berth.dev/gpu-model: A100}}
    status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 4}}
  - apiVersion: v1
    kind: Node
    metadata: {name: n2, labels: {berth.dev/gpu-model: A100}}
    status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 4}}
  - apiVersion: v1
    kind: Node
    metadata: {name: t1, labels: {berth.dev/gpu-model: T4}}
    status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 2}}
  - apiVersion: v1
    kind: Node
    metadata: {name: v1, labels: {berth.dev/gpu-model: V100}}
    status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 2}}
  - apiVersion: v1
    kind: Node
    metadata: {name: v2, labels: {berth.dev/gpu-model: V100}}
    status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 2}}
  - apiVersion: v1
    kind: Node
    metadata: {name: spare, labels: {berth.dev/gpu-model: L4}}
    status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 4}}
  - apiVersion: v1
    kind: Node
    metadata: {name: shared, labels: {berth.dev/gpu-model: L4}}
    status: {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 3}}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: owner
      namespace: ml
      uid: u1
      annotations:
        berth.dev/tenant: "green"
        berth.dev/gpus: "0,1"
        berth.dev/placement: "v1;gpus=0,1;cells=V100-NODE:0,1;at=2026-03-01T08:00:00Z;seq=1"
        berth.dev/placement-uid: "u1"
    spec:
      nodeName: v2
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: train-0
      namespace: ml
      uid: u2
      annotations:
        berth.dev/gang: "train"
        berth.dev/min-member: "3"
        berth.dev/role: "worker"
        berth.dev/gpus: "0,2"
        berth.dev/placement: "v1;gpus=0,2;done=worker:1;backfilled=true;at=2026-03-01T08:30:00Z;seq=2"
        berth.dev/placement-uid: "u2"
    spec:
      nodeName: spare
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: a
      namespace: ml
      uid: u3
      annotations:
        berth.dev/gpus: "0"
        berth.dev/placement: "v1;gpus=0;at=2026-03-01T09:00:00Z;seq=9"
        berth.dev/placement-uid: "u3"
    spec:
      nodeName: shared
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: b
      namespace: ml
      uid: u4
      annotations:
        berth.dev/gpus: "1"
        berth.dev/placement: "v1;gpus=1;at=2026-03-01T11:00:00Z;seq=11"
        berth.dev/placement-uid: "u4"
    spec:
      nodeName: shared
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
    status: {phase: Running}
  - apiVersion: v1
    kind: Pod
    metadata:
      name: c
      namespace: ml
      uid: u5
      annotations:
        berth.dev/gpus: "2"
        berth.dev/placement: "v1;gpus=2;at=2026-03-01T10:00:00Z;seq=10"
        berth.dev/placement-uid: "u5"
    spec:
      nodeName: shared
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
    status: {phase: Running}
