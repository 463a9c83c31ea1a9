version: 1
policy:
  scores: [default, {name: Favourite, weight: 9999}]
  levels: [rack]
  cells:
    fromNodes:
      nvidiaSmi:
        A100: topo.txt
        T4: |
          GPU0 GPU1
          GPU0 X PIX
          GPU1 PIX X
    virtualClusters:
      red: {virtualCells: [{cellType: rack-1x4xA100.4xA100.2xA100-group, cellNumber: 1}]}
