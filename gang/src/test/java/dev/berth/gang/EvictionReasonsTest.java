package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class EvictionReasonsTest {
  @Test
  void higherPriority() {
    Rig rig = Rig.of(node("n", 8)).run(gang("low", 1, 8));
    assertEvicts(rig, gang("high", 1, 8).priority(1), EvictionReason.PRIORITY);
  }

  @Test
  void usersRule() {
    Dispatcher.Builder builder =
        Dispatcher.builder().evictionRule((preemptor, victim) -> victim.name().equals("spot"));
    Rig rig = new Rig(builder, List.of(node("n", 8))).run(gang("spot", 1, 8).priority(5));
    assertEvicts(rig, gang("paid", 1, 8), EvictionReason.EVICTION_RULE);
  }

  @Test
  void ownerOfTheCell() {
    Rig rig = nodeOwnedByRed().run(gang("borrower", 1, 8).priority(5));
    assertEvicts(rig, gang("owner", 1, 8).tenant("red"), EvictionReason.CELL_OWNER);
  }

  @Test
  void higherPriorityOfTheSameTenant() {
    Rig rig = nodeOwnedByRed().run(gang("low", 1, 8).tenant("red"));
    assertEvicts(rig, gang("high", 1, 8).tenant("red").priority(1), EvictionReason.TENANT_PRIORITY);
  }

  @Test
  void backfilledGangThatOverruns() {
    Duration hour = Duration.ofHours(1);
    Rig rig = new Rig(Dispatcher.builder().reserveAfter(Duration.ZERO), List.of(node("n", 8)));
    rig.run(gang("first", 1, 4).runtime(hour)).run(gang("large", 1, 8));
    rig.run(gang("short", 1, 4).runtime(hour.dividedBy(2))).after(hour);

    assertThat(rig.actions(Action.Evict.class))
        .extracting(Action.Evict::reason)
        .containsExactly(EvictionReason.BACKFILL_OVERRUN);
  }

  private static Rig nodeOwnedByRed() {
    return Rig.of(Rig.racks(1, 1).quota("red", "RACK", 1).build());
  }

  private static void assertEvicts(Rig rig, Gang.Builder preemptor, EvictionReason reason) {
    List<Action.Evict> foretold = rig.dispatcher.dryRun(preemptor.build()).evictions();
    assertThat(rig.run(preemptor).actions(Action.Evict.class))
        .isEqualTo(foretold)
        .extracting(Action.Evict::reason)
        .containsExactly(reason);
  }
}
