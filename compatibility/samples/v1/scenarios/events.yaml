# What happens to nodes, cards and pods.
version: 1
nodes:
  - {name: a, gpus: 2}
steps:
  - failNode: a
  - submit: {name: one, requests: {gpu: 2}}
    # => state=waiting reasons~NODE_NOT_READY
  - cordon: a
  - healNode: a
  - ask: {requests: {gpu: 1}}
    # => state=waiting reasons~NODE_CORDONED
  - uncordon: a
    # => /jobs/one/state=running
  - finish: one
    # => state=finished
  - failGpu: {node: a, index: 0}
  - ask: {requests: {gpu: 1}}
    # => pods/0/gpus=[1]
  - submit: {name: two, requests: {gpu: 2}}
    # => state=waiting
  - healGpu: {node: a, index: 0}
    # => /jobs/two/state=running
  - submit: {name: three, requests: {gpu: 2}}
  - addNode: {name: b, count: 1, gpus: 2}
    # => /jobs/three/pods/0/node=b-0
  - cordon: b-0
  - addNode: {name: c, gpus: 2}
  - failPod: three-0
    # => /jobs/three/pods/0/node=c
  - removeNode: a
    # => /evicted=["two-0"]
  - finish: three-0
    # => /jobs/three/state=finished
  - bind: {name: held, node: c, gpus: [1], priority: 1, namespace: web, labels: {app: shop}}
    # => pods/0/gpus=[1]
  - restart: {}
  - ask: {requests: {gpu: 1}}
    # => pods/0/gpus=[0]
  - budget: {name: shop, namespace: web, selector: {matchLabels: {app: shop}}, allowed: 0}
  - policy: {version: 1, slowEviction: true}
  - submit: {name: urgent, priority: 2, requests: {gpu: 2}}
    # => state=waiting
  - removeBudget: shop
    # => /evicted=["held-0"] /jobs/urgent/state=reserving
  - finish: held
    # => /jobs/urgent/state=running
