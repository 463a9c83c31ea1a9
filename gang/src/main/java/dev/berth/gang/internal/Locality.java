package dev.berth.gang.internal;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.internal.search.Scope;
import dev.berth.topology.Domain;
import dev.berth.topology.internal.CellRanker;
import dev.berth.topology.internal.CellRequest;
import dev.berth.topology.internal.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists the places in which a gang could go, in the order to try them. */
final class Locality {
  private record Candidate(Where where, int level, int members, int preferredMembers, long spare) {
    List<String> nodes() {
      return where.area().domain().nodes();
    }

    boolean ties(Candidate other) {
      return level == other.level
          && members == other.members
          && preferredMembers == other.preferredMembers
          && spare == other.spare
          && where.cellRequest().equals(other.where.cellRequest());
    }
  }

  private final Workspace space;
  private final Ask ask;
  private final List<Allocation> anchors;
  private final Level widest;

  Locality(Workspace space, Ask ask) {
    this.space = space;
    this.ask = ask;
    anchors = ask.job.live == 0 ? List.of() : ask.job.allocations(space.ledger, Job::isLive);
    widest = space.levels.named(ask.within.orElse(Domain.CLUSTER));
  }

  /** Whether the places are fixed by what the gang already holds, or by its being one free pod. */
  boolean isSettled() {
    return !anchors.isEmpty() || (ask.members == 1 && ask.within.isEmpty());
  }

  /** Whether members that run already settle the domain and the chain of all others. */
  boolean fixesCards() {
    return !anchors.isEmpty()
        && (!space.hasCells() || anchors.stream().anyMatch(anchor -> !anchor.gpus().isEmpty()));
  }

  /**
   * Returns the places that may have room now: tightest first, and within a level best fit first.
   */
  List<Where> places() {
    if (!isSettled()) {
      return rankedNow();
    }
    return anchors.isEmpty()
        ? List.of(new Where(Level.Area.everywhere(), space.cellRequest(ask.job), true))
        : anchored();
  }

  List<Census> censuses(NodeState @Nullable [] states) {
    return cellRequests().stream()
        .map(cellRequest -> new Census(space, ask, cellRequest, states))
        .toList();
  }

  /** A gang's cards come from one chain, so each is a choice of its own. */
  private List<CellRequest> cellRequests() {
    CellRequest any = space.cellRequest(ask.job);
    if (!space.hasCells() || ask.anyChain || !ask.needsCards()) {
      return List.of(any);
    }
    for (Allocation anchor : anchors) {
      if (!anchor.gpus().isEmpty()) {
        return List.of(any.inChain(space.cells.chainOf(anchor)));
      }
    }
    List<String> chains = new ArrayList<>();
    if (any.tenant() == null) {
      chains.add(CellRequest.OUTSIDE);
      space.cells.config().chains().forEach(chain -> chains.add(chain.name()));
    } else {
      chains.addAll(space.quotas.chainsOf(any.tenant(), any.pin()));
    }
    chains.removeIf(chain -> any.chains() != null && !any.chains().contains(chain));
    return chains.size() <= 1 && any.tenant() != null
        ? List.of(any)
        : chains.stream().map(any::inChain).toList();
  }

  /**
   * The levels to try, ending with the widest allowed. A stated preference overrides the implied
   * ones.
   */
  private List<Level> levels() {
    boolean statesPreference =
        ask.groups.stream().anyMatch(group -> CellRanker.statesPreference(group.pod()));
    List<Level> levels =
        new ArrayList<>(statesPreference ? List.of() : space.levels.tightestFirst());
    // Only cards gain much by sharing a node, so other members are spread as the scores say.
    levels.removeIf(level -> level.name().equals(Domain.NODE) && !ask.needsCards());
    ask.job
        .terms
        .near()
        .map(space.levels::named)
        .filter(near -> !levels.contains(near))
        .ifPresent(levels::add);
    levels.sort(Comparator.comparingDouble(Level::span));
    levels.removeIf(
        level -> level.equals(widest) || level.span() > widest.span() || partOfNode().isPresent());
    levels.add(widest);
    return levels;
  }

  private Optional<String> partOfNode() {
    return ask.within.filter(space.levels::isPartOfNode);
  }

  /** Ranks the places that may have room now. The scores choose among the first if they tie. */
  List<Where> rankedNow() {
    List<Candidate> candidates = candidates(censuses(null));
    putBestScoredFirst(candidates);
    return placesOf(candidates);
  }

  /** Ranks the places that these counts leave possible. */
  List<Where> ranked(List<Census> censuses) {
    return placesOf(candidates(censuses));
  }

  private List<Candidate> candidates(List<Census> censuses) {
    List<Candidate> candidates = new ArrayList<>();
    List<Level> levels = levels();
    for (Census census : censuses) {
      for (int rank = 0; rank < levels.size(); rank++) {
        if (!levels.get(rank).name().equals(Domain.NODE) || census.mostOnOneNode() >= ask.needed) {
          addCandidates(census, levels.get(rank), rank, candidates, true);
        }
      }
    }
    // An elastic gang goes where most of it fits, or it could never grow.
    int wanted = candidates.stream().mapToInt(Candidate::members).max().orElse(0);
    candidates.sort(
        Comparator.comparingInt(
                (Candidate c) -> c.preferredMembers() == wanted ? 0 : c.members() == wanted ? 1 : 2)
            .thenComparingInt(c -> c.members() == wanted ? -c.preferredMembers() : 0)
            .thenComparingInt(Candidate::level)
            .thenComparingInt(c -> -c.members())
            .thenComparingLong(Candidate::spare));
    return candidates;
  }

