package dev.berth.cluster;

import static com.google.common.base.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** {@code berth serve} from the built jar, with the shipped arguments and service account. */
final class Berth {
  static final String SHIPPED_ADDRESS = "127.0.0.1:8080";

  /** Its options shorten the start, which is most of a process's life here. */
  static final List<String> JAVA =
      List.of(
          Path.of(System.getProperty("java.home"), "bin", "java").toString(),
          "-XX:TieredStopAtLevel=1",
          "-XX:+UseSerialGC");

  private final Path directory;
  private final Path policyFile;
  private final int port;
  private final int monitorPort = Loopback.freePort();
  private final List<String> command = new ArrayList<>();
  private Child child;

  Berth(Path directory, int port, String policy, UnaryOperator<List<String>> edit) {
    this.port = port;
    this.directory = directory;
    this.policyFile = Disk.write(directory.resolve("policy.yaml"), policy);
    Path jar = Disk.ROOT.resolve("cli/target/berth.jar");
    checkState(Files.exists(jar), "%s is missing; run `mvn verify -Pcluster`", jar);
    ControlPlane plane = ControlPlane.shared();
    command.addAll(JAVA);
    command.addAll(List.of("-jar", jar.toString()));
    command.addAll(edit.apply(plane.shippedArguments("berth").stream().map(this::local).toList()));
    start();
  }

  private String local(String argument) {
    String flag = argument.replaceFirst("=.*", "=");
    return switch (flag) {
      case "--listen=" -> flag + Loopback.HOST + ":" + port;
      case "--monitor-listen=" -> flag + Loopback.HOST + ":" + monitorPort;
      case "--in-cluster" -> "--kubeconfig=" + ControlPlane.shared().serviceAccountKubeconfig();
      case "--policy=" -> flag + policyFile;
      default -> argument;
    };
  }

  /** Starts it again, on the same port, after {@link #kill}. */
  void start() {
    child = new Child(directory.resolve("berth.log"), command);
  }

  void awaitReady() {
    child.await("Berth is ready", () -> Loopback.get(monitorPort, "/readyz").status() == 200);
  }

  int port() {
    return port;
  }

  Loopback.Reply get(String path) {
    return Loopback.get(port, path);
  }

  /** What {@code /explain} says of a pod, once Berth knows it. */
  JsonNode explain(Pod pod) {
    Loopback.Reply reply =
        get("/explain?pod=" + pod.getMetadata().getNamespace() + "/" + Pods.name(pod));
    assertThat(reply.status()).as(reply.body()).isEqualTo(200);
    return JsonMapper.shared().readTree(reply.body());
  }

  /** The sum of a metric's series whose line holds all the given pieces, such as labels. */
  double metric(String name, String... pieces) {
    Loopback.Reply reply = get("/metrics");
    assertThat(reply.status()).isEqualTo(200);
    return reply
        .body()
        .lines()
        .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
        .filter(line -> Stream.of(pieces).allMatch(line::contains))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }

  void writePolicy(String policy) {
    Disk.write(policyFile, policy);
  }

  String log() {
    return child.log();
  }

  /** Ends it with SIGTERM. */
  void terminate() {
    child.terminate();
  }

  /** Ends it with SIGKILL. */
  void kill() {
    child.kill();
  }
}
