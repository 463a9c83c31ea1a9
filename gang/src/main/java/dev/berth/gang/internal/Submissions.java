package dev.berth.gang.internal;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.LongMath;
import dev.berth.core.decision.Reason;
import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes new gangs, new members, and changes to the terms of known ones. */
final class Submissions {
  private final Office office;
  private final Ledger ledger;
  private long nextSequence;

  Submissions(Office office) {
    this.office = office;
    this.ledger = office.ledger();
  }

  /** Gives a job the place in the order of submission that it had before a restart. */
  void restoreSequence(Job job, long sequence) {
    job.sequence = sequence;
    nextSequence = Math.max(nextSequence, LongMath.saturatedAdd(sequence, 1));
  }

  void submit(Gang gang) {
    checkNames(gang);
    checkOrder(gang);
    Job job = office.jobs.get(gang.name());
    if (job == null) {
      job = new Job(gang, nextSequence++, office.now);
      office.jobs.put(gang.name(), job);
    } else {
      long added =
          gang.members().stream()
              .filter(member -> !office.seats.containsKey(member.pod().name()))
              .count();
      checkArgument(
          job.seats.size() + added <= Gang.MAX_MEMBERS,
          "gang \"%s\" would have over %s members; split it",
          gang.name(),
          Gang.MAX_MEMBERS);
      checkNewTerms(job, gang);
      office.touch(job);
      changeTerms(job, gang);
    }
    office.touch(job);
    for (Member member : gang.members()) {
      Seat seat = job.seats.get(member.pod().name());
      if (seat == null) {
        seat = new Seat(job, member);
        job.seats.put(seat.name(), seat);
        office.seats.put(seat.name(), seat);
        job.reported = false;
      } else if (!seat.member().equals(member)) {
        changeMember(seat, member);
      }
    }
    job.countMembers();
  }

  /** An order that threw in a dispatch would leave the waiting rooms half sorted. */
  private void checkOrder(Gang gang) {
    try {
      var unused = office.settings.order().compare(gang, gang);
    } catch (Exception | LinkageError e) {
      throw new IllegalArgumentException(
          "gang \"%s\": the dispatcher's order failed on it with %s; give the gang what the order reads"
              .formatted(gang.name(), e),
          e);
    }
  }

  private void checkNames(Gang gang) {
    for (Member member : gang.members()) {
      String pod = member.pod().name();
      Seat seat = office.seats.get(pod);
      String owner = seat == null ? gang.name() : seat.job().name();
      checkArgument(
          owner.equals(gang.name()),
          "gang \"%s\": pod \"%s\" belongs to gang \"%s\"; %s",
          gang.name(),
          pod,
          owner,
          owner.equals(pod)
              ? "submit a gang before binding its pods, or use another name"
              : "report it gone or use another name");
    }
  }

  /** Only waiting pods can be rejected. Placed ones would slip out of their queue or quota. */
  private void checkNewTerms(Job job, Gang terms) {
    Reason fault = job.live == 0 || hasTerms(job, terms) ? null : faultOf(terms);
    if (fault != null && faultOf(job.terms) == null) {
      throw new IllegalArgumentException(
          "gang \"%s\" has placed pods, and keeps its terms: %s".formatted(job, fault.message()));
    }
  }

  private @Nullable Reason faultOf(Gang terms) {
    Reason fault = new Admission(office).rejection(new Job(terms, -1, office.now));
    return fault == null ? office.rules.rejection(terms) : fault;
  }

  private static boolean hasTerms(Job job, Gang terms) {
    return terms.priority() == job.priority()
        && terms.withMembers(List.of()).equals(job.terms.withMembers(List.of()));
  }

  private void changeTerms(Job job, Gang terms) {
    if (hasTerms(job, terms)) {
      return;
    }
    job.reported = false;
    terms.submittedAt().ifPresent(time -> job.submittedAt = time);
    office.cancelReservation(job);
    boolean otherQuota =
        !terms.tenant().equals(job.terms.tenant())
            || !terms.pinnedCell().equals(job.terms.pinnedCell())
            || (terms.priority() < 0) != (job.priority() < 0);
    if (otherQuota) {
      new Recovery(office).uncharge(job);
      job.demoted = false;
      job.seats.values().forEach(seat -> seat.onlyBorrows = false);
    }
    // Listeners book an allocation under its job's queue and priority.
    List<Allocation> held = job.allocations(ledger, state -> true);
    rebooking(held, () -> job.terms = terms);
    if (!held.isEmpty()) {
      office.mustRecharge |= otherQuota && job.guaranteed();
      office.restated.add(job);
      office.everythingChanged();
    }
  }

  private void changeMember(Seat seat, Member member) {
    Allocation held = ledger.allocation(seat.name());
    if (held == null || held.state() == Placement.State.RESERVED) {
      if (held != null) {
        office.cancelReservation(seat.job());
      }
      seat.setMember(member);
    } else {
      // What a placed pod asks for changes only by a fact.
      rebooking(List.of(held), () -> seat.setMember(member.withPod(held.pod())));
      office.everythingChanged();
    }
  }

  private void rebooking(List<Allocation> allocations, Runnable change) {
    allocations.forEach(allocation -> ledger.remove(allocation.name()));
    change.run();
    allocations.forEach(ledger::add);
  }
}
