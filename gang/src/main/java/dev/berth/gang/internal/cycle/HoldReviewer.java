package dev.berth.gang.internal.cycle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multiset;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.PluginException;
import dev.berth.gang.internal.action.ActionBuffer;
import dev.berth.gang.internal.backfill.Backfill;
import dev.berth.gang.internal.hold.BetterRoom;
import dev.berth.gang.internal.hold.HoldBudget;
import dev.berth.gang.internal.hold.StarvingJobs;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.job.Reservation;
import dev.berth.gang.internal.pending.Backlog;
import dev.berth.gang.internal.pending.PendingJobs;
import dev.berth.gang.internal.preemption.Blockers;
import dev.berth.gang.internal.preemption.Evictor;
import dev.berth.gang.internal.preemption.NodeCostIndex;
import dev.berth.gang.internal.preemption.Plan;
import dev.berth.gang.internal.preemption.Preemptor;
import dev.berth.gang.internal.state.DispatcherState;
import java.time.Instant;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives starving jobs their turns, the longest waiting first. A job in its turn starts wherever it
 * fits. Until then it holds the room that is likely to come free first, and moves when better room
 * turns up. A later job may hold only nodes that are of no use to those ahead of it.
 */
final class HoldReviewer {
  /** How many jobs are looked at behind one that has a turn, among those that compete with it. */
  private static final int MAX_FOLLOWERS = 32;

  /** So that jobs cannot take room from each other for ever. */
  private static final int MAX_HOLDS_A_DISPATCH = 64;

  private final Multiset<Job> holdsTaken = HashMultiset.create();
  private final DispatcherState state;
  private final Ledger ledger;
  private final PendingJobs pending;
  private final StarvingJobs starving;
  private final HoldBudget budget;
  private final BetterRoom betterRoom;
  private final NodeCostIndex costs;

  /** The queue that is served next, once that has been asked in this review. */
  private @Nullable String firstQueue;

  private final ReclaimGuard guard;
  private final ActionBuffer actions;
  private final boolean freeRoomOnly;

  HoldReviewer(
      DispatcherState state,
      CycleState cycleState,
      ReclaimGuard guard,
      ActionBuffer actions,
      boolean freeRoomOnly) {
    this.state = state;
    this.ledger = state.ledger();
    this.pending = cycleState.pending();
    this.starving = cycleState.starving();
    this.budget = cycleState.holdBudget();
    this.betterRoom = cycleState.betterRoom();
    this.costs = cycleState.costs();
    this.guard = guard;
    this.actions = actions;
    this.freeRoomOnly = freeRoomOnly;
  }

  /** Returns whether anything changed. */
  boolean reviewAll() {
    if (!freeRoomOnly && !state.jobs().reserving().isEmpty() && pending.anyQueued()) {
      budget.pauseExhausted();
    }
    if (pending.isDue() || !starving.isDue()) {
      return false;
    }
    firstQueue = null;
    Set<Job> seen = new HashSet<>();
    ListMultimap<String, Job> aheadByOwner = ArrayListMultimap.create();
    StarvingJobs.Cursor cursor = starving.inOrder();
    Multiset<String> followers = HashMultiset.create();
    Set<String> finished = new HashSet<>();
    Set<Job> atTheirUsersLimit = new HashSet<>();
    // The rest of such a queue could only hold a place behind the first.
    Set<String> atTheirMaximum = new HashSet<>();
    for (Job job = cursor.next();
        job != null && finished.size() < starving.ownerCount();
        job = cursor.next()) {
      String owner = StarvingJobs.ownerOf(job);
      if (followers.count(owner) >= MAX_FOLLOWERS) {
        finished.add(owner);
        cursor.skipQueue();
        continue;
      }
      List<Job> ahead = aheadByOwner.get(owner);
      seen.add(job);
      if (!job.hasHold()
          && atTheirMaximum.contains(state.queueOf(job))
          && laterHolders(seen).stream()
              .map(state::queueOf)
              .noneMatch(state.queueOf(job)::equals)) {
        cursor.skipQueue();
        continue;
      }
      if (!job.hasHold()
          && (freeRoomOnly || budget.isPaused(job) || !starving.isWorthTrying(job))) {
        Optional.of(job).filter(budget::hasPrecedence).ifPresent(ahead::add);
        continue;
      }
      followers.add(owner, ahead.isEmpty() ? 0 : 1);
      if (!freeRoomOnly && state.userTurns().takeIfLimited(job)) {
        atTheirUsersLimit.add(job);
        if (job.hasHold()) {
          job.cancelReservation();
          return true;
        }
        continue;
      }
      BitSet nodes = nodesLeftBy(ahead, job);
      if (!nodes.isEmpty() && !budget.isInTurn(job) && !job.hasHold() && mustKeepToTheOrder(job)) {
        // A job whose turn has begun keeps it, whoever of its queue must wait.
        if (!budget.anyInTurn(state.queueOf(job))) {
          cursor.skipQueue();
        }
      } else if (!wouldBreakAPromise(job, nodes, seen) && reviewOrSetAside(job, nodes, seen)) {
        return true;
      } else if (budget.hasPrecedence(job)) {
        ahead.add(job);
      } else if (job.hasHold() && !job.hasReservedRoom()) {
        atTheirMaximum.add(state.queueOf(job));
      }
    }
    List<Job> displaced = laterHolders(seen);
    displaced.forEach(Job::cancelReservation);
    boolean anyTurnEnded = !freeRoomOnly && state.userTurns().keepOnly(atTheirUsersLimit);
    starving.reviewed();
    if (anyTurnEnded) {
      state.jobs().publish(new Change.LimitLifted());
    }
    return !displaced.isEmpty();
  }

