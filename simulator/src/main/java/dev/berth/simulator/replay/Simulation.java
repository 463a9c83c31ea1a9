package dev.berth.simulator.replay;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.berth.core.model.Node;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.page.ClusterMap;
import dev.berth.formats.internal.text.Durations;
import dev.berth.formats.trace.TraceJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ObjDoubleConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Replays the same jobs on the same nodes under several policies, each with a real dispatcher of
 * its own. Equal inputs give equal results. Immutable.
 *
 * <pre>{@code
 * List<Node> nodes = SyntheticWorkload.cluster(4);
 * SimulationResult result =
 *     Simulation.builder()
 *         .nodes(nodes)
 *         .jobs(SyntheticWorkload.create().seed(7).generate(nodes))
 *         .policy(SimulatedPolicy.stock("default"))
 *         .policy(SimulatedPolicy.of("mine", Policy.read(file)))
 *         .build()
 *         .run();
 * }</pre>
 *
 * <p>Pods stop at once, and by default start at once. An evicted job is submitted again with its
 * first age, and loses the work since its last checkpoint. An elastic job advances in proportion to
 * the cards of its running pods.
 */
public final class Simulation {
  private static final int MAX_PODS = 1_000_000;
  private static final int MAX_POLICIES = 12;
  private static final int MAX_SLOWDOWN = 100;
  private static final Duration LEAST_BETWEEN_FAILURES = Duration.ofHours(1);

  private final ReplayInput input;
  private final List<SimulatedPolicy> policies;

  private Simulation(ReplayInput input, List<SimulatedPolicy> policies) {
    this.input = input;
    this.policies = List.copyOf(policies);
  }

  public static Builder builder() {
    return new Builder();
  }

  /**
   * Runs the policies in turn on this thread, each until no job can run any more. That takes at
   * least one dispatch for each arrival and departure, and memory for every job under every policy.
   * Runs may go in parallel, if no {@link SimulatedPolicy} hands them the same plugin.
   *
   * @throws InputException if the cells of a policy file do not suit the nodes
   * @throws IllegalArgumentException if a plugin fails, or the jobs name more queues than a stock
   *     policy can make
   */
  public SimulationResult run() {
    return run((policy, done) -> {});
  }

  /**
   * Like {@link #run()}.
   *
   * @param progress is often told a policy's name and how far it is, from 0 to 1, and last 1
   */
  public SimulationResult run(ObjDoubleConsumer<String> progress) {
    // All are set up first, so that a fault in the last does not show only after a long run.
    List<Replay> replays = policies.stream().map(policy -> new Replay(input, policy)).toList();
    List<Recording> recordings = replays.stream().map(replay -> replay.run(progress)).toList();
    return new SimulationResult(input, recordings);
  }

  /**
   * Builds a simulation. Each setter checks its argument at once, and throws {@link
   * IllegalArgumentException} for a repeated name or a passed limit. Not thread-safe.
   */
  public static final class Builder {
    private final List<SimulatedPolicy> policies = new ArrayList<>();
    private List<Node> nodes = List.of();
    private List<TraceJob> jobs = List.of();
    private @Nullable List<String> levels;
    private @Nullable Duration mapAt;
    private @Nullable Window window;
    private long startup;
    private final Map<String, Double> spanSlowdowns = new LinkedHashMap<>();
    private Optional<NodeFailures.Setting> failures = Optional.empty();
    private boolean trueRuntimes;

    private Builder() {}

    /** Sets the cluster. At least one has a card. Of equally good nodes the first wins. */
    public Builder nodes(List<Node> cluster) {
      checkUnique("node", cluster.stream().map(Node::name), Integer.MAX_VALUE);
      checkArgument(
          cluster.stream().anyMatch(node -> !node.gpus().isEmpty()),
          "no node has a card; the simulation measures cards, so add some");
      nodes = List.copyOf(cluster);
      return this;
    }

    /**
     * Sets the jobs, with at most a million pods in all. Those that arrive together are submitted
     * in the list's order.
     */
    public Builder jobs(List<TraceJob> trace) {
      checkUnique("job", trace.stream().map(job -> job.gang().name()), MAX_PODS);
      checkUnique(
          "pod",
          trace.stream().flatMap(job -> job.gang().members().stream()).map(m -> m.pod().name()),
          MAX_PODS);
      jobs = trace.stream().sorted(Comparator.comparing(TraceJob::arrival)).toList();
      return this;
    }

    /** Adds a policy to compare, of at most 12. */
    public Builder policy(SimulatedPolicy policy) {
      checkUnique(
          "policy",
          Stream.concat(policies.stream(), Stream.of(policy)).map(SimulatedPolicy::name),
          MAX_POLICIES);
      policies.add(policy);
      return this;
    }

    /**
     * Sets the node labels that nest, widest first, by which locality is measured, the map is drawn
     * and the stock policies place gangs. By default they are those of the first policy file that
     * has any, or else whichever of {@code zone} and {@code rack} the nodes have.
     */
    public Builder levels(List<String> labels) {
      checkUnique("level", labels.stream(), Integer.MAX_VALUE);
      levels = List.copyOf(labels);
      return this;
    }

    /**
     * Sets the moment that the report's map shows, on the clock of the arrivals. By default it is
     * when the most cards would be in use if no job had to wait.
     */
    public Builder mapAt(Duration time) {
      mapAt = Duration.ofMillis(millis("mapAt", time));
      return this;
    }

