version: 1
filters:
  - {name: avoid, args: {node: n1}}
scores:
  - {name: balancedAllocation, weight: 2, resources: {cpu: 1, memory: 2, gpu: 3}, rounded: false}
  - {name: balanceChange, weight: 3, resources: {cpu: 1, gpu: 2}, rounded: false}
  - {name: leastAllocated, weight: 4, resources: {memory: 1}, rounded: true}
  - {name: mostAllocated}
  - name: requestedToCapacityRatio
    resources: {gpu: 1}
    shape: [{utilization: 0, score: 9}, {utilization: 70, score: 2}]
    rounded: false
  - {name: bestFit, scale: {cpu: 96, gpu: 4}, rounded: false}
  - packing
  - berth
  - fgd
  - idleGpuAvoidance
  - nodeAffinity
  - taintToleration
  - podAffinity
  - topologySpread
  - {name: Favourite, weight: 7, args: {node: n2}}
levels: [zone, rack]
cells: ../cells/cells.yaml
tenantNamespaces: {red: [ml, vision]}
queues:
  - name: research
    guaranteed: {gpu: 6, cpu: 48}
    max: {gpu: 8, memory: 1Ti}
    weight: 2.5
    namespaces: [ml]
    children: [{name: vision, guaranteed: {gpu: 4}}]
  - {name: serving}
reserveAfter: 10m
slowEviction: true
