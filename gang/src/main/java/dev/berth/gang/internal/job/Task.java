package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.internal.QuotaCharge;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One member of a job. It is pending while the ledger has no allocation for it, and otherwise in
 * that allocation's state: reserved, starting, running or terminating.
 */
public final class Task {
  private final Job job;
  private final String name;
  private ImmutableTaskState state;

  /** Never undone, since what a plugin has learned is not. */
  private boolean knownToPlugins;

  Task(Job job, Member member) {
    this.job = job;
    this.name = member.pod().name();
    this.state = ImmutableTaskState.of(member);
  }

  /** Takes a member that was submitted again. What a placed pod asks for changes only by a fact. */
  void change(Member member) {
    Allocation held = ledger().allocation(name);
    if (held == null || held.isReserved()) {
      if (held != null) {
        job.cancelReservation();
      }
      set(state.withMember(member));
    } else {
      job.whileUnbooked(List.of(held), () -> set(state.withMember(member.withPod(held.pod()))));
      job.store().clusterChanged();
    }
  }

  /** The host reported it on a node, as this pod. */
  public void bound(Pod pod) {
    job.changed();
    knownToPlugins = true;
    set(state.withMember(member().withPod(pod)));
    confirmTerminatingStart();
  }

  /** The host confirmed its start. */
  public void started() {
    Allocation allocation = ledger().allocation(name);
    if (allocation != null && allocation.state() == Placement.State.STARTING) {
      ledger().put(allocation.in(Placement.State.RUNNING));
    }
    confirmTerminatingStart();
  }

  private void confirmTerminatingStart() {
    changeTermination(now -> new TaskState.Termination(now.evicted(), false, now.overdue()));
  }

  /** A live pod begins to leave. It gives up its quota cell at once, so that plans can use that. */
  public void terminate(boolean evicted) {
    job.changed();
    Allocation allocation = requireNonNull(ledger().allocation(name));
    if (!evicted) {
      job.noteLoss(this);
    }
    boolean unconfirmed = allocation.state() == Placement.State.STARTING;
    rememberCells(allocation);
    set(
        state
            .withTermination(new TaskState.Termination(evicted, unconfirmed, false))
            .withOnlyBorrows(state.onlyBorrows() || job.isDemoted()));
    ledger().put(allocation.in(Placement.State.TERMINATING).chargedTo(null));
    job.store().publish(new Change.RoomFreed(allocation));
  }

  /** If it is terminating, plans no longer count on its room. */
  void markOverdue() {
    changeTermination(now -> new TaskState.Termination(now.evicted(), now.unconfirmed(), true));
  }

  private void changeTermination(UnaryOperator<TaskState.Termination> change) {
    TaskState.Termination termination = state.termination();
    if (termination != null) {
      set(state.withTermination(change.apply(termination)));
    }
  }

  void cancelTermination() {
    set(state.withTermination(null));
  }

  /** Keeps it off a node until {@link #stopAvoiding} is called at or after that time. */
  public void avoid(String node, Instant until) {
    job.changed();
    Map<String, Instant> avoided = new LinkedHashMap<>(state.avoided());
    avoided.put(node, until);
    set(state.withAvoided(avoided));
  }

  public void stopAvoiding(Instant now) {
    job.changed();
    set(state.withAvoided(ImmutableMap.copyOf(Maps.filterValues(state.avoided(), now::isBefore))));
  }

  /** The host is given this record to store. */
  public void store(PlacementRecord record) {
    set(state.withStored(record));
  }

  void restore(PlacementRecord record) {
    set(
        state
            .withStored(record)
            .withCellTypes(record.cellTypes())
            .withOnlyBorrows(!record.guaranteed()));
  }

  void forgetRecord() {
    set(state.withStored(null).withOnlyBorrows(false));
  }

  void allowGuarantee() {
    set(state.withOnlyBorrows(false));
  }

  /** Call before its allocation loses its charge. */
  void rememberCells(Allocation allocation) {
    if (allocation.charge() instanceof QuotaCharge charge) {
      set(state.withCellTypes(charge.cellTypes(allocation)));
    }
  }

  /** Notes that the plugins are to learn of it. Returns false if they have. */
  public boolean markKnownToPlugins() {
    boolean isNews = !knownToPlugins;
    knownToPlugins = true;
    return isNews;
  }

  private void set(ImmutableTaskState next) {
    ImmutableTaskState before = state;
    ledger().onRollback(() -> assign(before));
    assign(next);
  }

  private void assign(ImmutableTaskState next) {
    state = next;
    job.forgetRequest();
  }

  private Ledger ledger() {
    return job.store().ledger();
  }

  public Job job() {
    return job;
  }

  public String name() {
    return name;
  }

  public Member member() {
    return state.member();
  }

  public Pod pod() {
    return member().pod();
  }

  public String role() {
    return member().role();
  }

  public Set<String> avoided() {
    return state.avoided().keySet();
  }

  public TaskSignature signature() {
    return state.signature();
  }

  /** The signature that it would have without labels. */
  public TaskSignature unlabelled() {
    return state.unlabelled();
  }

  public @Nullable PlacementRecord stored() {
    return state.stored();
  }

  public Map<Integer, String> cellTypes() {
    return state.cellTypes();
  }

  public boolean onlyBorrows() {
    return state.onlyBorrows();
  }

  public boolean isTerminating() {
    return state.termination() != null;
  }

  public boolean isEvicted() {
    return terminates(TaskState.Termination::evicted);
  }

  public boolean isTerminatingUnconfirmed() {
    return terminates(TaskState.Termination::unconfirmed);
  }

  boolean isOverdue() {
    return terminates(TaskState.Termination::overdue);
  }

  private boolean terminates(Predicate<TaskState.Termination> how) {
    TaskState.Termination termination = state.termination();
    return termination != null && how.test(termination);
  }
}
