version: 1
nodes:
  - name: a
    gpus: {count: 4, model: H100}
    counters: {lanes: 4}
    devices:
      - {name: card0, gpu: 0, attributes: {pcieRoot: r0}}
      - {name: card1, gpu: 1, attributes: {pcieRoot: r1}}
      - {name: quarter, gpu: 2, slice: 0.25, attributes: {mode: time}}
      - {name: half, gpu: 3, partition: 0.5, capacities: {memory: 40Gi}}
      - {name: slow, attributes: {pcieRoot: r0, type: nic}, capacities: {speed: 25}, consumes: {lanes: 2}}
      - {name: fast, attributes: {pcieRoot: r1, type: nic}, capacities: {speed: 400}, consumes: {lanes: 3}}
steps:
  - ask:
      claims:
        - name: io
          requests: [{name: card, of: cards}, {name: link, capacities: {speed: 100}}]
          constraints: [{distinct: pcieRoot, requests: [card, link]}]
    # => /jobs/ask/pods/0/gpus=[0]
  - submit:
      name: train
      claims:
        - name: io
          requests: [{name: card, of: cards, count: 1}, {name: link, capacities: {speed: 100}}]
          constraints: [{matching: pcieRoot}]
    # => pods/0/gpus=[1] pods/0/devices/1/claim=io pods/0/devices/1/request=link pods/0/devices/1/name=fast
  - restart: {}
  - submit: {name: lanes, claims: [{name: net, requests: [{name: link, attributes: {type: nic}}]}]}
    # => state=waiting
  - submit:
      name: monitor
      claims: [{name: net, requests: [{name: links, attributes: {type: nic}, all: true, adminAccess: true}]}]
    # => pods/0/devices~slow pods/0/devices~fast
  - submit:
      name: serve
      claims:
        - name: part
          requests:
            - name: memory
              firstAvailable:
                - {name: large, of: cardParts, leastShare: 0.5, capacities: {memory: 80Gi}}
                - {name: small, of: cardParts, leastShare: 0.5, capacities: {memory: 40Gi}}
            - {name: time, of: any, matchExpressions: [{key: mode, operator: Exists}]}
    # => pods/0/gpus=[2,3] pods/0/devices/0/request=memory/small pods/0/devices/1/name=quarter
  - demand:
      templates:
        - {name: more, counters: {lanes: 1}, devices: [{name: n, attributes: {type: nic}, consumes: {lanes: 1}}]}
    # => /demand/nodes/more=1
  - ask: {claims: [{name: net, requests: [{name: links, of: others, count: 3}]}]}
    # => /jobs/ask/neverFits=true
