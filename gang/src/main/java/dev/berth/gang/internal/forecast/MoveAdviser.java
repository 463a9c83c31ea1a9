package dev.berth.gang.internal.forecast;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.Placement;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.cycle.CycleState;
import dev.berth.gang.internal.defrag.Effort;
import dev.berth.gang.internal.defrag.MovePlan;
import dev.berth.gang.internal.defrag.MoveSearch;
import dev.berth.gang.internal.defrag.Movers;
import dev.berth.gang.internal.defrag.Price;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.pending.WaitingLine;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Defragmentation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out which moves would start waiting jobs, one job after another, and changes nothing. */
public final class MoveAdviser {
  private static final long STEPS = 800_000;
  private static final long STEPS_PER_SEARCH = 300_000;

  /** On a large cluster no search is complete, and the steps had better go to further jobs. */
  private static final long STEPS_PER_SEARCH_IF_LARGE = 5_000;

  /**
   * With thousands of nodes to open, exchanges among a few gangs seldom pay, and each step costs
   * more.
   */
  private static final int MAX_NODES_FOR_ALL_STEPS = 500;

  private static final int DIVISOR_IF_MORE_NODES = 4;

  private record MoveValue(String gang, Placement from, Placement to, String forGang)
      implements Defragmentation.Move {}

  private record Advice(
      List<Defragmentation.Move> moves,
      Map<String, List<Placement>> starts,
      int gangs,
      double cards,
      long workLost,
      boolean exhaustive)
      implements Defragmentation {}

  private final DispatcherState state;
  private final Ledger ledger;
  private final int divisor;
  private final Effort effort;
  private final Movers movers;

  /** The gangs that have started or moved in this advice. */
  private final Set<String> settled = new HashSet<>();

  private final List<Defragmentation.Move> moves = new ArrayList<>();
  private final Map<String, List<Placement>> starts = new LinkedHashMap<>();
  private Price price = Price.NOTHING;
  private Optional<String> tenant = Optional.empty();

  private MoveAdviser(DispatcherState state, List<Action> due) {
    this.state = state;
    this.ledger = state.ledger();
    divisor = ledger.slotCount() > MAX_NODES_FOR_ALL_STEPS ? DIVISOR_IF_MORE_NODES : 1;
    effort = new Effort(STEPS / divisor);
    due.stream()
        .filter(Action.Start.class::isInstance)
        .forEach(start -> settled.add(((Action.Start) start).gang()));
    movers = new Movers(state, this::mayPropose);
  }

  /** What fits without a move is taken to start, and is no part of the advice. */
  public static Defragmentation advise(DispatcherState state, CycleState cycleState) {
    try (Forecast forecast = new Forecast(state, cycleState)) {
      return new MoveAdviser(state, forecast.startWhatFits()).advise(cycleState.pending());
    }
  }

  private Defragmentation advise(PendingJobs pending) {
    WaitingLine line = new WaitingLine(state, pending, movers::freeGpu, any -> true);
    for (Job job = line.next(); job != null && effort.allowsMore(); job = line.next()) {
      MovePlan plan = planFor(job);
      if (plan != null) {
        apply(job, plan);
        line.served();
      }
    }
    return new Advice(
        List.copyOf(moves),
        Collections.unmodifiableMap(starts),
        price.gangs(),
        (double) price.gpu() / Gpu.WHOLE,
        price.work(),
        !effort.wasCutShort());
  }

  /** A tenant's guarantee is not given up for a stranger, unless the gang says so. */
  private boolean mayPropose(Job job) {
    return !settled.contains(job.name())
        && (!job.guaranteed() || job.spec().movable() || job.spec().tenant().equals(tenant));
  }

  private @Nullable MovePlan planFor(Job job) {
    if (!tenant.equals(job.spec().tenant())) {
      tenant = job.spec().tenant();
      movers.offerChanged();
    }
    effort.spend(20);
    try {
      // Earlier moves may have left room over.
      List<Allocation> free = moves.isEmpty() ? null : freeRoomFor(job);
      long steps =
          MoveSearch.isSmall(state) ? STEPS_PER_SEARCH : STEPS_PER_SEARCH_IF_LARGE / divisor;
      return free != null
          ? new MovePlan(free, List.of())
          : MoveSearch.plan(state, job, List.of(), movers, effort, steps);
    } catch (PluginException e) {
      // As in a dispatch, this stops no other job.
      return null;
    }
  }

  private @Nullable List<Allocation> freeRoomFor(Job job) {
    try (Transaction trial = ledger.begin()) {
      job.cancelReservation();
      List<Allocation> free = state.placer(PlacementRequest.of(job)).place();
      trial.rollback();
      return free;
    }
  }

  private void apply(Job job, MovePlan plan) {
    job.cancelReservation();
    state.budgets().spend(plan.stopped());
    plan.stopped().forEach(pod -> ledger.remove(pod.name()));
    plan.room().forEach(ledger::add);
    job.start(plan.placed().size(), state.now());
    for (MovePlan.Move move : plan.moves()) {
      String gang = move.mover().job().name();
      Map<String, Allocation> to = Maps.uniqueIndex(move.to(), Allocation::name);
      for (Allocation from : move.mover().pods()) {
        moves.add(new MoveValue(gang, from, requireNonNull(to.get(from.name())), job.name()));
      }
      settled.add(gang);
    }
    settled.add(job.name());
    starts.put(job.name(), List.copyOf(plan.placed()));
    price = price.plus(plan.price());
    movers.countFreeCards();
    effort.spend(ledger.slotCount() / 8);
  }
}
