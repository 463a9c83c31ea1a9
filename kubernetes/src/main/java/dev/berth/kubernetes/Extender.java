package dev.berth.kubernetes;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import dev.berth.formats.InputException;
import dev.berth.formats.config.PluginCatalog;
import dev.berth.kubernetes.internal.api.Api;
import dev.berth.kubernetes.internal.api.ClientApi;
import dev.berth.kubernetes.internal.api.LeaseWatch;
import dev.berth.kubernetes.internal.api.StateMap;
import dev.berth.kubernetes.internal.extender.Routes;
import dev.berth.kubernetes.internal.report.Metrics;
import dev.berth.kubernetes.internal.session.PolicyFile;
import dev.berth.kubernetes.internal.session.Supervisor;
import dev.berth.kubernetes.internal.sync.Settings;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A kube-scheduler extender around one dispatcher. It watches the cluster, plans whole gangs,
 * passes each pod for its planned node alone, and binds it there with its cards. It has no HTTP
 * server: give each request of yours to {@link #handle}.
 *
 * <pre>{@code
 * Extender extender = Extender.builder(client).policy(Path.of("policy.yaml")).build();
 * extender.start();
 * Reply reply = extender.handle("POST", URI.create("/extender/filter"), requestBody);
 * }</pre>
 *
 * <p>Thread-safe. It keeps every node and pod of the cluster in memory, and decides under one lock,
 * which filter and the reports take too. It logs to the {@link System.Logger} named {@code
 * dev.berth.kubernetes}.
 */
public final class Extender implements AutoCloseable {
  private final Supervisor supervisor;
  private final Routes routes;

  private Extender(Supervisor supervisor, Settings settings, Metrics metrics) {
    this.supervisor = supervisor;
    this.routes =
        new Routes(supervisor::loop, supervisor::problem, supervisor::isAlive, settings, metrics);
  }

  /** Starts with the default policy, every scheduler name, and no Lease. The client stays yours. */
  public static Builder builder(KubernetesClient client) {
    return new Builder(requireNonNull(client));
  }

  /**
   * Starts watching, on daemon threads, and returns at once. It keeps trying while the API server
   * cannot be reached; {@code /readyz} says when it has caught up.
   *
   * @throws IllegalStateException if it has been started or closed
   */
  public void start() {
    supervisor.start();
  }

  /**
   * Answers POST at {@code /extender/filter}, {@code prioritize}, {@code preempt} and {@code bind},
   * and GET at {@code /healthz}, {@code /readyz}, {@code /metrics}, {@code
   * /explain?pod=NAMESPACE/NAME}, {@code /demand} and {@code /audit}. A bad request gets a 4xx, and
   * so does a body over 128 MiB or an eighth of the heap. Until it has caught up, the verbs answer
   * with an error that kube-scheduler retries, and the reports with 503.
   *
   * <p>It blocks, and holds the whole body in memory. Filter takes time linear in the body, plus
   * any planning that is due. Only bind waits for the API server, and under direct binding filter
   * too. {@code /explain} passes over every node and pod, and holds up filter meanwhile.
   *
   * <p>Callers are not authenticated here. Let only kube-scheduler reach {@code /extender}.
   *
   * @param method in upper case. HEAD is answered as GET, and you leave out the body.
   * @param target the path and query, without any prefix that you mount it under
   * @param body read for the verbs alone, and left open
   * @throws IOException if the body cannot be read
   */
  public Reply handle(String method, URI target, InputStream body) throws IOException {
    Routes.Response response = routes.handle(method, target, body);
    return new Reply(response.status(), response.contentType(), response.body());
  }

  /**
   * Stops watching and writing, and waits up to ten seconds for that. Bound pods stay, and the next
   * extender takes over from them. It leaves the client open, and may be called again.
   */
  @Override
  public void close() {
    supervisor.close();
  }

  /**
   * Builds an extender. Each method checks its argument at once, and throws {@link
   * IllegalArgumentException} for a bad one. A later call replaces an earlier one, except that
   * scheduler names add up. Not thread-safe.
   */
  public static final class Builder {
    private static final Duration SHORTEST_TIMEOUT = Duration.ofSeconds(1);
    private static final Duration LONGEST_TIMEOUT = Duration.ofDays(365);

    private static final Pattern OBJECT_NAME = Pattern.compile("[a-z0-9][-.a-z0-9]*");

    private final KubernetesClient client;
    private final Set<String> schedulerNames = new HashSet<>();
    private @Nullable Path policy;
    private PluginCatalog plugins = PluginCatalog.stock();
    private LeaseWatch.@Nullable Target lease;
    private boolean stateless;
    private boolean directBinding;
    private Function<Api, @Nullable StateMap> stateMap = api -> null;
    private Duration planTimeout = Duration.ofSeconds(30);
    private Duration gangTimeout = Duration.ofMinutes(5);

    private Builder(KubernetesClient client) {
      this.client = client;
    }

    /**
     * Follows a policy file, which is looked at about once a second. A change that cannot be used
     * is logged and raises an Event, and changes nothing.
     */
    public Builder policy(Path file) {
      policy = requireNonNull(file);
      return this;
    }

    /** Sets the plugins that the policy may name, after a change too; the stock ones by default. */
    public Builder plugins(PluginCatalog catalog) {
      plugins = requireNonNull(catalog);
      return this;
    }

    /**
     * Adds a {@code schedulerName} to serve. Other pods are never planned or evicted. Until one is
     * added, it serves each name that a filter call or a pod which Berth has bound shows.
     */
    public Builder schedulerName(String name) {
      checkArgument(!name.isBlank(), "a scheduler name is empty; give one such as berth");
      schedulerNames.add(name);
      return this;
    }

    /**
     * Acts only while our own kube-scheduler holds this Lease, and lists the cluster afresh each
     * time that it gains it. Without a Lease, run one extender at a time.
     *
     * @param holder matches the whole identity of our kube-scheduler and of no other. That is its
     *     host's name, an underscore and a UUID. It must share our clock.
     */
    public Builder lease(String namespace, String name, Pattern holder) {
      checkArgument(
          !namespace.isBlank() && !name.isBlank(),
          "the Lease is \"%s/%s\"; give its namespace and name",
          namespace,
          name);
      lease = new LeaseWatch.Target(namespace, name, requireNonNull(holder));
      return this;
    }

    /**
     * Keeps the usage history and the last policy that worked in this ConfigMap, which it creates.
     * A policy file that cannot be used at the start is then no error: that copy takes its place.
     */
    public Builder state(String namespace, String name) {
      checkArgument(
          OBJECT_NAME.matcher(namespace).matches() && OBJECT_NAME.matcher(name).matches(),
          "the state's ConfigMap is \"%s/%s\"; give its namespace and name, in lower case",
          namespace,
          name);
      stateMap = api -> new StateMap(api, namespace, name);
      return this;
    }

    /**
     * If true, binds planned pods that kube-scheduler has not come to, which is far faster on a
     * large cluster. Its filters then do not see them, so leave this off if its profile has plugins
     * or other extenders that Berth does not know of. A filter call may take five seconds. It needs
     * a {@link #schedulerName}.
     */
    public Builder directBinding(boolean value) {
      directBinding = value;
      return this;
    }

    /**
     * If true, serves only filter and prioritize, judging each pod alone, and writes nothing. There
     * are then no gangs, queues, card indices or preemption. It cannot be combined with a Lease.
     */
    public Builder stateless(boolean value) {
      stateless = value;
      return this;
    }

    /**
     * Sets how long room is held for a planned pod that kube-scheduler does not bind; 30 seconds by
     * default. The pod is planned again when kube-scheduler asks about it, or after a backoff.
     *
     * @param timeout one second to one year
     */
    public Builder planTimeout(Duration timeout) {
      planTimeout = checkTimeout("the plan timeout", timeout);
      return this;
    }

    /**
     * Sets how long a gang may stay partly bound before it is evicted; 5 minutes by default.
     *
     * @param timeout one second to one year
     */
    public Builder gangTimeout(Duration timeout) {
      gangTimeout = checkTimeout("the gang timeout", timeout);
      return this;
    }

    private static Duration checkTimeout(String what, Duration timeout) {
      checkArgument(
          timeout.compareTo(SHORTEST_TIMEOUT) >= 0 && timeout.compareTo(LONGEST_TIMEOUT) <= 0,
          "%s is %s; use one second to one year",
          what,
          timeout);
      return timeout;
    }

    /**
     * Reads the policy, and makes no call to the cluster.
     *
     * @throws InputException if the policy cannot be used, and there is no {@link #state}
     * @throws IllegalStateException if it is stateless and has a Lease, state or direct binding, or
     *     binds directly without a scheduler name
     */
    public Extender build() {
      checkState(!stateless || lease == null, "a stateless extender needs no Lease; leave one out");
      checkState(
          !directBinding || !schedulerNames.isEmpty(),
          "direct binding needs a scheduler name; add the one that Berth serves");
      ClientApi api = new ClientApi(client);
      StateMap state = stateMap.apply(api);
      checkState(
          !stateless || (state == null && !directBinding),
          "a stateless extender writes nothing; leave out its state and direct binding");
      Settings.Mode binding = directBinding ? Settings.Mode.DIRECT_BINDING : Settings.Mode.EXTENDER;
      Settings settings =
          new Settings(
              Set.copyOf(schedulerNames),
              stateless ? Settings.Mode.STATELESS : binding,
              planTimeout,
              gangTimeout,
              InstantSource.system());
      Metrics metrics = new Metrics();
      PolicyFile file = new PolicyFile(policy, plugins, metrics, state);
      return new Extender(
          new Supervisor(api, settings, lease, state, file, metrics), settings, metrics);
    }
  }
}
