# Four cards are free, but no node has four. With `movable: true` the two jobs would really move.
version: 1

nodes:
  - {name: a, gpus: 8}
  - {name: b, gpus: 8}
  - {name: c, gpus: 8}

steps:
  - bind: {name: four-a, node: a, priority: 0, requests: {gpu: 4}}
  - bind: {name: two-a, node: a, priority: 0, requests: {gpu: 2}}
  - bind: {name: one-a, node: a, priority: 0, requests: {gpu: 1}}
  - bind: {name: four-b, node: b, priority: 0, requests: {gpu: 4}}
  - bind: {name: two-b, node: b, priority: 0, requests: {gpu: 2}}
  - bind: {name: four-c, node: c, priority: 0, requests: {gpu: 4}}
  - bind: {name: two-c, node: c, priority: 0, requests: {gpu: 2}}
  - bind: {name: one-c, node: c, priority: 0, requests: {gpu: 1}}
  - submit: {name: big, requests: {gpu: 4}}
  - defragment: {}