  /**
   * Call once all jobs have been served, so that nobody is evicted for a hold that then gives way.
   */
  void evictOverruns() {
    for (Job holder : freeRoomOnly ? List.<Job>of() : state.jobs().holders()) {
      if (holder.hasHold()) {
        new Backfill(state).evictOverruns(holder, new Evictor(state, actions));
      }
    }
  }

  private List<Job> laterHolders(Set<Job> seen) {
    return state.jobs().holders().stream().filter(holder -> !seen.contains(holder)).toList();
  }

  private BitSet nodesLeftBy(List<Job> ahead, Job job) {
    BitSet nodes = (BitSet) starving.usableNodes(job).clone();
    ahead.forEach(other -> nodes.andNot(starving.usableNodes(other)));
    return nodes;
  }

  /**
   * In a long backlog every job starves, and turns by age would replace fair shares and the user's
   * order. So a queue goes ahead of those at most once in each {@code reserveAfter}.
   */
  private boolean mustKeepToTheOrder(Job job) {
    String queue = state.queueOf(job);
    if (!starving.hadRecentTurn(queue)) {
      return false;
    }
    Backlog backlog = pending.minimums();
    firstQueue = firstQueue == null ? state.policy().order().first(backlog.queues()) : firstQueue;
    return !firstQueue.equals(queue)
        || backlog.firstJobsOf(queue).element().job().waitingSince().isAfter(job.waitingSince());
  }

  /** A later job that has been told that it starts soon keeps its room, unless it is outranked. */
  private boolean wouldBreakAPromise(Job job, BitSet nodes, Set<Job> seen) {
    for (Job holder : nodes.isEmpty() || job.hasHold() ? List.<Job>of() : laterHolders(seen)) {
      if (budget.isPromised(holder)
          && !budget.isInTurn(job)
          && !state.preemption().outranks(job, holder)
          && StarvingJobs.ownerOf(holder).equals(StarvingJobs.ownerOf(job))
          && Iterables.any(
              ledger.reservationsOf(holder), room -> nodes.get(ledger.slotOf(room.node())))) {
        return true;
      }
    }
    return false;
  }

  private boolean reviewOrSetAside(Job job, BitSet nodes, Set<Job> seen) {
    try {
      return (!nodes.isEmpty() || job.hasHold()) && review(job, nodes, laterHolders(seen));
    } catch (PluginException e) {
      guard.enqueuer().setAside(job, e);
      return true;
    }
  }

  private boolean review(Job job, BitSet nodes, List<Job> later) {

    boolean mayHold =
        !freeRoomOnly
            && !nodes.isEmpty()
            && !budget.isPaused(job)
            && holdsTaken.count(job) < MAX_HOLDS_A_DISPATCH;
    boolean keepsRoom = job.hasHold() && job.hasReservedRoom();
    boolean stands = job.hasHold() && stands(job, nodes);
    BitSet among =
        stands && mayHold ? betterRoom.nodesToSearch(job, nodes, budget.blockersOf(job)) : nodes;
    if (among == null && keepsRoom && mustGoOnWaiting(job)) {
      betterRoom.searched(job, false);
      return false;
    }
    BitSet usable = starving.usableNodes(job);
    Plan start;
    Plan hold = null;
    boolean overMaximum;
    try (Transaction trial = ledger.begin()) {
      job.cancelReservation();
      later.forEach(Job::cancelReservation);
      PlacementRequest request = PlacementRequest.of(job);
      start = freeRoomOnly ? guard.planner().freePlan(request) : guard.planner().anyPlan(request);
      overMaximum = state.isOverLimit(request);
      stands &= keepsRoom != overMaximum;
      among = stands ? among : nodes;
      if (start == null && mayHold && among != null) {
        hold = planHold(among.equals(usable) ? request : request.among(among));
        hold =
            hold != null && wouldStand(hold, nodes) && endsBeforeMaintenance(job, hold)
                ? hold
                : null;
      }
      trial.rollback();
    }
    // It evicts in its place in the backlog, or a job before it could take the room and waste the
    // victims.
    if (start != null && !job.hasHold() && later.isEmpty() && !start.awaited().isEmpty()) {
      return false;
    }
    if (start != null) {
      noteTurn(job);
      guard.execute(
          job, start.passing(Stream.concat(start.passed().stream(), later.stream()).toList()));
    } else if (job.hasHold() && guard.executor().canStartReserved(job)) {
      guard.executor().startReserved(job);
    } else if (hold != null && (!stands || isBetter(job, hold, overMaximum))) {
      hold(job, hold, overMaximum, later);
      betterRoom.searched(job, nodes.equals(among));
    } else if (!job.hasHold()) {
      starving.cannotHold(job);
      return false;
    } else if (freeRoomOnly || (stands && mayHold)) {
      betterRoom.searched(job, nodes.equals(among));
      return false;
    } else {
      job.cancelReservation();
    }
    return true;
  }

