package dev.berth.core.internal.evaluation;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.ObjectArrays;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.internal.fit.CardFit;
import dev.berth.core.internal.fit.DeviceFit;
import dev.berth.core.internal.fit.NodeFit;
import dev.berth.core.internal.fit.NodeRanker;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Columns;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.rules.CountingView;
import dev.berth.core.internal.rules.PodRule;
import dev.berth.core.internal.rules.PodRules;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.GpuChooser;
import dev.berth.core.plugin.NodeFilter;
import dev.berth.core.plugin.NodeRange;
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Prepared;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.WeightedScore;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * All filters and scores, prepared for one pod and one decision. A node's value has a cached part,
 * from whatever reads that node alone, and a live part from the rest.
 */
@SuppressWarnings("ReferenceEquality") // There is one object that says "skip".
public final class Evaluator {
  public static final long NO_FIT = -1;
  private static final int RANK_SHIFT = 47;

  /** They take the top five of a rank's fifteen bits. */
  private static final int MOST_FALLBACKS = 31;

  private static final String NULL_PREPARED = "prepare returned null; return skip() to stand aside";

  private final Pod pod;
  private final NodeFit fit;
  private final @Nullable NodeRanker ranker;

  /** In the order in which reasons are given. */
  private final List<PreparedFilter> checks = new ArrayList<>();

  private final List<PreparedScore> ratings = new ArrayList<>(2);

  /** The number and the key of each plugin that is cached. */
  private final List<Object> declared = new ArrayList<>(2);

  private final Part cached = new Part();
  private final Part live = new Part();
  private final GpuChooser defaultChooser;

  /** Whether a node ranks the higher the earlier the alternatives that it can give. */
  private final boolean ranksAlternatives;

  private @Nullable PreparedScore choosing;
  private long liveMax;

  /** The checks and ratings that make up one part of a node's value. */
  private static final class Part {
    private static final PreparedFilter[] NO_CHECKS = {};
    private static final PreparedScore[] NO_RATINGS = {};

    PreparedFilter[] checks = NO_CHECKS;
    PreparedScore[] ratings = NO_RATINGS;
    boolean ratesGpus;

    void add(PreparedFilter check) {
      checks =
          checks.length == 0 ? new PreparedFilter[] {check} : ObjectArrays.concat(checks, check);
    }

    void add(PreparedScore rating) {
      ratings =
          ratings.length == 0 ? new PreparedScore[] {rating} : ObjectArrays.concat(ratings, rating);
      ratesGpus |= rating.gpuScore != null;
    }
  }

  public Evaluator(Pod pod, @Nullable NodeRanker ranker, Profile profile, CountingView cluster) {
    this(pod, ranker, profile, profile.scores(), cluster);
  }

  private Evaluator(
      Pod pod,
      @Nullable NodeRanker ranker,
      Profile profile,
      List<WeightedScore> scores,
      CountingView cluster) {
    this.pod = pod;
    this.fit = new NodeFit(pod);
    this.ranker = ranker;
    this.defaultChooser = profile.gpuChooser();
    ranksAlternatives =
        !pod.deviceClaims().isEmpty()
            && pod.deviceClaims().stream()
                .flatMap(claim -> claim.requests().stream())
                .anyMatch(request -> request.alternatives().size() > 1);
    List<PodRule> rules = PodRules.of(pod, cluster);
    for (int i = 0; i < rules.size(); i++) {
      add(new PreparedFilter(rules.get(i), null, pod), -1);
    }
    prepareFilters(profile.filters(), cluster);
    prepareScores(scores, cluster);
  }

  public static Evaluator ofFiltersAlone(
      Pod pod, @Nullable NodeRanker ranker, Profile profile, CountingView cluster) {
    return new Evaluator(pod, ranker, profile, List.of(), cluster);
  }

  /** Returns one with only the scores that state a preference, or null if none concerns the pod. */
  public static @Nullable Evaluator ofPreferences(Pod pod, Profile profile, CountingView cluster) {
    List<WeightedScore> scores =
        profile.scores().stream().filter(each -> !each.score().ratesFill()).toList();
    Evaluator evaluator =
        scores.isEmpty() ? null : new Evaluator(pod, null, profile, scores, cluster);
    return evaluator == null || evaluator.ratings.isEmpty() ? null : evaluator;
  }

  public Pod pod() {
    return pod;
  }

  public NodeFit fit() {
    return fit;
  }

  public boolean hasRanker() {
    return ranker != null || ranksAlternatives;
  }

  /** Whether some check reads more than the node that it judges. */
  public boolean hasLiveChecks() {
    return live.checks.length > 0;
  }

