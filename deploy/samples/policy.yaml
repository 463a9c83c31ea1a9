# Two teams share a cluster of racks. To use it, copy it over deploy/policy.yaml.
version: 1

# Node labels that nest, widest first. A gang names one in berth.dev/within or berth.dev/near.
levels: [topology.kubernetes.io/zone, example.com/rack]

# A gang that has waited this long holds room as it frees up. The default is 12h; never turns it off.
reserveAfter: 10m

# A pod names one in berth.dev/queue. Idle guarantees are lent, and taken back by eviction.
queues:
  - {name: research, guaranteed: {gpu: 16}, max: {gpu: 32}, namespaces: [research]}
  - {name: serving, guaranteed: {gpu: 8}, namespaces: [serving]}
