package dev.berth.cluster;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** A real kube-scheduler with the shipped configuration, arguments and service account. */
final class KubeScheduler {
  private final Path directory;
  private final int port = Loopback.freePort();
  private final List<String> command = new ArrayList<>();
  private Child child;

  /** Starts one whose extender is on the given port, after an edit of the configuration. */
  KubeScheduler(Path directory, int extenderPort, UnaryOperator<String> edit) {
    this.directory = directory;
    ControlPlane plane = ControlPlane.shared();
    String config = edit.apply(Disk.shipped("scheduler.yaml"));
    config = Disk.edit(config, Berth.SHIPPED_ADDRESS, Loopback.HOST + ":" + extenderPort);
    config =
        Disk.edit(
            config,
            "clientConnection:\n",
            "clientConnection:\n  kubeconfig: \"" + plane.serviceAccountKubeconfig() + "\"\n");
    command.add(ControlPlane.binary("kube-scheduler"));
    command.addAll(plane.shippedArguments("kube-scheduler"));
    // Of a repeated flag, the last one counts.
    command.add("--config=" + Disk.write(directory.resolve("scheduler.yaml"), config));
    command.add("--bind-address=" + Loopback.HOST);
    command.add("--secure-port=" + port);
    command.add("--tls-cert-file=" + plane.certificate());
    command.add("--tls-private-key-file=" + plane.certificateKey());
    start();
  }

  /** Starts the cluster's own scheduler, which knows nothing of Berth. */
  static Child startDefault(String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                ControlPlane.binary("kube-scheduler"),
                "--kubeconfig=" + ControlPlane.shared().adminKubeconfig(),
                "--secure-port=0",
                "--leader-elect=false"));
    command.addAll(List.of(arguments));
    return new Child(Disk.newDirectory("default-scheduler").resolve("kube-scheduler.log"), command);
  }

  /** Starts it again after {@link #kill} or {@link #terminate}. */
  void start() {
    child = new Child(directory.resolve("kube-scheduler.log"), command);
  }

  /** Whether it has taken the Lease at any time, and is still running. */
  boolean hasLed() {
    return child.isAlive() && log().contains("successfully acquired lease");
  }

  void awaitLeading() {
    child.await("kube-scheduler leads", this::hasLed);
  }

  String log() {
    return child.log();
  }

  /** Ends it with SIGTERM, on which it gives up the Lease. */
  void terminate() {
    child.terminate();
  }

  /** Ends it with SIGKILL, which leaves the Lease to expire. */
  void kill() {
    child.kill();
  }
}
