package dev.berth.queue;

import static dev.berth.queue.Cluster.queue;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Pod;
import dev.berth.core.plugin.Profile;
import dev.berth.core.plugin.SearchMode;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Attempt;
import dev.berth.gang.model.Estimate;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.GangQuery;
import dev.berth.gang.model.GangStatus;
import dev.berth.gang.model.JobOrder;
import dev.berth.gang.model.Maintenance;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.statistics.Statistics;

/** Backlogs with true run times, under every order and with models, users, history and windows. */
@PropertyDefaults(tries = 30, edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
class BusyRunPropertiesTest {
  private static final List<String> QUEUES = List.of("a", "p.x", "p.y");
  private static final List<String> USERS = List.of("ana", "bo", "cy");
  private static final Duration LONG_ENOUGH = Duration.ofDays(30);

  private final List<Maintenance> windows = new ArrayList<>();
  private int gangs;

  @Property(seed = "1")
  void everyEstimatedStart_isTheRealOne(@ForAll long seed) {
    assertThat(wrongEstimates(seed, Duration.ZERO)).isEmpty();
  }

  @Example
  void withFalseRunTimes_someEstimateIsWrong() {
    assertThat(wrongEstimates(1, Duration.ofMinutes(1))).isNotEmpty();
  }

  private List<String> wrongEstimates(long seed, Duration overrun) {
    Random random = new Random(seed);
    TimedCluster cluster = cluster(random);
    cluster.overrun = overrun;
    addGangs(cluster, random);
    cluster.advance(Duration.ofMinutes(random.nextInt(90)));
    addGangs(cluster, random);

    Map<String, Estimate> estimates = cluster.dispatcher.estimates();
    cluster.firstStarts.clear();
    cluster.advance(LONG_ENOUGH);

    assertThat(estimates).isNotEmpty();
    return estimates.keySet().stream()
        .filter(
            gang ->
                !requireNonNull(estimates.get(gang))
                    .start()
                    .equals(Optional.ofNullable(cluster.firstStarts.get(gang))))
        .map(gang -> gang + ": " + estimates.get(gang) + ", but " + cluster.firstStarts.get(gang))
        .toList();
  }

  @Property(seed = "2")
  void limitsAndClosedNodesHold_andEveryGangEnds(@ForAll long seed) {
    Random random = new Random(seed);
    TimedCluster cluster = cluster(random);
    for (int round = 0; round < 3; round++) {
      addGangs(cluster, random);
      cluster.advance(
          Duration.ofMinutes(1 + random.nextInt(200)), () -> assertThat(faults(cluster)).isEmpty());
      if (random.nextBoolean()) {
        cluster.restart();
      }
    }
    cluster.advance(LONG_ENOUGH, () -> assertThat(faults(cluster)).isEmpty());

    assertThat(cluster.evictions)
        .map(Action.Evict::reason)
        .doesNotContain(EvictionReason.MAINTENANCE);
    assertThat(cluster.dispatcher.gangs(GangQuery.all()))
        .map(GangStatus::state)
        .containsOnly(GangStatus.State.SUCCEEDED);
    cluster.evictions.stream().map(Action.Evict::reason).distinct().forEach(Statistics::collect);
    Statistics.coverage(
        seen ->
            Stream.of(EvictionReason.ORDER, EvictionReason.RECLAIM, EvictionReason.PRIORITY)
                .forEach(reason -> seen.check(reason).count(count -> count > 2)));
  }

  @Example
  void withoutItsLimitsAndWindows_theChecksFail() {
    Random random = new Random(3);
    TimedCluster cluster = cluster(random);
    cluster.queues.update(
        List.of(
            queue("a").build(),
            queue("p").child(queue("x").build()).child(queue("y").build()).build()));
    windows.forEach(window -> cluster.dispatcher.removeMaintenance(window.name()));
    cluster.dispatcher.setProfile(Profile.standard());
    cluster.dispatcher.setJobOrder(JobOrder.age());
    Set<String> seen = new HashSet<>();
    for (int round = 0; round < 6; round++) {
      addGangs(cluster, random);
    }
    cluster.advance(LONG_ENOUGH, () -> seen.addAll(faults(cluster)));

    assertThat(seen).contains("window", "model", "user");
  }

  private Set<String> faults(TimedCluster cluster) {
    Set<String> faults = new TreeSet<>();
    for (Attempt pod : cluster.running.values()) {
      Gang gang = cluster.gang(pod.gang());
      if (Iterables.any(
          windows,
          window ->
              window.nodes().contains(pod.node())
                  && !cluster.now.isBefore(window.start())
                  && cluster.now.isBefore(window.end()))) {
        faults.add("window");
      }
      if (gang.exclusive().isPresent()
          && cluster.cards(
                  other ->
                      !other.gang().equals(pod.gang())
                          && other.node().charAt(1) == pod.node().charAt(1))
              > 0) {
        faults.add("exclusive");
      }
      if (cluster.cards(
              other ->
                  cluster.gang(other.gang()).user().equals(gang.user())
                      && cluster.gang(other.gang()).queue().startsWith("p"))
          > 12) {
        faults.add("user");
      }
    }
    if (cluster.cards(
            pod -> pod.node().startsWith("h") && cluster.gang(pod.gang()).queue().equals("a"))
        > 12) {
      faults.add("model");
    }
    return faults;
  }

  /** A node's name is its model, its rack and a number. */
  private TimedCluster cluster(Random random) {
    JobOrder order = List.copyOf(JobOrder.stock().values()).get(random.nextInt(5));
    boolean history = random.nextBoolean();
    boolean checksShortcuts = random.nextInt(8) == 0;
    boolean fairShare = random.nextInt(3) == 0;
    Duration holdsAfter = Duration.ofHours(1 + random.nextInt(12));
    List<String> nodes = List.of("h0a", "h0b", "h1a", "t1b", "t2a", "t2b");
    windows.clear();
    for (int i = 0; i < 2; i++) {
      windows.add(
          Maintenance.of(
              "w" + i,
              nodes.subList(random.nextInt(3), 3 + random.nextInt(3)),
              Instant.ofEpochSecond(60L * random.nextInt(600)),
              Duration.ofMinutes(30 + random.nextInt(200))));
    }
    return new TimedCluster(
        (dispatcher, queues) -> {
          nodes.forEach(
              name ->
                  dispatcher.putNode(
                      CardModelsTest.node(name, 8, name.startsWith("h") ? "H100" : "T4").toBuilder()
                          .label("rack", name.substring(1, 2))
                          .build()));
          if (checksShortcuts) {
            dispatcher.setProfile(Profile.standard().withSearchMode(SearchMode.SELF_CHECK));
          }
          dispatcher.setLevels(List.of("rack"));
          dispatcher.setJobOrder(order);
          dispatcher.setReserveAfter(holdsAfter);
          windows.forEach(dispatcher::putMaintenance);
          queues.update(
              List.of(
                  queue("a")
                      .guaranteed("gpu/H100", "8")
                      .guaranteed("gpu/T4", "4")
                      .max("gpu/H100", "12")
                      .maxGangsPerUser(3)
                      .build(),
                  queue("p")
                      .maxPerUser("gpu", "12")
                      .child(queue("x").guaranteed("gpu", "12").guaranteed("gpu/H100", "8").build())
                      .child(queue("y").guaranteed("gpu", "8").build())
                      .build()));
          queues.setReclaimFairShare(fairShare);
          if (history) {
            queues.setUsageHalfLife(Duration.ofHours(2));
          }
        });
  }

  private void addGangs(TimedCluster cluster, Random random) {
    for (int i = 0; i < 12; i++) {
      String name = "g" + gangs++;
      GpuClaim claim = GpuClaim.whole(1 << random.nextInt(3));
      Pod pod =
          Pod.builder(name)
              .gpuClaim(random.nextInt(4) == 0 ? claim.withModels("H100") : claim)
              .build();
      Gang.Builder gang =
          Gang.builder(name)
              .members(1 + random.nextInt(3), pod)
              .queue(QUEUES.get(random.nextInt(3)))
              .user(USERS.get(random.nextInt(3)))
              .priority(random.nextInt(5) / 4)
              .runtime(Duration.ofMinutes(5 + random.nextInt(240)));
      // A rack's 16 cards are more than the other queues' users, or the maximum of H100s, allow.
      boolean exclusive = pod.gpuClaims().get(0).models().isEmpty() && random.nextInt(8) == 0;
      cluster.create(exclusive ? gang.queue("a").exclusive("rack") : gang);
    }
    cluster.settle();
  }
}
