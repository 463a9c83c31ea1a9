version: 1
nodes:
  - {name: n, count: 2, gpus: 8}
steps:
  - submit: {name: old, requests: {gpu: 8}}
  - advance: 5h
  - submit: {name: young, requests: {gpu: 8}}
  - advance: 1h
  - ask: {priority: 10, requests: {gpu: 8}}
    # => /evicted=["young-0"]
  - checkpoint: old
    # => state=running
  - ask: {priority: 10, requests: {gpu: 8}}
    # => /evicted=["old-0"]
