# Played under policy.yaml, for the keys that only show in use.
steps:
  - ask: {allowedNodes: [n1]}
    # => state=waiting reasons~FILTER
  - submit: {name: old, allowedNodes: [t1], requests: {gpu: 1}}
  - submit: {name: large, allowedNodes: [t1], requests: {gpu: 2}}
    # => state=waiting
  - advance: 10m
    # => /jobs/large/state=reserving
  - submit: {name: owner, tenant: red, cardType: T4, requests: {gpu: 2}}
    # => state=reserving /evicted=["old-0"]
