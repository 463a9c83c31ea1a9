package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.collect.Iterables;
import dev.berth.core.decision.ReasonCode;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Maintenance;
import dev.berth.gang.model.Member;
import dev.berth.topology.CellConfig;
import dev.berth.topology.PhysicalCell;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MaintenanceTest {
  private static final Maintenance WINDOW =
      Maintenance.of("firmware", List.of("a"), Instant.EPOCH.plus(hours(2)), hours(4));

  private final Rig rig = Rig.of(node("a", 8));

  private static Duration hours(int hours) {
    return Duration.ofHours(hours);
  }

  @Test
  void onlyWhatEndsInTime_startsBeforeTheWindowEnds() {
    rig.dispatcher.putMaintenance(WINDOW);

    rig.run(
        gang("endless", 1, 1),
        gang("long", 1, 1).runtime(hours(3)),
        gang("short", 2, 1).runtime(hours(2)));
    assertThat(rig.started()).containsExactly("short-0", "short-1");
    assertThat(rig.cause("long").code()).isEqualTo(ReasonCode.MAINTENANCE);
    assertThat(rig.cause("long").subject()).isEqualTo("firmware");
    assertThat(rig.dispatcher.estimates().get("long").start()).contains(WINDOW.end());

    assertThat(rig.end("short-0", "short-1").after(hours(5)).started()).isEmpty();
    assertThat(rig.dispatcher.nextDeadline()).contains(WINDOW.end());
    assertThat(rig.after(hours(1)).started()).containsExactly("endless-0", "long-0");
  }

  @Test
  void whatStillRuns_isEvictedWhenItOpens_unlessProtected() {
    rig.run(
        gang("old", 1, 1),
        Gang.builder("kept").member(Member.of(Rig.cards("kept", 1)).withEvictable(false)));
    rig.dispatcher.putMaintenance(WINDOW);
    assertThat(rig.after(hours(1)).evicted()).isEmpty();

    Action.Evict evict = Iterables.getOnlyElement(rig.after(hours(1)).actions(Action.Evict.class));
    assertThat(evict.gang()).isEqualTo("old");
    assertThat(evict.reason()).isEqualTo(EvictionReason.MAINTENANCE);
    assertThat(evict.forGang()).isEqualTo("firmware");
  }

  @Test
  void anElasticGang_losesOnlyTheExtrasThere() {
    rig.dispatcher.putNode(node("b", 8));
    rig.run(gang("j", 2, 8).minMember(1));
    rig.dispatcher.putMaintenance(WINDOW);

    assertThat(rig.after(hours(2)).evicted()).hasSize(1);
    assertThat(rig.victimsLeave().nodesOf("j")).containsExactly("b");
  }

  @Test
  void nothingIsHeld_whereTheGangCouldNotStartInTime() {
    rig.dispatcher.setReserveAfter(Duration.ofMinutes(1));
    rig.run(gang("old", 1, 4).runtime(hours(1)), gang("big", 1, 8).runtime(Duration.ofMinutes(90)))
        .after(Duration.ofMinutes(2));
    rig.dispatcher.putMaintenance(WINDOW);

    assertThat(rig.run(gang("fits", 1, 1).runtime(Duration.ofMinutes(90))).started())
        .containsExactly("fits-0");
  }

  @Test
  void callingItOff_opensTheNodes() {
    rig.dispatcher.putMaintenance(WINDOW);
    rig.run(gang("j", 1, 1));
    rig.dispatcher.removeMaintenance("firmware");

    assertThat(rig.run().started()).containsExactly("j-0");
  }

  @Test
  void aWindowOfNoLength_isRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Maintenance.of("m", List.of("a"), Instant.EPOCH, Duration.ZERO))
        .withMessageContaining("its length is PT0S");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aTenantsCell_isBoundAwayFromADrain(boolean windowFirst) {
    rig.dispatcher.putNode(node("b", 8));
    CellConfig cells =
        CellConfig.builder()
            .nodeType("NODE", "A100", 8)
            .cell(PhysicalCell.ofType("NODE").withAddress("a"))
            .cell(PhysicalCell.ofType("NODE").withAddress("b"))
            .quota("red", "NODE", 1)
            .build();
    if (windowFirst) {
      rig.dispatcher.putMaintenance(WINDOW);
    }
    rig.dispatcher.setCells(cells);
    rig.dispatcher.putMaintenance(WINDOW);

    rig.run(gang("short", 1, 1).tenant("red").runtime(hours(1)));
    assertThat(rig.run(gang("long", 1, 1).tenant("red")).started()).containsExactly("long-0");
    assertThat(rig.nodesOf("short")).containsExactly("b");

    rig.end("short-0", "long-0").dispatcher.removeMaintenance("firmware");
    assertThat(rig.run(gang("later", 1, 1).tenant("red")).nodesOf("later")).containsExactly("a");
  }
}
