package dev.berth.scoring;

import static dev.berth.scoring.Fixtures.cluster;
import static dev.berth.scoring.Fixtures.node;
import static dev.berth.scoring.Fixtures.place;
import static dev.berth.scoring.Fixtures.pod;
import static dev.berth.scoring.Fixtures.rate;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.Scheduler;
import dev.berth.core.decision.ScorePart;
import dev.berth.core.model.GpuClaim;
import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.core.model.PodAffinity;
import dev.berth.core.model.Selector;
import dev.berth.core.model.Spread;
import dev.berth.core.model.Taint;
import dev.berth.core.model.Toleration;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DefaultProfileTest {
  private static final Selector WEB = Selector.of("app", "web");
  private static final PodAffinity APART = PodAffinity.awayFrom(WEB, Node.HOSTNAME).preferred(1);

  private static Node.Builder gpuNode(String name, int cards) {
    return node(name).gpus(cards, "A100", "80Gi");
  }

  private static Pod.Builder web(int number) {
    return pod("web-" + number).label("app", "web");
  }

  @Test
  void preferredAntiAffinity_spreadsReplicasAndRemovesNoNode() {
    Scheduler scheduler = cluster(gpuNode("a", 2), gpuNode("b", 2), gpuNode("c", 2));

    assertThat(
            IntStream.range(0, 4)
                .mapToObj(i -> place(scheduler, web(i).gpus(1).podAffinity(APART))))
        .containsExactly("a", "b", "c", "a");
  }

  @Test
  void podsWithoutRequests_spread() {
    Scheduler scheduler = cluster(gpuNode("a", 8), gpuNode("b", 8), gpuNode("c", 8));
    IntStream.range(0, 30).forEach(i -> place(scheduler, Pod.builder("p" + i)));

    assertThat(scheduler.snapshot().nodes()).allMatch(view -> view.placements().size() == 10);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void weakestPreference_holdsForEveryReplica(boolean byAffinity) {
    Scheduler scheduler = cluster(gpuNode("a", 8), gpuNode("b", 8), gpuNode("c", 8));
    for (int i = 0; i < 60; i++) {
      Pod.Builder replica = web(i).gpuClaim(GpuClaim.share(250));
      place(
          scheduler,
          byAffinity
              ? replica.podAffinity(APART)
              : replica.spread(Spread.of(WEB, Node.HOSTNAME, 1).withRequired(false)));
      int even = (i + 1) / 3;
      assertThat(scheduler.snapshot().nodes())
          .allSatisfy(view -> assertThat(view.placements()).hasSizeBetween(even, even + 1));
    }
  }

  @Test
  void weightOneBesideWeightHundred_outvotesPacking() {
    Scheduler scheduler =
        cluster(node("a").label("zone", "z"), gpuNode("b", 8).label("zone", "z").label("ssd", "y"));
    Pod.Builder pod =
        pod("p").preferNodes(Selector.of("zone", "z"), 100).preferNodes(Selector.of("ssd", "y"), 1);

    assertThat(rate(Scores.nodeAffinity(), scheduler, pod.build(), "a")).isEqualTo(10_000.0 / 101);
    assertThat(place(scheduler, pod)).isEqualTo("b");
  }

  @Test
  void podAffinity_worksInBothDirections() {
    Scheduler scheduler = cluster(node("a"), node("b"), gpuNode("c", 8));
    PodAffinity near = PodAffinity.beside(WEB, Node.HOSTNAME).preferred(1);
    scheduler.bind(pod("cache").podAffinity(near).build(), "c");

    assertThat(place(scheduler, web(0))).isEqualTo("c");
    scheduler.release("cache");
    assertThat(place(scheduler, pod("client").podAffinity(near))).isEqualTo("c");
    scheduler.release("client");
    scheduler.bind(pod("loner").podAffinity(APART).build(), "a");
    scheduler.bind(pod("large").cpu("60").build(), "b");
    assertThat(place(scheduler, web(1))).isEqualTo("b");
  }

  @Test
  void domainScores_reachTheirMaxInTheBestDomain() {
    Scheduler scheduler =
        cluster(node("a").label("zone", "1"), node("b").label("zone", "2"), node("bare"));
    IntStream.range(0, 5).forEach(i -> scheduler.bind(web(i).build(), i < 3 ? "a" : "b"));
    Pod pod =
        web(9)
            .podAffinity(PodAffinity.awayFrom(WEB, "zone").preferred(7))
            .spread(Spread.of(WEB, "zone", 1).withRequired(false))
            .build();

    assertThat(Stream.of("a", "b", "bare").map(n -> rate(Scores.podAffinity(), scheduler, pod, n)))
        .containsExactly(0.0, 100.0, 100.0);
    assertThat(
            Stream.of("a", "b", "bare").map(n -> rate(Scores.topologySpread(), scheduler, pod, n)))
        .containsExactly(50.0, 100.0, 0.0);
  }

  @Test
  void softTaint_repelsUnlessTolerated() {
    Taint spot = Taint.of("spot", "", Taint.Effect.PREFER_NO_SCHEDULE);
    Scheduler scheduler = cluster(node("spot").taint(spot), gpuNode("b", 8));

    assertThat(place(scheduler, pod("p"))).isEqualTo("b");
    assertThat(place(scheduler, pod("q").toleration(Toleration.of("spot")))).isEqualTo("spot");
  }

  @Test
  void gpuPods_fillACardAndANodeBeforeTheNext() {
    Scheduler scheduler = cluster(gpuNode("a", 8), gpuNode("b", 8), gpuNode("c", 8));
    scheduler.bind(pod("whole").gpus(6).build(), "b");
    scheduler.bind(pod("part").gpuClaim(GpuClaim.share(500)).build(), "c");

    assertThat(place(scheduler, pod("share").gpuClaim(GpuClaim.share(300)))).isEqualTo("c");
    assertThat(place(scheduler, pod("memory").gpuClaim(GpuClaim.memory(1L << 30)))).isEqualTo("c");
    assertThat(IntStream.range(0, 3).mapToObj(i -> place(scheduler, pod("p" + i).gpus(1))))
        .containsExactly("b", "b", "c");
  }

  @Test
  void gpuPod_avoidsTakingTheLastCpuOfIdleCards() {
    Scheduler scheduler = cluster(gpuNode("a", 8), gpuNode("b", 8));
    scheduler.bind(pod("load").cpu("48").gpus(4).build(), "a");

    assertThat(place(scheduler, pod("p").cpu("16").gpus(1))).isEqualTo("b");
  }

  @Test
  void cpuPods_keepOffIdleGpusWhileThereIsRoomElsewhere() {
    Scheduler scheduler = cluster(gpuNode("idle", 1), gpuNode("busy", 1), node("plain"));
    scheduler.bind(pod("load").cpu("32").gpus(1).build(), "busy");

    assertThat(IntStream.range(0, 4).mapToObj(i -> place(scheduler, pod("p" + i).cpu("32"))))
        .containsExactly("plain", "busy", "plain", "idle");
  }

  @Test
  void plainPod_paysForOneScore() {
    assertThat(cluster(node("a")).explain(pod("p").build()).nodes().get(0).scores())
        .extracting(ScorePart::name)
        .containsExactly("packing");
  }
}
