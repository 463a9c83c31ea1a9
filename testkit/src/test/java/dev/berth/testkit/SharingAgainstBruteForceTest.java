package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.GangStatus;
import dev.berth.testkit.SharingBruteForce.Resident;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.statistics.Statistics;

/** Queues and tenants against a search that tries every set of victims, on small clusters. */
@PropertyDefaults(tries = 1000, edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
class SharingAgainstBruteForceTest {
  @Property(seed = "1")
  void queues_evictExactlyWhenTheRulesAllow_andTakeTheCheapest(@ForAll long seed) {
    SmallSharedCluster cluster = new SmallSharedCluster(seed, false);
    List<List<Resident>> plans = cluster.oracle.plans();

    List<Resident> evicted =
        submitAndCheck(cluster, plans, EvictionReason.PRIORITY, EvictionReason.RECLAIM);

    assertThat(plans)
        .as("cheaper than %s in %s", evicted, cluster.oracle)
        .noneMatch(plan -> byCost(cluster.oracle).compare(plan, evicted) < 0);
  }

  @Property(seed = "2")
  void tenants_evictExactlyWhenTheRulesAllow_andGuaranteedWorkLast(@ForAll long seed) {
    SmallSharedCluster cluster = new SmallSharedCluster(seed, true);
    List<List<Resident>> plans = cluster.oracle.plans();

    List<Resident> evicted =
        submitAndCheck(
            cluster,
            plans,
            EvictionReason.CELL_OWNER,
            EvictionReason.TENANT_PRIORITY,
            EvictionReason.RECLAIM);

    assertThat(takesGuaranteedWork(evicted))
        .as("%s takes guaranteed work in %s", evicted, cluster.oracle)
        .isEqualTo(!plans.isEmpty() && plans.stream().allMatch(plan -> takesGuaranteedWork(plan)));
  }

  /** Checks that the asker starts if any plan exists, by one that has no victim to spare. */
  private static List<Resident> submitAndCheck(
      SmallSharedCluster cluster, List<List<Resident>> plans, EvictionReason... expected) {
    Host host = cluster.host;
    String asker = host.submit(SmallSharedCluster.gangOf(cluster.oracle.asker()).build());
    Turn turn = host.dispatch();
    List<Resident> evicted =
        cluster.oracle.residents().stream()
            .filter(r -> host.pods.get(r.pod()).isLeaving())
            .toList();
    evicted.forEach(victim -> host.end(host.pods.get(victim.pod()), false));

    assertThat(host.dispatch().actions(Action.Evict.class)).isEmpty();
    assertThat(host.dispatcher().status(asker).orElseThrow().state())
        .as("with the plans %s in %s", plans, cluster.oracle)
        .isEqualTo(plans.isEmpty() ? GangStatus.State.WAITING : GangStatus.State.RUNNING);
    assertThat(plans.stream().filter(evicted::containsAll))
        .as("the plans within %s in %s", evicted, cluster.oracle)
        .containsExactlyElementsOf(
            plans.isEmpty() && evicted.isEmpty() ? List.of() : List.of(evicted));
    turn.actions(Action.Evict.class).forEach(evict -> Statistics.collect(evict.reason()));
    Statistics.coverage(
        seen -> Stream.of(expected).forEach(reason -> seen.check(reason).count(n -> n > 10)));
    return evicted;
  }

  private static boolean takesGuaranteedWork(List<Resident> victims) {
    return victims.stream().anyMatch(victim -> victim.job().guaranteed());
  }

  /** Extras first, then the lowest priority, then the fewest gangs, then the fewest cards. */
  private static Comparator<List<Resident>> byCost(SharingBruteForce oracle) {
    return Comparator.<List<Resident>, Boolean>comparing(plan -> !broken(oracle, plan).isEmpty())
        .thenComparingInt(
            plan -> topPriority(broken(oracle, plan).isEmpty() ? plan : broken(oracle, plan)))
        .thenComparingLong(
            plan -> broken(oracle, plan).stream().map(Resident::job).distinct().count())
        .thenComparingInt(plan -> plan.stream().mapToInt(r -> r.job().each().get(0)).sum());
  }

  private static List<Resident> broken(SharingBruteForce oracle, List<Resident> plan) {
    return plan.stream().filter(victim -> oracle.breaksItsGang(victim, plan)).toList();
  }

  private static int topPriority(List<Resident> victims) {
    return victims.stream().mapToInt(r -> r.job().priority()).max().orElse(Integer.MIN_VALUE);
  }
}
