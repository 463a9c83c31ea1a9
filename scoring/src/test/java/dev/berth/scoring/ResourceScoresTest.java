package dev.berth.scoring;

import static dev.berth.scoring.Fixtures.cluster;
import static dev.berth.scoring.Fixtures.node;
import static dev.berth.scoring.Fixtures.pod;
import static dev.berth.scoring.Fixtures.rate;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.berth.core.Scheduler;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import dev.berth.core.plugin.Score;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class ResourceScoresTest {
  private final Pod probe = Pod.builder("p").cpu("1").memory("8Gi").build();
  private final Scheduler scheduler =
      cluster(node("a").cpu("8").memory("32Gi"), node("b").cpu("8").memory("32Gi"));

  ResourceScoresTest() {
    scheduler.bind(Pod.builder("load").cpu("4").memory("4Gi").build(), "a");
  }

  @Test
  void balanceAfterAndChange_chooseDifferently() {
    assertThat(rate(Scores.balancedAllocation(), scheduler, probe, "a")).isEqualTo(87);
    assertThat(rate(Scores.balancedAllocation(), scheduler, probe, "b")).isEqualTo(93);
    assertThat(rate(Scores.balanceChange(), scheduler, probe, "a")).isEqualTo(78);
    assertThat(rate(Scores.balanceChange(), scheduler, probe, "b")).isEqualTo(71);
  }

  @Test
  void unrounded_keepsFractions() {
    assertThat(rate(Scores.balancedAllocation().unrounded(), scheduler, probe, "a"))
        .isEqualTo(87.5);
    assertThat(rate(Scores.balanceChange().unrounded(), scheduler, probe, "a")).isEqualTo(78.125);
    assertThat(rate(Scores.leastAllocated().unrounded(), scheduler, probe, "b")).isEqualTo(81.25);
    assertThat(rate(Scores.mostAllocated().unrounded(), scheduler, probe, "b")).isEqualTo(18.75);
    assertThat(rate(Scores.requestedToCapacityRatio().unrounded(), scheduler, probe, "b"))
        .isEqualTo(18.75);
  }

  @Test
  void balancedAllocation_weighsTheDeviation() {
    scheduler.putNode(node("g").cpu("8").memory("32Gi").gpus(4, "A100").build());
    Pod pod = probe.toBuilder().cpu("2").gpus(3).build();
    Score three = Scores.balancedAllocation(Map.of("cpu", 1, "memory", 1, "gpu", 3)).unrounded();
    Score two = Scores.balancedAllocation(Map.of("cpu", 1, "gpu", 4)).unrounded();

    // Fractions of 0.25, 0.25 and 0.75 have the mean 0.55 and the variance 0.06.
    assertThat(rate(three, scheduler, pod, "g"))
        .isCloseTo(100 * (1 - Math.sqrt(0.06)), within(1e-9));
    assertThat(rate(two, scheduler, pod, "g")).isCloseTo(80, within(1e-9));
  }

  @Test
  void bestFit_ratesWhatIsLeft() {
    scheduler.putNode(node("g").gpus(8, "A100").build());
    Pod pod = pod("p").cpu("32").gpus(2).build();

    assertThat(rate(Scores.bestFit(), scheduler, pod, "g")).isEqualTo(50);
    assertThat(
            rate(
                Scores.bestFit(Resources.parse(Map.of("cpu", "64", "gpu", "16"))),
                scheduler,
                pod,
                "g"))
        .isEqualTo(56);
  }

  @Test
  void assumedRequests_doNotShareAnIndex() {
    Pod other = probe.toBuilder().assumedRequest(Resource.CPU, 5000).build();

    for (Score score : List.of(Scores.leastAllocated(), Scores.packing())) {
      assertThat(score.prepare(probe, scheduler.snapshot()).key())
          .isEqualTo(score.prepare(probe.withName("q"), scheduler.snapshot()).key())
          .isNotEqualTo(score.prepare(other, scheduler.snapshot()).key());
    }
  }

  @Test
  void factories_refuseBadSettings() {
    assertThatThrownBy(() -> Scores.leastAllocated(Map.of("cpu", -1)))
        .hasMessage("leastAllocated: the weight of cpu is -1; use zero or more");
    assertThatThrownBy(() -> Scores.balanceChange(Map.of())).hasMessageContaining("no resource");
    assertThatThrownBy(() -> Scores.requestedToCapacityRatio(Map.of("cpu", 1), Map.of(0, 11)))
        .hasMessageContaining("is 11; use 0 to 10");
    assertThatThrownBy(() -> Scores.requestedToCapacityRatio(Map.of("cpu", 1), Map.of()))
        .hasMessageContaining("shape is empty");
    assertThatThrownBy(() -> Scores.bestFit(Resources.parse(Map.of("cpu", "64"))))
        .hasMessageContaining("cpu 64 and gpu 0; use more than zero");
  }

  @Property(seed = "1", tries = 500)
  void mostAllocated_isExactAroundEveryPercent(
      @ForAll @LongRange(min = 1, max = Resources.MAX) long capacity, @ForAll long seed) {
    Random random = new Random(seed);
    BigInteger all = BigInteger.valueOf(capacity);
    BigInteger hundred = BigInteger.valueOf(100);
    long edge = all.multiply(BigInteger.valueOf(random.nextInt(101))).divide(hundred).longValue();
    long asked = Math.max(0, Math.min(capacity, edge + random.nextInt(3) - 1));
    Scheduler one = cluster(Node.builder("n").allocatable(Resource.CPU, capacity));
    Pod pod = Pod.builder("p").request(Resource.CPU, asked).build();

    assertThat(rate(Scores.mostAllocated(), one, pod, "n"))
        .isEqualTo(BigInteger.valueOf(asked).multiply(hundred).divide(all).doubleValue());
  }

  @Property(seed = "2", tries = 500)
  void everyScore_staysInRangeAtExtremes(@ForAll long seed) {
    Random random = new Random(seed);
    Scheduler one =
        cluster(
            Node.builder("n")
                .allocatable(extremes(random))
                .gpus(random.nextInt(9), "A100", "16Gi")
                .unlimited(random.nextBoolean()));
    for (int i = random.nextInt(4); i > 0; i--) {
      one.bind(extremePod("load-" + i, random), "n");
    }
    Pod pod = extremePod("p", random);
    Map<String, Integer> weights =
        Map.of("cpu", Integer.MAX_VALUE, "memory", 1, "gpu", 3, "rdma/hca", 7);

    Stream<Score> rounded =
        Stream.of(
                Scores.balancedAllocation(weights),
                Scores.balanceChange(weights),
                Scores.leastAllocated(weights),
                Scores.mostAllocated(weights),
                Scores.requestedToCapacityRatio(weights, Map.of(10, 10, 33, 0, 90, 10)),
                Scores.bestFit())
            .flatMap(score -> Stream.of(score, score.unrounded()));
    assertThat(Stream.concat(rounded, Stream.of(Scores.packing(), Scores.idleGpuAvoidance())))
        .allSatisfy(score -> assertThat(rate(score, one, pod, "n")).isBetween(0.0, 100.0));
  }

  private static Pod extremePod(String name, Random random) {
    Pod.Builder pod = Pod.builder(name).requests(extremes(random));
    List<GpuClaim> claims =
        List.of(GpuClaim.whole(4), GpuClaim.share(300), GpuClaim.memory(Resources.MAX));
    claims.stream().filter(claim -> random.nextInt(3) == 0).forEach(pod::gpuClaim);
    return pod.build();
  }

  private static Resources extremes(Random random) {
    long[] amounts = {0, 1, 1000, Resources.MAX / 3, Resources.MAX - 1, Resources.MAX};
    Resources resources = Resources.none();
    for (Resource resource : List.of(Resource.CPU, Resource.MEMORY, Resource.of("rdma/hca"))) {
      if (random.nextInt(4) > 0) {
        resources = resources.with(resource, amounts[random.nextInt(amounts.length)]);
      }
    }
    return resources;
  }
}
