package dev.berth.gang.internal;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.math.IntMath;
import dev.berth.core.internal.facts.FactApplier;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.NodeState;
import dev.berth.core.model.Node;
import dev.berth.core.model.Placement;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Profile;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Takes facts, settings and the outcomes of actions. It decides nothing. */
public final class Desk {
  private final Office office;
  private final Ledger ledger;
  private final FactApplier facts;
  private final Submissions submissions;

  public Desk(Office office) {
    this.office = office;
    this.ledger = office.ledger();
    this.facts = new FactApplier(ledger);
    this.submissions = new Submissions(office);
  }

  public void submit(Gang gang) {
    submissions.submit(gang);
  }

  public void submitAlone(Pod pod) {
    checkArgument(
        office.seats.containsKey(pod.name()) || !office.jobs.containsKey(pod.name()),
        "pod \"%s\" has the name of a gang that it is not in; submit it to that gang, or rename it",
        pod.name());
    submit(Gang.of(pod));
  }

  public Placement bind(Pod pod, String node, @Nullable PlacementRecord record) {
    book(pod, node, record);
    return requireNonNull(ledger.allocation(pod.name()));
  }

  private void book(Pod pod, String node, @Nullable PlacementRecord record) {
    Allocation reported = facts.reported(pod, node, record == null ? null : record.gpusByClaim());
    if (!office.seats.containsKey(pod.name())) {
      submitAlone(pod);
    }
    Seat seat = requireNonNull(office.seats.get(pod.name()));
    Job job = seat.job();
    Allocation earlier = ledger.allocation(pod.name());
    if (earlier != null && earlier.state() == Placement.State.RESERVED) {
      office.cancelReservation(job);
      earlier = null;
    }
    boolean stays =
        earlier != null
            && earlier.node().equals(node)
            && earlier.gpusByClaim().equals(reported.gpusByClaim());
    if (earlier != null
        && stays
        && earlier.pod().equals(pod)
        && earlier.provisional() == reported.provisional()) {
      started(pod.name());
      return;
    }
    office.touch(job);
    if (!stays && !seat.leaving) {
      // The room that its gang holds may lie in another domain or chain.
      office.cancelReservation(job);
    }
    if (earlier != null) {
      office.freed(earlier);
    }
    seat.unannounced = false;
    seat.leavingUnstarted = false;
    seat.setMember(seat.member().withPod(pod));
    Allocation allocation =
        reported.ownedBy(job).chargedTo(stays && earlier != null ? earlier.charge() : null);
    cancelled(facts.bind(seat.leaving ? allocation.in(Placement.State.TERMINATING) : allocation));
    if (earlier == null || !stays || earlier.provisional()) {
      office.restated.add(job);
      if (record != null) {
        restore(seat, record);
      }
    }
    Allocation booked = requireNonNull(ledger.allocation(pod.name()));
    if (job.guaranteed()
        && !seat.leaving
        && booked.charge() == null
        && !new Recovery(office).chargeAsRecorded(job, booked)) {
      office.mustRecharge = true;
    }
    office.placed = true;
    office.layout += pod.kind().permanent() ? 1 : 0;
  }

  private void restore(Seat seat, PlacementRecord record) {
    Job job = seat.job();
    seat.stored = record;
    seat.cellTypes = record.cellTypes();
    seat.onlyBorrows = !record.guaranteed();
    Map<String, Integer> succeeded = new TreeMap<>(job.succeeded);
    record.succeeded().forEach((role, count) -> succeeded.merge(role, count, Math::max));
    job.succeeded = succeeded;
    job.countMembers();
    // A pod that is leaving may have the record of an earlier run of its gang.
    job.backfilled |= record.backfilled();
    record
        .startedAt()
        .filter(time -> job.startedAt == null || time.isAfter(job.startedAt))
        .ifPresent(time -> job.startedAt = time);
    record.sequence().ifPresent(sequence -> submissions.restoreSequence(job, sequence));
  }

  public void started(String pod) {
    Allocation allocation = ledger.allocation(pod);
    if (allocation != null && allocation.state() == Placement.State.STARTING) {
      ledger.put(allocation.in(Placement.State.RUNNING));
    } else if (allocation != null) {
      requireNonNull(office.seats.get(pod)).leavingUnstarted = false;
    }
  }

  public void startFailed(String pod, Duration avoidNodeFor) {
    Allocation allocation = ledger.allocation(pod);
    if (allocation == null) {
      return;
    }
    Seat seat = requireNonNull(office.seats.get(pod));
    if (seat.leaving && seat.leavingUnstarted) {
      gone(pod, false);
      return;
    }
    if (allocation.state() != Placement.State.STARTING) {
      return;
    }
    Job job = seat.job();
    office.touch(job);
    release(allocation);
    seat.stored = null;
    seat.onlyBorrows = false;
    job.reported = false;
    job.running &= job.live > 0;
    if (avoidNodeFor.compareTo(Duration.ZERO) > 0) {
      Instant until = office.now.plus(avoidNodeFor);
      seat.avoid(allocation.node(), until);
      office.at(
          until,
          () -> seat.equals(office.seats.get(pod)),
          () -> {
            office.touch(job);
            seat.forgive(office.now);
          });
    }
  }

  public void terminating(String pod) {
    Allocation allocation = ledger.allocation(pod);
    if (allocation == null || allocation.state() == Placement.State.RESERVED) {
      gone(pod, false);
    } else if (Job.isLive(allocation.state())) {
      office.touch(requireNonNull(office.seats.get(pod)).job());
      office.terminate(allocation);
    }
  }

