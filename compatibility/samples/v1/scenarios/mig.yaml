version: 1
nodes:
  - {name: a, gpus: {count: 1, model: A100, memory: 80Gi, mig: true}}
steps:
  - bind: {name: big, node: a, mig: 4g.40gb}
    # => pods/0/mig/profile=4g.40gb pods/0/mig/start=0
  - submit: {name: small, members: [{mig: 3g.40gb}]}
    # => pods/0/gpus=[0] pods/0/mig/profile=3g.40gb pods/0/mig/start=4
  - restart: {}
  - submit: {name: late, mig: 1g.10gb}
    # => state=waiting
  - demand:
      templates: [{name: more, gpus: {count: 1, model: H100, memory: 80Gi, mig: true}}]
    # => /demand/nodes/more=1