  /** A test that spares the trial, in which all the held room would be taken off the ledger. */
  private boolean mustGoOnWaiting(Job holder) {
    PlacementRequest request = PlacementRequest.ofUnstarted(holder);
    return guard.planner().isHopeless(request) && !state.isOverLimit(request);
  }

  private @Nullable Plan planHold(PlacementRequest request) {
    Supplier<@Nullable Plan> search =
        () -> new Preemptor(state, request, costs).planHold(budget.blockersOf(request.job()));
    Plan plan = search.get();
    if (state.shortcuts().areChecked()) {
      state
          .shortcuts()
          .check(request.job(), Plan.summaryOf(plan), () -> Plan.summaryOf(search.get()));
    }
    return plan;
  }

  /** Whether a hold still waits for something, on nodes that are left to it. */
  private boolean stands(Job job, BitSet nodes) {
    return requireNonNull(job.reservation()).inTheWay().findAny().isPresent()
        && ledger.reservationsOf(job).stream()
            .allMatch(room -> nodes.get(ledger.slotOf(room.node())));
  }

  private boolean wouldStand(Plan hold, BitSet nodes) {
    return !hold.awaited().isEmpty()
        && hold.placed().stream().allMatch(room -> nodes.get(ledger.slotOf(room.node())));
  }

  /** False if the pods in its way state that they run on until it is too late to start there. */
  private boolean endsBeforeMaintenance(Job job, Plan hold) {
    Instant latest = state.cluster().maintenance().latestStart(job, hold.placed()).orElse(null);
    return latest == null
        || new Backfill(state)
            .inTheWay(hold.awaited())
            .filter(Allocation::isLive)
            .flatMap(pod -> Job.owning(pod).expectedEnd().stream())
            .noneMatch(latest::isBefore);
  }

  /**
   * Held room only ever gets nearer to being free. Without room, the pods in the way come and go.
   */
  private boolean isBetter(Job job, Plan plan, boolean overMaximum) {
    Reservation held = requireNonNull(job.reservation());
    if (overMaximum) {
      return !plan.awaited().equals(held.awaited());
    }
    // Both are priced alike, or a hold would move for ever.
    Blockers blockers = budget.blockersOf(job);
    return blockers
            .costOf(new Backfill(state).inTheWay(plan.awaited()))
            .compareWork(blockers.costOf(held.inTheWay()))
        < 0;
  }

  private void noteTurn(Job job) {
    if (!budget.isInTurn(job)) {
      starving.noteTurn(state.queueOf(job));
    }
  }

  /** A job that waits for a maximum holds its place under that, and no room. */
  private void hold(Job job, Plan plan, boolean overMaximum, List<Job> later) {
    List<Allocation> room = overMaximum ? List.of() : plan.placed();
    if (!room.isEmpty()) {
      guard.executor().displace(later, job, room);
      if (!budget.isInTurn(job) || !requireNonNull(job.holdRound()).keepsRoom()) {
        guard.enqueuer().reportIfWaiting(job);
      }
    }
    noteTurn(job);
    budget.takeTurn(job, !overMaximum);
    holdsTaken.add(job);
    Reservation hold =
        job.hold(
            room,
            plan.awaited(),
            plan.placed().stream().map(Job::costOf).reduce(Resources.none(), Resources::plus));
    new Backfill(state).admitAwaited(hold);
    state
        .cluster()
        .maintenance()
        .latestStart(job, room)
        .ifPresent(
            time ->
                state
                    .timers()
                    .schedule(
                        time.plusMillis(1), () -> hold.equals(job.reservation()), job::changed));
  }
}
