package dev.berth.core;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import dev.berth.core.decision.Decision;
import dev.berth.core.decision.Explanation;
import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Placed;
import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Engine;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.AllocatedDevice;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.ClusterView;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.GpuChooser;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.PluginException;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.SearchMode;
import dev.berth.core.plugin.WeightedScore;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleBiFunction;

/**
 * Decides where single pods run, and keeps the books of who holds what. It has no threads, clock or
 * I/O, and equal calls give equal answers.
 *
 * <p>A <em>fact</em> ({@link #putNode}, {@link #bind}) is always accepted, even if usage then
 * exceeds capacity. A <em>decision</em> ({@link #schedule}) never overcommits, and takes the node
 * with the highest weighted score of all that fit. Ties go to the node that was put or named by a
 * fact first. A call that throws changes nothing.
 *
 * <p>Thread-safe: calls take turns on one lock. With declared plugins a placement seldom looks at
 * more than a few nodes; explaining a refusal costs a pass over all of them.
 */
public final class Scheduler implements ClusterUpdates {
  private record Explained(Decision decision, List<NodeVerdict> nodes) implements Explanation {}

  private final Object lock = new Object();
  private final Engine engine;
  private final Ledger ledger;
  private final FactApplier facts;
  private boolean busy;

  private Scheduler(Profile profile) {
    engine = new Engine(profile);
    ledger = engine.ledger();
    facts = new FactApplier(ledger);
  }

  /**
   * Starts with {@link Profile#standard}: stated preferences count, and otherwise the first node
   * that fits wins. To pack cards too, go on with {@code profile(Scores.defaultProfile())}.
   */
  public static Builder builder() {
    return new Builder();
  }

  @Override
  public void putNode(Node node) {
    requireNonNull(node, "node");
    call(() -> facts.putNode(node));
  }

  @Override
  public List<Placement> removeNode(String node) {
    requireNonNull(node, "node");
    return call(() -> List.copyOf(facts.removeNode(node)));
  }

  @Override
  public boolean setNodeReady(String node, boolean ready) {
    requireNonNull(node, "node");
    return call(() -> facts.withReady(node, ready).map(facts::putNode).isPresent());
  }

  @Override
  public boolean setGpuHealthy(String node, int gpu, boolean healthy) {
    requireNonNull(node, "node");
    return call(() -> facts.withGpuHealthy(node, gpu, healthy).map(facts::putNode).isPresent());
  }

  @Override
  public Placement bind(Pod pod, String node) {
    requireNonNull(pod, "pod");
    requireNonNull(node, "node");
    return call(() -> bound(facts.reported(pod, node, null, List.of())));
  }

  /**
   * Reports that a pod runs on these cards: one set for each claim, as in {@link
   * Placement#gpusByClaim}.
   */
  public Placement bind(Pod pod, String node, List<GpuSet> gpusByClaim) {
    return bind(pod, node, gpusByClaim, List.of());
  }

  /**
   * Reports that a pod runs on these cards and {@linkplain Placement#devices devices}. With devices
   * but no cards, those of its claims for cards are guessed.
   */
  public Placement bind(
      Pod pod, String node, List<GpuSet> gpusByClaim, List<AllocatedDevice> devices) {
    requireNonNull(pod, "pod");
    requireNonNull(node, "node");
    requireNoNulls(gpusByClaim, "gpusByClaim");
    requireNoNulls(devices, "devices");
    return call(() -> bound(facts.reported(pod, node, gpusByClaim, devices)));
  }

  /**
   * Places a newly submitted pod on the best node, where it holds its room until {@link #release}.
   * Repeating the call for a pod that is placed returns its placement.
   *
   * @throws IllegalArgumentException if a different pod of this name is placed
   * @throws PluginException if a plugin fails
   */
  public Decision schedule(Pod pod) {
    requireNonNull(pod, "pod");
    return call(() -> place(pod, Scope.all(), true));
  }

  /** Like {@link #schedule(Pod)} among these nodes alone, at a cost that follows their number. */
  public Decision schedule(Pod pod, Collection<String> nodes) {
    requireNonNull(pod, "pod");
    requireNoNulls(nodes, "nodes");
    return call(() -> place(pod, Scope.of(nodes), true));
  }

