package dev.berth.gang;

import static dev.berth.gang.Rig.gang;
import static dev.berth.gang.Rig.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.collect.Lists;
import dev.berth.core.decision.Reason;
import dev.berth.core.decision.ReasonCode;
import dev.berth.core.model.Node;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.EvictionReason;
import dev.berth.gang.model.Gang;
import dev.berth.gang.model.Member;
import dev.berth.topology.CellConfig;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RepairTest {
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  private final Rig rig = Rig.of(node("a", 8), node("b", 8)).run(train());

  private static Gang.Builder train() {
    return gang("train", 2, 8).minMember(2);
  }

  private static Gang.Builder replacement() {
    return Gang.builder("train").minMember(2).member(Rig.cards("again", 8));
  }

  @Test
  void theRoomOfALostMember_waitsForItsReplacement() {
    rig.run(gang("other", 1, 1)).end("train-1");
    assertThat(rig.started()).isEmpty();
    assertThat(rig.cause("other").code()).isEqualTo(ReasonCode.HELD_FOR_ANOTHER);
    assertThat(rig.after(Duration.ofMinutes(6)).run(replacement()).started())
        .containsExactly("again");
  }

  @Test
  void theRoomOfATerminatingMember_isNotPromisedToAnother() {
    rig.dispatcher.terminating("train-1");
    assertThat(rig.run(gang("other", 1, 1)).status("other").placements()).isEmpty();
    assertThat(rig.end("train-1").run(replacement()).started()).containsExactly("again");
  }

  @Test
  void whenTheNodeIsLost_roomIsKeptElsewhere() {
    rig.dispatcher.removeNode(rig.placement("train-1").node());
    rig.run(gang("other", 1, 1)).dispatcher.putNode(node("c", 8));
    assertThat(rig.run().started()).isEmpty();
    assertThat(rig.run(replacement()).placement("again").node()).isEqualTo("c");
  }

  @Test
  void onceTheLastMemberHasGone_nothingIsKept() {
    rig.run(gang("other", 2, 8)).end("train-1");
    assertThat(rig.end("train-0").started()).containsExactly("other-0", "other-1");
  }

  @Test
  void aLostExtra_keepsNoRoom() {
    rig.run(gang("train", 2, 8).minMember(1), gang("other", 1, 1).preempts(false));
    assertThat(rig.end("train-1").started()).containsExactly("other-0");
  }

  @Test
  void pastTheTimeout_itYieldsToALowerPriority() {
    rig.run(gang("other", 2, 8).priority(-5)).end("train-1");
    assertThat(rig.after(TIMEOUT.minusSeconds(1)).evicted()).isEmpty();
    assertThat(rig.after(Duration.ofSeconds(1)).actions(Action.Evict.class))
        .extracting(Action.Evict::gang, Action.Evict::reason)
        .containsExactly(tuple("train", EvictionReason.BELOW_MINIMUM));
  }

  @Test
  void pastTheTimeout_aProtectedGangStays() {
    rig.run(
        Gang.builder("train")
            .minMember(2)
            .member(Member.of(Rig.cards("train-0", 8)).withEvictable(false)));
    rig.run(gang("other", 2, 8)).end("train-1");
    assertThat(rig.after(TIMEOUT).evicted()).isEmpty();
    assertThat(rig.status("other").reasons())
        .extracting(Reason::code, Reason::subject)
        .contains(tuple(ReasonCode.PROTECTED, "train"));
  }

  @Test
  void aHoldOnAnotherNode_givesUpTheTenantsLastCell() {
    CellConfig cells = Rig.racks(1, 4).quota("red", "RACK.NODE", 2).build();
    List<String> nodes = Lists.transform(cells.impliedNodes(), Node::name);
    Rig red =
        new Rig(
            Dispatcher.builder().cells(cells).reserveAfter(Duration.ofMinutes(1)),
            cells.impliedNodes());
    red.dispatcher.setNodeReady(nodes.get(3), false);
    red.run(train().tenant("red").allowedNodes(List.of(nodes.get(0), nodes.get(1), nodes.get(3))));
    red.dispatcher.removeNode(nodes.get(1));
    red.run(gang("next", 2, 8).tenant("red")).after(Duration.ofMinutes(2));
    assertThat(red.cause("next").code()).isEqualTo(ReasonCode.HOLDING_ROOM);

    red.dispatcher.setNodeReady(nodes.get(3), true);
    assertThat(red.run().placement("replacement of train-1").node()).isEqualTo(nodes.get(3));
  }
}
