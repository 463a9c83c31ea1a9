cells: ../cells/cells.yaml