  /**
   * Like {@link #schedule(Pod)} for a pod that was refused before: plugins do not learn it again.
   */
  public Decision retry(Pod pod) {
    requireNonNull(pod, "pod");
    return call(() -> place(pod, Scope.all(), false));
  }

  /** Like {@link #retry(Pod)} among these nodes alone. */
  public Decision retry(Pod pod, Collection<String> nodes) {
    requireNonNull(pod, "pod");
    requireNoNulls(nodes, "nodes");
    return call(() -> place(pod, Scope.of(nodes), false));
  }

  /** Returns what {@link #retry(Pod)} would, and changes nothing. */
  public Decision dryRun(Pod pod) {
    requireNonNull(pod, "pod");
    return call(() -> decide(pod, Scope.all()));
  }

  /** Like {@link #dryRun(Pod)} among these nodes alone. */
  public Decision dryRun(Pod pod, Collection<String> nodes) {
    requireNonNull(pod, "pod");
    requireNoNulls(nodes, "nodes");
    return call(() -> decide(pod, Scope.of(nodes)));
  }

  /** A dry run with each node's verdict and each score's part. Evaluates every node in full. */
  public Explanation explain(Pod pod) {
    requireNonNull(pod, "pod");
    return call(() -> explained(pod, Scope.all()));
  }

  /** Like {@link #explain(Pod)} among these nodes alone. */
  public Explanation explain(Pod pod, Collection<String> nodes) {
    requireNonNull(pod, "pod");
    requireNoNulls(nodes, "nodes");
    return call(() -> explained(pod, Scope.of(nodes)));
  }

  /** Reports that a starting pod runs. Returns false if the pod holds nothing. Safe to repeat. */
  public boolean started(String pod) {
    requireNonNull(pod, "pod");
    return call(() -> advance(pod, Placement.State.RUNNING));
  }

  /**
   * Reports that a pod is on its way out. It holds its room until {@link #release}, but no longer
   * counts for spread. Returns false if the pod holds nothing. Safe to repeat.
   */
  public boolean terminating(String pod) {
    requireNonNull(pod, "pod");
    return call(() -> advance(pod, Placement.State.TERMINATING));
  }

  /**
   * Frees what a pod holds, after it ended or failed to start. Returns false if it held nothing.
   */
  public boolean release(String pod) {
    requireNonNull(pod, "pod");
    return call(() -> ledger.remove(pod) != null);
  }

  /** Returns what a pod holds now, in constant time. */
  public Optional<Placement> placement(String pod) {
    requireNonNull(pod, "pod");
    return call(() -> Optional.ofNullable(ledger.allocation(pod)));
  }

  @Override
  public ClusterView snapshot() {
    return call(engine::snapshot);
  }

  /** Replaces the plugins and search settings. Placements stay. */
  public void setProfile(Profile profile) {
    requireNonNull(profile, "profile");
    call(
        () -> {
          engine.setProfile(profile);
          return profile;
        });
  }

  /** Drops cached answers. Call it when outside data that a declared plugin reads has changed. */
  public void invalidate() {
    call(
        () -> {
          engine.invalidate();
          return this;
        });
  }

  private <T> T call(Supplier<T> action) {
    synchronized (lock) {
      checkState(!busy, "a plugin called the scheduler; read the ClusterView it is given instead");
      busy = true;
      try {
        return ledger.atomically(action);
      } finally {
        busy = false;
      }
    }
  }

  private Placement bound(Allocation reported) {
    Allocation earlier = ledger.allocation(reported.name());
    boolean leaving =
        earlier != null
            && earlier.state() == Placement.State.TERMINATING
            && earlier.node().equals(reported.node());
    facts.bind(leaving ? reported.in(Placement.State.TERMINATING) : reported);
    return requireNonNull(ledger.allocation(reported.name()));
  }

  private Decision place(Pod pod, Scope scope, boolean submitted) {
    if (ledger.allocation(pod.name()) != null) {
      return decide(pod, scope);
    }
    if (submitted) {
      engine.submitted(pod);
    }
    Allocation found = engine.find(pod, scope, null);
    if (found == null) {
      return engine.refusal(pod, scope, null);
    }
    ledger.add(found);
    return new Placed(found);
  }

