nodes:
  - {name: a, count: 2, labels: {rack: a}, allocatable: {cpu: 96, memory: 1Ti}, gpus: {count: 8, model: H100}}
  - {name: b, count: 2, labels: {rack: b}, allocatable: {cpu: 96, memory: 1Ti}, gpus: {count: 8, model: H100}}
