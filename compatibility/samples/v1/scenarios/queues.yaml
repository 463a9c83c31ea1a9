# Queues, held room and demand for new nodes.
version: 1
policy:
  reserveAfter: 1h30m
  queues:
    - name: research
      max: {gpu: 24}
      children: [{name: vision, guaranteed: {gpu: 4}}, {name: speech}]
    - {name: serving, guaranteed: {gpu: 4}, namespaces: [web]}
nodes:
  - {name: n, count: 2, gpus: 4, labels: {rack: old}}
steps:
  - ask: {queue: serving, requests: {gpu: 1}}
    # => state=rejected
  - bind: {name: detect, node: n-0, queue: research.vision, priority: 0, runtime: 1d, requests: {gpu: 4}}
  - submit: {name: listen, queue: research.speech, requests: {gpu: 4}}
  - submit: {name: chat, queue: serving, namespace: web, runtime: 2d, requests: {gpu: 4}}
    # => state=running /evicted=["listen-0"]
  - ask: {queue: research.speech, count: 6, requests: {gpu: 4}}
    # => state=waiting reasons~QUEUE_LIMIT
  - submit: {name: large, queue: research.speech, count: 2, requests: {gpu: 4}}
  - demand: {}
    # => /demand/pods=["large-0","large-1"]
  - advance: 89m
  - finish: chat
  - advance: 90s
    # => /jobs/large/state=reserving /jobs/large/expectedStart=86400
  - ask: {queue: research.speech, runtime: 2d, requests: {gpu: 1}}
    # => state=waiting
  - ask: {queue: research.speech, runtime: 1h, requests: {gpu: 1}}
    # => state=running
  - finish: large
  - submit:
      name: wide
      count: 4
      within: rack
      nodeSelector: {pool: new}
      requests: {gpu: 1, cpu: 2}
  - demand:
      templates:
        - {name: few, maxCount: 1, gpus: 1, allocatable: {cpu: 8}, labels: {pool: new, rack: few}}
        - {name: tainted, gpus: 8, allocatable: {cpu: 8}, labels: {pool: new, rack: far}, taints: [{key: spot, effect: NoSchedule}]}
    # => /demand/starts=[]
  - demand:
      templates:
        - name: fresh
          gpus: {count: 4, model: A100}
          allocatable: {cpu: 8}
          labels: {pool: new}
          daemons: [{requests: {cpu: 3}}]
          newDomains: {rack: 2}
    # => /demand/nodes/fresh=2 /demand/unmet=[]
