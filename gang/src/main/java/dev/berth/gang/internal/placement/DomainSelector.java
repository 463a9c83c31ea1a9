package dev.berth.gang.internal.placement;

import com.google.common.collect.FluentIterable;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.search.Scope;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists the domains in which a gang could go, in the order to try them. */
public final class DomainSelector {
  private record Ranked(
      CandidateDomain candidate, int level, int members, int preferredMembers, long spare) {
    List<String> nodes() {
      return candidate.area().domain().nodes();
    }

    List<String> nodesFor(PodSet podSet, Ledger ledger) {
      return candidate.narrowing() == null
          ? nodes()
          : Lists.transform(candidate.scopeFor(podSet, ledger).nodes(ledger), NodeState::name);
    }

    boolean rivals(Ranked other) {
      return level == other.level
          && members == other.members
          && preferredMembers == other.preferredMembers;
    }

    boolean ties(Ranked other) {
      return rivals(other)
          && spare == other.spare
          && candidate.cellRequest().equals(other.candidate.cellRequest());
    }
  }

  private final ClusterState cluster;
  private final PlacementRequest request;
  private final List<Allocation> anchors;
  private final Level widest;

  public DomainSelector(ClusterState cluster, PlacementRequest request) {
    this.cluster = cluster;
    this.request = request.withRoomToGrow();
    anchors = request.job().live() == 0 ? List.of() : request.job().liveAllocations();
    widest = cluster.levels().named(request.within().orElse(Domain.CLUSTER));
  }

  /**
   * Whether there is nothing to rank: members run already, or it is one pod that may go anywhere.
   */
  public boolean isFixed() {
    return !anchors.isEmpty()
        || (request.members() == 1 && request.within().isEmpty() && !request.job().isExclusive());
  }

  /** Whether members that run already settle the domain and the chain of all others. */
  boolean fixesCards() {
    return !anchors.isEmpty()
        && (!cluster.hasCells() || anchors.stream().anyMatch(anchor -> !anchor.gpus().isEmpty()));
  }

  /** Returns the domains that may have room now: the preferred first, then the tightest. */
  public List<CandidateDomain> domains() {
    return ImmutableList.copyOf(lazily());
  }

  /** Like {@link #domains}, and ranks no more of them than are taken. */
  Iterable<CandidateDomain> lazily() {
    if (!anchors.isEmpty()) {
      return anchored();
    }
    return isFixed() && cluster.domainScores().isEmpty()
        ? List.of(
            new CandidateDomain(Level.Area.everywhere(), cluster.cellRequest(request.job()), true))
        : byPreference();
  }

  public List<DomainCapacity> capacities(NodeCapacity.@Nullable Counter counter) {
    return cellRequests().stream()
        .map(cellRequest -> new DomainCapacity(cluster, request, cellRequest, counter))
        .toList();
  }

  /** A gang's cards come from one chain, so each chain is tried by itself. */
  private List<CellRequest> cellRequests() {
    CellRequest any = cluster.cellRequest(request.job());
    if (!cluster.hasCells() || request.anyChain() || !request.needsCards()) {
      return List.of(any);
    }
    for (Allocation anchor : anchors) {
      if (!anchor.gpus().isEmpty()) {
        return List.of(any.inChain(cluster.cells().chainOf(anchor)));
      }
    }
    List<String> chains = new ArrayList<>();
    if (any.tenant() == null) {
      chains.add(CellRequest.OUTSIDE);
      cluster.cells().config().chains().forEach(chain -> chains.add(chain.name()));
    } else {
      chains.addAll(cluster.quotas().chainsOf(any.tenant(), any.pin()));
    }
    chains.removeIf(chain -> any.chains() != null && !any.chains().contains(chain));
    return chains.size() <= 1 && any.tenant() != null
        ? List.of(any)
        : chains.stream().map(any::inChain).toList();
  }

  /** The levels to try, from the tightest to the widest allowed. */
  List<Level> levels() {
    List<Level> levels =
        new ArrayList<>(
            Preferences.pullApart(request) ? List.of() : cluster.levels().tightestFirst());
    // Only cards gain much by sharing a node, so other members are spread as the scores say.
    levels.removeIf(level -> level.name().equals(Domain.NODE) && !request.needsCards());
    Stream.concat(request.job().spec().near().stream(), request.job().spec().exclusive().stream())
        .map(cluster.levels()::named)
        .distinct()
        .filter(named -> !levels.contains(named))
        .toList()
        .forEach(levels::add);
    levels.sort(Comparator.comparingDouble(Level::span));
    levels.removeIf(
        level -> level.equals(widest) || level.span() > widest.span() || partOfNode().isPresent());
    levels.add(widest);
    return levels;
  }

  private Optional<String> partOfNode() {
    return request.within().filter(cluster.levels()::isPartOfNode);
  }

  /** Like {@link #domains} for a gang that does not run, also if it is one pod. */
  public List<CandidateDomain> rankedNow() {
    return ImmutableList.copyOf(byPreference());
  }

