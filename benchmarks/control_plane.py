"""A throwaway Kubernetes control plane on loopback, for the benchmarks beside this file."""
import contextlib
import http.client
import json
import os
import re
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PODS = "/api/v1/namespaces/default/pods"


class Client:
    """HTTP to one loopback port, with a kept-alive connection per thread. With a directory, HTTPS."""

    def __init__(self, port, directory=None):
        self.port = port
        self.tls = directory and ssl.create_default_context(cafile=str(directory / "ca.crt"))
        self.headers = {"Content-Type": "application/json"}
        if directory:
            self.headers["Authorization"] = "Bearer " + (directory / "token").read_text().strip()
        self.local = threading.local()

    def connect(self):
        if self.tls:
            return http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=120)
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def get(self, path):
        return self.send(self.connect(), "GET", path)

    def send(self, connection, method, path, body=None):
        connection.request(method, path, body and json.dumps(body).encode(), self.headers)
        response = connection.getresponse()
        if response.status >= 300:
            raise OSError(f"{method} {path}: {response.status} {response.read()[:300]}")
        return response

    def create(self, path, item):
        if not hasattr(self.local, "connection"):
            self.local.connection = self.connect()
        self.send(self.local.connection, "POST", path, item).read()

    def create_all(self, path, items):
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(lambda item: self.create(path, item), items))

    def delete_all(self, path):
        connection = self.connect()
        connection.timeout = 600
        self.send(connection, "DELETE", path, {"gracePeriodSeconds": 0}).read()

    def metrics(self):
        lines = self.get("/metrics").read().decode()
        return {name: float(value) for name, value in re.findall(r"^([^#].*) (\S+)$", lines, re.M)}


def gpu_node(index):
    size = {"cpu": "32", "memory": "128Gi", "pods": "110", "nvidia.com/gpu": "8"}
    return {"metadata": {"name": f"node-{index:05}"}, "status": {"capacity": size, "allocatable": size}}


def small_pod(name, scheduler, limits, annotations=None):
    resources = {"requests": {"cpu": "100m", "memory": "500Mi"}, "limits": limits}
    return {
        "metadata": {"name": name, "annotations": annotations or {}},
        "spec": {"schedulerName": scheduler, "containers": [{"name": "main", "image": "none", "resources": resources}]},
    }


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def await_bound(watch, count):
    """Returns the times at which the watch showed the next `count` bindings."""
    times = []
    while len(times) < count:
        if json.loads(watch.readline())["type"] == "ADDED":
            times.append(time.monotonic())
    return times


class Cluster:
    def __init__(self, directory, binaries):
        self.directory = directory
        self.binaries = binaries
        self.api = Client(int((directory / "apiserver.url").read_text().rpartition(":")[2]), directory)

    def watch_bound(self, scheduler):
        version = json.load(self.api.get(f"{PODS}?limit=1"))["metadata"]["resourceVersion"]
        selector = f"spec.nodeName!%3D,spec.schedulerName%3D{scheduler}"
        return self.api.get(f"{PODS}?watch=1&resourceVersion={version}&fieldSelector={selector}")

    @contextlib.contextmanager
    def serving(self, client, command):
        """Runs a server for the length of a `with` block, which begins when it is ready."""
        log = self.directory / f"{client.port}.log"
        with open(log, "w") as output:
            process = subprocess.Popen(command, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while True:
                with contextlib.suppress(OSError):
                    client.get("/readyz").read()
                    break
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{command[0]} did not become ready:\n{log.read_text()}")
                time.sleep(0.2)
            yield client
        finally:
            process.kill()
            process.wait()

    def scheduler(self, config, elect=False):
        client = Client(free_port(), self.directory)
        file = self.directory / f"{client.port}.yaml"
        file.write_text(config.replace(
            "clientConnection:\n", f"clientConnection:\n  kubeconfig: {self.directory}/kubeconfig\n"))
        return self.serving(client, [
            f"{self.binaries}/kube-scheduler", f"--config={file}", f"--leader-elect={str(elect).lower()}",
            "--bind-address=127.0.0.1", f"--secure-port={client.port}",
            f"--tls-cert-file={self.directory}/ca.crt", f"--tls-private-key-file={self.directory}/tls.key",
            "--authorization-always-allow-paths=/readyz,/metrics",
        ])


def algorithm_ms(scheduler):
    metrics, name = scheduler.metrics(), "scheduler_scheduling_algorithm_duration_seconds"
    return 1000 * metrics[f"{name}_sum"] / metrics[f"{name}_count"]


def stock_algorithm_ms(cluster, pods, percent_scored):
    """Starts the stock scheduler on pods that wait already. A percentage of 0 is its default."""
    watch = cluster.watch_bound("default-scheduler")
    config = ("apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
              f"percentageOfNodesToScore: {percent_scored}\nclientConnection:\n  qps: 5000\n  burst: 5000\n")
    with cluster.scheduler(config) as scheduler:
        await_bound(watch, pods)
        return algorithm_ms(scheduler)


@contextlib.contextmanager
def control_plane():
    binaries = subprocess.check_output([ROOT / "cluster-tests/binaries"], text=True).strip()
    os.environ["KUBE_BIN"] = binaries
    script = ROOT / "cluster-tests/control-plane"
    with tempfile.TemporaryDirectory(prefix="berth-benchmark-") as name:
        subprocess.run([script, "up", name], check=True, stdout=subprocess.DEVNULL)
        try:
            yield Cluster(Path(name), binaries)
        finally:
            subprocess.run([script, "down", name], check=True)
