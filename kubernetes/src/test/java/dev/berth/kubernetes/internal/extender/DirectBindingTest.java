package dev.berth.kubernetes.internal.extender;

import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.kubernetes.internal.sync.Settings;
import dev.berth.kubernetes.internal.wire.Json;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSchedulingGate;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Binding planned pods that kube-scheduler has not come to. */
class DirectBindingTest {
  private final Rig rig = new Rig(Settings.Mode.DIRECT_BINDING, Set.of("berth"));

  @BeforeEach
  void watchShowsEachBinding() {
    rig.addNodes(8, "n");
    rig.status =
        call -> {
          if (call.path().endsWith("/binding")) {
            Pod pod = rig.pods.get(call.path().split("/", -1)[5]);
            rig.loop
                .podEvents()
                .podChanged(new PodBuilder(pod).editSpec().withNodeName("n").endSpec().build());
          }
          return 200;
        };
  }

  @AfterEach
  void nothingFailed() {
    rig.assertNoFaults();
  }

  private List<String> bound() {
    return rig.callsTo("binding").stream().map(call -> call.path().split("/", -1)[5]).toList();
  }

  private void showRefusedMembers(int count, int minimum) {
    for (int i = 0; i < count; i++) {
      rig.show(rig.member("m" + i, 1, minimum));
      assertThat(rig.filter("m" + i, "n")).isEqualTo("waiting for the rest of its gang");
    }
  }

  @Test
  void gang_isBoundWithinTheFilterCallOfOneMember_whichIsLeftToTheScheduler() {
    showRefusedMembers(5, 6);
    rig.show(rig.member("last", 1, 6));
    assertThat(bound()).isEmpty();
    assertThat(rig.calls).filteredOn(call -> call.method().equals("PATCH")).hasSize(1);

    assertThat(rig.filter("m0", "n")).isEqualTo("n");
    assertThat(bound()).containsExactlyInAnyOrder("m1", "m2", "m3", "m4", "last");
    assertThat(rig.callsTo("binding"))
        .map(call -> Json.tree(call.body()).at("/metadata/annotations/berth.dev~1gpus").asString())
        .doesNotHaveDuplicates();
    assertThat(rig.events("m1")).contains("Scheduled: bound to node n");
  }

  @Test
  void gangWithAVolumeThatOnlyTheSchedulerCanJudge_isLeftToIt() {
    showRefusedMembers(2, 3);
    Pod last = rig.member("last", 1, 3);
    last.getSpec()
        .getVolumes()
        .add(new VolumeBuilder().withName("disk").withNewIscsi().withIqn("iqn").endIscsi().build());
    rig.show(last);
    assertThat(rig.filter("m0", "n")).isEqualTo("n");
    assertThat(bound()).isEmpty();
    assertThat(rig.patches("m1", "wake")).isOne();
  }

  @Test
  void gatedPod_isNotBoundThroughItsGate() {
    Pod gated = rig.member("gated", 1, 2);
    gated.getSpec().setSchedulingGates(List.of(new PodSchedulingGate("berth.dev/quota")));
    rig.show(rig.member("a", 1, 2), gated);
    assertThat(rig.filter("a", "n")).isEqualTo("n");
    assertThat(bound()).isEmpty();
  }

  @Test
  void refusedBinding_isNotTriedDirectlyAgain() {
    rig.status = call -> call.path().endsWith("/binding") ? 403 : 200;
    rig.show(rig.pod("a", 1), rig.pod("b", 1), rig.pod("c", 1));
    for (int i = 0; i < 5; i++) {
      rig.filter("a", "n");
      rig.advance(1);
    }
    assertThat(bound()).containsExactly("b", "c");
    assertThat(rig.filter("b", "n")).isEqualTo("n");
  }

  @Test
  void withoutFilterCalls_everyPodIsWokenInTheEnd() {
    showRefusedMembers(3, 4);
    rig.show(rig.member("last", 1, 4));
    rig.advance(4);
    assertThat(List.of("m0", "m1", "m2")).allMatch(pod -> rig.patches(pod, "wake") == 1);
  }
}
