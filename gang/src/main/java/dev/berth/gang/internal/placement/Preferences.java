package dev.berth.gang.internal.placement;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.berth.core.internal.evaluation.Evaluator;
import dev.berth.core.internal.evaluation.PluginFailures;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.model.DomainScore;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Which nodes a gang would rather have: first by its stated preferences and users' scores, then by
 * users' scores of domains, and for a gang without cards those that have none. Among nodes that it
 * rates equally, it would rather have one model of cards.
 */
public final class Preferences {
  private static final int FEW_RATINGS = 16;

  /** Some nodes, to which the members that are like the largest are kept. */
  public record Narrowing(Pod largest, BitSet slots) {
    boolean concerns(PodSet podSet) {
      Pod pod = podSet.pod();
      return pod.nodePreferences().equals(largest.nodePreferences())
          && pod.nodeSelector().equals(largest.nodeSelector())
          && pod.nodeAffinity().equals(largest.nodeAffinity())
          && pod.volumeAffinities().equals(largest.volumeAffinities())
          && modelsOf(pod).equals(modelsOf(largest));
    }

    private static List<Set<String>> modelsOf(Pod pod) {
      return Lists.transform(pod.gpuClaims(), GpuClaim::models);
    }
  }

  private record Rating(long stated, double ofDomains, boolean leavesCards) {
    static final Comparator<Rating> BEST_FIRST =
        Comparator.comparingLong(Rating::stated)
            .thenComparingDouble(Rating::ofDomains)
            .thenComparing(Rating::leavesCards)
            .reversed();
  }

  private final ClusterState cluster;
  private final PlacementRequest request;
  private final PodSet largest;
  private final IdentityHashMap<Domain, Double> domainRatings = new IdentityHashMap<>();

  Preferences(ClusterState cluster, PlacementRequest request) {
    this.cluster = cluster;
    this.request = request;
    this.largest = request.largestFirst().get(0);
  }

  /**
   * Whether members would rather be apart. Each one's scores then depend on where the others went,
   * so only the levels that the gang names apply.
   */
  static boolean pullApart(PlacementRequest request) {
    return Iterables.any(
        request.podSets(),
        podSet -> {
          Pod pod = podSet.pod();
          return Iterables.any(pod.spreads(), spread -> !spread.required())
              || Iterables.any(
                  pod.podAffinities(),
                  term ->
                      term.anti()
                          && !term.required()
                          && Iterables.any(
                              request.podSets(),
                              other -> term.selects(pod.namespace(), other.pod())));
        });
  }

  /** Returns what to try before all nodes, the best first. Those of one list are rated equally. */
  List<List<Narrowing>> narrowings(BitSet withRoom) {
    List<List<Narrowing>> steps = new ArrayList<>();
    if (pullApart(request)) {
      return steps;
    }
    Collection<BitSet> rated = byRating(withRoom);
    BitSet soFar = new BitSet();
    int tried = 0;
    for (BitSet slots : rated) {
      soFar.or(slots);
      boolean all = soFar.equals(withRoom);
      // A score with many values would make a step of every node.
      if (all || rated.size() <= FEW_RATINGS || (soFar.cardinality() >= 2 * tried)) {
        tried = soFar.cardinality();
        steps.add(byModel(soFar));
        steps.add(all ? List.of() : List.of(new Narrowing(largest.pod(), (BitSet) soFar.clone())));
      }
    }
    steps.removeIf(List::isEmpty);
    return steps;
  }

  private Collection<BitSet> byRating(BitSet withRoom) {
    Evaluator stated = cluster.engine().preferencesOf(largest.pod());
    boolean cardless = !request.needsCards();
    if (stated == null && !cardless && cluster.domainScores().isEmpty()) {
      return List.of(withRoom);
    }
    Map<Rating, BitSet> byRating = new TreeMap<>(Rating.BEST_FIRST);
    withRoom.stream()
        .forEach(
            slot -> {
              NodeState node = cluster.ledger().at(slot);
              Rating rating =
                  new Rating(
                      stated == null ? 0 : stated.total(node),
                      ratingOfDomains(slot),
                      cardless && node.presentGpuBits() == 0);
              byRating.computeIfAbsent(rating, unused -> new BitSet()).set(slot);
            });
    return byRating.values();
  }

  private double ratingOfDomains(int slot) {
    double sum = 0;
    for (Map.Entry<String, DomainScore> each : cluster.domainScores()) {
      Level level = cluster.levels().named(each.getKey());
      int area = level.areaOf(slot);
      sum +=
          area < 0
              ? 0
              : domainRatings.computeIfAbsent(
                  level.areas().get(area).domain(), domain -> rate(each.getValue(), domain));
    }
    return sum;
  }

  private double rate(DomainScore score, Domain domain) {
    try {
      double rating = score.of(request.job().spec(), domain);
      checkState(
          Double.isFinite(rating),
          "%s %s is rated %s; return a finite number",
          domain.level(),
          domain.name(),
          rating);
      return rating;
    } catch (Throwable e) {
      throw PluginFailures.of("domainScore", request.job().name(), e);
    }
  }

  private List<Narrowing> byModel(BitSet slots) {
    if (largest.size() == 1 || largest.pod().gpuClaims().isEmpty()) {
      return List.of();
    }
    Map<String, BitSet> byModel = new LinkedHashMap<>();
    slots.stream()
        .forEach(
            slot ->
                byModel
                    .computeIfAbsent(modelOf(cluster.ledger().at(slot)), unused -> new BitSet())
                    .set(slot));
    return byModel.size() < 2
        ? List.of()
        : byModel.values().stream().map(nodes -> new Narrowing(largest.pod(), nodes)).toList();
  }

  /**
   * For a gang that runs: the nodes whose cards are of the model that like members have, or null.
   */
  @Nullable Narrowing likeRunningMembers(List<Allocation> running) {
    Set<String> models = new HashSet<>();
    running.stream()
        .filter(
            pod ->
                !pod.gpus().isEmpty()
                    && request.job().task(pod.name()).role().equals(largest.role()))
        .forEach(pod -> models.add(modelOf(cluster.ledger().nodeOf(pod))));
    BitSet roomy = models.size() == 1 ? largest.fit().candidates(cluster.ledger().columns()) : null;
    if (roomy == null) {
      return null;
    }
    BitSet like = new BitSet();
    roomy.stream()
        .filter(slot -> models.contains(modelOf(cluster.ledger().at(slot))))
        .forEach(like::set);
    return like.isEmpty() || like.equals(roomy) ? null : new Narrowing(largest.pod(), like);
  }

  private static String modelOf(NodeState node) {
    List<Gpu> cards = node.node().gpus();
    return cards.isEmpty() ? "" : cards.get(0).model();
  }
}
