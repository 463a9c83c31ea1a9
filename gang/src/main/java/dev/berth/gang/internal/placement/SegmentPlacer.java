package dev.berth.gang.internal.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimaps;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.gang.internal.job.Layout;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.PodSet;
import dev.berth.gang.internal.job.Task;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Places a request whose members have layouts, in one candidate domain. Runs of like segments are
 * divided among the domains by counts. Where counts can mislead, {@link SegmentSearch} follows.
 */
final class SegmentPlacer {
  /** How often a run is divided again after a domain took fewer members than was counted. */
  private static final int MAX_RETRIES = 8;

  /**
   * Members that are divided among domains together, in the order of rank.
   *
   * @param granules for each cut, how many of them lie together
   */
  private record Run(List<Task> tasks, Map<Layout.Cut, Integer> granules) {}

  private final GangPlacer placer;
  private final ClusterState cluster;
  private final Ledger ledger;
  private final PlacementRequest request;
  private final CandidateDomain candidate;
  private final SegmentDomains domains;
  private final Compaction compaction;
  private final Map<Task, PodSet> podSets = new HashMap<>();
  private final List<Allocation> running;
  private final List<Allocation> placed = new ArrayList<>();
  private @Nullable Reason obstacle;

  SegmentPlacer(GangPlacer placer, CandidateDomain candidate, SegmentDomains domains) {
    this.placer = placer;
    this.cluster = placer.cluster();
    this.ledger = cluster.ledger();
    this.request = placer.request();
    this.candidate = candidate;
    this.domains = domains;
    compaction = placer.compaction(candidate);
    request.podSets().forEach(podSet -> podSet.tasks().forEach(task -> podSets.put(task, podSet)));
    running = request.job().live() == 0 ? List.of() : request.job().liveAllocations();
  }

  /** Books every member in the caller's transaction, or returns null and books none. */
  @Nullable List<Allocation> place(boolean keepsPreferences) {
    try (Transaction attempt = ledger.begin()) {
      placed.clear();
      for (List<Task> group : groups()) {
        List<Run> runs = runsOf(group, keepsPreferences);
        Run joined = runs.size() > 1 ? withShortLast(group, keepsPreferences) : null;
        for (Run run : joined != null && place(joined, group) ? List.<Run>of() : runs) {
          if (!place(run, group)) {
            return null;
          }
        }
      }
      attempt.commit();
      return List.copyOf(placed);
    }
  }

  /** After a failure of like members: whether it was of one run, whose counts leave no doubt. */
  boolean isExact() {
    return runsOf(groups().iterator().next(), false).size() == 1;
  }

  /** After a failure: the segment that found no domain, if one is to blame. */
  @Nullable Reason obstacle() {
    return obstacle;
  }

  /** Those with the largest members come first. Members without a layout are grouped by pod set. */
  private Collection<List<Task>> groups() {
    Map<Object, List<Task>> groups = new LinkedHashMap<>();
    for (PodSet podSet : request.largestFirst()) {
      groups
          .computeIfAbsent(
              requireNonNullElse(podSet.first().layout(), podSet.first()),
              unused -> new ArrayList<>())
          .addAll(podSet.tasks());
    }
    groups.values().forEach(group -> group.sort(Comparator.comparingInt(Task::rank)));
    return groups.values();
  }