  public void evictionRefused(String pod) {
    Seat seat = office.seats.get(pod);
    Job preemptor = seat == null ? null : seat.evictedFor;
    if (seat == null || preemptor == null) {
      return;
    }
    Job job = seat.job();
    office.touch(job);
    seat.evictedFor = null;
    seat.leaving = false;
    seat.stuck = false;
    // Its gang may have chosen another domain or chain while it was leaving.
    office.cancelReservation(job);
    job.sparedUntil = office.now.plus(office.settings.evictionRetry());
    office.at(
        job.sparedUntil, () -> job.equals(office.jobs.get(job.name())), office::everythingChanged);
    List.copyOf(office.reserving).stream()
        .filter(
            other ->
                !other.outwaitsRunningPods() && requireNonNull(other.wait).awaited().contains(pod))
        .forEach(office::cancelReservation);
    Allocation running = requireNonNull(ledger.allocation(pod)).in(Placement.State.RUNNING);
    cancelled(facts.bind(running));
    // Its quota went to the preemptor, who may have started; then it only borrows.
    if (job.guaranteed()
        && !new Recovery(office).charge(job, requireNonNull(ledger.allocation(pod)))) {
      new Recovery(office).demote(job);
    }
    office.restated.add(job);
    job.running = true;
  }

  /** Forgets a member. Success counts only for one that held a node and was not being evicted. */
  public void gone(String pod, boolean succeeded) {
    Seat seat = office.seats.get(pod);
    if (seat == null) {
      return;
    }
    Job job = seat.job();
    office.touch(job);
    Allocation allocation = ledger.allocation(pod);
    if (allocation != null && allocation.state() == Placement.State.RESERVED) {
      office.cancelReservation(job);
    } else if (allocation != null) {
      release(allocation);
      if (succeeded && seat.evictedFor == null) {
        Map<String, Integer> counts = new TreeMap<>(job.succeeded);
        counts.merge(seat.role(), 1, IntMath::saturatedAdd);
        job.succeeded = counts;
        office.restated.add(job);
      }
    }
    office.unseat(seat);
  }

  public void withdraw(String gang) {
    Job job = office.jobs.get(gang);
    if (job != null) {
      List.copyOf(job.seats.keySet()).forEach(pod -> gone(pod, false));
      office.forget(job);
    }
  }

  private void release(Allocation allocation) {
    ledger.remove(allocation.name());
    office.freed(allocation);
  }

  public void putNode(Node node) {
    NodeState before = ledger.node(node.name());
    if (before == null || !before.known() || !before.node().equals(node)) {
      if (before != null) {
        cancelWhereDomainChanges(before, node);
      }
      cancelled(facts.putNode(node));
      office.everythingChanged();
    }
  }

  private void cancelWhereDomainChanges(NodeState before, Node node) {
    for (Allocation allocation : before.allocations()) {
      if (allocation.owner() instanceof Job job && job.terms.within().isPresent()) {
        String level = job.terms.within().get();
        if (!Objects.equals(before.node().labels().get(level), node.labels().get(level))) {
          office.cancelReservation(job);
        }
      }
    }
  }

  public boolean setNodeReady(String node, boolean ready) {
    return putIfKnown(facts.withReady(node, ready));
  }

  public boolean setGpuHealthy(String node, int gpu, boolean healthy) {
    return putIfKnown(facts.withGpuHealthy(node, gpu, healthy));
  }

  private boolean putIfKnown(Optional<Node> node) {
    node.ifPresent(this::putNode);
    return node.isPresent();
  }

  public boolean knows(String pod) {
    return office.seats.containsKey(pod);
  }

  public List<Placement> removeNode(String name) {
    NodeState node = ledger.node(name);
    if (node == null) {
      return List.of();
    }
    List<Allocation> lost =
        node.allocations().stream().filter(h -> h.state() != Placement.State.RESERVED).toList();
    lost.forEach(allocation -> gone(allocation.name(), false));
    cancelled(facts.removeNode(name));
    office.everythingChanged();
    return List.copyOf(lost);
  }

  private void cancelled(List<Allocation> reservations) {
    for (Allocation reservation : reservations) {
      office.freed(reservation);
      office.cancelReservation((Job) requireNonNull(reservation.owner()));
    }
  }

  public void setCells(CellConfig config) {
    if (!config.equals(office.space.cells.config())) {
      office.emptied.forget();
      new Recovery(office).rechargeAll(config);
      office.reconsiderAll();
    }
  }

  public void setLevels(List<String> labels) {
    checkArgument(
        new HashSet<>(labels).size() == labels.size() && labels.stream().noneMatch(String::isBlank),
        "levels are %s; name each node label once",
        labels);
    office.emptied.forget();
    office.space.levels.configure(labels, office.space.cells);
    office.everythingChanged();
  }

  public void setProfile(Profile profile) {
    office.emptied.forget();
    office.space.engine.setProfile(profile);
    office.reconsiderAll();
  }

  public void invalidate() {
    office.emptied.forget();
    office.space.engine.invalidate();
    office.everythingChanged();
  }

  public void setReserveAfter(@Nullable Duration wait) {
    if (!Objects.equals(wait, office.reserveAfter)) {
      office.reserveAfter = wait;
      List.copyOf(office.reserving).stream()
          .filter(Job::outwaitsRunningPods)
          .forEach(office::cancelReservation);
      office.reconsiderAll();
    }
  }

  public void putBudget(DisruptionBudget budget) {
    if (office.budgets.put(budget)) {
      office.everythingChanged();
    }
  }

  public void removeBudget(String name) {
    if (office.budgets.remove(name)) {
      office.everythingChanged();
    }
  }
}
