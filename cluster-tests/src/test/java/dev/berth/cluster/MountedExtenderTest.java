package dev.berth.cluster;

import static dev.berth.cluster.TestPod.pod;
import static dev.berth.cluster.Workloads.job;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.examples.MountedExtender;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** The example of an extender in a server of one's own, run as a program. */
final class MountedExtenderTest extends ClusterTestBase {
  @Test
  void example_schedulesAGang() {
    Schedulers.endAll();
    createNodes("a", 1);
    Path directory = Disk.newDirectory("mounted");
    Disk.write(directory.resolve("kubeconfig"), Disk.read(plane.serviceAccountKubeconfig()));
    Disk.write(directory.resolve("policy.yaml"), Disk.shipped("policy.yaml"));
    int port = Loopback.freePort();
    List<String> command = new ArrayList<>(Berth.JAVA);
    command.addAll(
        List.of(
            "-cp",
            System.getProperty("java.class.path"),
            "-Dport=" + port,
            MountedExtender.class.getName()));
    Child example = new Child(directory.resolve("example.log"), command);
    example.await("the example is ready", () -> Loopback.get(port, "/readyz").status() == 200);
    new KubeScheduler(directory, port, UnaryOperator.identity()).awaitLeading();

    create(job(2, pod("train").gpus(8).gang("train", 2)));
    Await.eventually(() -> assertThat(pods("train")).hasSize(2).allMatch(Pods::isUnschedulable));
    assertThat(Loopback.get(port, "/").body()).contains(namespace + "/train", "16 cards in 2 pods");
    createNodes("b", 1);

    assertThat(awaitRunning("train", 2)).flatMap(Pods::cards).hasSize(16).doesNotHaveDuplicates();
  }
}
