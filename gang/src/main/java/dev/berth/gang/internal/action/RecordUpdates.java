package dev.berth.gang.internal.action;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.gang.internal.job.Change;
import dev.berth.gang.internal.job.Job;
import dev.berth.gang.internal.job.Task;
import dev.berth.gang.internal.state.DispatcherState;
import dev.berth.gang.internal.undo.UndoableSet;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.PlacementRecord;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Keeps the host's placement records in step with the jobs. */
public final class RecordUpdates {
  /**
   * In a gang of more members than this, only a few carry the count of those that have succeeded.
   */
  private static final int SMALL_GANG = 8;

  /**
   * They are on different nodes, so that the count outlives one that fails while nobody watches.
   */
  private static final int CARRIERS = 3;

  private final Ledger ledger;
  private final UndoableSet<Job> counted;
  private final UndoableSet<Job> stale;

  public RecordUpdates(DispatcherState state) {
    ledger = state.ledger();
    stale = new UndoableSet<>(state.ledger());
    counted = new UndoableSet<>(ledger);
    state.jobs().subscribe(this::onChange);
  }

  private void onChange(Change change) {
    if (change instanceof Change.RecordsChanged changed) {
      stale.add(changed.job());
    } else if (change instanceof Change.JobChanged changed && changed.job().hasSuccesses()) {
      counted.add(changed.job());
    } else if (change instanceof Change.MemberSucceeded succeeded) {
      counted.add(succeeded.job());
    } else if (change instanceof Change.JobRemoved removed) {
      counted.remove(removed.job());
      stale.remove(removed.job());
    }
  }

  /** Returns an update for each record that differs from the one that the host has. */
  public List<Action> drain() {
    List<Action> updates = new ArrayList<>();
    for (Job job : stale.drain()) {
      job.allocations(pod -> pod.isLive() || (pod.isTerminating() && job.spec().movable()))
          .forEach(pod -> update(job, pod, updates));
    }
    for (Job job : counted.drain()) {
      carriersOf(job).forEach(pod -> update(job, pod, updates));
    }
    return updates;
  }

  private Collection<Allocation> carriersOf(Job job) {
    if (job.live() <= SMALL_GANG) {
      return job.liveAllocations();
    }
    Map<String, Allocation> byNode = new LinkedHashMap<>();
    for (Iterator<Task> tasks = job.tasks().iterator();
        byNode.size() < CARRIERS && tasks.hasNext(); ) {
      Allocation pod = ledger.allocation(tasks.next().name());
      if (pod != null && pod.isLive()) {
        byNode.putIfAbsent(pod.node(), pod);
      }
    }
    return byNode.values();
  }

  private static void update(Job job, Allocation pod, List<Action> updates) {
    Task task = job.task(pod.name());
    PlacementRecord stored = task.stored();
    if (stored == null) {
      return;
    }
    // A pod that is leaving keeps its cells on record, since the host may refuse to stop it.
    PlacementRecord record =
        pod.isLive() ? job.recordOf(pod) : job.relocation().history().noteIn(stored, pod.name());
    if (!record.equals(stored)) {
      task.store(record);
      updates.add(new ActionValues.UpdateRecord(job.name(), task.name(), record));
    }
  }
}
