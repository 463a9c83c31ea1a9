package dev.berth.gang.internal.autoscale;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Pod;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.forecast.Forecast;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.policy.DispatcherAccess;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Action;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/*
 * Chooses nodes for the demand. Each round adds the nodes chosen so far and runs the real dispatch
 * to rest, then undoes it. More nodes are chosen for each demanded gang that was left out, and for
 * each gang that evicted, if it or its victim is demanded. A round is needed after every change,
 * because order and scores differ once all the nodes are there. What is reported is always the
 * outcome of a run on exactly the nodes proposed.
 *
 * Jobs with cards choose first, and the others use the cpu that they leave. In the real order the
 * others may take more than that, so that a later round adds cards. Then the choice is made again
 * with the others first, which gives them nodes of their own, and the cheaper one is proposed.
 */
public final class ScaleUpPlanner {
  private static final int MAX_TEMPLATES = 1000;
  private static final int MAX_ROUNDS = 64;

  /** The waiting pods that a run started, demanded or not, and the new nodes that they are on. */
  private record Outcome(
      List<NodeGroup.NewNode> nodes, List<NodeGroup.NewNode> used, Set<String> started) {}

  /** A finished choice, and whether it has more cards than its first round asked for. */
  private record Choice(Outcome outcome, boolean cardsCameLate) {}

  private final DispatcherState state;
  private final CycleState cycleState;
  private final Ledger ledger;
  private final List<Job> jobs;
  private final TrialPlacer placer;
  private final List<NodeGroup> groups = new ArrayList<>();
  private final NewNodeSelector selector;
  private final List<Pod> demand;
  private final Set<String> demanded;
  private final List<String> waiting;
  private final Set<String> demandedGangs;

  public ScaleUpPlanner(
      DispatcherState state,
      CycleState cycleState,
      List<DispatcherAccess.NodeGroupSpec> templates) {
    checkArgument(
        templates.size() <= MAX_TEMPLATES,
        "there are %s templates; use at most %s",
        templates.size(),
        MAX_TEMPLATES);
    this.state = state;
    this.cycleState = cycleState;
    ledger = state.ledger();
    Set<String> names = new HashSet<>();
    for (DispatcherAccess.NodeGroupSpec template : templates) {
      NodeGroup group = new NodeGroup(template, ledger);
      checkArgument(
          names.add(group.name()), "two templates are named \"%s\"; rename one", group.name());
      groups.add(group);
    }
    placer = new TrialPlacer(state);
    jobs = placer.waitingJobs(cycleState.pending());
    selector = new NewNodeSelector(ledger, placer, groups);
    demand = DemandEstimator.estimate(state, cycleState).pods();
    demanded = demand.stream().map(Pod::name).collect(Collectors.toSet());
    waiting = jobs.stream().flatMap(job -> placer.unstarted(job).stream()).toList();
    demandedGangs =
        jobs.stream().filter(this::isLeftOut).map(Job::name).collect(Collectors.toSet());
  }

  public DispatcherAccess.ScaleUp propose() {
    if (demand.isEmpty()) {
      return new DispatcherAccess.ScaleUp(Map.of(), List.of(), List.of(), List.of());
    }
    Choice sharing = choose(true);
    Outcome outcome = sharing.outcome();
    if (sharing.cardsCameLate() && demand.stream().anyMatch(pod -> pod.gpuClaims().isEmpty())) {
      Outcome apart = choose(false).outcome();
      if (apart.started().containsAll(outcome.started())
          && Price.of(apart.nodes()).compareTo(Price.of(outcome.nodes())) < 0) {
        outcome = apart;
      }
    }
    return report(outcome);
  }

  private Choice choose(boolean cardsFirst) {
    selector.clear();
    Outcome best = null;
    double firstCards = 0;
    for (int round = 1, tried = -1; selector.chosen().size() > tried; round++) {
      tried = selector.chosen().size();
      Outcome next = round < MAX_ROUNDS ? runAndChoose(cardsFirst) : run(selector.chosen());
      if (next != null && (best == null || !next.started().equals(best.started()))) {
        best = next;
      }
      firstCards = round == 1 ? Price.of(selector.chosen()).cards() : firstCards;
    }
    Outcome outcome = withoutIdleNodes(requireNonNull(best));
    return new Choice(outcome, Price.of(outcome.nodes()).cards() > firstCards);
  }