  /**
   * The segments that are whole and yet to begin are one run. Each innermost part of the others is
   * a run of its own, and so is each member without cards among members that have some.
   */
  private List<Run> runsOf(List<Task> group, boolean keepsPreferences) {
    List<Layout.Cut> cuts = cutsOf(group, keepsPreferences);
    boolean anyCards = Iterables.any(group, SegmentPlacer::hasCards);
    List<Task> counted = group.stream().filter(task -> hasCards(task) == anyCards).toList();
    Map<Layout.Part, Integer> sizes = new HashMap<>();
    counted.forEach(
        task -> cuts.forEach(cut -> sizes.merge(Layout.partOf(task, cut), 1, Integer::sum)));
    Map<Layout.Cut, Integer> granules = new HashMap<>();
    sizes.forEach((part, size) -> granules.merge(part.cut(), size, Math::max));

    Map<Layout.Part, Boolean> regular = new HashMap<>();
    sizes.forEach(
        (part, size) ->
            regular.put(
                part,
                part.cut().size() == Layout.WHOLE
                    || (size.equals(granules.get(part.cut())) && domains.anchorOf(part) < 0)));
    List<Run> begun = new ArrayList<>();
    List<Run> rest = new ArrayList<>();
    List<Task> whole = new ArrayList<>();
    for (List<Task> unit : Layout.unitsOf(counted)) {
      if (Iterables.all(
          unit,
          task ->
              Iterables.all(cuts, cut -> regular.getOrDefault(Layout.partOf(task, cut), false)))) {
        whole.addAll(unit);
      } else {
        Layout.Cut innermost = cuts.get(cuts.size() - 1);
        boolean anchored =
            Iterables.any(
                cuts,
                cut ->
                    cut.size() != Layout.WHOLE
                        && domains.anchorOf(Layout.partOf(unit.get(0), cut)) >= 0);
        Multimaps.index(unit, task -> Layout.partOf(task, innermost))
            .asMap()
            .values()
            .forEach(part -> (anchored ? begun : rest).add(together(List.copyOf(part), cuts)));
      }
    }
    if (!whole.isEmpty()) {
      granules.replaceAll((cut, size) -> Math.min(size, whole.size()));
      begun.add(new Run(whole, granules));
    }
    group.stream()
        .filter(task -> hasCards(task) != anyCards)
        .forEach(task -> rest.add(together(List.of(task), cuts)));
    return ImmutableList.copyOf(Iterables.concat(begun, rest));
  }

  private static List<Layout.Cut> cutsOf(List<Task> group, boolean keepsPreferences) {
    return SegmentDomains.cutsOf(group.get(0)).stream()
        .filter(cut -> keepsPreferences || cut.required())
        .toList();
  }

  /** Returns the group as one run, if all that is irregular about it is its last segment. */
  private @Nullable Run withShortLast(List<Task> group, boolean keepsPreferences) {
    List<Layout.Cut> cuts = cutsOf(group, keepsPreferences);
    Task first = group.get(0);
    Task last = group.get(group.size() - 1);
    boolean regular =
        IntStream.range(0, group.size()).allMatch(i -> group.get(i).rank() == first.rank() + i)
            && Iterables.all(group, task -> hasCards(task) == hasCards(first))
            && Iterables.all(
                cuts,
                cut ->
                    cut.size() == Layout.WHOLE
                        || (first.rank() % cut.size() == 0
                            && domains.anchorOf(Layout.partOf(last, cut)) < 0));
    return regular
        ? new Run(group, Maps.toMap(cuts, cut -> Math.min(cut.size(), group.size())))
        : null;
  }

  private static boolean hasCards(Task task) {
    return !task.pod().gpuClaims().isEmpty();
  }

  private static Run together(List<Task> tasks, List<Layout.Cut> cuts) {
    return new Run(tasks, Maps.toMap(cuts, cut -> tasks.size()));
  }

  private boolean place(Run run, List<Task> group) {
    Map<Integer, Integer> mostBySlot = new HashMap<>();
    for (int retries = 0; retries <= MAX_RETRIES; retries++) {
      DomainTree tree = treeOf(run, run.granules().keySet(), group, mostBySlot);
      if (tree.capacity() < run.tasks().size()) {
        obstacle = retries == 0 && !tree.hasShortLast() ? obstacleTo(run, group) : obstacle;
        return false;
      }
      if (book(run.tasks(), tree.divide(), mostBySlot)) {
        return true;
      }
      Reason limited = placer.limited();
      if (limited != null && GangPlacer.modelOf(limited) == null) {
        return false;
      }
    }
    return false;
  }