  /** One search over all the tied domains finds the best node for the largest member. */
  private void putBestScoredFirst(List<Candidate> candidates) {
    List<Candidate> tied = candidates.stream().takeWhile(c -> c.ties(candidates.get(0))).toList();
    if (tied.size() < 2) {
      return;
    }
    Scope scope = Scope.of(tied.stream().flatMap(c -> c.nodes().stream()).toList());
    Ask.Group largest = ask.largestFirst().get(0);
    Allocation best =
        space.find(ask, largest, largest.seats().get(0), scope, tied.get(0).where().cellRequest());
    if (best != null) {
      moveToFront(candidates, Iterables.indexOf(tied, c -> c.nodes().contains(best.node())));
    }
  }

  private static void moveToFront(List<Candidate> candidates, int index) {
    Collections.rotate(candidates.subList(0, index + 1), 1);
  }

  private List<Where> placesOf(List<Candidate> candidates) {
    if (ask.needed < ask.members && !candidates.isEmpty()) {
      startTight(candidates, levels());
    }
    return candidates.stream().flatMap(candidate -> byPart(candidate.where())).toList();
  }

  /** Puts the roomiest parts of the first place before it, so that its minimum stays together. */
  private void startTight(List<Candidate> candidates, List<Level> levels) {
    int preferred = Math.min(ask.needed, candidates.get(0).preferredMembers());
    for (int rank = candidates.get(0).level() - 1; rank >= 0; rank--) {
      Candidate outer = candidates.get(0);
      Level around = levels.get(outer.level());
      int level = rank;
      candidates.stream()
          .filter(c -> c.level() == level && c.preferredMembers() >= preferred)
          .filter(c -> c.where().cellRequest().equals(outer.where().cellRequest()))
          .filter(c -> areaOf(around, firstNode(c)) == areaOf(around, firstNode(outer)))
          .max(Comparator.comparingInt(Candidate::members))
          .ifPresent(inner -> moveToFront(candidates, candidates.indexOf(inner)));
    }
  }

  private static String firstNode(Candidate candidate) {
    return candidate.nodes().get(0);
  }

  /** Returns the few widest places with room for the most members, whether or not for enough. */
  List<Where> closest(int count) {
    if (isSettled()) {
      return places().stream().filter(Where::widest).toList();
    }
    List<Candidate> candidates = new ArrayList<>();
    censuses(null).forEach(census -> addCandidates(census, widest, 0, candidates, false));
    candidates.sort(Comparator.comparingInt(candidate -> -candidate.members()));
    return candidates.stream()
        .limit(count)
        .flatMap(candidate -> byPart(candidate.where()))
        .toList();
  }

  private void addCandidates(
      Census census, Level level, int rank, List<Candidate> candidates, boolean enough) {
    int largest = ask.groups.indexOf(ask.largestFirst().get(0));
    census
        .byDomain(level)
        .forEach(
            (index, count) -> {
              Level.Area area = level.areas().get(index);
              if ((!enough || census.suffices(count.byGroup))
                  && (level.equals(widest) || liesInOneDomain(area))) {
                candidates.add(
                    new Candidate(
                        new Where(area, census.cellRequest, level.equals(widest)),
                        rank,
                        census.members(count.byGroup),
                        census.members(count.preferredByGroup),
                        count.byGroup[largest]));
              }
            });
  }

  private boolean liesInOneDomain(Level.Area area) {
    List<String> nodes = area.domain().nodes();
    int first = areaOf(widest, nodes.get(0));
    return ask.within.isEmpty()
        || (first >= 0 && nodes.stream().allMatch(node -> areaOf(widest, node) == first));
  }

  private int areaOf(Level level, String node) {
    return level.areaOf(space.ledger.slotOf(node));
  }

  /** Splits a node's place into its cells, where the required level is smaller than a node. */
  private Stream<Where> byPart(Where where) {
    if (partOfNode().isEmpty()) {
      return Stream.of(where);
    }
    long held =
        anchors.stream().mapToLong(anchor -> anchor.gpus().bits()).reduce(0, (a, b) -> a | b);
    return space.cells.partsOf(where.area().domain().nodes().get(0), partOfNode().get()).stream()
        .filter(cards -> (held & ~cards) == 0)
        .map(cards -> new Where(where.area(), where.cellRequest().onCards(cards), true));
  }

  /** For each level, the domains that hold members, as far as they lie in the required domain. */
  private List<Where> anchored() {
    int home =
        anchors.stream()
            .mapToInt(anchor -> areaOf(widest, anchor.node()))
            .filter(area -> area >= 0)
            .findFirst()
            .orElse(-1);
    if (home < 0 && ask.within.isPresent()) {
      return List.of();
    }
    List<Level.Area> areas = new ArrayList<>();
    for (Level level : levels()) {
      if (level.equals(widest)) {
        areas.add(ask.within.isEmpty() ? Level.Area.everywhere() : widest.areas().get(home));
      } else if (!level.name().equals(Domain.CLUSTER)) {
        List<String> nodes =
            anchors.stream()
                .mapToInt(anchor -> areaOf(level, anchor.node()))
                .filter(area -> area >= 0)
                .distinct()
                .mapToObj(area -> level.areas().get(area).domain().nodes())
                .flatMap(List::stream)
                .filter(node -> ask.within.isEmpty() || areaOf(widest, node) == home)
                .toList();
        areas.add(Level.Area.of(level.name(), nodes));
      }
    }
    List<Where> places = new ArrayList<>();
    for (int i = 0; i < areas.size(); i++) {
      for (CellRequest cellRequest : cellRequests()) {
        byPart(new Where(areas.get(i), cellRequest, i == areas.size() - 1)).forEach(places::add);
      }
    }
    return places;
  }
}
