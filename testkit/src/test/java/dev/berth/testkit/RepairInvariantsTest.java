package dev.berth.testkit;

import static dev.berth.testkit.EvictionScene.gang;
import static dev.berth.testkit.EvictionScene.pair;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.berth.gang.model.EvictionReason;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The checks on room that is kept for replacements, and on the time for repair. */
class RepairInvariantsTest {
  private final EvictionScene scene = new EvictionScene().running(pair(), "x").losingAMember();
  private final RepairClock clock = new RepairClock();

  @Test
  void roomIsKept_onlyForWhatARunningGangLacks() {
    Turn turn = scene.host.dispatch();
    assertThat(turn.after().placement("replacement of g1-0")).isPresent();
    GangInvariants.assertAll(scene.host, turn);

    Turn whole = ForgedTurns.withTerms(turn, "g1", terms -> terms.minMember(1));
    assertThatThrownBy(() -> GangInvariants.assertRoomIsKeptOnlyForRepairs(whole))
        .hasMessageContaining("is kept for no member");
  }

  @Test
  void gangYields_onlyOnceItsTimeIsUp() {
    clock.assertKept(scene.host.dispatch().trace);
    scene.host.pass(RepairClock.TIMEOUT.minusSeconds(1));
    Turn early = scene.evictFor(gang(8), "", EvictionReason.BELOW_MINIMUM);
    assertThatThrownBy(() -> clock.assertKept(early.trace))
        .hasMessageContaining("time for repair is up");

    scene.host.pass(Duration.ofSeconds(1));
    clock.assertKept(scene.evictFor(gang(8), "", EvictionReason.BELOW_MINIMUM).trace);
  }

  @Test
  void roomIsKept_noLongerThanTheTime() {
    Turn first = scene.host.dispatch();
    clock.assertKept(first.trace);
    scene.host.pass(RepairClock.TIMEOUT);
    Turn late = ForgedTurns.withAfter(scene.host.dispatch(), first.after());

    assertThatThrownBy(() -> clock.assertKept(late.trace))
        .hasMessageContaining("kept past the time");
  }
}
