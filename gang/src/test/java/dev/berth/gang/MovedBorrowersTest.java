package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Selector;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.DisruptionBudget;
import dev.berth.gang.model.EvictionReason;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class MovedBorrowersTest {
  @Test
  void anOwnersVictims_moveOnlyAsFarAsTheirBudgetAllows() {
    Rig rig = Rig.of(Rig.racks(1, 1).quota("red", "RACK", 1).build());
    rig.run(gang("x", 1, 4).movable(true), gang("y", 1, 4).movable(true))
        .after(Duration.ofHours(1));
    rig.dispatcher.putNode(Rig.node("spare", 8));
    rig.dispatcher.putBudget(DisruptionBudget.of("one", "default", Selector.any(), 1));

    assertThat(rig.run(gang("owner", 1, 8).tenant("red")).actions(Action.Evict.class))
        .map(Action.Evict::reason)
        .containsExactlyInAnyOrder(EvictionReason.MOVE, EvictionReason.CELL_OWNER);
  }
}
