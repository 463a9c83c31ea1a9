# Cells from a file, and the terms of tenants' jobs.
version: 1
policy: {cells: ../cells/cells.yaml}
steps:
  - ask: {tenant: blue, pinnedCell: lab, requests: {gpu: 2}}
    # => guaranteed=true pods/0/node=n2
  - ask: {tenant: red, pinnedCell: lab, requests: {gpu: 1}}
    # => state=rejected
  - ask: {tenant: red, cardType: T4, requests: {gpu: 1}}
    # => guaranteed=true pods/0/node=t1
  - ask: {tenant: red, cardType: A100, requests: {gpu: 1}}
    # => guaranteed=true pods/0/node=n1
  - ask: {tenant: red, priority: -1, requests: {gpu: 1}}
    # => state=running guaranteed=false
  - ask: {tenant: red, count: 3, requests: {gpu: 2}}
    # => state=waiting
  - ask: {tenant: red, count: 3, anyChain: true, requests: {gpu: 2}}
    # => state=running guaranteed=true
  - bind: {name: demo, node: n2, gpus: [0, 1], tenant: blue, pinnedCell: lab}
    # => guaranteed=true
  - submit: {name: lazy, tenant: green, lazyPreemption: true, requests: {gpu: 2}}
    # => guaranteed=true
  - ask: {tenant: green, priority: 5, requests: {gpu: 2}}
    # => state=running /demoted=["lazy"] /evicted=[]
  - finish: lazy
  - bind: {name: idle, node: v1, gpus: [0, 1], tenant: green, priority: 0, lazyPreemption: true}
  - restart: {}
  - ask: {tenant: green, priority: 5, requests: {gpu: 2}}
    # => /demoted=["idle"]
  - addNode: {name: n1, gpus: {count: 4, model: A100}, allocatable: {cpu: 31, memory: 1Ti}}
  - audit: {}
    # => /audit/0/node=n1 /audit/0/resource=cpu /audit/0/deficit=1000
