# Red owns a rack. Blue owns two sockets and the node pinned as "lab". Idle cards can be borrowed.
version: 1

policy:
  cells: ../cells/two-racks.yaml # it names the nodes too

steps:
  # Blue's pods stay out of the one whole rack, which red may want at any time.
  - submit: {name: notebook, tenant: blue, requests: {gpu: 1}}
  - submit: {name: demo, tenant: blue, pinnedCell: lab, requests: {gpu: 8}}

  # Priority -1 borrows beyond the quota ...
  - submit: {name: sweep, tenant: blue, priority: -1, requests: {gpu: 8}}

  # ... until the owner comes.
  - submit: {name: train, tenant: red, count: 2, requests: {gpu: 8}}

  # Beyond its quota a job waits, though cards are free. Another tenant's pinned cell is refused.
  - submit: {name: extra, tenant: red, requests: {gpu: 1}}
  - submit: {name: stray, tenant: red, pinnedCell: lab, requests: {gpu: 1}}

  # The placement records are all that a restart needs.
  - restart: {}
  - finish: train