  private Iterable<CandidateDomain> byPreference() {
    List<DomainCapacity> capacities = capacities(null);
    BitSet withRoom = new BitSet();
    capacities.forEach(
        capacity ->
            capacity.addSlotsOf(
                request.podSets().indexOf(request.largestFirst().get(0)), withRoom));
    return FluentIterable.from(new Preferences(cluster, request).narrowings(withRoom))
        .transform(
            step ->
                step.stream()
                    .flatMap(
                        nodes -> capacities.stream().map(all -> new DomainCapacity(all, nodes)))
                    .toList())
        .append(List.of(capacities))
        .transformAndConcat(this::rankedOn);
  }

  /**
   * Of equally tight domains, the one that takes the fewest below it is first, and then the scores
   * choose.
   */
  private List<CandidateDomain> rankedOn(List<DomainCapacity> capacities) {
    List<Ranked> ranking = ranking(capacities);
    putBestScoredFirst(ranking.subList(0, putFewestFirst(ranking)));
    return domainsOf(ranking);
  }

  /** Returns how many domains are then as good as the first in that. */
  private int putFewestFirst(List<Ranked> ranking) {
    List<Ranked> rivals =
        ranking.stream().takeWhile(other -> other.rivals(ranking.get(0))).toList();
    if (rivals.size() < 2
        || new Compaction(cluster, request, levels(), rivals.get(0).candidate()).isIdle()) {
      return ranking.size();
    }
    List<Level> levels = levels();
    IdentityHashMap<Ranked, Long> prices = new IdentityHashMap<>();
    rivals.forEach(
        each ->
            prices.put(each, new Compaction(cluster, request, levels, each.candidate()).price()));
    ranking
        .subList(0, rivals.size())
        .sort(Comparator.comparing(each -> prices.getOrDefault(each, 0L)));
    return Collections.frequency(prices.values(), prices.get(ranking.get(0)));
  }

  /** Ranks the domains that these counts leave possible. */
  public List<CandidateDomain> ranked(List<DomainCapacity> capacities) {
    return domainsOf(ranking(capacities));
  }

  private List<Ranked> ranking(List<DomainCapacity> capacities) {
    List<Ranked> ranking = new ArrayList<>();
    if (capacities.stream().allMatch(capacity -> capacity.slots.length == 0)) {
      return ranking;
    }
    List<Level> levels = levels();
    for (DomainCapacity capacity : capacities) {
      for (int rank = 0; rank < levels.size(); rank++) {
        if (!levels.get(rank).name().equals(Domain.NODE)
            || capacity.mostOnOneNode() >= request.needed()) {
          addDomains(capacity, levels.get(rank), rank, ranking, true);
        }
      }
    }
    // An elastic gang goes where most of it fits, or it could never grow.
    int wanted = ranking.stream().mapToInt(Ranked::members).max().orElse(0);
    ranking.sort(
        Comparator.comparingInt(
                (Ranked c) -> c.preferredMembers() == wanted ? 0 : c.members() == wanted ? 1 : 2)
            .thenComparingInt(c -> c.members() == wanted ? -c.preferredMembers() : 0)
            .thenComparingInt(Ranked::level)
            .thenComparingInt(c -> -c.members())
            .thenComparingLong(Ranked::spare));
    return ranking;
  }

  /** One search over all the tied domains finds the best node for the largest member. */
  private void putBestScoredFirst(List<Ranked> ranking) {
    List<Ranked> tied = ranking.stream().takeWhile(c -> c.ties(ranking.get(0))).toList();
    if (tied.size() < 2) {
      return;
    }
    PodSet largest = request.largestFirst().get(0);
    Scope scope =
        Scope.of(
            tied.stream().flatMap(c -> c.nodesFor(largest, cluster.ledger()).stream()).toList());
    Allocation best =
        cluster.find(
            request, largest, largest.tasks().get(0), scope, tied.get(0).candidate().cellRequest());
    if (best != null) {
      moveToFront(
          ranking,
          Iterables.indexOf(
              tied, c -> c.nodesFor(largest, cluster.ledger()).contains(best.node())));
    }
  }

  private static void moveToFront(List<Ranked> ranking, int index) {
    Collections.rotate(ranking.subList(0, index + 1), 1);
  }

  private List<CandidateDomain> domainsOf(List<Ranked> ranking) {
    if (request.needed() < request.members() && !ranking.isEmpty()) {
      startTight(ranking, levels());
    }
    return ranking.stream().flatMap(entry -> byPart(entry.candidate())).toList();
  }

