package dev.berth.gang;

import static dev.berth.gang.Rig.cards;
import static dev.berth.gang.Rig.node;
import static dev.berth.gang.Rig.racks;
import static org.assertj.core.api.Assertions.assertThat;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.gang.model.Action;
import dev.berth.gang.model.Gang;
import org.junit.jupiter.api.Test;

/** A borrower's replacement starts on an owner's free cards, which the owner's extra then wants. */
class RegainedMinimumTest {
  private static Gang.Builder owner(String pod, int cards) {
    return Gang.builder("owner").tenant("blue").minMember(1).member(cards(pod, cards));
  }

  private static Gang.Builder guest(String pod, int cards) {
    return Gang.builder("guest").anyChain(true).minMember(2).member(cards(pod, cards));
  }

  /** The owner has four of a0's eight cards, and the guest has lost one of its two members. */
  private static Rig withGuestOn(String node) {
    Rig rig = Rig.of(racks(1, 1).quota("blue", "RACK.NODE", 1).build());
    rig.dispatcher.putNode(node("outside", 2));
    rig.run(owner("first", 4));
    Pod kept = Pod.builder("kept").gpus(2).nodeSelector(Node.HOSTNAME, node).build();
    rig.run(guest("lost", 2).member(kept));
    rig.dispatcher.setNodeReady("outside", false);
    return rig.end("lost");
  }

  @Test
  void onlyTheReplacementIsInTheWay_soNobodyIsEvicted() {
    Rig rig = withGuestOn("outside");

    rig.run(guest("replacement", 2), owner("extra", 4));

    assertThat(rig.evicted()).isEmpty();
    assertThat(rig.started()).containsExactly("extra");
    assertThat(rig.nodesOf("guest")).containsExactly("outside");
    assertThat(rig.actions(Action.BelowMinimum.class)).isEmpty();
  }

  @Test
  void replacement_startsOnceThereIsRoomAgain() {
    Rig rig = withGuestOn("outside").run(guest("replacement", 2), owner("extra", 4));

    assertThat(rig.end("extra").started()).containsExactly("replacement");
  }

  @Test
  void olderMemberIsInTheWayToo_soItIsEvicted() {
    Rig rig = withGuestOn("a0");

    rig.run(guest("replacement", 2), owner("extra", 4));

    assertThat(rig.evicted()).containsExactly("kept");
    assertThat(rig.victimsLeave().started()).containsExactly("extra");
  }
}
