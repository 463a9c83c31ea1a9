package dev.berth.cli;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import dev.berth.formats.internal.text.Durations;
import dev.berth.kubernetes.Extender;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** {@code berth serve}. */
@Command(
    name = "serve",
    description = "Serves kube-scheduler as an extender, until it is stopped.",
    sortOptions = false)
final class ServeCommand implements Callable<Integer> {
  private static final Set<String> MONITORING = Set.of("/healthz", "/readyz", "/metrics");

  @Spec private @Nullable CommandSpec spec;

  @ArgGroup(multiplicity = "1")
  private @Nullable ClusterAccess cluster;

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      defaultValue = "127.0.0.1:8080",
      converter = Address.class,
      description = "Default ${DEFAULT-VALUE}. Beyond loopback it needs the TLS options.")
  private @Nullable InetSocketAddress listen;

  @Option(
      names = "--monitor-listen",
      paramLabel = "HOST:PORT",
      converter = Address.class,
      description = "Also serve /healthz, /readyz and /metrics, and no more, here without TLS.")
  private @Nullable InetSocketAddress monitorListen;

  @Option(names = "--policy", paramLabel = "FILE", description = "Read again when it changes.")
  private @Nullable Path policy;

  @Mixin private PluginOptions plugins = new PluginOptions();

  @Option(
      names = "--scheduler-name",
      paramLabel = "NAME",
      description =
          "Serve only pods of this schedulerName. May be repeated. Default: all that call.")
  private List<String> schedulerNames = new ArrayList<>();

  @Option(
      names = "--lease",
      paramLabel = "NAMESPACE/NAME",
      description = "Act only while our own kube-scheduler holds this Lease.")
  private @Nullable String lease;

  @Option(
      names = "--lease-holder",
      paramLabel = "REGEX",
      description = "Matches our kube-scheduler's identity. Default: this host's name, then _.*")
  private @Nullable Pattern leaseHolder;

  @Option(
      names = "--state",
      paramLabel = "NAMESPACE/NAME",
      description = "Keep usage history and the last good policy in this ConfigMap.")
  private @Nullable String state;

  @Option(
      names = "--direct-binding",
      description = "Also bind planned pods that kube-scheduler has not come to.")
  private boolean directBinding;

  @Option(names = "--stateless", description = "Only filter and prioritize; write nothing.")
  private boolean stateless;

  @Option(
      names = "--plan-timeout",
      paramLabel = "TIME",
      converter = Time.class,
      description = "How long room is held for a pod that is not bound. Default 30s.")
  private @Nullable Duration planTimeout;

  @Option(
      names = "--gang-timeout",
      paramLabel = "TIME",
      converter = Time.class,
      description = "How long a gang may stay partly bound before it is evicted. Default 5m.")
  private @Nullable Duration gangTimeout;

  @ArgGroup(exclusive = false)
  private @Nullable MutualTls tls;

  @Option(
      names = "--allow-insecure",
      description = "Listen beyond loopback without TLS. Whoever can connect can then bind pods.")
  private boolean allowInsecure;

  @Override
  public Integer call() {
    System.getProperties()
        .putIfAbsent(
            "java.util.logging.SimpleFormatter.format", "%1$tFT%1$tT.%1$tL %4$s %5$s%6$s%n");
    // The client's logger has no provider here, and would say so at each start.
    System.getProperties().putIfAbsent("slf4j.internal.verbosity", "ERROR");
    try {
      checkListener(requireNonNull(listen), tls != null, allowInsecure);
      serve(tls == null ? null : tls.context());
    } catch (IllegalArgumentException | IllegalStateException e) {
      throw new ParameterException(requireNonNull(spec).commandLine(), e.getMessage(), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return ExitCode.OK;
  }

  static void checkListener(InetSocketAddress address, boolean mutualTls, boolean allowInsecure) {
    checkArgument(
        address.getAddress().isLoopbackAddress() || mutualTls || allowInsecure,
        "--listen %s is not loopback, and whoever connects could bind pods; add --tls-keystore,"
            + " --tls-password-file and --tls-client-ca, or --allow-insecure",
        address.getHostString());
  }

  private void serve(@Nullable SSLContext context) throws InterruptedException {
    try (KubernetesClient client = requireNonNull(cluster).client();
        Extender extender = extender(client);
        HttpHost host = host(requireNonNull(listen), context, extender, path -> true);
        HttpHost monitor =
            monitorListen == null
                ? null
                : host(monitorListen, null, extender, MONITORING::contains)) {
      extender.start();
      PrintWriter err = requireNonNull(spec).commandLine().getErr();
      if (monitor != null) {
        err.println("berth: monitoring on port " + monitor.port());
      }
      err.println(
          "berth: listening on " + HostAndPort.fromParts(listen.getHostString(), host.port()));
      new CountDownLatch(1).await();
    }
  }

  private static HttpHost host(
      InetSocketAddress address,
      @Nullable SSLContext tls,
      Extender extender,
      Predicate<String> paths) {
    try {
      return new HttpHost(address, tls, extender, paths);
    } catch (IOException e) {
      throw new IllegalArgumentException(
          "cannot listen on %s:%d: %s"
              .formatted(address.getHostString(), address.getPort(), e.getMessage()),
          e);
    }
  }

  private Extender extender(KubernetesClient client) {
    Extender.Builder extender =
        Extender.builder(client)
            .stateless(stateless)
            .directBinding(directBinding)
            .plugins(plugins.catalog());
    schedulerNames.forEach(extender::schedulerName);
    Optional.ofNullable(policy).ifPresent(extender::policy);
    Optional.ofNullable(planTimeout).ifPresent(extender::planTimeout);
    Optional.ofNullable(gangTimeout).ifPresent(extender::gangTimeout);
    checkArgument(lease != null || leaseHolder == null, "--lease-holder needs --lease; add it");
    if (lease != null) {
      List<String> parts = namespaceAndName("--lease", lease);
      extender.lease(parts.get(0), parts.get(1), leaseHolder == null ? thisHost() : leaseHolder);
    }
    if (state != null) {
      List<String> parts = namespaceAndName("--state", state);
      extender.state(parts.get(0), parts.get(1));
    }
    return extender.build();
  }

  private static List<String> namespaceAndName(String option, String text) {
    List<String> parts = Splitter.on('/').splitToList(text);
    checkArgument(parts.size() == 2, "%s is \"%s\"; use NAMESPACE/NAME", option, text);
    return parts;
  }

  private static Pattern thisHost() {
    try {
      return Pattern.compile(Pattern.quote(InetAddress.getLocalHost().getHostName()) + "_.*");
    } catch (UnknownHostException e) {
      throw new IllegalArgumentException("this host's name is not known; add --lease-holder", e);
    }
  }

  /** Reads {@code HOST:PORT}. */
  static final class Address implements ITypeConverter<InetSocketAddress> {
    @Override
    public InetSocketAddress convert(String text) {
      try {
        HostAndPort parts = HostAndPort.fromString(text);
        checkArgument(parts.hasPort() && !parts.getHost().isEmpty());
        return new InetSocketAddress(InetAddress.getByName(parts.getHost()), parts.getPort());
      } catch (IllegalArgumentException | UnknownHostException e) {
        throw new TypeConversionException("'" + text + "'; use HOST:PORT, such as 127.0.0.1:8080");
      }
    }
  }

  /** Reads a time such as {@code 1h30m}. */
  static final class Time implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return Durations.parse(text)
          .orElseThrow(
              () ->
                  new TypeConversionException(
                      "'" + text + "'; use a time such as 90s, 5m or 1h30m"));
    }
  }
}
