package dev.berth.core.internal.search;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ObjectArrays;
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
import dev.berth.core.plugin.NodeScore;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Prepared;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.Reads;
import dev.berth.core.plugin.Score;
import dev.berth.core.plugin.WeightedScore;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All filters and scores, prepared for one pod and one decision. A node's value has a cached part,
 * from whatever reads that node alone, and a live part from the rest.
 */
@SuppressWarnings("ReferenceEquality") // There is one object that says "skip".
final class Evaluator {
  static final long NO_FIT = -1;
  private static final int RANK_SHIFT = 47;
  private static final String NULL_PREPARED = "prepare returned null; return skip() to stand aside";

  final Pod pod;
  final NodeFit needs;
  final @Nullable NodeRanker ranker;

  /** In the order in which reasons are given. */
  final List<Check> checks = new ArrayList<>();

  final List<Rating> ratings = new ArrayList<>(2);

  /** The number and the key of each plugin that is cached. */
  private final List<Object> declared = new ArrayList<>(2);

  private final Part cached = new Part();
  private final Part live = new Part();
  private final GpuChooser defaultChooser;
  private @Nullable Rating choosing;
  private long liveMax;

  /** The checks and ratings that make up one part of a node's value. */
  private static final class Part {
    private static final Check[] NO_CHECKS = {};
    private static final Rating[] NO_RATINGS = {};

    Check[] checks = NO_CHECKS;
    Rating[] ratings = NO_RATINGS;
    boolean ratesGpus;

    void add(Check check) {
      checks = checks.length == 0 ? new Check[] {check} : ObjectArrays.concat(checks, check);
    }

    void add(Rating rating) {
      ratings = ratings.length == 0 ? new Rating[] {rating} : ObjectArrays.concat(ratings, rating);
      ratesGpus |= rating.gpuScore != null;
    }
  }

  Evaluator(Pod pod, @Nullable NodeRanker ranker, Profile profile, CountingView cluster) {
    this(pod, ranker, profile, profile.scores(), cluster);
  }

  private Evaluator(
      Pod pod,
      @Nullable NodeRanker ranker,
      Profile profile,
      List<WeightedScore> scores,
      CountingView cluster) {
    this.pod = pod;
    this.needs = new NodeFit(pod);
    this.ranker = ranker;
    this.defaultChooser = profile.gpuChooser();
    List<PodRule> rules = PodRules.of(pod, cluster);
    for (int i = 0; i < rules.size(); i++) {
      add(new Check(rules.get(i), null, pod), -1);
    }
    prepareFilters(profile.filters(), cluster);
    prepareScores(scores, cluster);
  }

  static Evaluator ofFiltersAlone(Pod pod, Profile profile, CountingView cluster) {
    return new Evaluator(pod, null, profile, List.of(), cluster);
  }

  /** Whether some check reads more than the node that it judges. */
  boolean hasLiveChecks() {
    return live.checks.length > 0;
  }

  private void prepareFilters(List<Filter> filters, CountingView cluster) {
    for (int i = 0; i < filters.size(); i++) {
      Filter plugin = filters.get(i);
      try {
        NodeFilter prepared = requireNonNull(plugin.prepare(pod, cluster), NULL_PREPARED);
        if (prepared != NodeFilter.skip()) {
          add(new Check(prepared, plugin, pod), -2 - i);
        }
      } catch (Throwable e) {
        throw PluginFailures.of(plugin.name(), pod.name(), e);
      }
    }
  }

  private void add(Check check, int id) {
    checks.add(check);
    (declare(check.filter(), id) ? cached : live).add(check);
  }

  private void prepareScores(List<WeightedScore> scores, CountingView cluster) {
    List<Rating> cachedGpuRatings = new ArrayList<>(0);
    for (int i = 0; i < scores.size(); i++) {
      Score plugin = scores.get(i).score();
      try {
        NodeScore prepared = requireNonNull(plugin.prepare(pod, cluster), NULL_PREPARED);
        if (prepared == NodeScore.skip()) {
          continue;
        }
        Rating rating = new Rating(scores.get(i), prepared, pod);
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

  private void addLive(Rating rating) {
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

  ShapeKey key() {
    List<Object> parts = new ArrayList<>(declared.size() + 6);
    parts.addAll(declared);
    Collections.addAll(
        parts,
        pod.requests(),
        pod.gpuClaims(),
        pod.tolerations(),
        pod.nodeSelector(),
        pod.nodeAffinity(),
        ranker == null ? "" : ranker.key());
    try {
      return new ShapeKey(parts);
    } catch (Throwable e) {
      throw PluginFailures.of("a key's hashCode", pod.name(), e);
    }
  }

  /** The most that {@link #live} can add. */
  long liveMax() {
    return liveMax;
  }

  /** Returns the cached part for the node in a slot, or {@link #NO_FIT}. */
  long cached(Ledger ledger, int slot) {
    Columns columns = ledger.columns();
    if (!needs.mayFit(columns, slot)) {
      return NO_FIT;
    }
    NodeState node = ledger.at(slot);
    return (needs.inColumns && columns.ordinary[slot]) || needs.fits(node) ? ranked(node) : NO_FIT;
  }

  /**
   * Returns a value that no node in the box exceeds, or {@link #NO_FIT}. The ranker is left out.
   */
  long bound(Box box) {
    if (!box.mayHave(needs.cpu, needs.memory)) {
      return NO_FIT;
    }
    Rating[] bounded = cached.ratings;
    if (bounded.length == 1) {
      // The usual case, and setting up the loop would cost as much as the score.
      return liveMax + bounded[0].weightedMax(box);
    }
    long sum = liveMax;
    for (Rating rating : bounded) {
      sum += rating.weightedMax(box);
    }
    return sum;
  }

  /** Returns the live part for a node whose cached part fits, or {@link #NO_FIT}. */
  long live(NodeState node) {
    return value(live, node);
  }

  /** Returns the whole value with no shortcut, or {@link #NO_FIT}. */
  long total(NodeState node) {
    long fixed = needs.fits(node) ? ranked(node) : NO_FIT;
    long rest = fixed == NO_FIT ? NO_FIT : live(node);
    return rest == NO_FIT ? NO_FIT : fixed + rest;
  }

  private long ranked(NodeState node) {
    long rank = ranker == null ? 0 : ranker.rank(node);
    long value = rank == NodeRanker.REFUSED ? NO_FIT : value(cached, node);
    return value == NO_FIT ? NO_FIT : (rank << RANK_SHIFT) + value;
  }

  private long value(Part part, NodeState node) {
    for (Check check : part.checks) {
      if (!check.allows(node)) {
        return NO_FIT;
      }
    }
    List<GpuSet> gpus = part.ratesGpus ? gpus(node) : List.of();
    long sum = 0;
    for (Rating rating : part.ratings) {
      sum += rating.rate(node, gpus) * rating.weight;
    }
    return sum;
  }

  /** Chooses the pod's cards on a node that fits. */
  List<GpuSet> gpus(NodeState node) {
    long allowed = ranker == null ? NodeRanker.ALL_GPUS : ranker.allowedGpus(node);
    return CardFit.choose(pod, node, allowed, this::checkedChoice);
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
