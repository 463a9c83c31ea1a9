# The cells promise 8 CPUs with each card. A daemon pod that arrives later takes 1.5 of the node's 64,
# so only seven cards can still have theirs. The audit says so at once, and again when it is over.
version: 1

policy:
  cells:
    physicalCluster:
      skuTypes:
        A100: {gpu: 1, cpu: 8}
      cellTypes:
        NODE: {childCellType: A100, childCellNumber: 8, isNodeLevel: true}
      physicalCells:
        - {cellType: NODE, cellAddress: a}
    virtualClusters:
      red:
        virtualCells: [{cellType: NODE, cellNumber: 1}]

nodes:
  - {name: a, allocatable: {cpu: 64, memory: 512Gi}, gpus: {count: 8, model: A100}}

steps:
  - audit: {}
  - bind: {name: weave, node: a, kind: daemon, requests: {cpu: 1500m}}
  - audit: {} # one stranded card; 7,812 millicores a card would be safe
  - finish: weave
  - audit: {}
