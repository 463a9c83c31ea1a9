# A kube-scheduler of its own for the pods that say `schedulerName: berth`.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  qps: 500
  burst: 500
leaderElection:
  leaderElect: true
  resourceNamespace: berth-system
  resourceName: berth
# Berth plans on every node, so its choice must be among those offered.
percentageOfNodesToScore: 100
profiles:
  - schedulerName: berth
    plugins:
      # Berth allocates ResourceClaims. The stock plugin would take the first devices that fit.
      multiPoint:
        disabled: [{name: DynamicResources}]
      # Berth preempts. The stock plugin cannot see cards or gangs, and would delete pods for nothing.
      postFilter:
        disabled: [{name: DefaultPreemption}]
    pluginConfig:
      # Berth counts the cards. CPU, memory and the rest are still checked here too.
      - name: NodeResourcesFit
        args:
          ignoredResources:
            - nvidia.com/gpu
            - amd.com/gpu
            - gpu.intel.com/i915
            - gpu.intel.com/xe
            - gpu.intel.com/millicores
            - gpu.intel.com/memory.max
            - gpu.intel.com/tiles
            - hivedscheduler.microsoft.com/pod-scheduling-enable
extenders:
  # No managedResources: with them, a gang's CPU-only launcher would bypass Berth.
  - urlPrefix: http://127.0.0.1:8080/extender
    filterVerb: filter
    preemptVerb: preempt
    bindVerb: bind
    nodeCacheCapable: true
    # `true` would bind pods unchecked whenever Berth is down.
    ignorable: false
    httpTimeout: 10s
