package dev.berth.gang.internal.job;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Member;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.internal.QuotaCharge;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One member of a job. It is pending while the ledger has no allocation for it, and otherwise in
 * that allocation's state: reserved, starting, running or terminating.
 */
public final class Task {
  private final Job job;
  private final String name;
  private final long index;
  private ImmutableTaskState state;

  /** Never undone, since what a plugin has learned is not. */
  private boolean knownToPlugins;

  Task(Job job, Member member, long index) {
    this.job = job;
    this.index = index;
    this.name = member.pod().name();
    this.state = ImmutableTaskState.of(inGang(member));
  }

  /** Takes a member that was submitted again. What a placed pod asks for changes only by a fact. */
  void change(Member member) {
    job.store().countSharers(member(), -1);
    job.store().countSharers(member, 1);
    Allocation held = ledger().allocation(name);
    if (held == null || held.isReserved()) {
      if (held != null) {
        job.cancelReservation();
      }
      set(state.withMember(inGang(member)));
    } else {
      job.whileUnbooked(List.of(held), () -> set(state.withMember(member.withPod(held.pod()))));
      job.store().clusterChanged();
    }
  }

  private Member inGang(Member member) {
    return member.withPod(member.pod().withGang(job.info()));
  }

  /** Whether it may be stopped with just these pods: it is not protected, and leaves no sharer. */
  public boolean mayStopAmong(List<Allocation> pods) {
    return member().evictable()
        && Iterables.all(
            member().sharers().keySet(),
            sharer -> {
              Allocation held = ledger().allocation(sharer);
              return held == null || !held.isLive() || pods.contains(held);
            });
  }

  /** Its job's terms have changed. */
  void refreshGang() {
    set(state.withMember(inGang(member())));
  }

  /** The host reported it on a node, as this pod. */
  public void bound(Pod pod) {
    job.changed();
    knownToPlugins = true;
    set(state.withMember(inGang(member().withPod(pod))));
  }

  /** It has been given a node. */
  public void beginAttempt() {
    setHistory(history().begun(job.store().nextAttempt()));
  }

  public void setHistory(AttemptHistory next) {
    job.store().renumber(this, history().last(), next.last());
    set(state.withHistory(next));
  }

  /** The host confirmed its start. */
  void started() {
    Allocation allocation = ledger().allocation(name);
    if (allocation != null && allocation.state() == Placement.State.STARTING) {
      ledger().put(allocation.in(Placement.State.RUNNING));
    }
    setHistory(history().started());
  }

  /** A live pod begins to leave. It gives up its quota cell at once, so that plans can use that. */
  public void terminate(Termination how) {
    job.changed();
    Allocation allocation = requireNonNull(ledger().allocation(name));
    if (how.cause() == Termination.Cause.HOST) {
      job.members().noteLoss(this);
    }
    rememberCells(allocation);
    // One that was found running is not starting again if the host keeps it.
    set(
        state
            .withTermination(how)
            .withWasRunning(allocation.state() == Placement.State.RUNNING)
            .withOnlyBorrows(state.onlyBorrows() || job.isDemoted()));
    ledger().put(allocation.in(Placement.State.TERMINATING).chargedTo(null));
    job.store().publish(new Change.RoomFreed(allocation));
    job.store().publishQuietly(new Change.AttemptsChanged(job));
  }

  /** If it is terminating, plans no longer count on its room. */
  void markOverdue() {
    Termination now = termination();
    if (now != null) {
      setTermination(new Termination(now.cause(), now.stop(), true));
    }
  }

  /** The caller books its allocation to match. */
  public void setTermination(@Nullable Termination next) {
    set(state.withTermination(next));
  }

  /** Its attempt is over, and it is to have another. */
  void waitAgain() {
    set(
        state
            .withTermination(null)
            .withWasRunning(false)
            .withStored(null)
            .withCellTypes(Map.of())
            .withOnlyBorrows(false));
  }

  /** Keeps it off some nodes until {@link #stopAvoiding} is called at or after that time. */
  public void avoid(Collection<String> nodes, Instant until) {
    job.changed();
    Map<String, Instant> avoided = new LinkedHashMap<>(state.avoided());
    nodes.forEach(node -> avoided.merge(node, until, Comparators::max));
    set(state.withAvoided(avoided));
  }

  public void stopAvoiding(Instant now) {
    job.changed();
    set(state.withAvoided(ImmutableMap.copyOf(Maps.filterValues(state.avoided(), now::isBefore))));
  }

  /** The host is given this record to store. A created job's pods need none. */
  public void store(PlacementRecord record) {
    if (!job.isCreated()) {
      set(state.withStored(record));
    }
  }

  public void restore(PlacementRecord record) {
    set(
        state
            .withStored(job.isCreated() ? null : record)
            .withCellTypes(record.cellTypes())
            .withOnlyBorrows(!record.guaranteed()));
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
    job.store().touched(job, name);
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

  public @Nullable Layout layout() {
    return state.layout().orElse(null);
  }

  /** Its place in its group. Only a member with a {@link #layout} is sure to have one. */
  public int rank() {
    return member().rank().orElse(0);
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

  public @Nullable Termination termination() {
    return state.termination();
  }

  public boolean isEvicted() {
    Termination termination = termination();
    return termination != null && termination.isEviction();
  }

  /** Whether it is leaving because Berth wants it to. */
  public boolean isAskedToStop() {
    Termination termination = termination();
    return termination != null && termination.cause() != Termination.Cause.HOST;
  }

  boolean isOverdue() {
    Termination termination = termination();
    return termination != null && termination.overdue();
  }

  /** The state that it goes back to if the host does not stop it. */
  public Placement.State stateIfKept() {
    return state.wasRunning() || history().confirmed()
        ? Placement.State.RUNNING
        : Placement.State.STARTING;
  }

  /** Its place in the order in which members were added. */
  public long index() {
    return index;
  }

  public AttemptHistory history() {
    return state.history();
  }

  /** What it holds on a node, unless that is only reserved. */
  public @Nullable Allocation placed() {
    Allocation held = ledger().allocation(name);
    return held == null || held.isReserved() || !job.equals(held.owner()) ? null : held;
  }

  /** Whether this is its present attempt. */
  public boolean isIn(long attempt) {
    return history().last() == attempt && equals(job.store().task(name)) && placed() != null;
  }

  /** Its latest attempt, as it stands or stood with this placement. */
  public Attempt attempt(Placement placement) {
    return new AttemptValue(history().last(), job.name(), history().count(), placement);
  }

  private record AttemptValue(long id, String gang, int number, Placement placement)
      implements Attempt {}
}
