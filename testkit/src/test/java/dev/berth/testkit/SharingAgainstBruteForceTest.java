package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.GangStatus;
import dev.berth.testkit.SharedCluster.Size;
import dev.berth.testkit.SharingBruteForce.Resident;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.Assume;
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
  void queues_evictWheneverTheRulesAllow_andTakeTheCheapest(@ForAll long seed) {
    SharedCluster cluster = new SharedCluster(seed, Size.SMALL, false);
    // Limits that are drawn at random seldom leave a choice of victims.
    if (seed % 2 == 0) {
      new PlantedPlan(cluster.oracle, new Random(seed), 3).plant();
    }
    assertCheapest(cluster);
    expect(EvictionReason.PRIORITY, EvictionReason.RECLAIM, EvictionReason.ELASTIC_EXTRA);
  }

  @Property(seed = "3", tries = 300)
  void queues_takeTheCheapestOfNineToThirteenVictimsToo(@ForAll long seed) {
    SharedCluster cluster = new SharedCluster(seed, Size.MEDIUM, false);
    new PlantedPlan(cluster.oracle, new Random(seed), 3).plant();
    long victims = cluster.oracle.possibleVictims();
    Assume.that(victims >= 9 && victims <= 13);
    assertCheapest(cluster);
    expect(EvictionReason.RECLAIM);
  }

  @Property(seed = "4", tries = 150)
  void queues_findAPlantedPlanAmongUpToFortyVictims(@ForAll long seed) {
    SharedCluster cluster = new SharedCluster(seed, Size.LARGE, false);
    Optional<List<Resident>> planted = new PlantedPlan(cluster.oracle, new Random(seed), 0).plant();
    Assume.that(planted.isPresent());
    submitAndCheck(cluster, List.of(planted.orElseThrow()));
    expect(EvictionReason.RECLAIM, EvictionReason.PRIORITY);
  }

  @Property(seed = "2")
  void tenants_evictWheneverTheRulesAllow_andGuaranteedWorkLast(@ForAll long seed) {
    SharedCluster cluster = new SharedCluster(seed, Size.SMALL, true);
    List<List<Resident>> plans = cluster.oracle.plans();
    List<Resident> evicted = submitAndCheck(cluster, plans);
    assertThat(
            takesGuaranteedWork(evicted)
                && !plans.stream().allMatch(plan -> takesGuaranteedWork(plan)))
        .as("%s takes guaranteed work in %s", evicted, cluster.oracle)
        .isFalse();
    expect(EvictionReason.CELL_OWNER, EvictionReason.TENANT_PRIORITY, EvictionReason.RECLAIM);
  }

  private static void assertCheapest(SharedCluster cluster) {
    List<List<Resident>> plans = cluster.oracle.plans();
    List<Resident> evicted = submitAndCheck(cluster, plans);
    VictimOrder order = new VictimOrder(cluster.oracle);
    assertThat(plans.stream().filter(plan -> order.compare(plan, evicted) < 0).min(order))
        .as("cheaper than %s in %s", evicted, cluster.oracle)
        .isEmpty();
  }

  /** Checks that the asker starts if any plan exists, by a lawful one with no victim to spare. */
  private static List<Resident> submitAndCheck(SharedCluster cluster, List<List<Resident>> plans) {
    Host host = cluster.host;
    SharingBruteForce oracle = cluster.oracle;
    String asker = cluster.ask();
    Turn turn = host.dispatch();
    GangInvariants.assertAll(host, turn);
    QueueInvariants.assertAll(host, turn);
    List<Resident> evicted =
        oracle.residents().stream().filter(r -> host.pods.get(r.pod()).isLeaving()).toList();
    evicted.forEach(victim -> host.end(host.pods.get(victim.pod()), false));
    assertThat(host.dispatch().actions(Action.Evict.class)).isEmpty();
    GangStatus status = host.dispatcher().status(asker).orElseThrow();
    assertThat(status.state())
        .as("%s, with the plans %s in %s", status.reasons(), plans, oracle)
        .isEqualTo(
            plans.isEmpty() && evicted.isEmpty()
                ? GangStatus.State.WAITING
                : GangStatus.State.RUNNING);
    assertThat(evicted.isEmpty() || oracle.mayBePlan(evicted))
        .as("%s is lawful in %s", evicted, oracle)
        .isTrue();
    assertThat(plans)
        .as("the plans within %s in %s", evicted, oracle)
        .noneMatch(plan -> evicted.containsAll(plan) && plan.size() < evicted.size());
    turn.actions(Action.Evict.class).forEach(evict -> Statistics.collect(evict.reason()));
    return evicted;
  }

  private static void expect(EvictionReason... reasons) {
    Statistics.coverage(
        seen -> Stream.of(reasons).forEach(reason -> seen.check(reason).count(n -> n > 10)));
  }

  private static boolean takesGuaranteedWork(List<Resident> victims) {
    return victims.stream().anyMatch(victim -> victim.job().guaranteed());
  }
}
