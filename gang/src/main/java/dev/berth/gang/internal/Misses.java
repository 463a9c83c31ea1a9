package dev.berth.gang.internal;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.internal.ledger.NodeState;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a search for victims that failed would fail again, from the few nodes that have
 * gained room since. Most events free a pod that is of no use to most of those who wait.
 */
final class Misses {
  /** A failed search: how many nodes had gained room by then, and the version of its rights. */
  record Miss(long freed, long rights) {}

  private static final int REMEMBERED = 32;

  private final Office office;
  private final String[] nodes = new String[REMEMBERED];
  private long freed;
  private long validFrom;

  Misses(Office office) {
    this.office = office;
  }

  void forgetAll() {
    validFrom = ++freed;
  }

  void freed(Allocation allocation) {
    nodes[(int) (freed++ % REMEMBERED)] = allocation.node();
    // A protected member has shielded its gang's pods on other nodes too.
    if (allocation.owner() instanceof Job job
        && job.seats.size() > 1
        && (allocation.pod().kind().permanent()
            || !job.seat(allocation.name()).member().evictable())) {
      forgetAll();
    }
  }

  /**
   * Notes that an ask has no plan now. Returns null if more than room on its nodes could help it.
   */
  @Nullable Miss of(GangSearch search) {
    Ask ask = search.ask;
    boolean onlyRoomHelps =
        !ask.job.guaranteed()
            && ask.groups.size() == 1
            && ask.groups.get(0).pod().gpuClaims().stream().allMatch(claim -> claim.memory() == 0)
            && office.budgets.isEmpty()
            && Victims.mayExist(office, ask)
            && office.rules.overLimit(ask.job, ask.least()) == null
            && search.isLocal();
    return onlyRoomHelps ? new Miss(freed, rightsOf(ask.job)) : null;
  }

  boolean stands(@Nullable Miss miss, Ask ask) {
    if (miss == null
        || miss.freed() < Math.max(validFrom, freed - REMEMBERED)
        || miss.rights() != rightsOf(ask.job)) {
      return false;
    }
    Victims victims = new Victims(office, ask, false);
    for (long i = miss.freed(); i < freed; i++) {
      NodeState node = office.ledger().node(nodes[(int) (i % REMEMBERED)]);
      if (node != null && ask.groups.get(0).needs().fits(victims.atBest(node))) {
        return false;
      }
    }
    return true;
  }

  private long rightsOf(Job job) {
    return office.rules.rightsVersion(office.rules.lane(job.terms), job.priority());
  }
}
