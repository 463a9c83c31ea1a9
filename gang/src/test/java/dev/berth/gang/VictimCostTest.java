package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Selector;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class VictimCostTest {
  private static final Duration HOUR = Duration.ofHours(1);

  private static Rig twoNodes(Dispatcher.Builder builder) {
    return new Rig(builder, List.of(node("a", 8), node("b", 8)))
        .run(gang("old", 1, 8))
        .after(HOUR)
        .run(gang("young", 1, 8))
        .after(HOUR);
  }

  private static Gang.Builder urgent() {
    return gang("urgent", 1, 8).priority(1);
  }

  @Test
  void theShorterRunGoes_unlessTheLongerHasACheckpoint() {
    Rig rig = twoNodes(Dispatcher.builder());
    assertThat(rig.dispatcher.dryRun(urgent().build()).evictions())
        .extracting(Action.Evict::gang)
        .containsExactly("young");
    rig.dispatcher.checkpointed("old", Instant.EPOCH.plus(Duration.ofMinutes(90)));
    assertThat(rig.run(urgent()).evicted()).containsExactly("old-0");
  }

  @Test
  void aLargeGangThatHasJustStarted_isNoCheapVictim() {
    Rig rig =
        Rig.withRacks(9)
            .occupy("a0", "notebook", 1, 0)
            .occupy("a0", "kept", 7, 9)
            .after(Duration.ofDays(30))
            .run(gang("large", 8, 8));
    assertThat(rig.run(gang("urgent", 1, 1).priority(1)).evicted()).containsExactly("notebook");
  }

  @Test
  void aGangWithNoRoomForRepair_hasNothingToLose() {
    Rig rig =
        Rig.withRacks(3)
            .run(gang("broken", 2, 8))
            .after(Duration.ofDays(1))
            .run(gang("whole", 1, 8));
    rig.dispatcher.removeNode(rig.placement("broken-1").node());
    assertThat(rig.run(urgent()).evicted()).containsExactly("broken-0");
  }

  @Test
  void theUsersCost_replacesWorkLost() {
    Rig rig = twoNodes(Dispatcher.builder().evictionCost(victim -> victim.gang().name().length()));
    assertThat(rig.run(urgent()).evicted()).containsExactly("old-0");
  }

  @Test
  void aNegativeCost_stopsOnlyThePreemptor() {
    Rig rig = twoNodes(Dispatcher.builder().evictionCost(victim -> -1)).run(urgent());
    assertThat(rig.cause("urgent"))
        .extracting(Reason::code, Reason::subject)
        .containsExactly(ReasonCode.PLUGIN_FAILED, "evictionCost");
  }

  @Test
  void minRuntime_shieldsAMinimumUntilItEnds() {
    Rig rig = twoNodes(Dispatcher.builder().minRuntime(Duration.ofHours(3))).run(urgent());
    assertThat(rig.status("urgent").reasons())
        .extracting(Reason::code, Reason::subject)
        .contains(tuple(ReasonCode.MIN_RUNTIME, "young"));
    assertThat(rig.dispatcher.nextDeadline()).contains(Instant.EPOCH.plus(Duration.ofHours(3)));
    assertThat(rig.after(HOUR).evicted()).containsExactly("old-0");
  }

  @Test
  void minRuntime_doesNotShieldExtras() {
    Rig rig =
        new Rig(Dispatcher.builder().minRuntime(HOUR), List.of(node("a", 2)))
            .run(gang("elastic", 2, 1).minMember(1));
    assertThat(rig.run(gang("peer", 1, 1)).actions(Action.Evict.class))
        .extracting(Action.Evict::reason)
        .containsExactly(EvictionReason.ELASTIC_EXTRA);
  }

  @Test
  void aBudget_isSpentOnTheVictimThatMakesTheRoom_thoughManyAreYounger() {
    Rig rig = Rig.of(node("a", 16)).occupy("a", "large", 4, 0).after(HOUR);
    IntStream.range(0, 12).forEach(i -> rig.occupy("a", "small" + i, 1, 0));
    rig.dispatcher.putBudget(DisruptionBudget.of("all", "default", Selector.any(), 1));
    assertThat(rig.run(gang("urgent", 4, 1).priority(1)).evicted()).containsExactly("large");
  }

  @Test
  void whileItsVictimsStay_aPreemptorEvictsOneFurtherSet() {
    Rig rig = Rig.withRacks(3).run(gang("x", 1, 8), gang("y", 1, 8), gang("z", 1, 8));
    assertThat(rig.run(urgent()).evicted()).containsExactly("z-0");
    assertThat(rig.after(HOUR).evicted()).containsExactly("y-0");
    assertThat(rig.after(HOUR).evicted()).isEmpty();
    assertThat(rig.status("urgent").reasons())
        .extracting(Reason::code)
        .contains(ReasonCode.WAITING_FOR_VICTIMS);
    assertThat(rig.end("z-0").started()).containsExactly("urgent-0");
  }

  @Test
  void victimsThatAreAlwaysSlow_areOutwaited() {
    Rig rig =
        Rig.withRacks(2)
            .run(gang("a", 1, 8), gang("b", 1, 8))
            .run(gang("urgent", 2, 8).priority(1));
    assertThat(rig.end("a-0").run(gang("a", 1, 8)).after(Duration.ofMinutes(20)).started())
        .containsExactly("a-0");
    assertThat(rig.end("b-0").evicted()).containsExactly("a-0");
    assertThat(rig.run(gang("b", 1, 8)).after(Duration.ofMinutes(20)).end("a-0").started())
        .containsExactly("urgent-0", "urgent-1");
  }
}
