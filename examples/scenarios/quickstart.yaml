# A short tour. Add --explain to see why each node won or lost, or --json to use the result.
# Every key is described in docs/scenarios.md.
version: 1

nodes:
  - name: a100
    count: 2 # a100-0 and a100-1
    allocatable: {cpu: 64, memory: 512Gi}
    gpus: {count: 4, model: A100, memory: 80Gi}
  - name: small
    allocatable: {cpu: 16, memory: 64Gi}

steps:
  # Whole cards.
  - submit: {name: train, requests: {cpu: 32, memory: 256Gi, gpu: 4}}

  # Shares of a card are packed together, which keeps the other cards whole.
  - submit: {name: chat, requests: {cpu: 4, memory: 16Gi, gpu: 0.5}}
  - submit: {name: embed, requests: {cpu: 2, memory: 8Gi, gpu: 0.25}}

  # A pod that needs no card stays out of their way.
  - submit: {name: web, requests: {cpu: 8, memory: 16Gi}}

  # No node has four cards free, so this one waits and says why ...
  - submit: {name: tune, requests: {cpu: 32, memory: 256Gi, gpu: 4}}

  # ... and starts as soon as there is room.
  - finish: train
