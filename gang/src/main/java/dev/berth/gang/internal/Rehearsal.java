package dev.berth.gang.internal;

import static com.google.common.base.Preconditions.checkArgument;

import dev.berth.core.decision.NodeVerdict;
import dev.berth.core.internal.ledger.Holding;
import dev.berth.core.internal.ledger.Ledger;
import dev.berth.core.internal.ledger.Transaction;
import dev.berth.core.internal.search.Scope;
import dev.berth.core.model.Placement;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DryRun;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.Member;
import dev.berth.topology.Domain;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Tries out a gang that has not been submitted, and leaves no trace. */
final class Rehearsal {
  private final Workspace space;
  private final Ledger ledger;
  private final Admission admission;
  private final Gang gang;
  private final Job job;

  Rehearsal(Office office, Gang gang) {
    this.space = office.space;
    this.ledger = office.ledger();
    this.admission = new Admission(office);
    this.gang = gang;
    for (Member member : gang.members()) {
      checkArgument(
          !office.seats.containsKey(member.pod().name()),
          "gang \"%s\": pod \"%s\" has been submitted; ask for its status, or use another name",
          gang.name(),
          member.pod().name());
    }
    job = new Job(gang, Long.MAX_VALUE, office.now);
    gang.members().forEach(member -> job.seats.put(member.pod().name(), new Seat(job, member)));
    job.countMembers();
  }

  /** {@code status} is asked while the plan, if there is one, is on the ledger. */
  DryRun dryRun(Function<Job, GangStatus> status) {
    Ask ask = Ask.of(job, ledger);
    Plan plan =
        admission.rejection(job) == null && ask.members > 0 && ask.complete()
            ? admission.anyPlan(ask)
            : null;
    if (plan == null) {
      return new DryRun(status.apply(job), List.of(), List.of());
    }
    List<Action.Evict> evictions = new ArrayList<>();
    List<String> demoted = new ArrayList<>();
    try (Transaction trial = ledger.begin()) {
      for (Trial.Taken taken : plan.taken()) {
        List<Holding> live =
            taken.holdings().stream().filter(holding -> Job.isLive(holding.state())).toList();
        taken.holdings().forEach(holding -> ledger.remove(holding.name()));
        live.forEach(holding -> ledger.add(holding.chargedTo(null)));
        String victim = taken.victim().job().name();
        if (taken.stopsPods()) {
          evictions.add(
              new Action.Evict(
                  victim,
                  List.copyOf(live),
                  taken.victim().kind() == Victim.Kind.GANG,
                  gang.name()));
        } else if (taken.victim().kind() == Victim.Kind.DEMOTION) {
          demoted.add(victim);
        }
      }
      boolean waits = !plan.awaited().isEmpty();
      plan.placed()
          .forEach(holding -> ledger.add(waits ? holding.in(Placement.State.RESERVED) : holding));
      if (waits) {
        job.wait = new Job.Wait(false, plan.awaited(), List.of());
      } else {
        grow();
      }
      DryRun result = new DryRun(status.apply(job), evictions, demoted);
      trial.rollback();
      return result;
    }
  }

  /** Extras that start can settle the place of further ones. */
  private void grow() {
    Ask extras = Ask.of(job, ledger);
    while (extras.members > 0 && !admission.search(extras).grow(extras.members).isEmpty()) {
      extras = Ask.of(job, ledger);
    }
  }

  List<NodeVerdict> verdicts() {
    checkArgument(!job.seats.isEmpty(), "gang \"%s\" has no members; add one", gang.name());
    Ask ask = Ask.of(job, ledger);
    Ask.Group first = ask.groups.get(0);
    List<Confinement> steerings = space.steerings(first, space.claimant(job), ask.allowedNodes);
    return space.engine.verdicts(
        first.pod(), Scope.all(), steerings.get(steerings.size() - 1).orNull());
  }

  List<Domain> domains() {
    Ask ask = Ask.of(job, ledger);
    if (ask.members == 0) {
      return List.of();
    }
    Locality locality = new Locality(space, ask);
    Set<Domain> domains = new LinkedHashSet<>();
    for (Where where : locality.ranked(locality.censuses(null))) {
      try (Transaction trial = ledger.begin()) {
        if (new GangSearch(space, ask, GangSearch.Limit.NONE).place(where) != null) {
          domains.add(where.area().domain());
        }
        trial.rollback();
      }
    }
    return List.copyOf(domains);
  }
}