  public boolean pluginsReadOnlySpec() {
    return Iterables.all(
        checks, check -> check.plugin() == null || check.filter().reads() == Reads.NODE_SPEC);
  }

  /**
   * Equal for pods of equal requests that the plugins see alike, or null if one has not declared
   * itself.
   */
  public @Nullable ShapeKey pluginsKey() {
    return Iterables.any(
            checks, check -> check.plugin() != null && check.filter().reads() == Reads.ANYTHING)
        ? null
        : keyOf(declared);
  }

  private void prepareFilters(List<Filter> filters, CountingView cluster) {
    for (int i = 0; i < filters.size(); i++) {
      Filter plugin = filters.get(i);
      try {
        NodeFilter prepared = requireNonNull(plugin.prepare(pod, cluster), NULL_PREPARED);
        if (prepared != NodeFilter.skip()) {
          add(new PreparedFilter(prepared, plugin, pod), -2 - i);
        }
      } catch (Throwable e) {
        throw PluginFailures.of(plugin.name(), pod.name(), e);
      }
    }
  }

  private void add(PreparedFilter check, int id) {
    checks.add(check);
    (declare(check.filter(), id) ? cached : live).add(check);
  }

  private void prepareScores(List<WeightedScore> scores, CountingView cluster) {
    List<PreparedScore> cachedGpuRatings = new ArrayList<>(0);
    for (int i = 0; i < scores.size(); i++) {
      Score plugin = scores.get(i).score();
      try {
        NodeScore prepared = requireNonNull(plugin.prepare(pod, cluster), NULL_PREPARED);
        if (prepared == NodeScore.skip()) {
          continue;
        }
        PreparedScore rating = new PreparedScore(scores.get(i), prepared, pod);
        ratings.add(rating);
        if (rating.gpuScore != null && (choosing == null || rating.weight > choosing.weight)) {
          choosing = rating;
        }
        if (!declare(prepared, i)) {
          addLive(rating);
        } else if (rating.gpuScore == null) {
          cached.add(rating);
        } else {
          cachedGpuRatings.add(rating);
        }
      } catch (Throwable e) {
        throw PluginFailures.of(plugin.name(), pod.name(), e);
      }
    }
    if (!cachedGpuRatings.isEmpty()) {
      // A rating of cards can be cached only if the choice of those cards can.
      boolean choiceIsCached = cachedGpuRatings.contains(choosing);
      declared.add(choiceIsCached);
      cachedGpuRatings.forEach(choiceIsCached ? cached::add : this::addLive);
    }
  }

  private void addLive(PreparedScore rating) {
    live.add(rating);
    liveMax += rating.weightedMax();
  }

  /** Adds a plugin's key to the shape, and returns whether its answers can be cached. */
  private boolean declare(Prepared prepared, int id) {
    if (prepared.reads() == Reads.ANYTHING) {
      return false;
    }
    declared.add(id);
    declared.add(requireNonNull(prepared.key(), "key"));
    return true;
  }

  /** Returns a value that is equal for pods whose cached parts are equal on every node. */
  public ShapeKey key() {
    List<Object> parts = new ArrayList<>(declared.size() + 6);
    parts.addAll(declared);
    fit.addKeyTo(parts);
    parts.add(ranker == null ? "" : ranker.key());
    return keyOf(parts);
  }

  private ShapeKey keyOf(List<Object> parts) {
    try {
      return new ShapeKey(parts);
    } catch (Throwable e) {
      throw PluginFailures.of("a key's hashCode", pod.name(), e);
    }
  }

  /** The most that {@link #live} can add. */
  public long liveMax() {
    return liveMax;
  }

  /** Returns the cached part for the node in a slot, or {@link #NO_FIT}. */
  public long cached(Ledger ledger, int slot) {
    Columns columns = ledger.columns();
    if (!fit.mayFit(columns, slot)) {
      return NO_FIT;
    }
    NodeState node = ledger.at(slot);
    return (fit.inColumns && columns.ordinary[slot]) || fit.fits(node) ? ranked(node) : NO_FIT;
  }

  /** Returns a value that no node of the range exceeds, leaving the ranker out. */
  public long bound(NodeRange nodes) {
    PreparedScore[] bounded = cached.ratings;
    if (bounded.length == 1) {
      // The usual case, and setting up the loop would cost as much as the score.
      return liveMax + bounded[0].weightedMax(nodes);
    }
    long sum = liveMax;
    for (PreparedScore rating : bounded) {
      sum += rating.weightedMax(nodes);
    }
    return sum;
  }