  /** Puts the roomiest parts of the first domain before it, so that its minimum stays together. */
  private void startTight(List<Ranked> ranking, List<Level> levels) {
    int preferred = Math.min(request.needed(), ranking.get(0).preferredMembers());
    for (int rank = ranking.get(0).level() - 1; rank >= 0; rank--) {
      Ranked outer = ranking.get(0);
      Level around = levels.get(outer.level());
      int level = rank;
      ranking.stream()
          .filter(c -> c.level() == level && c.preferredMembers() >= preferred)
          .filter(c -> c.candidate().cellRequest().equals(outer.candidate().cellRequest()))
          .filter(c -> Objects.equals(c.candidate().narrowing(), outer.candidate().narrowing()))
          .filter(c -> areaOf(around, firstNode(c)) == areaOf(around, firstNode(outer)))
          .max(Comparator.comparingInt(Ranked::members))
          .ifPresent(inner -> moveToFront(ranking, ranking.indexOf(inner)));
    }
  }

  private static String firstNode(Ranked entry) {
    return entry.nodes().get(0);
  }

  /** Returns the few widest domains with room for the most members, whether or not for enough. */
  public List<CandidateDomain> closest(int count) {
    if (isFixed()) {
      return domains().stream().filter(CandidateDomain::widest).toList();
    }
    List<Ranked> ranking = new ArrayList<>();
    capacities(null).forEach(capacity -> addDomains(capacity, widest, 0, ranking, false));
    ranking.sort(Comparator.comparingInt(entry -> -entry.members()));
    return ranking.stream().limit(count).flatMap(entry -> byPart(entry.candidate())).toList();
  }

  private void addDomains(
      DomainCapacity capacity, Level level, int rank, List<Ranked> ranking, boolean enough) {
    int largest = request.podSets().indexOf(request.largestFirst().get(0));
    capacity
        .byDomain(level)
        .forEach(
            (index, count) -> {
              Level.Area area = level.areas().get(index);
              if ((!enough || capacity.suffices(count.byPodSet))
                  && (level.equals(widest) || liesInOneDomain(area))) {
                ranking.add(
                    new Ranked(
                        new CandidateDomain(
                            area,
                            capacity.cellRequest,
                            level.equals(widest) && capacity.narrowing == null,
                            capacity.narrowing),
                        rank,
                        capacity.members(count.byPodSet),
                        capacity.members(count.preferredByPodSet),
                        count.byPodSet[largest]));
              }
            });
  }

  private boolean liesInOneDomain(Level.Area area) {
    List<String> nodes = area.domain().nodes();
    int first = areaOf(widest, nodes.get(0));
    return request.within().isEmpty()
        || (first >= 0 && nodes.stream().allMatch(node -> areaOf(widest, node) == first));
  }

  private int areaOf(Level level, String node) {
    return level.areaOf(cluster.ledger().slotOf(node));
  }

  /** Splits a node into its cells, where the required level is smaller than a node. */
  private Stream<CandidateDomain> byPart(CandidateDomain candidate) {
    if (partOfNode().isEmpty()) {
      return Stream.of(candidate);
    }
    long held =
        anchors.stream().mapToLong(anchor -> anchor.gpus().bits()).reduce(0, (a, b) -> a | b);
    return cluster
        .cells()
        .partsOf(candidate.area().domain().nodes().get(0), partOfNode().get())
        .stream()
        .filter(cards -> (held & ~cards) == 0)
        .map(
            cards ->
                new CandidateDomain(
                    candidate.area(),
                    candidate.cellRequest().onCards(cards),
                    candidate.narrowing() == null,
                    candidate.narrowing()));
  }

  /** For each level, the domains that hold members, as far as they lie in the required domain. */
  private List<CandidateDomain> anchored() {
    int home =
        anchors.stream()
            .mapToInt(anchor -> areaOf(widest, anchor.node()))
            .filter(area -> area >= 0)
            .findFirst()
            .orElse(-1);
    if (home < 0 && request.within().isPresent()) {
      return List.of();
    }
    List<Level.Area> areas = new ArrayList<>();
    for (Level level : levels()) {
      if (level.equals(widest)) {
        areas.add(request.within().isEmpty() ? Level.Area.everywhere() : widest.areas().get(home));
      } else if (!level.name().equals(Domain.CLUSTER)) {
        List<String> nodes =
            anchors.stream()
                .mapToInt(anchor -> areaOf(level, anchor.node()))
                .filter(area -> area >= 0)
                .distinct()
                .mapToObj(area -> level.areas().get(area).domain().nodes())
                .flatMap(List::stream)
                .filter(node -> request.within().isEmpty() || areaOf(widest, node) == home)
                .toList();
        areas.add(Level.Area.of(level.name(), nodes));
      }
    }
    List<CandidateDomain> domains = new ArrayList<>();
    for (int i = 0; i < areas.size(); i++) {
      for (CellRequest cellRequest : cellRequests()) {
        byPart(new CandidateDomain(areas.get(i), cellRequest, i == areas.size() - 1))
            .forEach(domains::add);
      }
    }
    Preferences.Narrowing oneModel =
        request.members() == 0
            ? null
            : new Preferences(cluster, request).likeRunningMembers(anchors);
    return oneModel == null
        ? domains
        : Stream.concat(
                domains.stream()
                    .map(
                        any -> new CandidateDomain(any.area(), any.cellRequest(), false, oneModel)),
                domains.stream())
            .toList();
  }
}
