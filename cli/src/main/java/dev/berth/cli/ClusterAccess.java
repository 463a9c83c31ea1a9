package dev.berth.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which cluster to serve. Nothing else is ever consulted. */
final class ClusterAccess {
  private static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      required = true,
      description = "Serve the cluster of this file's current context.")
  private @Nullable Path kubeconfig;

  @Option(
      names = "--in-cluster",
      required = true,
      description = "Serve the cluster that this pod runs in, as its service account.")
  private boolean inCluster;

  /** Throws {@link IllegalArgumentException} if no cluster is named. Makes no connection. */
  KubernetesClient client() {
    // The client would otherwise look at the environment whenever it refreshes its token.
    System.setProperty(Config.KUBERNETES_DISABLE_AUTO_CONFIG_SYSTEM_PROPERTY, "true");
    Config config = inCluster ? ofPod() : ofFile(requireNonNull(kubeconfig));
    try {
      return new KubernetesClientBuilder().withConfig(config).build();
    } catch (KubernetesClientException e) {
      throw new IllegalArgumentException(
          "the cluster's credentials cannot be used: " + Throwables.getRootCause(e), e);
    }
  }

  static Config ofFile(Path file) {
    if (!Files.isRegularFile(file)) {
      throw new IllegalArgumentException("--kubeconfig " + file + " is not a file; name one");
    }
    Config config;
    try {
      config = Config.fromKubeconfig(file.toFile());
    } catch (RuntimeException e) {
      // The parser's message would quote the file, which holds secrets.
      throw new IllegalArgumentException(
          "--kubeconfig " + file + " is not a kubeconfig; check it with kubectl config view", e);
    }
    // The client would fall back on the cluster that it happens to run in.
    if (config.getCurrentContext() == null
        || config.getMasterUrl().equals(Config.empty().getMasterUrl())) {
      throw new IllegalArgumentException(
          "--kubeconfig " + file + " has no current context with a server; set one");
    }
    return config;
  }

  private static Config ofPod() {
    String host = System.getenv("KUBERNETES_SERVICE_HOST");
    String port = System.getenv("KUBERNETES_SERVICE_PORT");
    if (host == null || port == null || !Files.isReadable(ACCOUNT.resolve("token"))) {
      throw new IllegalArgumentException(
          "--in-cluster needs a pod with a service account; elsewhere use --kubeconfig");
    }
    return new ConfigBuilder(Config.empty())
        .withMasterUrl("https://" + HostAndPort.fromParts(host, Integer.parseInt(port)))
        .withCaCertFile(ACCOUNT.resolve("ca.crt").toString())
        .withOauthTokenProvider(ClusterAccess::token)
        .build();
  }

  /** Read each time, because the kubelet replaces it before it expires. */
  private static String token() {
    try {
      return Files.readString(ACCOUNT.resolve("token")).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
