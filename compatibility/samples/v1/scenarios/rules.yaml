# Rules in Kubernetes' spelling. Where none decides, the first node wins.
version: 1
policy: {scores: [nodeAffinity, taintToleration, podAffinity, topologySpread]}
nodes:
  - {name: a, labels: {zone: east, generation: 3, disk: ssd}}
  - {name: b, labels: {zone: west, generation: 5}}
  - {name: c, labels: {zone: west, generation: 1, spot: "yes"}}
  - {name: team, labels: {zone: north}, taints: [{key: team, value: ml, effect: NoSchedule}]}
  - {name: sick, taints: [{key: sick, effect: NoExecute, timeAdded: "2026-01-01T00:00:00Z"}]}
  - {name: shy, taints: [{key: shy, effect: PreferNoSchedule}]}
  - {name: last}
steps:
  - ask:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [west]}]}]
    # => pods/0/node=b
  - ask:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: generation, operator: NotIn, values: [3, 5]}]}]
    # => pods/0/node=c
  - ask:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: spot, operator: Exists}]}]
    # => pods/0/node=c
  - ask:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: disk, operator: DoesNotExist}]}]
    # => pods/0/node=b
  - ask:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: generation, operator: Gt, values: [3]}]}]
    # => pods/0/node=b
  - ask:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: generation, operator: Lt, values: [3]}]}]
    # => pods/0/node=c
  - ask:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [c]}]}]
    # => pods/0/node=c
  - ask:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: NotIn, values: [a]}]}]
    # => pods/0/node=b
  - ask:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 1, preference: {matchExpressions: [{key: disk, operator: Exists}]}}
            - {weight: 9, preference: {matchExpressions: [{key: spot, operator: Exists}]}}
    # => pods/0/node=c
  - ask: {allowedNodes: [team, sick]}
    # => state=waiting reasons~TAINT
  - ask: {allowedNodes: [team], tolerations: [{key: team, operator: Equal, value: ml, effect: NoSchedule}]}
    # => pods/0/node=team
  - ask: {allowedNodes: [team], tolerations: [{key: team, value: web}, {key: team, value: ml, effect: NoExecute}]}
    # => state=waiting
  - ask: {allowedNodes: [team, sick], tolerations: [{key: sick, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]}
    # => pods/0/node=sick
  - ask: {allowedNodes: [team], tolerations: [{operator: Exists}]}
    # => pods/0/node=team
  - ask: {allowedNodes: [shy, last]}
    # => pods/0/node=last
  - ask: {allowedNodes: [shy, last], tolerations: [{key: shy, operator: Exists, effect: PreferNoSchedule}]}
    # => pods/0/node=shy
  - bind: {name: db, node: c, namespace: data, namespaceLabels: {tier: gold}, labels: {app: db}}
  - bind: {name: web, node: a, labels: {app: web, rev: one}}
  - ask:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {app: db}}}
    # => state=waiting reasons~POD_AFFINITY
  - ask:
      namespace: data
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {app: db}}}
    # => pods/0/node=b
  - ask:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {app: db}}, namespaces: [data]}
    # => pods/0/node=b
  - ask:
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {app: db}}, namespaceSelector: {matchLabels: {tier: gold}}}
    # => pods/0/node=b
  - ask:
      affinity:
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 5, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: db}}, namespaces: [data]}}
    # => pods/0/node=b
  - ask:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchExpressions: [{key: rev, operator: Exists}]}}
    # => pods/0/node=b
  - ask:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 5, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {app: web}}}}
    # => pods/0/node=b
  - ask:
      labels: {rev: two}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [rev]}
    # => pods/0/node=a
  - ask:
      labels: {rev: one}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, mismatchLabelKeys: [rev]}
    # => pods/0/node=a
  - ask:
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}
    # => pods/0/node=b
  - ask:
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}
    # => pods/0/node=a
  - ask:
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, matchLabelKeys: [rev]}
    # => pods/0/node=a
  - ask:
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
    # => pods/0/node=b
  - ask:
      nodeSelector: {disk: ssd}
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, nodeAffinityPolicy: Honor}
    # => pods/0/node=a
  - ask:
      nodeSelector: {disk: ssd}
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, nodeAffinityPolicy: Ignore}
    # => state=waiting reasons~SPREAD
  - ask:
      nodeSelector: {disk: ssd}
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, minDomains: 2}
    # => state=waiting
  - bind: {name: west, node: b, labels: {app: web}}
  - ask:
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, nodeTaintsPolicy: Ignore}
    # => state=waiting
  - ask:
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, nodeTaintsPolicy: Honor}
    # => pods/0/node=a
  - ask:
      labels: {app: web, rev: two}
      topologySpreadConstraints:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
    # => state=running
