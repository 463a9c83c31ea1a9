version: 1
kubeApiServerAddress: http://cluster.invalid:8080
kubeConfigFilePath: /etc/hived/kubeconfig
webServerAddress: ":9096"
forcePodBindThreshold: 3
waitingPodSchedulingBlockMilliSec: 50
templates:
  pair: &pair {childCellNumber: 2}
physicalCluster:
  skuTypes:
    A100: {gpu: 1, cpu: 8, memory: 64Gi}
  cellTypes:
    SOCKET: {<<: *pair, childCellType: A100}
    NODE: {<<: *pair, childCellType: SOCKET, isNodeLevel: true}
    RACK: {<<: *pair, childCellType: NODE}
    T4-NODE: {<<: *pair, childCellType: T4, isNodeLevel: true}
    V100-NODE: {<<: *pair, childCellType: V100, isNodeLevel: true}
  physicalCells:
    - cellType: RACK
      cellChildren:
        - cellAddress: n1
          cellChildren:
            - cellChildren: [{cellAddress: 0}, {cellAddress: 2}]
            - cellChildren: [{cellAddress: 1}, {cellAddress: 3}]
        - {cellAddress: n2, pinnedCellId: lab}
    - {cellType: T4-NODE, cellAddress: t1}
    - {cellType: V100-NODE, cellAddress: v1}
    - {cellType: V100-NODE, cellAddress: v2}
virtualClusters:
  red:
    virtualCells:
      - {cellType: RACK.NODE.SOCKET, cellNumber: 2}
      - {cellType: T4-NODE, cellNumber: 1}
  blue:
    pinnedCells: [{pinnedCellId: lab}]
  green:
    virtualCells: [{cellType: V100-NODE, cellNumber: 1}]
