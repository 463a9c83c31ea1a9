version: 1
policy:
  reserveAfter: never
  minRuntime: 30m
  queues:
    - {name: patient}
    - {name: hasty, minRuntime: 5m}
nodes:
  - {name: n, count: 2, gpus: 8}
steps:
  - submit: {name: a, queue: patient, requests: {gpu: 8}}
  - submit: {name: b, queue: hasty, requests: {gpu: 8}}
  - submit: {name: over-a, queue: patient, priority: 10, requests: {gpu: 8}}
    # => state=waiting reasons~MIN_RUNTIME
  - submit: {name: over-b, queue: hasty, priority: 10, requests: {gpu: 8}}
    # => state=waiting reasons~MIN_RUNTIME
  - advance: 6m
    # => /evicted=["b-0"]
  - advance: 25m
    # => /evicted=["a-0"]
  - finish: over-b
  - submit: {name: wide, queue: patient, count: 2, requests: {gpu: 8}}
  - advance: 13h
  - submit: {name: late, queue: patient, priority: 0, requests: {gpu: 8}}
    # => state=running
