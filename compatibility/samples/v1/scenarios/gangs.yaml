# Minimums, roles, locality and preemption.
version: 1
policy: {levels: [rack], scores: []}
nodes:
  - {name: a, gpus: 4, labels: {rack: one, row: one}}
  - {name: b, count: 2, gpus: 4, labels: {rack: two, row: two}}
steps:
  - ask: {count: 4, requests: {gpu: 4}}
    # => state=waiting
  - ask: {count: 4, minMember: 3, requests: {gpu: 4}}
    # => state=running waiting~ask-
  - ask:
      minMember: 1
      roleMinimums: {driver: 1}
      members:
        - {role: worker, count: 2, requests: {gpu: 1}}
        - {role: driver, requests: {gpu: 5}}
    # => state=waiting
  - ask: {count: 2, requests: {gpu: 4}}
    # => pods/0/node~b- pods/1/node~b-
  - ask: {count: 3, within: rack, requests: {gpu: 4}}
    # => state=waiting
  - policy: {scores: []}
  - ask: {count: 2, near: row, requests: {gpu: 4}}
    # => pods/0/node~b- pods/1/node~b-
  - ask: {count: 3, near: row, requests: {gpu: 4}}
    # => state=running
  - submit: {name: safe, protected: true, allowedNodes: [a], requests: {gpu: 4}}
  - bind: {name: bound, node: b-0, role: server, priority: 0, protected: true, requests: {gpu: 4}}
  - submit: {name: open, protected: true, members: [{protected: false, requests: {gpu: 4}}]}
  - ask: {priority: 5, count: 2, requests: {gpu: 4}}
    # => state=waiting /evicted=[]
  - ask: {priority: 5, preempts: false, requests: {gpu: 4}}
    # => state=waiting /evicted=[]
  - submit: {name: urgent, priority: 5, requests: {gpu: 4}}
    # => state=running /evicted=["open-0"]
