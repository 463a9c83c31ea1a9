package dev.berth.testkit;

import dev.berth.testkit.SharingBruteForce.Job;
import dev.berth.testkit.SharingBruteForce.Resident;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The documented order of plans among queues, the cheapest first. */
record VictimOrder(SharingBruteForce oracle) implements Comparator<List<Resident>> {
  private static final int BORROWED = 0;
  private static final int STRADDLING = 2;
  private static final int OWN_QUEUE = 4;
  private static final int TIERS = 6;
  private static final int PRIORITIES = 10;

  @Override
  public int compare(List<Resident> one, List<Resident> other) {
    return Arrays.compare(cost(one), cost(other));
  }

  /** Whether it is a last resort; the work lost at each rank from the top; gangs; cards; pods. */
  private long[] cost(List<Resident> plan) {
    int ranks = TIERS * PRIORITIES;
    long[] cost = new long[ranks + 4];
    for (Job job : plan.stream().map(Resident::job).distinct().toList()) {
      List<Resident> pods = SharingBruteForce.podsOf(job, plan);
      boolean whole = oracle.breaksItsGang(pods.get(0), plan);
      boolean own = job.queue().equals(oracle.asker().queue());
      cost[0] |= own || !oracle.keepsGuarantees(job, 0, oracle.without(plan)) ? 1 : 0;
      for (List<Resident> victim : whole ? List.of(pods) : pods.stream().map(List::of).toList()) {
        int tier =
            own
                ? OWN_QUEUE
                : oracle.keepsGuarantees(job, 0, oracle.without(victim)) ? BORROWED : STRADDLING;
        cost[ranks - ((tier + (whole ? 1 : 0)) * PRIORITIES + job.priority() + 1)] +=
            workLost(victim) + (whole ? 14_400 : 0);
      }
      cost[ranks + 1] += whole ? 1 : 0;
      cost[ranks + 2] += (long) pods.size() * job.each().get(0);
      cost[ranks + 3] += pods.size();
    }
    return cost;
  }

  private static long workLost(List<Resident> victim) {
    List<Integer> each = victim.get(0).job().each();
    double cards = victim.size() * (each.get(0) > 0 ? each.get(0) : each.get(1) / 16.0);
    return Math.round(cards * ((double) victim.get(0).age() + 1800 * cards));
  }
}