  private DomainTree treeOf(
      Run run, Set<Layout.Cut> cuts, List<Task> group, Map<Integer, Integer> mostBySlot) {
    Task first = run.tasks().get(0);
    Map<String, Integer> granules = new HashMap<>();
    Map<String, Integer> leastRoom = new HashMap<>();
    SegmentDomains.cutsOf(first).forEach(cut -> granules.put(cut.level(), 1));
    for (Layout.Cut cut : cuts) {
      Layout.Part part = Layout.partOf(first, cut);
      granules.merge(cut.level(), run.granules().getOrDefault(cut, 1), Math::max);
      // The first members of a part fix its domain, which must also hold those that follow.
      long waiting =
          group.stream()
              .filter(
                  task ->
                      hasCards(task) == hasCards(first)
                          && ledger.allocation(task.name()) == null
                          && task.rank() / cut.size() == part.index())
              .count();
      boolean shortLast = run.tasks().size() % run.granules().getOrDefault(cut, 1) != 0;
      leastRoom.merge(
          cut.level(), domains.anchorOf(part) < 0 && !shortLast ? (int) waiting : 1, Math::max);
    }
    IntPredicate allowed = domains.allowed(first, List.copyOf(cuts));
    PodSet largest =
        request.largestFirst().stream()
            .filter(
                podSet ->
                    Iterables.any(
                        run.tasks(),
                        task -> podSet.first().equals(requireNonNull(podSets.get(task)).first())))
            .findFirst()
            .orElseThrow();
    return compaction.tree(
        largest,
        run.tasks().size(),
        Math.max(run.tasks().size(), group.size()),
        compaction.tiers(Iterables.concat(running, placed), granules, leastRoom),
        slot -> allowed.test(slot) ? mostBySlot.getOrDefault(slot, Integer.MAX_VALUE) : 0);
  }

  /** On a failure it books none, and notes what the nodes of the domain that failed really took. */
  private boolean book(
      List<Task> tasks, List<DomainTree.Share> shares, Map<Integer, Integer> mostBySlot) {
    List<Allocation> booked = new ArrayList<>();
    try (Transaction attempt = ledger.begin()) {
      for (DomainTree.Share share : shares) {
        Scope scope = CandidateDomain.scopeOf(share.slots().toArray(), ledger);
        int from = booked.size();
        for (Task task : tasks.subList(from, from + share.members())) {
          Allocation member =
              placer.bookAnywhereIn(
                  requireNonNull(podSets.get(task)), task, scope, candidate.cellRequest());
          if (member == null) {
            share.slots().forEach(slot -> mostBySlot.put(slot, 0));
            booked
                .subList(from, booked.size())
                .forEach(pod -> mostBySlot.merge(ledger.nodeOf(pod).slot(), 1, Integer::sum));
            return false;
          }
          booked.add(member);
        }
      }
      attempt.commit();
    }
    return placed.addAll(booked);
  }

  /** Adds the cuts from the innermost outwards, to find the first that leaves too little room. */
  private @Nullable Reason obstacleTo(Run run, List<Task> group) {
    Set<Layout.Cut> cuts = new HashSet<>();
    for (Layout.Cut cut : Lists.reverse(SegmentDomains.cutsOf(run.tasks().get(0)))) {
      if (run.granules().containsKey(cut) && cuts.add(cut)) {
        int room = treeOf(run, cuts, group, Map.of()).capacity();
        if (room < run.tasks().size()) {
          return reason(Layout.partOf(run.tasks().get(room), cut), group);
        }
      }
    }
    return null;
  }

  private Reason reason(Layout.Part part, List<Task> group) {
    List<Task> tasks =
        group.stream().filter(task -> Layout.partOf(task, part.cut()).equals(part)).toList();
    String pods =
        tasks.get(0).name()
            + (tasks.size() == 1 ? "" : " to " + tasks.get(tasks.size() - 1).name());
    String what =
        part.cut().size() == Layout.WHOLE ? pods : "segment %d (%s)".formatted(part.index(), pods);
    String level = part.cut().level();
    return Reason.of(
        ReasonCode.LOCALITY,
        level,
        domains.anchorOf(part) < 0
            ? "no single %s has room for %s".formatted(level, what)
            : "the %s that the others are in has no room for %s".formatted(level, what));
  }
}
