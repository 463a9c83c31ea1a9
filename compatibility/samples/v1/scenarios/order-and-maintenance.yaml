version: 1
policy: {order: sjf, levels: [rack]}
nodes:
  - {name: a, count: 2, gpus: 8, labels: {rack: a}}
steps:
  - maintenance: {nodes: [a-0, a-1], in: 2h, for: 4h}
  - submit: {name: alone, runtime: 1h, exclusive: rack, requests: {gpu: 1}}
    # => state=running
  - submit: {name: long, runtime: 3h, requests: {gpu: 8}}
    # => expectedStart=21600
  - submit: {name: short, runtime: 30m, requests: {gpu: 8}}
    # => position=1
    # => expectedStart=3600
    # => reasons~EXCLUSIVE_DOMAIN
  - ask: {runtime: 45m, requests: {gpu: 8}}
    # => position=2
    # => expectedStart=3600