  private Decision decide(Pod pod, Scope scope) {
    Allocation held = ledger.allocation(pod.name());
    if (held != null) {
      checkArgument(
          held.pod().equals(pod),
          "pod \"%s\": a different pod of this name is on node \"%s\"; release it or use another name",
          pod.name(),
          held.node());
      return new Placed(held);
    }
    Allocation found = engine.find(pod, scope, null);
    return found == null ? engine.refusal(pod, scope, null) : new Placed(found);
  }

  private Explanation explained(Pod pod, Scope scope) {
    Decision decision = decide(pod, scope);
    try (Transaction trial = ledger.begin()) {
      // A pod that is placed must not stand in its own way.
      ledger.remove(pod.name());
      Explanation explanation = new Explained(decision, engine.verdicts(pod, scope, null));
      trial.rollback();
      return explanation;
    }
  }

  private boolean advance(String pod, Placement.State state) {
    Allocation held = ledger.allocation(pod);
    if (held != null && held.state().compareTo(state) < 0) {
      ledger.put(held.in(state));
    }
    return held != null;
  }

  /** Builds a scheduler. Each method checks its argument at once. Not thread-safe. */
  public static final class Builder {
    private Profile profile = Profile.empty();
    private boolean profileGiven;
    private boolean changed;

    private Builder() {}

    /**
     * Starts from this profile in place of {@link Profile#standard}. It comes before other calls.
     */
    public Builder profile(Profile start) {
      requireNonNull(start, "start");
      checkState(!changed, "profile would drop the earlier settings; call it first, and once");
      profileGiven = true;
      return with(start);
    }

    /** Adds a filter after the standard ones and those added before. */
    public Builder filter(Filter filter) {
      return with(profile.plus(filter));
    }

    /** Adds a lambda as a filter; see {@link Filter#of}. */
    public Builder filter(String name, BiPredicate<Pod, NodeView> test) {
      return filter(Filter.of(name, test));
    }

    /**
     * Adds a score with a weight of 1 or more. Unless a {@link #profile} was given, the scores of
     * {@link Profile#standard} stay, so a light one decides among nodes that suit the pod's
     * preferences equally well. A score with the name of one of them takes its place. If the added
     * weights leave them too little of {@link Profile#MAX_TOTAL_WEIGHT}, theirs shrink to fit.
     */
    public Builder score(Score score, int weight) {
      return with(profile.plus(score, weight));
    }

    /** Adds a lambda that rates nodes from 0 to 100; see {@link Score#of}. */
    public Builder score(String name, int weight, ToDoubleBiFunction<Pod, NodeView> rating) {
      return score(Score.of(name, rating), weight);
    }

    /** See {@link Profile#gpuChooser}. */
    public Builder gpuChooser(GpuChooser chooser) {
      requireNonNull(chooser, "chooser");
      return with(profile.withGpuChooser(chooser));
    }

    /** See {@link SearchMode}. */
    public Builder searchMode(SearchMode mode) {
      requireNonNull(mode, "mode");
      return with(profile.withSearchMode(mode));
    }

    public Scheduler build() {
      return new Scheduler(profileGiven ? profile : withPreferences(profile));
    }

    private static Profile withPreferences(Profile own) {
      List<String> names = own.scores().stream().map(each -> each.score().name()).toList();
      List<WeightedScore> missing =
          Profile.standard().scores().stream()
              .filter(each -> !names.contains(each.score().name()))
              .toList();
      long wanted = totalWeight(missing);
      long granted = Math.min(wanted, Profile.MAX_TOTAL_WEIGHT - totalWeight(own.scores()));
      Profile all = own;
      for (WeightedScore each : missing) {
        int weight = (int) (each.weight() * granted / wanted);
        all = weight == 0 ? all : all.plus(each.score(), weight);
      }
      return all;
    }

    private static long totalWeight(List<WeightedScore> scores) {
      return scores.stream().mapToLong(WeightedScore::weight).sum();
    }

    private Builder with(Profile next) {
      profile = next;
      changed = true;
      return this;
    }
  }
}
