# An elastic Spark-like job fills the cluster. Training gangs take its extras first, and the job itself last.
version: 1

policy:
  levels: [rack]

nodes:
  - &machine
    name: east
    count: 2
    allocatable: {cpu: 64, memory: 512Gi}
    gpus: {count: 8, model: A100}
    labels: {rack: east}
  - {<<: *machine, name: west, labels: {rack: west}}

steps:
  # A driver and at least one executor. Of five executors four fit, and the fifth waits.
  - submit:
      name: spark
      minMember: 2
      roleMinimums: {driver: 1}
      members:
        - {role: driver, requests: {cpu: 4}}
        - {role: executor, count: 5, requests: {cpu: 32, gpu: 8}}

  # Both workers in one rack, or neither. Two executors make way, and Spark runs on.
  - ask: &train {name: train, priority: 5, within: rack, count: 2, requests: {cpu: 32, gpu: 8}}
  - submit: *train

  # No eviction could put three nodes in one rack, so nobody is evicted.
  - submit: {<<: *train, name: huge, priority: 9, count: 3}

  # A worker that fails is replaced within its rack.
  - failPod: train-1

  # This takes Spark below its minimum, so all of it goes.
  - submit: {<<: *train, name: tune}