  /** Returns the live part for a node whose cached part fits, or {@link #NO_FIT}. */
  public long live(NodeState node) {
    return value(live, node);
  }

  /** Returns the whole value with no shortcut, or {@link #NO_FIT}. */
  public long total(NodeState node) {
    long fixed = fit.fits(node) ? ranked(node) : NO_FIT;
    long rest = fixed == NO_FIT ? NO_FIT : live(node);
    return rest == NO_FIT ? NO_FIT : fixed + rest;
  }

  /** A ranker may offer cards that the pod's devices do not lie on. */
  private int rank(NodeState node) {
    int rank = ranker == null ? 0 : ranker.rank(node);
    if (!hasRanker() || rank == NodeRanker.REFUSED || pod.deviceClaims().isEmpty()) {
      return rank;
    }
    if (!ranksAlternatives && mostDeviceCost() == Long.MAX_VALUE) {
      return CardFit.fits(pod, node, allowedGpus(node)) ? rank : NodeRanker.REFUSED;
    }
    int fallbacks = DeviceFit.fallbacks(pod, node, allowedGpus(node), mostDeviceCost());
    return fallbacks < 0
        ? NodeRanker.REFUSED
        : Math.max(0, MOST_FALLBACKS - fallbacks) << 10 | rank >> 5;
  }

  private long ranked(NodeState node) {
    long rank = rank(node);
    long value = rank == NodeRanker.REFUSED ? NO_FIT : value(cached, node);
    return value == NO_FIT ? NO_FIT : (rank << RANK_SHIFT) + value;
  }

  private long value(Part part, NodeState node) {
    for (PreparedFilter check : part.checks) {
      if (!check.allows(node)) {
        return NO_FIT;
      }
    }
    List<GpuSet> gpus = part.ratesGpus ? gpus(node) : List.of();
    long sum = 0;
    for (PreparedScore rating : part.ratings) {
      sum += rating.rate(node, gpus) * rating.weight;
    }
    return sum;
  }

  /** Whether each filter of the given kinds lets the pod on the node. */
  public boolean passesFilters(NodeState node, Predicate<Reads> kinds) {
    for (PreparedFilter check : checks) {
      if (kinds.test(check.filter().reads()) && !check.allows(node)) {
        return false;
      }
    }
    return true;
  }

  /** Says why the ranker or a filter refuses a node that has room, or returns null if none does. */
  public @Nullable Reason refusal(NodeState node) {
    if (ranker != null && rank(node) == NodeRanker.REFUSED) {
      return ranker.reason(node);
    }
    for (PreparedFilter check : checks) {
      if (!check.allows(node)) {
        return check.reason(node);
      }
    }
    return null;
  }

  /** Returns what each score gives to the pod on these cards of the node. */
  public List<ScorePart> scoreParts(NodeState node, List<GpuSet> gpus) {
    return ratings.stream().map(rating -> rating.part(node, gpus)).toList();
  }

  /** Returns the pod's allocation on a node that fits, with its cards chosen. */
  public Allocation allocate(NodeState node) {
    return pod.deviceClaims().isEmpty()
        ? Allocation.of(pod, node, gpus(node))
        : DeviceFit.allocate(pod, node, allowedGpus(node), mostDeviceCost(), this::checkedChoice);
  }

  private List<GpuSet> gpus(NodeState node) {
    return pod.deviceClaims().isEmpty()
        ? CardFit.choose(pod.gpuClaims(), node, allowedGpus(node), this::checkedChoice)
        : allocate(node).gpusByClaim();
  }

  private long allowedGpus(NodeState node) {
    return ranker == null ? NodeRanker.ALL_GPUS : ranker.allowedGpus(node);
  }

  private long mostDeviceCost() {
    return ranker == null ? Long.MAX_VALUE : ranker.mostDeviceCost();
  }

  private GpuSet checkedChoice(NodeView node, GpuClaim claim, GpuSet candidates) {
    GpuChooser chooser = choosing == null ? defaultChooser : requireNonNull(choosing.gpuScore);
    try {
      GpuSet chosen = chooser.choose(node, claim, candidates);
      if (chosen.size() != claim.count() || (chosen.bits() & ~candidates.bits()) != 0) {
        throw new IllegalArgumentException(
            "chose gpus %s on node \"%s\"; choose %d of %s"
                .formatted(chosen, node.name(), claim.count(), candidates));
      }
      return chosen;
    } catch (Throwable e) {
      throw PluginFailures.of(
          choosing == null ? "gpuChooser" : choosing.plugin.name(), pod.name(), e);
    }
  }
}
