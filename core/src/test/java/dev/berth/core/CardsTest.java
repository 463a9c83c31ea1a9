package dev.berth.core;

import static dev.berth.core.Fixtures.cluster;
import static dev.berth.core.Fixtures.codes;
import static dev.berth.core.Fixtures.node;
import static dev.berth.core.Fixtures.placed;
import static dev.berth.core.Fixtures.pod;
import static dev.berth.core.Fixtures.refused;
import static dev.berth.core.Fixtures.view;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.decision.Placed;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Gpu;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.GpuSet;
import dev.berth.core.model.Pod;
import dev.berth.core.model.Resource;
import dev.berth.core.plugin.GpuChooser;
import dev.berth.core.plugin.GpuScore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class CardsTest {
  private static final long GI = 1L << 30;

  private static void hold(Scheduler s, int card, GpuClaim claim) {
    s.bind(pod("on" + card).gpuClaim(claim).build(), "a", List.of(GpuSet.of(card)));
  }

  @Test
  void memoryFitsPerCard() {
    Scheduler s = cluster(node("a").gpus(2, "T4", "6Gi"));
    assertThat(refused(s, pod("p").gpuClaim(GpuClaim.memory(10 * GI))).explain())
        .isEqualTo("0/1 nodes fit: 1 short of gpu memory (needs 10Gi, has 6Gi free)");
    assertThat(placed(s, pod("p").gpuClaim(GpuClaim.of(2, 100, 3 * GI))).placement().gpuCost())
        .isEqualTo(1000);
  }

  @Test
  void usedFractionOfMemoryIsWhatTheClaimCosts() {
    Scheduler s = cluster(node("a").gpus(1, "T4", "1000Gi"));
    for (int gi = 1; gi <= 1000; gi++) {
      assertThat(placed(s, pod("p").gpuClaim(GpuClaim.memory(gi * GI))).placement().gpuCost())
          .isEqualTo(gi)
          .isEqualTo(view(s, "a").used(Resource.GPU));
      s.release("p");
    }
  }

  @Test
  void wholeCardsAreSharedWithNobody() {
    Scheduler s = cluster(node("a").gpus(2, "T4", "16Gi"));
    hold(s, 0, GpuClaim.memory(1));
    assertThat(placed(s, pod("whole").gpus(1)).gpus()).isEqualTo(GpuSet.of(1));
    refused(s, pod("p").gpuClaim(GpuClaim.of(2, 0, 1)));
  }

  @Test
  void modelsAndHealthAreRespected() {
    Scheduler s = cluster(node("a").gpus(3, "T4").gpu(Gpu.of(63, "A100")));
    GpuClaim a100 = GpuClaim.whole(1).withModels("A100", "H100");
    assertThat(placed(s, pod("p").gpuClaim(a100)).gpus()).isEqualTo(GpuSet.of(63));
    assertThat(codes(s, pod("q").gpuClaim(a100))).containsExactly(ReasonCode.INSUFFICIENT_RESOURCE);
    assertThat(codes(s, pod("q").gpuClaim(a100.withModels("V100"))))
        .containsExactly(ReasonCode.GPU_MODEL);
    s.setGpuHealthy("a", 0, false);
    assertThat(codes(s, pod("q").gpus(3))).containsExactly(ReasonCode.GPU_UNHEALTHY);
    assertThat(placed(s, pod("q").gpus(2)).gpus()).isEqualTo(GpuSet.of(1, 2));
  }

  @Test
  void containersFitWhereFirstFitWouldRefuse() {
    Scheduler s = cluster(node("a").gpus(2, "T4"));
    hold(s, 0, GpuClaim.share(400));
    hold(s, 1, GpuClaim.share(600));
    assertThat(
            placed(s, pod("p").gpuClaim(GpuClaim.share(400)).gpuClaim(GpuClaim.share(600)))
                .placement()
                .gpusByClaim())
        .containsExactly(GpuSet.of(1), GpuSet.of(0));
  }

  @Test
  void choosersTakeTheFullestOrTheEmptiestCard() {
    Map.of(GpuChooser.tightest(), 1, GpuChooser.emptiest(), 2)
        .forEach(
            (chooser, card) -> {
              Scheduler s =
                  cluster(Scheduler.builder().gpuChooser(chooser), node("a").gpus(3, "T4"));
              hold(s, 0, GpuClaim.share(100));
              hold(s, 1, GpuClaim.share(500));
              assertThat(placed(s, pod("p").request("gpu", "0.2")).gpus())
                  .isEqualTo(GpuSet.of(card));
            });
  }

  @Test
  void gpuScoreGetsTheCardsItRated() {
    GpuScore highest = (node, claim, gpus) -> gpus.first();
    Scheduler s =
        cluster(
            Scheduler.builder().score((pod, cluster) -> highest, 1),
            node("a").gpus(2, "T4"),
            node("b").gpus(4, "T4"));
    assertThat(placed(s, pod("p").gpus(2)).explain()).isEqualTo("p goes to b, gpus [2, 3]");
  }

  @Property(seed = "1", tries = 1500)
  void severalContainersFitExactlyWhenBruteForceSaysSo(
      @ForAll("claims") List<GpuClaim> held, @ForAll("claims") List<GpuClaim> asked) {
    Scheduler s = cluster(node("a").gpus(3, "T4", "8").gpu(Gpu.of(3, "A100").withMemory(12)));
    List<GpuClaim> claims = new ArrayList<>();
    List<GpuSet> seats = new ArrayList<>();
    for (GpuClaim claim : held.subList(0, 2)) {
      if (s.schedule(pod("held" + claims.size()).gpuClaim(claim).build())
          instanceof Placed placed) {
        claims.add(claim);
        seats.add(placed.gpus());
      }
    }
    claims.addAll(asked);
    Pod.Builder p = pod("p");
    asked.forEach(p::gpuClaim);
    List<Gpu> cards = view(s, "a").node().gpus();
    if (canSeat(cards, claims, seats)) {
      seats.addAll(placed(s, p).placement().gpusByClaim());
      assertThat(isValid(cards, claims, seats)).isTrue();
    } else {
      assertThat(refused(s, p).reasons())
          .isNotEmpty()
          .allSatisfy(r -> r.shortage().ifPresent(x -> assertThat(x.free()).isLessThan(x.asked())));
    }
  }

  @Provide
  Arbitrary<List<GpuClaim>> claims() {
    return Combinators.combine(
            Arbitraries.of(1, 1, 2),
            Arbitraries.of(0, 200, 300, 400, 600, 1000),
            Arbitraries.of(0, 2, 3, 5),
            Arbitraries.of(List.<String>of(), List.of("T4"), List.of("T4", "A100")))
        .filter((count, share, memory, models) -> share + memory > 0)
        .as((count, share, memory, models) -> GpuClaim.of(count, share, memory).withModels(models))
        .list()
        .ofMinSize(2)
        .ofMaxSize(4);
  }

  private static boolean canSeat(List<Gpu> cards, List<GpuClaim> claims, List<GpuSet> seats) {
    if (!isValid(cards, claims, seats)) {
      return false;
    }
    return seats.size() == claims.size()
        || IntStream.range(1, 1 << cards.size())
            .anyMatch(
                bits ->
                    canSeat(
                        cards,
                        claims,
                        Stream.concat(seats.stream(), Stream.of(GpuSet.ofBits(bits))).toList()));
  }

  private static boolean isValid(List<Gpu> cards, List<GpuClaim> claims, List<GpuSet> seats) {
    for (Gpu card : cards) {
      long share = 0;
      long memory = 0;
      for (int i = 0; i < seats.size(); i++) {
        GpuClaim claim = claims.get(i);
        boolean here = seats.get(i).contains(card.index());
        if (seats.get(i).size() != claim.count() || (here && !claim.accepts(card))) {
          return false;
        }
        if (here) {
          share += claim.share();
          memory += claim.isWhole() ? card.memory() : claim.memory();
        }
      }
      if (share > Gpu.WHOLE || memory > card.memory()) {
        return false;
      }
    }
    return true;
  }
}
