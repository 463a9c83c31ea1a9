package dev.berth.gang.internal.autoscale;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.GangPlacer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** The new nodes chosen so far, and the cheapest further ones on which one job would fit. */
final class NewNodeSelector {
  private final Ledger ledger;
  private final TrialPlacer placer;
  private final List<NodeGroup> groups;
  private final List<NodeGroup.NewNode> chosen = new ArrayList<>();

  /** For each group, the positions of the nodes that are chosen. */
  private final Map<NodeGroup, NavigableSet<Integer>> taken = new HashMap<>();

  NewNodeSelector(Ledger ledger, TrialPlacer placer, List<NodeGroup> groups) {
    this.ledger = ledger;
    this.placer = placer;
    this.groups = groups;
    groups.forEach(group -> taken.put(group, new TreeSet<>()));
  }

  /** Those without cards come first, so that they win ties for pods that could go anywhere. */
  List<NodeGroup.NewNode> chosen() {
    return chosen.stream()
        .sorted(Comparator.comparing(newNode -> !newNode.node().gpus().isEmpty()))
        .toList();
  }

  void clear() {
    chosen.clear();
    taken.values().forEach(NavigableSet::clear);
  }

  /** Starts a job's minimum or next extra, on more nodes if need be. Returns whether it could. */
  boolean provideFor(Job job, GangPlacer.Limit limit) {
    if (placer.place(job, limit)) {
      return true;
    }
    // One template for all can be the cheapest, where unlike members fill a node together.
    List<NodeGroup.NewNode> best =
        Stream.concat(
                groups.stream().map(group -> fewestOf(group, job, limit)), mixtures(job, limit))
            .filter(newNodes -> !newNodes.isEmpty())
            .min(Comparator.comparing(Price::of))
            .orElse(List.of());
    add(best);
    chosen.addAll(best);
    best.forEach(newNode -> takenOf(newNode.group()).add(newNode.position()));
    return !best.isEmpty() && placer.place(job, limit);
  }

  /** Offers ever more nodes of a group until the job fits, and returns those that it uses. */
  private List<NodeGroup.NewNode> fewestOf(NodeGroup group, Job job, GangPlacer.Limit limit) {
    int count =
        Bisection.least(
            group.withSpare(membersToPlace(job)),
            each -> !usedBy(job, limit, Map.of(group, each)).isEmpty());
    return count == 0 ? List.of() : usedBy(job, limit, Map.of(group, count));
  }

  private int membersToPlace(Job job) {
    return job.minimumMet() ? 1 : placer.unstarted(job).size();
  }

  /** For each domain that the job could be kept within, nodes of a template for each kind. */
  private Stream<List<NodeGroup.NewNode>> mixtures(Job job, GangPlacer.Limit limit) {
    if (groups.size() < 2 || membersToPlace(job) < 2) {
      return Stream.empty();
    }
    TemplateMatcher matcher;
    try {
      matcher =
          new TemplateMatcher(
              placer.state().cluster(), PlacementRequest.ofUnstarted(job), groups, this::left);
    } catch (PluginException e) {
      // A dispatch sets such a job aside too, and reports the failure.
      return Stream.empty();
    }
    Map<Optional<String>, List<NodeGroup>> byDomain = new LinkedHashMap<>();
    for (NodeGroup group : groups) {
      Optional<String> domain = job.spec().within().map(group.template().node().labels()::get);
      byDomain.computeIfAbsent(domain, unused -> new ArrayList<>()).add(group);
    }
    return byDomain.values().stream().map(from -> cheapestOf(matcher.offers(from), job, limit));
  }

  /** Takes the first offer on which the job fits, and cuts it down, the dearest nodes first. */
  private List<NodeGroup.NewNode> cheapestOf(
      List<Map<NodeGroup, Integer>> offers, Job job, GangPlacer.Limit limit) {
    Map<NodeGroup, Integer> counts =
        offers.stream()
            .distinct()
            .filter(offer -> offer.size() > 1 && !usedBy(job, limit, offer).isEmpty())
            .findFirst()
            .map(LinkedHashMap::new)
            .orElseGet(LinkedHashMap::new);
    List<NodeGroup> dearestFirst = new ArrayList<>(counts.keySet());
    dearestFirst.sort(Comparator.comparing(group -> group.price(1), Comparator.reverseOrder()));
    for (NodeGroup group : dearestFirst) {
      int enough = requireNonNull(counts.get(group));
      IntPredicate suffices =
          count -> {
            counts.put(group, count);
            return count == enough || !usedBy(job, limit, counts).isEmpty();
          };
      counts.put(group, suffices.test(0) ? 0 : Bisection.least(enough, suffices));
    }
    return usedBy(job, limit, counts);
  }

  private int left(NodeGroup group) {
    return group.template().maxCount() - takenOf(group).size();
  }

  private List<NodeGroup.NewNode> usedBy(
      Job job, GangPlacer.Limit limit, Map<NodeGroup, Integer> counts) {
    List<NodeGroup.NewNode> offered = new ArrayList<>();
    for (NodeGroup group : groups) {
      int each = counts.getOrDefault(group, 0);
      NavigableSet<Integer> positions = takenOf(group);
      int first = positions.isEmpty() ? 0 : positions.last() + 1;
      // If fewer are left than are offered, later positions are offered, in the next domain.
      for (int i = Math.max(0, each - left(group)); i < each; i++) {
        offered.add(group.newNode(first + i));
      }
    }
    try (Transaction trial = ledger.begin()) {
      add(offered);
      List<NodeGroup.NewNode> used =
          offered.isEmpty() || !placer.place(job, limit) ? List.of() : used(offered);
      trial.rollback();
      return used;
    }
  }

  private NavigableSet<Integer> takenOf(NodeGroup group) {
    return requireNonNull(taken.get(group));
  }

  static void add(List<NodeGroup.NewNode> newNodes) {
    newNodes.forEach(newNode -> newNode.group().add(newNode));
  }

  /** Returns the nodes on which a pod other than their daemons has started. */
  List<NodeGroup.NewNode> used(List<NodeGroup.NewNode> newNodes) {
    return newNodes.stream()
        .filter(newNode -> livePodsOn(newNode) > newNode.group().template().daemons().size())
        .toList();
  }

  private long livePodsOn(NodeGroup.NewNode newNode) {
    return requireNonNull(ledger.node(newNode.node().name())).allocations().stream()
        .filter(allocation -> allocation.isLive())
        .count();
  }
}
