# A HiveD configuration: two racks of two nodes, each with two sockets of four cards.
physicalCluster:
  cellTypes:
    SOCKET: {childCellType: A100, childCellNumber: 4}
    NODE: {childCellType: SOCKET, childCellNumber: 2, isNodeLevel: true}
    RACK: {childCellType: NODE, childCellNumber: 2}
  physicalCells:
    - cellType: RACK
      cellChildren: [{cellAddress: n1}, {cellAddress: n2}]
    - cellType: RACK
      cellChildren: [{cellAddress: n3}, {cellAddress: n4, pinnedCellId: lab}]

virtualClusters:
  red:
    virtualCells: [{cellType: RACK, cellNumber: 1}]
  blue:
    virtualCells: [{cellType: RACK.NODE.SOCKET, cellNumber: 2}]
    pinnedCells: [{pinnedCellId: lab}]