    /**
     * Sets the part of the run, on the clock of the arrivals, over which completion times,
     * slowdowns and goodput are measured. By default it leaves out the first and the last tenth of
     * the arrivals, or is the whole run if the rest come at once.
     */
    public Builder window(Duration from, Duration to) {
      Window stated =
          new Window(millis("the window's start", from), millis("the window's end", to));
      checkArgument(
          stated.from() < stated.to(), "the window is %s to %s; let it end later", from, to);
      window = stated;
      return this;
    }

    /**
     * Makes a job hold its room for so long before it makes progress: at its start, and again after
     * each eviction, move or failure. An extra joins a running job at once.
     */
    public Builder startup(Duration time) {
      startup = millis("startup", time);
      return this;
    }

    /**
     * Makes a job run so many times as long while its cards are in several domains of a level. Of
     * several levels that it spans, the largest factor counts.
     *
     * @param level {@code node}, or a label of the nodes
     * @param factor 1 to 100
     */
    public Builder spanSlowdown(String level, double factor) {
      checkArgument(
          factor >= 1 && factor <= MAX_SLOWDOWN,
          "the slowdown across %s is %s; use 1 to %s, such as 1.2 for a fifth longer",
          level,
          factor,
          MAX_SLOWDOWN);
      checkUnique(
          "level", Stream.concat(spanSlowdowns.keySet().stream(), Stream.of(level)), MAX_PODS);
      spanSlowdowns.put(level, factor);
      return this;
    }

    /**
     * Lets nodes fail at random, alike under every policy. A job that falls below its minimum loses
     * the work since its last checkpoint, and waits for the dispatcher to replace its lost pods.
     *
     * @param meanBetween the mean time between one node's failures; an hour or more
     * @param repair how long a node stays down; more than zero
     */
    public Builder nodeFailures(Duration meanBetween, Duration repair, long seed) {
      checkArgument(
          meanBetween.compareTo(LEAST_BETWEEN_FAILURES) >= 0,
          "the time between failures is %s; use an hour or more",
          meanBetween);
      checkArgument(millis("repair", repair) > 0, "repair is %s; use more than zero", repair);
      failures =
          Optional.of(
              new NodeFailures.Setting(
                  millis("the time between failures", meanBetween), repair.toMillis(), seed));
      return this;
    }

    /**
     * Tells the dispatcher each job's duration, start-up included, in place of the run time that it
     * states. Where that depends on the placement, it is told the longest: on the job's minimum of
     * pods, and with the largest {@link #spanSlowdown}.
     */
    public Builder trueRuntimes(boolean value) {
      trueRuntimes = value;
      return this;
    }

    private static long millis(String what, Duration time) {
      checkArgument(
          !time.isNegative() && time.compareTo(Durations.LONGEST) <= 0,
          "%s is %s; use zero to 100 years",
          what,
          time);
      return time.toMillis();
    }

    /**
     * Returns the simulation.
     *
     * @throws IllegalStateException without nodes, jobs or a policy
     * @throws IllegalArgumentException if a level is a label that no node has, or no job arrives in
     *     the window
     */
    public Simulation build() {
      checkState(!nodes.isEmpty(), "there are no nodes; set some");
      checkState(!jobs.isEmpty(), "there are no jobs; set some");
      checkState(!policies.isEmpty(), "there is no policy; add one");
      List<String> labels = levels == null ? defaultLevels() : levels;
      Set<String> slowed = Sets.difference(spanSlowdowns.keySet(), Set.of(Domains.NODE));
      for (String label : Iterables.concat(labels, slowed)) {
        checkArgument(
            nodes.stream().anyMatch(node -> node.labels().containsKey(label)),
            "level \"%s\" is a label that no node has; correct it or leave it out",
            label);
      }
      Window measured = window == null ? Window.usual(jobs) : window;
      checkArgument(
          jobs.stream().anyMatch(measured::seesArrival),
          "no job arrives in the window; move it, since they arrive from %ss to %ss",
          Durations.seconds(jobs.get(0).arrival()),
          Durations.seconds(jobs.get(jobs.size() - 1).arrival()));
      return new Simulation(
          new ReplayInput(
              nodes,
              jobs,
              labels,
              mapAt == null ? busiestMoment() : mapAt.toMillis(),
              measured,
              new Overheads(startup, Map.copyOf(spanSlowdowns)),
              failures,
              trueRuntimes),
          policies);
    }

    private List<String> defaultLevels() {
      return policies.stream()
          .map(SimulatedPolicy::levels)
          .filter(labels -> !labels.isEmpty())
          .findFirst()
          .orElseGet(() -> ClusterMap.usualLevels(nodes));
    }

    private long busiestMoment() {
      TreeMap<Long, Long> changes = new TreeMap<>();
      for (TraceJob job : jobs) {
        long cards = ReplayInput.cards(job.gang());
        changes.merge(job.arrival().toMillis(), cards, Long::sum);
        changes.merge(job.arrival().plus(job.duration()).toMillis(), -cards, Long::sum);
      }
      long busiest = changes.firstKey();
      long most = 0;
      long demand = 0;
      for (var change : changes.entrySet()) {
        demand += change.getValue();
        if (demand > most) {
          most = demand;
          busiest = change.getKey();
        }
      }
      return busiest;
    }

    private static void checkUnique(String what, Stream<String> names, int most) {
      Set<String> seen = new HashSet<>();
      names.forEach(
          name -> {
            checkArgument(seen.add(name), "%s \"%s\" appears twice; rename one", what, name);
            checkArgument(
                seen.size() <= most,
                "%s \"%s\" passes the limit of %s; use fewer",
                what,
                name,
                most);
          });
    }
  }
}
