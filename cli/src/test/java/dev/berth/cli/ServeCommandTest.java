package dev.berth.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import dev.berth.kubernetes.Extender;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

/** Every socket here is the test's own, on loopback, and no extender is started. */
class ServeCommandTest {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  @TempDir Path directory;

  private static String refusal(String... arguments) {
    StringWriter err = new StringWriter();
    String[] all = Stream.concat(Stream.of("serve"), Stream.of(arguments)).toArray(String[]::new);
    assertThat(Main.run(new PrintWriter(new StringWriter()), new PrintWriter(err), all))
        .isEqualTo(2);
    return err.toString();
  }

  private Path kubeconfig(int port) throws IOException {
    String text =
        """
        apiVersion: v1
        kind: Config
        current-context: test
        clusters: [{name: test, cluster: {server: "http://127.0.0.1:%d"}}]
        contexts: [{name: test, context: {cluster: test, user: test}}]
        users: [{name: test, user: {token: none}}]
        """;
    return Files.writeString(directory.resolve("kubeconfig"), text.formatted(port));
  }

  private static ServerSocket ownPort() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  }

  @Test
  void listener_beyondLoopback_needsMutualTlsOrAnOptOut() {
    InetSocketAddress everywhere = new InetSocketAddress(8080);
    assertThatThrownBy(() -> ServeCommand.checkListener(everywhere, false, false))
        .hasMessageContaining("--allow-insecure");
    assertThatCode(
            () -> {
              ServeCommand.checkListener(everywhere, true, false);
              ServeCommand.checkListener(everywhere, false, true);
              ServeCommand.checkListener(ANY_PORT, false, false);
            })
        .doesNotThrowAnyException();
    assertThat(
            new CommandLine(new ServeCommand())
                .getCommandSpec()
                .findOption("--listen")
                .defaultValue())
        .startsWith("127.0.0.1:");
  }

  @Test
  void cluster_isOnlyEverTheOneNamed() throws IOException {
    assertThat(refusal()).contains("--kubeconfig", "--in-cluster");
    assertThat(refusal("--kubeconfig=" + directory.resolve("none"))).contains("is not a file");
    // Checked without the command, which would go on to connect if this were let through.
    for (String text : List.of("", "apiVersion: v1\nkind: Config\n", "{{")) {
      Path file = Files.writeString(directory.resolve("empty"), text);
      assertThatThrownBy(() -> ClusterAccess.ofFile(file))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("--kubeconfig");
    }
  }

  @Test
  void badOptions_nameTheRemedy() throws IOException {
    try (ServerSocket taken = ownPort()) {
      String cluster = "--kubeconfig=" + kubeconfig(taken.getLocalPort());
      String listen = "--listen=127.0.0.1:" + taken.getLocalPort();
      assertThat(refusal(cluster, listen)).contains("cannot listen on 127.0.0.1:");
      assertThat(refusal(cluster, "--listen=127.0.0.1")).contains("use HOST:PORT");
      assertThat(refusal(cluster, listen, "--lease=berth")).contains("use NAMESPACE/NAME");
      assertThat(refusal(cluster, listen, "--plan-timeout=30")).contains("such as 90s");
      assertThat(refusal(cluster, listen, "--tls-keystore=x")).contains("--tls-client-ca");
      assertThat(refusal(cluster, listen, "--plugins=" + directory.resolve("x.jar")))
          .contains("x.jar: no such file");
      Path policy = Files.writeString(directory.resolve("policy.yaml"), "scorse: []");
      assertThat(refusal(cluster, listen, "--policy=" + policy))
          .contains("policy.yaml:1", "scorse");
    }
  }

  @Test
  void mutualTls_answersOnlyAClientThatItTrusts() throws Exception {
    Files.writeString(directory.resolve("password"), "changeit\n");
    for (String name : List.of("server", "scheduler", "stranger")) {
      makeKey(name);
    }
    try (ServerSocket api = ownPort();
        KubernetesClient client = client(api);
        Extender extender = Extender.builder(client).build();
        HttpHost host =
            new HttpHost(
                ANY_PORT, tls("server", "scheduler"), extender, path -> !path.equals("/demand"))) {
      SSLContext trusted = tls("scheduler", "server");
      assertThat(status(host, "/healthz", trusted)).isEqualTo(200);
      assertThat(status(host, "/readyz", trusted)).isEqualTo(503);
      assertThat(status(host, "/demand", trusted)).isEqualTo(404);
      assertThatThrownBy(() -> status(host, "/healthz", tls("stranger", "server")))
          .isInstanceOf(IOException.class);
      assertThatThrownBy(() -> status(host, "/healthz", withoutKey()))
          .isInstanceOf(IOException.class);
    }
  }

  private KubernetesClient client(ServerSocket api) throws IOException {
    Config config = ClusterAccess.ofFile(kubeconfig(api.getLocalPort()));
    return new KubernetesClientBuilder().withConfig(config).build();
  }

  private void makeKey(String name) throws Exception {
    Path store = directory.resolve(name + ".p12");
    List<String> command =
        new ArrayList<>(
            List.of(Path.of(System.getProperty("java.home"), "bin", "keytool").toString()));
    command.addAll(
        Splitter.on(' ')
            .splitToList(
                "-genkeypair -keyalg EC -alias key -storepass changeit -ext san=ip:127.0.0.1"));
    command.addAll(List.of("-dname", "CN=" + name, "-keystore", store.toString()));
    Process keytool = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(keytool.getInputStream().readAllBytes(), UTF_8);
    assertThat(keytool.waitFor()).as(output).isZero();
    byte[] certificate =
        KeyStore.getInstance(store.toFile(), "changeit".toCharArray())
            .getCertificate("key")
            .getEncoded();
    Files.writeString(
        directory.resolve(name + ".pem"),
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder().encodeToString(certificate)
            + "\n-----END CERTIFICATE-----\n");
  }

  private SSLContext tls(String own, String trusted) {
    MutualTls options = new MutualTls();
    new CommandLine(options)
        .parseArgs(
            "--tls-keystore=" + directory.resolve(own + ".p12"),
            "--tls-password-file=" + directory.resolve("password"),
            "--tls-client-ca=" + directory.resolve(trusted + ".pem"));
    return options.context();
  }

  private SSLContext withoutKey() throws Exception {
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(
        KeyStore.getInstance(directory.resolve("server.p12").toFile(), "changeit".toCharArray()));
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  private static int status(HttpHost host, String path, SSLContext tls) throws IOException {
    HttpsURLConnection connection =
        (HttpsURLConnection)
            URI.create("https://127.0.0.1:" + host.port() + path)
                .toURL()
                .openConnection(Proxy.NO_PROXY);
    connection.setSSLSocketFactory(tls.getSocketFactory());
    try {
      return connection.getResponseCode();
    } finally {
      connection.disconnect();
    }
  }
}
