# What nodes have and pods ask for. Without scores, the first node that fits wins.
version: 1
policy: {scores: []}
nodes:
  - {name: shut, cordoned: true, allocatable: {cpu: 64, memory: 1Ti}}
  - {name: slot, allocatable: {cpu: 1, memory: 1Gi, pods: 1}}
  - &small {name: small, allocatable: {cpu: 2500m, memory: 8Gi}}
  - {<<: *small, name: 007, labels: {release: 1.10}}
  - {name: large, allocatable: {cpu: 8, memory: 64Gi, example.com/fpga: 1}}
  - {name: plain, gpus: 1}
  - {name: g, count: 2, gpus: {count: 4, model: A100, memory: 40Gi}}
  - {name: h, gpus: {count: 2, model: H100, memory: 80Gi}, allocatable: {cpu: 3}}
steps:
  - submit: {name: first, requests: {cpu: 100m}}
    # => pods/0/node=slot pods/0/name=first-0
  - ask: {requests: {cpu: 2.5}}
    # => pods/0/node=small
  - ask: {name: slots, requests: {cpu: 100m}}
    # => pods/0/node=small
  - ask: {requests: {memory: 9Gi}}
    # => pods/0/node=large
  - ask: {requests: {example.com/fpga: 1}}
    # => pods/0/node=large
  - ask: {nodeSelector: {release: "1.10"}, requests: {cpu: 2}}
    # => pods/0/node=007
  - ask: {nodeSelector: {kubernetes.io/hostname: g-1}}
    # => pods/0/node=g-1
  - ask: {allowedNodes: [h]}
    # => pods/0/node=h
  - ask: {requests: {gpu: 1}}
    # => pods/0/node=plain pods/0/gpus=[0]
  - ask: {requests: {gpu: 1}, gpuModels: [H100, B200]}
    # => pods/0/node=h
  - ask: {gpuMemory: 41Gi}
    # => pods/0/node=h
  - ask: {count: 2, requests: {gpu: 0.5}, allowedNodes: [plain]}
    # => state=running pods/1/gpus=[0]
  - ask: {count: 3, requests: {gpu: 0.5}, allowedNodes: [plain]}
    # => state=waiting
  - ask: {count: 2, requests: {gpu: 2}, gpuMemory: 40Gi, allowedNodes: [h]}
    # => state=running pods/1/gpus=[0,1]
  - ask:
      containers:
        - {name: train, requests: {gpu: 1, cpu: 1}, gpuModels: [H100]}
        - {name: serve, requests: {cpu: 2}, gpuMemory: 10Gi}
    # => pods/0/node=h pods/0/gpus=[0,1] pods/0/gpusByClaim~],[
  - ask: {containers: [{requests: {cpu: 2}}, {requests: {cpu: 2}}]}
    # => pods/0/node=large
  - bind: {name: web, node: small, hostPorts: [80, {hostPort: 53, protocol: UDP, hostIP: 10.0.0.1}]}
  - ask: {allowedNodes: [small], hostPorts: [{hostPort: 80, protocol: TCP}]}
    # => state=waiting reasons~HOST_PORT
  - ask: {allowedNodes: [small], hostPorts: [{hostPort: 53, protocol: UDP}]}
    # => state=waiting
  - ask: {allowedNodes: [small], hostPorts: [53, {hostPort: 53, protocol: SCTP}, {hostPort: 53, protocol: UDP, hostIP: 10.0.0.2}]}
    # => state=running
  - bind: {name: agent, node: small, kind: daemon, requests: {cpu: 2}}
  - ask: {allowedNodes: [small], requests: {cpu: 1}}
    # => neverFits=true
  - bind: {name: alien, node: 007, kind: foreign, priority: 0, requests: {cpu: 2}}
  - ask: {allowedNodes: [007], priority: 9, requests: {cpu: 1}}
    # => neverFits=true
  - submit: {name: api, kind: service, allowedNodes: [large], requests: {cpu: 4}}
  - submit: {name: etl, kind: batch, allowedNodes: [large], requests: {cpu: 4}}
  - ask: {allowedNodes: [large], requests: {cpu: 8}}
    # => state=waiting neverFits=false
