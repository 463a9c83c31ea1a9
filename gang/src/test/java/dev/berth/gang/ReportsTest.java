package dev.berth.gang;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a host learns from its own calls. */
class ReportsTest {
  private static final Pod POD = Pod.builder("p").gpus(1).build();

  @Test
  void reportsAboutUnknownThings_returnFalse() {
    Dispatcher dispatcher = Rig.withRacks(1).dispatcher;

    assertThat(dispatcher.bind(POD, "a0").node()).isEqualTo("a0");
    assertThat(dispatcher.started("typo")).isFalse();
    assertThat(dispatcher.setNodeReady("typo", false)).isFalse();
    assertThat(dispatcher.setGpuHealthy("a0", 8, false)).isFalse();
    assertThat(dispatcher.setGpuHealthy("a0", 7, false)).isTrue();
    assertThat(dispatcher.gone("p")).isTrue();
    assertThat(dispatcher.gone("p")).isFalse();
  }

  @Test
  void equalCalls_giveEqualActions() {
    Dispatcher one = Rig.withRacks(2).dispatcher;
    Dispatcher other = Rig.withRacks(2).dispatcher;
    assertThat(one.dryRun(Gang.of(POD))).isEqualTo(other.dryRun(Gang.of(POD)));

    one.submit(POD);
    other.submit(POD);

    assertThat(one.dispatch(Instant.EPOCH)).hasSize(1).isEqualTo(other.dispatch(Instant.EPOCH));
  }

  @Test
  void bindingBeforeSubmitting_isNamedAsTheCause() {
    Dispatcher dispatcher = Rig.withRacks(1).dispatcher;
    dispatcher.bind(POD, "a0");

    assertThatThrownBy(() -> dispatcher.submit(Gang.builder("g").member(POD).build()))
        .hasMessageContaining("submit a gang before binding its pods");
  }

  @Test
  void aNodeAvoidedAfterAFailedStart_isNoFragmentation() {
    Dispatcher dispatcher = Rig.withRacks(1).dispatcher;
    dispatcher.submit(POD);
    dispatcher.dispatch(Instant.EPOCH);

    dispatcher.startFailed("p", Duration.ofMinutes(5));
    dispatcher.dispatch(Instant.EPOCH);

    assertThat(dispatcher.status("p").orElseThrow().reasons())
        .extracting(Reason::code)
        .isNotEmpty()
        .doesNotContain(ReasonCode.FRAGMENTATION);
  }

  @Test
  void victimWhoseStartFails_isGone_unlessItHadStarted() {
    for (boolean confirmed : List.of(false, true)) {
      Dispatcher dispatcher = Dispatcher.builder().build();
      dispatcher.putNode(Rig.node("n", 4));
      dispatcher.submit(Rig.gang("low", 1, 4).build());
      dispatcher.dispatch(Instant.EPOCH);
      dispatcher.submit(Rig.gang("high", 1, 4).priority(1).build());
      assertThat(dispatcher.dispatch(Instant.EPOCH)).first().isInstanceOf(Action.Evict.class);
      if (confirmed) {
        dispatcher.started("low-0");
      }

      dispatcher.startFailed("low-0");

      assertThat(dispatcher.placement("low-0").isPresent()).isEqualTo(confirmed);
      assertThat(dispatcher.dispatch(Instant.EPOCH)).hasSize(confirmed ? 0 : 1);
    }
  }
}
