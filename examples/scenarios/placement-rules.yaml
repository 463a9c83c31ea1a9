# Taints, spread and failures, with the rules spelt as in a Kubernetes manifest.
version: 1

nodes:
  - name: east
    allocatable: &machine {cpu: 32, memory: 128Gi}
    gpus: &cards {count: 2, model: L4, memory: 24Gi}
    labels: {zone: east}
  - {name: west, allocatable: *machine, gpus: *cards, labels: {zone: west}}
  - name: reserved
    allocatable: *machine
    gpus: *cards
    labels: {zone: west}
    taints: [{key: team, value: research, effect: NoSchedule}]

steps:
  # Two replicas that must be spread over the zones.
  - submit: &replica
      name: api-a
      labels: {app: api}
      requests: {cpu: 4, gpu: 1}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, labelSelector: {matchLabels: {app: api}}}
  - submit: {<<: *replica, name: api-b}

  # Only the tainted node has two cards left, so it takes a toleration.
  - ask: {name: sweep, requests: {gpu: 2}}
  - submit:
      name: sweep
      requests: {gpu: 2}
      tolerations: [{key: team, value: research}]

  # Nothing new goes to a failed card or node.
  - failGpu: {node: east, index: 1}
  - failNode: west
  - submit: {name: notebook, gpuMemory: 20Gi}
  - healNode: west
