package dev.berth.gang.internal.preemption;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.PlacementRequest;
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
  /** A failed search: how many nodes had gained room by then, and the version of its rights. */
  public record Failure(long freed, long rights) {}

  private static final int REMEMBERED = 32;

  private final DispatcherState state;

  /** A ring of the last nodes that gained room. */
  private final List<Undoable<String>> freedNodes;

  private final Undoable<Long> freed;
  private final Undoable<Long> validFrom;

  public FailedPreemptionCache(DispatcherState state) {
    this.state = state;
    Ledger ledger = state.ledger();
    freedNodes = Stream.generate(() -> new Undoable<>(ledger, "")).limit(REMEMBERED).toList();
    freed = new Undoable<>(ledger, 0L);
    validFrom = new Undoable<>(ledger, 0L);
    state.jobs().subscribe(this::onChange);
  }

  private void onChange(Change change) {
    if (change instanceof Change.RoomFreed room) {
      Allocation pod = room.allocation();
      note(pod.node());
      // A protected member also protected its gang's pods on other nodes.
      Job job = Job.owning(pod);
      if (job.size() > 1
          && !pod.isReserved()
          && (pod.permanent() || !job.task(pod.name()).member().evictable())) {
        forgetAll();
      }
    } else if (change instanceof Change.NodeChanged event) {
      note(event.node());
    } else if (change instanceof Change.ClusterChanged
        || change instanceof Change.BecameEvictable) {
      forgetAll();
    }
  }

  private void note(String node) {
    nodeAt(freed.get()).set(node);
    freed.set(freed.get() + 1);
  }

  private void forgetAll() {
    freed.set(freed.get() + 1);
    validFrom.set(freed.get());
  }

  /** Notes that a request has no plan now. Returns null if more than room could help it. */
  public @Nullable Failure failureOf(GangPlacer placer) {
    PlacementRequest request = placer.request();
    boolean onlyRoomHelps =
        !request.job().guaranteed()
            && request.podSets().size() == 1
            && request.podSets().get(0).pod().gpuClaims().stream()
                .allMatch(claim -> claim.memory() == 0)
            && state.budgets().isEmpty()
            && request.job().leavingVictims().isEmpty()
            && VictimRights.mayExist(state, request)
            && !state.isOverLimit(request)
            && placer.isLocal();
    return onlyRoomHelps ? new Failure(freed.get(), rightsOf(request.job())) : null;
  }

  public boolean wouldFailAgain(@Nullable Failure failure, PlacementRequest request) {
    if (failure == null
        || failure.freed() < Math.max(validFrom.get(), freed.get() - REMEMBERED)
        || failure.rights() != rightsOf(request.job())) {
      return false;
    }
    VictimRights victims = new VictimRights(state, request);
    for (long i = failure.freed(); i < freed.get(); i++) {
      NodeState node = state.ledger().node(nodeAt(i).get());
      if (node != null && request.podSets().get(0).fit().fits(victims.withoutAllVictims(node))) {
        return false;
      }
    }
    return true;
  }

  private Undoable<String> nodeAt(long position) {
    return freedNodes.get((int) (position % REMEMBERED));
  }

  private long rightsOf(Job job) {
    return state.preemption().rightsVersion(state.queueOf(job), job.priority());
  }
}
