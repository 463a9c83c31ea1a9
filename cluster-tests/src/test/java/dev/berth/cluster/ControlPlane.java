package dev.berth.cluster;

import static com.google.common.base.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Suppliers;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The etcd, kube-apiserver and controllers that all tests share, with {@code deploy/} applied. */
final class ControlPlane {
  static final String NAMESPACE = "berth-system";
  static final String LEASE = "berth";

  // A failure is remembered too, so that it is reported for each test without another attempt.
  private static final Supplier<CompletableFuture<ControlPlane>> SHARED =
      Suppliers.memoize(() -> CompletableFuture.supplyAsync(ControlPlane::new, Runnable::run));

  private final Path logs = Disk.newDirectory("control-plane");
  private final Path state = logs.resolve("state");
  private final AtomicInteger commands = new AtomicInteger();
  private final KubernetesClient admin;
  private final Path serviceAccountKubeconfig;

  static ControlPlane shared() {
    return SHARED.get().join();
  }

  static String binary(String name) {
    String directory = System.getenv("KUBE_BIN");
    checkState(
        directory != null && Files.isExecutable(Path.of(directory, name)),
        "KUBE_BIN is %s, which has no %s; run `export KUBE_BIN=$(cluster-tests/binaries)`",
        directory,
        name);
    return Path.of(directory, name).toString();
  }

  private ControlPlane() {
    List.of("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
        .forEach(ControlPlane::binary);
    assertThat(run(List.of(binary("kube-scheduler"), "--version"))).contains("v1.34.3");
    String script = Disk.ROOT.resolve("cluster-tests/control-plane").toString();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(script)));
    run(List.of(script, "up", state.toString()));

    String adminToken = Disk.read(state.resolve("token")).strip();
    Config config = Config.empty();
    config.setMasterUrl(Disk.read(state.resolve("apiserver.url")).strip());
    config.setCaCertFile(certificate().toString());
    config.setOauthToken(adminToken);
    config.setRequestTimeout(60_000);
    admin = new KubernetesClientBuilder().withConfig(config).build();

    kubectl("apply", "--warnings-as-errors", "-k", Disk.ROOT.resolve("deploy").toString());
    // The tests run its containers themselves.
    scaleShippedDeployment(0);
    run(List.of(script, "controllers", state.toString()));
    String token = kubectl("create", "token", "berth", "-n", NAMESPACE, "--duration=2h").strip();
    serviceAccountKubeconfig =
        Disk.write(
            state.resolve("berth.kubeconfig"),
            Disk.edit(
                Disk.edit(Disk.read(adminKubeconfig()), adminToken, token),
                "ca.crt",
                "\"" + certificate() + "\""));
  }

  private void stop(String script) {
    // Not a Child, which another shutdown hook would kill.
    try {
      new ProcessBuilder(script, "down", state.toString())
          .redirectErrorStream(true)
          .redirectOutput(logs.resolve("down.log").toFile())
          .start()
          .onExit()
          .join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A client that may do anything. */
  KubernetesClient admin() {
    return admin;
  }

  Path adminKubeconfig() {
    return state.resolve("kubeconfig");
  }

  void scaleShippedDeployment(int replicas) {
    kubectl("scale", "deployment/berth", "-n", NAMESPACE, "--replicas=" + replicas);
  }

  /** Credentials with no more than the shipped RBAC, in a file that may be copied elsewhere. */
  Path serviceAccountKubeconfig() {
    return serviceAccountKubeconfig;
  }

  /** A serving certificate for 127.0.0.1. */
  Path certificate() {
    return state.resolve("ca.crt");
  }

  Path certificateKey() {
    return state.resolve("tls.key");
  }

  /** Runs kubectl as the administrator and returns its output. */
  String kubectl(String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(binary("kubectl"));
    command.add("--kubeconfig=" + adminKubeconfig());
    command.add("--cache-dir=" + state.resolve("kubectl"));
    command.addAll(List.of(arguments));
    return run(command);
  }

  /** The arguments that the shipped Deployment gives to one of its containers. */
  List<String> shippedArguments(String container) {
    Deployment deployment =
        admin.apps().deployments().inNamespace(NAMESPACE).withName("berth").require();
    PodSpec pod = deployment.getSpec().getTemplate().getSpec();
    return Stream.concat(pod.getInitContainers().stream(), pod.getContainers().stream())
        .filter(candidate -> candidate.getName().equals(container))
        .findFirst()
        .orElseThrow()
        .getArgs();
  }

  /** Who holds the scheduler's Lease, or the empty string. */
  String leaseHolder() {
    Lease lease = admin.leases().inNamespace(NAMESPACE).withName(LEASE).get();
    return lease == null ? "" : Objects.toString(lease.getSpec().getHolderIdentity(), "");
  }

  /** Spares the next pair the wait for a dead holder's Lease, and what the last Berth stored. */
  void forgetLeader() {
    admin.leases().inNamespace(NAMESPACE).withName(LEASE).delete();
    admin.configMaps().inNamespace(NAMESPACE).withName(LEASE + "-state").delete();
  }

  private String run(List<String> command) {
    return new Child(logs.resolve("command-" + commands.incrementAndGet() + ".log"), command)
        .output();
  }
}