  /** An unused node still changes fair shares, so dropping it takes another run. */
  private Outcome withoutIdleNodes(Outcome outcome) {
    if (outcome.used().size() == outcome.nodes().size()) {
      return outcome;
    }
    Outcome smaller = run(outcome.used());
    return smaller.started().containsAll(outcome.started()) ? withoutIdleNodes(smaller) : outcome;
  }

  private DispatcherAccess.ScaleUp report(Outcome outcome) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    groups.forEach(group -> counts.put(group.name(), 0));
    outcome.nodes().forEach(newNode -> counts.merge(newNode.group().name(), 1, Integer::sum));
    counts.values().removeIf(count -> count == 0);
    Set<String> started = outcome.started();
    return new DispatcherAccess.ScaleUp(
        Collections.unmodifiableMap(counts),
        outcome.nodes().stream().map(NodeGroup.NewNode::node).toList(),
        demand.stream().filter(pod -> started.contains(pod.name())).toList(),
        demand.stream().filter(pod -> !started.contains(pod.name())).toList());
  }

  private Outcome run(List<NodeGroup.NewNode> nodes) {
    try (Forecast forecast = new Forecast(state, cycleState)) {
      add(nodes);
      do {
        forecast.dispatch();
      } while (forecast.finishTerminations());
      return outcomeOn(nodes);
    }
  }

  /** Runs on the chosen nodes and chooses more. Returns null if it broke off to spare victims. */
  private @Nullable Outcome runAndChoose(boolean cardsFirst) {
    List<NodeGroup.NewNode> nodes = selector.chosen();
    try (Forecast forecast = new Forecast(state, cycleState)) {
      add(nodes);
      do {
        provideForPreemptors(forecast.dispatch());
        if (selector.chosen().size() > nodes.size()) {
          return null;
        }
      } while (forecast.finishTerminations());
      Outcome outcome = outcomeOn(nodes);
      Map<Boolean, List<Job>> byCards =
          jobs.stream().collect(Collectors.partitioningBy(this::waitsForCards));
      List<List<Job>> turns =
          Stream.of(cardsFirst, !cardsFirst)
              .map(cards -> requireNonNull(byCards.get(cards)))
              .toList();
      turns.forEach(some -> provideForLeftOut(some, state::overLimit));
      // Given room, a gang may get under its maximum by eviction or backfill. The next run tells.
      if (selector.chosen().size() == nodes.size()) {
        turns.forEach(some -> provideForLeftOut(some, GangPlacer.Limit.NONE));
      }
      return outcome;
    }
  }

  private void add(List<NodeGroup.NewNode> nodes) {
    if (!nodes.isEmpty()) {
      NewNodeSelector.add(nodes);
      state.jobs().clusterChanged();
    }
  }

  private Outcome outcomeOn(List<NodeGroup.NewNode> nodes) {
    return new Outcome(
        nodes,
        selector.used(nodes),
        waiting.stream().filter(this::started).collect(Collectors.toSet()));
  }

  private void provideForPreemptors(List<Action> actions) {
    Set<String> preemptors = new HashSet<>();
    for (Action action : actions) {
      if (action instanceof Action.Evict evict
          && (demandedGangs.contains(evict.forGang()) || demandedGangs.contains(evict.gang()))) {
        preemptors.add(evict.forGang());
      }
    }
    try (Transaction trial = ledger.begin()) {
      for (Job job : jobs) {
        if (preemptors.contains(job.name()) && placer.reserves(job)) {
          selector.provideFor(job, state::overLimit);
        }
      }
      trial.rollback();
    }
  }

  private void provideForLeftOut(List<Job> some, GangPlacer.Limit limit) {
    for (Job job : some) {
      if (!job.minimumMet() && isLeftOut(job)) {
        selector.provideFor(job, limit);
      }
    }
    for (Job job : some) {
      boolean grows = job.minimumMet();
      while (grows && isLeftOut(job)) {
        grows = selector.provideFor(job, limit);
      }
    }
  }

  private boolean waitsForCards(Job job) {
    return isLeftOut(job) && PlacementRequest.ofUnstarted(job).needsCards();
  }

  private boolean started(String pod) {
    Allocation allocation = ledger.allocation(pod);
    return allocation != null && allocation.isLive();
  }

  private boolean isLeftOut(Job job) {
    return placer.unstarted(job).stream().anyMatch(demanded::contains);
  }
}
