package dev.berth.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.model.Node;
import dev.berth.gang.Dispatcher;
import dev.berth.testkit.internal.host.HostedPod;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class LeavingVictimsTest {
  @Test
  void preemptorEvictsTwoSetsAtMost_andAThirdIsFound() {
    Host host = Host.of(Dispatcher::builder);
    for (int i = 0; i < 3; i++) {
      host.putNode(Node.builder("n" + i).cpu("8").gpus(8, "A100").build());
      host.submit(EvictionScene.gang(8).build());
    }
    host.dispatch();
    String preemptor = host.submit(EvictionScene.gang(8).priority(1).build());
    for (int i = 0; i < 4; i++) {
      GangInvariants.assertAll(host, host.dispatch());
      host.pass(Duration.ofHours(1));
    }
    List<HostedPod> spared = host.pods.values().stream().filter(HostedPod::isLive).toList();
    assertThat(spared).hasSize(1);

    spared.get(0).phase = HostedPod.Phase.EVICTED;
    spared.get(0).evictedBy = new HostedPod.Plan(preemptor, 0, 0);
    assertThatThrownBy(() -> GangInvariants.assertAtMostTwoSetsLeave(host))
        .hasMessageContaining("3 sets of victims");
  }
}
