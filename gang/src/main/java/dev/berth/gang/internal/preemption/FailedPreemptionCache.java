package dev.berth.gang.internal.preemption;

import com.google.common.collect.Iterables;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
import dev.berth.gang.internal.placement.ExclusiveDomains;
import dev.berth.gang.internal.placement.GangPlacer;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.Undoable;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a search for victims that failed would fail again, from the few nodes that have
 * gained room since. Most events free a pod that is of no use to most of those who wait.
 */
public final class FailedPreemptionCache {
  /**
   * A failed search: how many nodes had gained room by then, and the version of its rights.
   *
   * @param lacksRoom whether the nodes would have been too few even without any victim on them
   */
  public record Failure(long freed, long rights, boolean lacksRoom) {}

  /**
   * Room that came free.
   *
   * @param pod what left, unless the node changed
   * @param reachesFar whether pods on other nodes may have become evictable by it
   */
  private record Gain(String node, @Nullable Allocation pod, boolean reachesFar) {}

  private static final int REMEMBERED = 32;

  private final DispatcherState state;

  /** A ring of the last nodes that gained room. */
  private final List<Undoable<Gain>> freedNodes;

  private final Undoable<Long> freed;
  private final Undoable<Long> validFrom;

  public FailedPreemptionCache(DispatcherState state) {
    this.state = state;
    Ledger ledger = state.ledger();
    freedNodes =
        Stream.generate(() -> new Undoable<>(ledger, new Gain("", null, false)))
            .limit(REMEMBERED)
            .toList();
    freed = new Undoable<>(ledger, 0L);
    validFrom = new Undoable<>(ledger, 0L);
    state.jobs().subscribe(this::onChange);
  }

  private void onChange(Change change) {
    if (change instanceof Change.RoomFreed room) {
      Allocation pod = room.allocation();
      note(new Gain(pod.node(), pod, state.shieldsOthers(pod)));
      if (ExclusiveDomains.claims(pod)) {
        forgetAll();
      }
    } else if (change instanceof Change.NodeChanged event) {
      note(new Gain(event.node(), null, false));
    } else if (change instanceof Change.ClusterChanged
        || change instanceof Change.MoreEvictable
        || change instanceof Change.RestraintsLifted) {
      forgetAll();
    }
  }

  private void note(Gain gain) {
    nodeAt(freed.get()).set(gain);
    freed.set(freed.get() + 1);
  }

  private void forgetAll() {
    freed.set(freed.get() + 1);
    validFrom.set(freed.get());
  }

  /** Notes that a request has no plan now. Returns null if more than room could help it. */
  public @Nullable Failure failureOf(GangPlacer placer, boolean lacksRoom) {
    PlacementRequest request = placer.request();
    boolean onlyRoomHelps =
        !request.job().guaranteed()
            && request.job().leavingVictims().isEmpty()
            && VictimRights.mayExist(state, request)
            && (lacksRoom
                || (request.podSets().size() == 1
                    && request.podSets().get(0).costsTheSameEverywhere()
                    && !state.isOverLimit(request)
                    && !state.hasHiddenLimit(request.job())
                    && placer.roomDecides()));
    return onlyRoomHelps ? new Failure(freed.get(), rightsOf(request), lacksRoom) : null;
  }

  public boolean wouldFailAgain(Failure failure, PlacementRequest request) {
    if (failure.freed() < Math.max(validFrom.get(), freed.get() - REMEMBERED)
        || failure.rights() != rightsOf(request)) {
      return false;
    }
    VictimRights victims = new VictimRights(state, request);
    for (long i = failure.freed(); i < freed.get(); i++) {
      Gain gain = nodeAt(i).get();
      Allocation pod = gain.pod();
      // A possible victim's room has been counted already.
      if (failure.lacksRoom() && pod != null && !pod.isReserved() && victims.mayTake(pod)) {
        continue;
      }
      NodeState node = state.ledger().node(gain.node());
      if ((gain.reachesFar() && !failure.lacksRoom())
          || (node != null
              && Iterables.any(
                  request.podSets(),
                  podSet -> podSet.fit().fits(victims.withoutAllVictims(node))))) {
        return false;
      }
    }
    return true;
  }

  private Undoable<Gain> nodeAt(long position) {
    return freedNodes.get((int) (position % REMEMBERED));
  }

  private long rightsOf(PlacementRequest request) {
    Job job = request.job();
    return state
        .preemption()
        .rightsVersion(state.queueOf(job), job.priority(), request.leastCost());
  }
}
