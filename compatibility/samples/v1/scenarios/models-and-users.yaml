version: 1
policy:
  usageHalfLife: 7d
  reclaimFairShare: false
  queues:
    - name: research
      guaranteed: {gpu/H100: 8}
      max: {gpu: 16, gpu/T4: 4, nvidia.com/gpus: 1}
      perUser: {max: {gpu: 8}, maxJobs: 1}
    - {name: other}
nodes:
  - {name: t, gpus: {count: 8, model: T4}}
  - {name: h, gpus: {count: 8, model: H100}}
steps:
  - submit: {name: borrower, queue: other, requests: {gpu: 8}, gpuModels: [H100]}
    # => /warnings~nvidia.com/gpus
  - submit: {name: own, queue: research, user: ana, requests: {gpu: 6}}
    # => /evicted=["borrower-0"]
  - advance: 1d
  - restart: {}
  - submit: {name: second, queue: research, user: ana, requests: {gpu: 1}}
    # => reasons~USER_LIMIT
    # => position=1
