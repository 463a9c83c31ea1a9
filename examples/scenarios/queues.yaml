# Two teams share 16 cards. Idle guarantees are lent and taken back, and a large gang is not starved.
version: 1

policy:
  reserveAfter: 10m
  queues:
    - name: research
      max: {gpu: 24}
      children:
        - {name: vision, guaranteed: {gpu: 8}}
        - {name: speech, weight: 2}
    - {name: serving, guaranteed: {gpu: 8}}

nodes:
  - {name: n, count: 2, gpus: {count: 8, model: A100}}

steps:
  # Research borrows serving's idle half, and serving takes it back.
  - submit: {name: detect, queue: research.vision, runtime: 1h, requests: {gpu: 8}}
  - submit: {name: listen, queue: research.speech, requests: {gpu: 8}}
  - submit: {name: chat, queue: serving, runtime: 1h, requests: {gpu: 8}}

  # New nodes would help the first gang. The second would take research past its maximum.
  - submit: {name: large, queue: research.speech, count: 2, requests: {gpu: 8}}
  - submit: {name: later, queue: research.speech, count: 2, requests: {gpu: 8}}
  - demand: {templates: [{name: a100, gpus: {count: 8, model: A100}}]}
  - finish: later

  # After ten minutes the gang holds room as it frees up. Only a job that ends in time may use it.
  - advance: 15m
  - finish: chat
  - submit: {name: long, queue: research.speech, runtime: 3h, requests: {gpu: 1}}
  - submit: {name: short, queue: serving, runtime: 20m, requests: {gpu: 1}}
  - finish: short
  - finish: detect
