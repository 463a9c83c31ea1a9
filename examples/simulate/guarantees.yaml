levels: [rack]
reserveAfter: 30m
queues:
  - {name: research, guaranteed: {gpu: 24}}
  - {name: product, guaranteed: {gpu: 8}}
