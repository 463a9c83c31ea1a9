package dev.berth.gang.internal;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.PlacementRecord;
import dev.berth.topology.Domain;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Says where gangs stand and why they wait. It changes nothing, and is valid until something else
 * does.
 */
public final class Explainer {
  private final Office office;
  private final Ledger ledger;
  private final Admission admission;
  private final Causes causes;

  public Explainer(Office office) {
    this.office = office;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
    this.causes = new Causes(office);
  }

  public Optional<GangStatus> status(String gang) {
    return Optional.ofNullable(office.jobs.get(gang)).map(this::status);
  }

  public Optional<PlacementRecord> record(String pod) {
    Allocation allocation = ledger.allocation(pod);
    return allocation != null
            && allocation.state() != Placement.State.RESERVED
            && allocation.owner() instanceof Job job
        ? Optional.of(Enactor.recordOf(job, allocation))
        : Optional.empty();
  }

  GangStatus status(Job job) {
    List<Seat> pending = job.pending(ledger);
    Why why = Why.of();
    if (job.wait != null) {
      why = Why.of(causes.whyReserving(job, job.wait));
    } else if (!pending.isEmpty() || (!job.minimumMet() && job.live > 0)) {
      Reason rejection =
          pending.isEmpty() || !office.unfiled.contains(job) ? null : admission.rejection(job);
      why = rejection == null ? causes.why(Ask.of(job, pending)) : Why.of(rejection);
    }
    GangStatus.State state =
        job.minimumMet() && job.present() > 0
            ? GangStatus.State.RUNNING
            : job.wait != null ? GangStatus.State.RESERVING : GangStatus.State.WAITING;
    return describe(job, state, why);
  }

  private GangStatus describe(Job job, GangStatus.State state, Why why) {
    return new Status(
        job.name(),
        state,
        job.guaranteed(),
        List.copyOf(job.allocations(ledger, any -> true)),
        job.pending(ledger).stream().map(Seat::name).toList(),
        job.minimum(),
        job.present() + why.fitted() + ledger.reservationsOf(job).size(),
        why.reasons(),
        why.stopped().stream().findFirst().map(Seat::name),
        why.domain(),
        admission.expectedStart(job),
        why.stopped().stream().map(Seat::name).collect(Collectors.toUnmodifiableSet()),
        Stream.concat(
                job.pending(ledger).stream().map(Seat::name),
                ledger.reservationsOf(job).stream().map(Allocation::name))
            .collect(Collectors.toUnmodifiableSet()));
  }

  public DryRun dryRun(Gang gang) {
    return new Rehearsal(office, gang).dryRun(this::describeImagined);
  }

  private GangStatus describeImagined(Job job) {
    Reason rejection = admission.rejection(job);
    return rejection == null
        ? status(job)
        : describe(job, GangStatus.State.REJECTED, Why.of(rejection));
  }

  /** Returns each node's verdict for a gang's first member, under the gang's terms. */
  public List<NodeVerdict> verdicts(Gang gang) {
    return new Rehearsal(office, gang).verdicts();
  }

  /**
   * Returns the domains that the gang's minimum fits now, in the order that they would be tried.
   */
  public List<Domain> domains(Gang gang) {
    return new Rehearsal(office, gang).domains();
  }
}
