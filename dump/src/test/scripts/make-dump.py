#!/usr/bin/env python3
"""Prints a made-up cluster as kubectl would: make-dump.py json|yaml [NODES].

Each node has eight cards and ten pods: three daemon pods, four services, and three workers of
one or two cards in gangs of twelve. YAML needs PyYAML.
"""
import json
import sys
import textwrap
import uuid
import zlib

TIME = "2026-01-01T00:00:00Z"


def node():
    amounts = {"cpu": "96", "memory": "1056Gi", "ephemeral-storage": "3Ti", "pods": "110", "nvidia.com/gpu": "8"}
    labels = {"kubernetes.io/hostname": "@node@", "kubernetes.io/os": "linux", "zone": "@zone@", "rack": "@rack@",
              "nvidia.com/gpu.product": "A100", "nvidia.com/gpu.memory": "81920"}
    labels.update({f"feature.node.kubernetes.io/cpu-cpuid.F{i}": "true" for i in range(20)})
    conditions = [{"type": kind, "status": str(kind == "Ready"), "reason": "Kubelet" + kind, "message": "kubelet is well",
                   "lastHeartbeatTime": TIME, "lastTransitionTime": TIME}
                  for kind in ("MemoryPressure", "DiskPressure", "PIDPressure", "Ready")]
    images = [{"names": [f"registry.example/image{i}@sha256:{'a' * 64}"], "sizeBytes": 10**9} for i in range(20)]
    return {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": "@node@", "uid": "@uid@", "creationTimestamp": TIME, "labels": labels},
            "spec": {"podCIDR": "10.0.0.0/24"},
            "status": {"allocatable": amounts, "capacity": dict(amounts), "conditions": conditions, "images": images}}


def pod(owner, requests, annotations):
    container = {"name": "main", "image": "registry.example/app:1", "args": ["--port=8080", "--verbose"],
                 "env": [{"name": f"SETTING_{i}", "value": f"value-{i}"} for i in range(10)],
                 "resources": {"requests": requests, "limits": dict(requests)},
                 "ports": [{"containerPort": 8080, "protocol": "TCP"}],
                 "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}, "periodSeconds": 10},
                 "volumeMounts": [{"name": "token", "mountPath": "/var/run/token", "readOnly": True}]}
    tolerations = [{"key": "node.kubernetes.io/" + key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
                   for key in ("not-ready", "unreachable")]
    sources = [{"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
               {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}}]
    conditions = [{"type": kind, "status": "True", "lastProbeTime": None, "lastTransitionTime": TIME}
                  for kind in ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")]
    status = {"name": "main", "ready": True, "restartCount": 0, "containerID": "containerd://" + "b" * 64,
              "imageID": "registry.example/app@sha256:" + "c" * 64, "state": {"running": {"startedAt": TIME}},
              "resources": {"requests": dict(requests)}}
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": "@pod@", "namespace": "ml", "uid": "@uid@", "creationTimestamp": TIME,
                         "labels": {"app": "@app@", "team": "vision", "version": "v1"}, "annotations": annotations,
                         "ownerReferences": [{"apiVersion": "apps/v1", "kind": owner, "name": "@app@", "controller": True}]},
            "spec": {"nodeName": "@node@", "priority": 0, "schedulerName": "default-scheduler", "containers": [container],
                     "tolerations": tolerations, "volumes": [{"name": "token", "projected": {"sources": sources}}]},
            "status": {"phase": "Running", "podIP": "10.0.0.1", "conditions": conditions, "containerStatuses": [status]}}


def main(form, count):
    def render(item):
        if form == "json":
            return textwrap.indent(json.dumps(item, indent=4, sort_keys=True), " " * 8)
        import yaml
        return yaml.safe_dump([item]).rstrip()

    daemon = render(pod("DaemonSet", {"cpu": "500m", "memory": "1Gi"}, {}))
    service = render(pod("ReplicaSet", {"cpu": "2", "memory": "8Gi"}, {}))
    gang = {"berth.dev/gang": "@app@", "berth.dev/min-member": "12"}
    workers = [render(pod("Job", {"cpu": "8", "memory": "64Gi", "nvidia.com/gpu": cards}, gang)) for cards in "122"]
    machine = render(node())

    def items():
        for n in range(count):
            yield machine, n, "", f"node-{n}"
        for n in range(count):
            for i, text in enumerate([daemon] * 3 + [service] * 4 + workers):
                app = f"agent{i}" if i < 3 else f"web{i}-{n // 20}" if i < 7 else f"train{n // 4}"
                yield text, n, app, f"{app}-{n}-{i}"

    print('{"apiVersion": "v1", "items": [' if form == "json" else "apiVersion: v1\nitems:")
    for index, (text, n, app, name) in enumerate(items()):
        uid = uuid.UUID(int=zlib.crc32(name.encode()) << 96 | index, version=4)
        values = {"node": f"node-{n}", "zone": f"z{n // 1000}", "rack": f"r{n // 20}", "app": app, "pod": name, "uid": uid}
        for key, value in values.items():
            text = text.replace(f"@{key}@", str(value))
        print("," + text if form == "json" and index else text)
    print('], "kind": "List"}' if form == "json" else "kind: List")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 5000)
